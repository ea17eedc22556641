"""Times whole commands beside stock nbgrader. docs/speed.md has the method and the figures."""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click
import psutil
from browser import time_pages
from classes import copy_course, hand_in_class
from lms import canvas_class
from nbgrader.api import Grade
from sqlalchemy import update

import holdout
from holdout.course import Course
from holdout.grading.backends.local import usable_cores

LECTURE = "2-kfold-lecture"
CLASS, SAMPLE = 100, 10
FLOORS = {  # Times stock: for a class, and for one more student.
    "1-mse-validation": (12, 1.5),
    LECTURE: (20, 1.5),
    "3-classification-metrics": (20, 4),
    "4-kfold-lab": (12, 1.5),
    "4b-tuning-and-leakage": (12, 1.5),
    "6-calibration-and-intervals": (12, 1.5),
}
PARTS = [*FLOORS, "container", "round"]


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # The most that the command's own process held.


def timed(course: Course, *words: object) -> Timing:
    """With empty caches for matplotlib, IPython and Holdout."""
    program = Path(sys.executable).with_name(str(words[0]))
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as log:
        environment = {**os.environ, "XDG_CACHE_HOME": home, "IPYTHONDIR": home}
        start, most = time.perf_counter(), 0
        process = psutil.Popen(
            [program, *map(str, words[1:])],
            cwd=course.root,
            env=environment,
            stdout=log,
            stderr=log,
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                most = max(most, process.memory_info().rss)
                process.wait(0.05)
        seconds = time.perf_counter() - start
        if process.returncode:
            log.seek(0)
            raise click.ClickException(f"{words} failed:\n{log.read()[-3000:]}")
    return Timing(seconds, most / 2**20)


def marks(course: Course) -> dict[tuple[str, str], float | None]:
    with course.gradebook() as gradebook:
        grades = gradebook.db.query(Grade)
        return {(g.notebook.assignment.student_id, g.name): g.auto_score for g in grades}


def require_same_marks(expected: Course, found: Course) -> None:
    """For the students whom `expected` has."""
    right = marks(expected)
    students = {student for student, _ in right}
    own = {key: mark for key, mark in marks(found).items() if key[0] in students}
    if not right or (differences := right.items() ^ own.items()):
        raise click.ClickException(f"The marks differ: {right and sorted(differences, key=str)}")


def report_gain(label: str, stock: float, ours: float, floor: float | None = None) -> None:
    aim = f"; the floor is {floor:g}" if floor else ""
    click.echo(
        f"{label}: stock {stock:.1f} s, Holdout {ours:.1f} s, {stock / ours:.1f} times faster{aim}"
    )


def bench_lab(folder: Path, lab: str, size: int, sample: int) -> None:
    """Stock is serial, so it grades a sample of the class, and its time is scaled up."""
    stock, ours = copy_course(folder / "stock", lab, stock=True), copy_course(folder / "ours", lab)
    hand_in_class(ours, lab, size + 1)
    *everyone, late = sorted((ours.root / "submitted").iterdir())
    waiting = late.rename(folder / late.name)

    def stock_grades(students: list[Path]) -> float:
        for each in students:
            shutil.copytree(each, stock.root / "submitted" / each.name)
        return timed(stock, "nbgrader", "autograde", lab).seconds

    def scaled(few: float, start: float) -> float:
        """Stock starts once, however large the class."""
        return few + max(0, few - start) * (size - sample) / sample

    few, whole = stock_grades(everyone[:sample]), timed(ours, "nbgrader", "autograde", lab)
    start = stock_grades([])
    floor, late_floor = FLOORS[lab]
    label = f"{lab}, {size} students (stock scaled up from {sample})"
    report_gain(label, scaled(few, start), whole.seconds, floor)
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    measure = [sys.executable, Path(__file__).with_name("compute.py"), ours.root, lab]
    figures = subprocess.check_output(measure, env=one_thread).split()
    for kind, figure in zip(("alone", "with shared calls counted once"), figures, strict=True):
        limit = float(figure) / usable_cores()
        ratio = f"Holdout takes {whole.seconds / limit:.2f} times that"
        click.echo(f"  the answers and tests {kind}: {limit:.1f} s; {ratio}")
    click.echo(f"  nothing new: {timed(ours, 'nbgrader', 'autograde', lab).seconds:.1f} s")
    if lab == LECTURE:
        few, own = (timed(c, "nbgrader", "generate_feedback", lab).seconds for c in (stock, ours))
        report_gain("  feedback", scaled(few, start), own)
    late = waiting.rename(late)
    one = stock_grades([late]), timed(ours, "nbgrader", "autograde", lab).seconds
    report_gain("  one more student", *one, late_floor)
    require_same_marks(stock, ours)
    click.echo(f"  the grader's own process holds {whole.megabytes:.0f} MB")


def bench_round(folder: Path, size: int) -> None:
    """A whole round of a large class, from Canvas and back."""
    course = copy_course(folder / "whole", LECTURE)
    hand_in_class(course, LECTURE, size)
    archive, sheet = canvas_class(folder, LECTURE, sorted(course.root.glob("submitted/*/*/*")))
    shutil.rmtree(course.root / "submitted")

    def report(label: str, *words: object) -> None:
        seconds, megabytes = timed(course, *words)
        click.echo(f"  {label}: {seconds:.2f} s, {megabytes:.0f} MB")

    click.echo(f"{LECTURE}, a round of {size} students")
    report("holdout --help", "holdout", "--help")
    report("import", "holdout", "import", LECTURE, archive, "--roster", sheet)
    report("autograde", "nbgrader", "autograde", LECTURE)
    report("autograde, nothing new", "nbgrader", "autograde", LECTURE)
    report("feedback", "nbgrader", "generate_feedback", LECTURE)
    report("class page", "holdout", "report", LECTURE)
    report("similar", "holdout", "similar", LECTURE)
    opening, marking = time_pages(course, LECTURE, answers=min(30, size // 2))
    click.echo(f"  in Chromium: class page {opening:.0f} ms, next answer {marking:.0f} ms")
    with course.gradebook() as gradebook:
        marked = {"manual_score": 1, "needs_manual_grade": False}
        gradebook.db.execute(update(Grade).filter_by(auto_score=None).values(marked))
        gradebook.db.commit()
    export = ("holdout", "export", LECTURE, "--roster", sheet, "-o", folder / "marks.csv")
    report("export after marking", *export)
    report("export, with the pages up to date", *export)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--scale", default=1.0, help="Multiplies the size of every class.")
def main(parts: tuple[str, ...], scale: float) -> None:
    """Run the PARTS that are named, or all of them."""
    click.echo(f"{usable_cores()} cores")
    compileall.compile_dir(Path(holdout.__file__).parent, quiet=1)  # As pip did for nbgrader.
    size, sample = max(1, round(scale * CLASS)), max(1, round(min(scale, 1) * SAMPLE))
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as name:
            if part in FLOORS:
                bench_lab(Path(name), part, size, sample)
            elif part == "container":
                from container import bench_container  # It imports this module.

                bench_container(Path(name), size)
            else:
                bench_round(Path(name), 10 * size)


if __name__ == "__main__":
    main()

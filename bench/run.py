"""Times whole commands beside stock nbgrader. docs/speed.md has the method and the figures."""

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
from classes import copy_course, hand_in_class
from lms import canvas_class
from nbgrader.api import Grade

from holdout.course import Course
from holdout.engine.pool import usable_cores

LECTURE = "2-kfold-lecture"
CLASSES = {LECTURE: 100, "1-mse-validation": 40, "3-classification-metrics": 20, "4-kfold-lab": 20}
PARTS = [*CLASSES, "one", "thousand", "lms"]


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
                process.wait(0.2)
        seconds = time.perf_counter() - start
        if process.returncode:
            log.seek(0)
            raise click.ClickException(f"{words} failed:\n{log.read()[-3000:]}")
    return Timing(seconds, most / 2**20)


def two_courses(folder: Path, lab: str, size: int) -> tuple[Course, Course]:
    stock, ours = copy_course(folder / "stock", lab, stock=True), copy_course(folder / "ours", lab)
    hand_in_class(ours, lab, size)
    shutil.copytree(ours.root / "submitted", stock.root / "submitted")
    return stock, ours


def marks(course: Course) -> dict[tuple[str, str], float | None]:
    with course.gradebook() as gradebook:
        grades = gradebook.db.query(Grade)
        return {(g.notebook.assignment.student_id, g.name): g.auto_score for g in grades}


def compare(courses: tuple[Course, Course], label: str, *words: str) -> float:
    stock, ours = (timed(course, "nbgrader", *words).seconds for course in courses)
    click.echo(
        f"{label}: stock {stock:.1f} s, Holdout {ours:.1f} s, {stock / ours:.1f} times faster"
    )
    return ours


def bench_lab(folder: Path, lab: str, size: int) -> None:
    stock, ours = courses = two_courses(folder, lab, size)
    seconds = compare(courses, f"{lab}, {size} students", "autograde", lab)
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    measure = [sys.executable, Path(__file__).with_name("compute.py"), ours.root, lab]
    limit = float(subprocess.check_output(measure, env=one_thread)) / usable_cores()
    click.echo(f"  the limit is {limit:.1f} s; Holdout takes {seconds / limit:.2f} times that")
    if differences := marks(stock).items() ^ marks(ours).items():
        raise click.ClickException(f"The marks differ: {sorted(differences, key=str)}")
    click.echo(f"  nothing new: {timed(ours, 'nbgrader', 'autograde', lab).seconds:.1f} s")
    if lab == LECTURE:
        compare(courses, "  feedback", "generate_feedback", lab)


def bench_one_student(folder: Path) -> None:
    for lab in CLASSES:
        compare(two_courses(folder / lab, lab, 1), f"{lab}, 1 student", "autograde", lab)


def bench_thousand(folder: Path, size: int) -> None:
    for students in (size // 10, size):
        course = copy_course(folder / str(students), LECTURE)
        hand_in_class(course, LECTURE, students)
        seconds, megabytes = timed(course, "nbgrader", "autograde", LECTURE)
        click.echo(f"{LECTURE}, {students} students: {seconds:.1f} s, parent {megabytes:.0f} MB")
    for words in (
        ("nbgrader", "autograde", LECTURE),
        ("nbgrader", "generate_feedback", LECTURE),
        ("holdout", "report", LECTURE),
    ):
        click.echo(f"  then {' '.join(words[:2])}: {timed(course, *words).seconds:.1f} s")


def bench_lms(folder: Path, size: int) -> None:
    course = copy_course(folder / "course", LECTURE)
    archive, sheet = canvas_class(
        folder, LECTURE, course.folder("release", LECTURE) / f"{LECTURE}.ipynb", size
    )
    click.echo(f"Canvas, {size} students")
    for words in (
        ("import", LECTURE, archive, "--roster", sheet),
        ("grade", LECTURE),
        ("export", LECTURE, "--roster", sheet, "-o", folder / "marks.csv"),
        ("--help",),
    ):
        click.echo(f"  holdout {words[0]}: {timed(course, 'holdout', *words).seconds:.2f} s")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--scale", default=1.0, help="Multiplies the size of every class.")
def main(parts: tuple[str, ...], scale: float) -> None:
    """Run the PARTS that are named, or all of them."""
    click.echo(f"{usable_cores()} cores")
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as name:
            folder, size = Path(name), max(1, round(scale * CLASSES.get(part, 1000)))
            if part in CLASSES:
                bench_lab(folder, part, size)
            elif part == "one":
                bench_one_student(folder)
            elif part == "thousand":
                bench_thousand(folder, size)
            else:
                bench_lms(folder, size)


if __name__ == "__main__":
    main()

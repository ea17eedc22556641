"""All that Gradescope needs to grade a lab, as plain data, cut to its memory and time.

What a student sees at once comes from a run that holds only what was handed out, and that ends
before the hidden tests start. So no hand-in can learn anything of them, or of private rows.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from holdout.course import Course, Lab, read_lab
from holdout.errors import HoldoutError
from holdout.grading.backends.messages import decode, encode
from holdout.grading.running import runs_twice
from holdout.grading.task import Task, make_task
from holdout.notebook.cells import is_question, is_test, worth
from holdout.notebook.reading import read_notebook
from holdout.notebook.record import add_notes, notes

FILE = "autograder.msgpack"
_OWN_MB = 368  # For Holdout, its judge and the lab's libraries.
_MB_FOR_A_CORE = 1536  # Gradescope gives processor time in proportion to memory.
_COPIES = 24  # Memory over the largest hand-in, which each of the processes holds several times.
# Shares of the time. The rest is for starting, and for writing the results.
_FOR_SELF_CHECKS, _FOR_MARKS, _IN_ALL = 0.25, 0.65, 0.95


@dataclass(frozen=True)
class Allowance:
    """As set under the assignment's Settings."""

    memory_mb: int
    minutes: int


@dataclass(frozen=True)
class Autograder:
    marks: Task
    self_checks: Task | None  # None where students see their marks at once.
    visibility: str  # Of the marks, in Gradescope's word.
    seconds: int
    submission_mb: int
    ignored: list[str]

    @classmethod
    def read(cls, source: Path) -> "Autograder":
        return decode((source / FILE).read_bytes(), cls)

    @property
    def points(self) -> tuple[float, float]:
        """Of the tests, and of what is left to Gradescope's rubric."""
        cells = [cell for master in self.marks.lab.masters.values() for cell in master.cells]
        by_hand = (cell for cell in cells if is_question(cell) and not is_test(cell))
        return sum(map(worth, filter(is_test, cells))), sum(map(worth, by_hand))

    def to_bytes(self) -> bytes:
        return encode(self)


def make_autograder(course: Course, name: str, visibility: str, allowance: Allowance) -> Autograder:
    lab = read_lab(course, name)
    _require_fit(lab, visibility)
    public = _as_handed_out(course, lab)
    if _text(public) == _text(lab) and not lab.judge_files:
        visibility = "visible"
    if visibility == "visible":
        marks, self_checks = _task(course, lab, allowance, _FOR_SELF_CHECKS + _FOR_MARKS), None
    else:
        marks = _task(course, lab, allowance, _FOR_MARKS)
        self_checks = _task(course, public, allowance, _FOR_SELF_CHECKS)
    seconds = round(60 * allowance.minutes * _IN_ALL)
    largest = min(course.settings.submission_mb, allowance.memory_mb // _COPIES)
    return Autograder(marks, self_checks, visibility, seconds, largest, [*course.directory.ignore])


def _require_fit(lab: Lab, visibility: str) -> None:
    obstacles = {
        "it is not in Python, and only Python can be confined": not lab.is_python,
        "c.Execute.enabled is False, so students' own outputs would decide their marks": (
            not lab.settings["execute"]
        ),
        "the folders in c.Holdout.read_only are not there. Move what it needs into its own": (
            lab.settings["read_only"]
        ),
    }
    if obstacle := next(filter(obstacles.get, obstacles), None):
        raise HoldoutError(f"{lab.name} cannot be graded on Gradescope: {obstacle}.")
    if lab.judge_files and visibility != "after_published":
        raise HoldoutError(
            f"{lab.name} has private files in c.Holdout.judge_files, which whoever may still hand "
            "in could probe through their marks. Leave out --show-marks."
        )


def _as_handed_out(course: Course, lab: Lab) -> Lab:
    folder = course.folder("release", lab.name)
    masters = {name: read_notebook(folder / f"{name}.ipynb") for name in lab.masters}
    for master in masters.values():  # Self-checks give no points, so one run is enough.
        add_notes(master, judge=notes(master).get("judge", False))
    files = course.files(folder, "*.ipynb")
    return replace(lab, masters=masters, files=files, judge_files={}, for_tests=frozenset())


def _text(lab: Lab) -> tuple[list[str], dict[str, bytes]]:
    cells = (cell for master in lab.masters.values() for cell in master.cells)
    return [cell.source.strip() for cell in cells if cell.cell_type == "code"], lab.files


def _task(course: Course, lab: Lab, allowance: Allowance, share: float) -> Task:
    task = make_task(course, lab)
    own = task.plan.limits
    computing = 60 * allowance.minutes * min(1, allowance.memory_mb / _MB_FOR_A_CORE)
    share /= 1 + any(runs_twice(master, task) for master in lab.masters.values())
    limits = replace(
        own,
        memory_mb=min(own.memory_mb, allowance.memory_mb - _OWN_MB),
        notebook_seconds=min(own.notebook_seconds, round(share * computing)),
    )
    # Whatever the course says: there it would run as root, beside the file that holds its marks.
    plan = replace(task.plan, limits=limits, confine=True, secrets=("/autograder",))
    return replace(task, plan=plan)

"""What grading found, kept under the key `holdout` in the autograded notebook's metadata.

The engine writes it and the staff's and students' pages read it. A notebook that stock nbgrader
graded has none, so every reader here has an empty answer.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from nbformat import NotebookNode

KEY = "holdout"
FORMAT = 3

Status = Literal["right", "partly right", "wrong", "not attempted"]


@dataclass(frozen=True)
class Repair:
    """One thing that was put right before the notebook ran."""

    message: str  # Plain words, for the student and the TA.
    grade_id: str | None = None  # The cell that it concerns, if any.
    review: bool = False  # It is a guess, and so it becomes a `Doubt`.
    restored: bool = False  # The cell was not in the notebook.


@dataclass(frozen=True)
class Doubt:
    """Holdout guessed, or could not do what Jupyter would have done.

    It withholds the mark while one of `questions` has lost points, until a TA confirms it.
    """

    message: str  # Plain words, for the student and the TA.
    questions: Sequence[str]  # The ids of the graded cells whose points may hang on it.
    grade_id: str | None = None  # The cell that it concerns, if any.
    even_if_right: bool = False  # The points that were given are in doubt too.


@dataclass(frozen=True)
class Raised:
    """An exception in the student's own code."""

    error: str  # "ZeroDivisionError: division by zero"
    cell: int | None = None  # Index in the autograded notebook.
    line_number: int | None = None
    line: str | None = None


@dataclass(frozen=True)
class Part:
    """One named part of a test, which earns all of its points or none."""

    title: str
    points: float
    passed: bool
    reason: str | None = None
    advice: str | None = None
    tried: bool = True  # False for one that builds on a part which failed.


@dataclass(frozen=True)
class Verdict:
    """How one test cell went. No field quotes a hidden test, so all may go to the student."""

    status: Status
    points: float
    reason: str | None = None  # What happened.
    advice: str | None = None  # What to try.
    raised: Raised | None = None
    cause: int | None = None  # Index of the earlier cell whose failure led to this one.
    parts: Sequence[Part] = ()


def notes(node: NotebookNode) -> dict[str, Any]:
    """A cell's or notebook's Holdout metadata.

    Authors set `title` and `checks` on graded cells, and `judge` and `reuse_fits` on the notebook.
    The engine adds `verdict` and `findings` to test cells, and `credit`, the points, where their
    outputs alone do not tell. It adds `limit`, a sentence, to any cell that passed a limit or ended
    its process, and `saved_output` to an illustration that was not run. A Markdown cell that was
    cleaned keeps its text in `typed`.
    """
    return node.metadata.get(KEY, {})


def add_notes(node: NotebookNode, **values: Any) -> None:
    node.metadata[KEY] = {**notes(node), **values}


def write_repairs(notebook: NotebookNode, repairs: list[Repair]) -> None:
    add_notes(notebook, format=FORMAT, repairs=list(map(asdict, repairs)))


def read_repairs(notebook: NotebookNode) -> list[Repair]:
    return [Repair(**repair) for repair in notes(notebook).get("repairs", [])]


def add_doubt(notebook: NotebookNode, doubt: Doubt) -> None:
    """Storing the result takes it into the gradebook, where it counts."""
    add_notes(notebook, doubts=[*notes(notebook).get("doubts", []), asdict(doubt)])


def read_doubts(notebook: NotebookNode) -> list[Doubt]:
    return [Doubt(**doubt) for doubt in notes(notebook).get("doubts", [])]


def write_verdict(cell: NotebookNode, verdict: Verdict) -> None:
    add_notes(cell, verdict=asdict(verdict))


def read_verdict(cell: NotebookNode) -> Verdict | None:
    stored = notes(cell).get("verdict")
    if stored is None:
        return None
    raised = Raised(**stored["raised"]) if stored["raised"] else None
    parts = tuple(Part(**part) for part in stored.get("parts", ()))
    return Verdict(**{**stored, "raised": raised, "parts": parts})

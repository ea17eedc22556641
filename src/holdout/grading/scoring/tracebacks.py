"""How cells went that ran without the judge, read from the outputs that they left.

Such an error may quote a hidden test or its values. So its message is used only when the failing
line is one that the student was given, and its traceback is never used as text.
"""

import re

from nbconvert.filters.ansi import strip_ansi
from nbformat import NotebookNode
from nbgrader.utils import is_locked

from holdout.notebook.cells import Cells, first_error, is_test
from holdout.notebook.record import Raised
from holdout.notebook.regions import Regions
from holdout.runner.protocol.plan import Failure, Outcome

_FRAME = re.compile(r"^ *Cell In ?\[(\d+)\], line (\d+)", re.MULTILINE)
_UNDEFINED = re.compile(r"name '(\w+)' is not defined")
_OTHER_INPUTS = "\nTry: Reread the task, and run your code on other inputs, unusual ones too."
HIDDEN_TEST_FAILED = f"Your answer did not pass a hidden test.{_OTHER_INPUTS}"
_WARNED = (
    "A warning or an error message was printed during the test, which counts as failing.\n"
    "Try: Run the test cell, and remove the cause of any message with a red background."
)


def read_outcomes(cells: Cells, regions: Regions) -> dict[int, Outcome]:
    """What the judge would have reported of each code cell, as far as a student may know it."""
    outcomes = {}
    for index, cell in enumerate(cells):
        if cell.cell_type != "code":
            continue
        outcome = outcomes[index] = Outcome(cell.get("execution_count") or 0)
        error = first_error(cell)
        if error and is_test(cell):
            outcome.not_attempted = error.ename in ("NotImplementedError", "NotAttempted")
            outcome.message, outcome.failure = _failed_test(cell, error, cells, regions)
        elif error:
            outcome.failure = _failure(raised_in(error, cells, regions))
        elif is_test(cell) and any(out.get("name") == "stderr" for out in cell.outputs):
            outcome.message = _WARNED
    return outcomes


def raised_in(error: NotebookNode, cells: Cells, regions: Regions) -> Raised:
    """An error, at the last line of its traceback that the student can see."""
    frames = _frames(error, cells)
    shown = [(at, line) for at, line in frames if not regions.hidden.holds(cells[at].source, line)]
    text = f"{error.ename}: {error.evalue}" if error.evalue and shown == frames else error.ename
    if not shown:
        return Raised(text)
    index, number = shown[-1]
    return Raised(text, index, number, cells[index].source.split("\n")[number - 1].strip())


def _failed_test(
    test: NotebookNode, error: NotebookNode, cells: Cells, regions: Regions
) -> tuple[str, Failure | None]:
    visible = "\n".join(regions.released(cell.source) for cell in cells)
    undefined = _UNDEFINED.match(error.evalue) if error.ename == "NameError" else None
    if undefined and re.search(rf"\b{undefined[1]}\b", visible):
        return (
            f"`{undefined[1]}` was not defined when the test ran.\n"
            "Try: Use exactly the name that the task asks for.",
            Failure("NameError", undefined[0], students=False),
        )

    frames, raised = _frames(error, cells), raised_in(error, cells, regions)
    if frames:
        hidden = any(regions.hidden.holds(cells[at].source, line) for at, line in frames)
    else:
        hidden = regions.released(test.source) != test.source and not _is_brief(error)
    if raised.cell is not None and not is_locked(cells[raised.cell]):
        place = f"a hidden test.{_OTHER_INPUTS}" if hidden else "the test."
        return f"Your code raised an error in {place}", _failure(raised)
    if error.ename in ("KeyboardInterrupt", "CellTimeoutError"):
        return "The test ran out of time.\nTry: Look for a loop that never ends.", None
    if hidden:
        return HIDDEN_TEST_FAILED, None
    if error.evalue and (error.ename == "AssertionError" or _is_brief(error)):
        return error.evalue, None
    detail = "" if raised.error == "AssertionError" else f" ({raised.error})"
    place = f" at `{raised.line}`" if raised.line else ""
    return f"The test failed{place}{detail}.", None


def _is_brief(error: NotebookNode) -> bool:
    """A self-check's error, which is written for the student."""
    return error.ename in ("NotRight", "NotFinished", "NotAttempted")


def _failure(raised: Raised) -> Failure:
    name, _, message = raised.error.partition(": ")
    if raised.cell is None:
        return Failure(name, message, True)
    return Failure(name, message, True, (raised.cell, raised.line_number or 0, raised.line or ""))


def _frames(error: NotebookNode, cells: Cells) -> list[tuple[int, int]]:
    """The cell index and line number of each step of a traceback that lies in the notebook."""
    indices = {cell.get("execution_count"): index for index, cell in enumerate(cells)}
    steps = _FRAME.findall(strip_ansi("\n".join(error.traceback)))
    frames = [(indices[int(count)], int(line)) for count, line in steps if int(count) in indices]
    return [(cell, line) for cell, line in frames if 0 < line <= cells[cell].source.count("\n") + 1]

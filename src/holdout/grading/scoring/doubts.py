"""Holds a mark where the grader's environment could not do what Jupyter would have done."""

import dataclasses
import re
from collections.abc import Mapping

from nbformat import NotebookNode

from holdout.grading.scoring.blame import Blame
from holdout.grading.scoring.points import has_error, score
from holdout.notebook.cells import (
    Cells,
    answers_of,
    first_error,
    grade_id,
    is_question,
    is_test,
    worth,
)
from holdout.notebook.flow import Flow
from holdout.notebook.illustrations import is_illustration
from holdout.notebook.record import Doubt, add_doubt, add_notes, read_verdict, write_verdict
from holdout.runner.protocol.plan import Outcome

# Jupyter has none of these. It would never finish an endless loop, so a cell's time is not here.
_OUR_LIMITS = ("memory_mb", "processes", "disk_mb", "notebook_seconds")
_LACKS_A_FILE = "FileNotFoundError|No such file|ModuleNotFoundError|not found|EOFError"
_SETS_ANY_NAME = re.compile(r"import \*|%run|%load|\b(exec|globals)\(")


def flag_barriers(
    notebook: NotebookNode, outcomes: Mapping[int, Outcome], files: Mapping[str, bytes]
) -> None:
    """Say so wherever that may have cost points. `files` are the lab's own."""
    cells = notebook.cells
    causes = {i: cause for i in outcomes if (cause := _cause(outcomes[i]))}
    if not (causes := {i: cause for i, cause in causes.items() if not is_illustration(cells[i])}):
        return
    modules = (
        data.decode(errors="replace") for name, data in files.items() if name.endswith(".py")
    )
    flow, blame = Flow(cells, modules), Blame(cells, outcomes)
    lost = [i for i in outcomes if _may_lose(cells[i]) and not blame.is_unanswered(i)]
    doubts: dict[str, tuple[str, dict[str, None]]] = {}  # By cause, its first cell and questions.
    for index, cause in causes.items():
        reached = _reached(cells, flow, index)
        at_stake = [i for i in lost if not reached.isdisjoint([i, *answers_of(cells, i)])]
        if not (at_stake := [i for i in at_stake if i >= index]):
            continue
        sentences = dict.fromkeys([str(outcomes[index].limit or cause), cause])
        add_notes(cells[index], limit=" ".join(sentences))
        _, questions = doubts.setdefault(cause, (grade_id(cells[index]), {}))
        questions |= dict.fromkeys(grade_id(cells[each]) for each in at_stake)
        for test in at_stake:
            verdict = read_verdict(cells[test])
            if test == index or (verdict and verdict.cause == index and has_error(cells[index])):
                lead = "" if test == index else "A cell that this test needs could not finish. "
                explain(cells[test], f"{lead}{cause} It is flagged for the staff.")
    for cause, (name, questions) in doubts.items():
        add_doubt(notebook, Doubt(cause, list(questions), name or None))


def explain(cell: NotebookNode, reason: str, advice: str | None = None) -> None:
    if verdict := read_verdict(cell):
        write_verdict(cell, dataclasses.replace(verdict, reason=reason, advice=advice))


def _cause(outcome: Outcome) -> str | None:
    ours = outcome.limit and outcome.limit.setting in _OUR_LIMITS
    return outcome.barrier or (str(outcome.limit) if ours else None)


def _may_lose(cell: NotebookNode) -> bool:
    """A test that lost points, or code that a TA will mark and that raised."""
    if is_test(cell):
        return (score(cell) or 0) < worth(cell)
    return is_question(cell) and has_error(cell)


def _reached(cells: Cells, flow: Flow, start: int) -> set[int]:
    """The cell and those that may go otherwise with it, by its names or by a file that it makes."""
    roots = [start]
    if not is_test(cells[start]):
        signs = _LACKS_A_FILE + ("|NameError" if _SETS_ANY_NAME.search(cells[start].source) else "")
        roots += [n for n in flow.reads if n > start and re.search(signs, _complaint(cells[n]))]
    return {*roots, *flow.affected({index: cells[index].source for index in roots})}


def _complaint(cell: NotebookNode) -> str:
    """A test with parts shows its errors in its verdict."""
    error = first_error(cell)
    return f"{error.ename} {error.evalue}" if error else str(read_verdict(cell))

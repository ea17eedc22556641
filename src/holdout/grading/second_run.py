"""Holds a mark wherever the judge may not have done what Jupyter would.

Tests that were not written for the judge run a second time in the student's process, as nbgrader
runs them. That process can read them and forge their results. So it never gives or takes a point,
and all that is kept of it is whether each test earned more, less or the same.
"""

from collections.abc import Mapping

from nbformat import NotebookNode

from holdout.grading.scoring.points import score
from holdout.notebook.cells import grade_id, is_test, worth
from holdout.notebook.record import Doubt, add_doubt
from holdout.runner.protocol.plan import Outcome

Outcomes = Mapping[int, Outcome]
_MORE = (
    "This test earns more when it runs as in nbgrader than it did in the judge. A right answer can "
    "cause that, and so can a forged pass: read the answer before you change the mark."
)
_LESS = (
    "This test earns less when it runs as in nbgrader than it did in the judge. Read the answer, "
    "and lower the mark if it is wrong."
)
_CAUSE = "The judge has copies of the notebook's values, and its own of the given functions."


def hold_gaps(notebook: NotebookNode, outcomes: Outcomes) -> None:
    """With no second run, the judge's own word on what it could not do."""
    for index, outcome in outcomes.items():
        if outcome.gap:
            _hold(notebook, index, outcome.gap)


def hold_differences(
    notebook: NotebookNode,
    outcomes: Outcomes,
    again: NotebookNode,
    second: Outcomes,
    complete: bool,
) -> None:
    """Unless it is `complete`, the second run lacked the judge's files, and may fail for that."""
    for index, outcome in outcomes.items():
        if not is_test(cell := notebook.cells[index]):
            continue
        gain = (score(again.cells[index]) or 0) - (score(cell) or 0)
        if (abs(gain) if complete else gain) > 1e-9:
            cause = outcome.gap or outcome.limit or outcome.likely_gap or _CAUSE
            _hold(notebook, index, f"{_MORE if gain > 0 else _LESS} {cause}")
        elif outcome.gap and (not complete or second[index].barrier or second[index].limit):
            _hold(notebook, index, outcome.gap)


def _hold(notebook: NotebookNode, index: int, message: str) -> None:
    name, passed = grade_id(cell := notebook.cells[index]), score(cell) == worth(cell)
    if worth(cell):
        add_doubt(notebook, Doubt(message, [name], name, even_if_right=passed))

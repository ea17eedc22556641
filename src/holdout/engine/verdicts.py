"""Explains each judged test: what happened, and which earlier cell is to blame."""

import re
from collections.abc import Mapping

from nbformat import NotebookNode
from nbgrader.utils import compute_checksum, is_solution

from holdout.engine.scoring import has_error, is_test, score
from holdout.judge.plan import Failure, Outcome
from holdout.record import Raised, Verdict

# Patterns and not a parser, since the cell to blame may be one that does not parse.
_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:def|class) +(\w+)|(?:from [\w.]+ )?import (.+)|([\w, ()]{1,200})=(?!=))", re.M
)
_WORD = re.compile(r"\w+")


class Verdicts:
    def __init__(self, notebook: NotebookNode, outcomes: Mapping[int, Outcome]) -> None:
        self._cells, self._outcomes = notebook.cells, outcomes

    def of(self, index: int) -> Verdict:
        cell, outcome = self._cells[index], self._outcomes[index]
        points = score(cell) or 0.0
        failed = has_error(cell)
        if not failed and points == cell.metadata.nbgrader.points:
            return Verdict("right", points)
        if points:
            return Verdict("partly right", points, "The test gave part of the points.")
        reason, _, advice = self._what_happened(outcome, failed).partition("\nTry: ")
        cause = self._cause(index)
        # A stub's NotImplementedError is not a mistake to point at.
        failure = self._outcomes[cause].failure if cause is not None else outcome.failure
        stub = failure is not None and failure.name == "NotImplementedError"
        if self._untouched(index) or (outcome.not_attempted and (cause is None or stub)):
            return Verdict("not attempted", 0.0, "There is no answer yet.")
        if cause is not None and (outcome.not_attempted or self._lacks_name(outcome)):
            reason, advice = "A cell that this test needs stopped before it was done.", ""
        return Verdict("wrong", 0.0, reason, advice or None, self._raised(failure), cause)

    def _what_happened(self, outcome: Outcome, failed: bool) -> str:
        failure = outcome.failure
        if outcome.limit and (failure or not outcome.message):
            return outcome.limit
        if outcome.message:
            return outcome.message
        if failure and failure.students:
            return f"{'Your code raised' if failure.place else 'The test met'} {_error(failure)}"
        if failure:
            return (
                f"The test could not use your answer ({_error(failure)}).\n"
                "Try: compare its type and shape with what the task asks for."
            )
        return "A check failed." if failed else "The test gave no points."

    def _lacks_name(self, outcome: Outcome) -> bool:
        return outcome.failure is not None and outcome.failure.name == "NameError"

    def _raised(self, failure: Failure | None) -> Raised | None:
        if failure is None or failure.place is None or failure.place[0] not in self._outcomes:
            return None
        return Raised(_error(failure), *failure.place)

    def _untouched(self, test: int) -> bool:
        """Whether all that stands since the previous test is as it was released."""
        answers: list[bool] = []
        for index in reversed(range(test)):
            cell = self._cells[index]
            if is_test(cell) and answers:
                break
            if cell.cell_type == "code" and "nbgrader" not in cell.metadata and cell.source.strip():
                return False
            if cell.cell_type == "code" and is_solution(cell):
                answers.append(compute_checksum(cell) == cell.metadata.nbgrader.get("checksum"))
        return bool(answers) and all(answers)

    def _cause(self, test: int) -> int | None:
        """Follow the names that a cell uses back through failed cells that should define them."""
        cause, used = None, set(_WORD.findall(self._cells[test].source))
        if failure := self._outcomes[test].failure:
            used.update(_WORD.findall(failure.message))
        for index in reversed(range(test)):
            outcome = self._outcomes.get(index)
            if outcome is None or is_test(self._cells[index]):
                continue
            source = self._cells[index].source
            defined = {
                word
                for parts in _DEFINITION.findall(source)
                for word in _WORD.findall(" ".join(parts))
            }
            if not has_error(self._cells[index]):
                used -= defined
            elif used & defined:
                cause, used = index, set(_WORD.findall(source)) - defined
                if outcome.failure and outcome.failure.name == "NameError":
                    used &= set(_WORD.findall(outcome.failure.message))
                elif not (outcome.failure and "ellipsis" in outcome.failure.message.lower()):
                    break  # It failed by itself, not for want of a value.
        return cause


def _error(failure: Failure) -> str:
    return f"{failure.name}: {failure.message}" if failure.message else failure.name

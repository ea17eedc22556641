"""Explains each test to its student: what happened, part by part, and what to try."""

import re
from collections.abc import Mapping

from nbformat import NotebookNode

from holdout.grading.scoring.blame import Blame
from holdout.grading.scoring.hints import harmless
from holdout.grading.scoring.points import has_error, score
from holdout.grading.scoring.tracebacks import HIDDEN_TEST_FAILED
from holdout.notebook.answers import is_blank
from holdout.notebook.cells import answers_of, is_code_answer, is_test, worth
from holdout.notebook.parts import Complaint, PartsReport, ReportedPart, read_parts
from holdout.notebook.record import Part, Raised, Status, Verdict, notes
from holdout.notebook.regions import Regions
from holdout.runner.protocol.plan import Failure, Outcome

_TRY = "\nTry: "
_NO_ANSWER = re.compile(r"NameError|NotImplementedError|[Ee]llipsis|`\.\.\.`|(is|holds) None")
_ENDLESS = "Look for a loop that never ends, or for work that a loop repeats without need."


class Verdicts:
    def __init__(
        self, notebook: NotebookNode, outcomes: Mapping[int, Outcome], regions: Regions
    ) -> None:
        self._regions = regions
        # Only a test that was written for the judge has messages that are meant to be shown whole.
        self._quotes_messages = bool(notes(notebook).get("judge"))
        self._cells, self._outcomes = notebook.cells, outcomes
        self._blame = Blame(self._cells, outcomes)

    def of(self, index: int, points: float | None = None) -> Verdict:
        """`points` are those that the test was given, if another grader scored it."""
        cell = self._cells[index]
        points = (score(cell) or 0.0) if points is None else points
        report = read_parts(cell)
        if report and (has_error(cell) or report.earned != points):
            report = None  # Something else decided the mark.
        parts = tuple(map(_part, report.parts)) if report else ()
        if not has_error(cell) and points == worth(cell):
            return Verdict("right", points, parts=parts)
        if points and not report:
            return Verdict(
                "partly right", points, "The test gave part of the points.", self.hints(index)
            )
        if not points and self._blame.untouched(index):
            return Verdict("not attempted", 0.0, "There is no answer yet.")
        status: Status = "partly right" if points else "wrong"
        return Verdict(status, points, *self._explain(index, report), parts)

    def hints(self, test: int) -> str | None:
        """What the test printed for the student."""
        printed = (out.text for out in self._cells[test].outputs if out.output_type == "stream")
        return self._harmless("".join(printed), test) or None

    def _harmless(self, said: str, test: int) -> str:
        code = (
            self._regions.released(cell.source) for cell in self._cells if not is_code_answer(cell)
        )
        return said and harmless(said, self._cells[test].source, "\n".join(code))

    def _explain(
        self, test: int, report: PartsReport | None
    ) -> tuple[str, str | None, Raised | None, int | None]:
        """The reason, the advice, the error in the student's code, and the cell to blame."""
        outcome = self._outcomes[test]
        if report and report.failures:
            complaint = report.self_check or report.failures[0]
            said, raised = complaint.message, self._located(complaint, test)
            problem = said
        else:
            said, raised = self._what_happened(test), self._raised(outcome.failure)
            problem = f"{said} {_error(outcome.failure) if outcome.failure else ''}"
        reason, _, advice = said.partition(_TRY)
        cause = self._blame.cause(test, problem)
        if cause is not None:
            raised = self._raised(self._outcomes[cause].failure) or raised
            blamed = self._cells[cause]
            if not has_error(blamed) or (is_code_answer(blamed) and is_blank(blamed)):
                reason = "Your answer builds on an earlier one that gives it nothing to work with."
                return reason, "Finish that exercise first, then run this one again.", None, cause
            if outcome.not_attempted or _NO_ANSWER.search(problem):
                reason, advice = "A cell that this test needs stopped before it was done.", ""
            if (earlier := self._blame.wrong_input(cause)) is not None:
                reason = (
                    "Your code stopped at a line that uses an earlier answer, which is not right."
                )
                return reason, "Put that one right first, then run this one again.", raised, earlier
        if raised and (raised.line or "").startswith("raise NotImplementedError"):
            reason = "The line `raise NotImplementedError` is still there, and stops your code."
            advice = "Delete that line."
        noted = [cause] if cause is not None else answers_of(self._cells, test)
        advice = next(filter(None, map(self._printed_advice, noted)), advice)
        advice = "\n".join(filter(None, [advice, self.hints(test)]))
        return reason, advice or None, raised, cause

    def _what_happened(self, test: int) -> str:
        outcome = self._outcomes[test]
        failure = outcome.failure
        if outcome.limit and (failure or not outcome.message):
            out_of_time = outcome.limit.setting in ("cell_seconds", "notebook_seconds")
            return str(outcome.limit) + (_TRY + _ENDLESS if out_of_time else "")
        guarded = outcome.in_hidden_part and not self._quotes_messages
        if said := self._harmless(outcome.message or "", test) if guarded else outcome.message:
            return said
        if failure and failure.students:
            return f"{'Your code raised' if failure.place else 'The test met'} {_error(failure)}"
        if failure:
            return (
                f"The test could not use your answer ({_error(failure)}).\n"
                "Try: compare its type and shape with what the task asks for."
            )
        if guarded:
            return HIDDEN_TEST_FAILED
        return "A check failed." if has_error(self._cells[test]) else "The test gave no points."

    def _printed_advice(self, index: int) -> str | None:
        """A course's helpers may print a hint as the last thing below a cell."""
        outputs = self._cells[index].outputs
        printed = "".join(out.text for out in outputs if out.get("name") == "stdout")
        _, found, advice = f"\n{printed[-500:]}".rpartition(_TRY)
        return " ".join(advice.split()) if found else None

    def _raised(self, failure: Failure | None) -> Raised | None:
        if failure is None or failure.place is None or failure.place[0] not in self._outcomes:
            return None
        return Raised(_error(failure), *failure.place)

    def _located(self, complaint: Complaint, test: int) -> Raised | None:
        """A report knows the line that raised, but not its cell."""
        number = complaint.line_number or 0
        for index in reversed(range(test)):
            cell = self._cells[index]
            lines = [line.strip() for line in cell.source.split("\n")[number - 1 : number]]
            if complaint.error and lines == [complaint.line] and not is_test(cell):
                return Raised(complaint.error, index, number, complaint.line)
        return None


def _part(reported: ReportedPart) -> Part:
    if reported.failure is None:
        return Part(reported.title, reported.points, True)
    reason, _, advice = reported.failure.message.partition(_TRY)
    return Part(
        reported.title, reported.points, False, reason, advice or None, reported.failure.tried
    )


def _error(failure: Failure) -> str:
    return f"{failure.name}: {failure.message}" if failure.message else failure.name

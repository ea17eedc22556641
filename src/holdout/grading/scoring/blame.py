"""Which cell is to blame for a test that lost points, and whether it was attempted at all."""

import re
from collections.abc import Mapping
from functools import cached_property

from holdout.grading.scoring.points import has_error, score
from holdout.notebook.answers import is_blank
from holdout.notebook.cells import Cells, answers_of, grade_id, is_code_answer, is_test, tests_of
from holdout.notebook.code import read_code
from holdout.notebook.flow import Flow
from holdout.runner.protocol.plan import Outcome

_NO_VALUE = re.compile(r"NameError|NotImplementedError|NoneType|[Ee]llipsis|(is|holds) None")
_MISFITS = ("ValueError", "IndexError", "KeyError")
_NAMED = re.compile(r"(?:`|name ')(\w+)")  # As a self-check or Python names a variable.


class Blame:
    def __init__(self, cells: Cells, outcomes: Mapping[int, Outcome]) -> None:
        self._cells, self._outcomes = cells, outcomes

    @cached_property
    def _flow(self) -> Flow:
        return Flow(self._cells)

    def untouched(self, test: int) -> bool:
        if answers_of(self._cells, test):
            return self.is_unanswered(test)
        return self._outcomes[test].not_attempted

    def is_unanswered(self, test: int) -> bool:
        """Whether it has answers, all are blank, and no cell beside them does the work."""
        cells, answers = self._cells, answers_of(self._cells, test)
        if not answers or not all(is_blank(cells[index]) for index in answers):
            return False
        above = (n for n in range(answers[0]) if cells[n].cell_type != "code" or grade_id(cells[n]))
        added = (c for c in cells[max(above, default=0) : test] if not grade_id(c))
        asked = self._flow.reads[test].union(*(read_code(cells[n].source).sets for n in answers))
        return not any(c.cell_type == "code" and read_code(c.source).sets & asked for c in added)

    def cause(self, test: int, problem: str) -> int | None:
        """Follow the names that the failing code uses back to the cell that failed to give them.

        `problem` is the text of the test's failure.
        """
        own, cause, flow = answers_of(self._cells, test), None, self._flow
        used = flow.reads[test] | set(_NAMED.findall(problem))
        if (limit := self._outcomes[test].limit) and limit.setting != "output_mb":
            used = set()  # It was stopped, and did not fail for want of anything.
        lacks_value = bool(_NO_VALUE.search(problem))
        for index in reversed(range(test)):
            cell = self._cells[index]
            if index not in self._outcomes or index not in flow.reads or is_test(cell):
                continue
            defined = flow.sets(index)
            if index not in own and not used & defined:
                continue
            if has_error(cell):
                cause, failure = index, self._outcomes[index].failure
                if not failure or not _NO_VALUE.search(f"{failure.name} {failure.message}"):
                    break  # It failed by itself, not for want of a value.
                if failure.name == "NotImplementedError" and failure.place:
                    return failure.place[0]
                named = set(_NAMED.findall(failure.message))
                missing = named if failure.name == "NameError" else flow.reads[index]
                used, lacks_value = missing - defined, True
            elif lacks_value and index not in own and self._earned_nothing(index):
                return index
            else:
                used = (used - defined) | (flow.reads[index] if lacks_value else set())
        return cause

    def wrong_input(self, index: int) -> int | None:
        """For a cell whose data did not fit: the failed exercise that set a name on that line."""
        failure = self._outcomes[index].failure
        if not (failure and failure.place and failure.name in _MISFITS):
            return None
        used = read_code(failure.place[2].strip()).reads & self._flow.reads[index]
        for earlier in reversed([each for each in self._flow.reads if each < index]):
            if not is_test(self._cells[earlier]):
                if used & (defined := self._flow.sets(earlier)) and self._earned_nothing(earlier):
                    own = tests_of(self._cells, earlier) == tests_of(self._cells, index)
                    return None if own else earlier
                used = used - defined
        return None

    def _earned_nothing(self, index: int) -> bool:
        tests = tests_of(self._cells, index) if is_code_answer(self._cells[index]) else []
        return bool(tests) and not any(score(self._cells[test]) for test in tests)

"""Which cell is to blame for a test that lost points, and whether it was attempted at all."""

import re
from collections.abc import Mapping

from holdout.grading.scoring.points import has_error, score
from holdout.notebook.cells import (
    Cells,
    answers_of,
    grade_id,
    is_as_released,
    is_code_answer,
    is_test,
    tests_of,
)
from holdout.runner.protocol.plan import Outcome

# Patterns and not a parser, since the cell to blame may be one that does not parse.
_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:def|class) +(\w+)|(?:from [\w.]+ )?import (.+)|([\w, ()]{1,200})=(?!=))", re.M
)
_WORD = re.compile(r"\w+")
_NO_VALUE = re.compile(r"NameError|NotImplementedError|NoneType|[Ee]llipsis|(is|holds) None")


class Blame:
    def __init__(self, cells: Cells, outcomes: Mapping[int, Outcome]) -> None:
        self._cells, self._outcomes = cells, outcomes

    def untouched(self, test: int) -> bool:
        """Whether its answers are as released, and no cell beside them does the work."""
        cells, answers = self._cells, answers_of(self._cells, test)
        if not answers:
            return self._outcomes[test].not_attempted
        above = (n for n in range(answers[0]) if cells[n].cell_type != "code" or grade_id(cells[n]))
        used = _words(cells[test].source)
        return all(is_as_released(cells[index]) for index in answers) and not any(
            cell.cell_type == "code" and not grade_id(cell) and _defined(cell.source) & used
            for cell in cells[max(above, default=0) : test]
        )

    def cause(self, test: int, problem: str) -> int | None:
        """Follow the names that the test uses back to the first cell that failed to give them.

        `problem` is the text of the test's failure.
        """
        own, cause = answers_of(self._cells, test), None
        used = _words(f"{self._cells[test].source} {problem}")
        lacks_value = bool(_NO_VALUE.search(problem))
        for index in reversed(range(test)):
            cell = self._cells[index]
            if index not in self._outcomes or is_test(cell):
                continue
            defined = _defined(cell.source)
            if index not in own and not used & defined:
                continue
            if has_error(cell):
                cause, failure = index, self._outcomes[index].failure
                if not failure or not _NO_VALUE.search(f"{failure.name} {failure.message}"):
                    break  # It failed by itself, not for want of a value.
                if failure.name == "NotImplementedError" and failure.place:
                    return failure.place[0]
                missing = failure.message if failure.name == "NameError" else cell.source
                used, lacks_value = _words(missing) - defined, True
            elif lacks_value and index not in own and self._earned_nothing(index):
                return index
            else:
                passed_on = _words(cell.source) if lacks_value else set()
                used = (used | passed_on) - defined
        return cause

    def _earned_nothing(self, index: int) -> bool:
        tests = tests_of(self._cells, index) if is_code_answer(self._cells[index]) else []
        return bool(tests) and not any(score(self._cells[test]) for test in tests)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def _defined(source: str) -> set[str]:
    return _words(" ".join(" ".join(parts) for parts in _DEFINITION.findall(source)))

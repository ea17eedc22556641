"""Tries a whole answer bank in one run of the solved notebook.

Each answer and its tests go just before the solution's own cell, so that they see what a student
would have at that point. A snapshot around them keeps one answer from helping or harming the next.
"""

import copy
import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from holdout.authoring import undo
from holdout.authoring.notebooks import Fault
from holdout.authoring.results import complaint, earned, failure
from holdout.course import BankAnswer
from holdout.notebook.cells import Cells, grade_id, is_test, tests_of
from holdout.notebook.flow import Flow
from holdout.notebook.illustrations import is_illustration
from holdout.notebook.imports import imports_of_tests
from holdout.notebook.parts import read_parts
from holdout.notebook.regions import Region

_DEFINE_SNAPSHOT = f"_holdout = {{}}\nexec({inspect.getsource(undo)!r}, _holdout)"


@dataclass
class Trial:
    """Where one answer's cells are in the long notebook."""

    answer: BankAnswer
    self_checks: list[int] = field(default_factory=list)  # Run as the student would run them.
    graded: list[int] = field(default_factory=list)  # For a wrong answer, the hidden part alone.
    whole: dict[str, int] = field(default_factory=dict)  # Each test that it affects, by its id.

    def faults(self, notebook: NotebookNode) -> Iterator[Fault]:
        graded = [notebook.cells[at] for at in self.graded]
        said = [text for at in self.self_checks if (text := complaint(notebook.cells[at]))]
        lost = [text for test in graded if (text := failure(test))]
        problems = list(self._problems("\n".join(said), "\n".join(lost)))
        if lost and not self.answer.right:
            problems += self._wrong_points(graded, "\n".join(lost))
        yield from (Fault(self.answer.cell, f"{self.answer} {each}") for each in problems)

    def _problems(self, said: str, lost: str) -> Iterator[str]:
        hint, hidden = self.answer.hint, self.answer.hidden
        if hint is None:
            if said or lost:
                yield f"fails {'the self-check' if said else 'in grading'}:\n{said or lost}"
            return
        if not said and not hidden:
            yield "passes the self-check."
        if not lost and (self.graded or hidden):
            yield "passes the hidden tests."
        message = lost if hidden else said
        if message and hint not in message:
            yield f'should be told "{hint}", but is told:\n{message}'

    def _wrong_points(self, graded: list[NotebookNode], lost: str) -> Iterator[str]:
        stated, points = self.answer.earns, round(sum(map(earned, graded)), 6)
        if stated is None and any(map(read_parts, graded)):
            stated = 0
        if stated not in (None, points):
            yield f"should earn {stated:g} in its exercise, but earns {points:g}:\n{lost}"


def tests_below(cells: Cells, answer_id: str) -> list[int]:
    return tests_of(cells, list(map(grade_id, cells)).index(answer_id))


class LongNotebook:
    """The solved notebook with a trial of each answer. A `flow` follows them into later cells."""

    def __init__(
        self, solved: NotebookNode, answers: list[BankAnswer], hidden: Region, flow: Flow | None
    ) -> None:
        self._solved, self._hidden, self._flow = solved, hidden, flow
        self._ids = [grade_id(cell) for cell in solved.cells]
        self.notebook = copy.deepcopy(solved)
        self.notebook.cells = [new_code_cell(_DEFINE_SNAPSHOT)]
        self.trials: list[Trial] = []
        starting_at = defaultdict(list)
        for answer in answers:
            starting_at[min(map(self._ids.index, answer.cells))].append(answer)
        for index, cell in enumerate(solved.cells[: max(starting_at, default=-1) + 1]):
            self.trials += [self._add_trial(index, answer) for answer in starting_at[index]]
            if _is_needed(cell):
                self._add(_untested(cell))

    def _add_trial(self, start: int, answer: BankAnswer) -> Trial:
        trial, tests = Trial(answer), tests_below(self._solved.cells, answer.cell)
        replaced = {self._ids.index(name): code for name, code in answer.cells.items()}
        later = self._flow.cells_to_run(replaced, tests[-1]) if self._flow else []
        opening = self._add("")
        for index in sorted({*range(start, tests[-1] + 1), *later}):
            cell = self._solved.cells[index]
            if index in tests:
                self._add_own_test(trial, cell)
            elif is_test(cell) and index in later:
                trial.whole[grade_id(cell)] = self._add_test(cell, cell.source)
            elif _is_needed(cell):
                self._add(replaced.get(index, _untested(cell)))
        code = " ".join(cell.source for cell in self.notebook.cells[opening:])
        names = sorted(set(re.findall(r"\b[^\W\d_]\w*", code)))
        snapshot = f"_holdout_trial = _holdout['Snapshot'](globals(), {names})"
        self.notebook.cells[opening].source = snapshot
        self._add("_holdout_trial.undo()")
        return trial

    def _add_own_test(self, trial: Trial, test: NotebookNode) -> None:
        visible, blocks = self._hidden.split(test.source)
        trial.self_checks.append(self._add(visible))
        whole = trial.answer.right or not blocks
        source = test.source if whole else "\n".join([_untested(test), *blocks])
        trial.whole[grade_id(test)] = at = self._add_test(test, source)
        if trial.answer.right or blocks:
            trial.graded.append(at)

    def _add_test(self, test: NotebookNode, source: str) -> int:
        at = self._add(source)
        self.notebook.cells[at].metadata = copy.deepcopy(test.metadata)
        self.notebook.cells[at].metadata.nbgrader.grade_id = f"trial-{at}"
        return at

    def _add(self, source: str) -> int:
        self.notebook.cells.append(new_code_cell(source))
        return len(self.notebook.cells) - 1


def _is_needed(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and not is_illustration(cell)


def _untested(cell: NotebookNode) -> str:
    """The cell's code, or of a test only what later code may count on."""
    return imports_of_tests(NotebookNode(cells=[cell])).get(grade_id(cell), cell.source)

"""The master notebook, as a row of slots that a submission's cells must fill."""

import builtins
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from nbformat import NotebookNode
from nbgrader import utils

from holdout.notebook.cells import exercises, is_code_answer, is_test
from holdout.notebook.code import Code, read_code, text_of
from holdout.notebook.record import notes
from holdout.notebook.regions import Regions

Lines = tuple[str, ...]

_BUILTINS = frozenset([*dir(builtins), "display", "get_ipython"])


def lines_of(text: str) -> Lines:
    """The text without what editors change unasked: line ends, blank lines, tabs, end spaces."""
    return tuple(filter(None, map(str.rstrip, text.replace("\t", "    ").splitlines())))


class Slot:
    def __init__(self, index: int, cell: NotebookNode, regions: Regions) -> None:
        self.index, self.cell = index, cell
        self.kind: str = cell.cell_type
        self.marks: dict = cell.metadata.get("nbgrader", {})
        self.grade_id: str | None = self.marks.get("grade_id")
        self.is_answer: bool = utils.is_solution(cell)
        self.is_locked: bool = utils.is_locked(cell)
        self.is_graded: bool = utils.is_grade(cell)
        self.is_test = is_test(cell)
        self.text = regions.released(cell.source)
        self.lines = lines_of(self.text)

    @property
    def code(self) -> Code:
        return read_code(self.cell.source if self.kind == "code" else "")

    @property
    def name(self) -> str:
        """What a message calls it."""
        role = "answer" if self.is_answer else "test" if self.is_test else "given"
        label = notes(self.cell).get("title") or self.grade_id
        return f'the {role} cell "{label}"' if label else f"given cell {self.index + 1}"


@dataclass(frozen=True)
class TestedAnswer:
    """A code answer and its tests."""

    wanted: set[str]  # The names that an answer defines.
    end: int  # The index of its first test, or else of the cell after the answer.
    examined: set[str]  # Given names that its tests use, which an answer may change.


class Template:
    def __init__(self, master: NotebookNode, regions: Regions) -> None:
        self.master, self.regions = master, regions
        self.slots = [Slot(index, cell, regions) for index, cell in enumerate(master.cells)]
        self.answers = [slot for slot in self.slots if slot.is_answer]
        self.by_grade_id = {slot.grade_id: slot for slot in self.slots if slot.grade_id}
        # Some tools number the cells afresh on every save, so a number identifies nothing.
        self.by_cell_id = {
            slot.cell.id: slot
            for slot in self.slots
            if not re.fullmatch(r"(cell-?)?\d{0,4}", slot.cell.get("id", ""))
        }
        self.by_lines: dict[Lines, list[Slot]] = {}
        for slot in self.slots:
            self.by_lines.setdefault(slot.lines, []).append(slot)

    @cached_property
    def by_telling_line(self) -> dict[str, Slot]:
        """The longer lines that stand in only one cell."""
        holders = defaultdict(set)
        for slot in self.slots:
            for line in slot.lines:
                holders[line].add(slot)
        return {
            line: slots.pop()
            for line, slots in holders.items()
            if len(slots) == 1 and len(line.strip()) >= 12
        }

    @cached_property
    def exercises(self) -> dict[Slot, TestedAnswer]:
        """A stub shows which names to define. So does a test, by using one that nothing gave."""
        found, known = {}, set(_BUILTINS)
        pairs = exercises(self.master.cells)
        tested = {
            test: self.slots[answers[-1]] for answers, tests in pairs if answers for test in tests
        }
        first_tests = {tests[0] for _, tests in pairs if tests}
        for slot in self.slots:
            code = slot.code
            if is_code_answer(slot.cell):
                functions = [each.names.binds for each in code.statements if each.is_definition]
                found[slot] = TestedAnswer(code.blanks.union(*functions), slot.index + 1, set())
            elif answer := tested.get(slot.index):
                # A claim about the data is checked on the solution alone, and may use its names.
                code = read_code(text_of([s for s in code.statements if "t.claim(" not in s.text]))
                used = (code.needs | code.needs_later) - code.defines
                so_far = found[answer]
                wanted = so_far.wanted | (used - known) | (used & answer.code.defines)
                examined = so_far.examined | (used - wanted - _BUILTINS)
                end = slot.index if slot.index in first_tests else so_far.end
                found[answer] = TestedAnswer(wanted, end, examined)
                known |= used
            known |= code.defines | code.blanks
        return found

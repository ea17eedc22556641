"""The master notebook, as a row of slots that a submission's cells must fill."""

import builtins
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from nbformat import NotebookNode
from nbgrader import utils

from holdout.record import notes
from holdout.repair.code import Code, read_code

Lines = tuple[str, ...]

_BUILTINS = frozenset(dir(builtins))
_UNRELEASED = re.compile(
    r"^.{0,20}BEGIN (HIDDEN TESTS|MARK SCHEME)(?s:.*?)(END \1.*$|\Z)", flags=re.MULTILINE
)


def as_released(text: str) -> str:
    """Without hidden tests and mark schemes."""
    return _UNRELEASED.sub("", text) if "BEGIN" in text else text


def lines_of(text: str) -> Lines:
    """The text without what editors change unasked: line ends, blank lines, tabs, end spaces."""
    return tuple(filter(None, map(str.rstrip, text.replace("\t", "    ").splitlines())))


class Slot:
    def __init__(self, index: int, cell: NotebookNode) -> None:
        self.index, self.cell = index, cell
        self.kind: str = cell.cell_type
        self.marks: dict = cell.metadata.get("nbgrader", {})
        self.grade_id: str | None = self.marks.get("grade_id")
        self.is_answer: bool = utils.is_solution(cell)
        self.is_locked: bool = utils.is_locked(cell)
        self.is_graded: bool = utils.is_grade(cell)
        self.is_test = self.is_graded and not self.is_answer and self.kind == "code"
        self.text = as_released(cell.source)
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
class Exercise:
    """A code answer and its tests."""

    wanted: set[str]  # The names that an answer defines.
    end: int  # The index of its first test, or else of the cell after the answer.
    examined: set[str]  # Given names that its tests use, which an answer may change.


class Template:
    def __init__(self, master: NotebookNode) -> None:
        self.master = master
        self.slots = [Slot(index, cell) for index, cell in enumerate(master.cells)]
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
    def exercises(self) -> dict[Slot, Exercise]:
        """A stub shows which names to define. So does a test, by using one that nothing gave."""
        exercises, known = {}, set(_BUILTINS)
        answer, tested = None, False
        for slot in self.slots:
            code = slot.code
            if slot.is_answer and slot.kind == "code":
                answer, tested = slot, False
                functions = [each.names.binds for each in code.statements if each.is_definition]
                exercises[slot] = Exercise(code.blanks.union(*functions), slot.index + 1, set())
            elif slot.is_test and answer:
                used = (code.needs | code.needs_later) - code.defines
                so_far = exercises[answer]
                wanted = so_far.wanted | (used - known) | (used & answer.code.defines)
                examined = so_far.examined | (used - wanted - _BUILTINS)
                end = so_far.end if tested else slot.index
                exercises[answer] = Exercise(wanted, end, examined)
                tested = True
                known |= used
            known |= code.defines | code.blanks
        return exercises

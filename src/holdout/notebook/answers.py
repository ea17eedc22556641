"""What a student wrote for each graded cell: the thing that a hand mark is given for."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from holdout.files import digest
from holdout.notebook.cells import Cells, as_typed, exercises, grade_id, is_as_released, is_question
from holdout.notebook.code import read_code
from holdout.notebook.mentions import asked_for

BLANK = "blank"


@dataclass(frozen=True)
class Answer:
    fingerprint: str  # Equal answers have equal ones.
    text: str


def is_blank(answer: NotebookNode) -> bool:
    """Whether an answer cell is as it was released, or holds nothing that could be an answer."""
    if answer.cell_type == "code" and read_code(answer.source).is_blank:
        return True
    return is_as_released(answer) or not as_typed(answer).strip()


class Answers:
    """Tells a student's part of a graded notebook from the part that `master` gave."""

    def __init__(self, cells: Cells, master: Cells) -> None:
        self._cells = cells
        self._stubs = {grade_id(cell): _plain(cell) for cell in master if is_solution(cell)}
        self._given_ids = {cell.get("id") for cell in master} - {None}
        self._given_texts = {cell.source for cell in master}

    def added_after(self, index: int) -> list[int]:
        """The cells that the student put in just below a cell, where an answer often goes on."""
        end = index + 1
        while end < len(self._cells) and self._is_added(self._cells[end]):
            end += 1
        return list(range(index + 1, end))

    def by_question(self, files: Mapping[str, bytes]) -> dict[str, Answer]:
        """`files` are the student's own. One belongs to each answer that names it."""
        tested = {test: answers for answers, tests in exercises(self._cells) for test in tests}
        return {
            grade_id(cell): self._answer([index] if is_solution(cell) else tested.get(index), files)
            for index, cell in enumerate(self._cells)
            if is_question(cell)
        }

    def _answer(self, own: list[int] | None, files: Mapping[str, bytes]) -> Answer:
        """`own` are the indices of a question's answer cells."""
        cells = self._cells
        if own:
            parts = [cells[n] for index in own for n in [index, *self.added_after(index)]]
        else:  # A task, or a test below no answer, may be about any of their work.
            parts = [cell for cell in cells if is_solution(cell) or self._is_theirs(cell)]
        parts = [cell for cell in parts if not self._is_stub(cell)]
        text = "\n\n".join(map(as_typed, parts))
        shown = {name: files[name] for name in (asked_for(files, text) if own else files)}
        if not parts and not shown:
            return Answer(BLANK, "")
        content = [(_plain(cell), cell.get("attachments") or {}) for cell in parts]
        return Answer(digest({**shown, "": json.dumps(content, sort_keys=True).encode()}), text)

    def _is_stub(self, cell: NotebookNode) -> bool:
        return _plain(cell) in ("", self._stubs.get(grade_id(cell))) or is_as_released(cell)

    def _is_added(self, cell: NotebookNode) -> bool:
        return self._is_theirs(cell) and cell.get("id") not in self._given_ids

    def _is_theirs(self, cell: NotebookNode) -> bool:
        """Also a plain cell of the lab's that they typed in."""
        return not grade_id(cell) and as_typed(cell) not in self._given_texts


def _plain(cell: NotebookNode) -> str:
    """Without the spaces that change nothing."""
    if cell.cell_type == "markdown":
        return " ".join(as_typed(cell).split())
    return "\n".join(filter(None, map(str.rstrip, as_typed(cell).splitlines())))

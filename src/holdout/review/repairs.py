"""The repairs that need a TA's eye, and the question under which each of them waits."""

import contextlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from holdout.course.marking import MarkBook, confirmed_in, repair_key
from holdout.errors import HoldoutError
from holdout.notebook.cells import grade_id
from holdout.notebook.record import Repair
from holdout.pages.feedback.page import LabPages
from holdout.pages.feedback.work import MarkedWork
from holdout.review.questions import ReviewQuestion


class Doubt(NamedTuple):
    cell: str
    answer: str
    key: str


class RepairsToConfirm:
    """Repairs are recorded in the notebooks, so each is read once, and again when it changes."""

    def __init__(self, book: MarkBook, pages: LabPages, questions: list[ReviewQuestion]) -> None:
        self._book, self._pages, self._questions = book, pages, questions
        self._stamps: dict[Path, tuple[int, int]] = {}
        self._found: dict[tuple[str, str], list[Doubt]] = {}  # By student and notebook.

    def refresh(self) -> None:
        notebooks = {question.cell.notebook for question in self._questions}
        students = set(self._book.students())
        self._found = {key: found for key, found in self._found.items() if key[0] in students}
        for student in students:
            for notebook in notebooks:
                with contextlib.suppress(OSError, HoldoutError):  # Its answers say so.
                    self._look_at(student, notebook)

    def waiting(self) -> dict[str, set[str]]:
        """The answers with a repair that nobody has confirmed, by the id of their cell."""
        confirmed, answers = confirmed_in(self._book.db), defaultdict(set)
        for found in self._found.values():
            for doubt in found:
                if doubt.key not in confirmed:
                    answers[doubt.cell].add(doubt.answer)
        return answers

    def shown_with(
        self, question: ReviewQuestion, work: MarkedWork
    ) -> list[tuple[Repair, str | None]]:
        """The repairs that concern an answer, each with its key if it is still to be confirmed."""
        self._note(work)
        confirmed, own = (
            confirmed_in(self._book.db),
            {question.wording.id, question.wording.answer_id},
        )
        return [
            (repair, key if repair.review and key not in confirmed else None)
            for repair in work.repairs
            if (repair.grade_id and repair.grade_id in own)
            or (repair.review and (not repair.grade_id or self._home(work, repair) is question))
            for key in [repair_key(work.card, repair)]
        ]

    def _look_at(self, student: str, notebook: str) -> None:
        path = self._pages.path(student, notebook)
        status = path.stat()
        if self._stamps.get(path) != (stamp := (status.st_ino, status.st_mtime_ns)):
            self._found.pop((student, notebook), None)
            if b'"review": true' in path.read_bytes():  # Far quicker than parsing them all.
                self._note(self._pages.work(self._book.scorecard(student, notebook)))
            self._stamps[path] = stamp

    def _note(self, work: MarkedWork) -> None:
        card = work.card
        self._found[card.student, card.notebook] = [
            Doubt(home.cell.id, card.marks[home.cell.name].id, repair_key(card, repair))
            for repair in work.repairs
            if repair.review and (home := self._home(work, repair))
        ]

    def _home(self, work: MarkedWork, repair: Repair) -> ReviewQuestion | None:
        """The first question from the repaired cell on. Without a cell, the first written one."""
        card, names = work.card, [grade_id(cell) for cell in work.source.cells]
        questions = [
            question for question in self._questions if question.cell.notebook == card.notebook
        ]
        questions = [question for question in questions if question.cell.name in card.marks]
        if repair.grade_id in names:
            later = names[names.index(repair.grade_id) :]
            fitting = [question for question in questions if question.cell.name in later]
            fitting.sort(key=lambda question: question.wording.answer_id != repair.grade_id)
        else:
            fitting = [question for question in questions if not question.cell.is_test]
        return next(iter(fitting or questions), None)

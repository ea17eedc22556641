"""One student's graded notebook, joined with its marks: what the pages are made from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nbformat import NotebookNode
from nbgrader import utils

from holdout.course import Mark, Scorecard
from holdout.course.marking import UNLABELLED, split_comment
from holdout.grading.scoring.tracebacks import read_outcomes
from holdout.grading.scoring.verdicts import Verdicts
from holdout.notebook.cells import grade_id, is_test
from holdout.notebook.parts import read_parts
from holdout.notebook.record import Repair, Verdict, notes, read_repairs, read_verdict
from holdout.pages.source import Question, SourceNotebook


@dataclass(frozen=True)
class Exercise:
    question: Question
    mark: Mark
    verdict: Verdict | None  # Of a test.
    comment: str | None
    cell: int | None  # Index of the graded cell, which stock nbgrader may have found missing.
    answer_cell: int | None

    @property
    def status(self) -> str:
        given = self.mark.given
        if given is None:
            return "awaiting marking"
        if self.mark.added_later and self.mark.manual is None:
            return "added later"
        if self.mark.out_of == 0 and self.verdict:
            return self.verdict.status
        if given >= self.mark.out_of:
            return "right"
        if given > 0:
            return "partly right"
        # nbgrader gives a written answer an automatic mark only when it is left as released.
        blank = not self.question.is_test and self.mark.automatic == 0
        untried = self.verdict is not None and self.verdict.status == "not attempted"
        return "not attempted" if blank or untried else "wrong"

    @property
    def lost(self) -> bool:
        return self.status in ("partly right", "wrong", "not attempted")

    @property
    def origin(self) -> int | None:
        """Index of the cell in which the test's failure began, if that is some other cell."""
        if self.verdict is None:
            return None
        cell = self.verdict.cause
        if cell is None and self.verdict.raised:
            cell = self.verdict.raised.cell
        return None if cell in (self.answer_cell, self.cell) else cell

    @property
    def overridden(self) -> bool:
        mark = self.mark
        return self.question.is_test and mark.given not in (None, mark.automatic)


@dataclass(frozen=True)
class MarkedWork:
    card: Scorecard
    notebook: NotebookNode
    source: SourceNotebook
    folder: Path | None = None  # Holds the pictures that its cells name.

    @cached_property
    def places(self) -> dict[str | None, int]:
        """The index of the cell with each grade id."""
        return {name: n for n, cell in enumerate(self.notebook.cells) if (name := grade_id(cell))}

    @cached_property
    def exercises(self) -> list[Exercise]:
        names = dict.fromkeys([*self.source.questions, *self.card.marks])
        return [self.exercise(name) for name in names if name in self.card.marks]

    @cached_property
    def comments(self) -> dict[str, str]:
        """By the answer or test that each is about. Without those on what has changed since."""
        labelled = {each.answer_id: each.labelled for each in self.source.questions.values()}
        changed = {name for name, mark in self.card.marks.items() if mark.to_confirm}
        changed |= {self.source.question(name, is_test=False).answer_id or "" for name in changed}
        parts = {
            answer if test == UNLABELLED else test: text
            for answer, whole in self.card.comments.items()
            for test, text in split_comment(whole, labelled.get(answer, ())).items()
        }
        return {name: text for name, text in parts.items() if text and name not in changed}

    @cached_property
    def repairs(self) -> list[Repair]:
        return read_repairs(self.notebook)

    @cached_property
    def limits(self) -> dict[int, str]:
        cells = enumerate(self.notebook.cells)
        return {index: limit for index, cell in cells if (limit := notes(cell).get("limit"))}

    @cached_property
    def _unjudged(self) -> Verdicts:
        regions = self.source.regions
        return Verdicts(self.notebook, read_outcomes(self.notebook.cells, regions), regions)

    def _verdict(self, index: int, mark: Mark) -> Verdict | None:
        """Stock nbgrader records none, so then it is worked out from the outputs."""
        test = self.notebook.cells[index]
        if (verdict := read_verdict(test)) or mark.automatic is None:
            return verdict
        to_tell = mark.automatic < mark.out_of or read_parts(test)
        return self._unjudged.of(index, mark.automatic) if to_tell else None

    def exercise(self, name: str) -> Exercise:
        cells, index, mark = self.notebook.cells, self.places.get(name), self.card.marks[name]
        test = index if index is not None and is_test(cells[index]) else None
        question = self.source.question(name, is_test=test is not None)
        verdict = None if test is None else self._verdict(test, mark)
        comment = self.comments.get(
            name if name in question.labelled else question.answer_id or name
        )
        answer = self.places.get(question.answer_id, index)
        return Exercise(question, mark, verdict, comment, index, answer)

    def describe(self, index: int) -> str:
        """A name for a cell, in words."""
        for exercise in self.exercises:
            if index in (exercise.answer_cell, exercise.cell):
                return exercise.question.title
        kind = "given" if utils.is_locked(self.notebook.cells[index]) else "ungraded"
        following = [e for e in self.exercises if e.cell is not None and e.cell > index]
        if following:
            return f"The {kind} cell before “{following[0].question.title}”"
        return f"The {kind} cell after the last exercise"

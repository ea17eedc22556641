"""The grader's doubts, and the question under which each of them waits for a TA."""

from collections import defaultdict

from holdout.course import Scorecard, StoredDoubt
from holdout.course.marking import MarkBook, waiting_doubts
from holdout.notebook.record import Repair
from holdout.pages.feedback.work import MarkedWork
from holdout.review.questions import ReviewQuestion


class Doubts:
    def __init__(self, book: MarkBook, questions: list[ReviewQuestion]) -> None:
        self._book, self._questions = book, questions

    def waiting(self, only: str | None = None) -> dict[str, set[str]]:
        """The answers with a doubt that withholds the mark, by the id of their cell."""
        answers = defaultdict(set)
        for card, doubt in waiting_doubts(self._book, only):
            if home := self._home(card, doubt):
                answers[home.cell.id].add(card.marks[home.cell.name].id)
        return answers

    def shown_with(
        self, question: ReviewQuestion, work: MarkedWork
    ) -> list[tuple[Repair, str | None]]:
        """The doubts and repairs that concern an answer. An unconfirmed doubt has its key."""
        card, own = work.card, {question.wording.id, question.wording.answer_id} - {None}
        doubts = [
            (Repair(each.message, each.cell, review=True), None if each.confirmed else each.key)
            for each in card.doubts
            if each.cell in own or not each.questions or self._home(card, each) is question
        ]
        told = {each.message for each in card.doubts}
        repairs = (each for each in work.repairs if each.message not in told)
        return [*doubts, *((each, None) for each in repairs if each.grade_id in own)]

    def _home(self, card: Scorecard, doubt: StoredDoubt) -> ReviewQuestion | None:
        """The first of its questions that lost points."""
        fitting = [
            each
            for each in self._questions
            if each.cell.notebook == card.notebook and each.cell.name in card.marks
            if each.cell.name in doubt.questions or not doubt.questions
        ]
        return min(fitting, key=lambda each: not card.marks[each.cell.name].at_stake, default=None)

"""One lab being marked: everything that the page can ask for, with no HTTP in it."""

from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir

from holdout.course import Course, Standing, copy_penalties, reconcile
from holdout.course.marking import (
    GONE,
    Act,
    ClaimRequest,
    Edit,
    MarkBook,
    MarkRequest,
    apply_edit,
    claim,
    count_answers,
    edit_of,
    impact_of,
    latest_version,
    markers_means,
    read_history,
    release_claims,
    save,
    undo_edit,
    undo_save,
    waiting_answers,
)
from holdout.errors import HoldoutError
from holdout.files import digest
from holdout.pages.feedback.page import LabPages
from holdout.review import views
from holdout.review.doubts import Doubts
from holdout.review.questions import ReviewQuestion, read_questions
from holdout.review.requests import Json
from holdout.review.search import matching
from holdout.review.students import Markable


class ReviewService:
    """Holds the lab as it was when this was made. Marks and points are read anew at each call."""

    def __init__(self, course: Course, lab: str, markable: Markable) -> None:
        reconcile(course, lab)
        self.course, self.lab, self.markable = course, lab, markable
        self._pages, self._book = LabPages(course, lab), MarkBook(course, lab, markable.left_out)
        self.close = self._book.close
        self._bookmark = own_folder() / f"review-{digest({lab: bytes(course.root)})}"
        with self._book.reading():
            self.questions = read_questions(self._book, self._pages)
        self._doubts = Doubts(self._book, list(self.questions.values()))

    def question(self, cell: str) -> ReviewQuestion:
        if cell not in self.questions:
            raise HoldoutError(GONE)
        return self.questions[cell]

    def overview(self) -> Json:
        book = self._book
        with book.reading():
            counts = count_answers(book, self.questions)
            for cell, doubted in self._doubts.waiting().items():
                counts[cell] = counts[cell][0], len(waiting_answers(book, cell) | doubted)
            means = markers_means(book, self.questions)
        several = len({question.cell.notebook for question in self.questions.values()}) > 1
        questions = [
            {
                "id": cell,
                "title": f"{question.cell.notebook}: " * several + question.wording.title,
                "isTest": question.cell.is_test,
                "total": counts[cell][0],
                "left": counts[cell][1],
                "markers": list(map(asdict, means[cell])),
            }
            for cell, question in self.questions.items()
            if cell in counts
        ]
        bookmark = self._bookmark.read_text("utf-8").split() if self._bookmark.exists() else []
        return {"questions": questions, "bookmark": bookmark}

    def answers(self, question: ReviewQuestion, *, named: bool) -> Json:
        found = self._present(question, None, named=named)
        if question.cell.is_test:  # Those that lost points come first.
            found["answers"].sort(key=lambda state: (state["automatic"] or 0) >= found["outOf"])
        needs_reason = question.cell.is_test and question.cell.comment_cell is not None
        with self._book.reading():
            guide = views.guide(question, self._book.rubric(question.cell))
        return {**found, "guide": guide, "needsReason": needs_reason}

    def answer(self, question: ReviewQuestion, answer_id: str) -> Json:
        # With the lock, grading cannot put a newer notebook beside an older version.
        with self.course.lock(), self._book.reading():
            [answer] = self._book.answers(question.cell, [answer_id])
            events = read_history(self._book.db, answer.id, answer.entry)
            try:
                work = self._pages.work(
                    self._book.scorecard(answer.student, question.cell.notebook)
                )
            except (OSError, HoldoutError):
                work = None
            repairs = self._doubts.shown_with(question, work) if work else []
            doubted = answer.id in self._doubts.waiting()[question.cell.id]
            return {
                "state": views.state(answer, doubted=doubted, named=False),
                "html": views.answer(question, answer, work, repairs) + views.history(events),
                "repairs": [key for _, key in repairs if key],
                "outOf": self._book.out_of(question.cell),
            }

    def search(self, question: ReviewQuestion, words: str, student: str) -> Json:
        with self._book.reading():
            answers, texts = self._book.answers(question.cell), self._book.texts(question.cell)
        return {"found": matching(answers, texts, words, student, self.markable)}

    def student(self, question: ReviewQuestion, answer_id: str) -> str:
        with self._book.reading():
            return self._book.answers(question.cell, [answer_id])[0].student

    def feedback(self, question: ReviewQuestion, standing: Standing, *, named: bool) -> str:
        [card] = [each for each in standing.cards if each.notebook == question.cell.notebook]
        return self._pages.graded(standing, self._pages.work(card), anonymous=not named)

    def claim(self, question: ReviewQuestion, request: ClaimRequest) -> Json:
        with self._book.alone():
            waiting = waiting_answers(self._book, question.cell.id)
            waiting |= self._doubts.waiting()[question.cell.id]
            own, taken = claim(self._book, request, list(waiting))
        return {"own": own, "taken": taken}

    def release(self, page: str) -> None:
        release_claims(self._book, page)

    def save(
        self, question: ReviewQuestion, act: Act, seen: dict[str, str], request: MarkRequest
    ) -> Json:
        self._bookmark.write_text(f"{question.cell.id} {next(iter(seen))}", "utf-8")
        save(self._book, question.cell, act, seen, request)
        return self._changed(question, seen)

    def out_of(self, question: ReviewQuestion) -> float:
        with self._book.reading():
            return self._book.out_of(question.cell)

    def reach(self, question: ReviewQuestion, edit: Edit) -> Json:
        return asdict(impact_of(self._book, question.cell, edit))

    def edit(self, question: ReviewQuestion, act: Act, edit: Edit, shown: int) -> Json:
        return self._changed(question, apply_edit(self._book, question.cell, act, edit, shown))

    def undo(self, question: ReviewQuestion, act: Act, undone: str) -> Json:
        with self._book.reading():
            was_edit = edit_of(self._book.db, question.cell, undone)
        undo = undo_edit if was_edit else undo_save
        return self._changed(question, undo(self._book, question.cell, act, undone))

    def _changed(self, question: ReviewQuestion, ids: Collection[str]) -> Json:
        with self._book.reading():
            students = [each.student for each in self._book.answers(question.cell, ids)]
        copy_penalties(self.course, self.lab, students)  # A late penalty depends on the score.
        return self._present(question, ids)

    def _present(
        self, question: ReviewQuestion, ids: Collection[str] | None, *, named: bool = False
    ) -> Json:
        """The question's points and rubric, and the state of these answers or of all."""
        book, cell = self._book, question.cell
        with book.reading():
            answers = book.answers(cell, ids)
            doubted = self._doubts.waiting()[cell.id]
            return {
                "outOf": book.out_of(cell),
                "rubric": views.rubric(book.rubric(cell), latest_version(book.db, cell)),
                "answers": [views.state(a, doubted=a.id in doubted, named=named) for a in answers],
            }


def own_folder() -> Path:
    """This TA's own, since several may share the course's."""
    folder = Path(jupyter_data_dir(), "holdout")
    folder.mkdir(parents=True, exist_ok=True)
    return folder

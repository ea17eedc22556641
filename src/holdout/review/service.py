"""One lab being marked: everything that the page can ask for, with no HTTP in it."""

from collections.abc import Collection
from dataclasses import asdict
from functools import cached_property

from holdout.course import Course, Standing, Standings, copy_penalties, reconcile
from holdout.course.marking import (
    GONE,
    Act,
    ClaimRequest,
    Edit,
    MarkBook,
    MarkedAnswer,
    MarkRequest,
    Rubric,
    ShareKind,
    apply_edit,
    claim,
    count_answers,
    edit_of,
    give_share,
    impact_of,
    last_marked,
    latest_version,
    markers_means,
    owners_of,
    read_history,
    read_members,
    read_sections,
    read_shares,
    release_claims,
    save,
    second_looks,
    undo_edit,
    undo_save,
    waiting_answers,
)
from holdout.errors import HoldoutError
from holdout.pages.feedback.page import LabPages
from holdout.pages.feedback.work import MarkedWork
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
        with self._book.reading():
            self.questions = read_questions(self._book, self._pages)
        self._doubts = Doubts(self._book, list(self.questions.values()))

    def question(self, cell: str) -> ReviewQuestion:
        if cell not in self.questions:
            raise HoldoutError(GONE)
        return self.questions[cell]

    def standing(self, student: str) -> Standing:
        """Slow, so it is for another thread."""
        if standing := self._standings.read(student).get(student):
            return standing
        raise HoldoutError(f"{student} has no work in {self.lab}.")

    @cached_property
    def _standings(self) -> Standings:
        return Standings(self.course, self.lab)

    def overview(self, marker: str) -> Json:
        book = self._book
        several = len({question.cell.notebook for question in self.questions.values()}) > 1
        with book.reading():
            counts, means = count_answers(book, self.questions), markers_means(book, self.questions)
            doubted, given = self._doubts.waiting(), read_shares(book, "question")
            questions = []
            for cell, question in self.questions.items():
                total, unmarked = counts.get(cell, (0, 0))
                left = doubted[cell] | (waiting_answers(book, cell) if unmarked else set())
                owners = owners_of(book, question.cell) if left else {}
                summary = {
                    "id": cell,
                    "title": f"{question.cell.notebook}: " * several + question.wording.title,
                    "isTest": question.cell.is_test,
                    "total": total,
                    "left": len(left),
                    "mine": sum(owners.get(answer, marker) == marker for answer in left),
                    "owner": given.get(question.cell.key, ""),
                    "markers": list(map(asdict, means[cell])),
                }
                questions += [summary] if total else []
            sections = dict.fromkeys(sorted(set(read_sections(book).values())), "")
            return {
                "questions": questions,
                "bookmark": last_marked(book.db, marker, self.questions),
                "staff": [member.name for member in read_members(book.db)],
                "sections": sections | read_shares(book, "section"),
                "secondLooks": len(second_looks(book)),
            }

    def give(self, kind: ShareKind, name: str, marker: str) -> None:
        """A question is named by the id of its cell."""
        name = self.question(name).cell.key if kind == "question" else name
        give_share(self._book, kind, name, marker)

    def second_looks(self) -> list[tuple[ReviewQuestion, MarkedAnswer]]:
        with self._book.reading():
            queued = second_looks(self._book)
            return [
                (question, answer)
                for cell, question in self.questions.items()
                for answer in self._book.answers(
                    question.cell, [a for of, a in queued if of == cell]
                )
            ]

    def students(self) -> list[str]:
        with self._book.reading():
            return self._book.students()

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
            work = self._work(answer.student, question.cell.notebook)
            doubted = answer.id in self._doubts.waiting(answer.student)[question.cell.id]
            return self._sheet(question, answer, work, doubted=doubted, alone=True)

    def sheets_of(self, standing: Standing) -> list[tuple[ReviewQuestion, Json]]:
        """All of a student's answers."""
        book, sheets = self._book, []
        with self.course.lock(), book.reading():
            for card in book.scorecards([standing.author or ""]):
                work = self._work(card.student, card.notebook)
                for question in self.questions.values():
                    cell = question.cell
                    if cell.notebook == card.notebook and cell.name in card.marks:
                        [answer] = book.answers(cell, [card.marks[cell.name].id])
                        sheet = self._sheet(question, answer, work, doubted=False, alone=False)
                        sheets.append(
                            (question, sheet | {"guide": views.guide(question, Rubric())})
                        )
        return sheets

    def _work(self, student: str, notebook: str) -> MarkedWork | None:
        try:
            return self._pages.work(self._book.scorecard(student, notebook))
        except (OSError, HoldoutError):
            return None

    def _sheet(
        self,
        question: ReviewQuestion,
        answer: MarkedAnswer,
        work: MarkedWork | None,
        *,
        doubted: bool,
        alone: bool,
    ) -> Json:
        repairs = self._doubts.shown_with(question, work) if work else []
        text = self._book.texts(question.cell, answer.id)[answer.id] if answer.entry.former else ""
        history = views.history(read_history(self._book.db, answer.id, answer.entry))
        return {
            "state": views.state(answer, doubted=doubted, named=False),
            "html": views.answer(question, answer, work, repairs, text, alone=alone) + history,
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
            own, taken = claim(
                self._book, request, list(waiting), owners_of(self._book, question.cell)
            )
        return {"own": own, "taken": taken}

    def release(self, page: str) -> None:
        release_claims(self._book, page)

    def save(
        self, question: ReviewQuestion, act: Act, seen: dict[str, str], request: MarkRequest
    ) -> Json:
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

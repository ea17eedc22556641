"""One lab being marked: everything that the page can ask for, with no HTTP in it."""

from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir

from holdout.course import Course
from holdout.course.marking import changes, claims, edits, progress
from holdout.course.marking.acts import Act
from holdout.course.marking.book import GONE, MarkBook
from holdout.course.marking.history import read_history
from holdout.course.marking.versions import edit_of, latest_version
from holdout.course.penalties import refresh_penalties
from holdout.course.standing import Standing
from holdout.errors import HoldoutError
from holdout.files import digest
from holdout.pages.feedback.page import LabPages
from holdout.pages.review import views
from holdout.pages.review.doubts import Doubts
from holdout.pages.review.piles import Pile, read_piles
from holdout.pages.review.roll import Roll
from holdout.pages.review.search import matching
from holdout.pages.review.wishes import Json


class Desk:
    """Holds the lab as it was when this was made. Marks and points are read anew at each call."""

    def __init__(self, course: Course, lab: str, roll: Roll) -> None:
        self.course, self.lab, self.roll = course, lab, roll
        self._pages, self._book = LabPages(course, lab), MarkBook(course, lab, roll.left_out)
        self.close = self._book.close
        self._bookmark = own_folder() / f"review-{digest({lab: bytes(course.root)})}"
        with self._book.reading():
            self.piles = read_piles(self._book, self._pages)
        self._doubts = Doubts(self._book, self._pages, list(self.piles.values()))
        with self._book.reading():
            self._doubts.refresh()

    def pile(self, cell: str) -> Pile:
        if cell not in self.piles:
            raise HoldoutError(GONE)
        return self.piles[cell]

    def overview(self) -> Json:
        book = self._book
        with book.reading():
            self._doubts.refresh()
            counts = progress.count_answers(book, self.piles)
            for cell, doubted in self._doubts.waiting().items():
                counts[cell] = counts[cell][0], len(progress.waiting_answers(book, cell) | doubted)
            means = progress.markers_means(book, self.piles)
        several = len({pile.cell.notebook for pile in self.piles.values()}) > 1
        questions = [
            {
                "id": cell,
                "title": f"{pile.cell.notebook}: " * several + pile.question.title,
                "isTest": pile.cell.is_test,
                "total": counts[cell][0],
                "left": counts[cell][1],
                "markers": list(map(asdict, means[cell])),
            }
            for cell, pile in self.piles.items()
            if cell in counts
        ]
        bookmark = self._bookmark.read_text("utf-8").split() if self._bookmark.exists() else []
        return {"questions": questions, "bookmark": bookmark}

    def question(self, pile: Pile, *, named: bool) -> Json:
        found = self._present(pile, None, named=named)
        if pile.cell.is_test:  # Those that lost points come first.
            found["answers"].sort(key=lambda state: (state["automatic"] or 0) >= found["outOf"])
        needs_reason = pile.cell.is_test and pile.cell.comment_cell is not None
        return {**found, "guide": views.guide(pile), "needsReason": needs_reason}

    def answer(self, pile: Pile, answer_id: str, *, named: bool) -> Json:
        # With the lock, grading cannot put a newer notebook beside an older version.
        with self.course.lock(), self._book.reading():
            [answer] = self._book.answers(pile.cell, [answer_id])
            events = read_history(self._book.db, answer.id, answer.entry)
            try:
                work = self._pages.work(self._book.scorecard(answer.student, pile.cell.notebook))
            except (OSError, HoldoutError):
                work = None
            repairs = self._doubts.shown_with(pile, work) if work else []
            doubted = answer.id in self._doubts.waiting()[pile.cell.id]
            return {
                "state": views.state(answer, doubted=doubted, named=named),
                "html": views.answer(pile, answer, work, repairs),
                "repairs": [key for _, key in repairs if key],
                "history": views.history(events),
                "outOf": self._book.out_of(pile.cell),
            }

    def search(self, pile: Pile, words: str, student: str) -> Json:
        with self._book.reading():
            answers, texts = self._book.answers(pile.cell), self._book.texts(pile.cell)
        return {"found": matching(answers, texts, words, student, self.roll)}

    def student(self, pile: Pile, answer_id: str) -> str:
        with self._book.reading():
            return self._book.answers(pile.cell, [answer_id])[0].student

    def feedback(self, pile: Pile, standing: Standing, *, named: bool) -> str:
        [card] = [each for each in standing.cards if each.notebook == pile.cell.notebook]
        return self._pages.graded(standing, self._pages.work(card), anonymous=not named)

    def claim(self, pile: Pile, request: claims.Request) -> Json:
        with self._book.alone():
            waiting = progress.waiting_answers(self._book, pile.cell.id)
            waiting |= self._doubts.waiting()[pile.cell.id]
            own, taken = claims.claim(self._book, request, list(waiting))
        return {"own": own, "taken": taken}

    def release(self, page: str) -> None:
        claims.release(self._book, page)

    def save(self, pile: Pile, act: Act, seen: dict[str, str], wish: changes.Wish) -> Json:
        self._bookmark.write_text(f"{pile.cell.id} {next(iter(seen))}", "utf-8")
        changes.save(self._book, pile.cell, act, seen, wish)
        return self._changed(pile, seen)

    def out_of(self, pile: Pile) -> float:
        with self._book.reading():
            return self._book.out_of(pile.cell)

    def reach(self, pile: Pile, edit: edits.Edit) -> Json:
        return asdict(edits.reach_of(self._book, pile.cell, edit))

    def edit(self, pile: Pile, act: Act, edit: edits.Edit, shown: int) -> Json:
        return self._changed(pile, edits.apply_edit(self._book, pile.cell, act, edit, shown))

    def undo(self, pile: Pile, act: Act, undone: str) -> Json:
        with self._book.reading():
            was_edit = edit_of(self._book.db, pile.cell, undone)
        undo = edits.undo_edit if was_edit else changes.undo_save
        return self._changed(pile, undo(self._book, pile.cell, act, undone))

    def _changed(self, pile: Pile, ids: Collection[str]) -> Json:
        with self._book.reading():
            late = [each.student for each in self._book.answers(pile.cell, ids) if each.late]
        if late:  # A late penalty depends on the score.
            refresh_penalties(self.course, self.lab, None if late[1:] else late[0])
        return self._present(pile, ids)

    def _present(self, pile: Pile, ids: Collection[str] | None, *, named: bool = False) -> Json:
        """The question's points and rubric, and the state of these answers or of all."""
        book, cell = self._book, pile.cell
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

"""One lab being marked: everything that the page can ask for, with no HTTP in it."""

import secrets
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_data_dir
from nbgrader import api
from sqlalchemy import func, select

from holdout.course import Course
from holdout.errors import HoldoutError
from holdout.feedback.page import LabPages
from holdout.feedback.work import Work
from holdout.lateness.penalties import refresh_penalties
from holdout.pages.marks import read_sheets, released_lab
from holdout.pages.markup import highlighted, prose
from holdout.pages.master import Master, Question
from holdout.pages.templates import render
from holdout.review import marking
from holdout.review.answers import BLANK, Fingerprints
from holdout.review.context import show_answer
from holdout.review.marking import Answer, Change, Conflict, Entry

Json = dict[str, Any]


@dataclass(frozen=True)
class Pile:
    """A question, with the gradebook's ids of the cells that hold its marks and comments."""

    question: Question
    notebook: str
    out_of: float
    is_code: bool
    cell: str
    comment_cell: str | None


@dataclass(frozen=True)
class Seen:
    """An answer as the TA last saw it."""

    id: str
    entry: Entry
    fingerprint: str | None


class Desk:
    def __init__(self, course: Course, lab: str, gradebook: api.Gradebook) -> None:
        self.course, self.lab, self.gradebook = course, lab, gradebook
        self._pages, self._fingerprints = LabPages(course, lab), Fingerprints()
        self._undo: dict[str, tuple[Pile, list[Change]]] = {}
        assignment = released_lab(gradebook, lab)
        self._bookmark = own_folder() / f"review-{assignment.id}"
        self.piles = {
            pile.cell: pile
            for notebook in assignment.notebooks
            for pile in _piles(notebook, self._pages.master(notebook.name))
        }
        sheets = read_sheets(gradebook, lab)
        if not sheets or not self.piles:
            raise HoldoutError(f"{lab} has nothing to mark yet. Run `nbgrader autograde {lab}`.")
        for sheet in sheets:  # Now, so that no page has to wait for it.
            path = self._pages.path(sheet.student, sheet.notebook)
            self._fingerprints.of(path, self._pages.master(sheet.notebook))

    def overview(self) -> Json:
        grade = api.Grade
        unmarked = select(grade.cell_id, func.count()).filter_by(manual_score=None, auto_score=None)
        left = dict(self.gradebook.db.execute(unmarked.group_by(grade.cell_id)).all())
        several = len({pile.notebook for pile in self.piles.values()}) > 1
        questions = [
            {
                "id": pile.cell,
                "title": f"{pile.notebook}: " * several + pile.question.title,
                "isTest": pile.question.is_test,
                "left": left.get(pile.cell, 0),
            }
            for pile in self.piles.values()
        ]
        bookmark = self._bookmark.read_text().split() if self._bookmark.exists() else []
        return {"questions": questions, "bookmark": bookmark}

    def question(self, pile: Pile) -> Json:
        question, master = pile.question, self._pages.master(pile.notebook)
        answers = self._answers(pile)
        if question.is_test:  # Those that lost points come first.
            answers.sort(key=lambda answer: (answer.automatic or 0) >= pile.out_of)
        guide = render(
            "review/guide.html",
            pile=pile,
            prose=lambda text: prose(text, master.images, keep_html=True),
            code=lambda source: highlighted(source, master.language),
        )
        states = [self._state(pile, answer) for answer in answers]
        return {"guide": guide, "outOf": pile.out_of, "answers": states}

    def answer(self, pile: Pile, answer_id: str, *, named: bool) -> Json:
        [answer] = self._answers(pile, [answer_id])
        state = self._state(pile, answer)
        try:
            html = show_answer(self._work(pile, answer), pile.question.id)
        except (OSError, HoldoutError):
            html = render("review/answer.html", work=None)
        name = " · ".join(filter(None, (answer.name, answer.student))) if named else None
        return {"state": state, "html": html, "name": name}

    def feedback(self, pile: Pile, answer_id: str, *, named: bool) -> str:
        [answer] = self._answers(pile, [answer_id])
        refresh_penalties(self.course, self.lab, answer.student)
        return self._pages.graded(self._work(pile, answer), anonymous=not named)

    def mark(self, pile: Pile, seen: list[Seen], mark: str, comment: str) -> Json:
        """Give one mark and comment to the answers that the TA has `seen`."""
        after = marking.new_entry(mark, comment, pile.question, pile.out_of)
        changes = [Change(each.id, each.entry, after) for each in seen]
        now = {a.id: self._state(pile, a) for a in self._answers(pile, [c.id for c in changes])}
        if any(now[each.id]["fingerprint"] != each.fingerprint for each in seen):
            raise Conflict("The student's answer has changed since you saw it. Read it again.")
        saved = self._save(pile, changes)
        self._undo[key := secrets.token_hex(8)] = pile, changes
        return {**saved, "undo": key}

    def undo(self, key: str) -> Json:
        if key not in self._undo:
            raise HoldoutError("That mark is from before `holdout review` was last started.")
        pile, changes = self._undo[key]
        return self._save(pile, [Change(each.id, each.after, each.before) for each in changes])

    def _save(self, pile: Pile, changes: list[Change]) -> Json:
        self._bookmark.write_text(f"{pile.cell} {changes[0].id}")
        marking.save(self.gradebook, pile.comment_cell, changes)
        answers = self._answers(pile, [change.id for change in changes])
        # A late penalty depends on the score.
        if any(answer.late for answer in answers):
            refresh_penalties(self.course, self.lab, None if answers[1:] else answers[0].student)
        return {"answers": [self._state(pile, answer) for answer in answers]}

    def _answers(self, pile: Pile, only: list[str] | None = None) -> list[Answer]:
        answers = marking.read_answers(self.gradebook, pile.cell, pile.comment_cell, only)
        if only is not None and (not answers or len(answers) != len(only)):
            raise HoldoutError("That answer is no longer in the gradebook. Reload the page.")
        return answers

    def _work(self, pile: Pile, answer: Answer) -> Work:
        sheets = read_sheets(self.gradebook, self.lab, answer.student)
        return self._pages.work(next(each for each in sheets if each.notebook == pile.notebook))

    def _state(self, pile: Pile, answer: Answer) -> Json:
        path = self._pages.path(answer.student, pile.notebook)
        found = self._fingerprints.of(path, self._pages.master(pile.notebook))
        fingerprint = found.get(pile.question.answer_id)
        return {
            "id": answer.id,
            "automatic": answer.automatic,
            "entry": asdict(answer.entry),
            "regraded": answer.regraded,
            "fingerprint": fingerprint,
            "blank": fingerprint == BLANK,
        }


def own_folder() -> Path:
    """This TA's own, since several may share the course's."""
    folder = Path(jupyter_data_dir(), "holdout")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _piles(notebook: api.Notebook, master: Master) -> list[Pile]:
    graded = {cell.name: cell for cell in [*notebook.grade_cells, *notebook.task_cells]}
    commented = {cell.name: cell for cell in [*notebook.solution_cells, *notebook.task_cells]}
    code = {cell.name for cell in notebook.source_cells if cell.cell_type == "code"}
    piles = []
    for name in dict.fromkeys([*master.questions, *graded]):
        if cell := graded.get(name):
            question = master.question(name, is_test=name not in commented)
            holder = commented.get(question.answer_id)
            is_code = question.answer_id in code
            piles.append(
                Pile(
                    question, notebook.name, cell.max_score, is_code, cell.id, holder and holder.id
                )
            )
    return piles

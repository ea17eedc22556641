"""One lab's questions and answers in the gradebook, written in the same rows as by Formgrader."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from nbgrader import api
from sqlalchemy import Select, select, update

from holdout.course.folders import Course
from holdout.course.gradebook.acts import Act
from holdout.course.gradebook.marks import Scorecard, full_name, read_scorecards
from holdout.course.gradebook.provenance import TO_CONFIRM
from holdout.course.gradebook.stored_cells import NotebookRows, notebook_rows
from holdout.course.gradebook.tables import ANSWERS, HISTORY, STAFF_NOTES, take_turn
from holdout.course.marking import history
from holdout.course.marking.comments import join_comment, split_comment
from holdout.course.marking.entries import Entry
from holdout.course.marking.questions import GradedCell
from holdout.course.marking.rubric import Rubric
from holdout.course.marking.versions import latest_version, read_rubric
from holdout.course.upkeep.backups import back_up_soon
from holdout.errors import HoldoutError
from holdout.files import digest

GONE = "That is no longer in the gradebook. Reload the page."


@dataclass(frozen=True)
class MarkedAnswer:
    id: str  # Of its row in the gradebook: random, so it says nothing about the student.
    student: str
    name: str
    fingerprint: str | None
    automatic: float | None
    entry: Entry
    changes: int  # How many rows its history has.
    comment_id: str | None
    whole_comment: str  # With the parts of the other questions that share it.

    @property
    def version(self) -> str:
        """A save names the version that the TA saw."""
        return digest({"": ascii((self.fingerprint, self.entry)).encode()})


class MarkBook:
    """Use it within `reading` or `writing`. Each ends its transaction, to see others' marks."""

    def __init__(self, course: Course, lab: str, left_out: Collection[str] = ()) -> None:
        self._left_out = course.excluded_students.union(left_out)
        self.course, self.lab, self._gradebook = course, lab, course.gradebook()
        self.db, self.close = self._gradebook.db, self._gradebook.close

    def reading(self) -> contextlib.AbstractContextManager:
        return self.db()

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        """One transaction, which no other TA's can overlap."""
        with self.db():
            take_turn(self.db)
            yield
            self.db.commit()

    @contextlib.contextmanager
    def writing(self, cell: GradedCell, only: Collection[str] | None = None) -> Iterator[None]:
        """Saves all or nothing. Neither Formgrader nor the grader can change these meanwhile."""
        grade, comment = api.Grade, api.Comment
        chosen = grade.cell_id == cell.id if only is None else grade.id.in_(only)
        comments = select(comment.id).filter_by(cell_id=cell.comment_cell)
        theirs = comment.notebook_id.in_(select(grade.notebook_id).where(chosen))
        with self.alone():
            self.db.execute(select(grade.id).where(chosen).with_for_update()).all()
            self.db.execute(comments.where(theirs).with_for_update()).all()
            yield
        back_up_soon(self.course)

    def notebooks(self) -> dict[str, NotebookRows]:
        return notebook_rows(self.db, self.lab)

    def students(self) -> list[str]:
        submission = api.SubmittedAssignment
        query = select(submission.student_id).join(api.Assignment, submission.assignment)
        found = self.db.scalars(query.where(api.Assignment.name == self.lab))
        return sorted(set(found) - self._left_out)

    def scorecards(self, students: Collection[str]) -> list[Scorecard]:
        return read_scorecards(self._gradebook, self.lab, set(students) - self._left_out)

    def scorecard(self, student: str, notebook: str) -> Scorecard:
        for card in read_scorecards(self._gradebook, self.lab, [student]):
            if card.notebook == notebook:
                return card
        raise HoldoutError(GONE)

    def out_of(self, cell: GradedCell) -> float:
        for table in (api.GradeCell, api.TaskCell):
            if row := self.db.execute(select(table.max_score).filter_by(id=cell.id)).first():
                return row.max_score
        raise HoldoutError(GONE)

    def rubric(self, cell: GradedCell) -> Rubric:
        return read_rubric(self.db, cell)

    def grades(self, *columns: Any) -> Select:
        """A query over the grades of the students who are not left out."""
        handed, submission = api.SubmittedNotebook, api.SubmittedAssignment
        return (
            select(*columns)
            .select_from(api.Grade)
            .join(handed, api.Grade.notebook)
            .join(submission, handed.assignment)
            .outerjoin(ANSWERS, ANSWERS.c.grade_id == api.Grade.id)
            .where(submission.student_id.not_in(self._left_out))
        )

    def texts(self, cell: GradedCell, only: str | None = None) -> dict[str, str]:
        chosen = api.Grade.id == only if only else api.Grade.cell_id == cell.id
        query = self.grades(api.Grade.id, ANSWERS.c.text).where(chosen)
        return {grade: text or "" for grade, text in self.db.execute(query)}

    def answers(self, cell: GradedCell, only: Collection[str] | None = None) -> list[MarkedAnswer]:
        """The order is random, and the same every time."""
        grade, comment, student = api.Grade, api.Comment, api.Student
        theirs = (comment.notebook_id == grade.notebook_id) & (comment.cell_id == cell.comment_cell)
        query = (
            self.grades(grade.id, grade.auto_score, grade.manual_score, grade.extra_credit)
            .add_columns(comment.id.label("comment_id"), comment.manual_comment)
            .add_columns(student.id.label("student"), student.first_name, student.last_name)
            .add_columns(TO_CONFIRM.label("to_confirm"), ANSWERS.c.fingerprint)
            .add_columns(ANSWERS.c.marked_fingerprint, ANSWERS.c.marked_text)
            .add_columns(HISTORY.c.number, HISTORY.c.after)
            .add_columns(STAFF_NOTES.c.text.label("staff_note"), STAFF_NOTES.c.second_look)
            .join(student, api.SubmittedAssignment.student)
            .outerjoin(comment, theirs)
            .outerjoin(STAFF_NOTES, STAFF_NOTES.c.grade_id == grade.id)
            .outerjoin(HISTORY, history.IS_LATEST)
            .where(grade.cell_id == cell.id, *([] if only is None else [grade.id.in_(only)]))
            .order_by(grade.id)
        )
        rubric = self.rubric(cell)
        answers = [_answer(row, cell, rubric) for row in self.db.execute(query)]
        if only is not None and len(answers) != len(set(only)):
            raise HoldoutError(GONE)
        return answers

    def write(
        self, cell: GradedCell, act: Act, action: str, changes: Sequence[tuple[MarkedAnswer, Entry]]
    ) -> None:
        version = latest_version(self.db, cell)
        shared = {**act.columns, "action": action, "rubric": version.number if version else 0}
        for answer, entry in changes:
            if entry.comment != answer.entry.comment:
                self._write_comment(cell, answer, entry.comment)
            unmarked = entry.mark is None and answer.automatic is None
            self.db.execute(
                update(api.Grade)
                .filter_by(id=answer.id)
                .values(manual_score=entry.mark, needs_manual_grade=unmarked or bool(entry.former))
            )
            if entry.former or answer.entry.former:
                self._write_former(answer, entry)
            self._write_staff_note(answer, entry)
            row = {"grade_id": answer.id, "number": answer.changes + 1, **shared}
            row |= {"before": asdict(answer.entry), "after": asdict(entry)}
            row |= {"mark": entry.mark, "marked_by": entry.marker}
            self.db.execute(HISTORY.insert(), row | {"fingerprint": answer.fingerprint})

    def _write_comment(self, cell: GradedCell, answer: MarkedAnswer, text: str) -> None:
        if answer.comment_id is None:
            raise HoldoutError(
                "No answer cell stands above this test, so nbgrader can keep no comment."
            )
        whole = join_comment(split_comment(answer.whole_comment, cell.labelled) | {cell.part: text})
        comment = update(api.Comment).filter_by(id=answer.comment_id)
        self.db.execute(comment.values(manual_comment=whole or None))

    def _write_staff_note(self, answer: MarkedAnswer, entry: Entry) -> None:
        if answer.entry.staff_note or answer.entry.second_look:
            self.db.execute(STAFF_NOTES.delete().filter_by(grade_id=answer.id))
        if entry.staff_note or entry.second_look:
            row = {"text": entry.staff_note, "second_look": entry.second_look}
            self.db.execute(STAFF_NOTES.insert(), {"grade_id": answer.id, **row})

    def _write_former(self, answer: MarkedAnswer, entry: Entry) -> None:
        """An undo or an edit of the rubric leaves a mark with the answer that it was given for."""
        fingerprint, text = entry.former or (None, None)
        row = ANSWERS.update().filter_by(grade_id=answer.id)
        score = entry.mark if entry.former else None
        self.db.execute(
            row.values(marked_fingerprint=fingerprint, marked_text=text, marked_score=score)
        )


def _answer(row: Any, cell: GradedCell, rubric: Rubric) -> MarkedAnswer:
    whole = row.manual_comment or ""
    comment = split_comment(whole, cell.labelled)[cell.part]
    entry = Entry.load(row.after or {}).overruled(row.manual_score, comment, rubric)
    entry = replace(entry, staff_note=row.staff_note or "", second_look=row.second_look or "")
    former = (row.marked_fingerprint, row.marked_text or "") if row.to_confirm else None
    return MarkedAnswer(
        id=row.id,
        student=row.student,
        name=full_name(row.first_name, row.last_name),
        fingerprint=row.fingerprint,
        automatic=row.auto_score,
        entry=replace(entry, extra_credit=row.extra_credit or None, former=former),
        changes=row.number or 0,
        comment_id=row.comment_id,
        whole_comment=whole,
    )

"""Reading and saving one question's marks, in the same rows and the same way as Formgrader."""

import re
from dataclasses import dataclass

from nbgrader import api
from sqlalchemy import select, update

from holdout.errors import HoldoutError
from holdout.pages.marks import full_name
from holdout.pages.master import Question
from holdout.pages.templates import points

LONGEST_COMMENT = 10_000


@dataclass(frozen=True)
class Entry:
    """What a TA can set on an answer."""

    mark: float | None
    comment: str


@dataclass(frozen=True)
class Answer:
    id: str  # Of its row in the gradebook: random, so it says nothing about the student.
    student: str
    name: str
    automatic: float | None
    entry: Entry
    late: bool  # Handed in after the due date, extensions aside.
    regraded: bool  # Autograded again since a TA marked it.


@dataclass(frozen=True)
class Change:
    id: str
    before: Entry  # What the TA was shown.
    after: Entry


class Conflict(HoldoutError):
    """Something changed after the TA last saw it, so nothing was saved."""


def parse_mark(typed: str, out_of: float) -> float | None:
    """None for an empty field, which takes the mark away."""
    typed = typed.strip()
    if not typed:
        return None
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)", typed):
        raise HoldoutError(f"“{typed[:20]}” is not a number. Type a mark such as 1, 1.5 or 1,5.")
    mark = float(typed.replace(",", "."))
    if not 0 <= mark <= out_of:
        raise HoldoutError(f"The mark must be from 0 to {points(out_of)}, and {typed[:20]} is not.")
    return abs(mark)


def new_entry(mark: str, comment: str, question: Question, out_of: float) -> Entry:
    entry = Entry(parse_mark(mark, out_of), comment.strip())
    if len(entry.comment) > LONGEST_COMMENT:
        raise HoldoutError(f"A comment can have at most {LONGEST_COMMENT:,} characters.")
    if question.is_test and entry.mark is not None and not entry.comment:
        raise HoldoutError("Give a reason for replacing the automatic mark. The student sees it.")
    return entry


def read_answers(
    gradebook: api.Gradebook, cell: str, comment_cell: str | None, only: list[str] | None = None
) -> list[Answer]:
    """The cells are named by their rows' ids. The order is random, and the same every time."""
    grade, comment, student = api.Grade, api.Comment, api.Student
    late = api.SubmittedAssignment.timestamp > api.Assignment.duedate
    query = (
        select(grade.id, grade.auto_score, grade.manual_score, grade.needs_manual_grade)
        .add_columns(student.id.label("student"), student.first_name, student.last_name)
        .add_columns(comment.manual_comment, late.label("late"))
        .join(api.SubmittedNotebook, grade.notebook)
        .join(api.SubmittedAssignment, api.SubmittedNotebook.assignment)
        .join(student, api.SubmittedAssignment.student)
        .join(api.Assignment, api.SubmittedAssignment.assignment)
        .outerjoin(
            comment, (comment.notebook_id == grade.notebook_id) & (comment.cell_id == comment_cell)
        )
        .where(grade.cell_id == cell)
        .order_by(grade.id)
    )
    return [
        Answer(
            id=row.id,
            student=row.student,
            name=full_name(row.first_name, row.last_name),
            automatic=row.auto_score,
            entry=Entry(row.manual_score, row.manual_comment or ""),
            late=bool(row.late),
            regraded=row.needs_manual_grade and row.manual_score is not None,
        )
        for row in gradebook.db.execute(query if only is None else query.where(grade.id.in_(only)))
    ]


def save(gradebook: api.Gradebook, comment_cell: str | None, changes: list[Change]) -> None:
    """Save all of the changes or none."""
    db = gradebook.db
    try:
        # Writing first takes the lock, so no other TA can get between the check and the save.
        ids = [change.id for change in changes]
        unchanged = {"needs_manual_grade": api.Grade.needs_manual_grade}
        db.execute(update(api.Grade).where(api.Grade.id.in_(ids)).values(unchanged))
        for change in changes:
            _apply(gradebook, comment_cell, change)
        db.commit()
    finally:
        db.rollback()


def _apply(gradebook: api.Gradebook, comment_cell: str | None, change: Change) -> None:
    grade = gradebook.find_grade_by_id(change.id)
    comments = gradebook.db.query(api.Comment)
    comment = comments.filter_by(notebook_id=grade.notebook_id, cell_id=comment_cell).one_or_none()
    now = Entry(grade.manual_score, (comment and comment.manual_comment) or "")
    # The second case is a retry of a save that went through, but whose reply was lost.
    if now not in (change.before, change.after):
        mark = "no mark" if now.mark is None else f"the mark {points(now.mark)}"
        remark = f"the comment “{now.comment}”" if now.comment else "no comment"
        raise Conflict(
            f"Someone else has changed this since you saw it: it has {mark} and {remark}."
        )
    if comment is not None:
        comment.manual_comment = change.after.comment or None
    elif change.after.comment:
        raise HoldoutError(
            "No answer cell stands above this test, so nbgrader can keep no comment."
        )
    grade.manual_score = change.after.mark
    grade.needs_manual_grade = grade.manual_score is None and grade.auto_score is None

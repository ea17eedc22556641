"""A lab's marks and comments, read from the gradebook in three queries whatever the class size."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from nbgrader import api
from sqlalchemy import select

from holdout.errors import HoldoutError


@dataclass(frozen=True)
class Mark:
    out_of: float
    automatic: float | None
    manual: float | None
    extra_credit: float | None

    @property
    def given(self) -> float | None:
        """None while it awaits marking. nbgrader's own flag is also set by every regrade."""
        return self.automatic if self.manual is None else self.manual

    @property
    def score(self) -> float:
        return 0 if self.given is None else self.given + (self.extra_credit or 0)


@dataclass(frozen=True)
class Sheet:
    """What the gradebook holds on one notebook of one student."""

    student: str
    name: str
    notebook: str
    due: datetime | None  # With the student's extension.
    handed_in: datetime | None
    penalty: float
    flagged: bool
    marks: dict[str, Mark] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)

    @property
    def earned(self) -> float:
        return sum(mark.score for mark in self.marks.values())

    @property
    def score(self) -> float:
        return max(0, self.earned - self.penalty)

    @property
    def out_of(self) -> float:
        return sum(mark.out_of for mark in self.marks.values())

    @property
    def awaiting(self) -> list[Mark]:
        return [mark for mark in self.marks.values() if mark.given is None]

    @property
    def late_by(self) -> timedelta | None:
        if self.due and self.handed_in and self.handed_in > self.due:
            return self.handed_in - self.due
        return None


def full_name(first: str | None, last: str | None) -> str:
    return " ".join(filter(None, (first, last)))


def released_lab(gradebook: api.Gradebook, lab: str) -> api.Assignment:
    try:
        return gradebook.find_assignment(lab)
    except api.MissingEntry:
        raise HoldoutError(
            f"The gradebook does not know {lab} yet. Release it with `holdout release`."
        ) from None


def read_sheets(gradebook: api.Gradebook, lab: str, student: str | None = None) -> list[Sheet]:
    """In the order of student and notebook."""
    handed, submission = api.SubmittedNotebook, api.SubmittedAssignment
    chosen = (
        select(handed.id)
        .join(submission, handed.assignment)
        .join(api.Assignment, submission.assignment)
        .where(api.Assignment.name == lab)
    )
    if student is not None:
        chosen = chosen.where(submission.student_id == student)

    sheets = {}
    for row in gradebook.db.execute(
        chosen.join(api.Student, submission.student)
        .join(api.Notebook, handed.notebook)
        .add_columns(submission.student_id, api.Student.first_name, api.Student.last_name)
        .add_columns(api.Notebook.name, api.Assignment.duedate, submission.extension)
        .add_columns(submission.timestamp, handed.late_submission_penalty, handed.flagged)
        .order_by(submission.student_id, api.Notebook.name)
    ):
        sheets[row.id] = Sheet(
            student=row.student_id,
            name=full_name(row.first_name, row.last_name),
            notebook=row.name,
            due=row.duedate and row.duedate + (row.extension or timedelta()),
            handed_in=row.timestamp,
            penalty=row.late_submission_penalty or 0,
            flagged=bool(row.flagged),
        )

    grade, comment = api.Grade, api.Comment
    for sheet, grade_id, *scores in gradebook.db.execute(
        select(grade.notebook_id, api.BaseCell.name, grade.max_score)
        .add_columns(grade.auto_score, grade.manual_score, grade.extra_credit)
        .join(api.BaseCell, grade.cell)
        .where(grade.notebook_id.in_(chosen))
        .order_by(api.BaseCell.name)
    ):
        if sheet in sheets:  # Not so if it was graded since the first query.
            sheets[sheet].marks[grade_id] = Mark(*scores)
    for sheet, grade_id, text in gradebook.db.execute(
        select(comment.notebook_id, api.BaseCell.name, comment.manual_comment)
        .join(api.BaseCell, comment.cell)
        .where(comment.notebook_id.in_(chosen), comment.manual_comment != "")
        .order_by(api.BaseCell.name)
    ):
        if sheet in sheets:
            sheets[sheet].comments[grade_id] = text
    return list(sheets.values())

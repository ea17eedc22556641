"""Each student's due date, worked out from the config, nbgrader's own commands and the LMS.

The result is copied into nbgrader's columns for Formgrader and the exchange. A note of each copy
keeps it from being taken for a date that the staff have set there.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Generic, TypeVar

import msgspec
from nbgrader.api import Assignment, SubmittedAssignment
from sqlalchemy import Select, select, update
from sqlalchemy.orm import scoped_session

from holdout.course.folders import Course
from holdout.course.gradebook.tables import read_state, write_state
from holdout.course.submissions.deadlines import Deadlines
from holdout.course.submissions.enrolment import Enrolments, read_enrolments
from holdout.errors import HoldoutError

Value = TypeVar("Value")


class _Copy(msgspec.Struct, Generic[Value]):
    written: Value | None
    replaced: Value | None = None  # What the staff had set.


class _Copies(msgspec.Struct, omit_defaults=True):
    due: _Copy[datetime] | None = None
    extensions: dict[str, _Copy[float]] = {}  # In seconds.


@dataclass(frozen=True)
class DueDates:
    due: datetime | None  # In UTC.
    extensions: dict[str, timedelta] = field(default_factory=dict)

    def of(self, student: str) -> datetime | None:
        return self.due and self.due + self.extensions.get(student, timedelta())

    def last(self, settings: Deadlines) -> datetime | None:
        """Until when anybody can hand in at no cost."""
        free = max(timedelta(minutes=settings.grace_minutes), timedelta(days=settings.slip_days))
        return self.due and self.due + max([timedelta(), *self.extensions.values()]) + free


def last_deadline(course: Course, lab: str) -> datetime | None:
    return read_due_dates(course, lab).last(Deadlines.of(course))


def read_due_dates(course: Course, lab: str) -> DueDates:
    settings, enrolments = Deadlines.of(course), read_enrolments(course, lab)
    with course.gradebook() as gradebook:
        return due_dates(gradebook.db, settings, lab, enrolments)


def due_dates(
    db: scoped_session, settings: Deadlines, lab: str, enrolments: Enrolments
) -> DueDates:
    """The config wins where it speaks, and then comes what nbgrader's own commands have set."""
    staff = _set_by_staff(db, lab)
    in_lms = (each.own_due or each.due for each in enrolments.students.values() if each.due)
    chosen = settings.in_utc(settings.due[lab]) if lab in settings.due else staff.due
    written = settings.extensions.get(lab, {})
    if not (due := chosen or min(in_lms, default=None)):
        if written:
            raise HoldoutError(f"c.Deadlines.extensions names {lab}, which has no due date.")
        return staff
    extensions = dict(staff.extensions)
    for who, each in enrolments.students.items():
        until = each.own_due or (None if chosen else each.due)
        if until and until > due:
            extensions[who] = max(until - due, extensions.get(who, timedelta()))
    for who, until in written.items():
        extensions[str(who)] = (
            until if isinstance(until, timedelta) else settings.in_utc(until) - due
        )
    for members in enrolments.groups.values():  # They hand in once.
        if lengths := [extensions[who] for who in members if who in extensions]:
            extensions |= dict.fromkeys(members, max(lengths))
    return DueDates(due, extensions)


def copy_due_dates(db: scoped_session, lab: str, dates: DueDates) -> None:
    """With no commit. Nothing is written where nothing differs."""
    staff, stored, copies = _set_by_staff(db, lab), _stored(db, lab), _Copies()
    if dates.due != staff.due:
        copies.due = _Copy(dates.due, staff.due)
    if dates.due != stored.due:
        db.execute(update(Assignment).filter_by(name=lab).values(duedate=dates.due))
    for row in db.execute(_submissions(lab)).all():
        length, own = (each.extensions.get(row.student_id) for each in (dates, staff))
        if length != own:
            copies.extensions[row.student_id] = _Copy(_seconds(length), _seconds(own))
        if length != row.extension:
            db.execute(update(SubmittedAssignment).filter_by(id=row.id).values(extension=length))
    write_state(db, f"copied:{lab}", msgspec.to_builtins(copies) or None)


def _set_by_staff(db: scoped_session, lab: str) -> DueDates:
    stored = _stored(db, lab)
    copies = msgspec.convert(read_state(db, f"copied:{lab}") or {}, _Copies)
    extensions = dict(stored.extensions)
    for student, copy in copies.extensions.items():
        if _seconds(extensions.get(student)) == copy.written:
            extensions.pop(student, None)
            if copy.replaced is not None:
                extensions[student] = timedelta(seconds=copy.replaced)
    due = copies.due.replaced if copies.due and copies.due.written == stored.due else stored.due
    return DueDates(due, extensions)


def _stored(db: scoped_session, lab: str) -> DueDates:
    rows = db.execute(_submissions(lab).where(SubmittedAssignment.extension.is_not(None)))
    extensions = {row.student_id: row.extension for row in rows}
    return DueDates(db.scalar(select(Assignment.duedate).filter_by(name=lab)), extensions)


def _submissions(lab: str) -> Select:
    table = SubmittedAssignment
    query = select(table.id, table.student_id, table.extension).join(table.assignment)
    return query.where(Assignment.name == lab)


def _seconds(length: timedelta | None) -> float | None:
    return None if length is None else length.total_seconds()

"""What an LMS or a roster says of each student in one lab, whether or not they have handed in."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import msgspec
from sqlalchemy import select

from holdout.course.folders import Course
from holdout.course.gradebook.tables import ENROLMENTS, read_state, write_state
from holdout.course.upkeep.git import guard_gradebook

NEVER = datetime(2999, 1, 1)  # The due date of someone whom the LMS lets off the class's.


@dataclass(frozen=True)
class Enrolment:
    group: str = ""
    excused: bool = False
    due: datetime | None = None  # The LMS's date for the class, in UTC.
    own_due: datetime | None = None  # An extension or override, which takes its place.
    lms_deducts: bool = False  # The LMS takes off a late penalty by itself.


@dataclass(frozen=True)
class Enrolments:
    students: dict[str, Enrolment] = field(default_factory=dict)
    as_of: str = ""  # How recent the newest source was, as text that sorts.

    def __getitem__(self, student: str) -> Enrolment:
        return self.students.get(student, Enrolment())

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """The members of each."""
        found = defaultdict(list)
        for student, each in sorted(self.students.items()):
            if each.group:
                found[each.group].append(student)
        return dict(found)

    def together(self, student: str) -> list[str]:
        """The student and any partners."""
        return self.groups.get(self[student].group, [student])


def read_enrolments(course: Course, lab: str) -> Enrolments:
    with course.gradebook() as gradebook:
        rows = gradebook.db.execute(select(ENROLMENTS).filter_by(lab=lab))
        students = {row.student: msgspec.convert(row.content, Enrolment) for row in rows}
        return Enrolments(students, read_state(gradebook.db, f"enrolled:{lab}") or "")


def write_enrolments(course: Course, lab: str, enrolments: Enrolments) -> None:
    with course.lock():
        if enrolments == read_enrolments(course, lab):
            return
        guard_gradebook(course.directory.db_url)
        rows = [
            {"lab": lab, "student": student, "content": msgspec.to_builtins(each)}
            for student, each in enrolments.students.items()
        ]
        with course.gradebook() as gradebook:
            gradebook.db.execute(ENROLMENTS.delete().filter_by(lab=lab))
            if rows:
                gradebook.db.execute(ENROLMENTS.insert(), rows)
            write_state(gradebook.db, f"enrolled:{lab}", enrolments.as_of or None)
            gradebook.db.commit()

"""The people in the gradebook."""

from collections.abc import Iterable
from dataclasses import dataclass

from nbgrader import api

from holdout.course.folders import Course
from holdout.course.gradebook.marks import full_name
from holdout.course.upkeep.git import guard_gradebook


@dataclass(frozen=True)
class Enrolled:
    id: str
    first: str = ""
    last: str = ""
    email: str = ""
    lms_id: str = ""

    @property
    def name(self) -> str:
        return full_name(self.first, self.last)


def read_students(course: Course) -> dict[str, Enrolled]:
    with course.gradebook() as gradebook:
        rows = gradebook.db.query(api.Student).all()
        columns = ((s.id, s.first_name, s.last_name, s.email, s.lms_user_id) for s in rows)
        return {row[0]: Enrolled(*(value or "" for value in row)) for row in columns}


def enrol(course: Course, students: Iterable[Enrolled]) -> None:
    """Add them, or what is new about them."""
    guard_gradebook(course.directory.db_url)
    with course.gradebook() as gradebook:
        known = {row.id: row for row in gradebook.db.query(api.Student)}
        for student in students:
            row = known.get(student.id) or api.Student(id=student.id)
            if student.name:
                row.first_name, row.last_name = student.first or None, student.last or None
            row.email = student.email or row.email
            row.lms_user_id = student.lms_id or row.lms_user_id
            gradebook.db.add(row)
        gradebook.db.commit()

"""What an LMS or a roster says of each student in one lab, whether or not they have handed in."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

from holdout.course.folders import Course
from holdout.course.submissions.receipts import imports_folder
from holdout.files import replace_file

NEVER = datetime(2999, 1, 1)  # The due date of someone whom the LMS lets off the class's.
_DATES = ("due", "own_due")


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
    if not (path := _file(course, lab)).exists():
        return Enrolments()
    stored = json.loads(path.read_bytes())
    students = {}
    for student, fields in stored["students"].items():
        dates = {key: datetime.fromisoformat(fields[key]) for key in _DATES if fields[key]}
        students[student] = Enrolment(**fields | dates)
    return Enrolments(students, stored["as_of"])


def write_enrolments(course: Course, lab: str, enrolments: Enrolments) -> None:
    with course.lock():
        if enrolments != read_enrolments(course, lab):
            text = json.dumps(asdict(enrolments), default=str, indent=1, sort_keys=True)
            replace_file(_file(course, lab), text.encode())


def _file(course: Course, lab: str) -> Path:
    return imports_folder(course, lab) / ".arrangements.json"

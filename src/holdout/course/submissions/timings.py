"""When each student's work was due and when it came, and the slip days that they had left."""

from dataclasses import replace
from datetime import datetime

from nbgrader.api import Assignment, SubmittedAssignment
from sqlalchemy import select

from holdout.course.folders import Course
from holdout.course.gradebook.decisions import Excusal, OnLateness, read_decisions
from holdout.course.submissions.deadlines import Deadlines
from holdout.course.submissions.due_dates import due_dates
from holdout.course.submissions.enrolment import read_enrolments
from holdout.course.submissions.groups import Groups
from holdout.course.submissions.lateness import LatePolicy, Timing
from holdout.course.submissions.reading import time_handed_in
from holdout.course.submissions.receipts import Receipt, read_receipt


class Timings:
    """One lab's, as the facts were when this was made."""

    def __init__(self, course: Course, lab: str) -> None:
        self._course, self._lab, self.settings = course, lab, Deadlines.of(course)
        self.policy = LatePolicy.of(course, self.settings, lab)
        self.enrolments = read_enrolments(course, lab)
        self.groups = Groups(course, lab, self.enrolments)
        table = SubmittedAssignment
        graded = select(table.student_id, table.timestamp).join(table.assignment)
        with course.gradebook() as gradebook:
            db = gradebook.db
            self.dates = due_dates(db, self.settings, lab, self.enrolments)
            self._times = dict(db.execute(graded.where(Assignment.name == lab)).all())
            self._decided = read_decisions(db, lab, OnLateness)
            self.excused = set(read_decisions(db, lab, Excusal))
        self.excused |= {who for who, each in self.enrolments.students.items() if each.excused}
        self._earlier: list[Timings] | None = None

    def of(self, student: str, author: str, receipt: Receipt | None) -> Timing:
        """Of the work that was graded. `receipt` is the author's."""
        timing = self._timing(student, author, receipt, self._times.get(author))
        return replace(timing, slip_days=self._slip_days_left(student))

    def hand_in(self, author: str) -> str:
        """Names their present hand-in, for a decision on it."""
        return _name(read_receipt(self._course, self._lab, author), self._present_time(author))

    def _timing(
        self, student: str, author: str, receipt: Receipt | None, time: datetime | None
    ) -> Timing:
        decided = self._decided.get(author)
        if not decided or decided.hand_in != _name(receipt, time):
            decided = OnLateness("")
        deducted = any(
            self.enrolments[who].lms_deducts for who in self.enrolments.together(student)
        )
        return Timing(
            due=self.dates.of(student),
            handed_in=decided.time or time,
            flagged=bool(receipt and receipt.late),
            waived=decided.waived or deducted,
            zoneless=bool(receipt and receipt.timed and not time),
        )

    def _present_time(self, author: str) -> datetime | None:
        """Also of work that is not graded yet, or was tidied away."""
        if self._course.folder("submitted", self._lab, author).exists():
            return time_handed_in(self._course, self._lab, author)
        return self._times.get(author)

    def _slip_days_left(self, student: str) -> int | None:
        """They are spent in the order of the labs' due dates."""
        left = self.settings.slip_days
        for lab in self._earlier_labs() if left else []:
            if not left or student in lab.excused:
                continue
            author = lab._author(student)
            receipt = read_receipt(self._course, lab._lab, author)
            timing = lab._timing(student, author, receipt, lab._present_time(author))
            if lab.policy.is_unknown(timing):
                return None
            left -= lab.policy.slip_days_spent(replace(timing, slip_days=left))
        return left

    def _author(self, student: str) -> str:
        if choice := self.groups.choice(self.enrolments[student].group):
            return choice.author
        return next(
            (who for who in self.enrolments.together(student) if who in self._times), student
        )

    def _earlier_labs(self) -> list["Timings"]:
        if self._earlier is None:
            others = (Timings(self._course, lab) for lab in self._course.labs() if lab != self._lab)
            ordered = sorted([self, *others], key=lambda t: (t.dates.due or datetime.max, t._lab))
            self._earlier = ordered[: ordered.index(self)]
        return self._earlier


def _name(receipt: Receipt | None, time: datetime | None) -> str:
    return f"{receipt.digest if receipt else ''} {time}"

"""The staff's decisions, each checked against the standings before it is stored."""

import secrets
from datetime import datetime

from holdout.course.facts import Standings, read_standings
from holdout.course.folders import Course
from holdout.course.gradebook.acts import Act
from holdout.course.gradebook.decisions import (
    Decision,
    Excusal,
    OnLateness,
    OnNewExercise,
    withdraw_decision,
    write_decision,
)
from holdout.course.reconciling import reconcile
from holdout.course.students import read_students
from holdout.course.submissions.enrolment import read_enrolments
from holdout.course.submissions.timings import Timings
from holdout.errors import HoldoutError


class Decisions:
    def __init__(self, course: Course, lab: str, marker: str) -> None:
        self._course, self._lab, self._act = course, lab, Act(secrets.token_hex(8), marker)
        reconcile(course, lab)

    def excuse(self, student: str, undo: bool = False) -> None:
        course, lab = self._course, self._lab
        if student not in {*read_students(course), *course.students("submitted", lab)}:
            raise HoldoutError(f"There is no student {student!r}. Import a roster that has them.")
        if undo and read_enrolments(course, lab)[student].excused:
            raise HoldoutError(
                f"The LMS or the roster excuses {student}. Change it there, and import again."
            )
        self._store(Excusal, {student: None if undo else Excusal()})

    def on_lateness(self, student: str, time: datetime | None, waived: bool) -> None:
        """With neither, an earlier decision is withdrawn. It holds for their whole group."""
        found = Standings(self._course, self._lab).read(student).get(student)
        if not found or not found.author:
            raise HoldoutError(f"{student!r} has no work in {self._lab}.")
        if time and not found.timing.due:
            raise HoldoutError(f"{self._lab} has no due date yet. Set c.Deadlines.due.")
        decision = OnLateness(Timings(self._course, self._lab).hand_in(found.author), time, waived)
        self._store(OnLateness, {found.author: decision if time or waived else None})

    def on_new_exercises(self, count: bool) -> list[str]:
        """Returns the students whom it concerns."""
        lacking = [
            (student, f"{card.notebook}/{name}")
            for student, found in read_standings(self._course, self._lab).items()
            for card in found.cards
            for name, mark in card.marks.items()
            if mark.added_later
        ]
        if not lacking:
            raise HoldoutError(f"No graded work of {self._lab} lacks an exercise that came later.")
        self._store(OnNewExercise, {question: OnNewExercise(count) for _, question in lacking})
        return list(dict(lacking))

    def _store(self, kind: type[Decision], decisions: dict[str, Decision | None]) -> None:
        with self._course.gradebook() as gradebook:
            for subject, decision in decisions.items():
                withdraw_decision(gradebook.db, self._lab, kind, subject)
                if decision is not None:
                    write_decision(gradebook.db, self._lab, subject, decision, self._act)
            gradebook.db.commit()
        reconcile(self._course, self._lab)

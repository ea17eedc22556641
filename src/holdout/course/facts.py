"""Gathers the facts that a standing is worked out from. Nothing here writes any."""

import contextlib
from collections import defaultdict
from functools import cache

from holdout.course.folders import Course
from holdout.course.gradebook.decisions import OnNewExercise, read_decisions
from holdout.course.gradebook.failures import read_failures
from holdout.course.gradebook.findings import is_contest
from holdout.course.gradebook.marks import Scorecard, read_scorecards
from holdout.course.labs.lab import Lab
from holdout.course.labs.release import last_lab, present_lab
from holdout.course.settings import limits
from holdout.course.standing import Facts, Hold, LabFacts, Standing, WorkFacts, standing
from holdout.course.submissions.deadlines import is_over
from holdout.course.submissions.install import being_installed
from holdout.course.submissions.lateness import Timing
from holdout.course.submissions.reading import read_work
from holdout.course.submissions.receipts import read_receipt
from holdout.course.submissions.timings import Timings
from holdout.errors import HoldoutError, Unreadable
from holdout.notebook.cells import is_question
from holdout.version import grader_version


def read_standings(course: Course, lab: str) -> dict[str, Standing]:
    return Standings(course, lab).read()


class Standings:
    """Holds the lab as it was when this was made. All else is read anew at each call."""

    def __init__(self, course: Course, lab: str, released: Lab | None = None) -> None:
        """The grader passes the `released` lab, since that is all that it can grade against."""
        self._course, self._name, self._present = course, lab, released
        last = released or last_lab(course, lab)
        self._questions = {
            name: sum(map(is_question, master.cells)) for name, master in last.masters.items()
        }
        with contextlib.suppress(HoldoutError):  # A source that cannot be released has changed.
            self._present = released or present_lab(course, last)

    def read(self, only: str | None = None) -> dict[str, Standing]:
        """Of all who have work or marks, are in a group that has, or are excused. Or of `only`."""
        course, timings = self._course, Timings(self._course, self._name)
        lab, roll = self._lab_facts(timings), _Roll(course, self._name, timings, only)
        found = (roll.facts(lab, student) for student in roll.students)
        return {each.student: standing(each) for each in found if each}

    def _lab_facts(self, timings: Timings) -> LabFacts:
        with self._course.gradebook() as gradebook:
            decided = read_decisions(gradebook.db, self._name, OnNewExercise)
            contest = is_contest(gradebook.db, self._name)
        deadline, present = timings.dates.last(timings.settings), self._present
        return LabFacts(
            questions=self._questions,
            fingerprint=present.fingerprint if present else None,
            outline=present.outline if present else None,
            limits=limits(self._course.config),
            grader=grader_version(),
            policy=timings.policy,
            counted={question: each.counts for question, each in decided.items()},
            contest_open=contest and deadline is not None and not is_over(deadline),
        )


class _Roll:
    """Who has work in a lab, and whose work counts for each of them."""

    def __init__(self, course: Course, lab: str, timings: Timings, only: str | None) -> None:
        self._course, self._lab, self._timings = course, lab, timings
        self._cards: dict[str, list[Scorecard]] = defaultdict(list)
        team = timings.enrolments.together(only) if only else None
        with course.gradebook() as gradebook:
            for card in read_scorecards(gradebook, lab, team):
                self._cards[card.student].append(card)
        self._failures, self._arriving = read_failures(course, lab), being_installed(course, lab)
        folders = [course.students("submitted", lab, who) for who in team or []]
        self._present = self._arriving.union(*folders or [course.students("submitted", lab)])
        self._excluded, self._work = course.excluded_students, cache(self._read_work)
        known = {*self._cards, *self._present, *timings.enrolments.students, *timings.excused}
        self.students = sorted(({only} if only else known) - self._excluded)

    def facts(self, lab: LabFacts, student: str) -> Facts | None:
        timings, group = self._timings, self._timings.enrolments[student].group
        team = [who for who in timings.enrolments.together(student) if who not in self._excluded]
        work = dispute = None
        if choice := timings.groups.choice(group):
            work, dispute = self._work(choice.author), None if choice.certain else Hold.RIVAL_WORK
        elif student in self._present and timings.groups.has_left(student):
            dispute = Hold.LEFT_GROUP
        elif student in self._present or student in self._cards:
            work = self._work(student)
        elif gone := [who for who in team if who in self._cards and who not in self._present]:
            work = self._work(gone[0])  # Marks whose work is gone are still the group's.
        if not (work or dispute or student in timings.excused):
            return None
        return Facts(
            lab,
            student,
            work,
            timings.of(student, work.author, work.receipt) if work else Timing(),
            dispute,
            group,
            partners=tuple(who for who in team if who != student),
            excused=student in timings.excused,
            passed_over=bool(choice and choice.certain and student in choice.others),
        )

    def _read_work(self, author: str) -> WorkFacts:
        course, lab, fingerprint = self._course, self._lab, None
        if author in self._present and author not in self._arriving:
            with contextlib.suppress(Unreadable, OSError):  # Grading will name the cause.
                fingerprint = read_work(course, lab, author).fingerprint
        return WorkFacts(
            author,
            self._cards.get(author, []),
            present=author in self._present,
            graded=course.folder("autograded", lab, author).exists(),
            fingerprint=fingerprint,
            failure=self._failures.get(author),
            receipt=read_receipt(course, lab, author),
        )

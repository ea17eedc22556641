"""Where each student stands in a lab: the mark, and whether it is final.

That is worked out here alone, from the facts, so no command has a flag to keep right.
"""

import contextlib
import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from enum import Enum

from holdout.course.folders import Course
from holdout.course.gradebook.adoption import adopt
from holdout.course.gradebook.failures import read_problems
from holdout.course.gradebook.marks import Scorecard
from holdout.course.labs.lab import Lab
from holdout.course.labs.release import last_lab, present_lab
from holdout.course.settings import limits
from holdout.course.submissions.enrolment import Enrolments, read_enrolments
from holdout.course.submissions.groups import Groups
from holdout.course.submissions.install import finish_installs
from holdout.course.submissions.penalties import refresh_penalties
from holdout.course.submissions.reading import read_work
from holdout.course.submissions.receipts import Receipt, read_receipt
from holdout.errors import HoldoutError, Unreadable
from holdout.notebook.cells import is_question


class Hold(Enum):
    """Why a mark cannot go out yet."""

    EXCUSED = "the student is excused"
    DRAFT = "it is a draft that was not handed in"
    RIVAL_WORK = "the group's members handed in different work, and none is known to be later"
    LEFT_GROUP = "the work is that of a group which the student has left"
    NOT_GRADED = "it is not graded"
    WORK_GONE = "the work is no longer in submitted/"
    WORK_CHANGED = "the work changed after it was graded"
    LAB_CHANGED = "the lab changed after it was graded"
    LIMIT_RAISED = "it met a limit that has been raised since"
    TO_CONFIRM = "an answer changed after it was marked"
    TO_MARK = "an answer is not marked"


@dataclass(frozen=True)
class Standing:
    """The fields from `author` to `receipt` are the same for all members of a group."""

    student: str
    author: str | None = None  # Whose folders and marks hold the work; None if there is none.
    cards: list[Scorecard] = field(default_factory=list)  # One for each graded notebook.
    # The notebooks whose automatic marks cannot be believed.
    stale: dict[str, Hold] = field(default_factory=dict)
    doubt: Hold | None = None  # About whether this is the work that counts.
    problem: str | None = None  # Why grading failed.
    work: str | None = None  # The fingerprint of what is handed in, if that can be read.
    receipt: Receipt | None = None
    group: str = ""
    partners: tuple[str, ...] = ()
    excused: bool = False
    passed_over: bool = False  # They handed in other work than that which counts for the group.

    @property
    def is_author(self) -> bool:
        """True once for each piece of work."""
        return self.author == self.student

    @property
    def score(self) -> float:
        return sum(card.score for card in self.cards)

    @property
    def earned(self) -> float:
        return sum(card.earned for card in self.cards)

    @property
    def out_of(self) -> float:
        return sum(card.out_of for card in self.cards)

    @property
    def penalty(self) -> float:
        return sum(card.penalty for card in self.cards)

    @property
    def needs_grading(self) -> bool:
        """Whether a mark waits for the grader."""
        return bool(self.stale) and not self.excused and Hold.WORK_GONE not in self.stale.values()

    @property
    def unmarked(self) -> int:
        """How many answers await a TA. Those of stale work may still change."""
        idle = self.stale or self.excused
        return 0 if idle else sum(len(card.awaiting) for card in self.cards)

    @property
    def holds(self) -> list[Hold]:
        if self.excused:
            return [Hold.EXCUSED]
        awaiting = [mark for card in self.cards for mark in card.awaiting]
        by_hand = {Hold.TO_CONFIRM if mark.to_confirm else Hold.TO_MARK for mark in awaiting}
        return [hold for hold in Hold if hold in (self.doubt, *(self.stale.values() or by_hand))]

    @property
    def final(self) -> bool:
        return not self.holds

    @property
    def may_be_shown(self) -> bool:
        """Whether the student may have their page, if only with the marks so far."""
        return not (self.stale or self.doubt or self.excused)

    @property
    def reason(self) -> str:
        """Why it is not final, in words."""
        problem = None if self.excused else self.problem
        return problem or ", and ".join(hold.value for hold in self.holds)

    @property
    def flagged_late(self) -> bool:
        """Whether the LMS called it late. A flag has no time, so it brings no penalty."""
        return bool(self.receipt and self.receipt.late)

    @property
    def late(self) -> bool:
        """By the time of the hand-in or, where there is none to go by, by the LMS's flag."""
        return any(card.late_by for card in self.cards) or bool(self.flagged_late and self.lateness)

    @property
    def lateness(self) -> str:
        if late_by := next((card.late_by for card in self.cards if card.late_by), None):
            hours, minutes = divmod(math.ceil(late_by.total_seconds() / 60), 60)
            return f"{hours} h {minutes} min late"
        due = [card for card in self.cards if card.due]
        if due and not due[0].handed_in and self.receipt and self.receipt.timed:
            return "time unknown: set c.Deadlines.timezone and import again"
        timed = due and due[0].handed_in
        return "flagged late by the LMS" if self.flagged_late and not timed else ""


class Standings:
    """Holds the lab as it was when this was made. All else is read anew at each call."""

    def __init__(self, course: Course, lab: str, released: Lab | None = None) -> None:
        """The grader passes the `released` lab, since that is all that it can grade against."""
        self._course, self._name, self._limits = course, lab, limits(course.config)
        self._released = released or last_lab(course, lab)
        self._questions = {
            name: sum(is_question(cell) for cell in master.cells)
            for name, master in self._released.masters.items()
        }
        self._fingerprint = None
        with contextlib.suppress(HoldoutError):  # A source that cannot be released has changed.
            self._fingerprint = (released or present_lab(course, self._released)).fingerprint

    def read(self, only: str | None = None) -> dict[str, Standing]:
        """Of all who have work or marks, are in a group that has, or are excused. Or of `only`."""
        course, lab = self._course, self._name
        finish_installs(course, lab)
        enrolments = read_enrolments(course, lab)
        groups = Groups(course, lab, enrolments)
        if only is None:
            groups.gather_marks()
        choice = groups.choice(enrolments[only].group) if only else None
        own = self._read_own(choice.author if choice else only, enrolments, groups)
        found, excluded = {}, course.excluded_students
        for student in sorted({*own, *enrolments.students} if only is None else {only}):
            arranged = enrolments[student]
            choice = groups.choice(arranged.group)
            standing = own.get(choice.author if choice else student)
            if not standing and arranged.group:  # Marks whose work is gone are still the group's.
                members = (own.get(who) for who in enrolments.together(student))
                standing = next((each for each in members if each and each.cards), None)
            if student in excluded or not (standing or arranged.excused):
                continue
            standing = standing or Standing(student)
            partners = (who for who in enrolments.together(student) if who not in excluded)
            found[student] = replace(
                standing,
                student=student,
                doubt=Hold.RIVAL_WORK if choice and not choice.certain else standing.doubt,
                group=arranged.group,
                partners=tuple(who for who in partners if who != student),
                excused=arranged.excused,
                passed_over=bool(choice and choice.certain and student in choice.others),
            )
        return found

    def _read_own(
        self, only: str | None, enrolments: Enrolments, groups: Groups
    ) -> dict[str, Standing]:
        """Of those whose own folder decides, as if nobody had partners."""
        course, lab = self._course, self._name
        cards = refresh_penalties(course, lab, only)
        if groundless := [card for card in cards if card.run is None]:
            adopt(course, self._released, groundless)
            cards = refresh_penalties(course, lab, only)
        by_student = defaultdict(list)
        for card in cards:
            by_student[card.student].append(card)
        handed_in = course.students("submitted", lab, only)
        problems = read_problems(course, lab)
        found = {}
        for student in {*by_student, *handed_in} - course.excluded_students:
            choice = groups.choice(enrolments[student].group)
            if groups.has_left(student) and student in handed_in:
                found[student] = Standing(student, doubt=Hold.LEFT_GROUP)
            elif not choice or choice.author == student:
                found[student] = self._standing(student, by_student[student], problems.get(student))
        return found

    def _standing(self, student: str, cards: list[Scorecard], problem: str | None) -> Standing:
        course, lab = self._course, self._name
        work, hold = None, None
        if not course.folder("submitted", lab, student).exists():
            hold = Hold.WORK_GONE
        elif problem or not course.folder("autograded", lab, student).exists():
            hold = Hold.NOT_GRADED
        if hold is not Hold.WORK_GONE:
            with contextlib.suppress(Unreadable, OSError):  # Grading will name the cause.
                work = read_work(course, lab, student).fingerprint
        found = {card.notebook: card for card in cards}
        holds = {name: hold or self._hold(found.get(name), work) for name in self._questions}
        stale = {name: hold for name, hold in holds.items() if hold}
        receipt = read_receipt(course, lab, student)
        doubt = Hold.DRAFT if receipt and receipt.held_as_draft else None
        return Standing(student, student, cards, stale, doubt, problem, work, receipt)

    def _hold(self, card: Scorecard | None, work: str | None) -> Hold | None:
        if card is None or card.run is None:
            return Hold.NOT_GRADED
        if card.run.work != work:
            return Hold.WORK_CHANGED
        if card.run.lab != self._fingerprint or len(card.marks) != self._questions[card.notebook]:
            return Hold.LAB_CHANGED
        met = card.run.limits
        if met is not None and any(now > met.get(name, 0) for name, now in self._limits.items()):
            return Hold.LIMIT_RAISED
        return None


def read_standings(course: Course, lab: str) -> dict[str, Standing]:
    return Standings(course, lab).read()

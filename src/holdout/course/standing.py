"""Where a student stands in a lab: the mark, and whether it is final.

That is worked out here alone, from the facts, so no command has a flag to keep right.
"""

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from holdout.course.gradebook.marks import Mark, Scorecard, StoredDoubt, open_doubts
from holdout.course.submissions.lateness import LatePolicy, Timing
from holdout.course.submissions.receipts import Receipt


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
    GRADER_CHANGED = "it was graded by another version of Holdout"
    EARLIER_RELEASE = "the work was done on an earlier release, which lacked an exercise"
    TIME_UNKNOWN = "the late penalty depends on a time that is not known"
    DOUBT = "the grader has a doubt for a TA to confirm"
    SECOND_LOOK = "an answer awaits a second look"
    CONTEST_OPEN = "the challenge is still open"
    TO_CONFIRM = "an answer changed after it was marked"
    QUESTION_CHANGED = "a test or its points changed after a TA gave the mark"
    TO_MARK = "an answer is not marked"


_AWAIT_MARKING = {Hold.TO_CONFIRM, Hold.QUESTION_CHANGED, Hold.TO_MARK}


@dataclass(frozen=True)
class LabFacts:
    questions: dict[str, int]  # How many each notebook has.
    fingerprint: str | None  # None if its source cannot be released.
    outline: str | None
    limits: dict[str, Any]
    grader: str
    policy: LatePolicy
    counted: dict[str, bool]  # For "notebook/question", whether it counts for those who lacked it.
    contest_open: bool


@dataclass(frozen=True)
class WorkFacts:
    """The same for all members of a group."""

    author: str  # Whose folders and marks hold the work.
    cards: list[Scorecard]
    present: bool  # In submitted/.
    graded: bool  # In autograded/.
    fingerprint: str | None  # Of what is handed in, if that can be read.
    failure: str | None
    receipt: Receipt | None


@dataclass(frozen=True)
class Facts:
    lab: LabFacts
    student: str
    work: WorkFacts | None
    timing: Timing
    dispute: Hold | None  # About whether this is the work that counts.
    group: str
    partners: tuple[str, ...]
    excused: bool
    passed_over: bool


@dataclass(frozen=True)
class Standing:
    student: str
    author: str | None = None  # None if there is no work.
    cards: list[Scorecard] = field(default_factory=list)  # One for each graded notebook.
    # The notebooks whose automatic marks cannot be believed.
    stale: dict[str, Hold] = field(default_factory=dict)
    reworded: set[str] = field(default_factory=set)  # Those that were graded with other hints.
    dispute: Hold | None = None
    pending: set[Hold] = field(default_factory=set)  # What the graded work waits for.
    problem: str | None = None  # Why grading failed.
    work: str | None = None  # The fingerprint of what is handed in, if that can be read.
    receipt: Receipt | None = None
    timing: Timing = Timing()
    slip_days_spent: int = 0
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
    def doubts(self) -> list[StoredDoubt]:
        """Those that await a TA. The next grading may remove those of stale work."""
        return [] if self.stale or self.excused else [each for _, each in open_doubts(self.cards)]

    @property
    def unmarked(self) -> int:
        """How many answers await a TA. Those of stale work may still change."""
        idle = self.stale or self.excused
        return 0 if idle else sum(len(card.awaiting) for card in self.cards)

    @property
    def holds(self) -> list[Hold]:
        if self.excused:
            return [Hold.EXCUSED]
        found = {self.dispute, *(self.stale.values() or self.pending)}
        return [hold for hold in Hold if hold in found]

    @property
    def final(self) -> bool:
        return not self.holds

    @property
    def may_be_shown(self) -> bool:
        """Whether the student may have their page, if only with the marks so far."""
        return _AWAIT_MARKING.issuperset(self.holds)

    @property
    def reason(self) -> str:
        """Why it is not final, in words."""
        problem = None if self.excused else self.problem
        return problem or ", and ".join(hold.value for hold in self.holds)

    def caveats(self, notebook: str) -> list[Hold]:
        """What that notebook's page must say of its mark, beyond the answers still to mark."""
        own = {self.stale[notebook]} if notebook in self.stale else self.pending - _AWAIT_MARKING
        return [hold for hold in Hold if hold in {self.dispute, *own}]

    @property
    def lateness(self) -> str:
        return str(self.timing)


def standing(facts: Facts) -> Standing:
    """It reads and writes nothing."""
    lab, work = facts.lab, facts.work
    found = Standing(
        facts.student,
        dispute=facts.dispute,
        timing=facts.timing,
        group=facts.group,
        partners=facts.partners,
        excused=facts.excused,
        passed_over=facts.passed_over,
    )
    if work is None:
        return found
    cards = {card.notebook: _settled(card, facts) for card in work.cards}
    holds = {name: _why_stale(lab, work, cards.get(name)) for name in lab.questions}
    stale = {name: hold for name, hold in holds.items() if hold}
    draft = Hold.DRAFT if work.receipt and work.receipt.held_as_draft else None
    return replace(
        found,
        author=work.author,
        cards=list(cards.values()),
        stale=stale,
        reworded={n for n, c in cards.items() if c.run and c.run.lab != lab.fingerprint} - {*stale},
        dispute=facts.dispute or draft,
        pending=_pending(list(cards.values()), facts),
        problem=work.failure,
        work=work.fingerprint,
        receipt=work.receipt,
        slip_days_spent=0 if facts.excused else lab.policy.slip_days_spent(facts.timing),
    )


def _settled(card: Scorecard, facts: Facts) -> Scorecard:
    """With today's penalty, and without the points of exercises that the staff left out."""
    left_out = {
        name: replace(mark, out_of=0, automatic=0)
        for name, mark in card.marks.items()
        if mark.added_later and mark.manual is None
        if facts.lab.counted.get(f"{card.notebook}/{name}") is False
    }
    card = replace(card, marks=card.marks | left_out) if left_out else card
    return replace(card, penalty=facts.lab.policy.penalty(card.student, card.earned, facts.timing))


def _why_stale(lab: LabFacts, work: WorkFacts, card: Scorecard | None) -> Hold | None:
    if not work.present:
        return Hold.WORK_GONE
    if work.failure or not work.graded or card is None or (run := card.run) is None:
        return Hold.NOT_GRADED
    if run.work != work.fingerprint:
        return Hold.WORK_CHANGED
    same_lab = run.lab == lab.fingerprint or (run.outline and run.outline == lab.outline)
    if not same_lab or len(card.marks) != lab.questions[card.notebook]:
        return Hold.LAB_CHANGED
    if (met := run.limits) is not None and any(v > met.get(k, 0) for k, v in lab.limits.items()):
        return Hold.LIMIT_RAISED
    return None if run.grader in ("", lab.grader) else Hold.GRADER_CHANGED


def _pending(cards: list[Scorecard], facts: Facts) -> set[Hold]:
    lab = facts.lab
    undecided = (
        mark.added_later and mark.manual is None and f"{card.notebook}/{name}" not in lab.counted
        for card in cards
        for name, mark in card.marks.items()
    )
    causes = {
        Hold.EARLIER_RELEASE: any(undecided),
        Hold.TIME_UNKNOWN: lab.policy.is_unknown(facts.timing) and any(c.earned for c in cards),
        Hold.DOUBT: open_doubts(cards),
        Hold.SECOND_LOOK: any(mark.second_look for card in cards for mark in card.marks.values()),
        Hold.CONTEST_OPEN: lab.contest_open,
    }
    by_hand = {_why_awaited(mark) for card in cards for mark in card.awaiting}
    return by_hand | {hold for hold, cause in causes.items() if cause}


def _why_awaited(mark: Mark) -> Hold:
    if mark.question_changed:
        return Hold.QUESTION_CHANGED
    return Hold.TO_CONFIRM if mark.to_confirm else Hold.TO_MARK

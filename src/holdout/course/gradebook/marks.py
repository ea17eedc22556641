"""A lab's marks and comments, read from the gradebook in four queries whatever the class size."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal

from nbgrader import api
from sqlalchemy import func, select

from holdout.course.folders import Course
from holdout.course.gradebook.provenance import TO_CONFIRM, Run
from holdout.course.gradebook.tables import (
    ANSWERS,
    CONFIRMED_DOUBTS,
    DOUBTS,
    RUNS,
    SECOND_LOOKS,
    read_state,
    write_state,
)


@dataclass(frozen=True)
class Mark:
    out_of: float
    automatic: float | None
    manual: float | None
    extra_credit: float | None
    to_confirm: bool = False  # It was given by hand, and the answer or the question has changed.
    id: str = field(default="", compare=False, repr=False)
    question_changed: bool = False  # Of those two, it was the test or the points.
    added_later: bool = False  # The student's copy of the lab did not have this question.
    second_look: bool = False  # It is in the head TA's queue.

    @property
    def given(self) -> float | None:
        """None while it awaits a TA."""
        if self.to_confirm:
            return None
        return self.automatic if self.manual is None else self.manual

    @property
    def score(self) -> float:
        return 0 if self.given is None else self.given + (self.extra_credit or 0)

    @property
    def at_stake(self) -> bool:
        """Whether a doubt can have cost points here. Not so once a TA has overruled the test."""
        return (self.given or 0) < self.out_of and not self.overruled and not self.added_later

    @property
    def overruled(self) -> bool:
        return self.automatic is not None and self.manual is not None and not self.to_confirm


@dataclass(frozen=True)
class StoredDoubt:
    key: str
    message: str
    questions: dict[str, bool]  # True where even full marks are in doubt. With none, all marks.
    cell: str | None
    confirmed: bool


@dataclass(frozen=True)
class Scorecard:
    """What the gradebook holds on one notebook of one student."""

    student: str
    name: str
    notebook: str
    handed_in: datetime | None
    penalty: float
    flagged: bool = field(repr=False)
    marks: dict[str, Mark] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    doubts: list[StoredDoubt] = field(default_factory=list)
    run: Run | None = field(default=None, compare=False, repr=False)
    id: str = field(default="", compare=False, repr=False)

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


def open_doubts(cards: Collection[Scorecard]) -> list[tuple[Scorecard, StoredDoubt]]:
    """Those that points hang on, and that nobody has confirmed. `cards` are one student's."""
    everything = [mark for card in cards for mark in card.marks.values()]
    return [
        (card, doubt)
        for card in cards
        for doubt in card.doubts
        for own in [[card.marks[name] for name in doubt.questions if name in card.marks]]
        if not doubt.confirmed
        if any(m.at_stake for m in (own if doubt.questions else everything))
        or any(doubt.questions.values())
        and not all(m.overruled for m in own)
    ]


def two_decimals(points: float) -> str:
    """Halves go up, also where binary fractions put them a hair below."""
    return str(Decimal(f"{points:.9f}").quantize(Decimal("0.01"), ROUND_HALF_UP))


def full_name(first: str | None, last: str | None) -> str:
    return " ".join(filter(None, (first, last)))


def read_scorecards(
    gradebook: api.Gradebook, lab: str, students: Collection[str] | None = None
) -> list[Scorecard]:
    """In the order of student and notebook. `Standings` tells whether they can be believed."""
    handed, submission = api.SubmittedNotebook, api.SubmittedAssignment
    chosen = (
        select(handed.id)
        .join(submission, handed.assignment)
        .join(api.Assignment, submission.assignment)
        .where(api.Assignment.name == lab)
    )
    if students is not None:
        chosen = chosen.where(submission.student_id.in_(students))

    # The runs come first: marks that are graded meanwhile then count as stale, never the reverse.
    cards = {}
    for row in gradebook.db.execute(
        chosen.join(api.Student, submission.student)
        .join(api.Notebook, handed.notebook)
        .outerjoin(RUNS, RUNS.c.notebook_id == handed.id)
        .add_columns(submission.student_id, api.Student.first_name, api.Student.last_name)
        .add_columns(api.Notebook.name)
        .add_columns(submission.timestamp, handed.late_submission_penalty, handed.flagged, RUNS)
    ):
        cards[row.id] = Scorecard(
            student=row.student_id,
            name=full_name(row.first_name, row.last_name),
            notebook=row.name,
            handed_in=row.timestamp,
            penalty=row.late_submission_penalty or 0,
            flagged=bool(row.flagged),
            run=row.notebook_id and Run(row.work, row.lab, row.limits, row.outline, row.grader),
            id=row.id,
        )

    grade, comment = api.Grade, api.Comment
    same_answer = ANSWERS.c.marked_fingerprint == ANSWERS.c.fingerprint
    for card, name, *columns in gradebook.db.execute(
        select(grade.notebook_id, api.BaseCell.name, grade.max_score, grade.auto_score)
        .add_columns(grade.manual_score, grade.extra_credit, TO_CONFIRM, grade.id)
        .add_columns(TO_CONFIRM & same_answer, func.coalesce(ANSWERS.c.added_later, False))
        .add_columns(grade.id.in_(SECOND_LOOKS))
        .join(api.BaseCell, grade.cell)
        .outerjoin(ANSWERS, ANSWERS.c.grade_id == grade.id)
        .where(grade.notebook_id.in_(chosen))
        .order_by(api.BaseCell.name)
    ):
        if card in cards:  # Not so if it was graded since the first query.
            cards[card].marks[name] = Mark(*columns)
    for card, name, text in gradebook.db.execute(
        select(comment.notebook_id, api.BaseCell.name, comment.manual_comment)
        .join(api.BaseCell, comment.cell)
        .where(comment.notebook_id.in_(chosen), comment.manual_comment != "")
        .order_by(api.BaseCell.name)
    ):
        if card in cards:
            cards[card].comments[name] = text
    for row in gradebook.db.execute(
        select(DOUBTS, CONFIRMED_DOUBTS.c.act)
        .outerjoin(CONFIRMED_DOUBTS, CONFIRMED_DOUBTS.c.key == DOUBTS.c.key)
        .where(DOUBTS.c.notebook_id.in_(chosen))
        .order_by(DOUBTS.c.message, DOUBTS.c.cell)
    ):
        if row.notebook_id in cards:
            doubt = StoredDoubt(row.key, row.message, row.questions, row.cell, bool(row.act))
            cards[row.notebook_id].doubts.append(doubt)
    return sorted(cards.values(), key=lambda card: (card.student, card.notebook))


def read_answer_texts(course: Course, lab: str) -> dict[tuple[str, str], dict[str, str]]:
    """By notebook and graded cell, what each student wrote, as it was last graded."""
    query = (
        select(api.Notebook.name, api.BaseCell.name, api.SubmittedAssignment.student_id)
        .add_columns(ANSWERS.c.text)
        .select_from(api.Grade)
        .join(ANSWERS, ANSWERS.c.grade_id == api.Grade.id)
        .join(api.BaseCell, api.Grade.cell)
        .join(api.Notebook, api.BaseCell.notebook)
        .join(api.Assignment, api.Notebook.assignment)
        .join(api.SubmittedNotebook, api.Grade.notebook)
        .join(api.SubmittedAssignment, api.SubmittedNotebook.assignment)
        .where(api.Assignment.name == lab)
    )
    texts: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    with course.gradebook() as gradebook:
        for notebook, cell, student, text in gradebook.db.execute(query):
            texts[notebook, cell][student] = text
    return texts


def read_scores(course: Course, lab: str) -> dict[str, float]:
    """By student, as Formgrader shows them, whether they are final or not."""
    with course.gradebook() as gradebook:
        return _scores(gradebook, lab)


def _scores(gradebook: api.Gradebook, lab: str) -> dict[str, float]:
    scores: dict[str, float] = defaultdict(float)
    for card in read_scorecards(gradebook, lab):
        scores[card.student] += card.score
    return dict(scores)


def note_scores(gradebook: api.Gradebook, lab: str) -> None:
    """Kept from a change of the lab until the regrade, since a removed test takes its points."""
    if read_state(gradebook.db, key := f"scores:{lab}") is None:
        write_state(gradebook.db, key, _scores(gradebook, lab))

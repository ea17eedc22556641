"""What each mark was given for: an automatic one for a run, and a hand mark for an answer."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Grade, SubmittedNotebook
from sqlalchemy import and_, case, func, or_, select, update
from sqlalchemy.orm import scoped_session

from holdout.course.folders import Course
from holdout.course.gradebook.tables import ANSWERS, DOUBTS, HISTORY, RUNS, STAFF_NOTES
from holdout.course.submissions.reading import EXCHANGE_FILES
from holdout.notebook.answers import BLANK, Answer, Answers
from holdout.notebook.record import notes

BY_HAND = or_(Grade.manual_score.is_not(None), func.coalesce(Grade.extra_credit, 0) != 0)
# Formgrader and review clear nbgrader's flag when they save. A script may only change the mark.
TO_CONFIRM = and_(
    BY_HAND,
    ANSWERS.c.marked_fingerprint.is_not(None),
    Grade.needs_manual_grade,
    Grade.manual_score.is_not_distinct_from(ANSWERS.c.marked_score),
)
AWAITS_A_MARK = (Grade.manual_score.is_(None) & Grade.auto_score.is_(None)) | TO_CONFIRM
_UNKNOWN = Answer("", "")


@dataclass(frozen=True)
class Run:
    """One grading of one notebook."""

    work: str
    lab: str
    limits: dict[str, Any] | None  # Those in force, if the work met one.
    outline: str | None = None
    grader: str | None = None  # Empty for stock nbgrader, and None for an unknown Holdout.


@dataclass(frozen=True)
class Answered:
    """One question, as a run found it."""

    answer: Answer
    out_of: float
    automatic: float | None
    added_later: bool = False


def met_a_limit(notebook: NotebookNode) -> bool:
    return any("limit" in notes(cell) for cell in notebook.cells)


def answers_in(
    notebook: NotebookNode, master: NotebookNode, files: Mapping[str, bytes]
) -> Mapping[str, Answer]:
    """By graded cell. One that is not in the notebook is blank."""
    own = {name: data for name, data in files.items() if name not in EXCHANGE_FILES}
    found = Answers(notebook.cells, master.cells).by_question(own)
    return defaultdict(lambda: Answer(BLANK, ""), found)


def record(
    db: scoped_session,
    notebook: str,
    run: Run,
    questions: dict[str, Answered],
    *,
    first: bool = False,
) -> set[str]:
    """Store a run, and the answer and maximum of each of its grades. Returns those for a TA.

    `first`: these answers were graded before they were recorded, so a hand mark is of them unless
    nbgrader has flagged it.
    """
    query = (
        select(Grade.id, Grade.manual_score, Grade.auto_score, Grade.needs_manual_grade, ANSWERS)
        .add_columns(BY_HAND.label("by_hand"), TO_CONFIRM.label("to_confirm"))
        .outerjoin(ANSWERS, ANSWERS.c.grade_id == Grade.id)
        .where(Grade.notebook_id == notebook)
        .with_for_update(of=Grade)
    )
    rows, to_look_at = [], set()
    for old in db.execute(query):
        new, marked = questions[old.id], None
        basis = (old.to_confirm and old.marked_basis) or [old.auto_score, old.out_of]
        if old.by_hand and first:
            marked = _UNKNOWN if old.needs_manual_grade else None
        elif old.by_hand:
            marked = _marked_instead(old, basis, new)
        if marked or (new.automatic is None and old.manual_score is None):
            to_look_at.add(old.id)
        rows.append(
            {
                "grade_id": old.id,
                "fingerprint": new.answer.fingerprint,
                "text": storable(new.answer.text),
                "out_of": new.out_of,
                "added_later": new.added_later,
                "marked_basis": marked and basis,
                "marked_fingerprint": marked and marked.fingerprint,
                "marked_text": marked and marked.text,
                "marked_score": marked and old.manual_score,
            }
        )
    db.execute(RUNS.delete().filter_by(notebook_id=notebook))
    db.execute(RUNS.insert(), {"notebook_id": notebook, **asdict(run)})
    if rows:
        db.execute(ANSWERS.delete().where(ANSWERS.c.grade_id.in_(list(questions))))
        db.execute(ANSWERS.insert(), rows)
    return to_look_at


def fingerprints_of(course: Course, grades: Collection[str]) -> dict[str, str]:
    """Of the answers that stand there now."""
    query = select(ANSWERS.c.grade_id, ANSWERS.c.fingerprint).where(ANSWERS.c.grade_id.in_(grades))
    with course.gradebook() as gradebook:
        return dict(gradebook.db.execute(query).all())


def hold_unless_given_for(course: Course, grade: str, fingerprint: str) -> bool:
    """For a hand mark that was saved on seeing that answer. Returns whether it has changed."""
    marked = select(Grade.manual_score).filter_by(id=grade)
    text = case((ANSWERS.c.marked_fingerprint == fingerprint, ANSWERS.c.marked_text), else_="")
    with course.gradebook() as gradebook:
        changed = gradebook.db.execute(
            ANSWERS.update()
            .where(ANSWERS.c.grade_id == grade, ANSWERS.c.fingerprint != fingerprint)
            .where(marked.where(BY_HAND).exists())
            .values(marked_fingerprint=fingerprint, marked_text=text)
            .values(marked_score=marked.scalar_subquery())
        ).rowcount
        if changed:
            gradebook.db.execute(update(Grade).filter_by(id=grade).values(needs_manual_grade=True))
        gradebook.db.commit()
    return bool(changed)


def forget_removed(db: scoped_session) -> None:
    """What nbgrader has removed, such as a student, leaves no answer behind."""
    for table in (RUNS, DOUBTS):
        db.execute(table.delete().where(table.c.notebook_id.not_in(select(SubmittedNotebook.id))))
    for table in (ANSWERS, HISTORY, STAFF_NOTES):
        db.execute(table.delete().where(table.c.grade_id.not_in(select(Grade.id))))


def _marked_instead(old: Any, basis: list[Any], new: Answered) -> Answer | None:
    """What a hand mark was given for, unless it still holds."""
    if old.to_confirm:
        marked = Answer(old.marked_fingerprint, old.marked_text)
    else:
        marked = Answer(old.fingerprint or "", old.text or "")
    (automatic, out_of), mark = basis, old.manual_score
    retested = new.automatic not in (automatic, mark)
    rescaled = mark and (out_of not in (None, new.out_of) or (old.to_confirm and mark > new.out_of))
    other_question = mark is not None and (retested or rescaled)
    return marked if other_question or marked.fingerprint != new.answer.fingerprint else None


def storable(text: str) -> str:
    """PostgreSQL takes no NUL, and no database a lone surrogate."""
    return text.replace("\0", "").encode(errors="replace").decode()

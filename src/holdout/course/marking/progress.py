"""How far the marking has come, and how hard each marker is."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

from nbgrader.api import Grade, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import case, func, select

from holdout.course.gradebook.marks import Scorecard, StoredDoubt, open_doubts
from holdout.course.gradebook.provenance import AWAITS_A_MARK, TO_CONFIRM
from holdout.course.gradebook.tables import ANSWERS, CONFIRMED_DOUBTS, DOUBTS, HISTORY
from holdout.course.marking.book import MarkBook
from holdout.course.marking.entries import ELSEWHERE
from holdout.course.marking.history import IS_LATEST
from holdout.notebook.answers import BLANK


@dataclass(frozen=True)
class Mean:
    marker: str
    count: int
    mean: float


def count_answers(book: MarkBook, cells: Collection[str]) -> dict[str, tuple[int, int]]:
    """By the id of their cell: how many there are, and how many of them need a mark."""
    counts = (func.count(), func.count(case((AWAITS_A_MARK, 1))))
    query = book.grades(Grade.cell_id, *counts).where(Grade.cell_id.in_(cells))
    rows = book.db.execute(query.group_by(Grade.cell_id))
    return {cell: (total, waiting) for cell, total, waiting in rows}


def waiting_answers(book: MarkBook, cell: str) -> set[str]:
    """Those with no mark, or with a mark that was given for another answer."""
    return set(book.db.scalars(book.grades(Grade.id).where(Grade.cell_id == cell, AWAITS_A_MARK)))


def waiting_doubts(book: MarkBook, only: str | None = None) -> list[tuple[Scorecard, StoredDoubt]]:
    """Those on which points hang, and that nobody has confirmed."""
    doubted = select(DOUBTS.c.notebook_id).where(
        DOUBTS.c.key.not_in(select(CONFIRMED_DOUBTS.c.key))
    )
    query = select(SubmittedAssignment.student_id).join(SubmittedAssignment.notebooks)
    students = (
        {only} if only else set(book.db.scalars(query.where(SubmittedNotebook.id.in_(doubted))))
    )
    cards = groupby(book.scorecards(students) if students else [], lambda card: card.student)
    return [each for _, own in cards for each in open_doubts(list(own))]


def markers_means(book: MarkBook, cells: Collection[str]) -> dict[str, list[Mean]]:
    """Without blank answers, which say nothing about a marker."""
    marker = case((HISTORY.c.mark == Grade.manual_score, HISTORY.c.marked_by), else_=ELSEWHERE)
    marks = (
        book.grades(Grade.cell_id, marker.label("marker"), Grade.manual_score)
        .outerjoin(HISTORY, IS_LATEST)
        .where(Grade.cell_id.in_(cells), Grade.manual_score.is_not(None), ~TO_CONFIRM)
        .where(ANSWERS.c.fingerprint.is_distinct_from(BLANK))
        .subquery()
    )
    group = (marks.c.cell_id, marks.c.marker)
    query = select(*group, func.count(), func.avg(marks.c.manual_score)).group_by(*group)
    means = defaultdict(list)
    for cell, *columns in book.db.execute(query.order_by(*group)):
        means[cell].append(Mean(*columns))
    return means

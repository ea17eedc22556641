"""How far the marking has come, and how hard each marker is."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from nbgrader.api import Grade
from sqlalchemy import case, func, select

from holdout.course.gradebook.provenance import TO_CONFIRM
from holdout.course.gradebook.tables import ANSWERS, HISTORY
from holdout.course.marking.book import MarkBook
from holdout.course.marking.entries import ELSEWHERE
from holdout.course.marking.history import IS_LATEST
from holdout.notebook.answers import BLANK

_WAITING = (Grade.manual_score.is_(None) & Grade.auto_score.is_(None)) | TO_CONFIRM


@dataclass(frozen=True)
class Mean:
    marker: str
    count: int
    mean: float


def count_answers(book: MarkBook, cells: Collection[str]) -> dict[str, tuple[int, int]]:
    """By the id of their cell: how many there are, and how many of them need a mark."""
    counts = (func.count(), func.count(case((_WAITING, 1))))
    query = book.grades(Grade.cell_id, *counts).where(Grade.cell_id.in_(cells))
    rows = book.db.execute(query.group_by(Grade.cell_id))
    return {cell: (total, waiting) for cell, total, waiting in rows}


def waiting_answers(book: MarkBook, cell: str) -> set[str]:
    """Those with no mark, or with a mark that was given for another answer."""
    return set(book.db.scalars(book.grades(Grade.id).where(Grade.cell_id == cell, _WAITING)))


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

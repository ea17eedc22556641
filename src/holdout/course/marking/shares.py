"""Which TA an answer is for. Like a claim, a share only steers the others away."""

from collections.abc import Mapping
from typing import Literal

from nbgrader.api import Assignment, Grade, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import func, select

from holdout.course.folders import Course
from holdout.course.gradebook.tables import LINKS, SECOND_LOOKS, SHARES, read_state
from holdout.course.marking.book import MarkBook
from holdout.course.marking.questions import GradedCell
from holdout.course.marking.staff import read_members
from holdout.errors import HoldoutError

ShareKind = Literal["question", "section"]
HEAD = "the head TA"


def store_sections(course: Course, sections: Mapping[str, str]) -> None:
    """Each student's section."""
    course.write_fact("sections", dict(sections))


def read_sections(book: MarkBook) -> dict[str, str]:
    return read_state(book.db, "sections") or {}


def read_shares(book: MarkBook, kind: ShareKind) -> dict[str, str]:
    """The TA of each. The shares of one who has left the staff are free again."""
    query = select(SHARES.c.name, SHARES.c.marker).filter_by(kind=kind)
    return dict(book.db.execute(query.where(SHARES.c.marker.in_(select(LINKS.c.name)))).all())


def give_share(book: MarkBook, kind: ShareKind, name: str, marker: str) -> None:
    """An empty `marker` gives it back to all."""
    with book.alone():
        if marker and all(member.name != marker for member in read_members(book.db)):
            raise HoldoutError(f"{marker} is no longer on the staff.")
        book.db.execute(SHARES.delete().filter_by(kind=kind, name=name))
        if marker:
            book.db.execute(SHARES.insert(), {"kind": kind, "name": name, "marker": marker})


def owners_of(book: MarkBook, cell: GradedCell) -> dict[str, str]:
    """By answer. A second look comes before the question's share, and that before a section's."""
    marker, of_section = read_shares(book, "question").get(cell.key), read_shares(book, "section")
    owners = {}
    if marker or of_section:
        sections = read_sections(book)
        query = book.grades(Grade.id, SubmittedAssignment.student_id)
        for answer, student in book.db.execute(query.where(Grade.cell_id == cell.id)):
            if owner := marker or of_section.get(sections.get(student, "")):
                owners[answer] = owner
    return owners | {answer: HEAD for of, answer in second_looks(book) if of == cell.id}


def second_looks(book: MarkBook) -> list[tuple[str, str]]:
    """The cell and the id of each answer that is in the head TA's queue."""
    query = book.grades(Grade.cell_id, Grade.id).where(Grade.id.in_(SECOND_LOOKS))
    return [(cell, answer) for cell, answer in book.db.execute(query)]


def count_second_looks(course: Course) -> dict[str, int]:
    """By lab."""
    query = (
        select(Assignment.name, func.count())
        .select_from(Grade)
        .join(SubmittedNotebook, Grade.notebook)
        .join(SubmittedAssignment, SubmittedNotebook.assignment)
        .join(Assignment, SubmittedAssignment.assignment)
        .where(Grade.id.in_(SECOND_LOOKS))
    )
    with course.gradebook() as gradebook:
        return dict(gradebook.db.execute(query.group_by(Assignment.name)).all())

"""Reads which section of the class each student is in."""

from pathlib import Path

from holdout.course import Course
from holdout.errors import HoldoutError
from holdout.lms.people import People
from holdout.lms.roster import read_roster


def sections_in(course: Course, path: Path) -> dict[str, str]:
    """By student."""
    roster = read_roster(path)
    column = roster.sheet.column("section")
    rows = People(course, next(iter(course.labs()), "lab"), roster).rows
    found = {who: " ".join(roster.sheet.text(row, column).split()) for row, who in rows.items()}
    if not any(found.values()):
        raise HoldoutError(f"{path} names no sections. It needs a column headed 'section'.")
    return {student: section for student, section in found.items() if student and section}

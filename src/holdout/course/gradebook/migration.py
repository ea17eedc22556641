"""Brings a gradebook to the present format. Format 2 kept some of a mark's facts in files."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path

from nbgrader import api
from sqlalchemy import select
from sqlalchemy.orm import scoped_session

from holdout.course.gradebook import tables
from holdout.errors import HoldoutError
from holdout.notebook.record import FORMAT


def migrate(db: scoped_session, state: Path, imports: Callable[[str], Path]) -> None:
    """`imports` gives a lab's folder of receipts. The old files stay, and are not read again."""
    tables.add_missing(db.connection())
    if _stored_format(db) != FORMAT:
        tables.take_turn(db)
        if _stored_format(db) != FORMAT:  # Another command may have come first.
            tables.add_missing_columns(db.connection())
            for lab in db.scalars(select(api.Assignment.name)).all():
                _take_enrolments(db, lab, imports(lab) / ".arrangements.json")
                _take_due_dates(db, lab, state / f"deadlines-{lab}.json")
                _take_results(db, lab, state)
            tables.write_state(db, "format", FORMAT)
    db.commit()


def _stored_format(db: scoped_session) -> int | None:
    stored = tables.read_state(db, "format")
    if stored and stored > FORMAT:
        raise HoldoutError(
            f"The gradebook is in format {stored}, and this Holdout reads up to {FORMAT}. "
            "Install the newer Holdout."
        )
    return stored


def _take_enrolments(db: scoped_session, lab: str, path: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        stored = json.loads(path.read_bytes())
        for student, content in stored["students"].items():
            db.execute(tables.ENROLMENTS.insert().values(lab=lab, student=student, content=content))
        tables.write_state(db, f"enrolled:{lab}", stored["as_of"] or None)


def _take_due_dates(db: scoped_session, lab: str, path: Path) -> None:
    """Which of the dates in nbgrader's columns are only copies."""
    with contextlib.suppress(FileNotFoundError):
        memo, submission = json.loads(path.read_bytes()), api.SubmittedAssignment
        query = select(submission.student_id, submission.extension).join(submission.assignment)
        extensions = {
            student: {"written": length.total_seconds()}
            for student, length in db.execute(query.where(api.Assignment.name == lab))
            if length is not None
            if student in memo["extended"] or str(length) == memo.get("by_lms", {}).get(student)
        }
        copies = {"due": memo["due"] and {"written": memo["due"]}, "extensions": extensions}
        tables.write_state(db, f"copied:{lab}", copies)


def _take_results(db: scoped_session, lab: str, state: Path) -> None:
    for path in (state / "problems" / lab).glob("*.txt"):
        cause = path.read_text("utf-8") or "grading was cut short"
        db.execute(tables.FAILURES.insert().values(lab=lab, student=path.stem, cause=cause))
    for path in (state / "findings" / lab).glob("*.json"):
        for number, content in enumerate(json.loads(path.read_bytes())):
            row = {"lab": lab, "student": path.stem, "number": number, "content": content}
            db.execute(tables.FINDINGS.insert(), row)

"""What a student's tests reported about each of their hand-ins, such as a score for a leaderboard.

A later hand-in replaces the graded notebook, so the earlier reports are kept here.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from nbformat import NotebookNode
from sqlalchemy import select
from sqlalchemy.orm import scoped_session

from holdout.course.folders import Course
from holdout.course.gradebook.tables import FINDINGS
from holdout.course.submissions.receipts import Receipt
from holdout.notebook.cells import is_test
from holdout.notebook.record import notes


@dataclass(frozen=True)
class Findings:
    work: str  # The hand-in's fingerprint.
    handed_in: str | None  # In UTC.
    order: str  # Among the LMS's uploads, where it tells no time.
    flagged_late: bool
    leaderboard: dict[str, Any]

    @classmethod
    def of(
        cls,
        work: str,
        time: datetime | None,
        receipt: Receipt | None,
        notebooks: Iterable[NotebookNode],
    ) -> "Findings":
        found: dict[str, Any] = {}
        for cell in (cell for each in notebooks for cell in each.cells if is_test(cell)):
            found |= (notes(cell).get("findings") or {}).get("leaderboard", {})
        order, late = (receipt.order, receipt.late) if receipt else ("", False)
        return cls(work, time.isoformat() if time else None, order, late, found)


def keep_findings(db: scoped_session, lab: str, student: str, new: Findings) -> None:
    if new.leaderboard:
        own = {"lab": lab, "student": student}
        query = select(FINDINGS.c.content).filter_by(**own).order_by(FINDINGS.c.number)
        kept = [each for each in db.scalars(query) if each["work"] != new.work]
        db.execute(FINDINGS.delete().filter_by(**own))
        rows = enumerate([*kept, asdict(new)])
        db.execute(FINDINGS.insert(), [own | {"number": n, "content": each} for n, each in rows])


def read_findings(course: Course, lab: str) -> dict[str, list[Findings]]:
    """By student, in the order of grading."""
    found = defaultdict(list)
    query = select(FINDINGS).filter_by(lab=lab).order_by(FINDINGS.c.number)
    with course.gradebook() as gradebook:
        for row in gradebook.db.execute(query):
            found[row.student].append(Findings(**row.content))
    return found


def is_contest(db: scoped_session, lab: str) -> bool:
    return db.scalar(select(FINDINGS.c.student).filter_by(lab=lab).limit(1)) is not None

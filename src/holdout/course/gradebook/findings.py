"""What a student's tests reported about each of their hand-ins, such as a score for a leaderboard.

A later hand-in replaces the graded notebook, so the earlier reports are kept here.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from holdout.course.folders import Course
from holdout.course.gradebook.results import Result
from holdout.course.submissions.receipts import Receipt, read_receipt
from holdout.files import replace_file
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


def keep_findings(course: Course, lab: str, student: str, result: Result) -> None:
    notebooks = (each.notebook for each in result.notebooks.values())
    new = Findings.of(
        result.fingerprint, result.timestamp, read_receipt(course, lab, student), notebooks
    )
    if new.leaderboard:
        kept = [each for each in read_findings(course, lab, student) if each.work != new.work]
        replace_file(
            _path(course, lab, student), json.dumps(list(map(asdict, [*kept, new]))).encode()
        )


def read_findings(course: Course, lab: str, student: str) -> list[Findings]:
    """In the order of grading."""
    path = _path(course, lab, student)
    return [Findings(**each) for each in json.loads(path.read_bytes())] if path.exists() else []


def _path(course: Course, lab: str, student: str) -> Path:
    return course.state / "findings" / lab / f"{student}.json"

"""What an import knew about a student's work, kept apart from anything that they handed in."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from holdout.course import Course

IMPORTS = ".imports"  # Stands where a student's id would. nbgrader's globs skip dot folders.


@dataclass(frozen=True)
class Receipt:
    lms: str
    sender: str  # Who the file names said it was from.
    digest: str  # Of the files as they were imported.
    order: str  # Sorts one student's attempts; empty where the LMS tells no order.
    late: bool
    feedback_prefix: str  # How the LMS wants the name of a returned file to start.

    @property
    def timed(self) -> bool:
        """Whether the order is a time, as in 20270303T160544, and not a serial number."""
        return "T" in self.order


def imports_folder(course: Course, lab: str) -> Path:
    """Holds a folder a student, with their receipt and their earlier attempts."""
    return course.folder("submitted", lab, IMPORTS)


def read_receipt(course: Course, lab: str, student: str) -> Receipt | None:
    path = imports_folder(course, lab) / student / "receipt.json"
    return _parse(path) if path.exists() else None


def write_receipt(course: Course, lab: str, student: str, receipt: Receipt) -> None:
    folder = imports_folder(course, lab) / student
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "receipt.json").write_text(json.dumps(asdict(receipt)))


def read_receipts(course: Course, lab: str) -> dict[str, Receipt]:
    paths = sorted(imports_folder(course, lab).glob("*/receipt.json"))
    return {path.parent.name: _parse(path) for path in paths}


def time_handed_in(course: Course, lab: str, student: str) -> datetime | None:
    """Of the work in `submitted/`, in UTC. Grading reports a timestamp that cannot be read."""
    try:
        path = course.folder("submitted", lab, student) / "timestamp.txt"
        return parse_utc(path.read_text("utf-8-sig").strip())
    except (OSError, ValueError, OverflowError):
        return None


def _parse(path: Path) -> Receipt:
    return Receipt(**json.loads(path.read_text()))

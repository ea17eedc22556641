"""What an import knew about a student's work, kept apart from anything that they handed in."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from holdout.course import Course

IMPORTS = ".imports"  # Stands where a student's id would. nbgrader's globs skip dot folders.


@dataclass(frozen=True)
class Receipt:
    lms: str
    digest: str  # Of the files as they were imported.
    order: str  # Sorts one student's attempts; empty where the LMS tells no order.
    late: bool
    feedback_prefix: str  # How the LMS wants the name of a returned file to start.


def imports_folder(course: Course, lab: str) -> Path:
    """Holds a folder a student, with their receipt and their earlier attempts."""
    return course.folder("submitted", lab, IMPORTS)


def read_receipt(course: Course, lab: str, student: str) -> Receipt | None:
    path = imports_folder(course, lab) / student / "receipt.json"
    return Receipt(**json.loads(path.read_text())) if path.exists() else None


def write_receipt(course: Course, lab: str, student: str, receipt: Receipt) -> None:
    folder = imports_folder(course, lab) / student
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "receipt.json").write_text(json.dumps(asdict(receipt)))

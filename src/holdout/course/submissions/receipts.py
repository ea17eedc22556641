"""What an import knew about a student's work, kept apart from anything that they handed in."""

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from holdout.course.folders import IMPORTS, Course

RECEIPT = "receipt.json"


@dataclass(frozen=True)
class Receipt:
    lms: str
    sender: str  # Who the file names said it was from.
    digest: str  # Of the files as they were imported.
    order: str  # Sorts one student's attempts; empty where the LMS tells no order.
    late: bool
    feedback_prefix: str  # How the LMS wants the name of a returned file to start.
    group: str = ""  # The one that the LMS says it was handed in for.
    draft: bool = False  # It was uploaded, but not handed in.
    accepted: bool = False  # The instructor lets the draft count.
    first_order: str = ""  # Of an earlier attempt with the same files, from which they count.
    imported: str = field(default="", compare=False)  # When these files first came; it sorts.

    @property
    def held_as_draft(self) -> bool:
        return self.draft and not self.accepted

    @property
    def timed(self) -> bool:
        """Whether the order is a time, as in 20270303T160544, and not a serial number."""
        return "T" in self.order

    @property
    def sent_again_after(self) -> timedelta:
        """From the first sending of these files to the last, where the orders tell that."""
        if not (self.timed and self.first_order):
            return timedelta()
        return datetime.fromisoformat(self.order) - datetime.fromisoformat(self.first_order)

    @property
    def attempt(self) -> str:
        return attempt_name(self.order, self.digest)

    def to_json(self) -> bytes:
        return json.dumps(asdict(self)).encode()


def imports_folder(course: Course, lab: str) -> Path:
    """Holds a folder a student, with their receipt and their earlier attempts."""
    return course.folder("submitted", lab, IMPORTS)


def attempt_name(order: str, digest: str) -> str:
    """Of the folder in which an attempt is kept while it does not count."""
    return "-".join(filter(None, [order.lstrip("0"), digest]))


def read_receipt(course: Course, lab: str, student: str) -> Receipt | None:
    try:
        return Receipt(**json.loads((imports_folder(course, lab) / student / RECEIPT).read_bytes()))
    except (FileNotFoundError, ValueError):  # A full disk left empty ones in format 1.
        return None


def read_receipts(course: Course, lab: str) -> dict[str, Receipt]:
    students = sorted(path.name for path in imports_folder(course, lab).glob("[!.]*/"))
    return {who: receipt for who in students if (receipt := read_receipt(course, lab, who))}

"""What is kept between commands: the assignment's address, its files, and what was imported."""

from datetime import datetime
from pathlib import Path
from typing import Any

from holdout.course import Course, read_receipt, time_handed_in
from holdout.errors import HoldoutError
from holdout.files import digest
from holdout.lms.canvas.connection import Address, Json


class Memory:
    def __init__(self, course: Course, lab: str, url: str) -> None:
        """Without a `url`, it is that of the latest import."""
        self._course, self._lab = course, lab
        self._folder = course.state / "canvas" / lab
        stored = course.read_fact(f"canvas:{lab}") or {}
        if not (url := url or stored.get("address", "")):
            raise HoldoutError(f"{lab} was not imported from Canvas. Pass --canvas ASSIGNMENT_URL.")
        self.address = Address.parse(url)
        self._weighed: dict[str, list[Any]] = stored.get("weighed", {})

    def file(self, attachment: int) -> Path:
        return self._folder / digest({"": self.address.origin.encode()}) / str(attachment)

    def note_import(self, submissions: dict[str, Json]) -> None:
        """These have been weighed against the work that is here, whichever of the two won."""
        self._weighed |= {who: self._state(who, each) for who, each in submissions.items()}
        stored = {"address": str(self.address), "weighed": self._weighed}
        self._course.write_fact(f"canvas:{self._lab}", stored)

    def is_imported(self, student: str, submission: Json) -> bool:
        return self._weighed.get(student) == self._state(student, submission)

    def counts_from(self, student: str, submission: Json) -> datetime | None:
        """The time of the work that is here, once this submission has been weighed against it."""
        imported = self.is_imported(student, submission)
        return time_handed_in(self._course, self._lab, student) if imported else None

    def _state(self, student: str, submission: Json) -> list[Any]:
        receipt = read_receipt(self._course, self._lab, student)
        attempt = [submission.get("attempt"), submission.get("submitted_at")]
        return [str(self.address), *attempt, receipt and receipt.digest]

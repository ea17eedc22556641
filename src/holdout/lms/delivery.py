"""Weighs a student's imported work against what is already in `submitted/`."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import Enum

from holdout.course import (
    Course,
    Enrolments,
    Receipt,
    imports_folder,
    read_receipt,
    read_receipts,
    read_work,
    time_handed_in,
)
from holdout.errors import Unreadable
from holdout.lms.attempts import Attempt
from holdout.lms.belonging import Belonging
from holdout.lms.dates import LmsTimes
from holdout.notebook.files import is_notebook


class Novelty(Enum):
    NEW = "new"
    NEWER = "replacing earlier work"
    SAME = "unchanged"
    OLDER = "kept aside, as older or without this lab's notebook"


@dataclass(frozen=True)
class Delivery:
    attempt: Attempt  # The one that counts among those of this import.
    others: list[Attempt]
    receipt: Receipt
    handed_in: datetime | None  # In UTC.
    novelty: Novelty
    has_notebook: bool

    @property
    def moves_in(self) -> bool:
        return self.novelty in (Novelty.NEW, Novelty.NEWER)


class DeliveryPlanner:
    def __init__(
        self, course: Course, lab: str, lms: str, clock: LmsTimes, enrolments: Enrolments
    ) -> None:
        self._course, self._lab, self._lms = course, lab, lms
        self.belonging = Belonging(course, lab)
        self._clock, self._enrolments = clock, enrolments
        self._groups_with_work = {each.group for each in read_receipts(course, lab).values()}
        self._now = datetime.now(UTC).isoformat()

    def plan(self, student: str, sender: str, group: str, attempts: list[Attempt]) -> Delivery:
        """A later attempt without the lab's notebook, say a PDF, does not displace one with it."""
        *others, last = sorted(attempts, key=self._is_work) if len(attempts) > 1 else attempts
        new = Receipt(
            self._lms,
            sender,
            last.digest,
            last.order,
            last.late,
            last.main.feedback_prefix,
            group=group,
            draft=last.draft,
            imported=self._now,
        )
        old = read_receipt(self._course, self._lab, student)
        handed_in = last.time and self._clock.in_utc(last.time, self._lms)
        folder = self._course.folder("submitted", self._lab, student)
        if not folder.exists():
            novelty = Novelty.NEW
        elif old and old.digest == new.digest:
            novelty = Novelty.SAME
            # The same files may come from a download that knows less, or have been overtaken.
            knows_less = old.order > new.order and not _is_live(last)
            if knows_less or (folder / "submission_secret.txt").exists():
                new, handed_in = old, None
            else:
                new = self._with_what_was_known(old, new)
        elif self._gives_way(student, old, new, last, handed_in):
            novelty = Novelty.OLDER
        else:
            novelty = Novelty.NEWER
        has_notebook = is_notebook(last.main.file) or self._is_work(last)
        return Delivery(last, others, new, handed_in, novelty, has_notebook)

    def _is_work(self, attempt: Attempt) -> bool:
        return self.belonging.is_work(attempt.read())

    def _with_what_was_known(self, old: Receipt, new: Receipt) -> Receipt:
        """Work stays that of its group, which may have been given a new name."""
        renamed = (
            old.group not in self._enrolments.groups and new.group not in self._groups_with_work
        )
        group = new.group if new.group and (renamed or not old.group) else old.group
        return replace(new, group=group, accepted=old.accepted, imported=old.imported)

    def _gives_way(
        self, student: str, old: Receipt | None, new: Receipt, last: Attempt, time: datetime | None
    ) -> bool:
        if old and self._is_anothers(student, old, new):
            return False
        try:
            work_here = self.belonging.is_work(read_work(self._course, self._lab, student).files)
        except (Unreadable, OSError):
            work_here = True
        if work_here != self._is_work(last):
            return work_here
        here_since = time_handed_in(self._course, self._lab, student)
        if time and here_since and time != here_since:
            return time < here_since
        if old and old.lms == new.lms and new.order and old.order not in ("", new.order):
            return new.order < old.order and not _is_live(last)
        # With nothing to go by, what is imported later is later, unless it was here before.
        return any((imports_folder(self._course, self._lab) / student).glob(f"*{new.digest}*"))

    def _is_anothers(self, student: str, old: Receipt, new: Receipt) -> bool:
        """What is here came from a near namesake, or from the student's former group."""
        group = self._enrolments[student].group
        if old.group in self._enrolments.groups and old.group != group:
            return new.group == group
        return old.lms == new.lms == "Moodle" and old.sender != new.sender


def _is_live(attempt: Attempt) -> bool:
    """Canvas itself has just called it the latest, even if its file was uploaded long ago."""
    return bool(attempt.serial and attempt.time)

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
from holdout.lms.resending import are_same_files, first_copy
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
        fit = [each for each in attempts if len(attempts) == 1 or self._is_work(each)] or attempts
        start = first_copy(fit)
        first, last = fit[start], fit[-1]
        new = Receipt(
            self._lms,
            sender,
            last.digest,
            last.order,
            first.late,
            last.main.feedback_prefix,
            group=group,
            draft=last.draft,
            first_order=first.order if first.order < last.order else "",
            imported=self._now,
        )
        old = read_receipt(self._course, self._lab, student)
        handed_in = self._in_utc(first.time)
        folder = self._course.folder("submitted", self._lab, student)
        collected = (folder / "submission_secret.txt").exists()  # From nbgrader's exchange.
        if not folder.exists():
            novelty = Novelty.NEW
        elif old and (old.digest == new.digest or self._is_renamed(student, old, new, last)):
            novelty = Novelty.SAME
            changed_since = start > 0 and fit[start - 1].order > old.order
            if collected:
                new, handed_in = old, None
            elif old.order > new.order and not _is_live(last):  # An older download.
                new, handed_in = self._from_first_copy(student, old, None, new, handed_in)
            else:
                new = self._with_what_was_known(old, new)
                if not (changed_since or _is_live(last)):  # Canvas itself lists every attempt.
                    here_since = time_handed_in(self._course, self._lab, student)
                    new, handed_in = self._from_first_copy(student, new, handed_in, old, here_since)
        elif self._gives_way(student, old, new, last):
            novelty = Novelty.OLDER
        else:
            novelty = Novelty.NEWER
        has_notebook = is_notebook(last.main.file) or self._is_work(last)
        others = [each for each in attempts if each is not last]
        return Delivery(last, others, new, handed_in, novelty, has_notebook)

    def _in_utc(self, time: datetime | None) -> datetime | None:
        return time and self._clock.in_utc(time, self._lms)

    def _is_renamed(self, student: str, old: Receipt, new: Receipt, last: Attempt) -> bool:
        same_sender = (old.lms, old.sender) == (new.lms, new.sender)
        return same_sender and are_same_files(self._files_here(student) or {}, last.read())

    def _from_first_copy(
        self,
        student: str,
        receipt: Receipt,
        time: datetime | None,
        copy: Receipt,
        copys_time: datetime | None,
    ) -> tuple[Receipt, datetime | None]:
        """The receipt and time that hold, given another sending of the same files."""
        order = copy.first_order or ("" if copy.held_as_draft else copy.order)
        if copy.lms != receipt.lms or not "" < order < (receipt.first_order or receipt.order):
            return receipt, time
        # Moodle's times come in a sheet of their own, and an old one has those of other files.
        kept = (imports_folder(self._course, self._lab) / student).glob(f"{order}-*")
        if copy.lms == "Moodle" and any(copy.digest not in path.name for path in kept):
            return receipt, time
        if copy.timed:  # Worked out again, since the time zone may have been corrected.
            copys_time = self._in_utc(datetime.fromisoformat(order))
        late = receipt.late and copy.late
        return replace(receipt, first_order=order, late=late), copys_time or time

    def _files_here(self, student: str) -> dict[str, bytes] | None:
        try:
            return read_work(self._course, self._lab, student).files
        except (Unreadable, OSError):
            return None

    def _is_work(self, attempt: Attempt) -> bool:
        return self.belonging.is_work(attempt.read())

    def _with_what_was_known(self, old: Receipt, new: Receipt) -> Receipt:
        """Work stays that of its group, which may have been given a new name."""
        renamed = (
            old.group not in self._enrolments.groups and new.group not in self._groups_with_work
        )
        group = new.group if new.group and (renamed or not old.group) else old.group
        known = replace(new, accepted=old.accepted, imported=old.imported)
        return replace(known, group=group, digest=old.digest)

    def _gives_way(self, student: str, old: Receipt | None, new: Receipt, last: Attempt) -> bool:
        if old and self._is_anothers(student, old, new):
            return False
        files = self._files_here(student)
        work_here = files is None or self.belonging.is_work(files)
        if work_here != self._is_work(last):
            return work_here
        time, here_since = self._in_utc(last.time), time_handed_in(self._course, self._lab, student)
        if here_since and files and are_same_files(files, last.read()):  # They came another way.
            return here_since < time if time else last.late
        sent_again = old and old.first_order  # Then `here_since` is not their last sending.
        if time and here_since and (time < here_since or (time > here_since and not sent_again)):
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

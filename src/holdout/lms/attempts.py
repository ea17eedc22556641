"""Sorts one student's uploads into attempts."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from holdout.course import attempt_name
from holdout.lms.people import Unmatched
from holdout.lms.uploads import Upload
from holdout.notebook.files import is_notebook

# What Canvas adds to a name that the student has used before: lab-1.ipynb, lab-<uuid>.ipynb.
_CANVAS_COUNTER = re.compile(r"-(\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.[^/]*$)")
_BROWSER_COUNTER = re.compile(r" ?\(\d+\)(?=\.[^/]*$)")


@dataclass(frozen=True)
class Attempt:
    files: dict[str, Upload]  # By the name that each gets in the student's folder.
    time: datetime | None  # On the LMS's clock, unless it has a zone.
    late: bool
    draft: bool = False

    @property
    def serial(self) -> int:
        return max(upload.serial for upload in self.files.values())

    @property
    def order(self) -> str:
        """Canvas's number comes first, since its zips and its API both give it."""
        if self.serial:
            return f"{self.serial:020}"
        return time_order(self.time) if self.time else ""

    @property
    def digest(self) -> str:
        files = sorted((name, upload.entry.checksum) for name, upload in self.files.items())
        return hashlib.sha256(repr(files).encode()).hexdigest()[:16]

    @property
    def name(self) -> str:
        return attempt_name(self.order, self.digest)

    @property
    def main(self) -> Upload:
        return max(self.files.values(), key=lambda upload: is_notebook(upload.file))

    def read(self) -> dict[str, bytes]:
        return {name: upload.entry.read() for name, upload in self.files.items()}


def time_order(time: datetime) -> str:
    return f"{time:%Y%m%dT%H%M%S}"


def sort_into_attempts(uploads: list[Upload], lab_files: set[str]) -> list[Attempt]:
    """Oldest first."""
    ordered = all(upload.time for upload in uploads) or any(upload.serial for upload in uploads)
    if not ordered and len({upload.feedback_prefix for upload in uploads}) > 1:
        raise Unmatched("it is one of several attempts whose dates cannot all be read")
    expected = lab_files | {upload.file for upload in uploads if is_notebook(upload.file)}
    batches = defaultdict(list)
    for upload in sorted(uploads, key=lambda upload: upload.serial):
        batches[upload.batch].append(upload)
    found = (each for batch in batches.values() for each in _split(batch, lab_files, expected))
    attempts = list({(each.time, each.order, each.digest): each for each in found}.values())
    if not ordered and len(attempts) > 1:
        raise Unmatched("two downloads have different work, and neither is known to be later")
    for attempt in attempts:
        folders = {str(folder) for name in attempt.files for folder in PurePosixPath(name).parents}
        if clash := folders & attempt.files.keys():
            raise Unmatched(f"{min(clash)} is both a file and a folder")
    return sorted(attempts, key=lambda attempt: (attempt.time or datetime.min, attempt.serial))


def _split(batch: list[Upload], lab_files: set[str], expected: set[str]) -> Iterator[Attempt]:
    """A file that comes again starts another attempt."""
    files: dict[str, Upload] = {}
    for upload in batch:
        name = _own_name(upload, lab_files, expected)
        # A folder may hold several downloads, where a zip holds one.
        in_folder = upload.serial and upload.entry.loose
        earlier = name if name in files or not in_folder else _BROWSER_COUNTER.sub("", name)
        if (before := files.get(earlier)) and before.entry.checksum != upload.entry.checksum:
            if before.serial == upload.serial:
                raise Unmatched(f"there are two different files {name}, and neither is later")
            yield Attempt(dict(files), before.time, before.late)
            del files[earlier]
        files[name] = upload
    yield Attempt(files, upload.time, upload.late)


def _own_name(upload: Upload, lab_files: set[str], expected: set[str]) -> str:
    if upload.serial and upload.file not in lab_files:
        for counter in _CANVAS_COUNTER.finditer(upload.file):
            name = upload.file[: counter.start()] + upload.file[counter.end() :]
            if name in expected:
                return name
    return upload.file

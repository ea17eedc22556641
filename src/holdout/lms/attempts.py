"""Sorts one student's uploads into attempts."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import PurePosixPath

from holdout.lms.formats import Upload, is_notebook
from holdout.lms.people import Unmatched

# What Canvas adds to a name that the student has used before: lab-1.ipynb, lab-<uuid>.ipynb.
_CANVAS_COUNTER = re.compile(r"-(\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.[^/]*$)")


@dataclass(frozen=True)
class Attempt:
    files: dict[str, Upload]  # By the name that each gets in the student's folder.
    time: datetime | None  # On the LMS's clock.
    late: bool

    @property
    def order(self) -> str:
        serial = max(upload.serial for upload in self.files.values())
        return f"{self.time:%Y%m%dT%H%M%S}" if self.time else f"{serial:020}" if serial else ""

    @property
    def digest(self) -> str:
        files = sorted((name, upload.entry.checksum) for name, upload in self.files.items())
        return hashlib.sha256(repr(files).encode()).hexdigest()[:16]

    @property
    def has_work(self) -> bool:
        return any(map(is_notebook, self.files))

    @property
    def feedback_prefix(self) -> str:
        return max(self.files.values(), key=lambda u: is_notebook(u.file)).feedback_prefix


def sort_into_attempts(uploads: list[Upload], lab_files: set[str]) -> list[Attempt]:
    """Oldest first. A later attempt with no notebook, say a PDF, does not displace one with."""
    ordered = all(upload.time for upload in uploads) or any(upload.serial for upload in uploads)
    if not ordered and len({upload.feedback_prefix for upload in uploads}) > 1:
        raise Unmatched("it is one of several attempts whose dates cannot all be read")
    expected = lab_files | {upload.file for upload in uploads if is_notebook(upload.file)}
    attempts = []
    uploads = sorted(uploads, key=lambda upload: (upload.time or datetime.min, upload.serial))
    for time, together in groupby(uploads, key=lambda upload: upload.time):
        files: dict[str, Upload] = {}
        for upload in together:
            name = _own_name(upload, lab_files, expected)
            if (before := files.get(name)) and before.entry.checksum != upload.entry.checksum:
                if before.serial == upload.serial:
                    raise Unmatched(f"there are two different files {name}, and neither is later")
                attempts.append(Attempt(dict(files), time, before.late))
            files[name] = upload
        attempts.append(Attempt(files, time, upload.late))
    for attempt in attempts:
        folders = {str(folder) for name in attempt.files for folder in PurePosixPath(name).parents}
        if clash := folders & attempt.files.keys():
            raise Unmatched(f"{min(clash)} is both a file and a folder")
    return sorted(attempts, key=lambda attempt: attempt.has_work)


def _own_name(upload: Upload, lab_files: set[str], expected: set[str]) -> str:
    if upload.serial and upload.file not in lab_files:
        for counter in _CANVAS_COUNTER.finditer(upload.file):
            name = upload.file[: counter.start()] + upload.file[counter.end() :]
            if name in expected:
                return name
    return upload.file

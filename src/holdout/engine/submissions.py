"""Which submissions of a lab need grading, and their jobs."""

import contextlib
import hashlib
import json
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from nbformat import from_dict
from nbgrader.utils import parse_utc

from holdout.course import Course
from holdout.engine.job import Job, Task
from holdout.errors import Unreadable
from holdout.problems import read_problems
from holdout.record import read_record
from holdout.repair import read_submission


class Submissions:
    def __init__(self, course: Course, task: Task) -> None:
        self._course, self._task, self._lab = course, task, task.lab.name
        self._settings = course.settings
        self._problems = read_problems(course, self._lab)
        masters = json.dumps(task.lab.masters, sort_keys=True).encode()
        self._master_digest = _digest({**task.plan.judge_files, "": masters})

    def job(self, student: str) -> Job:
        folder = self._course.folder("submitted", self._lab, student)
        timestamp = _timestamp(folder)
        ignore = self._course.directory.ignore
        files = read_submission(folder, self._settings.submission_mb, ignore)
        return Job(files, timestamp, f"{_digest(files)}-{self._master_digest}")

    def needs_grading(self, student: str) -> bool:
        graded = self._course.folder("autograded", self._lab, student)
        if student in self._problems or not graded.exists():
            return True
        wanted = [graded / f"{name}.ipynb" for name in self._task.notebooks]
        if self._course.directory.notebook_id != "*" and not all(map(Path.exists, wanted)):
            return True
        try:
            if self._settings.regrade_changed:
                return self.job(student).fingerprint != self._graded_fingerprint(student)
            new = _timestamp(self._course.folder("submitted", self._lab, student))
            old = _timestamp(graded)
        except (Unreadable, OSError):
            return True  # Grading will name the cause.
        return new is not None and old is not None and new > old

    def is_replaced(self, student: str, timestamp: datetime | None) -> bool:
        return timestamp != _timestamp(self._course.folder("submitted", self._lab, student))

    def is_as_graded(self, student: str, fingerprint: str) -> bool:
        """Whether the student's files are those that were graded last time."""
        before = self._graded_fingerprint(student) or ""
        return before.partition("-")[0] == fingerprint.partition("-")[0]

    def _graded_fingerprint(self, student: str) -> str | None:
        graded = self._course.folder("autograded", self._lab, student)
        for name in self._task.notebooks:
            with contextlib.suppress(OSError, ValueError):
                metadata = json.loads((graded / f"{name}.ipynb").read_bytes())["metadata"]
                return read_record(from_dict({"metadata": metadata})).fingerprint
        return None


def _timestamp(folder: Path) -> datetime | None:
    path = folder / "timestamp.txt"
    if not path.is_file():
        return None
    try:
        return parse_utc(path.read_text(encoding="utf-8-sig").strip() or None)
    except (ValueError, OverflowError):
        raise Unreadable("timestamp.txt holds no date, such as 2027-03-01 17:00:00 UTC") from None


def _digest(files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(f"{name!r}{len(content)}:".encode())
        digest.update(content)
    return digest.hexdigest()[:24]

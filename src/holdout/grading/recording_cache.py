"""Keeps the solution's recording between runs: one file a lab, where no student's code reaches.

It goes with the task to wherever the jobs run, which uses it only if its key still holds there.
"""

import contextlib
import dataclasses
from pathlib import Path

from holdout.course import Course
from holdout.files import digest, replace_file
from holdout.grading.backends.messages import decode, encode
from holdout.grading.backends.selection import Backend
from holdout.grading.task import Recording, Task
from holdout.runner.protocol.limits import MB

MOST_BYTES = 256 * MB  # For a course. Those that were used longest ago go first.


def with_kept_recording(course: Course, task: Task) -> Task:
    if _is_kept(task):
        # A file that is damaged, or another version's, is recorded again.
        with contextlib.suppress(OSError, ValueError):
            path = _path(course, task)
            checksum, _, content = path.read_bytes().partition(b"\n")
            if checksum == _checksum(content):
                kept = decode(content, Recording)
                path.touch()
                return dataclasses.replace(task, recording=kept)
    return task


def keep_recording(course: Course, task: Task, backend: Backend) -> None:
    if not _is_kept(task):
        return
    if recording := backend.newer_recording(task.recording.key if task.recording else ""):
        with contextlib.suppress(OSError):  # It only saves time.
            path, content = _path(course, task), encode(recording)
            path.parent.mkdir(mode=0o700, exist_ok=True)
            if len(content) < MOST_BYTES:
                replace_file(path, _checksum(content) + b"\n" + content)
                _trim(path.parent)


def _is_kept(task: Task) -> bool:
    """Unconfined code could write the file, and a shared folder can change unnoticed."""
    wanted = task.shares_calls and task.execute
    return wanted and task.plan.confine and not task.plan.read_only


def _path(course: Course, task: Task) -> Path:
    return course.state / "recordings" / task.lab.name


def _checksum(content: bytes) -> bytes:
    return digest({"": content}).encode()


def _trim(folder: Path) -> None:
    room = MOST_BYTES
    for path in sorted(folder.iterdir(), key=lambda path: path.stat().st_mtime, reverse=True):
        if (room := room - path.stat().st_size) < 0:
            path.unlink()

"""What a student handed in, and when. It is read within limits, and nothing in it is trusted."""

import os
import stat
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath

from holdout import archives
from holdout.course.folders import Course
from holdout.course.submissions.times import parse_time
from holdout.errors import Unreadable
from holdout.files import digest

EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")  # nbgrader believes these.
SYSTEM_FILES = archives.SYSTEM_FILES


@dataclass(frozen=True)
class Work:
    files: dict[str, bytes]
    timestamp: datetime | None  # In UTC.
    fingerprint: str
    ids: tuple[str, ...] = ()  # Of those whose work it is, with their email addresses.


def read_work(course: Course, lab: str, student: str) -> Work:
    folder = course.folder("submitted", lab, student)
    files = read_submission(folder, course.settings.submission_mb, course.directory.ignore)
    return Work(files, _time(course, files.get("timestamp.txt", b"")), digest(files))


def time_handed_in(course: Course, lab: str, student: str) -> datetime | None:
    """In UTC. Grading reports a timestamp that cannot be read."""
    try:
        return _time(
            course, (course.folder("submitted", lab, student) / "timestamp.txt").read_bytes()
        )
    except (OSError, Unreadable):
        return None


def _time(course: Course, stamp: bytes) -> datetime | None:
    zones = [course.config[section].get("timezone", "") for section in ("Exchange", "Deadlines")]
    try:
        text = stamp.decode("utf-8-sig").strip()
        return parse_time(text, zones) if text else None
    except (ValueError, OverflowError):
        raise Unreadable(
            "timestamp.txt holds no time that can be read in one way alone, such as "
            "2027-03-01 17:00:00 UTC or 2027-03-01 12:00:00 -0500"
        ) from None


def read_submission(folder: Path, limit_mb: int, ignore: list[str]) -> dict[str, bytes]:
    """Each file's relative name and content. A zip that holds a notebook reads as a folder."""
    if folder.is_symlink():
        raise Unreadable("its folder is a symbolic link, and links are not followed.")
    reader = _Reader(limit_mb, ignore)
    try:
        reader.read_folder(folder, PurePosixPath())
    except OSError as error:
        name = Path(error.filename or folder).name
        raise Unreadable(f"{name!r} could not be read: {error.strerror}.") from error
    return dict(sorted(reader.files.items()))


@dataclass
class _Reader:
    limit_mb: int
    ignored: list[str]
    files: dict[str, bytes] = field(default_factory=dict)
    count: int = 0
    size: int = 0

    def admit(self, name: PurePosixPath, size: int) -> None:
        self.count += 1
        self.size += size
        if self.count > archives.MAX_FILES:
            raise Unreadable(f"it holds more than {archives.MAX_FILES:,} files and folders.")
        if len(name.parts) > archives.MAX_DEPTH:
            raise Unreadable(f"its folders are nested more than {archives.MAX_DEPTH} deep.")
        if self.size > self.limit_mb * 2**20:
            raise Unreadable(
                f"it is larger than the limit of {self.limit_mb} MB (Holdout.submission_mb), "
                f"which it passes at {str(name)!r}."
            )

    def read_folder(self, folder: Path, prefix: PurePosixPath) -> None:
        with os.scandir(folder) as entries:
            for entry in entries:
                if archives.is_clutter(entry.name, *self.ignored):
                    continue
                name, status = prefix / entry.name, entry.stat(follow_symlinks=False)
                regular = stat.S_ISREG(status.st_mode)
                self.admit(name, status.st_size if regular else 0)
                if stat.S_ISDIR(status.st_mode):
                    self.read_folder(Path(entry), name)
                elif regular:
                    with open(entry, "rb", opener=_open_no_link) as file:
                        data = file.read(status.st_size)
                    self.files.update(self.unzipped(name, data) or {str(name): data})

    def unzipped(self, name: PurePosixPath, data: bytes) -> dict[str, bytes]:
        """Nothing, unless `data` is a sound zip with a notebook in it."""
        members, files = archives.open_student_zip(name.name, data, *self.ignored).files, {}
        self.size -= len(data) if members else 0
        try:
            for path, member in members.items():
                self.admit(name / path, member.size)
                files[str(name / path)] = member.read()
        except archives.Damaged:
            return {}
        return files


def _open_no_link(path: str, flags: int) -> int:
    """The file may have been swapped for a link or a pipe since it was listed."""
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0))

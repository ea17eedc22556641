"""What a student handed in, and when. It is read within limits, and nothing in it is trusted."""

import functools
import io
import os
import re
import stat
import zipfile
import zlib
from dataclasses import dataclass, field
from datetime import datetime
from fnmatch import translate
from pathlib import Path, PurePosixPath

from holdout.course.folders import Course
from holdout.course.submissions.times import parse_time
from holdout.errors import Unreadable
from holdout.files import digest

EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")  # nbgrader believes these.
MAX_FILES = 5000
MAX_DEPTH = 20
MAX_NAME_BYTES = 255
SYSTEM_FILES = [
    *(".ipynb_checkpoints", ".virtual_documents", "__pycache__", ".*_cache", ".~*"),
    *(".git", ".idea", ".vscode", ".venv", "venv", "node_modules"),
    *("__MACOSX", "._*", ".DS_Store", ".Trash*", "Thumbs.db", "desktop.ini", "*:Zone.Identifier"),
]


@dataclass(frozen=True)
class Work:
    files: dict[str, bytes]
    timestamp: datetime | None  # In UTC.
    fingerprint: str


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
    reader = _Reader(limit_mb, _any_of(*SYSTEM_FILES, *ignore))
    try:
        reader.read_folder(folder, PurePosixPath())
    except OSError as error:
        name = Path(error.filename or folder).name
        raise Unreadable(f"{name!r} could not be read: {error.strerror}.") from error
    return dict(sorted(reader.files.items()))


@functools.cache
def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))


@dataclass
class _Reader:
    limit_mb: int
    ignored: re.Pattern[str]
    files: dict[str, bytes] = field(default_factory=dict)
    count: int = 0
    size: int = 0

    def admit(self, name: PurePosixPath, size: int) -> None:
        self.count += 1
        self.size += size
        if self.count > MAX_FILES:
            raise Unreadable(f"it holds more than {MAX_FILES:,} files and folders.")
        if len(name.parts) > MAX_DEPTH:
            raise Unreadable(f"its folders are nested more than {MAX_DEPTH} deep.")
        if self.size > self.limit_mb * 2**20:
            raise Unreadable(
                f"it is larger than the limit of {self.limit_mb} MB (Holdout.submission_mb), "
                f"which it passes at {str(name)!r}."
            )

    def read_folder(self, folder: Path, prefix: PurePosixPath) -> None:
        with os.scandir(folder) as entries:
            for entry in entries:
                if self.ignored.match(entry.name):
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
        if not name.name.lower().endswith((".zip", ".ipynb")) or not data.startswith(b"PK"):
            return {}
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                members = self.members(archive)
                if not any(".ipynb" in path.name.lower() for path in members):
                    return {}
                self.size -= len(data)
                files = {}
                for path, member in members.items():
                    self.admit(name / path, member.file_size)
                    with archive.open(member) as file:
                        files[str(name / path)] = file.read(member.file_size)
                return files
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
            return {}

    def members(self, archive: zipfile.ZipFile) -> dict[PurePosixPath, zipfile.ZipInfo]:
        members = {}
        for member in archive.infolist():
            name = member.filename.replace("\\", "/")
            path = PurePosixPath(name.lstrip("/"))
            if (
                path.name
                and not name.endswith("/")
                and not stat.S_ISLNK(member.external_attr >> 16)
                # zipfile cannot bound what the other methods expand to.
                and member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                and all(map(self.is_wanted, path.parts))
            ):
                members[path] = member
            if len(members) > MAX_FILES:
                break
        folders = {folder for path in members for folder in path.parents[-MAX_DEPTH:]}
        return {path: member for path, member in members.items() if path not in folders}

    def is_wanted(self, part: str) -> bool:
        fits = len(part.encode()) <= MAX_NAME_BYTES
        return fits and part != ".." and not self.ignored.match(part)


def _open_no_link(path: str, flags: int) -> int:
    """The file may have been swapped for a link or a pipe since it was listed."""
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0))

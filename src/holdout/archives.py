"""What is in a zip, and which of that is a student's work. Nothing in one is trusted."""

import functools
import io
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import translate
from pathlib import PurePosixPath
from typing import IO

from holdout.errors import HoldoutError

MAX_FILES = 5000
MAX_DEPTH = 20
MAX_NAME_BYTES = 255
SYSTEM_FILES = [
    *(".ipynb_checkpoints", ".virtual_documents", "__pycache__", ".*_cache", ".~*"),
    *(".git", ".idea", ".vscode", ".venv", "venv", "node_modules"),
    *("__MACOSX", "._*", ".DS_Store", ".Trash*", "Thumbs.db", "desktop.ini", "*:Zone.Identifier"),
]
# RuntimeError is how `zipfile` refuses a password or an unknown compression.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class Damaged(HoldoutError):
    """A file in a zip cannot be unpacked."""


@dataclass(eq=False)
class ListedFile:
    name: str  # With forward slashes.
    size: int  # As declared. No more than that is ever read.
    open: Callable[[], IO[bytes]]
    regular: bool = True  # Not a link or a device.
    crc: int | None = None  # A zip lists it, which spares unpacking what is already here.
    source: str = ""  # The zip or folder that it is from.
    loose: bool = False  # It lies in a folder, and not in a zip.

    @functools.cached_property
    def checksum(self) -> tuple[int, int]:
        return self.size, zlib.crc32(self.read()) if self.crc is None else self.crc

    def read(self) -> bytes:
        try:
            with self.open() as file:
                return file.read(self.size + 1)
        except ZIP_ERRORS as error:
            raise Damaged(
                f"Cannot unpack {self.name}: {error}. Nothing was imported; download it again."
            ) from error


@dataclass(frozen=True)
class StudentZip:
    """Gradebooks store a digest of these names and contents, so a change is a change of format."""

    files: dict[str, ListedFile] = field(default_factory=dict)
    whole: bool = False  # Nothing but clutter was left out.


def is_clutter(path: str, *also_ignored: str) -> bool:
    return any(map(_any_of(*SYSTEM_FILES, *also_ignored).match, path.split("/")))


@functools.cache
def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))


def list_zip(archive: zipfile.ZipFile) -> Iterator[tuple[ListedFile, zipfile.ZipInfo]]:
    for info in archive.infolist():
        if not (name := info.filename.replace("\\", "/")).endswith("/"):
            regular = not stat.S_ISLNK(info.external_attr >> 16)
            unpack = functools.partial(archive.open, info)
            yield ListedFile(name, info.file_size, unpack, regular, info.CRC), info


def open_student_zip(name: str, data: bytes, *also_ignored: str) -> StudentZip:
    """It has no files unless it is a zip with a notebook. The caller limits what it then reads."""
    if not name.lower().endswith((".zip", ".ipynb")) or not data.startswith(b"PK"):
        return StudentZip()
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except ZIP_ERRORS:
        return StudentZip()
    safe, listed = {}, 0
    for file, info in list_zip(archive):
        path = PurePosixPath(file.name.lstrip("/"))
        if is_clutter(str(path), *also_ignored):
            continue
        listed += 1
        if (
            path.name
            and file.regular
            # zipfile cannot bound what the other methods expand to.
            and info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            and all(part != ".." and len(part.encode()) <= MAX_NAME_BYTES for part in path.parts)
        ):
            safe[path] = file
        if len(safe) > MAX_FILES:
            break
    folders = {folder for path in safe for folder in path.parents[-MAX_DEPTH:]}
    paths = [path for path in safe if path not in folders]
    if not any(".ipynb" in path.name.lower() for path in paths):
        return StudentZip()
    return StudentZip({str(path): safe[path] for path in paths}, len(paths) == listed)

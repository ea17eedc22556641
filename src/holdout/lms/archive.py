"""The files in a zip or folder, within limits, under names that cannot lead anywhere else."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import IO

from bs4 import UnicodeDammit
from traitlets import Int
from traitlets.config import Configurable

from holdout.course import SYSTEM_FILES
from holdout.errors import HoldoutError
from holdout.notebook.files import is_notebook

_CLUTTER = re.compile("|".join(map(translate, SYSTEM_FILES)))
_UTF8_FLAG = 0x800
_FILES_IN_STUDENT_ZIP = 200
# RuntimeError is how `zipfile` refuses a password or an unknown compression.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class ImportLimits(Configurable):
    files = Int(50_000, min=1, help="Limit on the files in one import.").tag(config=True)
    total_mb = Int(5_000, min=1, help="Limit on an import's unpacked size.").tag(config=True)
    _files = _bytes = 0

    def count(self, entry: "ListedFile") -> None:
        self._files += 1
        self._bytes += entry.size
        if self._files > self.files or self._bytes > self.total_mb << 20:
            raise HoldoutError(
                f"Nothing was imported: the limit is {self.files:,} files and "
                f"{self.total_mb:,} MB unpacked. Import it in parts, or raise "
                f"c.ImportLimits.{'files' if self._files > self.files else 'total_mb'}."
            )


@dataclass(eq=False)
class ListedFile:
    name: str  # With forward slashes.
    size: int
    open: Callable[[], IO[bytes]]
    regular: bool = True  # Not a link or a device.
    crc: int | None = None  # A zip lists it, which spares unpacking what is already here.
    source: str = ""  # The zip or folder that it is from.
    loose: bool = False  # It lies in a folder, and not in a zip.

    @cached_property
    def checksum(self) -> tuple[int, int]:
        return self.size, zlib.crc32(self.read()) if self.crc is None else self.crc

    def read(self) -> bytes:
        try:
            with self.open() as file:
                return file.read(self.size + 1)
        except _DAMAGE as error:
            raise HoldoutError(
                f"Cannot unpack {self.name}: {error}. Nothing was imported; download it again."
            ) from error


def read_entries(
    sources: Iterable[Path], limits: ImportLimits, stack: ExitStack
) -> list[ListedFile]:
    """Sizes are as declared, and `zipfile` never unpacks more than an entry declares."""
    return _tidy((entry for path in sources for entry in _entries(path, stack)), limits)


def unzip(entry: ListedFile, limits: ImportLimits, max_bytes: int) -> list[ListedFile]:
    """The files in a student's own zip, or none if it is too big, broken or unsafe."""
    if entry.size > max_bytes:
        return []
    try:
        infos = [info for info in _student_zip(entry).infolist() if not _is_clutter(info.filename)]
        if len(infos) > _FILES_IN_STUDENT_ZIP or sum(i.file_size for i in infos) > max_bytes:
            return []
    except _DAMAGE:
        return []
    inner = _tidy(_zip_entries(infos, lambda info: _student_zip(entry).open(info)), limits)
    try:
        for each in inner:
            each.read()  # Now, so that one student's broken zip does not stop the import.
    except HoldoutError:
        return []
    return inner if all(each.regular and stays_inside(each.name) for each in inner) else []


def zip_holds_notebook(data: bytes) -> bool:
    """Grading reads a zip that was too big to unpack here."""
    try:
        names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    except _DAMAGE:
        return False
    return any(is_notebook(name) and stays_inside(name) and not _is_clutter(name) for name in names)


def _is_clutter(name: str) -> bool:
    return any(map(_CLUTTER.match, re.split(r"[/\\]", name)))


@lru_cache(maxsize=1)  # A class's worth of zips must not be open at once.
def _student_zip(entry: ListedFile) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(entry.read()))


def _tidy(found: Iterable[ListedFile], limits: ImportLimits) -> list[ListedFile]:
    entries = []
    for entry in found:
        limits.count(entry)
        entry.name = unicodedata.normalize("NFC", entry.name.replace("\\", "/")).removeprefix("./")
        if not _is_clutter(entry.name):
            entries.append(entry)
    return entries


def stays_inside(name: str) -> bool:
    """Whether `name` is a usable path below whichever folder it is joined to."""
    parts = name.split("/")
    return (
        len(parts) <= 16
        and not re.search(r"^[A-Za-z]:|[\x00-\x1f\ud800-\udfff]", name)
        and all(part not in ("", ".", "..") and len(part.encode()) <= 255 for part in parts)
        and len(name.encode()) <= 1000
    )


def _entries(source: Path, stack: ExitStack) -> Iterator[ListedFile]:
    if source.is_dir():
        for folder, subfolders, names in os.walk(source):
            subfolders.sort()
            for path in (Path(folder, name) for name in sorted(names)):
                yield _file(path.relative_to(source).as_posix(), path, source)
    elif is_notebook(source.name):
        yield _file(source.name, source.resolve(), source.parent)
    else:
        try:
            archive = stack.enter_context(zipfile.ZipFile(source))
        except _DAMAGE as error:
            raise HoldoutError(
                f"{source} is not a zip, a folder or a notebook. "
                "If it is a download that was cut short, download it again."
            ) from error
        for entry in _zip_entries(archive.infolist(), archive.open):
            entry.source = str(source)
            yield entry


def _zip_entries(
    infos: list[zipfile.ZipInfo], unpack: Callable[[zipfile.ZipInfo], IO[bytes]]
) -> Iterator[ListedFile]:
    for info in infos:
        if not info.filename.endswith(("/", "\\")):
            regular = not stat.S_ISLNK(info.external_attr >> 16)
            yield ListedFile(_name(info), info.file_size, partial(unpack, info), regular, info.CRC)


def _file(name: str, path: Path, folder: Path) -> ListedFile:
    status = path.lstat()
    regular = stat.S_ISREG(status.st_mode)
    size, source = status.st_size, str(folder)
    return ListedFile(name, size, lambda: path.open("rb"), regular, source=source, loose=True)


def _name(info: zipfile.ZipInfo) -> str:
    """Many zip tools write UTF-8 names without saying so."""
    if info.flag_bits & _UTF8_FLAG or info.filename.isascii():
        return info.filename
    raw = info.filename.encode("cp437", "replace")
    return UnicodeDammit(raw, user_encodings=["utf-8", "cp437"]).unicode_markup or info.filename

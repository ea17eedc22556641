"""The files of a download, within limits, under names that cannot lead anywhere else."""

import contextlib
import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from traitlets import Int
from traitlets.config import Configurable

from holdout import archives
from holdout.archives import ListedFile
from holdout.errors import HoldoutError
from holdout.notebook.files import is_notebook

_FILES_IN_STUDENT_ZIP = 200


class ImportLimits(Configurable):
    files = Int(50_000, min=1, help="Limit on the files in one import.").tag(config=True)
    total_mb = Int(5_000, min=1, help="Limit on an import's unpacked size.").tag(config=True)
    _files = _bytes = 0

    def count(self, entry: ListedFile) -> None:
        self._files += 1
        self._bytes += entry.size
        if self._files > self.files or self._bytes > self.total_mb << 20:
            raise HoldoutError(
                f"Nothing was imported: the limit is {self.files:,} files and "
                f"{self.total_mb:,} MB unpacked. Import it in parts, or raise "
                f"c.ImportLimits.{'files' if self._files > self.files else 'total_mb'}."
            )


def read_entries(
    sources: Iterable[Path], limits: ImportLimits, stack: contextlib.ExitStack
) -> list[ListedFile]:
    return _tidy((entry for path in sources for entry in _entries(path, stack)), limits)


def unzip(entry: ListedFile, limits: ImportLimits, max_bytes: int) -> list[ListedFile]:
    """The files in a student's own zip. None if it is too big, broken or unsafe to write out."""
    found = _student_zip(entry)
    files = found.files
    too_big = len(files) > _FILES_IN_STUDENT_ZIP or sum(f.size for f in files.values()) > max_bytes
    if too_big or not found.whole:
        return []
    named = (
        replace(file, name=_respelled(name), open=partial(_open_in, entry, name))
        for name, file in files.items()
    )
    inner = _tidy(named, limits)
    try:
        for each in inner:
            each.read()  # Now, so that one student's broken zip does not stop the import.
    except archives.Damaged:
        return []
    return inner if all(stays_inside(each.name) for each in inner) else []


@lru_cache(maxsize=1)  # A class's worth of zips must not be open at once.
def _student_zip(entry: ListedFile) -> archives.StudentZip:
    return archives.open_student_zip(entry.name, entry.read())


def _open_in(entry: ListedFile, name: str) -> IO[bytes]:
    return _student_zip(entry).files[name].open()


def _tidy(found: Iterable[ListedFile], limits: ImportLimits) -> list[ListedFile]:
    entries = []
    for entry in found:
        limits.count(entry)
        entry.name = unicodedata.normalize("NFC", entry.name.replace("\\", "/")).removeprefix("./")
        if not archives.is_clutter(entry.name):
            entries.append(entry)
    return entries


def stays_inside(name: str) -> bool:
    """Whether `name` is a usable path below whichever folder it is joined to."""
    parts = name.split("/")
    return (
        len(parts) <= 16
        and not re.search(r"^[A-Za-z]:|[\x00-\x1f\ud800-\udfff]", name)
        and {"", ".", ".."}.isdisjoint(parts)
        and all(len(part.encode()) <= archives.MAX_NAME_BYTES for part in parts)
        and len(name.encode()) <= 1000
    )


def _entries(source: Path, stack: contextlib.ExitStack) -> Iterator[ListedFile]:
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
        except archives.ZIP_ERRORS as error:
            raise HoldoutError(
                f"{source} is not a zip, a folder or a notebook. "
                "If it is a download that was cut short, download it again."
            ) from error
        for entry, _ in archives.list_zip(archive):
            yield replace(entry, name=_respelled(entry.name), source=str(source))


def _file(name: str, path: Path, folder: Path) -> ListedFile:
    status = path.lstat()
    regular = stat.S_ISREG(status.st_mode)
    size, source = status.st_size, str(folder)
    return ListedFile(name, size, lambda: path.open("rb"), regular, source=source, loose=True)


def _respelled(name: str) -> str:
    """Many zip tools write UTF-8 names without saying so, which `zipfile` then reads as CP437."""
    with contextlib.suppress(UnicodeError):
        return name.encode("cp437").decode()
    return name

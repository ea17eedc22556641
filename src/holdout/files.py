"""Folders as plain data, and writing files whole or not at all."""

import contextlib
import csv
import hashlib
import io
import os
import re
import shutil
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

WINDOWS = sys.platform == "win32"
IGNORES_CASE = sys.platform in ("win32", "darwin")
_NOT_ON_WINDOWS = re.compile(r'[<>:"\\|?*\x00-\x1f]|[. ]\Z')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|\Z)", re.IGNORECASE)
_PAUSES = (0.05, 0.2, 0.75)  # Seconds. A virus scanner or an indexer holds each new file briefly.


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """A name that this system forbids, or would take for an earlier one, is changed."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in zip(_kept_apart(files), files.values(), strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def allowed_name(name: str) -> str:
    """The nearest that a file or folder can have here."""
    return "_" * bool(_DEVICE.match(name)) + _NOT_ON_WINDOWS.sub("_", name) if WINDOWS else name


def as_compared(name: str) -> str:
    """Equal for two names that are one file here."""
    return unicodedata.normalize("NFC", name).casefold() if IGNORES_CASE else name


def _kept_apart(names: Iterable[str]) -> Iterator[str]:
    given: dict[tuple[str, str], str] = {}
    taken: set[str] = set()
    for name in names:
        path = ""
        for part in name.split("/") if IGNORES_CASE else [name]:
            if (path, part) not in given:
                free = allowed_name(part)
                while as_compared(f"{path}/{free}") in taken:
                    free = f"_{free}"
                given[path, part] = f"{path}/{free}"
                taken.add(as_compared(given[path, part]))
            path = given[path, part]
        yield path[1:]


def digest(files: Mapping[str, bytes]) -> str:
    """Gradebooks store these, so a change here is a change of format."""
    total = hashlib.sha256()
    for name, content in sorted(files.items()):
        total.update(f"{name!r}{len(content)}:".encode())
        total.update(content)
    return total.hexdigest()[:24]


def replace_file(path: Path, content: bytes) -> None:
    with replacing_file(path) as draft:
        draft.write_bytes(content)


@contextlib.contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yields a place to write its next version, which arrives whole, even over a read-only one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield draft
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def replacing(folder: Path) -> Iterator[tuple[Path, Callable[[], None]]]:
    """Yields a place to write the folder's next version, and a function that puts it in place."""
    draft, old = (folder.with_name(f".{folder.name}.{end}") for end in ("new", "old"))

    def put_in_place() -> None:
        if folder.exists():
            move(folder, old)
        move(draft, folder)

    remove(draft, old)  # Left by a process that was killed.
    try:
        yield draft, put_in_place
    finally:
        if old.exists() and not folder.exists():
            move(old, folder)
        remove(draft, old)


def move(source: Path, target: Path) -> None:
    """In one step, also over a file. Windows refuses while either is open in any program."""
    _unprotect(target)
    for pause in _PAUSES if WINDOWS else ():
        with contextlib.suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(pause)
    try:
        os.replace(source, target)
    except PermissionError as error:
        if WINDOWS:
            raise PermissionError(
                f"{target} cannot be replaced. If it is open in another program, close it there."
            ) from error
        raise


def remove(*paths: Path) -> None:
    """Files and folders, if they are there. Of a link, only the link goes."""
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            for each in path.rglob("*") if WINDOWS else ():
                _unprotect(each)
            shutil.rmtree(path)
        elif os.path.lexists(path):
            _unprotect(path)
            path.unlink(missing_ok=True)


def _unprotect(path: Path) -> None:
    """nbgrader makes its files read-only, and Windows neither replaces nor deletes such a file."""
    if WINDOWS and path.exists() and not path.is_symlink():
        path.chmod(0o700)


def spreadsheet(rows: Iterable[Iterable[object]]) -> bytes:
    """As CSV. The byte-order mark makes Excel read accents rightly."""
    out = io.StringIO()
    csv.writer(out).writerows(map(as_text, row) for row in rows)
    return out.getvalue().encode("utf-8-sig", errors="replace")


def as_text(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if formula else value

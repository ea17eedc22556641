"""A digest of a folder of any size, which is the same for every copy of that folder."""

import contextlib
import hashlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from holdout.files import digest

_MOST_FILES, _MOST_BYTES = 10_000, 64 * 2**20
_CLUTTER = ("__pycache__", "Thumbs.db", "desktop.ini")


def sampled_digest(top: Path) -> str:
    """Of its first files' names and sizes, and the content of as many as fit, smallest first."""
    sizes = {path: path.stat().st_size for path in itertools.islice(_files(top), _MOST_FILES)}
    found, room = {}, _MOST_BYTES
    for path in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[path]
        content = b""
        with contextlib.suppress(OSError), path.open("rb") as file:  # Students can read no more.
            content = file.read(sizes[path] if room >= 0 else 0)
        summary = f"{sizes[path]} {hashlib.sha256(content).hexdigest()}"
        found[path.relative_to(top).as_posix()] = summary.encode()
    return digest(found)


def _files(top: Path) -> Iterator[Path]:
    if top.is_file():
        yield top
    for parent, folders, files in os.walk(top):
        folders[:] = _lasting(folders)
        yield from filter(os.path.isfile, (Path(parent, name) for name in _lasting(files)))


def _lasting(names: list[str]) -> list[str]:
    """Without what editors, file managers and Python leave behind."""
    return sorted(name for name in names if not name.startswith(".") and name not in _CLUTTER)

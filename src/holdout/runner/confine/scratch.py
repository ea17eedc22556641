"""A student's folder from outside. Their code may be changing it, so no link is followed."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from holdout.files import write_files

_DEEPEST = 20


def lay_out(top: Path, work: str, files: Mapping[str, bytes], read_only: tuple[str, ...]) -> Path:
    """Returns the lab's folder. A name that ends in a slash is a folder.

    `top` stands for the root of the file system, so a relative path to a read-only folder holds.
    """
    folder = top / work
    write_files(folder, {name: data for name, data in files.items() if not name.endswith("/")})
    for name, data in files.items():
        if name.endswith("/"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        elif sys.platform != "win32" and _may_be_a_program(name, data):
            (folder / name).chmod(0o755)
    for target in sorted(read_only):
        if not (link := top / target.lstrip("/")).exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
    return folder


def _may_be_a_program(name: str, data: bytes) -> bool:
    return name.endswith(".sh") or data.startswith((b"#!", b"\x7fELF")) or not Path(name).suffix


def walk(folder: int | str) -> Iterator[tuple[str, int]]:
    """The relative name of all that is in a folder, and the open folder that holds it."""
    top, inside = (".", folder) if isinstance(folder, int) else (folder, None)
    for path, folders, files, parent in os.fwalk(top, dir_fd=inside):
        path = "." + path.removeprefix(top)
        deep = path.count("/") >= _DEEPEST
        folders[:] = [] if deep else [name for name in folders if name != "__pycache__"]
        for name in [*files, *(f"{each}/" for each in folders)]:
            yield f"{path}/{name}".removeprefix("./"), parent


@contextlib.contextmanager
def _opened(name: str, parent: int) -> Iterator[int]:
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    descriptor = os.open(os.path.basename(name), flags, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def status(name: str, parent: int) -> os.stat_result | None:
    """None for all but a regular file."""
    with contextlib.suppress(FileNotFoundError, PermissionError):
        found = os.lstat(os.path.basename(name), dir_fd=parent)
        return found if stat.S_ISREG(found.st_mode) else None
    return None


def read(name: str, parent: int) -> bytes | None:
    if found := status(name, parent):
        with contextlib.suppress(OSError), _opened(name, parent) as file:
            return os.read(file, found.st_size)
    return None


def snapshot(folder: int, room: int) -> dict[str, bytes]:
    """As `lay_out` takes it, up to `room` bytes."""
    files = {}
    for name, parent in walk(folder):
        if (data := b"" if name.endswith("/") else read(name, parent)) is not None:
            if (room := room - len(data)) < 0:
                break
            files[name] = data
    return files


def make_runnable(folder: str) -> None:
    """Stands in for any `chmod +x`, which could not be kept to this folder if it were allowed."""
    for name, parent in walk(folder):
        if (found := status(name, parent)) and not found.st_mode & stat.S_IXUSR:
            with contextlib.suppress(OSError), _opened(name, parent) as file:
                os.fchmod(file, 0o755)

"""nbgrader's `groupshared`: what one member of the staff makes, the others may change."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def group_may_write() -> Iterator[None]:
    """For a command's time alone: Formgrader's process also saves its user's private files."""
    usual = os.umask(0o007)
    os.umask(usual & ~0o070)
    try:
        yield
    finally:
        os.umask(usual)


def share(path: Path) -> None:
    """Give the group the owner's rights. Only the owner can, and does at their next command."""
    with contextlib.suppress(PermissionError, FileNotFoundError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if (wanted := mode | (mode & 0o700) >> 3 | stat.S_ISGID * path.is_dir()) != mode:
            path.chmod(wanted)

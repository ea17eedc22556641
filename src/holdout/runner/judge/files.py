"""Lets a test in the judge and the student's code see the files that the other has written.

The judge is not confined, so a student's file is only ever data to it: it is never imported,
unpickled, or left in reach of a program.
"""

import contextlib
import os
import sys
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

from holdout.files import write_files
from holdout.runner.confine import scratch
from holdout.runner.judge import gaps

_CODE = (".py", ".pyc", ".pyw", ".so", ".pth")
_STARTS_A_PROGRAM = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.exec", "os.fork")
_COARSEST_TIME_NS = 20_000_000  # A file changed twice within this may look changed once.


class SharedFiles:
    def __init__(self, home: Path, own: Collection[str], room: int) -> None:
        """The judge's `own` files stay as the course gave them, and stay with it."""
        self.modules: set[str] = set()  # The student's, which their process alone can import.
        self._home, self._own, self._room = home, own, room
        self._copied: dict[str, tuple[int, ...] | None] = {}
        self._written: set[str] = set()
        self._unsent: set[str] = set()  # Written by earlier tests.
        self._testing = self._read_theirs = self._hooked = False
        self.got_bytes = False  # From the student's process. They too could be a pickle.

    def begin_test(self) -> None:
        self._read_theirs = self.got_bytes = False
        self._unsent, self._written = self._unsent | self._written, set()
        if not self._hooked:
            sys.addaudithook(self._notice)
            self._hooked = True

    def fetch(self, folder: int) -> None:
        """Bring the copies up to date with the student's open `folder`."""
        self._testing, gone, room = False, set(self._copied), self._room
        for name, parent in scratch.walk(folder):
            if name in self._own or name.endswith("/"):
                continue
            if name.endswith(_CODE):
                self.modules.add(name.partition("/")[0].partition(".")[0])
            elif found := scratch.status(name, parent):
                if (room := room - found.st_size) < 0:
                    break
                gone.discard(name)
                version = found.st_ino, found.st_size, found.st_ctime_ns
                if self._copied.get(name) != version:
                    settled = time.time_ns() - found.st_ctime_ns > _COARSEST_TIME_NS
                    with contextlib.suppress(
                        FileExistsError, IsADirectoryError, NotADirectoryError
                    ):
                        write_files(self._home, {name: scratch.read(name, parent) or b""})
                        self._copied[name] = version if settled else None
        self._drop(gone)
        self._testing = True

    def take_written(self, earlier_too: bool) -> dict[str, bytes]:
        """What this test, or any, has written since this was last asked."""
        if earlier_too:
            self._unsent, self._written = set(), self._unsent | self._written
        paths = {name: self._home / name for name in self._written}
        self._written = set()
        return {name: path.read_bytes() for name, path in paths.items() if path.is_file()}

    def _drop(self, names: set[str]) -> None:
        for name in names:
            (self._home / name).unlink(missing_ok=True)
            del self._copied[name]

    def _notice(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and self._testing and isinstance(details[0], str | os.PathLike):
            name = os.path.abspath(details[0]).removeprefix(f"{self._home}/")
            self._read_theirs |= name in self._copied
            writes = details[2] & (os.O_WRONLY | os.O_RDWR)
            if not writes and name.endswith(".py") and name[:-3] in self.modules:
                gaps.note("The test reads a module of the student's, which the judge does not get.")
            if writes and not (name[0] == "/" or name in self._own or "__pycache__" in name):
                self._written.add(name)
        elif event == "pickle.find_class" and (self._read_theirs or self.got_bytes):
            gaps.note("The test unpickles what the notebook made, which the judge never does.")
            raise TypeError("a test in the judge cannot unpickle a student's file")
        elif event in _STARTS_A_PROGRAM:
            self._drop(set(self._copied))

"""Tells when the grading machine itself ran short, so that no mark is given for such a run.

Students' code can print or raise anything, so a sign in its output counts only if the machine
bears it out. Otherwise the notebook is run a second time.
"""

import contextlib
import os
import re
import resource
import shutil
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

import psutil

from holdout.runner.confine.method import Method
from holdout.runner.protocol.limits import MB, OPEN_FILES, Limits

KILLED = "Killed"
_FULL = 2**16  # Free bytes.
_NO_ROOM = re.compile("No space left on device|Disk quota exceeded")
_NO_MEMORY = re.compile(rf"{KILLED}\b|SIGKILL|BrokenProcessPool")
_NO_PROCESS = re.compile("Resource temporarily unavailable|can't start new thread|Cannot fork")
_NO_DESCRIPTOR = re.compile("Too many open files")


class MachineFault(Exception):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the grading machine {cause}; put that right, and run the command again")


class Machine:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self._limits, self._kills = limits, _kills_for_memory()
        method = Method.of_this_server()
        stores = [Path(method.store)] if method and method.kind == "mirror" else []
        self._disks = [folder.parents[1], *stores]
        self._full = f"has too little room in {' or '.join(map(str, self._disks))}"
        self._shortages: list[tuple[re.Pattern[str], Callable[[], bool], str]] = [
            (_NO_ROOM, self._lacks_room, self._full),
            (
                _NO_MEMORY,
                lambda: _kills_for_memory() > self._kills,
                "ran out of memory (fewer c.Holdout.workers or a lower memory_mb would need less)",
            ),
            (
                _NO_PROCESS,
                self._lacks_processes,
                "can start no more processes",
            ),
            (
                _NO_DESCRIPTOR,
                lambda: _below(resource.RLIMIT_NOFILE, OPEN_FILES) or _lacks_descriptors(),
                "can open no more files",
            ),
        ]

    def check(self, said: str) -> str | None:
        """Raises MachineFault, or returns a sign in a cell's output that was not borne out."""
        if any(map(_is_full, self._disks)):
            raise MachineFault(self._full)
        if "File too large" in said and _below(resource.RLIMIT_FSIZE, self._limits.disk_mb * MB):
            raise MachineFault("allows smaller files than c.Holdout.disk_mb (see ulimit -f)")
        unproven = None
        for pattern, is_short, cause in self._shortages:
            if sign := pattern.search(said):
                if is_short():
                    raise MachineFault(cause)
                unproven = sign[0]
        return unproven

    def _lacks_room(self) -> bool:
        return not all(_has_room(folder, self._limits.disk_mb * MB) for folder in self._disks)

    def _lacks_processes(self) -> bool:
        done = threading.Event()
        try:
            for _ in range(self._limits.processes):
                threading.Thread(target=done.wait).start()
        except RuntimeError:
            return True
        finally:
            done.set()
        return False


def memory_is_capped(limits: Limits) -> bool:
    """Whether the grader was itself given less than a submission is promised."""
    return _below(resource.RLIMIT_AS, psutil.Process().memory_info().vms + limits.memory_mb * MB)


def _is_full(folder: Path) -> bool:
    disk = os.statvfs(folder)
    no_bytes = disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < _FULL
    return no_bytes or disk.f_files > 0 == disk.f_favail


def _has_room(folder: Path, size: int) -> bool:
    if shutil.disk_usage(folder).free < size:
        return False
    try:
        with tempfile.TemporaryFile(dir=folder) as file:  # Only this shows a quota.
            os.posix_fallocate(file.fileno(), 0, size)
    except OSError:
        return False
    return True


def _below(kind: int, promised: int) -> bool:
    return 0 <= resource.getrlimit(kind)[1] < promised


def _lacks_descriptors() -> bool:
    with contextlib.suppress(FileNotFoundError):  # gVisor keeps no such count.
        used, _, most = map(int, Path("/proc/sys/fs/file-nr").read_bytes().split())
        return most - used < OPEN_FILES
    return False


def _kills_for_memory() -> int:
    with contextlib.suppress(OSError):
        if counts := Path("/proc/vmstat").read_bytes().partition(b"oom_kill ")[2].split():
            return int(counts[0])
    return 0

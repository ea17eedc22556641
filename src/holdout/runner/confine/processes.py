"""What Linux tells of the processes in a process group."""

import contextlib
import io
import os
from collections.abc import Container, Iterator

import psutil

_STATE, _TIMES = 0, slice(11, 15)  # Fields of /proc/PID/stat, counted from after the name.


def members(groups: Container[int]) -> list[int]:
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(ProcessLookupError):
            if os.getpgid(pid) in groups:
                found.append(pid)
    return found


def processor_seconds(pid: int) -> float:
    """With those of the children that it has waited for."""
    return sum(map(int, _stat(f"/proc/{pid}/stat")[_TIMES])) / os.sysconf("SC_CLK_TCK")


def runnable_threads(pid: int) -> Iterator[int]:
    """Those that run, or would if a processor were free."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            if b"R" in _stat(f"/proc/{pid}/task/{thread}/stat")[: _STATE + 1]:
                yield int(thread)


def has_ended(pid: int) -> bool:
    return _stat(f"/proc/{pid}/stat")[: _STATE + 1] in ([], [b"Z"])


def _stat(path: str) -> list[bytes]:
    try:
        with io.FileIO(path) as file:  # A test may have patched `open`.
            return file.read().rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return []

"""Holds a student's processes, taken together, to the limits that no single rlimit can keep."""

import contextlib
import errno
import io
import os
import re
import select
import signal
import stat
import threading
import time

import psutil

from holdout.runner.confine import devices, processes, requests, users
from holdout.runner.confine.method import Confinement
from holdout.runner.protocol.limits import MB

_INTERVAL = 0.1
_SMALLEST_FILE = 4096
_MACHINES_FAULT = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO)


class Watchdog(threading.Thread):
    """Kills the process group at a limit, and leaves the limit's name in `passed`."""

    def __init__(self, group: int, listener: int | None, where: Confinement) -> None:
        super().__init__(daemon=True)
        self.passed: str | None = None
        self.fault: Exception | None = None  # What kept it from watching.
        self._group, self._listener, self._where = group, listener, where
        self._given_bytes = _folder_bytes(where.outer_folder)
        self._stopped = False
        self._alone = listener is not None  # It has never asked to start anything.

    def stop(self) -> None:
        self._stopped = True

    def check(self) -> None:
        if self._where.mirror:
            devices.empty_null(self._where.mirror)
        members = self._members()
        if self._listener is None and sum(map(_threads, members)) > self._where.limits.processes:
            return self._kill("processes")
        try:
            with users.looking_as(self._where.user):
                used = sum(map(_deleted_bytes, members))
            used += _folder_bytes(self._where.outer_folder)
        except OSError as error:
            if error.errno in _MACHINES_FAULT:
                raise
            self._kill("disk_mb")  # A folder that cannot be measured could hold anything.
        else:
            if used - self._given_bytes >= self._where.limits.disk_mb * MB:
                self._kill("disk_mb")

    def run(self) -> None:
        try:
            self._watch()
        except Exception as error:
            self.fault = error
            self._kill("processes")
        finally:
            if self._listener is not None:
                os.close(self._listener)

    def _watch(self) -> None:
        waiting = select.poll()
        if self._listener is not None:
            waiting.register(self._listener, select.POLLIN)
        measured = time.monotonic()
        while not self._stopped and not self.passed:
            events = waiting.poll(_INTERVAL * 1000)
            if events and not events[0][1] & select.POLLIN:
                break  # The processes are gone.
            if events:
                requests.answer(events[0][0], self._group, self._where.folder, self._may_start)
            if time.monotonic() - measured >= _INTERVAL:
                self._check_memory()
                self.check()
                measured = time.monotonic()

    def _may_start(self) -> bool:
        self._alone = False
        if sum(map(_threads, self._members())) >= self._where.limits.processes:
            self._kill("processes")
        return not self.passed

    def _check_memory(self) -> None:
        if len(members := self._members()) < 2:
            return  # Its own rlimit holds a single process.
        with users.looking_as(self._where.user):
            used = sum(map(_memory_share, members))
        # gVisor counts a shared page for each fork, but only once for the whole machine.
        if used > (most := self._where.limits.memory_mb * MB) and _memory_in_use() > most:
            self._kill("memory_mb")

    def _members(self) -> list[int]:
        return [self._group] if self._alone else processes.members([self._group])

    def _kill(self, limit: str) -> None:
        if not self._stopped:
            self.passed = limit
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._group, signal.SIGKILL)


def _threads(pid: int) -> int:
    try:
        return psutil.Process(pid).num_threads()
    except psutil.NoSuchProcess:
        return 0


def _memory_share(pid: int) -> int:
    """Pages that forks share are counted once."""
    try:
        process = psutil.Process(pid)
        with contextlib.suppress(psutil.AccessDenied):
            return process.memory_full_info().pss
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def _memory_in_use() -> int:
    """By all processes together, without the files that are cached."""
    with io.FileIO("/proc/meminfo") as table:  # A test may have patched `open`.
        return 1024 * sum(map(int, re.findall(rb"(?:AnonPages|Shmem): +(\d+)", table.read())))


def _folder_bytes(folder: str) -> int:
    total, folders = 0, [folder]
    while folders:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            for entry in list(os.scandir(folders.pop())):
                with contextlib.suppress(FileNotFoundError):
                    total += max(entry.stat(follow_symlinks=False).st_size, _SMALLEST_FILE)
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return total


def _deleted_bytes(pid: int) -> int:
    """Files that are open but in no folder still take space."""
    total = 0
    with contextlib.suppress(OSError):
        for entry in list(os.scandir(f"/proc/{pid}/fd")):
            status = entry.stat()
            # Some overlays go on counting a link.
            deleted = not status.st_nlink or os.readlink(entry).endswith(" (deleted)")
            if stat.S_ISREG(status.st_mode) and deleted:
                total += status.st_size
    return total

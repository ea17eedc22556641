"""Taking turns on a network drive, where the locks of SQLite and of the system may do nothing.

A turn is a file, which only one can create. Its holder keeps it fresh, so one that was left by a
killed process is taken over, and SQLite then rolls that process's work back.
"""

import contextlib
import functools
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import psutil
from filelock import SoftFileLease, Timeout
from sqlalchemy import Engine, event

TURNS = ".holdout-turns"
_LEASE_SECONDS = 30
_WAIT_SECONDS = 120
_NETWORK = ("nfs", "nfs4", "cifs", "smb3", "smbfs", "lustre", "fuse.sshfs")
_this_thread = threading.local()


def turn(folder: Path, name: str) -> SoftFileLease | None:
    """The lock of that name, which a thread may take again. None on a local disk."""
    turns = folder / TURNS
    # Once it is there, the file server takes turns too, although to it the disk is local.
    if not (turns.exists() or _is_on_network(folder)) or not os.access(folder, os.W_OK):
        return None
    with contextlib.suppress(FileExistsError):
        turns.mkdir()
        turns.chmod(folder.stat().st_mode & 0o2777)
    leases = vars(_this_thread)
    if (path := str(turns / name)) not in leases:
        leases[path] = SoftFileLease(
            path, lease_duration=_LEASE_SECONDS, mode=0o664, thread_local=False, poll_interval=0.01
        )
    return leases[path]


@functools.cache
def _is_on_network(folder: Path) -> bool:
    kinds = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    mounts = (kinds[each] for each in (folder, *folder.parents) if each in kinds)
    return next(mounts, "") in _NETWORK


@event.listens_for(Engine, "do_connect")
def _connect(dialect: Any, record: Any, arguments: list, options: dict) -> None:
    """For every engine, since nbgrader and Formgrader make their own."""
    if dialect.name == "sqlite" and os.path.isabs(arguments[0]):
        path = Path(arguments[0]).resolve()
        if turn(path.parent, path.name):
            options["factory"] = functools.partial(_Connection, path)


class _Connection(sqlite3.Connection):
    """Has the turn during each statement, and from a transaction's first write to its end.

    Readers need it too: they would take a live writer's journal for a dead one's, and undo it.
    """

    def __init__(self, path: Path, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._path = path
        self._held: SoftFileLease | None = None

    def cursor(self) -> "_Cursor":  # type: ignore[override]
        return super().cursor(_Cursor)

    def commit(self) -> None:
        if self.in_transaction:
            self.in_turn(super().commit)

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._give_back()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._give_back()

    def backup(self, target: sqlite3.Connection) -> None:  # type: ignore[override]
        self.in_turn(super().backup, target)

    def in_turn(self, act: Callable[..., Any], *arguments: Any) -> Any:
        if self._held and (self._held.owner and self._held.owner.token) != self._held.token:
            raise sqlite3.OperationalError("this command was paused, and another took its turn")
        try:
            if not self._held:
                self._take()
            return act(*arguments)
        finally:
            if not self.in_transaction:
                self._give_back()

    def _take(self) -> None:
        if not (lease := turn(self._path.parent, self._path.name)):
            return
        first = not lease.is_locked
        try:
            lease.acquire(_WAIT_SECONDS)
        except Timeout:
            raise sqlite3.OperationalError("database is locked") from None
        self._held = lease
        if first:  # NFS drops what it has cached of a file or folder when that is opened.
            os.scandir(self._path.parent).close()
            self._path.open("rb").close()

    def _give_back(self) -> None:
        held, self._held = self._held, None
        if held:
            held.release()


class _Cursor(sqlite3.Cursor):
    """Reads all its rows while it has the turn."""

    connection: _Connection
    _rows: Iterator[Any] = iter(())

    def execute(self, *arguments: Any) -> "_Cursor":
        return self.connection.in_turn(self._run, super().execute, arguments)

    def executemany(self, *arguments: Any) -> "_Cursor":
        return self.connection.in_turn(self._run, super().executemany, arguments)

    def fetchone(self) -> Any:
        return next(self._rows, None)

    def fetchmany(self, size: int | None = None) -> list[Any]:
        return list(islice(self._rows, size or self.arraysize))

    def fetchall(self) -> list[Any]:
        return list(self._rows)

    def __next__(self) -> Any:
        return next(self._rows)

    def _run(self, statement: Callable[..., object], arguments: tuple) -> "_Cursor":
        statement(*arguments)
        self._rows = iter(super().fetchall())
        return self

"""A user id that belongs to one student's process, and to nothing else on the machine."""

import contextlib
import os
import pwd
import random
import socket
from collections.abc import Iterator
from pathlib import Path

from holdout.runner.confine import syscalls

# Ids that no distribution gives out. A container may have only the first 65,536.
_UNUSED = (range(0x7000_0000, 0x7FFE_0000), range(60578, 61184))
_TRIES = 100


def claim() -> tuple[int, socket.socket]:
    """An id, and the socket whose name reserves it until that is closed."""
    if not (ids := next(filter(_exist, _UNUSED), None)):
        raise OSError("there are no user ids to spare")
    reservation = socket.socket(socket.AF_UNIX)
    # By chance, since other containers' processes would count to the same id's limit.
    for user in random.SystemRandom().sample(ids, _TRIES):
        if not _has_a_name(user):
            with contextlib.suppress(OSError):
                reservation.bind(f"\0holdout-user-{user}")
                return user, reservation
    reservation.close()
    raise OSError("every spare user id is taken")


def become(user: int, folder: str) -> None:
    """For good, and as the owner of all that is in the folder."""
    try:
        for parent, folders, files in os.walk(folder):
            for name in (".", *folders, *files):
                os.lchown(os.path.join(parent, name), user, user)
        os.setgroups([])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)
    except PermissionError as error:
        raise PermissionError("root may not change owners, groups or users") from error
    syscalls.allow_inspection()


@contextlib.contextmanager
def looking_as(user: int | None) -> Iterator[None]:
    """In most containers, root sees a process's open files and memory only as its user."""
    _use_for_files(user)
    try:
        yield
    finally:
        _use_for_files(user and 0)


def _use_for_files(user: int | None) -> None:
    if user is not None:
        with contextlib.suppress(OSError):  # gVisor has neither call, and shows them anyway.
            syscalls.invoke("setfsgid", user)  # Each changes only the calling thread.
            syscalls.invoke("setfsuid", user)


def _exist(ids: range) -> bool:
    """Whether this user namespace has them, for users and for groups."""

    def are_in(table: Path) -> bool:
        rows = (map(int, line.split()) for line in table.read_bytes().splitlines())
        return any(first <= ids.start and ids.stop <= first + count for first, _, count in rows)

    return all(map(are_in, Path("/proc/self").glob("[ug]id_map")))


def _has_a_name(user: int) -> bool:
    try:
        return bool(pwd.getpwuid(user))
    except KeyError:
        return False

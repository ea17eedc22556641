"""Lets `multiprocessing` work without named sockets, or /dev/shm, which everyone would share."""

import _multiprocessing
import _posixshmem
import ctypes
import mmap
import multiprocessing
import os
import socket
from multiprocessing import connection, context, heap, managers
from typing import Any

_pages: list[mmap.mmap] = []
_doors: dict[str, tuple[socket.socket, socket.socket]] = {}  # By the address of a manager.


def keep_multiprocessing_inside(folder: str, processes: int) -> None:
    vars(heap)["Arena"]._dir_candidates = []  # `Value` and `Array` then use the scratch folder.
    _use_unnamed_semaphores()
    # Only a fork inherits those, and the doors.
    contexts = vars(context)["_concrete_contexts"]
    contexts.update(dict.fromkeys(contexts, contexts["fork"]))
    vars(context)["_default_context"]._default_context = contexts["fork"]
    multiprocessing.set_start_method(None, force=True)
    vars(managers)["listener_client"]["pickle"] = _Listener, _connect
    start = managers.BaseManager.start

    def start_with_door(manager: Any, *args: Any, **kwargs: Any) -> None:
        manager._address = f"manager-{os.getpid()}-{len(_doors)}"
        _doors[manager._address] = socket.socketpair()
        start(manager, *args, **kwargs)

    vars(_posixshmem).update(
        shm_open=lambda name, flags, mode=0o600: os.open(folder + name, flags, mode),
        shm_unlink=lambda name: os.unlink(folder + name),
    )
    managers.BaseManager.start = start_with_door  # type: ignore[method-assign,assignment]
    # A pool with a process for each core of a large machine would pass the limit.
    cores = max(1, min(os.cpu_count() or 1, processes // 4))
    vars(os).update(
        {name: lambda: cores for name in {"cpu_count", "process_cpu_count"} & {*dir(os)}}
    )


def _use_unnamed_semaphores() -> None:
    """Named ones are files in /dev/shm. Forks can share an unnamed one in anonymous memory."""
    named = _multiprocessing.SemLock

    def unnamed(kind: int, value: int, maximum: int, name: str, unlink: bool) -> Any:
        _pages.append(mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(_pages[-1]))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)
        return named._rebuild(address, kind, maximum, None)

    unnamed.SEM_VALUE_MAX = named.SEM_VALUE_MAX  # type: ignore[attr-defined]
    _multiprocessing.SemLock = unnamed


class _Listener:
    """Each client passes one end of a new pair of sockets through the door."""

    def __init__(self, address: str, **_: Any) -> None:
        self.address = address

    def accept(self) -> connection.Connection:
        return connection.Connection(socket.recv_fds(_doors[self.address][0], 1, 1)[1][0])


def _connect(address: str, authkey: bytes) -> connection.Connection:
    ours, theirs = connection.Pipe()
    with theirs:
        socket.send_fds(_doors[address][1], [b"."], [theirs.fileno()])
    connection.answer_challenge(ours, authkey)
    connection.deliver_challenge(ours, authkey)
    return ours

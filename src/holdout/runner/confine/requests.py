"""Answers the calls that seccomp holds back, since only a view from outside can judge them."""

import contextlib
import errno
import fcntl
import os
import struct
from collections.abc import Callable

from holdout.runner.confine import scratch
from holdout.runner.confine.syscalls import CHMODS, KILL, SIGNALS

# From linux/seccomp.h.
_RECEIVE, _RESPOND, _REQUEST_SIZE, _CONTINUE = 0xC0502100, 0xC0182101, 80, 1
_CALL_AND_ARGUMENT = struct.Struct("16xi12xi")


def answer(requests: int, group: int, folder: str, may_start: Callable[[], bool]) -> None:
    """Make files runnable, pass a signal within the group, or let a process or thread start."""
    request = bytearray(_REQUEST_SIZE)
    with contextlib.suppress(FileNotFoundError, InterruptedError):  # The caller gave up.
        fcntl.ioctl(requests, _RECEIVE, request)
        call, target = _CALL_AND_ARGUMENT.unpack_from(request)
        error = 0
        if call in CHMODS:
            scratch.make_runnable(folder)
        elif call in SIGNALS:
            error = _refusal(target, group, to_a_group=call == KILL and target <= 0)
        elif not may_start():
            return
        flags = 0 if error or call in CHMODS else _CONTINUE
        fcntl.ioctl(requests, _RESPOND, request[:8] + struct.pack("qiI", 0, -error, flags))


def _refusal(target: int, group: int, to_a_group: bool) -> int:
    """The error that Landlock's own scoping would give, or 0."""
    try:
        if not to_a_group:
            return 0 if os.getpgid(target) == group else errno.EPERM
        if target in (0, -group):
            return 0
        os.kill(target, 0)  # Sends nothing, and tells whether there is such a group.
    except OSError as error:
        return error.errno or errno.EPERM
    return errno.EPERM

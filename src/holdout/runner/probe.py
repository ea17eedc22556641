"""Finds how this machine can confine, by confining a process in each way until one holds.

It prints that way, or exits with the cause of each failure.
"""

import contextlib
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn

import landlockpy
import psutil

from holdout.runner.confine.method import SIGNALS_SCOPED_SINCE, Confinement, Method
from holdout.runner.confine.readable import DEVICES, Readable
from holdout.runner.protocol.limits import Limits

try:
    from holdout.runner.confine import enter, roots
    from holdout.runner.confine.lender import Lender
    from holdout.runner.confine.supervisor import Supervisor
except RuntimeError:
    sys.exit("libseccomp is not installed")

_LIMITS = Limits(60, 60, memory_mb=1024, processes=16, disk_mb=1, output_mb=1)
_LIBRARIES = (os.__file__, psutil.__file__)
_READY, _HELD = b".", b"held"
_NAMES = {"landlock": "Landlock", "mounts": "a user in mounts", "mirror": "a user in a mirror"}


def main() -> None:
    causes: dict[str, str] = {}
    for method in _ways(causes):
        try:
            try_out(method)
        except OSError as error:
            causes[method.kind] = f"{_NAMES[method.kind]} failed ({error})"
        else:
            return print(method)
    sys.exit("; ".join(causes.values()))


def _ways(causes: dict[str, str]) -> Iterator[Method]:
    """The best first. Why one is not tried goes into `causes`."""
    try:
        abi = landlockpy.abi_version()
    except OSError:  # A container's filter may refuse even the question.
        abi = 0
    if abi:
        yield Method("landlock", abi)
    else:
        causes["landlock"] = "the kernel has no Landlock"
    if abi >= SIGNALS_SCOPED_SINCE:  # Some of RHEL's kernels claim that, and then refuse it.
        yield Method("landlock", SIGNALS_SCOPED_SINCE - 1)
    if os.geteuid() == 0:
        yield from (Method("mounts"), Method("mirror"))
    else:
        causes["root"] = "only root can give each student a user of their own instead"


def try_out(method: Method) -> None:
    """Raises OSError with what went wrong."""
    with tempfile.TemporaryDirectory(prefix="holdout-") as home, contextlib.ExitStack() as undo:
        home = os.path.realpath(home)
        os.chmod(home, 0o711)
        (folder := Path(home, "own")).mkdir()
        (outside := Path(home, "outside")).touch()
        outside.chmod(0o666)
        undo.callback(roots.clear, method, home)
        # A whole mirror takes long to make, and has the right permissions by its making.
        if method.kind == "mirror":
            undo.enter_context(
                Lender(method, home).lending(os.getpid(), Readable.of(_LIBRARIES), ())
            )
        supervisor = Supervisor(Confinement(str(folder), (), _LIMITS, method), home)
        undo.callback(supervisor.release)
        ours, theirs = map(undo.enter_context, socket.socketpair(type=socket.SOCK_SEQPACKET))
        if not (pid := os.fork()):
            ours.close()
            _be_the_student(theirs, supervisor.where, home, outside)
        theirs.close()
        undo.callback(roots.clear, method, home, pid)
        undo.callback(os.waitpid, pid, 0)
        undo.callback(ours.close)  # That ends it, even if we may not.
        word, requests, _, _ = socket.recv_fds(ours, 1000, 1)
        if word == _READY:
            supervisor.watch(pid, requests)
            word = ours.recv(1000)
        if word != _HELD:
            raise OSError(word.decode() or "the process ended at once")
        Path(supervisor.where.outer_folder, "written").read_bytes()
        try:
            os.kill(pid, signal.SIGKILL)
        except PermissionError:
            raise OSError("root may not end other users' processes") from None


def _be_the_student(
    parent: socket.socket, where: Confinement, home: str, outside: Path
) -> NoReturn:
    try:
        os.setsid()
        socket.send_fds(parent, [_READY], enter.confine(where, home))
        _test_the_guards(where.folder, outside)
        parent.send(_HELD)
        parent.recv(1)
    except Exception as error:
        parent.send(str(error).encode(errors="replace"))
    finally:
        os._exit(0)


def _test_the_guards(folder: str, outside: Path) -> None:
    for path in (*_LIBRARIES, *DEVICES):
        open(path, "rb").close()
    os.close(os.open(f"{folder}/written", os.O_CREAT | os.O_WRONLY, 0o600))
    os.waitpid(os.fork() or os._exit(0), 0)
    forbidden: dict[str, Callable[[], object]] = {
        "read a file outside": outside.read_bytes,
        "write a file outside": lambda: outside.write_bytes(b""),
        "open a socket": socket.socket,
        "signal another process": lambda: os.kill(os.getppid(), 0),
    }
    for deed, attempt in forbidden.items():
        with contextlib.suppress(OSError):
            attempt()
            raise RuntimeError(f"the process could still {deed}")


if __name__ == "__main__":
    main()

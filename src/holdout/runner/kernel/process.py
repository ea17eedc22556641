"""The student's process: it shuts itself in, then runs cells and answers the judge's questions.

Students' code can change anything here, so the judge believes none of it.
"""

import builtins
import contextlib
import contextvars
import functools
import getpass
import io
import os
import pickle
import pwd
import signal
import socket
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
from joblib.parallel import SequentialBackend

from holdout.runner.cache.reuse import Reuse
from holdout.runner.confine.method import Confinement
from holdout.runner.kernel import commands
from holdout.runner.kernel.authorship import Authorship
from holdout.runner.kernel.parallel import keep_multiprocessing_inside
from holdout.runner.kernel.replies import Replies
from holdout.runner.kernel.shell import NotebookShell, new_event_loop, refuse_input
from holdout.runner.protocol import objects, wire
from holdout.runner.protocol.channel import Channel
from holdout.runner.protocol.seeds import seed_everything

READY = b"."
_LONGEST_MESSAGE = 1000


@dataclass(frozen=True)
class Setup:
    where: Confinement | None
    folder: str
    work: str  # The lab's folder, inside `folder`.
    course_files: frozenset[str]
    seed: int
    reused: tuple[str, ...]
    records: bool


def serve(connection: socket.socket) -> None:
    channel = Channel(connection)
    setup: Setup = pickle.loads(channel.receive())
    try:
        requests = _shut_in(setup.where) if setup.where else []
        _move_in(Path(setup.folder), setup.work)
        kernel = _Kernel(channel, setup)
    except Exception as error:
        connection.sendall(f"{type(error).__name__}: {error}".encode(errors="replace"))
        return
    socket.send_fds(connection, [READY], requests)
    for descriptor in requests:
        os.close(descriptor)
    kernel.serve()


def use_one_core() -> None:
    """The other cores are busy with other students, so any `n_jobs` means one."""
    for backend in ("loky", "multiprocessing", "threading"):
        joblib.register_parallel_backend(backend, SequentialBackend)


def _move_in(folder: Path, work: str) -> None:
    os.chdir(work)
    sys.path.append(work)  # Still found after a change of folder.
    sys.path.append("")
    tempfile.tempdir = str(folder)
    os.environ.update(dict.fromkeys(("HOME", "TMPDIR", "MPLCONFIGDIR"), str(folder)), PWD=work)
    for descriptor in (1, 2):
        with tempfile.TemporaryFile("a+b") as file:
            os.dup2(file.fileno(), descriptor)


def _shut_in(where: Confinement) -> list[int]:
    from holdout.runner.confine.enter import confine  # It needs libseccomp.

    requests = confine(where, os.environ["HOME"])
    commands.write_stand_ins(stand_ins := Path(where.folder, ".commands"))
    os.environ["PATH"] = f"{stand_ins}{os.pathsep}{os.environ['PATH']}"
    keep_multiprocessing_inside(where.folder, where.limits.processes)
    # The list of users is out of reach.
    user = (os.environ["USER"], "x", os.getuid(), os.getgid(), "", where.folder, "/bin/sh")
    vars(pwd)["getpwuid"] = lambda uid: pwd.struct_passwd(user)
    vars(os)["getlogin"] = getpass.getuser
    return requests


class _Kernel:
    def __init__(self, channel: Channel, setup: Setup) -> None:
        self._channel, self._setup, self._pid = channel, setup, os.getpid()
        self._speaking = threading.RLock()
        self._loop = new_event_loop()
        self._context = contextvars.copy_context()  # `decimal` and NumPy keep options in it.
        self._shell: NotebookShell = NotebookShell.instance()
        self._replies = Replies(self._shell, self._send, setup.seed)
        self._is_test: dict[int, bool | None] = {}  # By cell, as Authorship wants it.
        self._authorship = Authorship(self._is_tests_code)
        self._shell.connect(self._publish)
        builtins.input = getpass.getpass = refuse_input
        use_one_core()
        keep = self._keep if setup.records else None
        Reuse(self._look_up, keep).intercept(setup.reused)
        seed_everything(setup.seed)  # Last, since an import may draw random numbers.

    def serve(self) -> None:
        while True:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # It may come just after we finish.
            request = self._channel.receive()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self._answer(request)

    def _answer(self, request: bytes, nested: bool = False) -> None:
        try:
            method, *arguments = self._read(request)
            do: Any = self._run if method == "run" else getattr(self._replies, method)
            if method != "run" and not nested:
                do = functools.partial(self._context.run, do)
            reply = self._pack("value", do(*arguments))
        except BaseException as error:
            reply = self._pack("error", self._describe(error))
        if os.getpid() != self._pid:
            os._exit(0)  # A fork of the student's fell off the end of its cell.
        self._forward_raw_output()
        with self._speaking:
            self._channel.send(reply)

    def _run(self, source: str, index: int, count: int, is_test: bool | None, held: list) -> None:
        self._replies.forget_all_but(held)
        self._replies.begin_step(index)
        self._is_test[index] = is_test
        self._authorship.begin_cell(bool(is_test))
        running = self._shell.run_in_loop(source, index, count)
        task = self._loop.create_task(running, context=self._context)
        try:
            self._loop.run_until_complete(task).raise_error()
        finally:
            task.cancel()

    def _read(self, request: bytes) -> Any:
        try:
            return _RequestReader(request, self._resolve).load()
        except (AttributeError, ImportError):
            raise wire.CannotCross("its class is the test's own") from None

    def _resolve(self, number: int) -> Any:
        """The student's own object or, for a negative number, a function of the test's."""
        if number >= 0:
            return self._replies.referred[number]

        def from_the_test(*args: Any, **kwargs: Any) -> Any:
            with self._speaking:
                self._send("call", number, args, kwargs)
                while request := self._channel.receive():  # It may call the student's in turn.
                    self._answer(request, nested=True)
                value, error = self._read(self._channel.receive())
            if error:
                raise error
            return value

        return from_the_test

    def _is_tests_code(self, file: str) -> bool | None:
        if (cell := self._shell.compile.cells.get(file)) is not None:
            return self._is_test.get(cell)
        name = file.removeprefix(self._setup.work + os.sep)
        return False if name != file and name not in self._setup.course_files else None

    def _publish(self, kind: str, content: dict[str, Any]) -> None:
        if kind == "stream" and content["name"] == "stderr":
            content["by_test"] = self._authorship.test_is_speaking()
        self._send("output", kind, content)

    def _describe(self, error: BaseException) -> tuple[Any, ...]:
        """Its classes, its message, the deepest line of a cell that it passed, and itself."""
        cells = self._shell.compile.cells
        frames = traceback.extract_tb(error.__traceback__)
        places = [(frame.filename, frame.lineno, frame.line) for frame in frames]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno, (error.text or "").strip()))
        own = [(cells[file], number, line) for file, number, line in places if file in cells]
        message = ""
        with contextlib.suppress(Exception):
            message = str(error.msg if isinstance(error, SyntaxError) else error)[:_LONGEST_MESSAGE]
        itself = None if isinstance(error, MemoryError) else error  # Its frames hold the memory.
        return objects.bases(type(error)), message, own[-1] if own else None, itself

    def _forward_raw_output(self) -> None:
        """What C libraries and child processes wrote."""
        for name, descriptor in (("stdout", 1), ("stderr", 2)):
            with contextlib.suppress(OSError):
                if os.fstat(descriptor).st_size:
                    text = os.pread(descriptor, wire.MESSAGE_LIMIT // 4, 0).decode(errors="replace")
                    os.ftruncate(descriptor, 0)
                    self._publish("stream", {"name": name, "text": text})

    def _look_up(self, key: str) -> bytes | None:
        if os.getpid() != self._pid:  # A fork must not speak on its parent's channel.
            return None
        with self._speaking, _uninterrupted():
            self._send("look up", key)
            return self._channel.receive() or None

    def _keep(self, key: str, record: bytes) -> None:
        if os.getpid() == self._pid:
            self._send("keep", key, record)

    def _pack(self, *message: Any) -> bytes:
        try:
            packed = wire.pack(message, self._replies.refer)
        except RecursionError:
            raise wire.CannotCross("it holds itself, or is nested too deeply") from None
        if len(packed) <= wire.MESSAGE_LIMIT:
            return packed
        if message[0] in ("value", "changed", "call"):
            raise wire.CannotCross(f"it is over the limit of {wire.MESSAGE_LIMIT >> 20} MB")
        return wire.pack(("too large",), id)

    def _send(self, *message: Any) -> None:
        packed = self._pack(*message)
        with self._speaking:
            self._channel.send(packed)


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """A time limit waits for the judge's reply, which would otherwise pass for its next request."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    interrupts: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if interrupts:
            signal.raise_signal(signal.SIGINT)


class _RequestReader(pickle.Unpickler):
    def __init__(self, request: bytes, resolve: Callable[[int], Any]) -> None:
        super().__init__(io.BytesIO(request))
        self._resolve = resolve

    def persistent_load(self, number: int) -> Any:
        return self._resolve(number)

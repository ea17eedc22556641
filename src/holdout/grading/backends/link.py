"""One run of the command that starts a worker, from its greeting to its end."""

import contextlib
import itertools
import queue
import shlex
import subprocess
import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import IO, Any

from holdout.errors import HoldoutError
from holdout.grading.backends.messages import GREETING, decode, encode, read_messages, write_message

_SILENT_SECONDS = 120  # A worker has a pulse, so after this the network or its machine is gone.
_PARTING_SECONDS = 10
_LINES_OF_BANNER, _LONGEST_LINE = 1000, 4096


class Lost(Exception):
    """The worker ended, or fell silent, before it answered."""


class Link:
    """Safe to share between threads. The command's standard error is ours, for its messages."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        try:
            self._process = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        except OSError as error:
            raise HoldoutError(f"`{shlex.join(command)}` cannot start: {error.strerror}.") from None
        self.lost = threading.Event()
        self._greeting: Future[bytes] = Future()
        self._waiting = {-1: self._greeting}
        self._numbers, self._changing = itertools.count(1), threading.Lock()
        self._outbox: queue.SimpleQueue[tuple[int, bytes] | None] = queue.SimpleQueue()
        self._silent = 0
        threading.Thread(target=self._write, args=[self._process.stdin], daemon=True).start()
        threading.Thread(target=self._read, args=[self._process.stdout], daemon=True).start()

    def version(self) -> str:
        """Of the worker's Holdout. It waits as long as a password or a cluster's queue takes."""
        return _awaited(self._greeting).decode(errors="replace").strip()

    def ask(self, verb: str, *arguments: Any, returns: Any) -> Any:
        request, answer = encode([verb, arguments]), Future[bytes]()
        with self._changing:
            if self.lost.is_set():
                raise Lost
            self._waiting[number := next(self._numbers)] = answer
        self._outbox.put((number, request))
        content = _awaited(answer)
        try:
            failure, value = decode(content, tuple[str | None, returns | None])
        except Exception as error:
            raise HoldoutError("the worker's answer cannot be read") from error
        if failure is not None:
            raise HoldoutError(failure)
        return value

    def close(self) -> int:
        """Returns the command's exit code."""
        self._lose()
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self._process.wait(_PARTING_SECONDS)
        self._process.kill()
        return self._process.wait()

    def _write(self, stream: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stream:
            while message := self._outbox.get():
                write_message(stream, *message)
        self._lose()

    def _read(self, stream: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stream:
            if version := _after_greeting(stream):
                self._deliver(-1, version)
                threading.Thread(target=self._watch, daemon=True).start()
                for number, content in read_messages(stream, self._hear):
                    self._deliver(number, content)
        self._lose()

    def _deliver(self, number: int, content: bytes) -> None:
        with self._changing:
            if answer := self._waiting.pop(number, None):
                answer.set_result(content)

    def _hear(self) -> None:
        self._silent = 0

    def _watch(self) -> None:
        # Counted, not read from a clock, so that a laptop's sleep is not taken for silence.
        while self._silent < _SILENT_SECONDS and not self.lost.wait(1):
            self._silent += 1
        self._lose()

    def _lose(self) -> None:
        self._outbox.put(None)  # A worker ends when its input does.
        with self._changing:
            self.lost.set()
            while self._waiting:
                self._waiting.popitem()[1].set_exception(Lost())


def _awaited(answer: Future[bytes]) -> bytes:
    while not wait([answer], timeout=1).done:
        pass  # On Windows, Ctrl-C is noticed only between waits.
    return answer.result()


def _after_greeting(stream: IO[bytes]) -> bytes:
    """A login script may print lines before it."""
    lines = itertools.islice(iter(lambda: stream.readline(_LONGEST_LINE), b""), _LINES_OF_BANNER)
    return next((line.partition(GREETING)[2] for line in lines if GREETING in line), b"")

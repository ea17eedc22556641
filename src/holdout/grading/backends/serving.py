"""`holdout worker`: takes requests on standard input, and answers them on standard output."""

import contextlib
import inspect
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, NoReturn

from holdout.course import Result, Work, users_mistake
from holdout.grading.backends.local import LocalBackend
from holdout.grading.backends.messages import (
    GREETING,
    PULSE,
    as_type,
    decode,
    encode,
    read_messages,
    write_message,
)
from holdout.grading.backends.versions import installed_versions
from holdout.grading.running import Notebooks
from holdout.grading.task import Recording, Task
from holdout.version import own_version

_PULSE_SECONDS = 5


def serve() -> NoReturn:
    """Until its input closes, which it does however the other end stops."""
    with open(os.dup(0), "rb") as requests:
        answers = _Answers(open(os.dup(1), "wb"))  # noqa: SIM115
        os.dup2(2, 1)  # Whatever a library prints must not pass for an answer.
        with (
            contextlib.closing(_Service(answers)) as service,
            contextlib.suppress(KeyboardInterrupt),
        ):
            for number, content in read_messages(requests):
                service.take(number, content)
    os._exit(0)  # A thread may be in the middle of a job that nobody waits for.


class _Answers:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._writing, self._ended = stream, threading.Lock(), threading.Event()
        stream.write(GREETING + own_version().encode() + b"\n")
        stream.flush()
        threading.Thread(target=self._pulse, daemon=True).start()

    def send(self, number: int, content: bytes) -> None:
        with self._writing, contextlib.suppress(OSError):  # Then the input closes too.
            if not self._ended.is_set():
                write_message(self._stream, number, content)

    def end(self) -> None:
        self._ended.set()

    def _pulse(self) -> None:
        while not self._ended.wait(_PULSE_SECONDS):
            self.send(PULSE, b"")


class _Service:
    """A request is a verb and its arguments. An answer is why it failed, or None, and a value."""

    def __init__(self, answers: _Answers) -> None:
        self._answers = answers
        self._threads = ThreadPoolExecutor(1)
        self._local: LocalBackend | None = None

    def take(self, number: int, request: bytes) -> None:
        self._threads.submit(self._answer, number, request)

    def close(self) -> None:
        self._answers.end()  # First, so that a job that is cut short is repeated, not failed.
        if self._local:
            self._local.close()

    def _answer(self, number: int, request: bytes) -> None:
        try:
            verb, arguments = decode(request, tuple[str, list[Any]])
            method = getattr(self, f"on_{verb}")
            kinds = (each.annotation for each in inspect.signature(method).parameters.values())
            answer = encode([None, method(*map(as_type, arguments, kinds))])
        except Exception as error:
            answer = encode([users_mistake(error) or f"{type(error).__name__}: {error}", None])
        self._answers.send(number, answer)

    def on_versions(self, packages: list[str]) -> dict[str, str | None]:
        return installed_versions(packages)

    def on_open(self, task: Task, cores: int) -> int:
        """Returns how many jobs it runs at once."""
        self._local = LocalBackend(task, cores)
        self._local.prepare()
        self._threads = ThreadPoolExecutor(self._local.cores)
        return self._local.cores

    def on_grade(self, job: Work) -> Result:
        assert self._local
        return self._local.grade(job)

    def on_newer_recording(self, key: str) -> Recording | None:
        assert self._local
        return self._local.newer_recording(key)

    def on_run(self, notebooks: Notebooks) -> Notebooks:
        assert self._local
        return self._local.run(notebooks)


if __name__ == "__main__":
    serve()

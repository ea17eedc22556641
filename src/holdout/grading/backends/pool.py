"""Runs jobs side by side, by default on this machine's cores."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import TypeVar

from holdout.course import Course, Result, Work
from holdout.grading.backends.local import LocalBackend
from holdout.grading.backends.selection import Backend, open_backend
from holdout.grading.recording_cache import keep_recording, with_kept_recording
from holdout.grading.task import Task, require_consent_to_run_unconfined

Key = TypeVar("Key")


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Work], Future[Result]]
    size: int

    def map(
        self, make_job: Callable[[Key], Work], items: Iterable[Key]
    ) -> Iterator[tuple[Key, Future[Result]]]:
        """In the order of finishing. Few jobs exist at once, so memory stays flat."""
        waiting = iter(items)
        running: dict[Future[Result], Key] = {}
        while True:
            for item in itertools.islice(waiting, self.size + 1 - len(running)):
                running[self._start(make_job, item)] = item
            if not running:
                return
            # On Windows, Ctrl-C cannot end a wait that has no time limit.
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future

    def _start(self, make_job: Callable[[Key], Work], item: Key) -> Future[Result]:
        try:
            return self.submit(make_job(item))
        except Exception as error:
            failed: Future[Result] = Future()
            failed.set_exception(error)
            return failed


@contextlib.contextmanager
def open_pool(course: Course, task: Task) -> Iterator[Pool]:
    """Wherever the course's settings send grading."""
    require_consent_to_run_unconfined(task)
    task = with_kept_recording(course, task)
    with open_backend(course, task) as backend, threads_for(backend) as threads:
        keep_recording(course, task, backend)
        yield Pool(lambda job: threads.submit(backend.grade, job), _at_once(backend))


@contextlib.contextmanager
def threads_for(backend: Backend) -> Iterator[ThreadPoolExecutor]:
    """They only wait: the work is in other processes, and ends when the place closes."""
    threads = ThreadPoolExecutor(_at_once(backend))
    try:
        yield threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _at_once(backend: Backend) -> int:
    """Elsewhere, each core's next job travels while it works."""
    return backend.cores if isinstance(backend, LocalBackend) else 2 * backend.cores

"""Runs jobs side by side, by default on this machine's cores."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import TypeVar

from holdout.engine.job import Job, Result, Task, grade
from holdout.engine.server import Server

Item = TypeVar("Item")


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Job], Future[Result]]
    size: int

    def map(
        self, make_job: Callable[[Item], Job], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Future[Result]]]:
        """In the order of finishing. Few jobs exist at once, so memory stays flat."""
        waiting = iter(items)
        running: dict[Future[Result], Item] = {}
        while True:
            for item in itertools.islice(waiting, self.size + 1 - len(running)):
                running[self._start(make_job, item)] = item
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future

    def _start(self, make_job: Callable[[Item], Job], item: Item) -> Future[Result]:
        try:
            return self.submit(make_job(item))
        except Exception as error:
            failed: Future[Result] = Future()
            failed.set_exception(error)
            return failed


def usable_cores() -> int:
    from joblib import cpu_count  # It knows of affinity and containers' quotas, but loads numpy.

    return cpu_count()


@contextlib.contextmanager
def local_pool(task: Task, server: Server, size: int) -> Iterator[Pool]:
    threads = ThreadPoolExecutor(size)  # They only wait: the work is in the server's forks.
    try:
        yield Pool(lambda job: threads.submit(grade, job, task, server), size)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)

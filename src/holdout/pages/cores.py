"""Shares the writing of a class's pages among this machine's cores."""

import gc
import multiprocessing
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from holdout.grading.backends.local import usable_cores

Done = TypeVar("Done")
_FEWEST = 25  # Pages for each process. Fewer are written before it has warmed up.
_work: list[Callable[[str], Any]] = []  # In a fork, what it is to do.


def on_all_cores(work: Callable[[str], Done], students: Sequence[str]) -> list[Done]:
    """The result of `work` for each student. It must not use the gradebook.

    The processes are forks, which have the lab at hand. Starting new ones would cost more than
    it saves, so other systems than Linux use this process alone.
    """
    most = len(students) // _FEWEST if sys.platform == "linux" else 1
    if most < 2 or (cores := min(most, usable_cores())) < 2:
        return list(map(work, students))
    forks = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(cores, forks, initializer=_take, initargs=(work,)) as pool:
        return list(pool.map(_do, students, chunksize=_FEWEST))


def _take(work: Callable[[str], Any]) -> None:
    gc.freeze()  # Or each collection would walk, and so copy, all that the fork inherited.
    _work.append(work)


def _do(student: str) -> Any:
    return _work[0](student)

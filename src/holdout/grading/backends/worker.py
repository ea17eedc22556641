"""Sends jobs to a worker, and starts it again if it dies."""

import contextlib
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holdout.course import Result, Work
from holdout.errors import HoldoutError
from holdout.grading.backends.link import Link, Lost
from holdout.grading.backends.versions import refuse_other_holdout, refuse_other_libraries
from holdout.grading.running import Notebooks
from holdout.grading.task import Recording, Task

_REPEATS = 2


@dataclass(frozen=True)
class Command:
    """What starts a worker."""

    words: Sequence[str]
    folder: Path
    name: str  # As it begins a sentence.
    there: str = "there"  # Where the user would install what it lacks.


class Worker:
    """Safe to share between threads. `versions` are those of the packages that it must have."""

    def __init__(
        self, command: Command, versions: Mapping[str, str], task: Task, cores: int
    ) -> None:
        self.cores = cores
        self._command, self._versions = command, versions
        self._task = task
        self._starting, self._repeating = threading.Lock(), threading.Lock()
        self._gone: str | None = None  # Why there will be no other.
        self._link = Link(command.words, command.folder)

    def prepare(self) -> None:
        try:
            self._refuse_other_versions()
            self.cores = self._link.ask("open", self._task, self.cores, returns=int)
        except Lost:
            raise HoldoutError(
                f"{self._command.name} ended with exit code {self._link.close()} before it took "
                "any work. If it said why, that is above."
            ) from None
        except HoldoutError as error:
            raise HoldoutError(f"{self._command.name} cannot grade. {error}") from None

    def grade(self, job: Work) -> Result:
        result = self._ask("grade", job, Result)
        # These name files that we are about to write.
        outside = any(path.anchor or ".." in path.parts for path in map(Path, result.files))
        if outside or not result.notebooks.keys() <= set(self._task.notebooks):
            raise HoldoutError("the worker's answer names a file that is not the submission's")
        return result

    def run(self, notebooks: Notebooks) -> Notebooks:
        return self._ask("run", notebooks, Notebooks)

    def newer_recording(self, key: str) -> Recording | None:
        return self._ask("newer_recording", key, Recording)

    def close(self) -> None:
        self._gone = "grading was stopped"
        self._link.close()

    def _ask(self, verb: str, argument: Any, returns: Any) -> Any:
        with contextlib.suppress(Lost):
            return self._living().ask(verb, argument, returns=returns)
        with self._repeating:  # One at a time, so that a job that kills workers fails alone.
            for _ in range(_REPEATS):
                with contextlib.suppress(Lost):
                    return self._living().ask(verb, argument, returns=returns)
        raise HoldoutError(f"the worker died each of the {_REPEATS + 1} times that it ran this")

    def _living(self) -> Link:
        with self._starting:
            if self._link.lost.is_set():
                self._link.close()
                self._start_again()
            if self._gone:
                self._link.close()
                raise HoldoutError(self._gone)
            return self._link

    def _start_again(self) -> None:
        try:
            if not self._gone:
                self._link = Link(self._command.words, self._command.folder)
            if not self._gone:  # `close` may have come too early for this link.
                self.prepare()
        except HoldoutError as error:
            self._gone = f"the worker died, and did not start again. {error}"

    def _refuse_other_versions(self) -> None:
        refuse_other_holdout(self._link.version())
        found = self._link.ask("versions", list(self._versions), returns=dict[str, str | None])
        refuse_other_libraries(found, self._versions, self._command.there)

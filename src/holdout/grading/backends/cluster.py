"""Runs jobs on Dask. Workers need Holdout and the labs' libraries, but no file of the course."""

import contextlib
import sys
import threading
import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from holdout.course import Result, Work
from holdout.errors import HoldoutError
from holdout.grading.backends.local import LocalBackend
from holdout.grading.backends.versions import (
    Needs,
    installed_versions,
    libraries_of,
    refuse_other_holdout,
    refuse_other_libraries,
)
from holdout.grading.running import Notebooks
from holdout.grading.task import Recording, Task
from holdout.version import own_version

try:
    from distributed import Client, Worker, WorkerPlugin, get_worker
except ImportError:
    raise HoldoutError('c.Holdout.scheduler needs Dask: pip install -e ".[cluster]"') from None

Versions = tuple[str, dict[str, str | None]]  # Holdout's, and each library's.
_PATIENCE_SECONDS = 30  # For workers that are starting, or starting again.


class Cluster:
    def __init__(self, address: str, task: Task) -> None:
        try:
            self._client = Client(address, set_as_default=False)
        except OSError as error:
            raise HoldoutError(f"No Dask scheduler answers at {address}.") from error
        self.cores = 0
        self._task, self._needed = task, Needs.of(libraries_of(task)).versions
        self._address, self._name = address, f"holdout-{uuid.uuid4().hex}"
        self._asking, self._deserted = threading.Lock(), False

    def prepare(self) -> None:
        cores = self._threads()
        self._refuse_other_versions()
        self._client.register_plugin(
            _TaskPlugin(self._task, cores, list(self._needed)), name=self._name
        )
        self.cores = cores

    def grade(self, job: Work) -> Result:
        return self._call(LocalBackend.grade, job)

    def run(self, notebooks: Notebooks) -> Notebooks:
        return self._call(LocalBackend.run, notebooks)

    def newer_recording(self, key: str) -> Recording | None:
        return self._call(LocalBackend.newer_recording, key)

    def close(self) -> None:
        with self._client:
            if self.cores:
                self._client.unregister_worker_plugin(self._name)

    def _call(self, method: Callable[[LocalBackend, Any], Any], argument: Any) -> Any:
        # In a partial, since Dask would look into a dict for tasks, and rebuild it.
        work = partial(_on_worker, self._name, method, argument)
        future = self._client.submit(work, pure=False)
        while True:
            with contextlib.suppress(TimeoutError):
                future.exception(timeout=0 if self._deserted else 2)
            if future.done():
                worker, versions, result = future.result()
                self._refuse(worker, versions)  # It may have joined since the batch began.
                return result
            self._threads()

    def _refuse_other_versions(self) -> None:
        try:
            found = self._client.run(_versions, list(self._needed))
        except (ImportError, AttributeError) as error:
            raise HoldoutError(
                f"A Dask worker has another Holdout, or none ({error}). Install the same on all."
            ) from None
        for worker, versions in found.items():
            self._refuse(worker, versions)

    def _refuse(self, worker: str, versions: Versions) -> None:
        try:
            refuse_other_holdout(versions[0])
            refuse_other_libraries(versions[1], self._needed)
        except HoldoutError as error:
            raise HoldoutError(f"The Dask worker at {worker} cannot grade. {error}") from None

    def _threads(self) -> int:
        """Of all its workers. Dask itself would wait for one for ever."""
        lack = f"The Dask scheduler at {self._address} has no workers."
        with self._asking:
            for second in range(0 if self._deserted else _PATIENCE_SECONDS):
                if threads := sum(self._client.nthreads().values()):
                    return threads
                if not second:
                    print(f"{lack} Waiting {_PATIENCE_SECONDS} s for one.", file=sys.stderr)
                time.sleep(1)
            self._deserted = True
        raise HoldoutError(f"{lack} Start one with `dask worker {self._address}`.")


class _TaskPlugin(WorkerPlugin):
    """Gives the task to every worker, also one that joins or restarts later."""

    def __init__(self, task: Task, cores: int, packages: list[str]) -> None:
        self._arguments, self._packages = (task, cores), packages

    def setup(self, worker: Worker) -> None:
        self.versions = _versions(self._packages)
        self.local = LocalBackend(*self._arguments)

    def teardown(self, worker: Worker) -> None:
        self.local.close()


def _versions(packages: list[str]) -> Versions:
    return own_version(), installed_versions(packages)


def _on_worker(
    name: str, method: Callable[[LocalBackend, Any], Any], argument: Any
) -> tuple[str, Versions, Any]:
    plugin = get_worker().plugins[name]
    assert isinstance(plugin, _TaskPlugin)
    return get_worker().address, plugin.versions, method(plugin.local, argument)

"""Runs a task's jobs on this machine. A worker, a container and a cluster each end in this."""

import dataclasses
import functools
import os
import threading
from pathlib import Path

from holdout.course import Result, Work
from holdout.errors import HoldoutError
from holdout.grading.job import grade
from holdout.grading.running import Notebooks, run_lab, with_recording
from holdout.grading.task import Recording, Task, with_bytecode


class LocalBackend:
    """Safe to share between threads."""

    def __init__(self, task: Task, cores: int) -> None:
        self._task, self._cores = task, cores
        self._server = task.server()
        self._preparing, self._prepared = threading.Lock(), False

    @functools.cached_property
    def cores(self) -> int:
        """Found while the server warms up."""
        return self._cores or usable_cores()

    def prepare(self) -> None:
        """Otherwise the first job does it."""
        with self._preparing:
            if self._task.execute and not self._prepared:
                self._task, self._prepared = self._made_ready(self._task), True

    def grade(self, job: Work) -> Result:
        self.prepare()
        return grade(job, self._task, self._server)

    def run(self, notebooks: Notebooks) -> Notebooks:
        """Returns them with their outputs."""
        self.prepare()
        run_lab(self._task, notebooks, self._server)
        return notebooks

    def newer_recording(self, key: str) -> Recording | None:
        """What the jobs share, if it is worth keeping and is not the one with that key."""
        self.prepare()
        recording = self._task.recording
        return recording if recording and recording.key not in ("", key) else None

    def close(self) -> None:
        self._server.close()

    def _made_ready(self, task: Task) -> Task:
        if absent := [folder for folder in task.plan.read_only if not os.path.exists(folder)]:
            raise HoldoutError(
                f"c.Holdout.read_only names {absent[0]}, which is not there. Copy it to that "
                "path on the server, or into an image for c.Holdout.container_base."
            )
        if task.in_kernel:
            return dataclasses.replace(task, recording=None)
        self._server.start()  # It warms up while we get ready.
        secrets = (*task.plan.secrets, str(Path.home()))  # The task may be another machine's.
        plan = dataclasses.replace(task.plan, secrets=secrets)
        task = with_bytecode(dataclasses.replace(task, plan=plan))
        return with_recording(task, self._server)


def usable_cores() -> int:
    from joblib import cpu_count  # It knows of affinity and containers' quotas, but loads numpy.

    return cpu_count()

"""Where jobs run: on this machine, behind a command, in a container, or on a cluster."""

import contextlib
from collections.abc import Iterator
from typing import Protocol

from holdout.course import Course, Result, Work
from holdout.errors import HoldoutError
from holdout.grading.backends import container
from holdout.grading.backends.local import LocalBackend
from holdout.grading.backends.versions import Needs, libraries_of
from holdout.grading.backends.worker import Command, Worker
from holdout.grading.running import Notebooks
from holdout.grading.task import Recording, Task
from holdout.runner.server import what_confinement_lacks


class Backend(Protocol):
    """`LocalBackend`, or a way to reach one."""

    @property
    def cores(self) -> int: ...

    def prepare(self) -> None: ...

    def grade(self, job: Work) -> Result: ...

    def run(self, notebooks: Notebooks) -> Notebooks: ...

    def newer_recording(self, key: str) -> Recording | None: ...

    def close(self) -> None: ...


@contextlib.contextmanager
def open_backend(course: Course, task: Task) -> Iterator[Backend]:
    """The one that the course's settings name, or else one that can confine."""
    with contextlib.closing(_backend(course, task)) as backend:
        backend.prepare()
        yield backend


def can_confine(course: Course) -> bool:
    """Whether `open_backend` has a way to."""
    if _named_backends(course) or not what_confinement_lacks():
        return True
    return course.settings.container is None and bool(container.running_engine())


def _backend(course: Course, task: Task) -> Backend:
    settings = course.settings
    if len(named := _named_backends(course)) > 1:
        raise HoldoutError(f"{' and '.join(named)} each say where to grade. Keep one of them.")
    needs_confining = task.plan.confine and not task.in_kernel and not named
    lack = what_confinement_lacks() if needs_confining else None
    if not task.execute or not (named or lack):
        return LocalBackend(task, settings.workers)
    if settings.scheduler:
        from holdout.grading.backends.cluster import Cluster  # Dask is an extra.

        return Cluster(settings.scheduler, task)
    libraries = libraries_of(task)
    if settings.worker:
        command = Command(settings.worker, course.root, "The worker in c.Holdout.worker")
    else:
        engine = _engine(course, lack)
        image = container.built_image(engine, settings.container_base, libraries)
        words, name = container.container_command(engine, image), f"{engine.title()}'s container"
        command = Command(words, course.root, name, "in an image for c.Holdout.container_base")
    return Worker(command, Needs.of(libraries).versions, task, settings.workers)


def _named_backends(course: Course) -> list[str]:
    names = ("worker", "container", "scheduler")
    return [f"c.Holdout.{name}" for name in names if getattr(course.settings, name)]


def _engine(course: Course, lack: str | None) -> str:
    setting = course.settings.container
    engines = [setting] if setting in container.ENGINES else container.ENGINES
    if setting is not False and (engine := container.running_engine(engines)):
        return engine
    if setting is False:
        remedy = "Remove `c.Holdout.container = False`"
    else:
        remedy = container.how_to_get_an_engine(engines)
    if not lack:
        raise HoldoutError(f"c.Holdout.container asks for a container. {remedy}.")
    raise HoldoutError(
        f"Students' code cannot be confined here: {lack}. {remedy}, and Holdout will grade in a "
        "container. Or name a Linux machine in `c.Holdout.worker`, or set "
        "`c.Holdout.confine = False` in nbgrader_config.py to run their code with your own rights."
    )

"""Keeps the service up to date with the course, which may be edited while marking goes on."""

import contextlib
import functools
from collections.abc import Callable, Iterable
from pathlib import Path

from holdout.course import CONFIG_FILE, Course, Standing, Standings, gradebook_file, imports_folder
from holdout.course.marking import GONE
from holdout.errors import HoldoutError
from holdout.review.service import ReviewService
from holdout.review.students import read_markable


class Reloader:
    def __init__(self, course: Course, lab: str) -> None:
        self._stamps = _lab_stamp(course, lab), _enrolment_stamp(course, lab)
        self._use(ReviewService(course, lab, read_markable(course, lab)))
        if not self._service.overview()["questions"]:
            self.close()
            raise HoldoutError(f"{lab} has nothing to mark yet. Run `holdout grade {lab}`.")

    def service(self) -> ReviewService:
        old = self._service
        stamps = _lab_stamp(old.course, old.lab), _enrolment_stamp(old.course, old.lab)
        if stamps != self._stamps:
            course = Course.load(old.course.root)
            markable = (
                old.markable if stamps[1] == self._stamps[1] else read_markable(course, old.lab)
            )
            self._use(ReviewService(course, old.lab, markable))
            self._stamps = stamps
            old.close()
        return self._service

    def standing(self, student: str) -> Standing:
        """Slow, so it is for another thread, and the next answer never waits for it."""
        if standing := self._standings().read(student).get(student):
            return standing
        raise HoldoutError(GONE)

    def close(self) -> None:
        self._service.close()

    def _use(self, service: ReviewService) -> None:
        self._service = service
        make = functools.partial(Standings, service.course, service.lab)
        self._standings: Callable[[], Standings] = functools.cache(make)


def _lab_stamp(course: Course, lab: str) -> object:
    """Changes with the lab, and when a backup replaces the gradebook."""
    paths = [path for step in ("source", "release") for path in course.folder(step, lab).rglob("*")]
    gradebook = gradebook_file(course.directory.db_url)
    return _times(paths), gradebook and gradebook.stat().st_ino


def _enrolment_stamp(course: Course, lab: str) -> object:
    """Changes with the settings, and with an import of groups or of who is excused."""
    return _times([course.root / CONFIG_FILE, imports_folder(course, lab)])


def _times(paths: Iterable[Path]) -> dict[Path, int]:
    times = {}
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            times[path] = path.stat().st_mtime_ns
    return times

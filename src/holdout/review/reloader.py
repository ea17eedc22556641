"""Keeps the services up to date with the course, which may be edited while marking goes on."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from holdout.course import CONFIG_FILE, Course, gradebook_file, imports_folder
from holdout.course.marking import Staff
from holdout.errors import HoldoutError
from holdout.review.service import ReviewService
from holdout.review.students import read_markable


class Unavailable(HoldoutError):
    """The course cannot be read just now. A page keeps its saves, and tries again."""


class Reloader:
    def __init__(self, course: Course) -> None:
        self._course, self._settings = course, _times([course.root / CONFIG_FILE])
        self._staff, self._staff_stamp = Staff(course), _gradebook_stamp(course)
        self._services: dict[str, tuple[ReviewService, object, object]] = {}

    def course(self) -> Course:
        if (settings := _times([self._course.root / CONFIG_FILE])) != self._settings:
            try:
                self._course, self._settings = Course.load(self._course.root), settings
            except HoldoutError as error:
                raise Unavailable(str(error)) from error
        return self._course

    def staff(self) -> Staff:
        if (stamp := _gradebook_stamp(self._course)) != self._staff_stamp:
            self._staff.close()
            self._staff, self._staff_stamp = Staff(self._course), stamp
        return self._staff

    def service(self, lab: str) -> ReviewService:
        course = self.course()
        lab = lab if lab in self._services else course.require_lab(lab)
        files = _lab_stamp(course, lab)
        old, old_enrolment, old_files = self._services.get(lab, (None, None, None))
        arrivals = _times([imports_folder(course, lab)])  # They may change whose work is a group's.
        enrolment = self._settings, arrivals, self.staff().enrolment_stamp(lab)
        if old and (enrolment, files) == (old_enrolment, old_files):
            return old
        try:
            markable = old.markable if old and enrolment == old_enrolment else None
            service = ReviewService(course, lab, markable or read_markable(course, lab))
        except HoldoutError as error:
            raise Unavailable(str(error)) from error
        self._services[lab] = service, enrolment, files
        if old:
            old.close()
        return service

    def close(self) -> None:
        self._staff.close()
        for service, *_ in self._services.values():
            service.close()


def _gradebook_stamp(course: Course) -> object:
    """Changes when a backup replaces the gradebook."""
    file = gradebook_file(course.directory.db_url)
    return course.directory.db_url, file and file.stat().st_ino


def _lab_stamp(course: Course, lab: str) -> object:
    paths = [path for step in ("source", "release") for path in course.folder(step, lab).rglob("*")]
    return _times(paths), _gradebook_stamp(course)


def _times(paths: Iterable[Path]) -> dict[Path, int]:
    times = {}
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            times[path] = path.stat().st_mtime_ns
    return times

"""A lab's secret seed. It waits in an ignored file until git leaves the gradebook alone."""

import secrets
from pathlib import Path

from holdout.course.folders import Course
from holdout.errors import HoldoutError
from holdout.files import replace_file


def secret_seed(course: Course, lab: str) -> int:
    """Made on first use. Commands that start together get the same one."""
    if kept := course.read_fact(f"seed:{lab}"):
        return int(kept)
    with course.lock():
        if not (path := _file(course, lab)).exists():
            replace_file(path, b"%d\n" % secrets.randbits(128))
    if not (digits := path.read_bytes().strip()).isdigit():
        raise HoldoutError(
            f"{path} should hold one whole number, the lab's secret seed. Mend it or delete it."
        )
    return int(digits)


def keep_seed(course: Course, lab: str) -> None:
    """For when the gradebook holds students."""
    if _file(course, lab).exists():
        course.write_fact(f"seed:{lab}", str(secret_seed(course, lab)))


def _file(course: Course, lab: str) -> Path:
    return course.state / f"{lab}.seed"

"""The course's `tests.py`, of which each lab gets the shared part and its own."""

import os
import re

from holdout.course.folders import Course
from holdout.errors import HoldoutError
from holdout.files import replace_file

SELF_CHECKS = "tests.py"
BESIDE_THE_LABS = ("staff", SELF_CHECKS, "autotests.yml")  # A copy of the labs needs these too.
_SECTION = re.compile(rb"^# %% Lab: *(.*?)\s*$", re.MULTILINE)


def self_checks(course: Course, lab: str) -> dict[str, bytes]:
    """The lab's copy as it should be, by its name. Empty unless the lab uses the course's."""
    shared = course.root / SELF_CHECKS
    notebooks = (path.read_bytes() for path in course.folder("source", lab).glob("*.ipynb"))
    if not shared.exists() or not any(
        b'"holdout"' in n and b"import tests" in n for n in notebooks
    ):
        return {}
    head, *rest = _SECTION.split(shared.read_bytes())
    own = [text for labs, text in zip(rest[::2], rest[1::2], strict=True) if _names(labs, lab)]
    return {SELF_CHECKS: b"".join([head, *own]).rstrip() + b"\n" if rest else head}


def copy_self_checks(course: Course, lab: str) -> None:
    """Bare nbgrader releases and grades with the files in source/, so a copy stands there."""
    wanted, copy = self_checks(course, lab), course.folder("source", lab) / SELF_CHECKS
    if not wanted or (copy.exists() and copy.read_bytes() == wanted[SELF_CHECKS]):
        return
    shared = course.root / SELF_CHECKS
    changed = shared.stat().st_mtime_ns
    newer = copy.exists() and copy.stat().st_mtime_ns > changed
    if newer and copy.read_bytes() != shared.read_bytes():
        raise HoldoutError(
            f"{copy} was edited, but it is only a copy of {shared}. "
            "Make the change there, or delete the copy."
        )
    replace_file(copy, wanted[SELF_CHECKS])  # Only its owner may set a file's time.
    os.utime(copy, ns=(changed, changed))


def _names(labs: bytes, lab: str) -> bool:
    return lab in map(str.strip, labs.decode(errors="replace").split(","))

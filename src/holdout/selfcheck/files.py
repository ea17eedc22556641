"""Where a lab's files are, for a student, for the grader and for the lab's author."""

import glob
import os
from pathlib import Path
from typing import Any

from IPython.display import display

from holdout.selfcheck.cells import _is_grading, own
from holdout.selfcheck.messages import NotAttempted
from holdout.selfcheck.variants import ID_USED, variant_of

_LAB_FOLDER = Path(__file__).resolve().parent
_RELEASE: dict[str, Any] = {}  # The end of a lab's tests.py fills it in.


def data_path(name: str) -> Path:
    """Where one of this lab's data files is, whatever the current folder."""
    return _LAB_FOLDER / "data" / name


def private_path(name: str) -> Path:
    """For hidden tests: where a file of `staff/private/LAB/` is. Students do not have those."""
    # Holdout gives its judge a copy. nbgrader alone grades in a folder inside the course.
    staffs = (parent / "staff" / "private" / _RELEASE["lab"] for parent in _LAB_FOLDER.parents)
    own = _LAB_FOLDER / "private"
    return next((each / name for each in [own, *staffs] if os.path.exists(each / name)), own / name)


def _is_authors_copy() -> bool:
    return not _is_grading() and _LAB_FOLDER.match(glob.escape(_RELEASE["source"]))


def variant() -> int:
    """The number of the variant that the notebook's `student_id` picks."""
    student_id = own("student_id")
    if student_id is None or not str(student_id).strip():
        raise NotAttempted(
            "`student_id` is not set, and it picks your data.\n"
            "Try: set it to your own id, in quotes, and run its cell."
        )
    if not _RELEASE["variants"]:
        raise LookupError("this lab has no variants. Staff: run `holdout reseed`")
    typed = str(student_id)[:200]  # Once, so that the id which is reported is the one which picks.
    if _is_grading():
        display({ID_USED: typed}, raw=True)
    return variant_of(typed, _RELEASE["variants"])


def variant_path(name: str, private: bool = False) -> Path:
    """Where a file of the student's own variant is. Only hidden tests find a `private` one."""
    return (private_path if private else data_path)(f"variants/{variant()}/{name}")

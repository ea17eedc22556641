"""Which variant of a lab's data a student's id picks. Grading and releasing use this too."""

import hashlib
import itertools

ID_USED = "application/vnd.holdout.student-id"  # An output by which a test tells the grader.


def plain_id(student_id: object) -> str:
    """Case and spaces do not matter."""
    return "".join(str(student_id).split()).casefold()


def variant_of(student_id: object, variants: int) -> int:
    hashed = hashlib.sha256(plain_id(student_id).encode(errors="replace"))
    return int.from_bytes(hashed.digest(), "big") % variants


def an_id_for(variant: int, variants: int) -> str:
    """For the staff, who try every variant."""
    ids = (f"staff-{number}" for number in itertools.count())
    return next(each for each in ids if variant_of(each, variants) == variant)

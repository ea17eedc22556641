"""Which variant of a lab's data a student's id picks. Grading and releasing use this too."""

import hashlib
import itertools


def variant_of(student_id: object, variants: int) -> int:
    """Case and spaces do not matter."""
    typed = "".join(str(student_id).split()).casefold()
    return int.from_bytes(hashlib.sha256(typed.encode()).digest(), "big") % variants


def an_id_for(variant: int, variants: int) -> str:
    """For the staff, who try every variant."""
    ids = (f"staff-{number}" for number in itertools.count())
    return next(each for each in ids if variant_of(each, variants) == variant)

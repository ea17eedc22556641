"""An act of a TA's that cannot go through."""

from holdout.course.gradebook.acts import Act, now
from holdout.errors import HoldoutError

__all__ = ["Act", "Conflict", "now"]


class Conflict(HoldoutError):
    """Something changed after the TA last saw it, so nothing was saved."""

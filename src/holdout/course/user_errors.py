"""Tells a failure that is the user's to fix from a bug of ours."""

from sqlalchemy.exc import DBAPIError
from traitlets import TraitError

from holdout.errors import HoldoutError


def users_mistake(error: BaseException | None) -> str | None:
    """Its message, or None for a bug."""
    if isinstance(error, DBAPIError):
        return f"The gradebook cannot be used: {str(error.orig).strip()}."
    if isinstance(error, TraitError):
        return f"A setting is wrong. {error}"
    return str(error) if isinstance(error, HoldoutError | OSError) else None

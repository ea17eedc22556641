"""Failures that are the user's to fix."""


class HoldoutError(Exception):
    """Shown as one message, with no traceback. It names the cause and the way on."""


class Unreadable(HoldoutError):
    """A submission that cannot be graded. The message completes "Not graded: ..."."""


def users_mistake(error: Exception) -> str | None:
    """The message for a failure that is not a bug of ours."""
    from sqlalchemy.exc import DBAPIError  # Slow to import, and only needed after a failure.
    from traitlets import TraitError

    if isinstance(error, DBAPIError):
        return f"The gradebook cannot be used: {error.orig}."
    if isinstance(error, TraitError):
        return f"A setting is wrong. {error}"
    return str(error) if isinstance(error, HoldoutError | OSError) else None

"""Failures that are the user's to fix."""

INTERRUPTED = "Stopped. The same command does the rest."


class HoldoutError(Exception):
    """Shown as one message, with no traceback. It names the cause and the way on."""


class Unreadable(HoldoutError):
    """A submission that cannot be graded. The message completes "Not graded: ..."."""


class Incomplete(HoldoutError):
    """A batch went through, but for the students whom its log has named."""

"""A fast, confined grader for nbgrader courses."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from traitlets.config import Config


def switch_on(config: "Config") -> None:
    """Make nbgrader use Holdout in this course. Call it from `nbgrader_config.py`."""
    from holdout import hook  # Not at the top: `holdout --help` must not wait for nbgrader.

    hook.install(config)

"""What a check says, and how that looks in a notebook."""

import dataclasses
import html
import re
import textwrap
from typing import Any

_COLOURS = {"✓": "46, 160, 67", "○": "128, 128, 128"}  # Translucent, for light and dark themes.


def _wrapped(message: str) -> str:
    """JupyterLab would break a long line in the middle of a word."""
    return "\n".join(
        textwrap.fill(line, 88, break_on_hyphens=False) for line in message.split("\n")
    )


class _Brief(Exception):
    """IPython shows one of these as its message alone, with no traceback."""

    heading: str

    def _render_traceback_(self) -> list[str]:
        return [_wrapped(f"{self.heading} {self}")]


class NotAttempted(_Brief, NotImplementedError):
    heading = "○ Not attempted."


class NotRight(_Brief, AssertionError):
    heading = "✗ Not right yet."


class NotFinished(NotRight):
    heading = "○ Not finished."


def require(holds: Any, problem: str, advice: str) -> None:
    """Stop with what is wrong and what to try, unless `holds` is true."""
    if not holds:
        raise NotRight(f"{problem}\nTry: {advice}")


def _box(message: str) -> str:
    colour = _COLOURS[message[0]]
    style = (
        f"border-left: 4px solid rgb({colour}); background: rgba({colour}, 0.12); "
        "padding: 0.4em 0.8em; white-space: pre-wrap"
    )
    text = re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(message))
    return f'<div style="{style}">{text}</div>'


@dataclasses.dataclass
class _NoPoints:
    """As a cell's value, it shows a message that is no error, and nbgrader reads it as 0."""

    message: str

    def __repr__(self) -> str:
        return "0"

    def _repr_html_(self) -> str:
        return _box(self.message)

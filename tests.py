"""Self-checks for the labs. In a notebook: `import tests as t`, then `t.check_something(...)`.

A check says "not attempted", "right", or what is probably wrong. It holds no answers.

Staff: edit the copy at the top of the course. `make release` copies it into every lab.
"""

import contextlib
import functools
import hashlib
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

# ==================================================================================================
# Shared helpers
# ==================================================================================================

_LAB_FOLDER = Path(__file__).resolve().parent


class _Brief(Exception):
    """IPython shows one of these as its message alone, with no traceback."""

    heading: str

    def _render_traceback_(self) -> list[str]:
        return [f"{self.heading} {self}"]


class NotAttempted(_Brief, NotImplementedError):
    heading = "○ Not attempted."


class NotRight(_Brief, AssertionError):
    heading = "✗ Not right yet."


def data_path(name: str) -> Path:
    """Where one of this lab's data files is, whatever the current folder."""
    return _LAB_FOLDER / "data" / name


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Hide the prints, warnings and plots of the code under test, so that they cost nothing."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        if pyplot:
            stack.callback(pyplot.close, "all")
            stack.callback(setattr, pyplot, "show", pyplot.show)
            pyplot.show = lambda *args, **kwargs: None
        yield


def self_check(check: Callable[..., None]) -> Callable[..., None]:
    """Make `check` a self-check: quiet, with one short answer whatever happens."""

    @functools.wraps(check)
    def run(*args: Any, **kwargs: Any) -> None:
        try:
            with quietly():
                check(*args, **kwargs)
        except _Brief:
            raise
        except NotImplementedError:
            raise NotAttempted("Fill in the TODO above and run its cell.") from None
        except Exception as error:
            raise NotRight(_explain(error)) from error
        print("✓ Right. Grading also tries other inputs.")

    return run


def _explain(error: Exception) -> str:
    problem = f"{type(error).__name__}: {error}"
    # IPython names its cells' code after the kernel's folder or the input's number.
    frames = traceback.extract_tb(error.__traceback__)
    cells = [f for f in frames if "ipykernel_" in f.filename or f.filename.startswith("<ipython")]
    if cells:
        return (
            f"Your code raised {problem}\nTry: look at line {cells[-1].lineno} of its cell, "
            f"`{cells[-1].line}`."
        )
    return (
        f"The check could not use your answer ({problem}).\n"
        "Try: compare its type and shape with what the task asks for."
    )


def attempted(**answers: Any) -> None:
    """Stop with "not attempted" if a named value, or any value in it, is still `...` or None."""
    for name, value in answers.items():
        parts = value.values() if isinstance(value, dict) else ()
        parts = value if isinstance(value, list | tuple) else parts
        if any(part is ... or part is None for part in (value, *parts)):
            raise NotAttempted(f"`{name}` has no value yet. Fill in the TODO and run its cell.")


def returned(function: Any, *args: Any, **kwargs: Any) -> Any:
    """Call the student's function. A stub returns nothing, and that is "not attempted"."""
    result = None if function is ... else function(*args, **kwargs)
    if result is None or result is ...:
        raise NotAttempted("The function returns nothing yet. Fill in its TODO, with a `return`.")
    return result


def require(holds: Any, problem: str, advice: str) -> None:
    """Stop with what is wrong and what to try, unless `holds` is true."""
    if not holds:
        raise NotRight(f"{problem}\nTry: {advice}")


def close(actual: Any, expected: Any, rtol: float = 1e-6, atol: float = 1e-9) -> bool:
    """Whether two numbers, lists, arrays or Series hold the same values in the same order."""
    try:
        actual = np.squeeze(np.asarray(actual, dtype=float))
    except (TypeError, ValueError):
        return False
    expected = np.squeeze(np.asarray(expected, dtype=float))
    return actual.shape == expected.shape and bool(np.allclose(actual, expected, rtol, atol))


def digest(question: str, answer: Any) -> str:
    """A fingerprint of a multiple-choice answer, so that the answer is not written here."""
    text = str(answer).strip().strip("().").lower()
    return hashlib.sha256(f"{question}:{text}".encode()).hexdigest()[:12]

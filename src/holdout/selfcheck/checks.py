"""Self-checks, which a student runs below each answer."""

import ast
import contextlib
import dis
import functools
import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any

from IPython import get_ipython
from IPython.display import display

from holdout.selfcheck.answers import _near_misses
from holdout.selfcheck.cells import _has_gaps, _is_cell, _is_grading, _look_up, _source, quietly
from holdout.selfcheck.hints import _explain, _imported_over, _slips, _statements, _students_line
from holdout.selfcheck.messages import NotAttempted, NotFinished, NotRight, _box, _Brief, _NoPoints
from holdout.selfcheck.parts import _HAS_PARTS, _marking

_passed: dict[str, Any] = {}  # Each answer, as it was when its check passed.


_SLOW_SECONDS = 30


_ENDLESS = "look for a loop that never ends, such as a `while` whose condition never changes."
_LIBRARIES = ("numpy", "pandas", "sklearn", "scipy", "statsmodels", "matplotlib", "seaborn")
_RIGHT = "✓ Right. Grading also tries other inputs."
_WELL_FORMED = "○ Answered. Only its form is checked here: grading tells whether it is right."


def self_check(check: Any = None, *, form_only: bool = False) -> Any:
    """Make `check` a self-check: quiet, with one short answer whatever happens.

    A parameter that the call leaves out gets the notebook's value of that name. In a cell with
    hidden parts, the check decides nothing: it runs only to explain lost points.
    """
    if check is None:
        return functools.partial(self_check, form_only=form_only)
    if check.__module__ == "__main__":
        return shared(check)

    @functools.wraps(check)
    def run(*args: Any, **kwargs: Any) -> Any:
        return _run(sys._getframe(1), lambda: _check(check, args, kwargs), form_only)

    return run


def shared(value: Any) -> Any:
    """Mark a function or a constant of a test cell that self-checks use. Students can read it."""
    if callable(value) and getattr(value, "__module__", None) == "__main__":
        return globals().get(value.__name__, value)  # The copy that the release has put here.
    return value


def _run(caller: FrameType, check: Callable[[], dict[str, Any]], form_only: bool) -> Any:
    if not _is_cell(caller):  # A part or another check builds on this one.
        check()
        return None
    if _HAS_PARTS.search(_source(caller)):
        _marking(caller).self_checks.append(check)
        return None
    try:
        with _watching_for_endless_loops():
            _passed.update(check())
    except NotAttempted as error:
        if _is_grading() or not _is_last_line(caller):
            raise
        return _NoPoints(f"{error.heading} {error}")
    message = _WELL_FORMED if form_only else _RIGHT
    if _is_grading():
        print(message)
    else:
        noted = f"{message}\nChecked with {_versions()}."
        display({"text/plain": noted, "text/html": _box(message)}, raw=True)
    return None


def _is_last_line(cell: FrameType) -> bool:
    match _statements(_source(cell)):
        case [*_, ast.Expr(ast.Call()) as last]:
            return last.lineno <= cell.f_lineno and not _source(cell).rstrip().endswith(";")
    return False


def _versions() -> str:
    """A saved notebook thus tells the grader what the student worked with."""
    loaded = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    versions = {"python": sys.version.split()[0], **loaded}
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def _check(check: Callable[..., None], args: tuple, kwargs: dict[str, Any]) -> dict[str, Any]:
    """Run a check, and return the answers that it passed."""
    signature = inspect.signature(check)
    call = signature.bind_partial(*args, **kwargs)
    answers = call.arguments
    _near_misses.clear()
    try:
        for name, parameter in signature.parameters.items():
            if name not in answers and parameter.default is parameter.empty:
                answers[name] = _look_up(name)
        with quietly():
            check(*call.args, **call.kwargs)
    except NotAttempted:
        raise
    except NotImplementedError:
        raise NotAttempted("Fill in the TODO above and run its cell.") from None
    except (Exception, SystemExit) as error:
        cause = error.__cause__ if isinstance(error, _Brief) else error
        if gaps := [name for name, value in answers.items() if _has_gaps(value)]:
            raise NotFinished(
                f"`{gaps[0]}` has steps that are still `...`.\nTry: fill them in, and run its cell."
            ) from None
        kind, message = (
            (type(error), str(error)) if isinstance(error, _Brief) else (NotRight, _explain(error))
        )
        if slipped := next(filter(_slips.get, answers), None):
            message = f"`{slipped}` is wrong.\nTry: {_slips[slipped]}"
        elif _near_misses and isinstance(error, NotRight):
            message = _near_misses[0]
        notes = _imported_over(answers) or _carets(answers) or _reassigned(answers)
        raise kind("\n".join([message, *notes])) from cause
    return answers


def _carets(answers: Mapping[str, Any]) -> list[str]:
    """On whole numbers, `^` raises no error."""
    return [
        f"`{name}` uses `^`. In Python, `^` is no power: write `x ** 2`."
        for name, value in answers.items()
        if inspect.isfunction(value) and any(op.argrepr == "^" for op in dis.Bytecode(value))
    ]


def _reassigned(answers: Mapping[str, Any]) -> list[str]:
    names = get_ipython().user_ns if get_ipython() else {}
    return [
        f"`{name}` has been set again since it passed a check. If a later cell reuses the name, "
        "choose another name there, and run the first cell again."
        for name, value in answers.items()
        if names.get(name) is value and _passed.get(name, value) is not value
    ]


@contextlib.contextmanager
def _watching_for_endless_loops() -> Iterator[None]:
    notice = "Still checking. If this takes minutes, interrupt the kernel to see where it is.\n"
    timer = threading.Timer(_SLOW_SECONDS, sys.stdout.write, [notice])
    timer.start()
    try:
        yield
    except KeyboardInterrupt as error:
        place = _students_line(error)
        if place is None:
            raise
        raise NotRight(
            f"Your code was interrupted at line {place.lineno} of its cell, `{place.line}`.\n"
            f"Try: {_ENDLESS}"
        ) from error
    finally:
        timer.cancel()

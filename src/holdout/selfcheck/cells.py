"""The notebook that is running: its cells, and the student's names."""

import contextlib
import dis
import inspect
import io
import linecache
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from types import FrameType
from typing import Any


def _is_grading() -> bool:
    """Also under `nbgrader validate`."""
    return "NBGRADER_EXECUTION" in os.environ


def _is_cell(frame: FrameType) -> bool:
    """Whether it is a cell's own code. Colab's IPython names that `<cell line: 1>`."""
    return frame.f_code.co_name.startswith(("<module>", "<cell line"))


def _source(frame: FrameType) -> str:
    return "".join(linecache.getlines(frame.f_code.co_filename))


def _notebook_frame() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__") != "__main__":
        frame = frame.f_back
    return frame


def _look_up(name: str) -> Any:
    try:
        return _notebook_frame().f_globals[name]
    except KeyError:
        raise NameError(f"name {name!r} is not defined") from None


def own(name: str) -> Any:
    """The student's value of this name, or None if it has none yet."""
    try:
        value = _look_up(name)
    except NameError:
        return None
    return None if value is ... or _is_empty(value) else value


def _is_empty(function: Any) -> bool:
    """Whether it is a function that holds only a docstring, comments and `return ...`."""
    if not inspect.isfunction(function):
        return False
    steps = dis.get_instructions(function)
    return all(
        step.opname.startswith(("RESUME", "NOP", "RETURN_VALUE"))
        or (step.opname.endswith("_CONST") and step.argval in (None, ...))
        for step in steps
    )


def _has_gaps(function: Any) -> bool:
    """Whether it is a skeleton in which some step is still `...`."""
    return inspect.isfunction(function) and any(c is ... for c in function.__code__.co_consts)


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Hide the prints, warnings and plots of the code under test, so that they cost nothing."""
    pyplot: Any = sys.modules.get("matplotlib.pyplot")
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        if pyplot:
            stack.callback(pyplot.close, "all")
            stack.callback(setattr, pyplot, "show", pyplot.show)
            pyplot.show = lambda *args, **kwargs: None
        yield

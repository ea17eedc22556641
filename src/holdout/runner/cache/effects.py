"""Notices whether a call of the solution's does anything but compute its result."""

import contextlib
import functools
import io
import pickle
import random
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

_SYSTEM = (sys.prefix, sys.base_prefix, "/proc/", "/sys/")
_CODE = (".py", ".pyc", ".so")
_watching: list[list[str]] = []  # For each call that is under way, its effects.


@contextlib.contextmanager
def noticing_effects() -> Iterator[list[str]]:
    """Yields a list, which names them once the call is over."""
    _watch_files()
    effects: list[str] = []
    generators, out, err = _generators(), io.StringIO(), io.StringIO()
    _watching.append(effects)
    try:
        with (
            # A student may not silence the warnings that the solution does.
            warnings.catch_warnings(record=True, action="always") as warned,
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            yield effects
    finally:
        _watching.pop()
        for stream, text in ((sys.stdout, out.getvalue()), (sys.stderr, err.getvalue())):
            if text:
                effects.append("output")
                stream.write(text)
    if _generators() != generators:
        effects.append("a draw")
    for each in warned:
        effects.append("a warning")
        warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)


def _generators() -> bytes:
    return pickle.dumps([random.getstate(), np.random.get_state()])


@functools.cache
def _watch_files() -> None:
    def notice(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watching:
            path = str(arguments[0])
            if not path.startswith(_SYSTEM) and not path.endswith(_CODE):
                for effects in _watching:
                    effects.append("a file")

    sys.addaudithook(notice)

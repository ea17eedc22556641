"""Stand-ins, inside the judge, for a student's exceptions."""

import functools
import linecache
from typing import Any, NoReturn

from holdout.runner.judge.standins import checked, loaded, stand_in
from holdout.runner.protocol.channel import Malformed
from holdout.runner.protocol.plan import Failure

_LAST_LINE = 100_000
_TEST_RUNNERS = ("unittest", "_pytest", "holdout")  # To raise one of theirs could skip a test.


class StudentError(Exception):
    """Mixed into the type of an exception that the student's process raised."""

    failure = Failure("Error", "", True)
    _holdout_original: Any = None  # A reference to it.

    def __init__(self, *_: Any) -> None:
        """A library's class may want other arguments."""

    def __str__(self) -> str:
        return self.failure.message

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or self._holdout_original is None:
            raise AttributeError(name)
        return getattr(self._holdout_original, name)

    args = errno = code = value = property()  # So these too are the original's.


@functools.cache
def error_class(described: Any, may_stop: bool = True) -> Any:
    """It catches only the student's exceptions, so `MyError = Exception` hides no failed check.

    `may_stop`: StopIteration is in order. Elsewhere it would end a test's loop early.
    """
    name, *parents = described
    bases = [error_class(parent) if may_stop else _unstopping(parent) for parent in parents]
    real = loaded(name := checked(name))
    usable = (
        type(real) is type
        and issubclass(real, Exception | SystemExit)
        and not issubclass(real, ExceptionGroup)
        and (may_stop or not issubclass(real, StopIteration))
        and (real.__module__ == "builtins" or "__new__" not in vars(real))
        and real.__module__.partition(".")[0] not in _TEST_RUNNERS
    )
    return stand_in(name, (*(bases or [StudentError]), *[real] * usable), {})


def _unstopping(described: Any) -> Any:
    kind = error_class(described)
    return error_class(described, False) if issubclass(kind, StopIteration) else kind


def read_error(description: Any, may_stop: bool) -> StudentError:
    try:
        match description:
            case (bases, str(message), None | (int(), int(), str()) as place, original):
                kind = error_class(bases) if may_stop else _unstopping(bases)
                error = kind()
            case _:
                raise TypeError
    except (TypeError, ValueError, RecursionError):
        raise Malformed("not an exception") from None
    error.failure = Failure(kind.__name__, message[:1000], True, _trim(place))
    error._holdout_original = original
    return error


def _trim(place: tuple[int, int, str] | None) -> tuple[int, int, str] | None:
    if place is None or not 0 < place[1] <= _LAST_LINE:
        return None
    return int(place[0]), int(place[1]), str(place[2])[:300]


def raise_from_their_line(error: StudentError) -> NoReturn:
    """Give the traceback the student's line, where a self-check in Jupyter would find it."""
    if error.failure.place:
        cell, number, line = error.failure.place
        file, before = f"<ipython-input-{cell}>", "\n" * (number - 1)
        linecache.cache[file] = (0, None, [*before, line + "\n"], file)
        exec(compile(before + "raise error", file, "exec"), {"error": error})
    raise error

"""Stand-ins, inside the judge, for a student's objects and exceptions."""

import builtins
import inspect
import io
import linecache
import pickle
import sys
import types
from collections.abc import Callable, Container
from typing import Any, NoReturn

from holdout.runner.kernel.replies import OPERATORS, PROTOCOLS
from holdout.runner.protocol.channel import Malformed
from holdout.runner.protocol.plan import Failure

Ask = Callable[..., Any]
TEST_FILE = "<test cell"
_LAST_LINE = 100_000
_DESCRIPTIVE = ("__name__", "__qualname__", "__code__", "__defaults__", "__annotations__")
_KINDS = {"function": types.FunctionType, "generator": types.GeneratorType}


class Reference:
    """Against a value of the test's, it is unequal and has no order and no arithmetic."""

    _number: int
    _ask: Ask
    _known_class: type

    def __getattr__(self, name: str) -> Any:
        # numpy would take `__array_interface__` for a pointer into the judge's memory.
        if name.startswith("_") and name not in _DESCRIPTIVE:
            raise AttributeError(name)
        return self._ask("attribute", self, name)

    def __dir__(self) -> list[str]:
        return self._ask("names", self)

    @property
    def __signature__(self) -> inspect.Signature:
        parts, returns = self._ask("signature", self)
        parameters = [
            inspect.Parameter(n, kind, default=d, annotation=a) for n, kind, d, a in parts
        ]
        return inspect.Signature(parameters, return_annotation=returns)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance(splitter, KFold)` holds."""
        # Other code would go on to take a function apart, so only a test is told that it is one.
        asker = sys._getframe(1)
        if asker.f_back and asker.f_globals is vars(inspect):
            asker = asker.f_back
        if asker.f_code.co_filename.startswith(TEST_FILE):
            return _KINDS.get(type(self).__name__, self._known_class)
        return self._known_class


def make_reference(ask: Ask, description: Any) -> Reference:
    number, ancestors, offered = description
    members = {name: _forward(name) for name in offered if name in PROTOCOLS}
    members |= {"_number": int(number), "_ask": staticmethod(ask), "__hash__": object.__hash__}
    members["__doc__"] = property(lambda self: ask("attribute", self, "__doc__"))
    kind: Any = type(ancestors[0][1], (Reference,), members)
    kind._known_class = next(filter(None, map(_library_class, ancestors)), kind)
    return kind()


def is_reference(value: Any) -> bool:
    return issubclass(type(value), Reference)


def _forward(protocol: str) -> Any:
    def method(self: Reference, /, *args: Any, **kwargs: Any) -> Any:
        if protocol in OPERATORS and not is_reference(args[0]):
            return NotImplemented
        return self._ask("apply", protocol, (self, *args), kwargs)

    return method


def _library_class(ancestor: tuple[str, str]) -> type | None:
    module, name = ancestor
    # Real values of these cross as data, so a reference that claims to be one is an impostor.
    if module.partition(".")[0] in ("builtins", "__main__", "numbers", "numpy", "pandas"):
        return None
    found = vars(sys.modules[module]).get(name) if module in sys.modules else None
    return found if isinstance(found, type) else None


class Writer:
    """Pickle is safe towards the student. A test's own function stays here, to be called back."""

    def __init__(self, private_modules: Container[str]) -> None:
        self.callbacks: dict[int, Callable[..., Any]] = {}
        self._private = private_modules

    def write(self, request: tuple[Any, ...]) -> bytes:
        buffer = io.BytesIO()
        _Pickler(buffer, self).dump(request)
        return buffer.getvalue()

    def keep_if_the_tests(self, function: Callable[..., Any]) -> int | None:
        if type(function) is types.FunctionType:
            stays = function.__module__ in self._private or "<" in function.__qualname__
        else:
            stays = type(function).__module__ == "unittest.mock"
        if stays:
            self.callbacks[-id(function)] = function
        return -id(function) if stays else None


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, writer: Writer) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._writer = writer

    def persistent_id(self, value: Any) -> int | None:
        if issubclass(type(value), Reference):
            return value._number
        return self._writer.keep_if_the_tests(value) if callable(value) else None


class StudentError(Exception):
    """Mixed into the built-in type of an exception that the student's process raised."""

    failure: Failure

    def __init__(self) -> None:
        self.args = (self.failure.message,)

    def __str__(self) -> str:
        return self.failure.message


def read_error(description: Any, may_stop: bool) -> StudentError:
    """`may_stop`: StopIteration is in order. Elsewhere it would end a test's loop early."""
    match description:
        case (str(name), str(base), str(message), None | (int(), int(), str()) as place):
            failure = Failure(name[:100], message[:1000], True, _trim(place))
        case _:
            raise Malformed("not an exception")
    kind = vars(builtins).get(base)
    catchable = isinstance(kind, type) and issubclass(kind, Exception)
    if not catchable or kind in (Exception, ExceptionGroup) or (kind is StopIteration) > may_stop:
        kind = RuntimeError
    name = failure.name if failure.name.isidentifier() else "Error"
    return type(name, (StudentError, kind), {"failure": failure, "__module__": "builtins"})()  # type: ignore[arg-type]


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

"""Stand-ins, inside the judge, for a student's objects."""

import contextlib
import functools
import inspect
import io
import pickle
import sys
import types
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from holdout.runner.judge import gaps
from holdout.runner.judge.errors import StudentError, error_class
from holdout.runner.judge.standins import StandIn, checked, loaded, stand_in
from holdout.runner.protocol.objects import (
    COMPARISONS,
    OPERATORS,
    PROTOCOLS,
    Name,
    name_of,
    refilled,
)

Ask = Callable[..., Any]
_DESCRIPTIVE = ("__name__", "__qualname__", "__code__", "__defaults__", "__annotations__")
# C code would take these for pointers into the judge's memory, or for a table of its own.
_NEVER = ("__array", "__cuda", "__dlpack", "__arrow", "_as_parameter_", "_typ", "_holdout")
# An object could answer yes to each of these, as it could to `==`.
_COMPARING = frozenset(
    {"equals", "equal", "eq", "allclose", "isclose", "compare", "isin", "startswith", "endswith"}
    | {"issubset", "issuperset", "isdisjoint", "difference", "symmetric_difference"}
)
_KINDS: dict[Name | None, type] = {
    name_of(kind): kind
    for kind in (types.FunctionType, types.GeneratorType, types.MethodType, types.ModuleType)
    + (types.BuiltinFunctionType, type, map, zip, filter, enumerate, object)
}


@dataclass
class Handle:
    number: int
    ask: Ask
    name: Name | None  # Of a class, a function or a module.
    under_test: bool = False  # A class of the lab's, or an object that a test made from one.


class Reference:
    """Against a value of the test's, it is unequal and has no order."""

    __slots__ = ("__weakref__", "_holdout")
    _holdout: Handle
    _holdout_class: type

    def __getattr__(self, name: str) -> Any:
        return _attribute(self, name, sys._getframe(1))

    def __eq__(self, other: object) -> bool:
        return same(self, other)

    def __hash__(self) -> int:
        return object.__hash__(_real(self) or self)

    def __dir__(self) -> list[str]:
        return self._holdout.ask("names", self)

    def __copy__(self) -> Any:
        return self._holdout.ask("apply", "__copy__", (self,), {})

    def __deepcopy__(self, _: Any) -> Any:
        return self._holdout.ask("apply", "__deepcopy__", (self,), {})

    def __reduce_ex__(self, _: Any) -> NoReturn:
        if gaps.is_authors(sys._getframe(1).f_code.co_filename):
            _refuse(f"The test pickles {_called(self)}")
        raise TypeError("a student's object cannot be pickled in the judge")

    def __mro_entries__(self, _: Any) -> NoReturn:
        _refuse("The test derives a class from one of the notebook's")

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        return self._holdout.ask("attribute", self, "__dict__")

    @property
    def __signature__(self) -> inspect.Signature:
        parts, returns = self._holdout.ask("signature", self)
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
        if asker.f_code.co_filename.startswith(gaps.TEST_FILE):
            return _KINDS.get(name_of(type(self)), self._holdout_class)
        return self._holdout_class


class Items:
    """The items of a named tuple, a Counter or the like. All else about it is the student's."""

    _holdout_original: Any = None  # A reference to it.

    def __getattr__(self, name: str) -> Any:
        if self._holdout_original is None or name.startswith("__"):
            raise AttributeError(name)
        return _attribute(self._holdout_original, name, sys._getframe(1))

    def __missing__(self, key: Any) -> Any:
        if not hasattr(type(self._holdout_original), "__missing__"):
            raise KeyError(key)
        return self._holdout_original[key]

    def __repr__(self) -> str:
        return repr(self._holdout_original)

    def __reduce_ex__(self, _: Any) -> tuple[Any, ...]:
        return refilled, (self._holdout_original, type(self).__bases__[1](self))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return getattr(type(self._holdout_original), "_holdout_class", type(self))


def make_reference(ask: Ask, description: Any) -> Any:
    number, ancestors, offered, name, bases = description
    if bases:
        (kind := error_class(bases))._holdout = Handle(int(number), ask, None)
        return kind
    reference = object.__new__(_reference_class(tuple(map(checked, ancestors)), offered))
    if not (name or ancestors[0][0] == "builtins" or ("builtins", "BaseException") in ancestors):
        gaps.note(f"The test uses {_called(reference)}, which stays with the notebook.", False)
    object.__setattr__(reference, "_holdout", Handle(int(number), ask, name and checked(name)))
    return reference


def with_items(reference: Reference, items: Any) -> Any:
    if type(items) not in (tuple, list, dict) or not is_reference(reference):
        raise TypeError("not a container")
    base: Any = type(items)
    made = _container_class(name_of(type(reference)), base)(items)
    made._holdout_original = reference
    return made


def is_reference(value: Any) -> bool:
    return issubclass(type(value), Reference)


def type_of(value: Any) -> Any:
    """What `type(value)` means in a test."""
    if type(kind := type(value)) is not StandIn:
        return kind
    name = kind._holdout_name
    if isinstance(value, StudentError):
        return next((base for base in kind.__bases__ if base is loaded(name)), kind)
    if real := _KINDS.get(name) or _library_class(name):
        return real
    reference = value if is_reference(value) else value._holdout_original
    theirs = reference._holdout.ask("attribute", reference, "__class__")
    return theirs if is_reference(theirs) else kind


def same(one: Any, other: Any) -> bool:
    """What `one is other` means in a test."""
    for ours, theirs in ((one, other), (other, one)):
        if is_reference(theirs) and not is_reference(ours):
            name = theirs._holdout.name
            return name is not None and "<" not in name[1] and name == name_of(ours)
        if type(theirs) is StandIn:
            return theirs == ours
    return one is other


@functools.cache
def _reference_class(ancestors: tuple[Name, ...], offered: str) -> Any:
    members = {name: _forward(name) for name in offered.split() if name in PROTOCOLS}
    members |= {name: vars(Reference)[name] for name in ("__copy__", "__deepcopy__")}
    members["__doc__"] = property(lambda self: self._holdout.ask("attribute", self, "__doc__"))
    members.setdefault("__hash__", Reference.__hash__)
    kind = stand_in(ancestors[0], (Reference,), {**members, "__slots__": ()})
    known = list(filter(None, map(_library_class, ancestors)))
    kind._holdout_class = known[0] if known else kind
    if known and not _library_class(ancestors[0]):
        with contextlib.suppress(Exception):  # The library's classes may refuse to be mixed.
            kind._holdout_class = types.new_class(kind.__name__, tuple(known))
    return kind


@functools.cache
def _container_class(name: Name, base: type) -> Any:
    return stand_in(name, (Items, base), {})


def _attribute(reference: Reference, name: str, asker: types.FrameType) -> Any:
    """Most libraries would take a private method for a hook of their own, and trust it."""
    if name.startswith("_") and name not in (*_DESCRIPTIVE, "_fields"):
        package = str(asker.f_globals.get("__name__")).partition(".")[0]
        trusted = package == "sklearn" or gaps.is_authors(asker.f_code.co_filename)
        if not trusted or (name.startswith(_NEVER) and name[:5] != "_type"):
            raise AttributeError(name)
    value = reference._holdout.ask("attribute", reference, name)
    if name in ("__bases__", "__mro__"):
        return tuple(_real(each) or each for each in value)
    if name in _COMPARING and is_reference(value) and callable(value):
        return functools.partial(_compare_by_method, reference, value)
    return value


def _compare_by_method(reference: Reference, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not (reference._holdout.under_test or all(map(is_reference, (*args, *kwargs.values())))):
        _refuse(f"The test has {_called(reference)} compare itself with a value")
    return method(*args, **kwargs)


def _forward(protocol: str) -> Any:
    def method(self: Reference, /, *args: Any, **kwargs: Any) -> Any:
        handle = self._holdout
        if protocol in OPERATORS and not is_reference(args[0]):
            if protocol in COMPARISONS or not handle.under_test:
                return _against_a_value(self, protocol, args[0])
        elif protocol == "__exit__":
            return _leave(self, args[1])
        result = handle.ask("apply", protocol, (self, *args), kwargs)
        if handle.under_test and is_reference(result):
            made = protocol == "__call__" and handle.name == name_of(type(result))
            result._holdout.under_test |= made or type(result) is type(self)
        if protocol == "__eq__" and result is True and _equals_anything(self):
            return _against_a_value(self, protocol, 0)
        return result

    return method


def _against_a_value(reference: Any, protocol: str, value: Any) -> Any:
    """The student's operator would learn the expected value, and could say anything about it."""
    if protocol == "__contains__" and hasattr(type(reference), "__iter__"):
        return value in iter(reference)
    if type(reference).__module__ != "builtins" and value is not None and value is not ...:
        gaps.note(
            f"The test compares or combines a value with {_called(reference)}, whose own "
            "operators the judge does not believe."
        )
    if protocol == "__contains__":
        raise TypeError(f"`in` cannot be used on {_called(reference)}")
    return NotImplemented


def _equals_anything(reference: Reference) -> bool:
    with contextlib.suppress(StudentError):
        return reference._holdout.ask("apply", "__eq__", (reference, object()), {}) is True
    return False


def _leave(manager: Reference, error: BaseException | None) -> bool:
    """It is told the kind of a test's own exception, and may not swallow it."""
    theirs = getattr(error, "_holdout_original", None)
    told = error and (theirs if is_reference(theirs) else plain_error(error, ""))
    swallowed = manager._holdout.ask("apply", "__exit__", (manager, told), {})
    return swallowed is True and not isinstance(error, AssertionError)


def plain_error(error: BaseException, message: str) -> BaseException:
    """Of its nearest built-in class."""
    for kind in type(error).__mro__:
        if type(kind) is type and kind.__module__ == "builtins":
            with contextlib.suppress(TypeError):
                return kind(message)
    raise TypeError("not an exception")


def _refuse(what: str) -> NoReturn:
    gaps.note(sentence := f"{what}, which the judge cannot do.")
    raise TypeError(sentence)


def _called(reference: Reference) -> str:
    return f"an object of the class `{type(reference).__name__}`"


def _real(value: Any) -> type | None:
    """The library's class that a reference stands for."""
    name = value._holdout.name if is_reference(value) else None
    return name and (_KINDS.get(name) or _library_class(name))


def _library_class(name: Name) -> type | None:
    found = None if name[0] in ("builtins", "numbers") else loaded(name)
    # Real values of these cross as data, so a reference that claims to be one is an impostor.
    if not isinstance(found, type) or issubclass(found, np.ndarray | np.generic):
        return None
    return None if hasattr(found, "_typ") else found


class Writer:
    """Pickle is safe towards the student. A test's own function stays here, to be called back."""

    def __init__(self, private_modules: Container[str]) -> None:
        self.callbacks: dict[int, Callable[..., Any]] = {}
        self.twins: dict[int, Any] = {}  # By `id`, the student's copy of each given function.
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
            return value._holdout.number
        if not callable(value):
            return None
        value = self._writer.twins.get(id(value), value)
        if is_reference(value) or (type(value) is StandIn and "_holdout" in vars(value)):
            return value._holdout.number
        return self._writer.keep_if_the_tests(value)

    def reducer_override(self, value: Any) -> Any:
        if type(value) is types.GeneratorType:
            return iter, (lambda: next(value), object())
        return NotImplemented

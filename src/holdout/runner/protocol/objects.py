"""How a student's process describes an object that is no data, and what the judge may ask of it."""

import copy
import functools
import operator
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from holdout.runner.protocol import changes

Name = tuple[str, str]  # A module, and a name in it.
COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")
_ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor"
_BINARY = {f"__{name}__": vars(operator)[f"__{name}__"] for name in _ARITHMETIC.split()}


def _reflected(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda right, left: operation(left, right)


OPERATORS: dict[str, Callable[..., Any]] = {
    **{name: vars(operator)[name] for name in (*COMPARISONS, "__contains__")},
    **_BINARY,
    **{f"__r{name[2:]}": _reflected(operation) for name, operation in _BINARY.items()},
}
# What a reference can do, if its object can.
PROTOCOLS: dict[str, Callable[..., Any]] = {
    **OPERATORS,
    **{
        f"__{name}__": vars(operator)[name]
        for name in ("getitem", "setitem", "delitem", "neg", "pos", "abs", "invert", "index")
    },
    **{
        f"__{function.__name__}__": function
        for function in (iter, next, reversed, len, hash, setattr, delattr, round, format)
    },
    **{f"__{function.__name__}__": function for function in (bool, float, int, str, repr)},
    "__call__": lambda function, /, *args, **kwargs: function(*args, **kwargs),
    "__instancecheck__": lambda kind, value: isinstance(value, kind),
    "__subclasscheck__": lambda kind, other: issubclass(other, kind),
    "__missing__": operator.getitem,
    "__array__": np.asarray,
    "__enter__": lambda manager: manager.__enter__(),
    "__exit__": lambda manager, error: manager.__exit__(error and type(error), error, None),
    "__copy__": copy.copy,
    "__deepcopy__": copy.deepcopy,
}


def name_of(value: Any) -> Name | None:
    """Of a class, a function or a module."""
    if issubclass(type(value), ModuleType):
        return value.__name__, ""
    if issubclass(type(value), type | FunctionType | BuiltinFunctionType | np.ufunc):
        return str(getattr(value, "__module__", "")), getattr(value, "__qualname__", value.__name__)
    return None


def describe(value: Any) -> tuple[Any, ...]:
    """Its classes, what it can do, its own name, and its bases if it is a class of exceptions."""
    is_error = issubclass(type(value), type) and issubclass(value, BaseException)
    kind: Any = type(value)
    return *_describe_class(kind), name_of(value), is_error and bases(value)


def bases(error: type) -> tuple[Any, ...]:
    """The name of a class of exceptions, and the same of each of its bases."""
    parents = (base for base in error.__bases__ if issubclass(base, BaseException))
    return name_of(error), *map(bases, parents)


def refilled(original: Any, items: Any) -> Any:
    """A copy of a named tuple, a Counter or the like, with the items that a test gave it."""
    new = copy.copy(original)
    changes.update(new, None if isinstance(new, tuple) else items)
    return new


@functools.lru_cache(maxsize=1000)
def _describe_class(kind: Any) -> tuple[Any, ...]:
    own = {name for each in kind.__mro__[:-1] for name in vars(each)}
    own |= {"__setattr__", "__delattr__", "__str__", "__repr__", "__format__"}
    return tuple(map(name_of, kind.__mro__)), " ".join(name for name in PROTOCOLS if name in own)

"""A checksum of a value, byte for byte, which another process can compare with its own."""

import functools
import pickle
import sys
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np
import xxhash

# Counts and not seconds, so that the same value always has a checksum or never.
_MOST_OBJECTS, _MOST_BYTES = 500_000, 2**30
_LIBRARIES = {"holdout", "numpy", "pandas", "pyarrow", "scipy", "sklearn", *sys.stdlib_module_names}
_CONSTANTS = frozenset((str, bytes, int, float, bool, tuple, type(None)))
_described = functools.cache(repr)


@dataclass(frozen=True)
class Checksum:
    digest: str
    parts: list[Any]  # The objects in it that can change. Equal values list them alike.


def checksum(value: Any) -> Checksum | None:
    """None unless it is made of libraries' parts alone, and is of a size to compare."""
    summer = _Summer()
    try:
        summer.dump(value)
    except Exception:
        return None
    return Checksum(summer.total.hexdigest(), summer.parts)


def is_compressed(value: Any) -> bool:
    """Whether it is a sparse matrix, by rows or by columns."""
    return getattr(type(value), "_format", None) in ("csr", "csc")


class _Summer(pickle.Pickler):
    def __init__(self) -> None:
        self.total, self.parts = xxhash.xxh3_128(), list[Any]()
        self._objects = self._bytes = 0
        self._vetted = set[Any]()
        super().__init__(self, protocol=5)
        self.fast = True  # Equal values count the same, whichever parts they share.

    def write(self, data: Any) -> None:
        self.total.update(raw := pickle.PickleBuffer(data).raw())
        self._bytes += len(raw)
        if self._bytes > _MOST_BYTES:
            raise OverflowError

    def persistent_id(self, value: Any) -> None:
        self._objects += 1
        if self._objects > _MOST_OBJECTS:
            raise OverflowError
        if type(value) in _CONSTANTS:
            return
        is_code = isinstance(value, FunctionType | type)
        if (code := value if is_code else type(value)) not in self._vetted:
            if not _is_a_librarys(code):
                raise TypeError
            self._vetted.add(code)
        if not is_code:
            self.parts.append(value)
        if isinstance(value, np.ndarray):  # Its layout decides the order in which it is summed.
            steps = zip(value.shape, value.strides, strict=True)
            self.total.update(b"%a" % [stride for size, stride in steps if size > 1])

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.dtype):  # Each tree of a forest has a long one.
            return str, (_described(value),)
        if is_compressed(value):  # Without the flags that any use of it leaves.
            return str, (type(value), value.shape, value.data, value.indices, value.indptr)
        return NotImplemented


def _is_a_librarys(code: Any) -> bool:
    """Not so a model's class in which a notebook has replaced a method, say to count its calls."""
    if isinstance(code, FunctionType):
        return _package(code.__globals__.get("__name__", "")) in _LIBRARIES
    if not isinstance(code, type):
        return _is_a_librarys(type(code))
    if (package := _package(code.__module__)) != "sklearn":
        return package in _LIBRARIES - {"unittest"} or package.startswith("_cython")
    members = (member for base in code.__mro__[:-1] for member in vars(base).values())
    return all(_is_a_librarys(m) for m in members if callable(m) and not isinstance(m, type))


def _package(module: str) -> str:
    return module.partition(".")[0]

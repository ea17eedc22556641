"""A checksum of any value, which is the same for an equal value in another process."""

import dis
import functools
import pickle
import sys
import time
from collections.abc import Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import xxhash

_MOST_SECONDS = 1  # For one value, since they count towards a cell's limit.
_CACHED: Any = type(functools.cache(len))
_described = functools.cache(repr)
_LIBRARIES = {"numpy", "pandas", "scipy", "sklearn", *sys.stdlib_module_names}


def checksum(value: Any, namespace: Mapping[str, Any] | None = None) -> str | None:
    """None for a value that cannot be told from another.

    A notebook's function counts as its code and all that it reads from `namespace`. Without one,
    the value must be made of libraries' parts alone.
    """
    summer = _Summer(namespace)
    try:
        summer.dump(value)
    except Exception:
        return None
    return summer.total.hexdigest()


class _Summer(pickle.Pickler):
    def __init__(self, namespace: Mapping[str, Any] | None) -> None:
        self.total = xxhash.xxh3_128()
        self._namespace, self._seen = namespace, set[int]()
        self._deadline = time.process_time() + _MOST_SECONDS
        super().__init__(self, protocol=5)
        self.fast = True  # Equal values count the same, whichever parts they share.

    def write(self, data: Any) -> None:
        if time.process_time() > self._deadline:
            raise TimeoutError
        self.total.update(pickle.PickleBuffer(data).raw())

    def reducer_override(self, value: Any) -> Any:
        parts: Any
        if isinstance(value, FunctionType | type):
            if value.__module__.partition(".")[0] in _LIBRARIES:
                return NotImplemented
            if self._namespace is None:
                raise TypeError("not a library's")
            if value.__module__ != "__main__":
                return NotImplemented
            known = id(value) in self._seen
            parts = value.__name__ if known else self._parts(value, self._namespace)
        elif isinstance(value, ModuleType) and self._namespace is not None:
            parts = value.__name__
        elif isinstance(value, np.dtype):  # Each tree of a forest has a long one.
            parts = _described(value)
        elif isinstance(value, CodeType):
            parts = value.co_code, value.co_consts, value.co_names
        elif isinstance(value, _CACHED):  # Pickle would give its name alone.
            parts = value.__wrapped__
        elif getattr(type(value), "_format", None) == "csr":  # Use sorts it, and leaves flags.
            rows = value.sorted_indices()
            parts = type(value), rows.shape, rows.data, rows.indices, rows.indptr
        elif type(value) is getattr(sys.modules.get("pandas"), "DataFrame", None):
            parts = value.copy().__getstate__()  # A copy forgets how its columns were put together.
        else:
            return NotImplemented
        return str, (parts,)

    def _parts(self, value: Any, namespace: Mapping[str, Any]) -> Any:
        self._seen.add(id(value))
        if isinstance(value, type):
            members = {k: v for k, v in vars(value).items() if k not in ("__dict__", "__weakref__")}
            return value.__bases__, members
        names = globals_of(value.__code__) & namespace.keys()
        read = {name: namespace[name] for name in sorted(names)}
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return value.__code__, value.__defaults__, value.__kwdefaults__, vars(value), cells, read


@functools.cache
def globals_of(code: CodeType) -> set[str]:
    """The global names that it, or a function inside it, reads or sets."""
    own = {step.argval for step in dis.get_instructions(code) if "_GLOBAL" in step.opname}
    return own.union(*(globals_of(each) for each in code.co_consts if isinstance(each, CodeType)))

"""Reuses the results of slow calls of scikit-learn that are the same for every student.

The solution's are recorded under a checksum of the call, if it had no effect but its result. A
process can only ask for a checksum, so it gets no more than it was about to compute.
"""

import contextlib
import functools
import inspect
import io
import pickle
import pkgutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from holdout.runner.cache.effects import noticing_effects
from holdout.runner.protocol.checksums import Checksum, checksum, is_compressed
from holdout.runner.protocol.seeds import own_entropy

Function = Callable[..., Any]
_PARENT = "_parent_callback_ctx"  # A pipeline lends it to a step, to report its progress.


@dataclass
class Reuse:
    look_up: Callable[[str], bytes | None]
    keep: Callable[[str, bytes], None] | None  # Only in the solution's run.

    def intercept(self, names: Iterable[str]) -> None:
        """Each names a function, a method, or a class, which stands for its `fit`.

        This is done whether or not there is a recording, so that a call takes the same steps.
        """
        for name in names:
            owner, attribute, real = _find(name)
            if name.startswith("sklearn."):  # Another library's may read a clock or a device.
                is_method = isinstance(owner, type)
                setattr(owner, attribute, reusing := self._reusing(real, name, is_method))
                if not is_method:
                    reusing.__module__ = owner.__name__  # Where pickle will find it.

    def _reusing(self, real: Function, name: str, is_method: bool) -> Function:
        signature = functools.cache(lambda: inspect.signature(real))

        @functools.wraps(real)
        def reusing(*args: Any, **kwargs: Any) -> Any:
            try:
                (bound := signature().bind(*args, **kwargs)).apply_defaults()
                call = _Call(name, list(bound.arguments.values()), is_method)
            except Exception:  # The real call will say if anything is wrong with it.
                call = None
            if not (call and call.checksum):
                return real(*args, **kwargs)
            with own_entropy(name):
                return self._result(call, call.checksum, lambda: real(*args, **kwargs))

        return reusing

    def _result(self, call: "_Call", before: Checksum, compute: Callable[[], Any]) -> Any:
        parts = [call.model, *before.parts]
        if record := self.look_up(before.digest):
            with contextlib.suppress(Exception):  # Then it is computed after all.
                return call.restore(record, parts)
        if not self.keep:
            return compute()
        with noticing_effects() as effects:
            result = compute()
        now = checksum(call.inputs)
        if not effects and now and now.digest == before.digest:
            with contextlib.suppress(pickle.PicklingError, AttributeError, TypeError):
                self.keep(before.digest, record := call.record(result, parts))
                return call.restore(record, parts)  # Later checksums are then the students'.
        return result


class _Call:
    """A method may give its own object new attributes. Any other change is an effect."""

    def __init__(self, name: str, arguments: list[Any], is_method: bool) -> None:
        self.model = arguments.pop(0) if is_method else None
        for matrix in filter(is_compressed, arguments):
            matrix.sort_indices()  # As the call may do, in place.
        before = (type(self.model), self._attributes()) if is_method else None
        self.inputs = [name, before, arguments, sys.modules["sklearn"].get_config(), np.geterr()]
        self.checksum = checksum(self.inputs)

    def record(self, result: Any, parts: list[Any]) -> bytes:
        attributes = None if self.model is None else self._attributes()
        _Recorder(record := io.BytesIO(), parts).dump((result, attributes))
        return record.getvalue()

    def restore(self, record: bytes, parts: list[Any]) -> Any:
        result, attributes = _Restorer(record, parts).load()
        if self.model is not None:
            for name in self._attributes():
                del vars(self.model)[name]
            vars(self.model).update(attributes)
        return result

    def _attributes(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self.model).items() if name != _PARENT}


class _Recorder(pickle.Pickler):
    """Where a result holds a part of the arguments, a student's will hold that part of theirs."""

    def __init__(self, file: io.BytesIO, parts: list[Any]) -> None:
        super().__init__(file, protocol=5)
        self._places = {id(part): place for place, part in enumerate(parts) if part is not None}
        self._arrays = [part for part in parts if isinstance(part, np.ndarray)]

    def persistent_id(self, value: Any) -> int | None:
        if id(value) in self._places:
            return self._places[id(value)]
        is_data = isinstance(value, np.ndarray) and value.dtype != object  # Not columns' names.
        if is_data and any(np.may_share_memory(value, array) for array in self._arrays):
            raise pickle.PicklingError("a copy would not follow a change to the argument")
        return None

    def reducer_override(self, value: Any) -> Any:
        """A slice keeps its layout, which decides the order in which it is summed."""
        if type(value) is not np.ndarray or value.flags.forc or value.dtype == object:
            return NotImplemented
        if not (isinstance(whole := value.base, np.ndarray) and whole.flags.forc):
            raise pickle.PicklingError("its layout cannot be made again")
        offset = value.ctypes.data - whole.ctypes.data
        return np.ndarray, (value.shape, value.dtype, whole, offset, value.strides)


class _Restorer(pickle.Unpickler):
    def __init__(self, record: bytes, parts: list[Any]) -> None:
        super().__init__(io.BytesIO(record))
        self._parts = parts

    def persistent_load(self, place: int) -> Any:
        return self._parts[place]


def _find(name: str) -> tuple[Any, str, Function]:
    """The module or class that holds a listed function, its name there, and the function."""
    with contextlib.suppress(ImportError, AttributeError, ValueError):
        whole = f"{name}.fit" if isinstance(pkgutil.resolve_name(name), type) else name
        path, _, attribute = whole.rpartition(".")
        owner = pkgutil.resolve_name(path)
        if inspect.isfunction(real := inspect.getattr_static(owner, attribute)):
            return owner, attribute, real
    raise LookupError(f"reuse_fits lists {name}, which is no model, plain method or function")

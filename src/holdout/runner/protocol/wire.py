"""How values travel from a student's process to the judge: as data, never as a pickle.

`unpack` reads untrusted bytes. Whatever they are, it builds plain Python, numpy, scipy and pandas
values and references, or raises Malformed.
"""

import collections
import datetime
import inspect
import re
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from pathlib import PosixPath
from typing import Any

import msgpack
import numpy as np

from holdout.runner.protocol.channel import Malformed

MESSAGE_LIMIT = 64 * 2**20
_LONGEST_RANGE = 10**6
_MOST_DIGITS = 4300  # Of a decimal. Nothing interrupts its conversion to an int, which is slow.
_SCALARS = {type(None), bool, int, float, str, bytes}
# A test may compare these with what it gets, and may call them with no harm.
_TYPES = {
    kind.__name__: kind
    for kind in (*_SCALARS, complex, list, tuple, set, frozenset, dict, inspect.Parameter.empty)
}
_PLAIN_DTYPE = re.compile(r"[<>|][biufcSUMm][1-9]\d*(\[\w+\])?")
_VIEWS = {type(getattr({}, name)()): name for name in ("keys", "values", "items")}
_TIMES = {kind.__name__: kind for kind in (datetime.date, datetime.time, datetime.datetime)}


class CannotCross(Exception):
    """The judge and the student's process cannot hand each other this value."""


def pack(value: Any, refer: Callable[[Any], Any]) -> bytes:
    """`refer` gives the plain description that stands for a value that is not data."""
    return msgpack.packb(_Flattener(refer).flatten(value), unicode_errors="replace")


def unpack(message: bytes, resolve: Callable[..., Any]) -> Any:
    """`resolve` makes a reference from its description, and from its items if it has any."""

    def build(node: Any) -> Any:
        if type(node) in _SCALARS:
            return node
        if type(node) is not list:
            raise TypeError(type(node).__name__)
        kind, *parts = node
        make = resolve if kind == "reference" else _BUILDERS[kind]
        flat = set(map(type, parts)) <= _SCALARS
        return make(*(parts if flat else [build(part) for part in parts]))

    try:
        return build(msgpack.unpackb(message))
    except Exception as error:
        raise Malformed(type(error).__name__) from None


class _Flattener:
    """Turns a value into scalars and lists of the form [kind, *parts]."""

    def __init__(self, refer: Callable[[Any], Any]) -> None:
        self._refer = refer

    def flatten(self, value: Any) -> Any:
        if type(value) in _SCALARS and (type(value) is not int or value.bit_length() < 64):
            return value
        name, *parts = _python_parts(value) or _library_parts(value) or self._reference(value)
        if name in ("tuple", "list", "dict") and type(value) not in (tuple, list, dict):
            items = [name, *map(self.flatten, parts)]
            return ["reference", self.flatten(self._refer(value)), items]
        # Lists of one kind are long and common, so they skip the call for each item.
        kinds = set(map(type, parts))
        if kinds in ({str}, {float}) or (kinds == {int} and max(map(abs, parts)) < 2**63):
            return [name, *parts]
        if name == "list" and len(kinds) == 1 and issubclass(kinds.pop(), np.number):
            return ["items of", self.flatten(np.array(parts))]
        return [name, *map(self.flatten, parts)]

    def _reference(self, value: Any) -> tuple[Any, ...]:
        return "reference", self._refer(value)


def _python_parts(value: Any) -> tuple[Any, ...] | None:
    match value:
        case np.generic():
            return None  # Some are also floats and strings, but a test may want their methods.
        case int():
            return "int", hex(value)
        case float():
            return "same", float.__float__(value)
        case str():
            return "same", str.__str__(value)
        case complex():
            return "complex", value.real, value.imag
        case Fraction():
            return "fraction", value.numerator, value.denominator
        case Decimal() if _is_short(value):
            return "decimal", str(value)
        case dict():
            return "dict", list(value), list(value.values())
        case range() if len(value[: _LONGEST_RANGE + 1]) <= _LONGEST_RANGE:
            return "range", value.start, value.stop, value.step
        case type() if _TYPES.get(value.__name__) is value:
            return "type", value.__name__
        case _ if value is ...:
            return ("ellipsis",)
        case _ if type(value) in _VIEWS:
            return "view", _VIEWS[type(value)], list(value)
        case _ if type(value) in _TIMES.values() and not getattr(value, "tzinfo", None):
            return "time", type(value).__name__, value.isoformat()
        case datetime.timedelta() if type(value) is datetime.timedelta:
            return "duration", value.days, value.seconds, value.microseconds
        case collections.deque():
            return "deque", list(value), value.maxlen
        case bytearray():
            return "bytearray", bytes(value)
        case PosixPath():
            return "path", str(value)
    for container in (list, tuple, set, frozenset):
        if isinstance(value, container):
            return container.__name__, *value
    return None


def _library_parts(value: Any) -> tuple[Any, ...] | None:
    if isinstance(value, np.ndarray | np.generic):
        array: Any = np.asarray(value)
        if hasattr(value, "mask") and isinstance(value, np.ma.MaskedArray):
            return "masked", array, np.ma.getmaskarray(value)
        if isinstance(value, np.matrix):
            return "matrix", array
        if (names := array.dtype.names) and all(array[name].shape == array.shape for name in names):
            return "records", [array[name] for name in names], list(names)
        if _PLAIN_DTYPE.fullmatch(array.dtype.str):
            kind = "array" if isinstance(value, np.ndarray) else "scalar"
            return kind, array.dtype.str, array.shape, array.tobytes()
        return "objects", array.shape, array.ravel().tolist()
    if isinstance(value, np.dtype) and (value.kind == "O" or _PLAIN_DTYPE.fullmatch(value.str)):
        return "dtype", value.str
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(value):
        cells = value.tocoo()
        kind = "sparse matrix" if sparse.isspmatrix(value) else "sparse array"
        return kind, cells.data, cells.coords, cells.shape, value.format
    return _pandas_parts(pd, value) if (pd := sys.modules.get("pandas")) else None


def _pandas_parts(pd: Any, value: Any) -> tuple[Any, ...] | None:
    match value:
        case pd.DataFrame():
            columns = [_column(column) for _, column in value.items()]
            return "frame", columns, value.index, value.columns
        case pd.Series():
            return "series", _column(value), value.index, value.name
        case pd.MultiIndex():
            return "multi-index", [value.get_level_values(n) for n in range(value.nlevels)]
        case pd.RangeIndex() if len(value) <= _LONGEST_RANGE:
            return "range-index", range(value.start, value.stop, value.step), value.name
        case pd.DatetimeIndex() if value.freq and not value.tz:
            return "regular-index", value.to_numpy(), value.freqstr, value.name
        case pd.Index():
            return "index", _column(value), value.name
        case pd.Categorical():
            return "categorical", value.codes, value.categories, value.ordered
        case pd.api.extensions.ExtensionArray():
            return "extension", value.tolist(), str(value.dtype)
        case pd.Timestamp():
            return "timestamp", value.isoformat()
        case pd.Period():
            return "period", value.ordinal, value.freqstr
        case pd.Timedelta():
            return "timedelta", value.to_timedelta64()
        case pd.Interval():
            return "interval", value.left, value.right, value.closed
        case _ if value is pd.NA or value is pd.NaT:
            return "missing", value is pd.NA
    return None


def _column(values: Any) -> Any:
    return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array


def _array(dtype: str, shape: tuple[int, ...], data: bytes) -> np.ndarray:
    if not _PLAIN_DTYPE.fullmatch(dtype):  # An object dtype would read pointers from the bytes.
        raise TypeError(dtype)
    return np.frombuffer(data, dtype).reshape(shape).copy()


def _records(columns: list[np.ndarray], names: list[str]) -> np.ndarray:
    arrays = list(map(np.ndarray.view, columns))
    fields = [(str(name), array.dtype) for name, array in zip(names, arrays, strict=True)]
    return np.asarray(np.rec.fromarrays(arrays, fields))


def _dtype(code: str) -> np.dtype:
    return np.dtype(object) if code == "|O" else _array(code, (0,), b"").dtype


def _view(kind: str, items: list[Any]) -> Any:
    pairs = {"keys": ((key, None) for key in items), "values": enumerate(items), "items": items}
    return getattr(dict(pair for pair in pairs[kind]), kind)()


def _is_short(number: Decimal) -> bool:
    return len(str(number)) + abs(number.adjusted()) <= _MOST_DIGITS


def _decimal(digits: str) -> Decimal:
    if not _is_short(number := Decimal(str(digits))):
        raise ValueError("too long")
    return number


def _range(start: int, stop: int, step: int) -> range:
    if len(values := range(start, stop, step)) > _LONGEST_RANGE:
        raise ValueError("too long")
    return values


def _sparse(kind: str) -> Callable[..., Any]:
    def build(data: np.ndarray, coordinates: Any, shape: tuple[int, ...], layout: str) -> Any:
        import scipy.sparse

        # Only the coordinate format checks its indices.
        cells = getattr(scipy.sparse, kind)((data, coordinates), shape=shape)
        return cells.asformat(layout if layout in ("coo", "csc") else "csr")

    return build


def _pandas(build: Callable[..., Any]) -> Callable[..., Any]:
    def with_pandas(*parts: Any) -> Any:
        import pandas

        return build(pandas, *parts)

    return with_pandas


def _frame(pd: Any, columns: list[Any], index: Any, names: Any) -> Any:
    # pandas would read an array of objects as strings or dates, if it were not told.
    typed = (
        pd.Series(column, index, dtype=object) if column.dtype == object else column
        for column in columns
    )
    return pd.DataFrame(dict(enumerate(typed)), index=index).set_axis(names, axis="columns")


_BUILDERS: dict[str, Callable[..., Any]] = {
    "same": lambda value: value,
    "ellipsis": lambda: ...,
    "type": _TYPES.__getitem__,
    "int": lambda digits: int(digits, 16),
    "complex": lambda real, imaginary: complex(float(real), float(imaginary)),
    "fraction": lambda numerator, denominator: Fraction(numerator, int(denominator)),
    "decimal": _decimal,
    "range": _range,
    "list": lambda *items: list(items),
    "tuple": lambda *items: items,
    # Generators, so that the time limit can interrupt keys that were chosen to collide.
    "set": lambda *items: set(item for item in items),  # noqa: C401
    "frozenset": lambda *items: frozenset(item for item in items),
    "dict": lambda keys, values: dict(pair for pair in zip(keys, values, strict=True)),
    "view": _view,
    "deque": collections.deque,
    "bytearray": lambda data: bytearray(memoryview(data)),
    "time": lambda kind, text: _TIMES[kind].fromisoformat(text),
    "duration": lambda *parts: datetime.timedelta(*parts),
    "path": PosixPath,
    "dtype": _dtype,
    "array": _array,
    "masked": lambda data, mask: np.ma.array(np.ndarray.view(data), mask=np.ndarray.view(mask)),
    "matrix": lambda data: np.ndarray.view(data, np.matrix),
    "records": _records,
    "scalar": lambda *parts: _array(*parts)[()],
    "items of": lambda array: list(np.ravel(array)),
    "objects": lambda shape, items: np.fromiter(items, object).reshape(shape),
    "sparse matrix": _sparse("coo_matrix"),
    "sparse array": _sparse("coo_array"),
    "frame": _pandas(_frame),
    "series": _pandas(lambda pd, data, index, name: pd.Series(data, index, data.dtype, name)),
    "index": _pandas(lambda pd, data, name: pd.Index(data, data.dtype, name=name)),
    "range-index": _pandas(lambda pd, values, name: pd.RangeIndex.from_range(values, name)),
    "regular-index": _pandas(
        lambda pd, times, step, name: pd.DatetimeIndex(times, freq=str(step), name=name)
    ),
    "multi-index": _pandas(lambda pd, levels: pd.MultiIndex.from_arrays(levels)),
    "categorical": _pandas(lambda pd, *parts: pd.Categorical.from_codes(*parts[:3])),
    "extension": _pandas(lambda pd, items, dtype: pd.array(items, dtype=str(dtype))),
    "timestamp": _pandas(lambda pd, text: pd.Timestamp(text)),
    "period": _pandas(lambda pd, number, unit: pd.Period(ordinal=int(number), freq=str(unit))),
    "timedelta": _pandas(lambda pd, value: pd.Timedelta(value)),
    "interval": _pandas(lambda pd, *parts: pd.Interval(*parts)),
    "missing": _pandas(lambda pd, is_na: pd.NA if is_na else pd.NaT),
}

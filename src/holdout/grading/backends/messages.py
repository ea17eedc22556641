"""What passes between Holdout and a worker: a line of greeting, then numbered messages.

They are msgpack, never pickles. Reading one can build only plain values, notebooks, and the
records that jobs and their results are annotated to hold.
"""

import dataclasses
import enum
import struct
import typing
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import IO, Any

import msgpack
from nbformat import NotebookNode

from holdout.course import Result, Work
from holdout.grading.task import Task

GREETING = b"This is a worker of Holdout "  # Every version begins with it, then names itself.
PULSE = 0  # The number of an empty message, which says that the worker is still there.
_HEADER = struct.Struct("!QQ")  # A message's number and length.
_CHUNK = 2**16
_KIND = msgpack.ExtType(0, b"")  # A key that no other map has.


def write_message(stream: IO[bytes], number: int, content: bytes) -> None:
    stream.write(_HEADER.pack(number, len(content)))
    stream.write(content)
    stream.flush()


def read_messages(
    stream: IO[bytes], heard: Callable[[], None] = lambda: None
) -> Iterator[tuple[int, bytes]]:
    """Until the stream ends. `heard` is called for each piece, since a link may be slow."""
    while len(header := stream.read(_HEADER.size)) == _HEADER.size:
        heard()
        number, length = _HEADER.unpack(header)
        content = bytearray()
        while len(content) < length:
            if not (chunk := stream.read(min(_CHUNK, length - len(content)))):
                return
            heard()
            content += chunk
        yield number, bytes(content)


def encode(value: Any) -> bytes:
    return msgpack.packb(value, default=_as_map, strict_types=True, unicode_errors="surrogatepass")


def decode(content: bytes) -> Any:
    return msgpack.unpackb(
        content, object_hook=_from_map, strict_map_key=False, unicode_errors="surrogatepass"
    )


def _records(*hints: Any) -> Iterator[type]:
    for hint in hints:
        if isinstance(hint, enum.EnumType):
            yield hint
        elif isinstance(hint, type) and _fields(hint):
            yield hint
            yield from _records(*typing.get_type_hints(hint).values())
        else:
            yield from _records(*typing.get_args(hint))


def _fields(record: type) -> list[str]:
    if dataclasses.is_dataclass(record):
        return [field.name for field in dataclasses.fields(record)]
    return list(getattr(record, "_fields", ()))


_RECORDS = {f"{r.__module__}.{r.__name__}": r for r in _records(Task, Work, Result)}
_NAMES = {record: name for name, record in _RECORDS.items()}
# How each of the other types is taken apart, and put together.
_VALUES: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    tuple: (list, tuple),
    set: (list, set),
    frozenset: (list, frozenset),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    int: (hex, lambda digits: int(digits, 16)),  # Beyond 64 bits.
}
_BUILDERS = {kind.__name__: build for kind, (_, build) in _VALUES.items()}


def _as_map(value: Any) -> dict[Any, Any]:
    kind = type(value)
    if kind is NotebookNode:
        return {_KIND: "node", **value}
    if kind in _VALUES:
        return {_KIND: kind.__name__, "value": _VALUES[kind][0](value)}
    if kind not in _NAMES:
        raise TypeError(f"a {kind.__name__} is not plain data")
    fields = ["value"] if isinstance(value, enum.Enum) else _fields(kind)
    return {_KIND: _NAMES[kind], **{name: getattr(value, name) for name in fields}}


def _from_map(fields: dict[Any, Any]) -> Any:
    if (kind := fields.pop(_KIND, None)) is None:
        return fields
    if kind == "node":
        return NotebookNode(fields)
    if kind in _BUILDERS:
        return _BUILDERS[kind](fields["value"])
    record = _RECORDS[kind]
    return record(fields["value"]) if issubclass(record, enum.Enum) else record(**fields)

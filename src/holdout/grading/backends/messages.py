"""What passes between Holdout and a worker: a line of greeting, then numbered messages.

They are msgpack, never pickles. Reading one builds only the type that the reader names.
"""

import struct
from collections.abc import Callable, Iterator
from typing import IO, Any

import msgpack
import msgspec
from nbformat import from_dict

GREETING = b"This is a worker of Holdout "  # Every version begins with it, then names itself.
PULSE = 0  # The number of an empty message, which says that the worker is still there.
_HEADER = struct.Struct("!QQ")  # A message's number and length.
_CHUNK = 2**16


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
    """msgspec's own packer refuses an odd file name's surrogates, and a notebook's vast number."""
    plain = msgspec.to_builtins(value, builtin_types=[bytes])
    return msgpack.packb(plain, default=_vast_number, unicode_errors="surrogatepass")


def decode(content: bytes, kind: Any) -> Any:
    plain = msgpack.unpackb(
        content,
        ext_hook=lambda _, digits: int(digits, 16),
        strict_map_key=False,
        unicode_errors="surrogatepass",
    )
    return as_type(plain, kind)


def as_type(plain: Any, kind: Any) -> Any:
    """Raises ValueError unless it fits. A notebook is the one type that msgspec does not know."""
    return msgspec.convert(
        plain, kind, builtin_types=[bytes], dec_hook=lambda _, node: from_dict(node)
    )


def _vast_number(value: int) -> msgpack.ExtType:
    return msgpack.ExtType(0, hex(value).encode())

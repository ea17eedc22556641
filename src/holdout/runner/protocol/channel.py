"""Length-prefixed messages on a socket."""

import socket
import struct

_LENGTH = struct.Struct("!Q")


class Malformed(Exception):
    """The other side sent something that is not a message, or is too large."""


class Channel:
    def __init__(self, connection: socket.socket, limit: int | None = None) -> None:
        self.connection = connection
        self._limit = limit

    def send(self, message: bytes) -> None:
        self.connection.sendall(_LENGTH.pack(len(message)) + message)

    def receive(self) -> bytes:
        """Raises EOFError when the other side is gone."""
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size))
        if self._limit is not None and length > self._limit:
            raise Malformed(f"a message of {length} bytes")
        return self._read(length)

    def _read(self, size: int) -> bytes:
        chunks = []
        while size:
            if not (chunk := self.connection.recv(size, socket.MSG_WAITALL)):
                raise EOFError
            chunks.append(chunk)
            size -= len(chunk)
        return b"".join(chunks)

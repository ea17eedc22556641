"""Asks the server for a fork, and holds it on a leash."""

import contextlib
import socket
import struct
from collections.abc import Sequence

NUMBER = struct.Struct("i")
JUDGE, STUDENT = b"judge", b"student"


class Fork:
    """A process group of the server's. It is killed when the leash closes, however that happens."""

    def __init__(self, server: socket.socket, role: bytes, also: Sequence[int] = ()) -> None:
        self.connection, their_connection = socket.socketpair()
        self._leash, their_leash = socket.socketpair()
        with their_connection, their_leash:
            socket.send_fds(
                server, [role], [their_leash.fileno(), their_connection.fileno(), *also]
            )
        self.pid = self._read_number()

    def end(self) -> int | None:
        """Kill it and all that it started. Returns its exit code, or minus its signal."""
        with self._leash, self.connection, contextlib.suppress(OSError):
            self._leash.shutdown(socket.SHUT_WR)
            return self._read_number()
        return None

    def _read_number(self) -> int:
        if not (data := self._leash.recv(NUMBER.size, socket.MSG_WAITALL)):
            raise ConnectionError("the grading server has stopped")
        return NUMBER.unpack(data)[0]

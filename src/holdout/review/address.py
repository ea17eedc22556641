"""Where the server listens, and the address by which the staff reach it."""

import ipaddress
import socket
import ssl
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from tornado import netutil

from holdout.course import Course
from holdout.errors import HoldoutError

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8890


@dataclass(frozen=True)
class Address:
    host: str = LOOPBACK
    port: int | None = None
    certfile: Path | None = None
    keyfile: Path | None = None
    url: str | None = None  # Without a certificate, it is that of a proxy.

    def __post_init__(self) -> None:
        if self.url and not _is_https(self.url):
            raise HoldoutError("--url must be like https://marks.example.edu/, with no ? or #.")
        if self.keyfile and not self.certfile:
            raise HoldoutError("--keyfile needs --certfile.")
        if self.is_local and not is_loopback(self.host):
            raise HoldoutError(
                f"On {self.host or 'every address'}, links and marks would cross the network "
                "unencrypted. Pass --certfile and --keyfile, or --url with the https address of "
                "the proxy that stands in front."
            )

    @property
    def is_local(self) -> bool:
        return not (self.certfile or self.url)

    def tls(self) -> ssl.SSLContext | None:
        if not self.certfile:
            return None
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(self.certfile, self.keyfile)
        except OSError as error:
            raise HoldoutError(
                f"{self.certfile} and --keyfile must be a certificate and its key, in PEM: {error}"
            ) from error
        return context

    def bind(self, *, or_any_port: bool) -> list[socket.socket]:
        port = USUAL_PORT if self.port is None else self.port
        try:
            return netutil.bind_sockets(port, self.host)
        except OSError as error:
            if or_any_port and self.port is None:
                return netutil.bind_sockets(0, self.host)
            raise HoldoutError(
                f"Port {port} of {self.host} cannot be used: {error.strerror}. Try another."
            ) from error

    def public(self, port: int) -> str:
        if self.url:
            return self.url.rstrip("/") + "/"
        host = socket.getfqdn() if self.host in ("", "0.0.0.0", "::") else self.host
        host = f"[{host}]" if ":" in host else host
        return f"{'https' if self.certfile else 'http'}://{host}:{port}/"


def remember_address(course: Course, public: str, *, for_all_labs: bool) -> None:
    course.write_fact("server:team" if for_all_labs else "server:lab", public)


def last_address(course: Course) -> str:
    """For personal links. A server for one lab may be a TA's own, so the team's comes first."""
    known = course.read_fact("server:team") or course.read_fact("server:lab")
    return known or Address().public(USUAL_PORT)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _is_https(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme == "https" and bool(parts.hostname) and not set(url) & set("?# ")

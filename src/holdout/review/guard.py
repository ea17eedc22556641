"""Who may ask the server, and how it says no. Like Jupyter, it wants a token."""

import secrets
from typing import Any
from urllib.parse import urlsplit

from tornado import web

from holdout.course import users_mistake
from holdout.course.marking import Conflict
from holdout.errors import HoldoutError

LOOPBACK = "127.0.0.1"


class Refusal(web.HTTPError):
    def __init__(self, status: int, problem: str) -> None:
        super().__init__(status)
        self.problem = problem


class GuardedHandler(web.RequestHandler):
    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", "frame-ancestors 'none'")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cache-Control", "no-store")

    def prepare(self) -> None:
        if self._is_from_elsewhere():
            raise Refusal(403, "Requests from other sites are refused.")
        token, cookie = self.settings["token"], self.settings["cookie"]
        in_address = self.get_query_argument("token", "")
        if _is_same(in_address, token):
            # With no path it goes to this page's folder alone, also behind a proxy.
            self.set_cookie(cookie, token, path="", httponly=True, samesite="Lax")
        elif not _is_same(self.get_cookie(cookie, ""), token):
            raise Refusal(403, "Open the address that `holdout review` printed, with its token.")

    def _is_from_elsewhere(self) -> bool:
        request, headers = self.request, self.request.headers
        # Another name for this address is how a web site gets round the same-origin rule.
        # jupyter-server-proxy passes on its own name, and says so.
        proxied = "X-Forwarded-Context" in headers
        if request.host_name not in (LOOPBACK, "localhost") and not proxied:
            return True
        if site := headers.get("Sec-Fetch-Site"):
            opened = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
            return site not in ("none", "same-origin") and not opened
        hosts = (request.host, proxied and headers.get("X-Forwarded-Host"))
        return "Origin" in headers and urlsplit(headers["Origin"]).netloc not in hosts

    def log_exception(self, typ: Any, value: BaseException | None, tb: Any) -> None:
        if not isinstance(value, web.HTTPError) and not users_mistake(value):
            super().log_exception(typ, value, tb)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        match error := kwargs["exc_info"][1]:
            case Refusal():
                problem = error.problem
            case HoldoutError():
                status_code, problem = 409 if isinstance(error, Conflict) else 400, str(error)
            case web.HTTPError():
                problem = str(error)
            case _ if cause := users_mistake(error):
                status_code, problem = 503, f"{cause} Try again."
            case _:
                problem = "Something went wrong. The terminal has the details."
        self.set_status(status_code)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(problem)


def _is_same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(), token.encode())

"""Who may ask the server, and how it says no. Each request must come with a staff link."""

from typing import Any
from urllib.parse import urlsplit

from tornado import web
from tornado.log import app_log

from holdout.course import users_mistake
from holdout.course.marking import Conflict
from holdout.errors import HoldoutError
from holdout.review.address import Address, is_loopback
from holdout.review.reloader import Unavailable


class Refusal(web.HTTPError):
    def __init__(self, status: int, problem: str) -> None:
        super().__init__(status)
        self.problem = problem


class GuardedHandler(web.RequestHandler):
    marker = ""  # Whose link it is.

    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", "frame-ancestors 'none'")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cache-Control", "no-store")

    def prepare(self) -> None:
        if self._is_from_elsewhere():
            raise Refusal(403, "Requests from other sites are refused.")
        cookie, in_address = self.settings["cookie"], self.get_query_argument("token", None)
        secret = self.get_cookie(cookie, "") if in_address is None else in_address
        self.marker = self.settings["reloader"].staff().owner_of(secret) or ""
        if not self.marker:
            raise Refusal(403, "Open your personal link. If it was withdrawn, ask for a new one.")
        if in_address:
            secure = not self.settings["address"].is_local
            # With no path it goes to this page's folder alone, also behind a proxy.
            self.set_cookie(cookie, secret, path="", httponly=True, samesite="Lax", secure=secure)

    def _is_from_elsewhere(self) -> bool:
        request, headers = self.request, self.request.headers
        address: Address = self.settings["address"]
        # Another name for this address is how a web site gets round the same-origin rule.
        # jupyter-server-proxy passes on its own name, and says so.
        proxied = "X-Forwarded-Context" in headers
        if address.is_local and not is_loopback(request.host_name) and not proxied:
            return True
        if site := headers.get("Sec-Fetch-Site"):
            opened = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
            return site not in ("none", "same-origin") and not opened
        public = address.url and urlsplit(address.url).netloc
        hosts = (request.host, public, proxied and headers.get("X-Forwarded-Host"))
        return "Origin" in headers and urlsplit(headers["Origin"]).netloc not in hosts

    def log_exception(self, typ: Any, value: BaseException | None, tb: Any) -> None:
        # Tornado's own would print the token.
        if not (cause := users_mistake(value)) and not isinstance(value, web.HTTPError):
            app_log.error("%s failed.", self.request.path, exc_info=value)
        elif cause and not self.marker:
            app_log.error(cause)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        match error := kwargs["exc_info"][1]:
            case Refusal():
                problem = error.problem
            case web.HTTPError():
                problem = str(error)
            case _ if not self.marker:  # The cause may name the course's files.
                status_code, problem = 503, "Links cannot be checked just now."
            case Unavailable():
                status_code, problem = 503, str(error)
            case HoldoutError():
                status_code, problem = 409 if isinstance(error, Conflict) else 400, str(error)
            case _ if cause := users_mistake(error):
                status_code, problem = 503, f"{cause} Try again."
            case _:
                problem = "Something went wrong. The terminal has the details."
        self.set_status(status_code)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(problem)


class Nowhere(GuardedHandler):
    """Without a link, one cannot even tell which addresses there are."""

    def prepare(self) -> None:
        super().prepare()
        raise Refusal(404, "There is no such page.")

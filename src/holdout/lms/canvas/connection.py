"""Requests to Canvas, with the timeouts and retries that `canvasapi` lacks.

The token is known here alone. `canvasapi` gets a stand-in, so it can neither log the token nor
send it to the hosts that store Canvas's files.
"""

import os
import re
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests
from canvasapi.exceptions import Forbidden, ResourceDoesNotExist, Unauthorized
from canvasapi.paginated_list import PaginatedList
from canvasapi.requester import Requester
from canvasapi.util import combine_kwargs
from requests.adapters import HTTPAdapter
from traitlets import Float, Int
from traitlets.config import Configurable

from holdout.errors import HoldoutError

Json = dict[str, Any]  # Canvas leaves out what does not apply, or what the token may not see.

TOKEN_VARIABLE = "CANVAS_TOKEN"
_STAND_IN = "stand-in"
_LONGEST_WAIT = 60
_THROTTLED = "is throttling requests"  # So it has not carried out this one.
_REFUSALS = {401: Unauthorized, 403: Forbidden, 404: ResourceDoesNotExist}
UNAVAILABLE = tuple(_REFUSALS.values())  # Canvas has no such thing, or not for this token.
_ADDRESS = re.compile(
    r"(?P<origin>https://[\w.-]+(?::\d{1,5})?|http://(?:localhost|127\.0\.0\.1)(?::\d{1,5})?)"
    r"(?:/api/v1)?/courses/(?P<course>\d+)/"
    r"(?:assignments/|gradebook/speed_grader\?(?:.*&)?assignment_id=)(?P<assignment>\d+)([/?&#].*)?"
)


class Canvas(Configurable):
    timeout_seconds = Float(60, min=0.01, help="How long Canvas may be silent.").tag(config=True)
    # The waits then add up to 31 seconds, and Canvas's throttling ends within 25.
    tries = Int(6, min=1, help="How often a request is tried.").tag(config=True)
    wait_seconds = Float(1, min=0, help="The first wait, which then doubles.").tag(config=True)

    def wait(self, failures: int, asked: str = "") -> None:
        seconds = int(asked) if asked.isdecimal() else self.wait_seconds * 2 ** (failures - 1)
        time.sleep(min(seconds, _LONGEST_WAIT))


class Unanswered(HoldoutError):
    """Canvas may or may not have carried out a change."""


@dataclass(frozen=True)
class Address:
    origin: str
    course: int
    assignment: int

    @classmethod
    def parse(cls, url: str) -> "Address":
        if not (match := _ADDRESS.fullmatch(url.strip())):
            raise HoldoutError(
                "--canvas takes the assignment's address as your browser shows it, such as "
                "https://canvas.example.edu/courses/123/assignments/456."
            )
        origin = match["origin"].lower().removesuffix(":443")
        return cls(origin, int(match["course"]), int(match["assignment"]))

    @property
    def path(self) -> str:
        return f"courses/{self.course}/assignments/{self.assignment}"

    def __str__(self) -> str:
        return f"{self.origin}/{self.path}"


class Connection:
    """It answers in plain data: `canvasapi`'s objects try every field as a date, which is slow."""

    def __init__(self, address: Address, settings: Canvas) -> None:
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise HoldoutError(
                "Put your access token, and no more, in the environment variable "
                f'{TOKEN_VARIABLE}. Canvas makes one under Account, Settings, "New Access Token".'
            )
        self._requester = Requester(address.origin, _STAND_IN)
        adapter = _Adapter(address, token, settings)
        for scheme in ("https://", "http://"):
            self._requester._session.mount(scheme, adapter)

    def request(self, method: str, path: str, **fields: Any) -> Json:
        return self._requester.request(method, path, _kwargs=combine_kwargs(**fields)).json()

    def get_all(self, path: str, **fields: Any) -> list[Json]:
        query = combine_kwargs(**fields)
        return list(
            PaginatedList(lambda _, each: each, self._requester, "GET", path, _kwargs=query)
        )

    def download(self, url: str) -> bytes:
        """Past `canvasapi`, which would pretty-print the whole file for its debug log."""
        return _accepted(self._requester._session.get(url)).content

    def upload(self, path: str, name: str, content: bytes) -> int:
        """Returns the file's id. `canvasapi` would not look at the `Location` of a 201."""
        ticket = self.request("POST", path, name=name, size=len(content))
        session, files = self._requester._session, {"file": (name, content)}
        done = _accepted(session.post(ticket["upload_url"], ticket["upload_params"], files=files))
        if place := done.headers.get("Location"):
            done = _accepted(session.get(place))
        return done.json()["id"]


def _accepted(response: requests.Response) -> requests.Response:
    if refusal := _REFUSALS.get(response.status_code):
        raise refusal(response.reason)
    response.raise_for_status()
    return response


class _Adapter(HTTPAdapter):
    """It sees every request, also each step of a redirect."""

    def __init__(self, address: Address, token: str, settings: Canvas) -> None:
        super().__init__()
        self._origin, self._token, self._settings = address.origin, token, settings

    def send(self, request: Any, *args: Any, **options: Any) -> requests.Response:
        request, host = request.copy(), urlsplit(request.url).hostname
        # An upload goes without the token, and the redirect that confirms it goes with it.
        wants_token = request.headers.pop("Authorization", None) or request.method == "GET"
        if signed := wants_token and self._is_canvas(request.url):
            request.headers["Authorization"] = f"Bearer {self._token}"
        options["timeout"] = self._settings.timeout_seconds
        for tries in range(1, self._settings.tries + 1):
            response, trouble = self._try(request, *args, **options)
            if response is not None and not trouble:
                return self._checked(response) if signed else response
            failure = f"{host} {trouble}. Run the same command again to finish."
            if request.method != "GET" and trouble != _THROTTLED:
                raise Unanswered(failure)
            if tries < self._settings.tries:
                asked = "" if response is None else response.headers.get("Retry-After", "")
                self._settings.wait(tries, asked)
        raise HoldoutError(failure)

    def _try(
        self, request: Any, *args: Any, **options: Any
    ) -> tuple[requests.Response | None, str]:
        """The library's own messages are left out, since they quote signed addresses."""
        try:
            response = super().send(request, *args, **options)
            response.content  # noqa: B018  A cut connection shows only when the body is read.
        except requests.exceptions.SSLError:
            host = urlsplit(request.url).hostname
            raise HoldoutError(
                f"No secure connection to {host} could be made. If it has your institution's own "
                "certificate, name that in the environment variable REQUESTS_CA_BUNDLE."
            ) from None
        except requests.Timeout:
            return None, f"did not answer within {self._settings.timeout_seconds:g} seconds"
        except requests.RequestException:
            return None, "cannot be reached, or the connection was cut"
        status = response.status_code  # Older versions throttle with 403.
        if status == 429 or (status == 403 and b"rate limit exceeded" in response.content.lower()):
            return response, _THROTTLED
        return response, f"answered with error {status}" if status >= 500 else ""

    def _checked(self, response: requests.Response) -> requests.Response:
        if response.status_code == 401 and "WWW-Authenticate" in response.headers:
            raise HoldoutError(
                f"{self._origin} does not accept the token in {TOKEN_VARIABLE}. It may have "
                "expired, or be for another Canvas."
            )
        if (page := response.links.get("next")) and not self._is_canvas(page["url"]):
            raise HoldoutError(
                f"Canvas calls itself {urlsplit(page['url']).hostname}, and the token goes to "
                "no other host than you named. If you trust that one, use it in the address."
            )
        return response

    def _is_canvas(self, url: str) -> bool:
        return url.startswith(f"{self._origin}/")

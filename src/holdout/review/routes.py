"""The server's addresses. Pages name them relative to their own, which may have a prefix."""

import asyncio
import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from holdout.course import Standing
from holdout.course.marking import Act
from holdout.pages.templates import render
from holdout.review import requests, staff_pages
from holdout.review.guard import GuardedHandler, Refusal
from holdout.review.questions import ReviewQuestion
from holdout.review.reloader import Reloader
from holdout.review.service import ReviewService

_SCRIPTS = {path.name: path for path in Path(__file__).with_name("script").glob("*.js")}
Result = TypeVar("Result")


class _Handler(GuardedHandler):
    @property
    def reloader(self) -> Reloader:
        return self.settings["reloader"]

    @cached_property
    def service(self) -> ReviewService:
        return self.reloader.service(self.path_kwargs.get("lab") or self.get_query_argument("lab"))

    async def aside(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """For what is slow, so that nobody's next answer waits for it."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self.settings["aside"], work, *arguments)

    def write_page(self, html: str) -> None:
        self.write(html.encode(errors="replace"))

    def read(self, reader: Callable[[requests.Json], Result]) -> Result:
        try:
            body = json.loads(self.request.body)
            if body.get("marker", self.marker) != self.marker:  # Tabs share their cookie.
                raise Refusal(403, f"This browser now has {self.marker}’s link. Open yours again.")
            return reader(body)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise Refusal(400, "The request is not one that the review page sends.") from error


class _Entrance(_Handler):
    def get(self) -> None:
        """Also takes the token out of the address."""
        lab = self.settings["first_lab"]
        self.redirect(staff_pages.link(lab) if lab else "home")


class _Home(_Handler):
    async def get(self) -> None:
        self.write_page(await self.aside(staff_pages.home, self.reloader.course(), self.marker))


class _Queue(_Handler):
    def get(self) -> None:
        labs = staff_pages.labs_in_queue(self.reloader.course())
        self.write_page(staff_pages.queue(map(self.reloader.service, labs), self.marker))


class _Marking(_Handler):
    def get(self) -> None:
        values = {"lab": self.service.lab, "marker": self.marker, "scripts": _SCRIPTS}
        self.write_page(render("review/page.html", **values))


class _Work(_Handler):
    async def get(self) -> None:
        service, student = self.service, self.get_query_argument("student", "")
        if answer := self.get_query_argument("answer", ""):  # The marking page knows no names.
            question = service.question(self.get_query_argument("question"))
            return self.redirect(staff_pages.link(service.lab, service.student(question, answer)))
        if not student:
            return self.write_page(staff_pages.students(service, self.marker))
        standing = await self.aside(service.standing, student)
        self.write_page(staff_pages.whole_work(service, standing, self.marker))


class _Script(_Handler):
    def get(self, name: str) -> None:
        if name not in _SCRIPTS:
            raise Refusal(404, "There is no such script.")
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.write(_SCRIPTS[name].read_bytes())


class _Overview(_Handler):
    def get(self, **path: str) -> None:
        self.write(self.service.overview(self.marker))


class _Shares(_Handler):
    def post(self, **path: str) -> None:
        self.service.give(*self.read(requests.read_share))
        self.write({})


class _Leave(_Handler):
    def post(self, **path: str) -> None:
        self.service.release(self.read(requests.read_page))


class _OfQuestion(_Handler):
    @property
    def question(self) -> ReviewQuestion:
        return self.service.question(self.path_kwargs["cell"])

    @property
    def named(self) -> bool:
        return self.get_query_argument("names", "") == "true"

    @property
    def act(self) -> Act:
        return self.read(lambda body: requests.read_act(body, self.marker))

    async def standing(self, answer: str) -> Standing:
        return await self.aside(self.service.standing, self.service.student(self.question, answer))


class _Question(_OfQuestion):
    def get(self, **path: str) -> None:
        self.write(self.service.answers(self.question, named=self.named))


class _Search(_OfQuestion):
    def get(self, **path: str) -> None:
        words, student = (self.get_query_argument(name, "") for name in ("words", "student"))
        self.write(self.service.search(self.question, words, student))


class _Claims(_OfQuestion):
    def post(self, **path: str) -> None:
        request = self.read(lambda body: requests.read_claim(body, self.marker))
        self.write(self.service.claim(self.question, request))


class _Marks(_OfQuestion):
    def post(self, **path: str) -> None:
        seen, request = self.read(requests.read_seen), self.read(requests.read_mark_request)
        self.write(self.service.save(self.question, self.act, seen, request))


class _Rubric(_OfQuestion):
    def post(self, step: str, **path: str) -> None:
        out_of = self.service.out_of(self.question)
        edit = self.read(lambda body: requests.read_edit(body, out_of))
        if step == "reach":
            self.write(self.service.reach(self.question, edit))
        else:
            shown = self.read(lambda body: int(body["shown"]))
            self.write(self.service.edit(self.question, self.act, edit, shown))


class _Undo(_OfQuestion):
    def post(self, **path: str) -> None:
        self.write(self.service.undo(self.question, self.act, self.read(requests.read_undone)))


class _Answer(_OfQuestion):
    def get(self, answer: str, **path: str) -> None:
        self.write(self.service.answer(self.question, answer))


class _Stale(_OfQuestion):
    async def get(self, answer: str, **path: str) -> None:
        hold = (await self.standing(answer)).stale.get(self.question.cell.notebook)
        self.write({"stale": hold and hold.value})


class _Feedback(_OfQuestion):
    async def get(self, answer: str, **path: str) -> None:
        standing = await self.standing(answer)
        self.write_page(self.service.feedback(self.question, standing, named=self.named))


_LAB = r"/labs/(?P<lab>[^/]+)"
_QUESTION = rf"{_LAB}/questions/(?P<cell>\w+)"
_ANSWER = rf"{_QUESTION}/answers/(?P<answer>\w+)"
ROUTES: list[Any] = [
    (r"/", _Entrance),
    (r"/home", _Home),
    (r"/queue", _Queue),
    (r"/mark", _Marking),
    (r"/work", _Work),
    (r"/script/(?P<name>[\w.]+)", _Script),
    (rf"{_LAB}/leave", _Leave),
    (rf"{_LAB}/shares", _Shares),
    (rf"{_LAB}/questions", _Overview),
    (_QUESTION, _Question),
    (rf"{_QUESTION}/search", _Search),
    (rf"{_QUESTION}/claims", _Claims),
    (rf"{_QUESTION}/marks", _Marks),
    (rf"{_QUESTION}/rubric/(?P<step>reach|edit)", _Rubric),
    (rf"{_QUESTION}/undo", _Undo),
    (_ANSWER, _Answer),
    (rf"{_ANSWER}/stale", _Stale),
    (rf"{_ANSWER}/feedback", _Feedback),
]

"""The server's addresses. The page names them relative to its own, which may have a prefix."""

import asyncio
import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from holdout.course import Standing
from holdout.pages.templates import render
from holdout.review import requests
from holdout.review.guard import GuardedHandler, Refusal
from holdout.review.questions import ReviewQuestion
from holdout.review.service import ReviewService

_SCRIPTS = {path.name: path for path in Path(__file__).with_name("script").glob("*.js")}
Read = TypeVar("Read")


class _Handler(GuardedHandler):
    @cached_property
    def service(self) -> ReviewService:
        return self.settings["reloader"].service()

    @property
    def named(self) -> bool:
        return self.get_query_argument("names", "") == "true"

    def read(self, reader: Callable[[requests.Json], Read]) -> Read:
        try:
            return reader(json.loads(self.request.body))
        except (ValueError, KeyError, TypeError) as error:
            raise Refusal(400, "The request is not one that the review page sends.") from error


class _Page(_Handler):
    def get(self) -> None:
        values = {"lab": self.service.lab, "marker": self.settings["marker"], "scripts": _SCRIPTS}
        self.write(render("review/page.html", **values))


class _Script(_Handler):
    def get(self, name: str) -> None:
        if name not in _SCRIPTS:
            raise Refusal(404, "There is no such script.")
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.write(_SCRIPTS[name].read_bytes())


class _Overview(_Handler):
    def get(self) -> None:
        self.write(self.service.overview())


class _Leave(_Handler):
    def post(self) -> None:
        self.service.release(self.read(requests.read_page))


class _OfQuestion(_Handler):
    @property
    def question(self) -> ReviewQuestion:
        return self.service.question(self.path_args[0])

    async def standing(self, answer: str) -> Standing:
        work = (self.settings["reloader"].standing, self.service.student(self.question, answer))
        return await asyncio.get_running_loop().run_in_executor(self.settings["aside"], *work)


class _Question(_OfQuestion):
    def get(self, cell: str) -> None:
        self.write(self.service.answers(self.question, named=self.named))


class _Search(_OfQuestion):
    def get(self, cell: str) -> None:
        words, student = (self.get_query_argument(name, "") for name in ("words", "student"))
        self.write(self.service.search(self.question, words, student))


class _Claims(_OfQuestion):
    def post(self, cell: str) -> None:
        self.write(self.service.claim(self.question, self.read(requests.read_claim)))


class _Marks(_OfQuestion):
    def post(self, cell: str) -> None:
        act, seen = self.read(requests.read_act), self.read(requests.read_seen)
        self.write(
            self.service.save(self.question, act, seen, self.read(requests.read_mark_request))
        )


class _Rubric(_OfQuestion):
    def post(self, cell: str, step: str) -> None:
        out_of = self.service.out_of(self.question)
        edit = self.read(lambda body: requests.read_edit(body, out_of))
        if step == "reach":
            self.write(self.service.reach(self.question, edit))
        else:
            act, shown = self.read(requests.read_act), self.read(lambda body: int(body["shown"]))
            self.write(self.service.edit(self.question, act, edit, shown))


class _Undo(_OfQuestion):
    def post(self, cell: str) -> None:
        act, undone = self.read(requests.read_act), self.read(requests.read_undone)
        self.write(self.service.undo(self.question, act, undone))


class _Answer(_OfQuestion):
    def get(self, cell: str, answer: str) -> None:
        self.write(self.service.answer(self.question, answer))


class _Stale(_OfQuestion):
    async def get(self, cell: str, answer: str) -> None:
        hold = (await self.standing(answer)).stale.get(self.question.cell.notebook)
        self.write({"stale": hold and hold.value})


class _Feedback(_OfQuestion):
    async def get(self, cell: str, answer: str) -> None:
        html = self.service.feedback(self.question, await self.standing(answer), named=self.named)
        self.write(html.encode(errors="replace"))


ROUTES: list[Any] = [
    (r"/", _Page),
    (r"/script/([\w.]+)", _Script),
    (r"/leave", _Leave),
    (r"/questions", _Overview),
    (r"/questions/(\w+)", _Question),
    (r"/questions/(\w+)/search", _Search),
    (r"/questions/(\w+)/claims", _Claims),
    (r"/questions/(\w+)/marks", _Marks),
    (r"/questions/(\w+)/rubric/(reach|edit)", _Rubric),
    (r"/questions/(\w+)/undo", _Undo),
    (r"/questions/(\w+)/answers/(\w+)", _Answer),
    (r"/questions/(\w+)/answers/(\w+)/stale", _Stale),
    (r"/questions/(\w+)/answers/(\w+)/feedback", _Feedback),
]

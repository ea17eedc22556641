"""A TA at review's service, who sends what the page would send."""

import secrets

from bs4 import BeautifulSoup
from courses import LAB
from pages.reading import words

from holdout.course.gradebook.acts import Act
from holdout.course.marking.claims import ClaimRequest
from holdout.review import requests
from holdout.review.service import ReviewService
from holdout.review.students import read_markable


class Marker:
    def __init__(self, course, name="first", question="why"):
        self.name, self.service = name, ReviewService(course, LAB, read_markable(course, LAB))
        self.asked = next(
            each for each in self.service.questions.values() if each.cell.name == question
        )
        self.look()

    def look(self):
        """Each student's state. Saves name these versions, until the next look."""
        self.question = self.service.answers(self.asked, named=True)
        self.items = self.question["rubric"]["items"]
        self.states = {state["name"].split(" · ")[-1]: state for state in self.question["answers"]}
        return self.states

    def sheet(self, student):
        return self.service.answer(self.asked, self.states[student]["id"])

    def history(self, student):
        page = BeautifulSoup(self.sheet(student)["html"], "html.parser")
        return [words(each) for each in page.select(".history li > span:first-child")]

    def progress(self):
        questions = self.service.overview(self.name)["questions"]
        return next(each for each in questions if each["id"] == self.asked.cell.id)

    def give(self, students, plain="", items=(), note=None, action="marked", act=None, **more):
        """`items` are places in the rubric. Returns the act, for an undo."""
        students = students.split()
        seen = {self.states[each]["id"]: self.states[each]["version"] for each in students}
        body = {
            "action": action,
            "outOf": self.question["outOf"],
            "note": self.states[students[0]]["note"] if note is None else note,
            "plain": plain,
            "items": [self.items[place]["id"] for place in items],
            "repairs": self.sheet(students[0])["repairs"],
            **more,
        }
        act = act or self._act()
        self.service.save(self.asked, act, seen, requests.read_mark_request(body))
        self.look()
        return act

    def proposal(self, place, points=None, comment="", if_missing=None):
        """A `place` of None adds an item, and `points` of None remove it."""
        before = None if place is None else self.items[place]
        after = None if points is None else {"points": points, "comment": comment}
        if if_missing is not None:
            after["ifMissing"] = if_missing
        body = {"id": before["id"] if before else self._act().id, "before": before, "after": after}
        return requests.read_edit(body, self.question["outOf"])

    def reach(self, *proposal):
        return self.service.reach(self.asked, self.proposal(*proposal))

    def edit(self, *proposal, shown=None):
        shown = self.reach(*proposal)["answers"] if shown is None else shown
        self.service.edit(self.asked, act := self._act(), self.proposal(*proposal), shown)
        self.look()
        return act

    def undo(self, act):
        self.service.undo(self.asked, self._act(), act.id)
        self.look()

    def claim(self, more=2, keep=()):
        return self.service.claim(self.asked, ClaimRequest(self.name, self.name, keep, "", more))

    def _act(self):
        return Act(secrets.token_hex(8), self.name)

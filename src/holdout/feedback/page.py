"""Writing students' pages, each only when something on it has changed."""

import functools
import hashlib
import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

from holdout.course import Course
from holdout.feedback.cells import Cells
from holdout.feedback.settings import FeedbackPage
from holdout.feedback.work import Work
from holdout.lateness.penalties import flagged_late
from holdout.pages.marks import Sheet
from holdout.pages.markup import highlighted, prose
from holdout.pages.master import Master
from holdout.pages.notebooks import read_notebook
from holdout.pages.templates import counted, render

_VERSION = version("holdout")
_HEAD_BYTES = 1024  # A page's stamp lies within them.


class LabPages:
    def __init__(self, course: Course, lab: str, model_answers: str = "none") -> None:
        self.course, self.lab, self.model_answers = course, lab, model_answers
        self.master = functools.cache(functools.partial(Master, course, lab))

    def path(self, student: str, notebook: str) -> Path:
        return self.course.folder("autograded", self.lab, student) / f"{notebook}.ipynb"

    def work(self, sheet: Sheet) -> Work:
        notebook = read_notebook(self.path(sheet.student, sheet.notebook))
        return Work(sheet, notebook, self.master(sheet.notebook))

    def stamp(self, sheet: Sheet) -> str:
        """A digest of all that the page is made from."""
        late = flagged_late(self.course, self.lab, sheet.student)
        master = self.master(sheet.notebook)
        facts = (_VERSION, replace(sheet, flagged=False), late, self.model_answers, master.digest)
        notebook = self.path(sheet.student, sheet.notebook).read_bytes()
        return hashlib.sha256(ascii(facts).encode() + notebook).hexdigest()

    def graded(self, work: Work, stamp: str = "", *, anonymous: bool = False) -> str:
        cells, sheet = Cells(work), work.sheet
        return render(
            "feedback/page.html",
            lab=self.lab,
            stamp=stamp,
            anonymous=anonymous,
            work=work,
            sheet=sheet,
            late_by=sheet.late_by and _duration(sheet.late_by),
            flagged_late=flagged_late(self.course, self.lab, sheet.student),
            cells=[cells[index] for index in range(len(work.notebook.cells))],
            model_answers=self._model_answers(work),
        )

    def not_graded(self, student: str, notebook: str, problem: str) -> str:
        values = {"title": self.master(notebook).title, "student": student, "problem": problem}
        return render("feedback/not_graded.html", lab=self.lab, **values)

    def _model_answers(self, work: Work) -> dict[str | None, str]:
        """By the id of the cell that each one answers."""
        shown: dict[str | None, str] = {}
        for question in work.master.questions.values():
            index = work.places.get(question.answer_id)
            if index is None or not question.model_answer or self.model_answers == "none":
                continue
            if work.notebook.cells[index].cell_type == "markdown":
                shown[question.answer_id] = prose(question.model_answer, keep_html=True)
            elif self.model_answers == "all":
                shown[question.answer_id] = highlighted(question.model_answer, work.master.language)
        return shown


def model_answers_due(settings: FeedbackPage, sheets: list[Sheet]) -> str:
    """Nobody sees them while anybody can still hand in on time, or if there is no due date."""
    dates = [sheet.due for sheet in sheets if sheet.due]
    over = dates and max(dates).replace(tzinfo=UTC) < datetime.now(UTC)
    return settings.model_answers if over else "none"


def has_stamp(path: Path, stamp: str) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as page:
        return stamp.encode() in page.read(_HEAD_BYTES)


def write_page(path: Path, html: str) -> None:
    """Replace the page whole, even a read-only one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(html, "utf-8", errors="replace")
    draft.replace(path)


def _duration(time: timedelta) -> str:
    minutes = -(-time // timedelta(minutes=1))
    parts = {"day": minutes // 1440, "hour": minutes // 60 % 24, "minute": minutes % 60}
    return " ".join([counted(number, unit) for unit, number in parts.items() if number][:2])

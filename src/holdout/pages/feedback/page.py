"""Writing students' pages, each only when something on it has changed."""

import functools
import hashlib
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path

from holdout.course import Course, Scorecard, Standing
from holdout.files import replace_file
from holdout.notebook.reading import read_notebook
from holdout.notebook.regions import Regions
from holdout.pages.feedback.cells import ShownCells
from holdout.pages.feedback.work import MarkedWork
from holdout.pages.markup import highlighted, prose
from holdout.pages.source import SourceNotebook
from holdout.pages.templates import counted, render, write_page

_VERSION = version("holdout")
_HEAD_BYTES = 1024  # A page's stamp lies within them.


class LabPages:
    def __init__(self, course: Course, lab: str, model_answers: str = "none") -> None:
        self.course, self.lab, self.model_answers = course, lab, model_answers
        folder, regions = course.folder("source", lab), Regions.of(course.config)
        self.source = functools.cache(lambda n: SourceNotebook(folder / f"{n}.ipynb", regions))

    def path(self, student: str, notebook: str) -> Path:
        return self.course.folder("autograded", self.lab, student) / f"{notebook}.ipynb"

    def for_student(self, student: str, notebook: str) -> Path:
        return self.course.folder("feedback", self.lab, student) / f"{notebook}.html"

    def for_staff(self, student: str, notebook: str) -> Path:
        """The copy that the class page links to."""
        return self.course.root / "reports" / self.lab / "students" / student / f"{notebook}.html"

    def write(
        self,
        path: Path,
        standing: Standing,
        card: Scorecard,
        afresh: bool = False,
        work: MarkedWork | None = None,
    ) -> None:
        """Bring one of the two up to date. If the other is, that is copied."""
        stamp, names = self.stamp(standing, card), (standing.student, card.notebook)
        copies = [] if afresh else [path, self.for_student(*names), self.for_staff(*names)]
        if not (current := next((each for each in copies if has_stamp(each, stamp)), None)):
            write_page(path, self.graded(standing, work or self.work(card), stamp))
        elif current != path:
            replace_file(path, current.read_bytes())

    def work(self, card: Scorecard) -> MarkedWork:
        path = self.path(card.student, card.notebook)
        return MarkedWork(card, read_notebook(path), self.source(card.notebook), path.parent)

    def stamp(self, standing: Standing, card: Scorecard) -> str:
        """A digest of all that the page is made from."""
        timing = (standing.timing, standing.slip_days_spent)
        told = (timing, standing.caveats(card.notebook), self.model_answers)
        notebook = self.path(card.student, card.notebook).read_bytes()
        group, source = (standing.group, standing.partners), self.source(card.notebook)
        facts = ascii((_VERSION, card, card.run, told, group, source.digest))
        return hashlib.sha256(facts.encode() + notebook).hexdigest()

    def graded(
        self, standing: Standing, work: MarkedWork, stamp: str = "", *, anonymous: bool = False
    ) -> str:
        cells, card = ShownCells(work), work.card
        return render(
            "feedback/page.html",
            lab=self.lab,
            stamp=stamp,
            anonymous=anonymous,
            work=work,
            card=card,
            late_by=standing.timing.late_by and _duration(standing.timing.late_by),
            timing=standing.timing,
            slip_days_spent=standing.slip_days_spent,
            caveats=standing.caveats(card.notebook),
            group=standing.group,
            members=sorted([standing.student, *standing.partners]) if standing.partners else [],
            comments=cells.comments,
            cells=[cells[index] for index in range(len(work.notebook.cells))],
            results={exercise.cell: exercise for exercise in work.exercises},
            model_answers=self._model_answers(work),
        )

    def not_graded(self, student: str, notebook: str, problem: str) -> str:
        values = {"title": self.source(notebook).title, "student": student, "problem": problem}
        return render("feedback/not_graded.html", lab=self.lab, **values)

    def _model_answers(self, work: MarkedWork) -> dict[str | None, str]:
        """By the id of the cell that each one answers."""
        shown: dict[str | None, str] = {}
        for question in work.source.questions.values():
            index = work.places.get(question.answer_id)
            if index is None or not question.model_answer or self.model_answers == "none":
                continue
            if work.notebook.cells[index].cell_type == "markdown":
                shown[question.answer_id] = prose(question.model_answer, keep_html=True)
            elif self.model_answers == "all":
                shown[question.answer_id] = highlighted(question.model_answer, work.source.language)
        return shown


def has_stamp(path: Path, stamp: str) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as page:
        return stamp.encode() in page.read(_HEAD_BYTES)


def _duration(time: timedelta) -> str:
    minutes = -(-time // timedelta(minutes=1))
    parts = {"day": minutes // 1440, "hour": minutes // 60 % 24, "minute": minutes % 60}
    return " ".join([counted(number, unit) for unit, number in parts.items() if number][:2])

"""Turns the results of grading into Gradescope's results.json, in the feedback page's words."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat.v4 import new_notebook

from holdout.course import Graded, Lab, Mark, Result, Scorecard
from holdout.notebook.cells import grade_id, is_question, worth
from holdout.notebook.record import read_doubts
from holdout.pages.feedback.work import Exercise, MarkedWork
from holdout.pages.source import SourceNotebook
from holdout.pages.templates import ENVIRONMENT

Json = dict[str, Any]
_PARTS: Any = ENVIRONMENT.get_template("gradescope/parts.html").module
_NO_LOG = {"stdout_visibility": "hidden"}


def not_graded(why: str) -> Json:
    return {"score": 0, "output": f"Not graded: {why}", "output_format": "text", **_NO_LOG}


@dataclass(frozen=True)
class Results:
    """`folder` holds the lab's released notebooks. `visibility` is that of the marks."""

    folder: Path
    lab: Lab
    visibility: str

    def at_once(self, result: Result) -> Json:
        """With no points yet. `result` is one that its student may see."""
        works = self._works(result)
        written = [each for work in works for each in work.exercises if not each.question.is_test]
        checks = [
            self._entry(work, exercise, scored=False) | {"visibility": "visible"}
            for work, exercise in _tests(works)
            if self.visibility != "visible" and _has_code(work, exercise)
        ]
        summary = _html(_PARTS.summary(works, written, self.visibility))
        return {"score": 0, **summary, **_NO_LOG, "tests": checks}

    def with_marks(self, shown: Json, result: Result) -> Json:
        works = self._works(result)
        entries = [
            self._entry(work, exercise, scored=True)
            | {"score": exercise.mark.score, "max_score": exercise.mark.out_of}
            for work, exercise in _tests(works)
        ]
        score = round(sum(entry["score"] for entry in entries), 6)
        if self.visibility != "visible" and any(work.limits for work in works):
            entries.append({"name": "Limits", "status": "failed", **_html(_PARTS.notes(works))})
        results = self._with(shown, entries)
        # No mark can be held there, but staff see these, and a hidden entry hides the total.
        doubts = [
            {"name": f"For staff to check: {', '.join(doubt.questions)}", "output": doubt.message}
            | {"output_format": "text", "status": "failed", "visibility": "hidden"}
            for work in works
            for doubt in read_doubts(work.notebook)
        ]
        return results | {"tests": [*results["tests"], *doubts], "score": score}

    def without_marks(self, shown: Json, why: str) -> Json:
        """That the hidden tests could not finish is as secret as their marks."""
        return self._with(shown, [{"name": "Not graded", "status": "failed", "output": why}])

    def _with(self, shown: Json, entries: list[Json]) -> Json:
        waiting = [entry | {"visibility": self.visibility} for entry in entries]
        return shown | {"tests": [*shown["tests"], *waiting]}

    def _entry(self, work: MarkedWork, exercise: Exercise, scored: bool) -> Json:
        notebook = work.card.notebook
        name = [*[notebook] * (len(self.lab.masters) > 1), exercise.question.title]
        return {
            "name": ": ".join(name if scored else ["Self-check", *name]),
            "status": "passed" if exercise.status == "right" else "failed",
            **_html(_PARTS.test(work, exercise, scored)),
            "extra_data": {"notebook": notebook, "cell": exercise.question.id},
        }

    def _works(self, result: Result) -> list[MarkedWork]:
        works = []
        for name, notebook in self.lab.masters.items():
            most = {grade_id(cell): worth(cell) for cell in filter(is_question, notebook.cells)}
            absent = Graded(new_notebook(), dict.fromkeys(most, 0), {})
            graded = result.notebooks.get(name, absent)
            marks = {cell: Mark(most[cell], graded.scores.get(cell), None, None) for cell in most}
            path = self.folder / "release" / self.lab.name / f"{name}.ipynb"
            card = Scorecard("", "", name, None, penalty=0, flagged=False, marks=marks)
            works.append(MarkedWork(card, graded.notebook, SourceNotebook(path, self.lab.regions)))
        return works


def _tests(works: list[MarkedWork]) -> list[tuple[MarkedWork, Exercise]]:
    return [(work, each) for work in works for each in work.exercises if each.question.is_test]


def _has_code(work: MarkedWork, test: Exercise) -> bool:
    """One that is all hidden would pass for anyone."""
    lines = [] if test.cell is None else work.notebook.cells[test.cell].source.splitlines()
    return any(line.strip() and not line.lstrip().startswith("#") for line in lines)


def _html(text: str) -> Json:
    return {"output": str(text).strip(), "output_format": "html"}

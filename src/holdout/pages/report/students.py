"""Each student's line on the class page, and the spread of their scores."""

import math
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from holdout.course import Course, Hold, Scorecard, Standing, read_answer_texts
from holdout.errors import HoldoutError
from holdout.pages.feedback.page import LabPages
from holdout.pages.feedback.work import MarkedWork
from holdout.pages.report.questions import QuestionResult, results_in
from holdout.pages.templates import counted, points, write_page

# Why a student needs a look, the most pressing first.
CONCERNS = (
    "Unreadable",
    "Not graded yet",
    "Withheld",
    "Changed after marking",
    "Doubt to confirm",
    "Stopped by the grader",
    "Flagged",
    "Untouched",
    "Missing",
    "Low score",
    "Awaiting marking",
    "Repaired",
    "Excused",
)


@dataclass
class Row:
    id: str
    score: float | None = None  # None unless the work is graded, and counts.
    penalty: float = 0
    pending: float = 0  # The points that await marking.
    late: bool = False
    links: dict[str, str] = field(default_factory=dict)  # By notebook.
    concerns: dict[str, list[str]] = field(default_factory=dict)  # With their details.
    results: list[QuestionResult] = field(default_factory=list)

    def note(self, concern: str, detail: str = "") -> None:
        details = self.concerns.setdefault(concern, [])
        if detail and detail not in details:
            details.append(detail)


class RowReader:
    """Reads a student's notebooks once, for their row and for the staff's copy of their page."""

    def __init__(
        self, course: Course, lab: str, notebooks: list[str], standings: dict[str, Standing]
    ) -> None:
        self.folder, self.pages = course.root / "reports" / lab, LabPages(course, lab)
        self._notebooks, self._standings = notebooks, standings
        self._answered = {
            (student, notebook)
            for (notebook, _), texts in read_answer_texts(course, lab).items()
            for student in filter(texts.get, texts)
        }

    def read(self, student: str) -> Row:
        standing = self._standings.get(student)
        row = Row(student, late=bool(standing and standing.timing.late))
        if standing is None:
            row.note("Missing")
        elif standing.excused:
            row.note("Excused")
        elif standing.problem:
            row.note("Unreadable", standing.problem)
            for notebook in self._notebooks:
                html = self.pages.not_graded(student, notebook, standing.problem)
                write_page(self._linked_page(row, notebook), html)
        elif Hold.NOT_GRADED in standing.holds:
            row.note("Not graded yet")
        else:
            for hold in (hold for name in self._notebooks for hold in standing.caveats(name)):
                if hold is not Hold.DOUBT:
                    row.note("Withheld", f"{hold.value}.")
            for doubt in standing.doubts:
                row.note("Doubt to confirm", doubt.message)
            row.score, row.penalty = standing.score if standing.cards else None, standing.penalty
            row.pending = sum(mark.out_of for card in standing.cards for mark in card.awaiting)
            for card in standing.cards if standing.is_author else []:
                self._add_notebook(row, standing, card)
        return row

    def _add_notebook(self, row: Row, standing: Standing, card: Scorecard) -> None:
        try:
            work = self.pages.work(card)
        except FileNotFoundError:
            return row.note("Missing", f"There is no graded {card.notebook}.ipynb.")
        except HoldoutError as error:
            return row.note("Unreadable", str(error))
        self.pages.write(self._linked_page(row, card.notebook), standing, card, work=work)
        self._note_concerns(row, work)
        prefix = f"{card.notebook}: " if len(self._notebooks) > 1 else ""
        row.results += results_in(work, row.links[card.notebook], prefix)

    def _linked_page(self, row: Row, notebook: str) -> Path:
        page = self.pages.for_staff(row.id, notebook)
        row.links[notebook] = quote(page.relative_to(self.folder).as_posix())
        return page

    def _note_concerns(self, row: Row, work: MarkedWork) -> None:
        card = work.card
        if card.marks and (card.student, card.notebook) not in self._answered:
            row.note("Untouched", f"{card.notebook}.ipynb has no answer in it.")
        for repair in work.repairs:
            if repair.message not in row.concerns.get("Doubt to confirm", []):
                row.note("Repaired", repair.message)
        for limit in work.limits.values():
            row.note("Stopped by the grader", limit)
        if card.flagged:
            row.note("Flagged")
        for exercise in work.exercises:
            if exercise.mark.to_confirm:
                row.note("Changed after marking", f"{exercise.question.title}.")
        if card.awaiting:
            row.note("Awaiting marking", counted(len(card.awaiting), "answer"))


def note_low_scores(rows: list[Row], out_of: float) -> None:
    """Under half of the points, or two thirds of the median, counting what is left to mark."""
    best = {row.id: row.score + row.pending for row in rows if row.score is not None}
    bar = max(out_of / 2, statistics.median(best.values() or [0]) * 2 / 3)
    for row in rows:
        if best.get(row.id, bar) < bar and "Untouched" not in row.concerns:
            row.note("Low score", f"{points(row.score or 0)} of {points(out_of)}.")


def histogram(scores: list[float], out_of: float) -> list[int]:
    """How many scores lie in each tenth of the points. The last also takes full marks and more."""
    counts = [0] * 10
    for score in scores:
        tenth = math.floor(round(10 * score / out_of, 9)) if out_of else 9
        counts[min(tenth, 9)] += 1
    return counts

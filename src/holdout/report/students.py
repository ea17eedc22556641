"""Each student's line on the class page, and the spread of their scores."""

import math
from dataclasses import dataclass, field

from holdout.feedback.work import Work
from holdout.pages.marks import Sheet
from holdout.pages.templates import counted

# Why a student needs a look, the most pressing first.
CONCERNS = (
    "Unreadable",
    "Not graded yet",
    "Repair to confirm",
    "Past a limit",
    "Flagged",
    "Repaired",
    "Missing",
    "Awaiting marking",
)


@dataclass
class Row:
    id: str
    name: str = ""
    sheets: list[Sheet] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)  # By notebook.
    concerns: dict[str, list[str]] = field(default_factory=dict)  # With their details.
    late: bool = False

    @property
    def score(self) -> float | None:
        return sum(sheet.score for sheet in self.sheets) if self.sheets else None

    @property
    def penalty(self) -> float:
        return sum(sheet.penalty for sheet in self.sheets)

    @property
    def pending(self) -> float:
        return sum(mark.out_of for sheet in self.sheets for mark in sheet.awaiting)

    def note(self, concern: str, detail: str = "") -> None:
        details = self.concerns.setdefault(concern, [])
        if detail and detail not in details:
            details.append(detail)

    def add(self, work: Work, link: str) -> None:
        self.links[work.sheet.notebook] = link
        for repair in work.repairs:
            self.note("Repair to confirm" if repair.review else "Repaired", repair.message)
        for limit in work.limits.values():
            self.note("Past a limit", limit)
        if work.sheet.flagged:
            self.note("Flagged")
        if work.sheet.awaiting:
            self.note("Awaiting marking", counted(len(work.sheet.awaiting), "answer"))


def histogram(scores: list[float], out_of: float) -> list[int]:
    """How many scores lie in each tenth of the points. The last also takes full marks and more."""
    counts = [0] * 10
    for score in scores:
        tenth = math.floor(round(10 * score / out_of, 9)) if out_of else 9
        counts[min(tenth, 9)] += 1
    return counts

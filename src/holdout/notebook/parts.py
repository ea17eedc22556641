"""The report that a test with part marks displays, as the kit's `points()` does."""

import re
from dataclasses import dataclass

import msgspec
from nbformat import NotebookNode

MIME = "application/vnd.holdout.parts+json"


@dataclass(frozen=True)
class Complaint:
    """Why a part or a self-check failed, in words for the student."""

    message: str
    tried: bool = True  # False for a part that builds on one that failed.
    error: str | None = None  # These three tell of an exception in the student's code.
    line_number: int | None = None
    line: str | None = None


@dataclass(frozen=True)
class ReportedPart:
    title: str
    points: float
    failure: Complaint | None


@dataclass(frozen=True)
class PartsReport:
    parts: list[ReportedPart]
    self_check: Complaint | None = None

    @property
    def worth(self) -> float:
        return round(sum(part.points for part in self.parts), 6)

    @property
    def earned(self) -> float:
        return round(sum(part.points for part in self.parts if not part.failure), 6)

    @property
    def failures(self) -> list[Complaint]:
        return [part.failure for part in self.parts if part.failure and part.failure.tried]


def has_parts(hidden: list[str]) -> bool:
    """Whether a test's hidden blocks give its mark by parts. Its self-check then only explains."""
    return any(re.search(r"\.(points|like_solution)\(", block) for block in hidden)


def read_parts(test: NotebookNode) -> PartsReport | None:
    """None unless the cell's last report is well formed. Without the judge, it may be anything."""
    reports = [out.data[MIME] for out in test.get("outputs", []) if MIME in out.get("data", {})]
    try:
        return msgspec.convert(reports[-1], PartsReport) if reports else None
    except msgspec.ValidationError:
        return None

"""How the class did on each question, and which mistakes it made."""

import ast
import contextlib
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from holdout.course import Mark
from holdout.notebook.parts import read_parts
from holdout.pages.feedback.work import Exercise, MarkedWork

# A test is in doubt when this share of those who tried it failed, if there are enough of them.
DOUBTFUL_SHARE = 0.8
DOUBTFUL_FROM = 3
_FEWEST_TO_CORRELATE = 10
_LONGEST_OPTION = 40  # Letters.

_NUMBER = re.compile(r"(?<![\w.])-?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?|0x[0-9a-f]+")


@dataclass
class Tally:
    """One question across the class."""

    title: str
    out_of: float
    statuses: Counter[str] = field(default_factory=Counter)
    points: float = 0
    tried: int = 0  # This and `failed` count the test's own results, whatever a TA made of them.
    failed: int = 0
    surprised: int = 0  # They passed the self-check, and lost points.
    parts: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    chosen: Counter[str] = field(default_factory=Counter)  # By those who failed.
    right_options: set[str] = field(default_factory=set)
    # For each student, their points here and in all the other questions.
    pairs: list[tuple[float, float]] = field(default_factory=list)

    @property
    def wrong_options(self) -> list[tuple[str, int]]:
        return [each for each in self.chosen.most_common() if each[0] not in self.right_options]

    @property
    def discrimination(self) -> float | None:
        """The correlation with the rest of the lab. None if too few, or all alike, were marked."""
        if len(self.pairs) >= _FEWEST_TO_CORRELATE:
            with contextlib.suppress(statistics.StatisticsError):
                return statistics.correlation(*map(list, zip(*self.pairs, strict=True)))
        return None

    @property
    def marked(self) -> int:
        return self.statuses.total() - self.statuses["awaiting marking"]

    @property
    def doubtful(self) -> bool:
        return self.tried >= DOUBTFUL_FROM and self.failed >= DOUBTFUL_SHARE * self.tried


@dataclass
class Mistake:
    where: str
    example: str
    links: dict[str, str] = field(default_factory=dict)  # By student.
    tests: dict[str, None] = field(default_factory=dict)  # Those that it made fail, in order.


class QuestionResult(NamedTuple):
    """How one student did on one question."""

    question: tuple[str, str]  # The notebook, and the cell's id.
    title: str
    mark: Mark
    status: str
    tried: bool  # A test, on more than the stub.
    cause: tuple[str, str] | None  # Where a test's failure began, and what went wrong there.
    link: str
    parts: dict[str, bool]
    options: list[str]
    surprised: bool


def results_in(work: MarkedWork, link: str, prefix: str) -> Iterator[QuestionResult]:
    """`link` leads to the student's page. `prefix` names the notebook, if there are several."""
    for exercise in work.exercises:
        question, mark, verdict = exercise.question, exercise.mark, exercise.verdict
        outcome = verdict.status if verdict else "right"
        tried = question.is_test and mark.automatic is not None and outcome != "not attempted"
        cause = None
        if tried and verdict and outcome != "right":
            where = question.title
            what = verdict.raised.error if verdict.raised else verdict.reason or "The test failed."
            if (origin := exercise.origin) is not None:
                where, what = work.describe(origin), work.limits.get(origin, what)
            cause = prefix + where, what
        place = f"lost-{question.id}" if exercise.lost else f"cell-{exercise.cell}"
        key, title = (work.card.notebook, question.id), prefix + question.title
        parts = {part.title: part.passed for part in verdict.parts} if verdict and tried else {}
        report = read_parts(work.notebook.cells[exercise.cell]) if exercise.cell else None
        yield QuestionResult(
            key,
            title,
            mark,
            exercise.status,
            tried,
            cause,
            f"{link}#{place}",
            parts=parts,
            options=_options(work, exercise) if tried else [],
            surprised=bool(cause and report and not report.self_check),
        )


def _options(work: MarkedWork, exercise: Exercise) -> list[str]:
    """What was chosen, if the answer only gives short texts a name, or a key in a dict."""
    if exercise.answer_cell is None:
        return []
    chosen: dict[object, object] = {}
    try:
        for line in ast.parse(work.notebook.cells[exercise.answer_cell].source).body:
            if not isinstance(line, ast.Assign):
                return []
            name, value = ast.unparse(line.targets[0]), ast.literal_eval(line.value)
            chosen |= value if isinstance(value, dict) else {name: value}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return []
    return [
        f"{name}: {value.strip().lower()}"
        for name, value in chosen.items()
        if isinstance(value, str) and len(value) <= _LONGEST_OPTION
    ]


def sum_up(results: dict[str, list[QuestionResult]]) -> tuple[list[Tally], list[Mistake]]:
    """Of each student's attempts. The commonest mistake comes first."""
    tallies: dict[tuple[str, str], Tally] = {}
    mistakes: dict[tuple[str, str], Mistake] = {}
    for student, own in results.items():
        total = sum(result.mark.score for result in own)
        for result in own:
            tally = tallies.setdefault(result.question, Tally(result.title, result.mark.out_of))
            tally.statuses[result.status] += 1
            tally.points += result.mark.score
            tally.tried += result.tried
            tally.surprised += result.surprised
            (tally.chosen if result.cause else tally.right_options).update(result.options)
            for part, passed in result.parts.items():
                tally.parts[part].append(passed)
            if result.mark.given is not None and not result.mark.added_later:
                tally.pairs.append((result.mark.score, total - result.mark.score))
            if result.cause:
                tally.failed += 1
                where, what = result.cause
                # Messages that differ only in their numbers tell of the same mistake.
                mistake = mistakes.setdefault((where, _NUMBER.sub("#", what)), Mistake(where, what))
                mistake.links.setdefault(student, result.link)
                mistake.tests[tally.title] = None
    return list(tallies.values()), sorted(mistakes.values(), key=lambda each: -len(each.links))

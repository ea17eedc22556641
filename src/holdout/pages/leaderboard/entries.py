"""What each student's test cells reported under `holdout_findings["leaderboard"]`."""

import unicodedata
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated

import msgspec

from holdout.course import (
    Course,
    Deadlines,
    Findings,
    Hold,
    LatePolicy,
    Standing,
    read_findings,
    read_standings,
)
from holdout.errors import HoldoutError
from holdout.notebook.reading import read_notebook

# For "public" and "final", the mean loss on each block of rows.
Losses = dict[str, Annotated[list[float], msgspec.Meta(min_length=2)]]


def _require_both(parts: dict) -> None:
    if parts.keys() != {"public", "final"}:
        raise ValueError("it needs the keys 'public' and 'final'")


class Contest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str  # Changes with the rows.
    metric: str
    rows: dict[str, int]
    root: bool = False  # The score is the square root of the mean loss.
    baselines: dict[str, Losses] | None = None
    tolerance: float | None = None
    relative: bool = False  # The tolerance is a fraction of the real score.
    team_size: int | None = None

    def __post_init__(self) -> None:
        _require_both(self.rows)
        for losses in (self.baselines or {}).values():
            _require_both(losses)

    def allowance(self, score: float) -> float:
        """How far an estimate of this score may be off."""
        return (self.tolerance or 0) * (score if self.relative else 1)

    def misses(self, estimate: float, score: float) -> bool:
        return bool(self.tolerance) and abs(estimate - score) > self.allowance(score)


class _Report(msgspec.Struct, forbid_unknown_fields=True):
    team: str = ""
    estimate: float | None = None
    losses: Losses | None = None
    contest: Contest | None = None

    def __post_init__(self) -> None:
        if self.losses is not None:
            _require_both(self.losses)
            if self.contest is None:
                raise ValueError("'losses' needs a 'contest'")


@dataclass(frozen=True)
class Contestant:
    student: str
    handed_in: datetime | None = None
    team: str = ""
    estimate: float | None = None
    losses: Losses | None = None
    order: str = ""  # Among the LMS's uploads, where it tells no time.
    late: bool = False


def has_scores(course: Course, lab: str) -> bool:
    standings = read_standings(course, lab)
    return any("losses" in each.leaderboard for each in _present(course, lab, standings).values())


def team_names(course: Course, lab: str, standings: dict[str, Standing]) -> dict[str, str]:
    """Of those who named a team, in a form that is the same for all its members."""
    present = _present(course, lab, standings).items()
    names = {student: tidy(str(each.leaderboard.get("team", ""))) for student, each in present}
    return {student: name.casefold() for student, name in names.items() if name}


def tidy(name: str) -> str:
    """Without the differences that nobody can see, or codes that would upset a terminal."""
    words = unicodedata.normalize("NFKC", name).split()
    return " ".join("".join(filter(str.isprintable, " ".join(words))).split())


def read_entries(
    course: Course, lab: str, standings: dict[str, Standing]
) -> tuple[Contest, list[Contestant]]:
    """For each student, their latest hand-in that has a score and is on time, or else the last."""
    present = _present(course, lab, standings)
    if not present:
        raise HoldoutError(
            f"Nothing is graded yet, as the lab stands now. Run `holdout grade {lab}`."
        )
    contest = _contest(lab, present)
    policy = LatePolicy.of(course, Deadlines.of(course), lab)
    findings, entries = read_findings(course, lab), []
    for student, standing in standings.items():
        if not (standing.is_author and standing.cards) or Hold.WORK_GONE in standing.holds:
            continue
        now = [present[student]] if student in present else []
        earlier = [
            each
            for each in findings[student]
            if each.leaderboard.get("contest", {}).get("id") == contest.id
            if not (now and each.work == standing.work)  # A regrade may have taken its score.
        ]
        if tries := [_contestant(standing, each, policy) for each in [*earlier, *now]]:
            entries.append(
                max(reversed(tries), key=lambda each: (bool(each.losses), not each.late))
            )
    return contest, entries


def _contest(lab: str, present: dict[str, Findings]) -> Contest:
    contests = {}
    for student, findings in present.items():
        try:
            report = msgspec.convert(findings.leaderboard, _Report)
        except msgspec.ValidationError as mistake:
            raise HoldoutError(
                f"The tests of {lab} reported something that a leaderboard cannot use for "
                f"{student}: {str(mistake)[-200:]}"
            ) from None
        if report.contest:
            contests[report.contest.id] = report.contest
    if not contests:
        raise HoldoutError(
            f"No graded notebook of {lab} has a score for a leaderboard. Either the lab is not a "
            "challenge, no model worked, or it was graded without its `c.Holdout.judge_files`. "
            "See docs/challenge.md."
        )
    if len(contests) > 1:
        raise HoldoutError(
            f"The tests of {lab} scored students on different rows, so they cannot be ranked."
        )
    return contests.popitem()[1]


def _contestant(standing: Standing, findings: Findings, policy: LatePolicy) -> Contestant:
    timing = standing.timing
    if findings.work != standing.work:
        then = datetime.fromisoformat(findings.handed_in) if findings.handed_in else None
        timing = replace(timing, handed_in=then, flagged=findings.flagged_late)
    student, time, late = standing.student, timing.handed_in, not policy.is_on_time(timing)
    reported = {name: value for name, value in findings.leaderboard.items() if name != "contest"}
    return Contestant(student, time, **reported, order=findings.order, late=late)


def _present(course: Course, lab: str, standings: dict[str, Standing]) -> dict[str, Findings]:
    """Of the work that is handed in now, where it is graded."""
    found = {}
    for student, standing in standings.items():
        if standing.is_author and not standing.stale and not standing.dispute:
            paths = sorted(course.folder("autograded", lab, student).glob("*.ipynb"))
            time, receipt = standing.cards[0].handed_in, standing.receipt
            notebooks = map(read_notebook, paths)
            found[student] = Findings.of(standing.work or "", time, receipt, notebooks)
    return found

"""Writes the leaderboard page. The public one is made from the public rows alone."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from holdout.course import Course, is_over, last_deadline, read_standings, read_students
from holdout.errors import HoldoutError
from holdout.pages.leaderboard.entries import read_entries
from holdout.pages.leaderboard.plot import axis_limits, estimates_plot
from holdout.pages.leaderboard.ranking import rank
from holdout.pages.leaderboard.teams import form_teams
from holdout.pages.templates import render, write_page


@dataclass(frozen=True)
class Written:
    path: Path
    teams: int
    notices: list[str]  # For the staff: they name students.


def is_final(course: Course, lab: str, asked: bool | None) -> bool:
    """Unless `asked` says which, the final one once nobody can hand in on time any more."""
    deadline = last_deadline(course, lab)
    if asked and deadline and not is_over(deadline):
        raise HoldoutError(
            f"{lab} is open until {deadline:%Y-%m-%d %H:%M} UTC, counting extensions, and the "
            "final leaderboard would tell teams their real error. Leave out --final until then."
        )
    return is_over(deadline) if asked is None else asked


def write_leaderboard(course: Course, lab: str, final: bool) -> Written:
    standings = read_standings(course, lab)
    contest, entries = read_entries(course, lab, standings)
    students = read_students(course).values()
    ids = [
        each
        for s in students
        for each in (s.id, s.lms_id, s.id.split("@")[0], s.email.split("@")[0])
    ]
    teams, notices = form_teams(entries, contest.team_size, ids)
    late = [team.name for team in teams if final and team.late and team.losses]
    teams = [team for team in teams if team.name not in late]
    ungraded = {who: s for who, s in standings.items() if s.is_author and (s.stale or s.dispute)}
    notices += [f"The latest work of {who} is left out: {s.reason}" for who, s in ungraded.items()]
    if not any(team.losses for team in teams):
        raise HoldoutError("No team has a score for work that was handed in on time.")
    part = "final" if final else "public"
    rows, public = rank(contest, teams, part), rank(contest, teams, "public")
    ranked = [row for row in rows if row.rank]
    left, right = axis_limits([end for row in rows for end in (row.low, row.high)])
    page = render(
        "leaderboard/page.html",
        lab=lab,
        final=final,
        contest=contest,
        row_count=contest.rows[part],
        rows=rows,
        ranked=ranked,
        leaders=[row for row in ranked if row.rank == 1 or 1 in row.level_with],
        public_ranks={row.name: row.rank for row in public if row.rank},
        unscored=[team.name for team in teams if not team.losses],
        late=late,
        ungraded=len(ungraded),
        # Until the end, a team could copy the estimate of its neighbour in the table.
        plot=estimates_plot(ranked, contest) if final else None,
        percent=lambda score: round(100 * min(max((score - left) / (right - left), 0), 1), 1),
        in_runs=in_runs,
    )
    path = course.root / "reports" / lab / f"leaderboard-{part}.html"
    return Written(write_page(path, page), len(ranked), notices)


def in_runs(ranks: list[int]) -> str:
    """[1, 3, 4, 5] as "1, 3–5"."""
    groups = itertools.groupby(enumerate(ranks), key=lambda pair: pair[1] - pair[0])
    runs = [[rank for _, rank in group] for _, group in groups]
    return ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)

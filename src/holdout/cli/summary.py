"""What grade and export tell the instructor of the marks."""

import click

from holdout.cli.printing import show_lines, show_names
from holdout.course import Course, Deadlines, Hold, Standing, Update
from holdout.lms.people import People
from holdout.pages.templates import counted

_TITLES = {Hold.TO_MARK: "Still to mark", Hold.EXCUSED: "Excused"}
_REMEDIES = {
    Hold.DRAFT: "`holdout import {lab} --drafts` lets the drafts count.",
    Hold.RIVAL_WORK: "Keep the folder that is to count in submitted/, and remove the partners'.",
    Hold.LEFT_GROUP: "To give them that group's mark, import a roster that has them in it.",
    Hold.EARLIER_RELEASE: "`holdout decide {lab} --new-exercises count` or `leave-out` settles it.",
    Hold.TIME_UNKNOWN: "Run `holdout decide {lab} STUDENT` with `--handed-in TIME` or `--waive`.",
    Hold.DOUBT: "Confirm each doubt, or change the mark, in `holdout review {lab}`.",
    Hold.CONTEST_OPEN: "Marks and pages go out once the last due date has passed.",
}


def show_update(update: Update) -> None:
    click.echo("The source has changed, so the lab was released again.")
    show_lines("Cells", map(" ".join, update.changes.items()))
    show_lines("Files", update.notices)
    if update.backup:
        click.echo(f"The gradebook was backed up to {update.backup}.")


def show_changes(before: dict[str, float], standings: dict[str, Standing]) -> bool:
    """Returns whether there were any."""
    changes = [
        f"{student}: {before[student]:.6g} -> {each.score:.6g}"
        for student, each in standings.items()
        if not each.stale and round(each.score - before.get(student, each.score), 6)
    ]
    show_lines("Scores that changed", changes)
    return bool(changes)


def show_gaps(course: Course, people: People, standings: dict[str, Standing], title: str) -> None:
    """Who gets no mark from an export, and why. `title` is for those whom the LMS does not list."""
    absent = people.by_id.keys() - standings.keys() - people.excluded
    show_names("No work, so no mark", sorted(absent))
    if people.roster:
        show_names(title, sorted(standings.keys() - people.by_id.keys()))
    show_standings(course, people.lab, standings)
    if not all(standing.final or standing.excused for standing in standings.values()):
        click.echo("Marks that are not final were withheld. Export again when they are.")


def show_standings(course: Course, lab: str, standings: dict[str, Standing]) -> None:
    """All that stands between these students and a final mark, or that lowers it."""
    late = [
        f"{student}: {each.lateness}"
        + f", penalty {each.penalty:.4g}" * bool(each.penalty)
        + f", {counted(each.slip_days_spent, 'slip day')}" * bool(each.slip_days_spent)
        for student, each in standings.items()
        if each.lateness and not each.stale and not each.excused
    ]
    show_lines("Late", late)
    passed_over = (f"{name}: that of {s.author}" for name, s in standings.items() if s.passed_over)
    show_lines("A partner's work counts instead of their own", passed_over)
    extended = map(str, Deadlines.of(course).extensions.get(lab, {}))
    show_names("An extension, but no work under this id", sorted({*extended} - standings.keys()))
    flagged = (name for name, each in standings.items() if any(s.flagged for s in each.cards))
    show_names("Flagged for a second look", flagged)
    failed = {name: s.problem for name, s in standings.items() if s.problem and not s.excused}
    show_lines("Not graded", (f"{name}: {problem}" for name, problem in failed.items()))
    for hold in Hold:
        held = (name for name, s in standings.items() if hold in s.holds and name not in failed)
        show_names(_TITLES.get(hold, f"Withheld, as {hold.value}"), held)
    for hold, remedy in _REMEDIES.items():
        if any(hold in each.holds for each in standings.values()):
            click.echo(remedy.format(lab=lab))
    if any(each.needs_grading and not each.problem for each in standings.values()):
        click.echo(f"`holdout grade {lab}` brings their marks up to date.")
    if answers := sum({s.author: s.unmarked for s in standings.values() if s.unmarked}.values()):
        click.echo(f"Mark the {counted(answers, 'answer')} with `holdout review {lab}`.")

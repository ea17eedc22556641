"""What the three commands tell the instructor."""

import logging
import textwrap
from collections import Counter
from collections.abc import Iterable

import click

from holdout.course import Course
from holdout.lateness.deadlines import Deadlines
from holdout.lms.delivery import Outcome
from holdout.lms.master import MasterUpdate
from holdout.lms.plan import Plan
from holdout.lms.standing import Standing
from holdout.pages.templates import counted

_NOT_NEWS = ("Not graded:", "Setting destination file permissions", "Copying ")


def converter_log() -> logging.Logger:
    """Shows the converters' progress, without file chatter or what `show_standings` will say."""
    log = logging.Logger("holdout", logging.INFO)
    log.addHandler(logging.StreamHandler())
    log.addFilter(lambda record: not record.getMessage().startswith(_NOT_NEWS))
    return log


def show_names(title: str, names: Iterable[str]) -> None:
    if names := list(names):
        text = _printable(f"{title} ({len(names)}): {', '.join(names)}")
        click.echo(textwrap.fill(text, 100, subsequent_indent="  ", break_on_hyphens=False))


def show_lines(title: str, lines: Iterable[str]) -> None:
    if lines := list(lines):
        click.echo("\n  ".join([f"{title} ({len(lines)}):", *map(_printable, lines)]))


def show_plan(plan: Plan, each_file: bool) -> None:
    deliveries = dict(sorted(plan.deliveries.items()))
    outcomes = Counter(delivery.outcome for delivery in deliveries.values())
    counts = ", ".join(f"{outcomes[each]} {each.value}" for each in Outcome if outcomes[each])
    click.echo(f"Work of {counted(len(deliveries), 'student')} from {plan.lms}: {counts}.")
    if each_file:
        lines = (
            f"{student} <- {upload.entry.name} ({delivery.outcome.value})"
            for student, delivery in deliveries.items()
            for upload in delivery.attempts[-1].files.values()
        )
        show_lines("Files that count", lines)
    for outcome in (Outcome.NEWER, Outcome.OLDER):
        students = (student for student, each in deliveries.items() if each.outcome is outcome)
        show_names(outcome.value.capitalize(), students)
    for title, holds in {
        "Several attempts; the latest counts": lambda d: len(d.attempts) > 1,
        "Their last attempt has no notebook, so an earlier one counts": lambda d: any(
            attempt.order > d.attempts[-1].order for attempt in d.attempts
        ),
        "Handed in no notebook": lambda d: not d.attempts[-1].has_work,
        "Flagged late": lambda d: d.receipt.late,
    }.items():
        show_names(title, (student for student, each in deliveries.items() if holds(each)))
    show_left_out(plan)
    show_names("No work", plan.no_work)
    untimed = [each for each in deliveries.values() if each.handed_in is None]
    if any(each.attempts[-1].time and each.outcome is not Outcome.SAME for each in untimed):
        click.echo(
            "The times have no zone. To record them, set c.Deadlines.timezone and import again."
        )
    elif plan.lms == "Brightspace":
        unread = (student for student, each in deliveries.items() if not each.attempts[-1].time)
        show_names("No time recorded, as its form is unknown", unread)


def show_left_out(plan: Plan) -> None:
    show_lines("Files not imported", (f"{name}: {cause}" for name, cause in plan.left_out))


def show_update(update: MasterUpdate) -> None:
    click.echo("The source has changed, so the lab was released again.")
    show_lines("Cells", update.changes)
    if update.backup:
        click.echo(f"The gradebook was backed up to {update.backup}.")


def show_standings(course: Course, lab: str, standings: dict[str, Standing]) -> None:
    """All that stands between these students and a final mark, or that lowers it."""
    late = [
        f"{student}: {each.lateness}" + f", penalty {each.penalty:.4g}" * bool(each.penalty)
        for student, each in standings.items()
        if each.lateness and not each.problem
    ]
    show_lines("Late", late)
    extended = map(str, Deadlines.of(course).extensions.get(lab, {}))
    show_names("An extension, but no work under this id", sorted({*extended} - standings.keys()))
    flagged = (name for name, each in standings.items() if any(s.flagged for s in each.sheets))
    show_names("Flagged for a second look", flagged)
    problems = (f"{name}: {each.problem}" for name, each in standings.items() if each.problem)
    show_lines("Not graded", problems)
    if answers := sum(each.unmarked for each in standings.values()):
        show_names("Still to mark", (name for name, each in standings.items() if each.unmarked))
        click.echo(f"Mark the {counted(answers, 'answer')} with `holdout review {lab}`.")


def _printable(text: str) -> str:
    """A file's name must not send the terminal control codes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)

"""The commands by which the staff decide what the facts leave open."""

import contextlib
import getpass
from typing import TYPE_CHECKING

import click

from holdout.cli.opening import open_lab
from holdout.cli.printing import show_names

if TYPE_CHECKING:
    from holdout.course import Course


def login() -> str:
    with contextlib.suppress(KeyError, OSError):  # In a container, the user may have no name.
        return getpass.getuser()
    return "TA"


@click.command()
@click.argument("lab")
@click.argument("students", nargs=-1)
@click.option("--handed-in", metavar="TIME", help="When it came, such as '2027-03-04 09:30'.")
@click.option("--waive", is_flag=True, help="Take nothing off for lateness.")
@click.option("--undo", is_flag=True, help="Withdraw the time or the waiver.")
@click.option(
    "--new-exercises",
    type=click.Choice(["count", "leave-out"]),
    help="For all who worked on an earlier release: a 0 for what they lacked, or a lower maximum.",
)
def decide(
    lab: str,
    students: tuple[str, ...],
    handed_in: str | None,
    waive: bool,
    undo: bool,
    new_exercises: str | None,
) -> None:
    """Settle the lateness of STUDENTS' work, or the exercises that were added to LAB later."""
    from holdout.course import Deadlines, Decisions

    options = list(filter(None, (handed_in, waive, undo, new_exercises)))
    if len(options) != 1 or bool(students) == bool(new_exercises):
        raise click.UsageError(
            "Name students with one of --handed-in, --waive and --undo, or pass --new-exercises."
        )
    course, lab = open_lab(lab)
    decisions = Decisions(course, lab, login())
    if new_exercises:
        concerned = decisions.on_new_exercises(count=new_exercises == "count")
        show_names("Decided for", concerned)
    time = Deadlines.of(course).in_utc(handed_in) if handed_in else None
    for student in students:
        decisions.on_lateness(student, time, waive)
    _show(course, lab, students)


@click.command()
@click.argument("lab")
@click.argument("students", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Let their work count again.")
def excuse(lab: str, students: tuple[str, ...], undo: bool) -> None:
    """Excuse STUDENTS from LAB, so that they get no mark for it."""
    from holdout.course import Decisions

    course, lab = open_lab(lab)
    decisions = Decisions(course, lab, login())
    for student in students:
        decisions.excuse(student, undo)
    _show(course, lab, students)


def _show(course: "Course", lab: str, students: tuple[str, ...]) -> None:
    from holdout.course import read_standings

    standings = read_standings(course, lab) if students else {}
    for student in students:
        if not (found := standings.get(student)):
            click.echo(f"{student} has no work in {lab}.")
        elif found.final:
            penalty = f", after a penalty of {found.penalty:.4g}" * bool(found.penalty)
            click.echo(f"{student}: {found.score:.6g} of {found.out_of:g}{penalty}.")
        else:
            click.echo(f"{student} has no final mark, as {found.reason}.")

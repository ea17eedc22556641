"""The commands that say who may mark, and which students belong together."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

import click

from holdout.cli.opening import open_course

if TYPE_CHECKING:
    from holdout.course import Course
    from holdout.course.marking import Staff


@click.group()
def staff() -> None:
    """Give out and withdraw personal links to `holdout review`."""


def _open_staff(course: "Course") -> "Staff":
    from holdout.course.marking import Staff

    return click.get_current_context().with_resource(contextlib.closing(Staff(course)))


@staff.command()
@click.argument("name")
def add(name: str) -> None:
    """Print a lasting link for NAME. It replaces any that they had."""
    from holdout.review.address import last_address

    course = open_course()
    click.echo(f"{last_address(course)}?token={_open_staff(course).add_link(name, personal=True)}")
    click.echo(
        f"Send this to {name} alone. It is shown only once, and works while `holdout review` runs.",
        err=True,
    )


@staff.command()
@click.argument("name")
def remove(name: str) -> None:
    """Withdraw every link of NAME, at once. Their marks stay."""
    _open_staff(open_course()).withdraw(name)
    click.echo(f"No link of {name} works any longer.")


@staff.command("list")
def list_() -> None:
    """Show who has a link."""
    if not (members := _open_staff(open_course()).members()):
        click.echo("Nobody has a link. `holdout staff add NAME` makes one.")
    for member in members:
        click.echo(member.name + ("" if member.personal else " (from starting `holdout review`)"))


@staff.command()
@click.argument("roster", type=click.Path(True, dir_okay=False, path_type=Path))
def sections(roster: Path) -> None:
    """Read each student's section from ROSTER, so that a section can be given to a TA."""
    from collections import Counter

    from holdout.course.marking import store_sections
    from holdout.lms.sections import sections_in
    from holdout.pages.templates import counted

    course = open_course()
    store_sections(course, found := sections_in(course, roster))
    for section, size in sorted(Counter(found.values()).items()):
        click.echo(f"{section}: {counted(size, 'student')}")
    click.echo("Give them to TAs under Team, on the marking page.")

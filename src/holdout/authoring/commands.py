import textwrap
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from holdout.course import Course


def _chosen(lab: str | None) -> tuple["Course", list[str]]:
    from holdout.course import Course
    from holdout.errors import HoldoutError

    course = Course.load()
    if not course.labs():
        raise HoldoutError(f"There are no labs in {course.folder('source', '.')} yet.")
    return course, [course.require_lab(lab)] if lab else course.labs()


@click.command()
@click.argument("lab", required=False)
def release(lab: str | None) -> None:
    """Bring release/ and the gradebook up to date with source/."""
    from holdout.lms.master import update_master

    course, labs = _chosen(lab)
    for name in labs:
        update = update_master(course, name)
        click.echo(f"{name}: {'released' if update else 'up to date'}")
        for change in update.changes if update else []:
            click.echo(f"  {change}")
        if update and update.backup:
            click.echo(f"  The gradebook was backed up to {update.backup}.")
            click.echo(f"  Work on this lab is already graded: run `holdout grade {name}`.")


@click.command()
@click.argument("lab", required=False)
@click.option("--cell", "cells", multiple=True, help="Try only the bank's answers for this cell.")
@click.option("--thorough", is_flag=True, help="Also grade each answer as a whole submission.")
def check(lab: str | None, cells: tuple[str, ...], thorough: bool) -> None:
    """Test the labs: solution, untouched release, answer bank, leaks and drift."""
    from holdout.authoring.check import check_lab

    if cells and not lab:
        raise click.UsageError("--cell needs a LAB.")
    course, labs = _chosen(lab)
    faults = 0
    for name in labs:
        found = check_lab(course, name, cells, thorough)
        for fault in found.faults:
            first, _, rest = fault.problem.strip().partition("\n")
            place = f"{name}, {fault.where}" if fault.where else name
            click.echo(f"✗ {place}: {first}\n{textwrap.indent(rest, '    ')}".rstrip())
        if not found.faults:
            right = sum(answer.right for answer in found.answers)
            click.echo(
                f"✓ {name}: the solution earns all {found.points:g} automatic points, the release "
                f"0; {right} right and {len(found.answers) - right} wrong answers judged rightly"
            )
        faults += len(found.faults)
    if faults:
        raise click.ClickException(f"{faults} fault{'s' * (faults > 1)}.")


COMMANDS: list[click.Command] = [check, release]

"""The commands that make what students get."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from holdout.cli.opening import FILE, chosen_labs, open_course, open_lab

if TYPE_CHECKING:
    from holdout.course import Course

_VISIBILITY = {
    "after-publishing": "after_published",
    "after-due-date": "after_due_date",
    "at-once": "visible",
}


def release_labs(course: "Course", lab: str | None) -> None:
    from holdout.course import update_release

    for name in chosen_labs(course, lab):
        if not (update := update_release(course, name)):
            click.echo(f"{name}: up to date")
            continue
        click.echo(f"{name}: released")
        for line in [*map(" ".join, update.changes.items()), *update.notices]:
            click.echo(f"  {line}")
        if update.backup:
            click.echo(f"  The gradebook was backed up to {update.backup}.")
            click.echo(f"  Work on this lab is already graded: run `holdout grade {name}`.")


@click.command()
@click.argument("lab", required=False)
def release(lab: str | None) -> None:
    """Bring release/ and the gradebook up to date with source/."""
    release_labs(open_course(), lab)


@click.command()
@click.argument("lab")
@click.option("--single-file", is_flag=True, help="One notebook that needs nothing beside it.")
@click.option("-o", "--output", type=FILE, help="By default LAB.zip, or LAB.ipynb.")
def handout(lab: str, single_file: bool, output: Path | None) -> None:
    """Write the zip of LAB to give to students, or one notebook for Colab."""
    from holdout.course import write_single_file, write_zip

    ending = ".ipynb" if single_file else ".zip"
    if output and output.suffix.lower() != ending:
        kind = "With" if single_file else "Without"
        raise click.UsageError(f"{kind} --single-file, the file's name must end in {ending}.")
    course, lab = open_lab(lab)
    release_labs(course, lab)
    output = output or Path(lab + ending)
    (write_single_file if single_file else write_zip)(course, lab, output)
    click.echo(f"Give students {output}.")


@click.command()
@click.argument("lab")
@click.option("-o", "--output", type=FILE, help="By default LAB-autograder.zip.")
@click.option(
    "--show-marks",
    type=click.Choice(list(_VISIBILITY)),
    default="after-publishing",
    show_default=True,
    help="When students see the hidden tests' results.",
)
@click.option("--memory", type=click.IntRange(768), default=768, help="MB, as set on Gradescope.")
@click.option(
    "--minutes", type=click.IntRange(1, 40), default=10, help="The timeout that is set there."
)
def gradescope(lab: str, output: Path | None, show_marks: str, memory: int, minutes: int) -> None:
    """Write the autograder zip of LAB, to upload to Gradescope."""
    from holdout.lms.gradescope.archive import write_archive
    from holdout.lms.gradescope.autograder import Allowance, make_autograder

    course, lab = open_lab(lab)
    release_labs(course, lab)
    autograder = make_autograder(course, lab, _VISIBILITY[show_marks], Allowance(memory, minutes))
    write_archive(course, autograder, output := output or Path(f"{lab}-autograder.zip"))
    automatic, by_hand = autograder.points
    limits = autograder.marks.plan.limits
    click.echo(f"Upload {output} to Gradescope. It holds the solutions: keep it from students.")
    click.echo(f"  Autograder points: {automatic:g}")
    if by_hand:
        click.echo(f"  Enable manual grading, for {by_hand:g} points more.")
    click.echo(
        f"  With {memory} MB and {minutes} minutes there, a notebook may use {limits.memory_mb} MB "
        f"and compute for {limits.notebook_seconds:g} seconds."
    )

"""The commands that make what students get."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from holdout.cli.opening import FILE, chosen_labs, open_course, open_lab
from holdout.errors import HoldoutError

if TYPE_CHECKING:
    from holdout.course import Consent, Course

_VISIBILITY = {
    "after-publishing": "after_published",
    "after-due-date": "after_due_date",
    "at-once": "visible",
}
drop_option = click.option(
    "--drop", multiple=True, metavar="CELL", help="Let this removed question's marks go with it."
)
rename_option = click.option(
    "--rename", multiple=True, nargs=2, metavar="OLD NEW", help="Keep a renamed notebook's marks."
)
_check_option = click.option(
    "--no-check", is_flag=True, help="Do not run the solution to see that it earns its points."
)


def release_labs(course: "Course", lab: str | None, consent: "Consent | None" = None) -> None:
    """A lab that cannot be released does not stop the others."""
    from holdout.course import Consent, users_mistake
    from holdout.grading.expected import release_lab

    failures = []
    for name in chosen_labs(course, lab):
        try:
            update = release_lab(course, name, consent=consent or Consent())
        except Exception as error:
            if not (cause := users_mistake(error)):
                raise
            click.echo(f"{name}: not released")
            failures.append(cause)
            continue
        if not update:
            click.echo(f"{name}: up to date")
            continue
        click.echo(f"{name}: released")
        for line in [*map(" ".join, update.changes.items()), *update.notices]:
            click.echo(f"  {line}")
        if update.backup:
            click.echo(f"  The gradebook was backed up to {update.backup}.")
            click.echo(f"  Work on this lab is already graded: run `holdout grade {name}`.")
    if failures:
        raise HoldoutError("\n".join(failures))


@click.command()
@click.argument("lab", required=False)
@drop_option
@rename_option
def release(lab: str | None, drop: tuple[str, ...], rename: tuple[tuple[str, str], ...]) -> None:
    """Bring release/ and the gradebook up to date with source/."""
    from holdout.course import Consent

    release_labs(open_course(), lab, Consent(drop, rename))


@click.command()
@click.argument("lab")
@click.option("--single-file", is_flag=True, help="One notebook that needs nothing beside it.")
@click.option("-o", "--output", type=FILE, help="By default LAB.zip, or LAB.ipynb.")
@_check_option
def handout(lab: str, single_file: bool, output: Path | None, no_check: bool) -> None:
    """Write the zip of LAB to give to students, or one notebook for Colab."""
    from holdout.authoring.readiness import require_ready
    from holdout.course import write_single_file, write_zip

    ending = ".ipynb" if single_file else ".zip"
    if output and output.suffix.lower() != ending:
        kind = "With" if single_file else "Without"
        raise click.UsageError(f"{kind} --single-file, the file's name must end in {ending}.")
    course, lab = open_lab(lab)
    output = output or Path(lab + ending)
    with course.changing(lab):
        release_labs(course, lab)
        if not no_check:
            require_ready(course, lab)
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
@_check_option
def gradescope(
    lab: str, output: Path | None, show_marks: str, memory: int, minutes: int, no_check: bool
) -> None:
    """Write the autograder zip of LAB, to upload to Gradescope."""
    from holdout.authoring.readiness import require_ready
    from holdout.lms.gradescope.archive import write_archive
    from holdout.lms.gradescope.autograder import Allowance, make_autograder

    course, lab = open_lab(lab)
    with course.changing(lab):
        release_labs(course, lab)
        allowance = Allowance(memory, minutes)
        autograder = make_autograder(course, lab, _VISIBILITY[show_marks], allowance)
        if not no_check:
            require_ready(course, lab)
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

"""The commands for whoever writes the labs."""

import shlex
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from holdout.cli.opening import chosen_labs, load_course
from holdout.errors import HoldoutError

if TYPE_CHECKING:
    from holdout.course import Course


@click.command()
@click.argument("lab", required=False)
@click.option("--cell", "cells", multiple=True, help="Check only this answer cell.")
@click.option("--thorough", is_flag=True, help="Also see what each answer costs later on.")
def check(lab: str | None, cells: tuple[str, ...], thorough: bool) -> None:
    """Test the labs: solution, untouched release, answer bank, leaks and drift."""
    from holdout.authoring.check import check_lab

    if cells and not lab:
        raise click.UsageError("--cell needs a LAB.")
    course, faults = load_course(), 0
    for name in chosen_labs(course, lab):
        found = check_lab(course, name, cells, thorough)
        for fault in found.faults:
            first, _, rest = fault.problem.strip().partition("\n")
            notebook = fault.notebook and f"{fault.notebook}.ipynb"
            place = ", ".join(filter(None, [name, notebook, fault.where]))
            click.echo(f"✗ {place}: {first}\n{textwrap.indent(rest, '    ')}".rstrip())
        if not found.faults:
            right = sum(answer.right for answer in found.answers)
            points = (
                f"the points of {', '.join(cells)}"
                if cells
                else f"{found.points:g} automatic points"
            )
            click.echo(
                f"✓ {name}: the solution earns all {points}, the release 0; "
                f"{right} right and {len(found.answers) - right} wrong answers judged rightly"
            )
        faults += len(found.faults)
    if faults:
        raise click.ClickException(f"{faults} fault{'s' * (faults > 1)}.")


@click.command()
@click.argument("lab", required=False)
@click.option("--bundled", is_flag=True, help="Go back to the data that came with the course.")
def data(lab: str | None, bundled: bool) -> None:
    """Download the original data sets and switch the labs to them."""
    from holdout.authoring.data import MANIFEST, read_manifest, use_bundled, use_originals

    course = load_course()
    labs, manifest = chosen_labs(course, lab), read_manifest(course)
    switch, version = (use_bundled, "bundled") if bundled else (use_originals, "original")
    changed = failed = False
    for name in labs:
        try:
            if name not in manifest:
                click.echo(f"{name}: nothing to switch, since {MANIFEST} lists no files for it")
            elif switch(course, name, manifest[name]):
                click.echo(f"{name}: switched to the {version} data, and released again")
                changed = True
            else:
                click.echo(f"{name}: has the {version} data already")
        except HoldoutError as error:
            click.echo(f"{name}: not switched. {error}", err=True)
            failed = True
    if changed:
        click.echo(
            "Run `holdout check`, then commit source/ and release/ so that TAs get this too."
        )
    if failed:
        raise SystemExit(1)


@click.command()
@click.argument("lab", required=False)
@click.option("--seed", type=int, help="For a draw that can be repeated, and so is no secret.")
def reseed(lab: str | None, seed: int | None) -> None:
    """Give a lab with simulated data new data from a secret seed, and release it."""
    course = load_course()
    if not (labs := chosen_labs(course, lab) if lab else labs_to_reseed(course)):
        raise HoldoutError("No lab has data to draw: there is no file for one in staff/draws/.")
    reseed_labs(course, labs, seed)


def labs_to_reseed(course: "Course") -> list[str]:
    from holdout.authoring.reseeding import draws_file

    return [lab for lab in course.labs() if draws_file(course, lab).exists()]


def reseed_labs(course: "Course", labs: list[str], seed: int | None = None) -> None:
    from holdout.authoring import reseeding

    failures = []
    for lab in labs:
        try:
            variants = reseeding.reseed(course, lab, seed)
            click.echo(
                f"{lab}: released with new data{f' in {variants} variants' * bool(variants)}"
            )
        except HoldoutError as error:
            failures.append(f"{lab} was not reseeded. {error}")
    if len(failures) < len(labs):
        click.echo("Run `holdout check`, then commit source/, release/ and staff/.")
    if failures:
        raise HoldoutError("\n".join(failures))


@click.command()
@click.argument("lab", required=False)
def demo(lab: str | None) -> None:
    """Grade a sample class in demo/, apart from all real work and marks."""
    from holdout.cli.demo import run_demo

    course = load_course()
    run_demo(course, chosen_labs(course, lab))


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Start a new course with one example lab."""
    from holdout.authoring.scaffold import start_course

    course = start_course(folder)
    click.echo(f"Started a course in {course.root}, with the lab source/{course.labs()[0]}.")
    click.echo(f"Next: cd {shlex.quote(str(folder))} && holdout demo")


@click.command("new-lab")
@click.argument("name")
def new_lab(name: str) -> None:
    """Write a small lab with one exercise of each kind, to edit."""
    from holdout.authoring.scaffold import start_lab

    click.echo(f"Wrote {start_lab(load_course(), name)}, and released it.")
    click.echo(f"Edit it, then run `holdout release {name}` and `holdout check {name}`.")

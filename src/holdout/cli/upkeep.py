"""The commands that look after the gradebook."""

from pathlib import Path

import click

from holdout.cli.authoring import labs_to_reseed, reseed_labs
from holdout.cli.handing_out import drop_option, release_labs, rename_option
from holdout.cli.opening import load_course, open_course


@click.command()
@click.argument("backup", required=False, type=click.Path(True, dir_okay=False, path_type=Path))
@click.option("--list", "listing", is_flag=True, help="Show the backups and change nothing.")
@click.option(
    "--dismiss", is_flag=True, help="Keep the gradebook as it is, without the lost marks."
)
def restore(backup: Path | None, listing: bool, dismiss: bool) -> None:
    """Bring back the gradebook's latest backup, or BACKUP."""
    from holdout.course import backups_folder, dismiss_loss, restore_backup

    course = load_course()
    if listing:
        for path in sorted(backups_folder(course).glob("*.db")):
            click.echo(path)
    elif dismiss:
        dismiss_loss(course)
        click.echo(f"The gradebook stays as it is. Backups are in {backups_folder(course)}.")
    else:
        with course.changing(*course.labs()):
            restored, replaced = restore_backup(course, backup)
        click.echo(f"Restored {restored}.")
        if replaced:
            click.echo(f"The gradebook that it replaced is kept as {replaced}.")
        click.echo("Next: `holdout grade LAB`, after importing any work that is gone too.")


@click.command()
@drop_option
@rename_option
def pull(drop: tuple[str, ...], rename: tuple[tuple[str, str], ...]) -> None:
    """Run `git pull` without touching the live gradebook, then release what changed."""
    from holdout.course import Consent, Pull

    course, consent = open_course(), Consent(drop, rename)
    with course.changing(*course.labs()):
        pulling = Pull(course)
        click.echo("Pulled." if pulling.merge(consent) else "There was nothing new to pull.")
        release_labs(load_course(), None, consent)  # With the config that was pulled.
        pulling.commit_release()


@click.command()
@click.option(
    "--to", type=click.Path(file_okay=False, path_type=Path), help="A new folder for the archive."
)
@click.option("--reseed", is_flag=True, help="Also give the labs with simulated data new data.")
def new_term(to: Path | None, reseed: bool) -> None:
    """Archive the students, their work and their marks, and leave a clean course."""
    from holdout.course import lost_marks, start_new_term

    course = load_course()
    if loss := lost_marks(course):
        click.echo(f"Warning: {loss}", err=True)
    click.echo(
        f"The term is archived in {start_new_term(course, to)}, which is a course of its own."
    )
    if any(course.config.Deadlines.get(setting) for setting in ("due", "extensions")):
        click.echo("Now change the due dates and extensions in nbgrader_config.py.")
    click.echo("If you use nbgrader's exchange, empty this course's folder in it too.")
    if reseed:
        reseed_labs(course, labs_to_reseed(course))
    elif labs := labs_to_reseed(course):
        click.echo(f"To give {', '.join(labs)} new data, run `holdout reseed`.")

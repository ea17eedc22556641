"""The commands of a grading round: import, grade and export."""

import os
from pathlib import Path

import click

from holdout.cli.opening import FILE, load_course, open_lab
from holdout.cli.printing import show_names

_roster_option = click.option(
    "--roster",
    "roster_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The LMS's own sheet or a simple list, as CSV or .xlsx.",
)
_column_option = click.option(
    "--column", help="The sheet's column, if it is not named after the lab."
)
_canvas_option = click.option(
    "--canvas",
    "url",
    is_flag=False,
    flag_value="",
    metavar="[URL]",
    help="Use this Canvas assignment, or that of the last import, with the token in CANVAS_TOKEN.",
)


@click.command("import")
@click.argument("lab")
@click.argument("sources", nargs=-1, type=click.Path(exists=True, path_type=Path))
@_roster_option
@_column_option
@_canvas_option
@click.option("--drafts", is_flag=True, help="Let Moodle's drafts count as handed in.")
@click.option("--dry-run", is_flag=True, help="Show the plan and change nothing.")
@click.option("--pattern", help="A regular expression for file names in some other format.")
def import_(
    lab: str,
    sources: tuple[Path, ...],
    roster_path: Path | None,
    column: str | None,
    url: str | None,
    drafts: bool,
    dry_run: bool,
    pattern: str | None,
) -> None:
    """Bring in work from Canvas, an LMS's zip, a folder, or <student>.ipynb files.

    With --roster alone, it brings in the groups, the extensions and who is excused.
    """
    from holdout.cli import import_summary, sheets
    from holdout.lms.importing import accept_drafts

    if url is not None and (sources or roster_path or column or pattern):
        raise click.UsageError("--canvas takes no files. Import those with a command of their own.")
    if url is None and not (sources or roster_path or drafts):
        raise click.UsageError("Name a download, or pass --canvas ASSIGNMENT_URL.")
    if dry_run:
        course = click.get_current_context().with_resource(load_course().dry_run())
        lab = course.require_lab(lab)
    else:
        course, lab = open_lab(lab)
    if url is None:
        plan = sheets.import_from(course, lab, sources, roster_path, column, pattern, dry_run)
    else:
        from holdout.cli import canvas

        plan = canvas.import_from(course, lab, url, dry_run)
    import_summary.show_plan(plan, each_file=dry_run)
    if not drafts:
        import_summary.show_drafts(plan, lab)
    elif not dry_run:
        show_names("Drafts that now count", accept_drafts(course, lab))
    click.echo("This was a dry run." if dry_run else f"Next: holdout grade {lab}")


@click.command()
@click.argument("lab")
def grade(lab: str) -> None:
    """Autograde what is new or changed, and write the feedback and the class page."""
    from holdout.cli import grading, summary
    from holdout.course import Hold, keep_out_of_git, read_standings
    from holdout.grading.expected import release_lab
    from holdout.pages.report.page import write_report

    course, lab = open_lab(lab)
    grading.require_work(course, lab)
    with course.changing(lab):
        if update := release_lab(course, lab, unasked=True):
            summary.show_update(update)
        before = grading.autograde(course, lab)
    standings = grading.write_feedback(course, lab, read_standings(course, lab))
    report = write_report(course, lab, standings)
    keep_out_of_git(course)

    waiting = any(Hold.EARLIER_RELEASE in each.holds for each in standings.values())
    if not summary.show_changes(before, standings) and update and update.backup and not waiting:
        click.echo("No score changed.")
    summary.show_standings(course, lab, standings)
    click.echo(f"Class page: {os.path.relpath(report)}")
    done = [standing for standing in standings.values() if standing.cards and not standing.stale]
    if done and all(standing.final or standing.excused for standing in done):
        click.echo(f"Nothing is left to mark. Next: holdout export {lab}")
    if any(each.needs_grading for each in standings.values()):
        raise SystemExit(1)


@click.command()
@click.argument("lab")
@_roster_option
@click.option("-o", "--output", type=FILE, help="The marks.  [default: LAB-marks.csv]")
@click.option("--feedback", type=FILE, help="The pages.  [default: OUTPUT-feedback.zip]")
@_column_option
@click.option(
    "--out-of",
    type=click.FloatRange(0, 1e6, min_open=True),
    help="The maximum to scale to, if the sheet has none.",
)
@_canvas_option
@click.option("--yes", is_flag=True, help="Post to Canvas without asking.")
@click.option(
    "--overwrite",
    multiple=True,
    metavar="STUDENT",
    help="Replace this student's mark, although someone changed it in Canvas.",
)
def export(
    lab: str,
    roster_path: Path | None,
    output: Path | None,
    feedback: Path | None,
    column: str | None,
    out_of: float | None,
    url: str | None,
    yes: bool,
    overwrite: tuple[str, ...],
) -> None:
    """Post the marks and feedback to Canvas, or write them as the LMS's sheet and a zip."""
    if url is not None and (roster_path or output or feedback or column or out_of):
        raise click.UsageError("--canvas writes no files, so it takes no options for them.")
    if url is None and (yes or overwrite):
        raise click.UsageError("--yes and --overwrite are for --canvas.")
    course, lab = open_lab(lab, to_export=True)
    if url is None:
        from holdout.cli import sheets

        output = output or Path(f"{lab}-marks.csv")
        feedback = feedback or output.with_name(f"{output.stem}-feedback.zip")
        sheets.export_to(course, lab, roster_path, output, feedback, column, out_of)
    else:
        from holdout.cli import canvas

        canvas.export_to(course, lab, url, overwrite, yes)

import os
from contextlib import ExitStack
from pathlib import Path

import click

from holdout.errors import HoldoutError

_FILE = click.Path(dir_okay=False, path_type=Path)
_roster_option = click.option(
    "--roster",
    "roster_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The LMS's own sheet or a simple list, as CSV or .xlsx.",
)


@click.command("import")
@click.argument("lab")
@click.argument("sources", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@_roster_option
@click.option("--dry-run", is_flag=True, help="Show the plan and change nothing.")
@click.option("--pattern", help="A regular expression for file names in some other format.")
def import_(
    lab: str, sources: tuple[Path], roster_path: Path | None, dry_run: bool, pattern: str | None
) -> None:
    """Bring in work from an LMS's zip, a folder, or <student>.ipynb files."""
    from filelock import FileLock

    from holdout.course import Course
    from holdout.lms import summary
    from holdout.lms.archive import ImportLimits, read_entries
    from holdout.lms.importing import carry_out
    from holdout.lms.plan import Plan
    from holdout.lms.private import keep_out_of_git
    from holdout.lms.roster import read_roster

    course = Course.load()
    lab = course.require_lab(lab)
    if any(course.root.is_relative_to(source.resolve()) for source in sources):
        raise HoldoutError("That folder holds the course itself. Name the download instead.")
    with ExitStack() as stack:
        if not dry_run:
            stack.enter_context(FileLock(course.state / "commit.lock"))  # The grader's too.
            stack.callback(keep_out_of_git, course, *sources, roster_path)
        roster = read_roster(roster_path) if roster_path else None
        limits = ImportLimits(config=course.config)
        plan = Plan(course, lab, read_entries(sources, limits, stack), roster, limits, pattern)
        if not plan.deliveries:
            summary.show_left_out(plan)
            raise HoldoutError("Nothing was imported: no file could be given to a student.")
        marked = [] if dry_run else carry_out(course, lab, plan)
    summary.show_plan(plan, each_file=dry_run)
    summary.show_names("Marked by hand before this attempt, so flagged for a second look", marked)
    click.echo("This was a dry run." if dry_run else f"Next: holdout grade {lab}")


@click.command()
@click.argument("lab")
def grade(lab: str) -> None:
    """Autograde what is new or changed, and write the feedback and the class page."""
    from holdout.course import Course
    from holdout.lms import grading, summary
    from holdout.lms.master import update_master
    from holdout.lms.private import keep_out_of_git

    course = Course.load()
    lab = course.require_lab(lab)
    grading.require_work(course, lab)
    if update := update_master(course, lab):
        summary.show_update(update)
    graded = grading.grade(course, lab, summary.converter_log())
    keep_out_of_git(course)

    done = [standing for standing in graded.standings.values() if not standing.problem]
    changes = (f"{who}: {old:.6g} -> {new:.6g}" for who, (old, new) in graded.changed.items())
    summary.show_lines("Scores that changed", changes)
    if update and update.backup and not graded.changed:
        click.echo("No score changed.")
    summary.show_standings(course, lab, graded.standings)
    click.echo(f"Class page: {os.path.relpath(graded.report)}")
    if done and all(standing.final for standing in done):
        click.echo(f"Nothing is left to mark. Next: holdout export {lab}")
    if len(done) < len(graded.standings):
        raise SystemExit(1)


@click.command()
@click.argument("lab")
@_roster_option
@click.option("-o", "--output", type=_FILE, help="The marks.  [default: LAB-marks.csv]")
@click.option("--feedback", type=_FILE, help="The pages.  [default: OUTPUT-feedback.zip]")
@click.option("--column", help="The sheet's column, if it is not named after the lab.")
@click.option(
    "--out-of",
    type=click.FloatRange(0, 1e6, min_open=True),
    help="The maximum to scale to, if the sheet has none.",
)
def export(
    lab: str,
    roster_path: Path | None,
    output: Path | None,
    feedback: Path | None,
    column: str | None,
    out_of: float | None,
) -> None:
    """Write the marks into the LMS's sheet, and zip the feedback pages."""
    from holdout.course import Course
    from holdout.lms import exporting, grading, summary
    from holdout.lms.column import find_column
    from holdout.lms.people import People
    from holdout.lms.private import keep_out_of_git
    from holdout.lms.roster import read_roster
    from holdout.pages.templates import counted

    course = Course.load()
    lab = course.require_lab(lab)
    output = output or Path(f"{lab}-marks.csv")
    feedback = feedback or output.with_name(f"{output.stem}-feedback.zip")
    if output.suffix.lower() in (".xlsx", ".xls", ".ods", ".zip"):
        raise HoldoutError(f"The marks are written as CSV. Try -o {output.with_suffix('.csv')}.")
    roster = read_roster(roster_path) if roster_path else None
    target = None
    if roster and (column or roster.kind != "list"):
        target = find_column(roster, lab, column, out_of)
    elif column or out_of:
        raise HoldoutError("--column and --out-of are for filling a sheet: pass it with --roster.")
    grading.require_current_marks(course, lab)

    people = People(course, lab, roster)
    standings = grading.write_feedback(course, lab, summary.converter_log())
    if target:
        marks = exporting.fill_column(target, people, standings)
    else:
        marks = exporting.plain_table(people, standings)
    for path in (output, feedback):
        path.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(marks.content)
    pages = exporting.zip_feedback(course, people, list(standings), feedback)
    keep_out_of_git(course, roster_path, output, feedback)

    place = f"{target.heading!r} in {output}" if target else output
    click.echo(f"Wrote {counted(marks.written, 'mark')} to {place}.")
    click.echo(f"Wrote {counted(pages, 'feedback page')} to {feedback}.")
    summary.show_names("Above Moodle's maximum, so given the maximum", marks.capped)
    summary.show_names("Left as they were", marks.closed)
    summary.show_names("No work, so no mark", sorted(people.by_id.keys() - standings.keys()))
    if roster:
        summary.show_names("Not in the roster", sorted(standings.keys() - people.by_id.keys()))
    summary.show_standings(course, lab, standings)
    if not all(standing.final for standing in standings.values()):
        click.echo("Work that is not graded, or still to mark, got no mark. Export again later.")


COMMANDS: list[click.Command] = [import_, grade, export]

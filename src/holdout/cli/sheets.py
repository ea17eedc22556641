"""The steps of `holdout import` and `holdout export` by files."""

import contextlib
from pathlib import Path

import click

from holdout.cli import grading, import_summary, summary
from holdout.cli.printing import show_names, show_steps
from holdout.course import Course, finish_installs, keep_out_of_git
from holdout.errors import HoldoutError
from holdout.files import replace_file
from holdout.lms import exporting
from holdout.lms.arranging import Told, told_by
from holdout.lms.column import find_column
from holdout.lms.dates import LmsTimes
from holdout.lms.excusals import read_excusals
from holdout.lms.formats import read_download
from holdout.lms.importing import carry_out, take_in
from holdout.lms.people import People
from holdout.lms.plan import ImportPlan
from holdout.lms.roster import Roster, read_roster
from holdout.lms.unpacking import ImportLimits, read_entries
from holdout.pages.templates import counted

_HOW_TO_UPLOAD = {
    "Canvas": (
        'Under Grades, choose "Import" and upload {marks}. Canvas lists the changes first: if the '
        "sheet was old, check that it undoes no newer mark in this assignment.",
        'On the assignment\'s page, choose "Re-Upload Submissions" and upload {pages}. Canvas '
        "gives each page the name of the student's notebook, so tell them to rename it to .html.",
    ),
    "Moodle": (
        'On the assignment\'s submissions page, choose "Upload grading worksheet" and upload '
        "{marks}. Moodle skips a grade that has changed there since the worksheet was downloaded.",
        'Only then choose "Upload multiple feedback files in a zip" and upload {pages}, since that '
        "counts as such a change.",
    ),
    "Blackboard": (
        'In the Full Grade Center, choose "Work Offline" and "Upload", and upload {marks}.',
        "Hand back the pages in {pages}.",
    ),
    "Brightspace": (
        'Under Grades, choose "Enter Grades" and "Import", and upload {marks}.',
        "Hand back the pages in {pages}.",
    ),
}


def import_from(
    course: Course,
    lab: str,
    sources: tuple[Path, ...],
    roster_path: Path | None,
    column: str | None,
    pattern: str | None,
    dry_run: bool,
) -> ImportPlan:
    if any(course.root.is_relative_to(source.resolve()) for source in sources):
        raise HoldoutError("That folder holds the course itself. Name the download instead.")
    with contextlib.ExitStack() as stack:
        if not dry_run:
            stack.enter_context(course.lock())
            finish_installs(course, lab)
            stack.callback(keep_out_of_git, course, *sources, roster_path)
        roster = read_roster(roster_path) if roster_path else None
        people, told = People(course, lab, roster), Told()
        if not sources:
            people.require_this_labs_worksheet()
        if roster:
            excusals = _excusals(course, roster, lab, column)
            told = told_by(roster, people, excusals, LmsTimes(course, lab))
        limits = ImportLimits(config=course.config)
        download = read_download(read_entries(sources, limits, stack), pattern, people.lms_ids)
        plan = ImportPlan(course, lab, download, people, told, limits)
        if sources and not plan.deliveries:
            import_summary.show_left_out(plan)
            raise HoldoutError("Nothing was imported: no file could be given to a student.")
        if not dry_run:
            carry_out(course, lab, plan)
    return plan


def _excusals(course: Course, roster: Roster, lab: str, column: str | None) -> dict[int, bool]:
    excusals = read_excusals(roster, lab, column, course.labs())
    if excusals.warning:
        click.echo(excusals.warning)
    return excusals.rows


def export_to(
    course: Course,
    lab: str,
    roster_path: Path | None,
    output: Path,
    feedback: Path,
    column: str | None,
    out_of: float | None,
) -> None:
    _check_paths(course, roster_path, output, feedback)
    roster = read_roster(roster_path) if roster_path else None
    target = None
    if roster and (column or roster.kind != "list"):
        target = find_column(roster, lab, column, out_of)
    elif column or out_of:
        raise HoldoutError("--column and --out-of are for filling a sheet: pass it with --roster.")
    grading.require_work(course, lab)
    people = People(course, lab, roster)
    people.require_this_labs_worksheet()
    if roster:  # An extension may have been granted since the import.
        told = told_by(roster, people, {}, LmsTimes(course, lab))
        import_summary.show_arranged(*take_in(course, lab, people, told))

    standings = grading.standings_to_export(course, lab)
    if roster:
        standings = exporting.with_excusals(
            _excusals(course, roster, lab, column), people, standings
        )
    if target:
        export = exporting.fill_column(target, people, standings)
    else:
        export = exporting.plain_table(people, standings)
    sent = {who: each for who, each in standings.items() if who not in export.overtaken}
    pages = exporting.zip_feedback(course, people, sent, feedback)
    replace_file(output, export.content)  # After the slow step, so that the two stay a pair.
    keep_out_of_git(course, roster_path, output, feedback)

    place = f"{target.heading!r} in {output}" if target else output
    click.echo(f"Wrote {counted(export.written, 'mark')} to {place}.")
    click.echo(f"Wrote {counted(pages, 'feedback page')} to {feedback}.")
    show_names("Above Moodle's maximum, so given the maximum", export.capped)
    left = (f"{who} ({cause})" for who, cause in (export.closed | export.overtaken).items())
    show_names("Left as they were", left)
    summary.show_gaps(course, people, standings, "Not in the roster")
    if roster and roster.kind in _HOW_TO_UPLOAD:
        steps = (each.format(marks=output, pages=feedback) for each in _HOW_TO_UPLOAD[roster.kind])
        show_steps(f"To upload them to {roster.kind}:", steps)
    else:
        click.echo(f"Enter the marks in your LMS, and then hand back the pages in {feedback}.")
        click.echo("With your LMS's gradebook or worksheet as --roster, you get a file to upload.")


def _check_paths(course: Course, roster: Path | None, output: Path, feedback: Path) -> None:
    for path in (output, feedback):
        course.require_own_file(path)
    if feedback.resolve() in [path.resolve() for path in (output, roster) if path]:
        raise HoldoutError(f"{feedback} is named twice. Give the pages a file of their own.")
    if output.suffix.lower() in (".xlsx", ".xls", ".ods", ".zip"):
        raise HoldoutError(f"The marks are written as CSV. Try -o {output.with_suffix('.csv')}.")

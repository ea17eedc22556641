"""The steps of `holdout import --canvas` and `holdout export --canvas`."""

import contextlib

import click

from holdout.cli import grading, import_summary, summary
from holdout.cli.printing import show_lines, show_names
from holdout.course import Course, finish_installs, keep_out_of_git
from holdout.errors import HoldoutError
from holdout.lms.canvas.assignment import Assignment, Refused
from holdout.lms.canvas.fetching import Fetcher
from holdout.lms.canvas.memory import Memory
from holdout.lms.canvas.posting import Poster, Posting
from holdout.lms.importing import carry_out, take_in
from holdout.lms.plan import ImportPlan
from holdout.lms.unpacking import ImportLimits
from holdout.pages.templates import counted


def import_from(course: Course, lab: str, url: str, dry_run: bool) -> ImportPlan:
    memory, limits = Memory(course, lab, url), ImportLimits(config=course.config)
    assignment = Assignment(course, lab, memory.address)
    fetcher = Fetcher(assignment, memory, limits, course.settings.submission_mb, keep=not dry_run)
    try:
        download, told = fetcher.fetch(), assignment.told(memory.counts_from)
    finally:
        if not dry_run:
            keep_out_of_git(course)
    click.echo(f"Downloaded {counted(fetcher.downloaded, 'file')} of {assignment.name!r}.")
    show_names("Inactive in Canvas, so not fetched", assignment.inactive_students())
    with contextlib.nullcontext() if dry_run else course.lock():
        if not dry_run:
            finish_installs(course, lab)
        plan = ImportPlan(course, lab, download, assignment.people, told, limits)
        if not dry_run:
            carry_out(course, lab, plan)
            memory.note_import(
                {
                    student: each
                    for student, each in assignment.submissions.items()
                    if student in plan.deliveries or student in fetcher.without_files
                }
            )
            told = assignment.told(memory.counts_from)  # Now that the attempts are chosen.
            plan.enrolments = take_in(course, lab, assignment.people, told)[1]
    return plan


def export_to(course: Course, lab: str, url: str, overwrite: tuple[str, ...], yes: bool) -> None:
    memory = Memory(course, lab, url)
    grading.require_work(course, lab)
    assignment = Assignment(course, lab, memory.address)
    if unknown := sorted({*overwrite} - assignment.submissions.keys()):
        raise HoldoutError(f"--overwrite names {unknown[0]!r}, who is not a student in Canvas.")
    told = assignment.told(memory.counts_from)
    import_summary.show_arranged(*take_in(course, lab, assignment.people, told))
    standings = grading.standings_to_export(course, lab)
    keep_out_of_git(course)
    poster = Poster(course, assignment, memory, standings, overwrite)
    steps = poster.plan()

    click.echo(f"{assignment.name!r}, out of {poster.out_of:g}, at {memory.address}")
    summary.show_gaps(course, assignment.people, standings, "Not in Canvas")
    _show_obstacles(steps)
    if current := sum(not step.is_needed and not step.obstacle for step in steps):
        click.echo(f"Canvas is up to date for {counted(current, 'student')}.")
    if not (needed := [step for step in steps if step.is_needed]):
        click.echo("There is nothing to post.")
        return
    show_lines("To post", map(_describe, needed))
    if not yes:
        click.confirm(f"Post {counted(len(needed), 'mark')} with the feedback?", abort=True)
    _post(poster, needed)
    if assignment.remote.get("post_manually"):
        click.echo('Students see them once you choose "Post grades" in Canvas\'s gradebook.')


def _post(poster: Poster, needed: list[Posting]) -> None:
    done, refused = [], []
    try:
        for step in needed:
            try:
                done.append(poster.post(step.student))
            except Refused as cause:
                refused.append(f"{step.student}: {cause}")
    finally:
        posted = sum(not step.obstacle for step in done)
        click.echo(f"Posted {posted} of {counted(len(needed), 'mark')}.")
        _show_obstacles(done)
        show_lines("Refused", refused)
    if refused:
        raise SystemExit(1)


def _describe(step: Posting) -> str:
    change = f"{step.in_canvas or 'no mark'} -> {step.mark}"
    if step.mark == step.in_canvas:
        change = f"the page; the mark stays {step.mark}"
    if step.seconds_late is not None:
        change += "; Canvas is told that an earlier attempt's time counts"
    return f"{step.student}: {change}"


def _show_obstacles(steps: list[Posting]) -> None:
    held = [step for step in steps if step.obstacle]
    show_lines("Not posted", (f"{s.student} ({s.mark}): {s.obstacle}" for s in held))

"""The commands that show graded work."""

import contextlib
from pathlib import Path
from typing import Any

import click

from holdout.cli.decisions import login
from holdout.cli.opening import FILE, open_course, open_lab
from holdout.cli.printing import show_lines, show_names
from holdout.errors import HoldoutError
from holdout.files import replace_file, spreadsheet

_PAIRS_LISTED = 20


@click.command()
@click.argument("lab")
def report(lab: str) -> None:
    """Write the class page of LAB, for staff."""
    from holdout.pages.report.page import write_report

    click.echo(f"Open {write_report(*open_lab(lab, to_read=True))}")


@click.command()
@click.option("--csv", "table", type=FILE, help="Also write a row for each student to this file.")
def term(table: Path | None) -> None:
    """Write a page on the whole term: what is final, held or missing, and who is behind."""
    from holdout.cli.grading import current_standings
    from holdout.course import keep_out_of_git
    from holdout.pages.templates import write_page
    from holdout.pages.term.page import term_page
    from holdout.pages.term.table import read_term

    course = open_course(to_export=bool(table), to_read=not table)
    if table:
        course.require_own_file(table)
    found = read_term(course, current_standings) if table else read_term(course)
    page = write_page(course.root / "reports" / "term.html", term_page(course, term=found))
    if table:
        replace_file(table, spreadsheet(found.rows()))
    keep_out_of_git(course, table)
    for lab in found.labs:
        counts = ", ".join(f"{count} {status}" for status, count in sorted(lab.counts.items()))
        click.echo(f"{lab.name}: {lab.problem or counts}")
    show_names("Falling behind", found.behind)
    click.echo(f"Open {page}")


@click.command()
@click.argument("lab", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="Default: 8890. With LAB, any free port if that is taken.",
)
@click.option("--host", default="127.0.0.1", help="Where to listen. Default: this machine alone.")
@click.option(
    "--certfile",
    type=click.Path(True, dir_okay=False, path_type=Path),
    help="A certificate in PEM, for TLS.",
)
@click.option(
    "--keyfile",
    type=click.Path(True, dir_okay=False, path_type=Path),
    help="Its key, if that is in another file.",
)
@click.option("--url", help="The https address by which staff reach it, such as a proxy's.")
@click.option("--browser/--no-browser", default=True, help="Open the page.")
@click.option(
    "--marker",
    metavar="NAME",
    envvar="JUPYTERHUB_USER",
    help="Your name in the marks' history. Default: your login.",
)
def review(lab: str | None, browser: bool, marker: str | None, **address: Any) -> None:
    """Mark in your browser. Without LAB, it opens the home page of all labs."""
    import asyncio

    from holdout.review.address import Address
    from holdout.review.server import serve

    course = open_course()
    lab = lab and course.require_lab(lab)
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serve(course, lab, Address(**address), browser, marker or login()))


@click.command()
@click.argument("lab")
@click.option(
    "--csv", "table", type=FILE, help="Also write the pairs to this file, strongest first."
)
def similar(lab: str, table: Path | None) -> None:
    """Find pairs of students whose answers share much that is rare in the class."""
    from holdout.course import adopt_marks, keep_out_of_git, last_lab, read_standings
    from holdout.pages.similar.page import as_rows, write_similar
    from holdout.pages.similar.pairs import find_pairs
    from holdout.pages.templates import counted

    course, lab = open_lab(lab, to_read=True)
    if table:
        course.require_own_file(table)
    adopt_marks(course, lab)
    standings = read_standings(course, lab)
    if not any(standing.cards for standing in standings.values()):
        raise HoldoutError(f"Nothing is graded yet. Run `holdout grade {lab}` first.")
    pairs = find_pairs(course, last_lab(course, lab), standings)
    page = write_similar(course, lab, pairs)
    if table:
        replace_file(table, spreadsheet(as_rows(pairs)))
    keep_out_of_git(course, table)

    lines = (f"{' and '.join(p.students)}: {counted(len(p.matches), 'answer')}" for p in pairs)
    show_lines("The strongest pairs", list(lines)[:_PAIRS_LISTED])
    stale = (student for student, standing in standings.items() if standing.stale)
    show_names("Their latest work is not graded, so it was not compared", stale)
    click.echo(f"{counted(len(pairs), 'pair')} to look at: {page}")


@click.command()
@click.argument("lab")
@click.option(
    "--final/--public",
    default=None,
    help="Which rows to rank on. By default the final ones, once the due date has passed.",
)
def leaderboard(lab: str, final: bool | None) -> None:
    """Write a challenge's leaderboard: one page to share with the class."""
    from holdout.pages.leaderboard.page import is_final, write_leaderboard
    from holdout.pages.templates import counted

    course, lab = open_lab(lab, to_read=True)
    final = is_final(course, lab, final)
    written = write_leaderboard(course, lab, final)
    for notice in written.notices:
        click.echo(notice, err=True)
    teams = counted(written.teams, "team")
    click.echo(f"{'Final' if final else 'Public'} leaderboard of {teams}: {written.path}")
    if not final:
        click.echo("After the deadline, --final ranks on the final rows.")

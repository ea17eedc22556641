"""The class page: one lab across all students, for staff."""

import statistics
from datetime import UTC, datetime
from pathlib import Path

from holdout.course import Course, Standing, adopt_marks, last_lab, read_standings, read_students
from holdout.notebook.cells import is_question, worth
from holdout.pages.cores import on_all_cores
from holdout.pages.report.questions import sum_up
from holdout.pages.report.students import CONCERNS, RowReader, histogram, note_low_scores
from holdout.pages.similar.pairs import find_pairs
from holdout.pages.templates import render, write_page


def write_report(course: Course, lab: str, standings: dict[str, Standing] | None = None) -> Path:
    """Write reports/<lab>/index.html, and beside it a copy of each student's page to link to.

    The pages in feedback/ would not do: they may be missing or old, and writing them runs the
    course's hooks, which may send them out.
    """
    if standings is None:
        adopt_marks(course, lab)
        standings = read_standings(course, lab)
    released = last_lab(course, lab)
    masters = released.masters
    names = {student: each.name for student, each in read_students(course).items()}
    everyone = sorted({*names, *standings} - course.excluded_students)
    reader = RowReader(course, lab, list(masters), standings)
    rows = {row.id: row for row in on_all_cores(reader.read, everyone)}
    for student, standing in standings.items():
        if standing.author in rows:
            rows[student].links = rows[standing.author].links
    tallies, mistakes = sum_up({student: row.results for student, row in rows.items()})

    cells = (cell for master in masters.values() for cell in master.cells)
    out_of = sum(map(worth, filter(is_question, cells)))
    scores = [row.score for row in rows.values() if row.score is not None]
    note_low_scores(list(rows.values()), out_of)
    concerns = {kind: [row for row in rows.values() if kind in row.concerns] for kind in CONCERNS}
    html = render(
        "report/page.html",
        lab=lab,
        title=reader.pages.source(*masters).title if len(masters) == 1 else lab,
        written=datetime.now(UTC),
        out_of=out_of,
        rows=list(rows.values()),
        names=names,
        scores=scores,
        median=statistics.median(scores or [0]),
        histogram=histogram(scores, out_of),
        tallies=tallies,
        mistakes=mistakes,
        concerns={kind: found for kind, found in concerns.items() if found},
        pairs=find_pairs(course, released, standings),
    )
    return write_page(reader.folder / "index.html", html)

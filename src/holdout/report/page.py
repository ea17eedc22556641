"""The class page: one lab across all students, for staff."""

import statistics
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from nbgrader import api

from holdout.course import Course
from holdout.errors import HoldoutError
from holdout.feedback.page import LabPages, has_stamp, write_page
from holdout.lateness.penalties import flagged_late, refresh_penalties
from holdout.pages.marks import Sheet, full_name, read_sheets, released_lab
from holdout.pages.templates import render
from holdout.problems import read_problems
from holdout.report.questions import Questions
from holdout.report.students import CONCERNS, Row, histogram


def write_report(course: Course, lab: str) -> Path:
    """Write reports/<lab>/index.html, and beside it a copy of each student's page to link to.

    The pages in feedback/ would not do: they may be missing or old, and writing them runs the
    course's hooks, which may send them out.
    """
    refresh_penalties(course, lab)
    with course.gradebook() as gradebook:
        assignment = released_lab(gradebook, lab)
        out_of, notebooks = assignment.max_score, [each.name for each in assignment.notebooks]
        sheets = read_sheets(gradebook, lab)
        people = gradebook.db.query(api.Student.id, api.Student.first_name, api.Student.last_name)
        names = {student: full_name(first, last) for student, first, last in people}

    problems, handed_in = read_problems(course, lab), set(course.students("submitted", lab))
    excluded = course.excluded_students
    everyone = sorted({*names, *problems, *handed_in}.difference(excluded))
    rows = {student: Row(student, names.get(student, "")) for student in everyone}
    folder = course.root / "reports" / lab
    pages, questions = LabPages(course, lab), Questions()
    for sheet in sheets:
        if sheet.student in rows and sheet.student not in problems:
            prefix = f"{sheet.notebook}: " if len(notebooks) > 1 else ""
            _add(sheet, rows[sheet.student], questions, pages, folder, prefix)
    for row in rows.values():
        row.late = row.late or flagged_late(course, lab, row.id)
        if row.id in problems:
            row.note("Unreadable", problems[row.id])
        elif not row.sheets:
            row.note("Not graded yet" if row.id in handed_in else "Missing")

    scores = [row.score for row in rows.values() if row.score is not None]
    concerns = {kind: [row for row in rows.values() if kind in row.concerns] for kind in CONCERNS}
    html = render(
        "report/page.html",
        lab=lab,
        title=pages.master(notebooks[0]).title if len(notebooks) == 1 else lab,
        written=datetime.now(UTC),
        out_of=out_of,
        rows=list(rows.values()),
        scores=scores,
        median=statistics.median(scores or [0]),
        histogram=histogram(scores, out_of),
        tallies=list(questions.tallies.values()),
        mistakes=questions.mistakes,
        concerns={kind: found for kind, found in concerns.items() if found},
    )
    write_page(folder / "index.html", html)
    return folder / "index.html"


def _add(
    sheet: Sheet, row: Row, questions: Questions, pages: LabPages, folder: Path, prefix: str
) -> None:
    row.sheets.append(sheet)
    row.late = row.late or sheet.late_by is not None
    try:
        stamp, work = pages.stamp(sheet), pages.work(sheet)
    except FileNotFoundError:
        row.note("Missing", f"There is no graded {sheet.notebook}.ipynb.")
        return
    except HoldoutError as error:
        row.note("Unreadable", str(error))
        return
    copy = f"students/{sheet.student}/{sheet.notebook}.html"
    if not has_stamp(folder / copy, stamp):
        write_page(folder / copy, pages.graded(work, stamp))
    row.add(work, quote(copy))
    questions.add(work, quote(copy), prefix)

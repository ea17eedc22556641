"""The term's page and table, and the late policies that reach across labs."""

import shutil

import nbformat
import pytest
from courses import LAB, answered, submit
from disk import csv_rows
from pages.reading import page_path
from rounds import configure, holdout, write

from holdout.course import Course, Hold, read_standings

SECOND = "second"
CODE = {
    "double": "double = lambda x: 2 * x",
    "total": "total = 42",
}  # Five points, and none to mark.


@pytest.fixture
def term(course):
    """The second lab is due first."""
    shutil.copytree(course.folder("source", LAB), course.folder("source", SECOND))
    holdout(course, "release")
    due = {LAB: "2020-03-10 12:00", SECOND: "2020-03-01 12:00"}
    return configure(course, f"c.Deadlines.update(timezone='UTC', due={due}, percent_per_day=10)")


def hand_in(course, student, lab, day, answers=CODE):
    submit(course, student, answered(course, answers), "lab.ipynb", lab)
    write(course, f"submitted/{student}/{lab}/timestamp.txt", f"2020-03-{day:02} 11:00:00 UTC")


def scores(course, student, *lines):
    course = configure(course, *(f"c.Deadlines.{line}" for line in lines))
    return [read_standings(course, lab)[student].score for lab in (SECOND, LAB)]


def test_late_policies(term):
    hand_in(term, "late", LAB, 13)  # Three started days.
    holdout(term, "grade", LAB)
    hand_in(term, "late", SECOND, 3)  # Two.
    assert read_standings(configure(term, "c.Deadlines.slip_days = 3"), LAB)["late"].score == 4
    holdout(term, "grade", SECOND)
    assert scores(term, "late") == [5, 4]
    holdout(term, "grade", LAB)
    assert "used 1 slip day. You have 0 left" in page_path(term, "late").read_text()
    holdout(term, "decide", SECOND, "late", "--waive")
    assert scores(term, "late") == [5, 5]
    holdout(term, "decide", SECOND, "late", "--undo")

    assert scores(term, "late", "slip_days = 0") == [4, 3.5]
    assert scores(term, "late", "max_percent = 25") == [4, 3.75]
    assert scores(term, "late", "percent_per_day = {'second': 5}") == [4.5, 5]
    assert scores(term, "late", "cutoff_days = 2") == [4.5, 0]
    assert scores(term, "late", "cutoff_days = {'second': 0}") == [0, 5]


def test_slip_days_wait_for_an_earlier_labs_unknown_time(term):
    term = configure(term, "c.Deadlines.slip_days = 3")
    flagged = write(term, "late_LATE_102_9001_lab.ipynb", nbformat.writes(answered(term, CODE)))
    holdout(term, "import", SECOND, flagged)
    [student] = term.students("submitted", SECOND)
    hand_in(term, student, LAB, 11)
    holdout(term, "grade", LAB)
    assert read_standings(term, LAB)[student].holds == [Hold.TIME_UNKNOWN]
    holdout(term, "decide", SECOND, student, "--handed-in", "2020-03-02 09:00")
    assert read_standings(Course.load(term.root), LAB)[student].final


def test_the_term(term, tab):
    for lab in (LAB, SECOND):
        hand_in(term, "all-code", lab, 1)
    hand_in(term, "=unmarked", LAB, 1, CODE | {"why": "To see."})
    hand_in(term, "behind", SECOND, 1, {})
    for lab in (LAB, SECOND):
        holdout(term, "grade", lab)
    holdout(term, "excuse", SECOND, "=unmarked")
    assert "Falling behind (1): behind" in holdout(term, "term", "--csv", "term.csv")
    assert [list(row.values()) for row in csv_rows(term.root / "term.csv")] == [
        ["'=unmarked", "", "excused", "held"],
        ["all-code", "", "5.00", "5.00"],
        ["behind", "", "0.00", "missing"],
    ]
    tab.goto((term.root / "reports" / "term.html").as_uri())
    cells = tab.locator("#labs tbody tr").last.locator("td").all_inner_texts()
    assert cells == ["2020-03-10 12:00", "1", "1", "1", "", "1"]
    tab.click("#labs a")
    assert "Class page" in tab.title()

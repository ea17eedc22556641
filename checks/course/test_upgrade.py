"""Marks in earlier formats, and those of stock nbgrader.

format-1.tar.xz and format-2.tar.xz are courses that commits 269605c and 41ae84a imported, graded
and marked.
"""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from courses import ANSWERS, LAB, STOCK, answered, autograde, make_course, submit
from disk import snapshot
from pages.marker import Marker
from processes import run
from rounds import configure, exported, holdout, mark, source_cells, switch_on

from holdout.course import Course, Hold, read_standings, reconcile


def unpack(number, folder):
    with tarfile.open(Path(__file__).with_name(f"format-{number}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return Course.load(folder / "course")


@pytest.fixture
def old(tmp_path):
    return unpack(1, tmp_path)


def rows(course):
    with closing(sqlite3.connect(course.root / "gradebook.db")) as database:
        return [database.execute(f"SELECT * FROM {t}").fetchall() for t in ("grade", "comment")]


def holds(course):
    reconcile(course, LAB)
    return {student: each.holds for student, each in read_standings(course, LAB).items()}


def test_format_1_opens_with_every_mark_comment_and_attempt(old):
    before = rows(old), snapshot(old.root / "submitted")
    table = exported(old)
    assert (rows(old), snapshot(old.root / "submitted")) == before
    final = {student: row["score"] for student, row in table.items() if row["score"]}
    assert final == {"marked": "6.5", "twice": "6.5", "overridden": "6.5", "late": "5.85"}
    assert table["late"]["comments"] == "why: For late."
    assert {student: held for student, held in holds(old).items() if held} == {
        "rewrote": [Hold.TO_CONFIRM],
        "unmarked": [Hold.TO_MARK],
        "unreadable": [Hold.NOT_GRADED],
        "waiting": [Hold.NOT_GRADED],
    }

    assert "1 graded" in holdout(old, "grade", LAB, status=1)
    assert holds(old)["waiting"] == [Hold.TO_CONFIRM]
    submit(old, "marked", answered(old, ANSWERS | {"total": "total = 1"}))
    submit(old, "twice", answered(old, ANSWERS | {"why": "Rewritten."}))
    holdout(old, "grade", LAB, status=1)
    assert (holds(old)["marked"], holds(old)["twice"]) == ([], [Hold.TO_CONFIRM])


def test_format_1_notices_a_lab_that_was_released_again_before_the_upgrade_was_seen(old):
    with source_cells(old) as cells:
        cells["total-test"].metadata.nbgrader.points = 4
    holdout(old, "release")
    assert holds(old)["marked"] == [Hold.LAB_CHANGED]
    holdout(old, "grade", LAB, status=1)
    assert exported(old)["marked"]["score"] == "7.5"


def test_format_2_opens_with_its_groups_excusals_extensions_doubts_and_rubric(tmp_path):
    course = unpack(2, tmp_path)
    before = rows(course)
    assert read_standings(course, LAB)["unreadable"].problem
    for path in course.root.rglob("*.json"):  # They are no longer needed.
        if path.name != "receipt.json":
            path.unlink()
    table = exported(course)
    assert rows(course) == before
    assert {student: row["score"] for student, row in table.items() if row["score"]} == {
        **dict.fromkeys(["sender", "partner", "extended", "by-config"], "6.5"),
        **{"late": "5.85", "confirmed": "3.5"},
    }
    assert {student: held for student, held in holds(course).items() if held} == {
        "doubted": [Hold.DOUBT],
        "excused": [Hold.EXCUSED],
        "unreadable": [Hold.NOT_GRADED],
    }
    assert Marker(course).items[-1]["comment"] == "Nearly."
    assert (
        exported(configure(course, "c.Deadlines.extensions = {}"))["by-config"]["score"] == "5.85"
    )
    assert exported(configure(course, "c.Deadlines.due = {}"))["late"]["score"] == "6.5"


def test_stock_nbgrader_opens_format_3(old):
    holds(old)
    (old.root / "nbgrader_config.py").write_text(STOCK + "c.CourseDirectory.course_id = 'course'")
    for words in (["db", "upgrade"], ["db", "student", "remove", "late", "--force"], ["export"]):
        assert run(old, "nbgrader", *words).returncode == 0
    assert ",marked,,,,6.5,0.0,6.5,7.0" in (old.root / "grades.csv").read_text()


def test_marks_of_stock_nbgrader_hold_where_its_copy_is_of_todays_work(tmp_path):
    course = make_course(tmp_path, config=STOCK)
    for student in ("same", "replaced"):
        submit(course, student, answered(course))
    autograde(course)
    for student in ("same", "replaced"):
        mark(course, student, 2)
    submit(course, "replaced", answered(course, ANSWERS | {"total": "total = 1"}))
    course = switch_on(course)
    assert holds(course) == {"same": [], "replaced": [Hold.WORK_CHANGED]}
    holdout(course, "grade", LAB)
    assert [row["score"] for row in exported(course).values()] == ["4", "7"]

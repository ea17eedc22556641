"""Marks from before the fingerprints: those of format 1, and those of stock nbgrader.

format-1.tar.xz is a course that commit 269605c imported, graded and marked.
"""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from courses import ANSWERS, LAB, STOCK, answered, autograde, make_course, submit
from disk import snapshot
from processes import run
from rounds import exported, holdout, mark, source_cells, switch_on

from holdout.course import Course
from holdout.course.standing import Hold, read_standings


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return Course.load(tmp_path / "course")


def rows(course):
    with closing(sqlite3.connect(course.root / "gradebook.db")) as database:
        return [database.execute(f"SELECT * FROM {t}").fetchall() for t in ("grade", "comment")]


def holds(course):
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


def test_stock_nbgrader_opens_format_2(old):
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

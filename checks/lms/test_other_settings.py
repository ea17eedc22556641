"""The commands in a course whose settings are not the usual ones."""

import re
import zipfile

import pytest
from courses import LAB, answered, submit
from rounds import configure, holdout, mark


def test_stocks_page_is_exported_with_the_latest_marks(course):
    course = configure(course, "c.FeedbackPage.enabled = False")
    submit(course, "all-right", answered(course))
    holdout(course, "grade", LAB)
    mark(course, "all-right", 2, "Well put.")
    holdout(course, "export", LAB, "--feedback", "pages.zip")
    page = zipfile.ZipFile(course.root / "pages.zip").read(f"all-right/{LAB}-feedback.html")
    assert b"Score: 7.0 / 7.0" in page and b"Well put." in page


@pytest.mark.parametrize(
    "setting",
    [
        "c.Deadlines.due = {'lab': '2027-03-03 23:59 UTC', 'other': '2027-03-10 23:59 UTC'}",
        "c.Deadlines.extensions = {'other': {'late': '2027-03-12 23:59 UTC'}}",
        "c.Autograde.create_student = False",
    ],
)
def test_the_demo_of_one_lab_works_in_a_running_course(course, setting):
    course.folder("source", "other").mkdir()
    assert re.search(r"all-right +5 / 5", holdout(configure(course, setting), "demo", LAB))


def test_a_failure_of_grading_is_told_once(course):
    course = configure(course, "c.Autograde.sanitize_preprocessors = []")
    submit(course, "all-right", answered(course))
    assert holdout(course, "grade", LAB, status=1).count("cannot run your") == 1

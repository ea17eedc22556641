from datetime import datetime

import pytest
from courses import LAB, autograde
from rounds import configure, holdout, mark

from holdout.course import reconcile
from holdout.course.submissions.deadlines import Deadlines
from holdout.errors import HoldoutError

POLICY = [
    "c.Deadlines.timezone = 'America/New_York'",
    "c.Deadlines.due = {'lab': '2027-03-03 23:59'}",
    "c.Deadlines.percent_per_day = 10",
]


def penalty(course, handed_in="2027-03-05 05:30"):  # In UTC: a day and half an hour late.
    with course.gradebook() as gradebook:
        gradebook.update_or_create_submission(LAB, "all-right", timestamp=handed_in)
    reconcile(course, LAB)
    with course.gradebook() as gradebook:
        return gradebook.find_submission(LAB, "all-right").late_submission_penalty


@pytest.mark.parametrize(
    ("written", "utc"),
    [
        ("2027-03-03 17:00", "2027-03-03 16:00"),
        ("2027-07-03 17:00", "2027-07-03 15:00"),
        ("2027-03-03 17:00 America/New_York", "2027-03-03 22:00"),
        ("2027-03-03 17:00 UTC", "2027-03-03 17:00"),
        ("2027-03-03T17:00-08:00", "2027-03-04 01:00"),
        ("2027-03-03", "2027-03-03 22:59:59"),
        (datetime(2027, 3, 3, 17), "2027-03-03 16:00"),
    ],
)
def test_due_dates(written, utc):
    assert Deadlines(timezone="Europe/Berlin").in_utc(written) == datetime.fromisoformat(utc)


@pytest.mark.parametrize(
    ("handed_in", "expected"),
    [("2027-03-04 04:59:30", 0), ("2027-03-04 05:00:01", 0.5), ("2027-05-01 00:00", 5)],
)
def test_each_started_day_costs_a_share(graded, handed_in, expected):
    assert penalty(configure(graded, *POLICY), handed_in) == expected


def test_the_penalty_follows_marks_and_extensions(graded):
    course = configure(graded, *POLICY)
    assert penalty(course) == 1
    mark(course, "all-right", 2)
    assert penalty(course) == pytest.approx(1.4)
    course = configure(course, "c.Deadlines.extensions = {'lab': {'all-right': '2027-03-04'}}")
    assert penalty(course) == pytest.approx(0.7)
    assert penalty(configure(course, "c.Deadlines.grace_minutes = 45")) == 0
    assert penalty(configure(course, "c.Deadlines.extensions = {}")) == pytest.approx(1.4)
    assert penalty(configure(course, "c.Deadlines.due = {}")) == 0


def test_the_config_holds_under_plain_autograde(graded):
    extensions = "{'lab': {'all-right': '2027-03-04', 'mistyped': '2027-03-09'}}"
    course = configure(graded, *POLICY, f"c.Deadlines.extensions = {extensions}")
    timestamp = course.folder("submitted", LAB, "all-right") / "timestamp.txt"
    timestamp.write_text("2027-03-05 05:30:00 UTC")
    autograde(course, force=True)
    with course.gradebook() as gradebook:
        assert gradebook.find_submission(LAB, "all-right").late_submission_penalty == 0.5
    assert "no work under this id (1): mistyped" in holdout(course, "export", LAB)


def test_nbgraders_own_settings_hold(graded):
    course = configure(graded, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    with course.gradebook() as gradebook:
        gradebook.update_or_create_assignment(LAB, duedate="2027-03-04 05:00:00 UTC")
    mark(course, "all-right", 2)
    assert penalty(course) == 7
    with course.gradebook() as gradebook:
        gradebook.grant_extension(LAB, "all-right", days=2)
    assert penalty(course) == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("timezone = ''", "has no time zone"),
        ("timezone = 'Berlin'", "'Berlin' is no time zone"),
        ("due = {'lab': '03/04/2027'}", "cannot read the date"),
        ("due = {'lab1': '2027-03-03'}", "The labs are: lab"),
        ("percent_per_day = '10%'", "percent_per_day"),
    ],
)
def test_a_bad_setting_is_named(graded, line, message):
    with pytest.raises(HoldoutError, match=message):
        reconcile(configure(graded, *POLICY, f"c.Deadlines.{line}"), LAB)

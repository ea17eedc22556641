"""Brings what follows from the facts into step with them. No standing is worked out from a copy."""

from collections.abc import Collection

from nbgrader.api import SubmittedNotebook
from sqlalchemy import update

from holdout.course.folders import Course
from holdout.course.gradebook.adoption import adopt_marks
from holdout.course.gradebook.marks import read_scorecards
from holdout.course.gradebook.seeds import keep_seed
from holdout.course.submissions.due_dates import copy_due_dates
from holdout.course.submissions.install import finish_installs
from holdout.course.submissions.receipts import read_receipt
from holdout.course.submissions.timings import Timings


def reconcile(course: Course, lab: str) -> None:
    """For each command that grades, or that lets marks out. It writes only what is out of step."""
    with course.lock():
        finish_installs(course, lab)
        timings = Timings(course, lab)
        timings.groups.gather_marks()
        adopt_marks(course, lab)
        if course.students("autograded", lab):
            keep_seed(course, lab)
        copy_penalties(course, lab)


def copy_penalties(course: Course, lab: str, students: Collection[str] | None = None) -> None:
    """Into nbgrader's columns, with the due dates, so that Formgrader shows today's."""
    timings = Timings(course, lab)
    with course.gradebook() as gradebook:
        copy_due_dates(gradebook.db, lab, timings.dates)
        for card in read_scorecards(gradebook, lab, students):
            who = card.student
            timing = timings.of(who, who, read_receipt(course, lab, who))
            if (penalty := timings.policy.penalty(who, card.earned, timing)) != card.penalty:
                row = update(SubmittedNotebook).filter_by(id=card.id)
                gradebook.db.execute(row.values(late_submission_penalty=penalty or None))
        gradebook.db.commit()

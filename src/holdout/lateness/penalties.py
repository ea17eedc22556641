"""Late penalties. nbgrader fixes them before anyone has marked, so they are worked out again."""

import logging
import math
from collections.abc import Callable

from nbgrader.api import Assignment, Grade, SubmittedAssignment, SubmittedNotebook
from sqlalchemy import func

from holdout.course import Course
from holdout.lateness.deadlines import Deadlines, copy_to_gradebook
from holdout.lateness.receipts import read_receipt

DAY = 24 * 60 * 60

Policy = Callable[[str, float, float], float | None]  # Student, score, seconds late: penalty.


def apply_deadlines(course: Course, lab: str) -> None:
    """Put the config's due date and extensions into the gradebook."""
    with course.gradebook() as gradebook:
        if assignment := gradebook.db.query(Assignment).filter_by(name=lab).one_or_none():
            copy_to_gradebook(course, assignment)
            gradebook.db.commit()


def refresh_penalties(course: Course, lab: str, student: str | None = None) -> None:
    """Set each notebook's penalty from today's score, due date, extension and policy."""
    apply_deadlines(course, lab)
    with course.gradebook() as gradebook:
        # One grouped query: `SubmittedNotebook.score` scans every grade for every notebook.
        query = (
            gradebook.db.query(SubmittedNotebook, SubmittedAssignment, func.sum(Grade.score))
            .select_from(Grade)
            .join(Grade.notebook)
            .join(SubmittedNotebook.assignment)
            .join(SubmittedAssignment.assignment)
            .filter(Assignment.name == lab)
            .group_by(SubmittedNotebook.id, SubmittedAssignment.id)
        )
        if student is not None:
            query = query.filter(SubmittedAssignment.student_id == student)
        has_due_date = gradebook.db.query(Assignment.duedate).filter_by(name=lab).scalar()
        policy = None
        with gradebook.db.no_autoflush:
            for notebook, submission, score in query.all():
                penalty = None
                if has_due_date and (seconds := submission.total_seconds_late):
                    policy = policy or _policy(course)
                    penalty = policy(submission.student_id, score, seconds)
                notebook.late_submission_penalty = penalty and max(0, min(penalty, score))
        gradebook.db.commit()


def flagged_late(course: Course, lab: str, student: str) -> bool:
    """Whether the LMS called this work late. A flag has no time, so it brings no penalty."""
    receipt = read_receipt(course, lab, student)
    return receipt is not None and receipt.late


def _policy(course: Course) -> Policy:
    """The percentage in the config, or else whichever late plugin nbgrader would use."""
    from nbgrader.preprocessors import AssignLatePenalties  # Slow, and most work is on time.

    settings = Deadlines.of(course)
    stock = AssignLatePenalties(config=course.config, log=logging.getLogger(__name__))
    stock.init_plugin()

    def penalty(student: str, score: float, seconds: float) -> float | None:
        if seconds <= settings.grace_minutes * 60:
            return None
        if settings.percent_per_day:
            return score * math.ceil(seconds / DAY) * settings.percent_per_day / 100
        return stock.plugin_inst.late_submission_penalty(student, score, seconds)

    return penalty

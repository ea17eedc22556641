"""Late penalties. nbgrader fixes them before anyone has marked, so they are worked out again."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace

from nbgrader.api import SubmittedNotebook
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import update

from holdout.course.folders import Course
from holdout.course.gradebook.marks import Scorecard, read_scorecards
from holdout.course.submissions.deadlines import Deadlines, apply_deadlines
from holdout.course.submissions.enrolment import read_enrolments

DAY = 24 * 60 * 60

Policy = Callable[[str, float, float], float | None]  # Student, score, seconds late: penalty.


def refresh_penalties(course: Course, lab: str, student: str | None = None) -> list[Scorecard]:
    """Set each notebook's penalty from today's score, due date, extension and policy."""
    with course.gradebook() as gradebook:
        enrolments = read_enrolments(course, lab)
        apply_deadlines(course, gradebook, lab)
        cards, changes, policy = read_scorecards(gradebook, lab, student), [], None
        for index, card in enumerate(cards):
            penalty = 0.0
            members = enrolments.together(card.student)
            if card.late_by and not any(enrolments[each].lms_deducts for each in members):
                policy = policy or _policy(course)
                asked = policy(card.student, card.earned, card.late_by.total_seconds())
                penalty = max(0, min(asked or 0, card.earned))
            if penalty != card.penalty:
                cards[index] = replace(card, penalty=penalty)
                changes.append({"id": card.id, "late_submission_penalty": penalty or None})
        if changes:
            gradebook.db.execute(update(SubmittedNotebook), changes)
            gradebook.db.commit()
    return cards


def _policy(course: Course) -> Policy:
    """The percentage in the config, or else whichever late plugin nbgrader would use."""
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

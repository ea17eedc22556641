"""`holdout grade`: follow the source, grade what is new or changed, and write the pages."""

import logging
from dataclasses import dataclass
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, GenerateFeedback, NbGraderException

from holdout.course import Course
from holdout.errors import HoldoutError
from holdout.lateness.penalties import refresh_penalties
from holdout.lms.master import master_changed, regrade_note
from holdout.lms.standing import Standing, read_standings, sheets_by_student
from holdout.problems import read_problems
from holdout.report.page import write_report


@dataclass(frozen=True)
class Graded:
    standings: dict[str, Standing]
    changed: dict[str, tuple[float, float]]  # A student's score before and after.
    report: Path


def require_current_marks(course: Course, lab: str) -> None:
    require_work(course, lab)
    if regrade_note(course, lab).exists() or master_changed(course, lab):
        raise HoldoutError(
            f"The source of {lab} has changed since it was graded. Run `holdout grade {lab}` first."
        )


def require_work(course: Course, lab: str) -> None:
    if not course.settings.enabled:
        raise HoldoutError(
            "Holdout is not switched on in this course. Add `import holdout` and "
            "`holdout.switch_on(c)` to nbgrader_config.py."
        )
    if not course.students("submitted", lab):
        raise HoldoutError(
            f"There is no work for {lab} yet. Bring it in with `holdout import {lab} FILE` "
            f"or `nbgrader collect {lab}`."
        )


def grade(course: Course, lab: str, log: logging.Logger) -> Graded:
    """Call `update_master` first. Work that cannot be read does not stop the rest."""
    before = _scores_before(course, lab)
    course.config.Holdout.regrade_changed = True
    try:
        course.convert(Autograde, lab, log=log)
    except NbGraderException as error:
        if error.__cause__ or not read_problems(course, lab):  # The batch itself failed.
            raise HoldoutError(str(error)) from error
    regrade_note(course, lab).unlink(missing_ok=True)
    standings = write_feedback(course, lab, log)
    changed = {
        student: (before[student], standing.score)
        for student, standing in standings.items()
        if student in before and not standing.problem
        if round(standing.score - before[student], 6)
    }
    return Graded(standings, changed, write_report(course, lab))


def write_feedback(course: Course, lab: str, log: logging.Logger) -> dict[str, Standing]:
    """Bring the penalties and the feedback pages up to date with the marks."""
    refresh_penalties(course, lab)
    if course.students("autograded", lab) or read_problems(course, lab):
        try:
            course.convert(GenerateFeedback, lab, log=log)
        except NbGraderException as error:
            raise HoldoutError(str(error)) from error
    return read_standings(course, lab)


def _scores_before(course: Course, lab: str) -> dict[str, float]:
    """A removed test takes its points along at once, so the backup knows better."""
    note = regrade_note(course, lab)
    if note.exists() and (backup := course.root / note.read_text()).exists():
        gradebook = Gradebook(f"sqlite:///{backup}", "")
    else:
        gradebook = course.gradebook()
    with gradebook:
        sheets = sheets_by_student(gradebook, lab)
    return {student: sum(sheet.score for sheet in theirs) for student, theirs in sheets.items()}

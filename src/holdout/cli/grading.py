"""The steps of `holdout grade` and `holdout export`."""

import contextlib
import logging

import click
from nbgrader.converters import Autograde, GenerateFeedback, NbGraderException

from holdout.cli import summary
from holdout.course import (
    Course,
    Standing,
    finish_installs,
    read_scores,
    read_standings,
)
from holdout.errors import INTERRUPTED, HoldoutError, Incomplete
from holdout.grading import batch
from holdout.pages.feedback.batch import generate_feedback
from holdout.pages.feedback.settings import FeedbackPage


def require_work(course: Course, lab: str) -> None:
    if not course.settings.enabled:
        raise HoldoutError(
            "Holdout is not switched on in this course. Add `import holdout` and "
            "`holdout.switch_on(c)` to nbgrader_config.py."
        )
    finish_installs(course, lab)
    if not course.students("submitted", lab):
        raise HoldoutError(
            f"There is no work for {lab} yet. Bring it in with `holdout import {lab} FILE` "
            f"or `nbgrader collect {lab}`."
        )


def autograde(course: Course, lab: str) -> dict[str, float]:
    """Returns the scores from before. Work that cannot be read does not stop the rest."""
    if (before := course.read_fact(noted := f"scores:{lab}")) is None:
        before = read_scores(course, lab)
    try:
        with contextlib.suppress(Incomplete):
            batch.autograde(course.converter(Autograde, lab, log=_log()))
    except KeyboardInterrupt:
        click.echo(INTERRUPTED, err=True)
        raise SystemExit(130) from None
    course.write_fact(noted, None)
    return before


def write_feedback(course: Course, lab: str, standings: dict[str, Standing]) -> dict[str, Standing]:
    """Returns the standings as they are afterwards, since the course's hooks may change a mark."""
    converter = course.converter(GenerateFeedback, lab, log=_log())
    if not FeedbackPage(parent=converter).enabled:
        converter.force = True  # nbgrader would keep a page whose marks have changed.
    try:
        generate_feedback(converter, standings)
    except NbGraderException as error:
        raise HoldoutError(str(error)) from error
    hooked = converter.pre_convert_hook or converter.post_convert_hook
    return read_standings(course, lab) if hooked else standings


def current_standings(course: Course, lab: str) -> dict[str, Standing]:
    return batch.standings_to_export(course, lab, _log())


def standings_to_export(course: Course, lab: str) -> dict[str, Standing]:
    """With their pages brought up to date."""
    standings = current_standings(course, lab)
    if all(each.stale or not each.cards for each in standings.values()):
        summary.show_standings(course, lab, standings)
        raise HoldoutError(f"No mark can go out yet. Run `holdout grade {lab}` first.")
    return write_feedback(course, lab, standings)


def _log() -> logging.Logger:
    log = logging.Logger("holdout", logging.INFO)
    log.addHandler(logging.StreamHandler())
    log.addFilter(lambda record: not record.getMessage().startswith("Not graded:"))  # Told last.
    return log

"""The settings under `c.Deadlines`, and how they and the LMS's dates get into the gradebook."""

import json
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from nbgrader.api import Assignment, Gradebook, SubmittedAssignment
from traitlets import Dict, Float, TraitError, Unicode
from traitlets.config import Configurable

from holdout.course.folders import Course
from holdout.course.gradebook.stored_cells import find_lab
from holdout.course.submissions.enrolment import Enrolments, read_enrolments
from holdout.errors import HoldoutError
from holdout.files import replace_file


class Deadlines(Configurable):
    timezone = Unicode(
        "", help="The zone of due dates and of the LMS's times, such as Europe/Berlin."
    ).tag(config=True)
    due = Dict(help="For a lab, its due date: '2027-03-03 23:59'.").tag(config=True)
    extensions = Dict(
        value_trait=Dict(), help="For a lab, {student: their own due date, or a timedelta}."
    ).tag(config=True)
    percent_per_day = Float(
        0, min=0, max=100, help="Share of the score lost for each started day."
    ).tag(config=True)
    grace_minutes = Float(0, min=0, help="Lateness that costs nothing.").tag(config=True)

    @classmethod
    def of(cls, course: Course) -> "Deadlines":
        try:
            return cls(config=course.config)
        except TraitError as error:
            raise HoldoutError(f"In nbgrader_config.py: {error}") from error

    @property
    def zone(self) -> tzinfo | None:
        return _zone(self.timezone) if self.timezone else None

    def in_utc(self, date: object) -> datetime:
        """A due date as the gradebook stores it. A day alone lasts to its end."""
        text, zone = str(date).strip(), self.zone
        start, _, last = text.rpartition(" ")
        if start and last[0].isalpha() and last.upper() not in ("AM", "PM"):
            text, zone = start, _zone(last)
        if len(text) == len("2027-03-03"):
            text += " 23:59"
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise HoldoutError(
                f"c.Deadlines: cannot read the date {date!r}. Write it as '2027-03-03 23:59'."
            ) from None
        if moment.tzinfo is None and zone is None:
            raise HoldoutError(
                f"c.Deadlines: {date!r} has no time zone. "
                "Set c.Deadlines.timezone, for example to 'Europe/Berlin'."
            )
        return to_utc(end_of_minute(moment), zone)


def end_of_minute(due: datetime) -> datetime:
    """Work from 23:59:30 was handed in "by 23:59"."""
    return due.replace(second=59) if (due.minute, due.second) == (59, 0) else due


def to_utc(moment: datetime, zone: tzinfo | None = None) -> datetime:
    """Without a zone, as the gradebook stores it. `zone` is for a `moment` that has none."""
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC).replace(tzinfo=None)


def last_deadline(course: Course, lab: str) -> datetime | None:
    """Until when anybody can hand in at no cost, in UTC. None for a lab with no due date."""
    with course.gradebook() as gradebook:
        deadline = apply_deadlines(course, gradebook, lab)
    return deadline and deadline + timedelta(minutes=Deadlines.of(course).grace_minutes)


def is_over(deadline: datetime | None) -> bool:
    return deadline is not None and deadline < datetime.now(UTC).replace(tzinfo=None)


def apply_deadlines(course: Course, gradebook: Gradebook, lab: str) -> datetime | None:
    """Put the config's and the LMS's dates into the gradebook. Returns the latest of anybody's.

    The config wins where it speaks, and then comes what nbgrader's own commands have set.
    """
    assignment = find_lab(gradebook.db, lab) or Assignment(name=lab)
    settings, labs = Deadlines.of(course), course.labs()
    if unknown := sorted({*settings.due, *settings.extensions} - set(labs), key=str):
        raise HoldoutError(
            f"c.Deadlines names {unknown[0]!r}, which is no lab. The labs are: {', '.join(labs)}."
        )
    enrolments = read_enrolments(course, lab)

    # A date that leaves the config or the LMS must stop counting, so remember which came from them.
    memo = course.state / f"deadlines-{lab}.json"
    nothing: dict = {"due": None, "extended": [], "by_lms": {}}
    before = nothing | (json.loads(memo.read_bytes()) if memo.exists() else {})
    in_lms = (each.own_due or each.due for each in enrolments.students.values() if each.due)
    ours = lab in settings.due or str(assignment.duedate) in ("None", before["due"])
    if ours:
        due = settings.due.get(lab)
        assignment.duedate = min(in_lms, default=None) if due is None else settings.in_utc(due)
    configured, by_lms = _extensions(
        settings, lab, assignment.duedate, enrolments, ours and lab not in settings.due
    )

    submissions = gradebook.db.query(SubmittedAssignment).filter_by(assignment_id=assignment.id)
    named = [*configured, *by_lms, *before["extended"], *before["by_lms"]]
    for submission in submissions.filter(SubmittedAssignment.student_id.in_(named)):
        student, granted = submission.student_id, submission.extension
        if student in before["extended"] or str(granted) == before["by_lms"].get(student):
            granted = None
        longer = max(filter(None, [granted, by_lms.get(student)]), default=None)
        submission.extension = configured.get(student, longer)
    extended = submissions.filter(SubmittedAssignment.extension.is_not(None))
    lengths = [*(by_lms | configured).values(), *(each.extension for each in extended)]
    now = {
        "due": str(assignment.duedate) if ours and assignment.duedate else None,
        "extended": [*configured],
        "by_lms": {student: str(length) for student, length in by_lms.items()},
    }
    deadline = assignment.duedate and assignment.duedate + max([timedelta(), *lengths])
    gradebook.db.commit()
    if now != before:
        replace_file(memo, json.dumps(now).encode())
    return deadline


def _extensions(
    settings: Deadlines, lab: str, due: datetime | None, enrolments: Enrolments, lms_rules: bool
) -> tuple[dict[str, timedelta], dict[str, timedelta]]:
    """The config's and the LMS's. A group hands in once, so it has its members' longest."""
    written = settings.extensions.get(lab, {})
    if due is None:
        if written:
            raise HoldoutError(f"c.Deadlines.extensions names {lab}, which has no due date.")
        return {}, {}
    configured = {
        str(who): until if isinstance(until, timedelta) else settings.in_utc(until) - due
        for who, until in written.items()
    }
    by_lms = {}
    for who, each in enrolments.students.items():
        until = each.own_due or (each.due if lms_rules else None)
        if until and until > due:
            by_lms[who] = until - due
    own = by_lms | configured
    for members in enrolments.groups.values():
        if lengths := [own[who] for who in members if who in own]:
            target = by_lms if configured.keys().isdisjoint(members) else configured
            target.update(dict.fromkeys(members, max(lengths)))
    return configured, by_lms


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise HoldoutError(
            f"c.Deadlines: {name!r} is no time zone. Use a name such as 'America/New_York'."
        ) from None

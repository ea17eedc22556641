"""The settings under `c.Deadlines`."""

from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from traitlets import Dict, Float, Int, TraitError, Unicode, Union
from traitlets.config import Configurable

from holdout.course.folders import Course
from holdout.course.gradebook.acts import now
from holdout.errors import HoldoutError


def _for_each_lab(default: float | None, most: float | None, meaning: str) -> Union:
    """One number, or {lab: number}."""
    choices = [Float(min=0, max=most), Dict(Float(min=0, max=most))]
    return Union(choices, default_value=default, allow_none=default is None, help=meaning)


class Deadlines(Configurable):
    timezone = Unicode(
        "", help="The zone of due dates and of the LMS's times, such as Europe/Berlin."
    ).tag(config=True)
    due = Dict(help="For a lab, its due date: '2027-03-03 23:59'.").tag(config=True)
    extensions = Dict(
        value_trait=Dict(), help="For a lab, {student: their own due date, or a timedelta}."
    ).tag(config=True)
    percent_per_day = _for_each_lab(0, 100, "Percent lost for each started day.").tag(config=True)
    max_percent = _for_each_lab(100, 100, "The most that lateness can cost.").tag(config=True)
    cutoff_days = _for_each_lab(None, None, "Work that is later than this earns 0.").tag(
        config=True
    )
    slip_days = Int(0, min=0, help="Late days that each student has for the term.").tag(config=True)
    grace_minutes = Float(0, min=0, help="Lateness that costs nothing.").tag(config=True)

    @classmethod
    def of(cls, course: Course) -> "Deadlines":
        try:
            settings = cls(config=course.config)
        except TraitError as error:
            raise HoldoutError(f"In nbgrader_config.py: {error}") from error
        values, labs = settings.trait_values(config=True).values(), course.labs()
        named = {lab for value in values if isinstance(value, dict) for lab in value}
        if unknown := sorted(named - set(labs), key=str):
            raise HoldoutError(
                f"c.Deadlines names {unknown[0]!r}, which is no lab. "
                f"The labs are: {', '.join(labs)}."
            )
        return settings

    def for_lab(self, setting: str, lab: str) -> Any:
        value = getattr(self, setting)
        return value.get(lab, self.trait_defaults(setting)) if isinstance(value, dict) else value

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


def is_over(deadline: datetime | None) -> bool:
    return deadline is not None and deadline < now()


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise HoldoutError(
            f"c.Deadlines: {name!r} is no time zone. Use a name such as 'America/New_York'."
        ) from None

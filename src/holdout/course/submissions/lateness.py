"""Whether work is late, and what that costs. nbgrader fixes the cost before anyone has marked."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties

from holdout.course.folders import Course
from holdout.course.submissions.deadlines import Deadlines

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Timing:
    """Of one student's hand-in. Times are in UTC."""

    due: datetime | None = None  # With their extension.
    handed_in: datetime | None = None
    flagged: bool = False  # The LMS calls it late. That counts only where the times do not tell.
    waived: bool = False  # By the staff, or since the LMS deducts by itself.
    zoneless: bool = (
        False  # The LMS gave a time, which was imported with no time zone to read it in.
    )
    slip_days: int | None = 0  # Those left from earlier labs. None if that is not known.

    @property
    def late_by(self) -> timedelta | None:
        if self.due and self.handed_in and self.handed_in > self.due:
            return self.handed_in - self.due
        return None

    @property
    def late(self) -> bool:
        return bool(self.late_by) if self.due and self.handed_in else self.flagged

    @property
    def unread(self) -> bool:
        return self.zoneless and bool(self.due) and not self.handed_in

    def __str__(self) -> str:
        if self.unread:
            return "time unknown: set c.Deadlines.timezone and import again"
        if self.late_by:
            hours, minutes = divmod(math.ceil(self.late_by.total_seconds() / 60), 60)
            return f"{hours} h {minutes} min late"
        return "flagged late by the LMS" if self.late else ""


@dataclass(frozen=True)
class LatePolicy:
    percent_per_day: float = 0
    max_percent: float = 100
    cutoff: timedelta | None = None
    grace: timedelta = timedelta()
    # nbgrader's, from the student, the score and the seconds to the penalty.
    plugin: Callable[[str, float, float], float | None] | None = None

    @classmethod
    def of(cls, course: Course, settings: Deadlines, lab: str) -> "LatePolicy":
        stock = AssignLatePenalties(config=course.config, log=logging.getLogger(__name__))
        stock.init_plugin()
        plugin, cutoff = stock.plugin_inst, settings.for_lab("cutoff_days", lab)
        idle = type(plugin) is LateSubmissionPlugin and plugin.penalty_method == "none"
        return cls(
            settings.for_lab("percent_per_day", lab),
            settings.for_lab("max_percent", lab),
            None if cutoff is None else cutoff * DAY,
            timedelta(minutes=settings.grace_minutes),
            None if idle else plugin.late_submission_penalty,
        )

    def is_on_time(self, timing: Timing) -> bool:
        """Or as good as."""
        return not timing.late or bool(timing.late_by and timing.late_by <= self.grace)

    def is_unknown(self, timing: Timing) -> bool:
        """Whether the penalty hangs on a time that nobody has given."""
        if timing.waived or (self.is_on_time(timing) and not timing.unread):
            return False
        costs = self.percent_per_day or self.plugin or self.cutoff is not None
        return bool(costs) and (not timing.handed_in or timing.slip_days is None)

    def slip_days_spent(self, timing: Timing) -> int:
        """None are spent where they would not help."""
        late_by = self._charged(timing)
        if not late_by or self._is_cut_off(late_by) or not (self.percent_per_day or self.plugin):
            return 0
        return min(timing.slip_days or 0, math.ceil(late_by / DAY))

    def penalty(self, student: str, earned: float, timing: Timing) -> float:
        if not (late_by := self._charged(timing)):
            return 0
        if self._is_cut_off(late_by):
            return max(0, earned)
        if (late_by := late_by - self.slip_days_spent(timing) * DAY) <= self.grace:
            return 0
        asked = earned * math.ceil(late_by / DAY) * self.percent_per_day / 100
        if self.plugin and not self.percent_per_day:
            asked = self.plugin(student, earned, late_by.total_seconds()) or 0
        return max(0, min(asked, earned, earned * self.max_percent / 100))

    def _charged(self, timing: Timing) -> timedelta | None:
        return None if timing.waived or self.is_on_time(timing) else timing.late_by

    def _is_cut_off(self, late_by: timedelta) -> bool:
        return self.cutoff is not None and late_by > self.cutoff

"""Which leaderboard may be shown now."""

from datetime import UTC, datetime, timedelta

from nbgrader.api import MissingEntry

from holdout.course import Course
from holdout.errors import HoldoutError
from holdout.lateness.deadlines import Deadlines


def is_final(course: Course, lab: str, asked: bool | None) -> bool:
    """Unless `asked` says which, the final one once nobody can hand in on time any more."""
    deadline = _last_deadline(course, lab)
    if deadline is None:
        return bool(asked)
    over = deadline < datetime.now(UTC).replace(tzinfo=None)
    if asked and not over:
        raise HoldoutError(
            f"{lab} is open until {deadline:%Y-%m-%d %H:%M} UTC, counting extensions, and the "
            "final leaderboard would tell teams their real error. Leave out --final until then."
        )
    return over if asked is None else asked


def _last_deadline(course: Course, lab: str) -> datetime | None:
    with course.gradebook() as gradebook:
        try:
            assignment = gradebook.find_assignment(lab)
        except MissingEntry:
            return None
        due = assignment.duedate
        extensions = [each.extension for each in assignment.submissions if each.extension]
    # The gradebook learns of the config's dates only when work is graded.
    settings = Deadlines.of(course)
    if lab in settings.due:
        due = settings.in_utc(settings.due[lab])
    if due is None:
        return None
    extensions += settings.extensions.get(lab, {}).values()
    later = [due + by if isinstance(by, timedelta) else settings.in_utc(by) for by in extensions]
    return max([due, *later])

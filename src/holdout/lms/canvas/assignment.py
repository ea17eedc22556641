"""One assignment in Canvas: its students, their submissions and what is arranged for each."""

import contextlib
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import requests
from canvasapi.exceptions import CanvasException, Forbidden, ResourceDoesNotExist, Unauthorized

from holdout.course import NEVER, Course, end_of_minute, to_utc
from holdout.errors import HoldoutError
from holdout.lms.arranging import LIVE, Told
from holdout.lms.canvas.connection import UNAVAILABLE, Address, Canvas, Connection, Json
from holdout.lms.canvas.groups import CanvasGroups
from holdout.lms.people import People
from holdout.lms.roster import Person, Roster, split_name
from holdout.lms.sheet import Sheet


class Refused(HoldoutError):
    """Canvas understood a request, and said no."""


@contextlib.contextmanager
def asking(what: str) -> Iterator[None]:
    """Canvas's own words are left out, since they may quote the request."""
    try:
        yield
    except ResourceDoesNotExist:
        raise Refused(f"Canvas does not have {what}") from None
    except (Forbidden, Unauthorized):
        raise Refused(f"Canvas does not give this token access to {what}") from None
    except (CanvasException, requests.RequestException, ValueError, KeyError) as error:
        raise Refused(f"Canvas's answer about {what} is unusable: {type(error).__name__}") from None


class Assignment:
    def __init__(self, course: Course, lab: str, address: Address) -> None:
        self.address, self.settings = address, Canvas(config=course.config)
        self.canvas = Connection(address, self.settings)
        with asking(str(address)):
            self.remote = self.canvas.request("GET", address.path, override_assignment_dates=False)
            self.name = self.remote["name"]
            if self.remote.get("anonymize_students"):
                raise HoldoutError(
                    f"{self.name!r} is marked anonymously, so Canvas does not tell whose "
                    "work is whose. Import its zip instead."
                )
            wanted = ["user", "group", "submission_comments", "submission_history"]
            found = self.canvas.get_all(f"{address.path}/submissions", include=wanted)
            for each in self._enrolled(type=["StudentViewEnrollment"]):  # The Test Student.
                found = [other for other in found if other["user_id"] != each["user_id"]]
            submissions = {str(each["user_id"]): each for each in found}
            category = self.remote.get("group_category_id")
            self.groups = CanvasGroups(self.canvas, category, found)
        if not submissions:
            raise HoldoutError(f"{self.name!r} is assigned to nobody. Is it published?")
        listed = [_person(row, each) for row, each in enumerate(submissions.values())]
        roster = Roster(Sheet(Path("Canvas"), []), "Canvas", listed, None)
        self.people = People(course, lab, roster)
        self.submissions = {self.people.rows[p.row]: submissions[p.lms_id] for p in listed}

    def path_of(self, submission: Json) -> str:
        return f"{self.address.path}/submissions/{submission['user_id']}"

    def read_again(self, submission: Json) -> Json:
        with asking(f"the submission of user {submission['user_id']}"):
            path = self.path_of(submission)
            return self.canvas.request("GET", path, include=["submission_comments"])

    def inactive_students(self) -> list[str]:
        """Canvas lists no submissions for them."""
        found = self._enrolled(type=["StudentEnrollment"], state=["inactive", "completed"])
        listed = {each["user_id"] for each in self.submissions.values()}
        people = (_person(0, each) for each in found if each["user_id"] not in listed)
        return sorted({person.login or person.name or person.lms_id for person in people})

    def _enrolled(self, **filters: list[str]) -> list[Json]:
        with asking("the course's students"), contextlib.suppress(*UNAVAILABLE):
            return self.canvas.get_all(f"courses/{self.address.course}/enrollments", **filters)
        return []

    def told(self, counts_from: Callable[[str, Json], datetime | None]) -> Told:
        """`counts_from` gives the time of a student's work, which may be an earlier attempt."""
        due = _due(self.remote.get("due_at"))
        own_dues = {
            student: _own_due(each, due, counts_from(student, each))
            for student, each in self.submissions.items()
        }
        undated = NEVER if any(own_dues.values()) else None  # Or another's date would be theirs.
        facts: dict[str, dict[str, Any]] = {}
        for student, each in self.submissions.items():
            facts[student] = {
                "excused": bool(each.get("excused")),
                "due": due or own_dues[student] or undated,
                "own_due": own_dues[student],
                "lms_deducts": self._deducts_from(each)
                and self.true_lateness(each, counts_from(student, each)) != 0,
            }
            if self.remote.get("group_category_id"):
                # Whoever is in no group any more stays with the one that they handed in with.
                user, groups = each["user_id"], self.groups
                group = groups.present.get(user) or groups.handed_in_for.get(user, "")
                if group or not each.get("submitted_at"):
                    facts[student]["group"] = group
        return Told(facts, LIVE)

    def true_lateness(self, submission: Json, counted: datetime | None) -> int | None:
        """In seconds, where Canvas would deduct for a later attempt than the one that counts."""
        automatic = submission.get("submitted_at") and not submission.get("late_policy_status")
        if not (counted and automatic and self._deducts_from(submission)):
            return None
        last = to_utc(datetime.fromisoformat(submission["submitted_at"]))
        earlier = int((last - counted).total_seconds())
        return max(0, submission.get("seconds_late", 0) - earlier) if earlier > 0 else None

    def _deducts_from(self, submission: Json) -> bool:
        late = submission.get("late") and self._has_late_policy
        return bool(late or submission.get("points_deducted"))

    @cached_property
    def _has_late_policy(self) -> bool:
        with asking("the course's late policy"), contextlib.suppress(ResourceDoesNotExist):
            path = f"courses/{self.address.course}/late_policy"
            policy = self.canvas.request("GET", path)["late_policy"]
            enabled = policy.get("late_submission_deduction_enabled")
            return bool(enabled and policy.get("late_submission_deduction") != 0)
        return False


def _person(row: int, submission: Json) -> Person:
    user = submission.get("user") or {}
    first, last = split_name(user.get("sortable_name") or user.get("name") or "")
    return Person(
        login=user.get("login_id") or "",
        number=user.get("sis_user_id") or "",
        lms_id=str(submission["user_id"]),
        email=(user.get("email") or "").lower(),
        first=first,
        last=last,
        row=row,
    )


def _own_due(submission: Json, due: datetime | None, counted: datetime | None) -> datetime | None:
    """None where the class's date holds."""
    theirs = due
    if "cached_due_date" in submission:
        theirs = _due(submission["cached_due_date"]) or (due and NEVER)
    # A teacher can set the status to "None" or "Extended", or to "Late" by a time of their choice.
    status = submission.get("late_policy_status")
    if status in ("none", "extended", "late") and submission.get("submitted_at"):
        last = to_utc(datetime.fromisoformat(submission["submitted_at"]))
        handed_in = min(counted or last, last)
        seconds = (status == "late" and submission.get("seconds_late")) or 0
        asked = handed_in - timedelta(seconds=seconds)
        # Their time is about the last attempt, so it makes no earlier one later than it was.
        theirs = asked if seconds and handed_in == last else max(theirs or asked, asked)
    return None if theirs == due else theirs


def _due(text: str | None) -> datetime | None:
    return to_utc(end_of_minute(datetime.fromisoformat(text))) if text else None

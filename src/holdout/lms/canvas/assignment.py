"""One assignment in Canvas: its students, their submissions and what is arranged for each."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import requests
from canvasapi.exceptions import CanvasException, Forbidden, ResourceDoesNotExist, Unauthorized

from holdout.course import NEVER, Course, end_of_minute, to_utc
from holdout.errors import HoldoutError
from holdout.lms.arranging import LIVE, Told
from holdout.lms.canvas.connection import Address, Canvas, Connection, Json
from holdout.lms.people import People
from holdout.lms.roster import Person, Roster, split_name
from holdout.lms.sheet import Sheet

_DENIED = (Forbidden, Unauthorized)


class Refused(HoldoutError):
    """Canvas understood a request, and said no."""


@contextlib.contextmanager
def asking(what: str) -> Iterator[None]:
    """Canvas's own words are left out, since they may quote the request."""
    try:
        yield
    except ResourceDoesNotExist:
        raise Refused(f"Canvas does not have {what}") from None
    except _DENIED:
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
            wanted = ["user", "group", "submission_comments"]
            found = self.canvas.get_all(f"{address.path}/submissions", include=wanted)
            submissions = {str(each["user_id"]): each for each in found}
        if not submissions:
            raise HoldoutError(f"{self.name!r} is assigned to nobody. Is it published?")
        listed = [_person(row, each) for row, each in enumerate(submissions.values())]
        roster = Roster(Sheet(Path("Canvas"), []), "Canvas", listed, None)
        self.people = People(course, lab, roster)
        self.submissions = {self.people.rows[p.row]: submissions[p.lms_id] for p in listed}

    def path_of(self, submission: Json) -> str:
        return f"{self.address.path}/submissions/{submission['user_id']}"

    def read_again(self, submission: Json, include: str) -> Json:
        with asking(f"the submission of user {submission['user_id']}"):
            return self.canvas.request("GET", self.path_of(submission), include=[include])

    def told(self) -> Told:
        due = _due(self.remote.get("due_at"))
        facts: dict[str, dict[str, Any]] = {}
        for student, each in self.submissions.items():
            late = self._has_late_policy and each.get("late")
            own_due = _own_due(each, due)
            facts[student] = {
                "excused": bool(each.get("excused")),
                "due": due or own_due,
                "own_due": own_due,
                "lms_deducts": bool(late or each.get("points_deducted")),
            }
            if self._is_for_groups:
                now = self.current_groups.get(each["user_id"])
                # Whoever is in no group any more stays with the one that they handed in with.
                group = now or self.handed_in_for(each)
                if group or not each.get("submitted_at"):
                    facts[student]["group"] = group
        return Told(facts, LIVE)

    def handed_in_for(self, submission: Json) -> str:
        return self._group_names.get((submission.get("group") or {}).get("id", 0), "")

    @cached_property
    def current_groups(self) -> dict[int, str]:
        """By user. A submission tells only the group that there was when it was made."""
        if self._groups is None:
            return {each["user_id"]: self.handed_in_for(each) for each in self.submissions.values()}
        with asking("the assignment's groups"):
            return {
                user["id"]: self._group_names[group]
                for group in self._groups
                for user in self.canvas.get_all(f"groups/{group}/users")
            }

    @property
    def _is_for_groups(self) -> bool:
        return bool(self.remote.get("group_category_id") or self._group_names)

    @cached_property
    def _groups(self) -> dict[int, str] | None:
        """Their names. None if the token may not list them."""
        if category := self.remote.get("group_category_id"):
            hidden = contextlib.suppress(ResourceDoesNotExist, *_DENIED)
            with asking("the assignment's groups"), hidden:
                found = self.canvas.get_all(f"group_categories/{category}/groups")
                return {group["id"]: group["name"] for group in found}
        return None

    @cached_property
    def _group_names(self) -> dict[int, str]:
        named = (each.get("group") or {} for each in self.submissions.values())
        names = {group["id"]: group.get("name") or "" for group in named if group.get("id")}
        names |= self._groups or {}
        counts = Counter(names.values())
        return {
            number: name if name and counts[name] == 1 else f"{name} ({number})".strip()
            for number, name in names.items()
        }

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


def _own_due(submission: Json, due: datetime | None) -> datetime | None:
    """None where the class's date holds."""
    theirs = due
    if "cached_due_date" in submission:
        theirs = _due(submission["cached_due_date"]) or (due and NEVER)
    # A teacher can set a late submission's status back to "None".
    forgiven = submission.get("late_policy_status") in ("none", "extended")
    if forgiven and (handed_in := _due(submission.get("submitted_at"))):
        theirs = max(theirs or handed_in, handed_in)
    return None if theirs == due else theirs


def _due(text: str | None) -> datetime | None:
    return to_utc(end_of_minute(datetime.fromisoformat(text))) if text else None

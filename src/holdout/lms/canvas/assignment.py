"""One assignment in Canvas: its students, their submissions and what is arranged for each."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import requests
from canvasapi.course import Course as CanvasCourse
from canvasapi.exceptions import CanvasException, Forbidden, ResourceDoesNotExist, Unauthorized
from canvasapi.group import GroupCategory
from canvasapi.submission import Submission

from holdout.course import Course
from holdout.course.arrangements import NEVER
from holdout.course.deadlines import end_of_minute, to_utc
from holdout.errors import HoldoutError
from holdout.lms.arranging import LIVE, Told
from holdout.lms.canvas.connection import Address, Canvas, connect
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


def optional(thing: object, name: str) -> Any:
    """Canvas leaves out what does not apply, or what the token may not see."""
    return getattr(thing, name, None)


class Assignment:
    def __init__(self, course: Course, lab: str, address: Address) -> None:
        self.address, self.settings = address, Canvas(config=course.config)
        self.requester = connect(address, self.settings)
        self._course = CanvasCourse(self.requester, {"id": address.course})
        with asking(str(address)):
            self.remote = self._course.get_assignment(
                address.assignment, override_assignment_dates=False
            )
            if optional(self.remote, "anonymize_students"):
                raise HoldoutError(
                    f"{self.remote.name!r} is marked anonymously, so Canvas does not tell whose "
                    "work is whose. Import its zip instead."
                )
            found = self.remote.get_submissions(include=["user", "group", "submission_comments"])
            submissions = {str(each.user_id): each for each in found}
        if not submissions:
            raise HoldoutError(f"{self.remote.name!r} is assigned to nobody. Is it published?")
        listed = [_person(row, each) for row, each in enumerate(submissions.values())]
        roster = Roster(Sheet(Path("Canvas"), []), "Canvas", listed, None)
        self.people = People(course, lab, roster)
        self.submissions = {self.people.rows[p.row]: submissions[p.lms_id] for p in listed}

    def read_again(self, submission: Submission, *include: str) -> Submission:
        with asking(f"the submission of user {submission.user_id}"):
            return self.remote.get_submission(submission.user_id, include=list(include))

    def told(self) -> Told:
        due = _due(optional(self.remote, "due_at"))
        facts: dict[str, dict[str, Any]] = {}
        for student, each in self.submissions.items():
            late = self._has_late_policy and optional(each, "late")
            own_due = _own_due(each, due)
            facts[student] = {
                "excused": bool(optional(each, "excused")),
                "due": due or own_due,
                "own_due": own_due,
                "lms_deducts": bool(late or optional(each, "points_deducted")),
            }
            if self._is_for_groups:
                now = self.current_groups.get(each.user_id)
                # Whoever is in no group any more stays with the one that they handed in with.
                group = now or self.handed_in_for(each)
                if group or not optional(each, "submitted_at"):
                    facts[student]["group"] = group
        return Told(facts, LIVE)

    def handed_in_for(self, submission: Submission) -> str:
        return self._group_names.get((optional(submission, "group") or {}).get("id", 0), "")

    @cached_property
    def current_groups(self) -> dict[int, str]:
        """By user. A submission tells only the group that there was when it was made."""
        if self._groups is None:
            return {each.user_id: self.handed_in_for(each) for each in self.submissions.values()}
        with asking("the assignment's groups"):
            return {u.id: self._group_names[g.id] for g in self._groups for u in g.get_users()}

    @property
    def _is_for_groups(self) -> bool:
        return bool(optional(self.remote, "group_category_id") or self._group_names)

    @cached_property
    def _groups(self) -> list[Any] | None:
        """None if the token may not list them."""
        if category := optional(self.remote, "group_category_id"):
            hidden = contextlib.suppress(ResourceDoesNotExist, *_DENIED)
            with asking("the assignment's groups"), hidden:
                return list(GroupCategory(self.requester, {"id": category}).get_groups())
        return None

    @cached_property
    def _group_names(self) -> dict[int, str]:
        named = (optional(each, "group") or {} for each in self.submissions.values())
        names = {group["id"]: group.get("name") or "" for group in named if group.get("id")}
        names |= {group.id: group.name for group in self._groups or []}
        counts = Counter(names.values())
        return {
            number: name if name and counts[name] == 1 else f"{name} ({number})".strip()
            for number, name in names.items()
        }

    @cached_property
    def _has_late_policy(self) -> bool:
        with asking("the course's late policy"), contextlib.suppress(ResourceDoesNotExist):
            policy = self._course.get_late_policy()
            enabled = optional(policy, "late_submission_deduction_enabled")
            return bool(enabled and optional(policy, "late_submission_deduction") != 0)
        return False


def _person(row: int, submission: Submission) -> Person:
    user = optional(submission, "user") or {}
    first, last = split_name(user.get("sortable_name") or user.get("name") or "")
    return Person(
        login=user.get("login_id") or "",
        number=user.get("sis_user_id") or "",
        lms_id=str(submission.user_id),
        email=(user.get("email") or "").lower(),
        first=first,
        last=last,
        row=row,
    )


def _own_due(submission: Submission, due: datetime | None) -> datetime | None:
    """None where the class's date holds."""
    theirs = due
    if hasattr(submission, "cached_due_date"):
        theirs = _due(submission.cached_due_date) or (due and NEVER)
    # A teacher can set a late submission's status back to "None".
    forgiven = optional(submission, "late_policy_status") in ("none", "extended")
    if forgiven and (handed_in := _due(optional(submission, "submitted_at"))):
        theirs = max(theirs or handed_in, handed_in)
    return None if theirs == due else theirs


def _due(text: str | None) -> datetime | None:
    return to_utc(end_of_minute(datetime.fromisoformat(text))) if text else None

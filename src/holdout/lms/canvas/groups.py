"""An assignment's groups in Canvas: who is in each now, and for which each hand-in was made."""

import contextlib
from collections import Counter, defaultdict

from holdout.lms.canvas.connection import UNAVAILABLE, Connection, Json

_FORMER = "a former group"


class CanvasGroups:
    def __init__(self, canvas: Connection, category: int | None, submissions: list[Json]) -> None:
        """Without a `category` there are none, although Canvas may name one in a submission."""
        submissions = submissions if category else []
        self._members = {each["user_id"]: _named(each) for each in submissions}
        names = {_named(each): each["group"].get("name") for each in submissions if _named(each)}
        if category:
            with contextlib.suppress(*UNAVAILABLE):  # Then the submissions alone must tell.
                found = canvas.get_all(f"group_categories/{category}/groups")
                names |= {group["id"]: group["name"] for group in found}
                self._members = {
                    user["id"]: group["id"]
                    for group in found
                    for user in canvas.get_all(f"groups/{group['id']}/users")
                }
        counts = Counter(names.values())
        self._names: dict[int | None, str] = {
            number: name if name and counts[name] == 1 else f"{name or ''} ({number})".strip()
            for number, name in names.items()
        }
        self._sizes = Counter(self._members.values())
        # Both by user.
        self.present = {user: self._names.get(group, "") for user, group in self._members.items()}
        self.handed_in_for = self._trace([each for each in submissions if each.get("submitted_at")])

    def _trace(self, submissions: list[Json]) -> dict[int, str]:
        """Those who hold the same attachments handed them in together."""
        hand_ins = defaultdict(list)
        for each in submissions:
            hand_ins[_hand_in(each)].append(each)
        # Canvas gives a group's hand-in to all its members, so it has only one at a time.
        taken = {
            _named(each)
            for each in submissions
            if self._is_original(each) and _named(each) == self._members.get(each["user_id"])
        }
        found: dict[int, str] = {}
        claims = defaultdict(list)  # By group, the members whose work may be its own.
        for holders in hand_ins.values():
            certain = [_named(each) for each in holders if self._is_original(each)]
            counts = Counter(
                certain or (g for g in map(_named, holders) if not g or g not in taken)
            )
            # Most of a group's members hold its own work, and few hold what a newcomer brought.
            shares = {group: n / (self._sizes[group] or n) for group, n in counts.items()}
            for each in holders:
                best = max(shares, key=lambda g: (shares[g], g == _named(each)), default=None)
                found[each["user_id"]] = self._names.get(best, "") if shares else _FORMER
                if best and not certain and best == self._members.get(each["user_id"]):
                    claims[best].append(each)
        for members in claims.values():
            if len(set(map(_hand_in, members))) > 1:  # Nothing tells which, so a person must.
                found |= {each["user_id"]: _FORMER for each in members}
        return found

    def _is_original(self, submission: Json) -> bool:
        """Any grade or comment makes a submission name the student's present group."""
        touched = any(map(submission.get, ("submission_comments", "grader_id", "graded_at")))
        return not touched or _named(submission) != self._members.get(submission["user_id"])


def _hand_in(submission: Json) -> tuple[str, frozenset[int]]:
    files = frozenset(file["id"] for file in submission.get("attachments", []))
    return submission["submitted_at"], files


def _named(submission: Json) -> int | None:
    return (submission.get("group") or {}).get("id")

"""Reads what the page sends, and the marks and comments that a TA typed into it."""

import re
from dataclasses import replace
from typing import Any, get_args

from holdout.course import storable
from holdout.course.marking import Act, Action, ClaimRequest, Edit, Item, MarkRequest, ShareKind
from holdout.errors import HoldoutError

Json = dict[str, Any]

LONGEST_COMMENT = 10_000
_MOST_AHEAD = 5


def parse_number(typed: str) -> float | None:
    """None for an empty field."""
    typed = typed.strip().replace("−", "-")
    if not typed:
        return None
    if not re.fullmatch(r"[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)", typed):
        raise HoldoutError(f"“{typed[:20]}” is not a number. Type one such as 1, 1.5 or 1,5.")
    return float(typed.replace(",", ".")) + 0


def read_act(body: Json, marker: str) -> Act:
    return Act(_id(body["act"]), marker)


def read_seen(body: Json) -> dict[str, str]:
    if not body["seen"]:
        raise ValueError("No answer is named.")
    return {_id(answer): str(version) for answer, version in dict(body["seen"]).items()}


def read_mark_request(body: Json) -> MarkRequest:
    if body["action"] not in get_args(Action):
        raise ValueError(body["action"])
    return MarkRequest(
        action=body["action"],
        out_of=float(body["outOf"]),
        note=_comment(body["note"]),
        plain=parse_number(str(body.get("plain", ""))),
        items=tuple(map(_id, body.get("items", ()))),
        staff_note=_comment(body.get("staffNote", "")),
        second_look=bool(body.get("secondLook")),
        repairs=tuple(map(_id, body.get("repairs", ()))),
    )


def read_edit(body: Json, out_of: float) -> Edit:
    item_id = _id(body["id"])
    before = body["before"] and Item(**body["before"])
    if body["after"] is None:
        return Edit(item_id, before, None)
    typed, comment = str(body["after"]["points"]).strip(), _comment(body["after"]["comment"])
    item, points = before or Item(item_id, 0), abs(parse_number(typed) or 0)
    if points > out_of and points != item.points:
        raise HoldoutError(f"An item can add or take off at most {out_of:g}.")
    if not comment and not item.criterion:
        raise HoldoutError("Write the item's comment.")
    # A deduction that is set to 0 still leaves full marks, where a gain of 0 leaves none.
    deducts = typed.startswith(("-", "−")) or (item.deducts and not points and "+" not in typed)
    if_missing = _comment(body["after"].get("ifMissing", item.if_missing))
    after = replace(item, points=points, deducts=deducts, comment=comment, if_missing=if_missing)
    if if_missing and not after.gains:
        raise HoldoutError("Only an item that adds points can be missing. Empty “If missing”.")
    return Edit(item_id, before, after)


def read_claim(body: Json, marker: str) -> ClaimRequest:
    keep, more = list(map(_id, body["keep"])), max(0, min(int(body["more"]), _MOST_AHEAD))
    skip = frozenset(map(_id, body["skip"]))
    return ClaimRequest(read_page(body), marker, keep, str(body["after"]), more, skip)


def read_share(body: Json) -> tuple[ShareKind, str, str]:
    if body["kind"] not in get_args(ShareKind):
        raise ValueError(body["kind"])
    return body["kind"], storable(str(body["name"])), storable(str(body["to"]))


def read_page(body: Json) -> str:
    return _id(body["page"])


def read_undone(body: Json) -> str:
    return _id(body["undone"])


def _id(text: str) -> str:
    if not re.fullmatch(r"\w{1,32}", text, re.ASCII):
        raise ValueError(text)
    return text


def _comment(typed: str) -> str:
    if len(comment := storable(str(typed)).strip()) > LONGEST_COMMENT:
        raise HoldoutError(f"A comment can have at most {LONGEST_COMMENT:,} characters.")
    return comment

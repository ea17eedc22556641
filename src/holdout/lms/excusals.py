"""Whom a roster excuses from a lab."""

from dataclasses import dataclass, field

from holdout.errors import HoldoutError
from holdout.lms.column import EXCUSED, find_column, is_named
from holdout.lms.roster import Roster
from holdout.lms.sheet import squash

_YES = {*EXCUSED, "yes", "y", "true", "x", "1"}
_REMARKS = {"status", "grade", "mark", "score", "points", "note", "remark", "comment"}


@dataclass(frozen=True)
class Excusals:
    rows: dict[int, bool] = field(default_factory=dict)  # A row that does not tell is left out.
    warning: str = ""


def read_excusals(roster: Roster, lab: str, wanted: str | None, labs: list[str]) -> Excusals:
    """`wanted` names the lab's column, which an import can do without."""
    sheet, rows = roster.sheet, [person.row for person in roster.people]
    if roster.kind == "Moodle":
        return Excusals()
    try:
        own = find_column(roster, lab, wanted, None).index
    except HoldoutError:
        if wanted:
            raise
        own = None
    if roster.kind == "Canvas" and own is None:
        return Excusals(
            {}, f"No one column is named {lab!r}. Pass --column to learn who is excused."
        )
    found: dict[int, bool] = {}
    unclear = []
    for index, heading in enumerate(sheet.headings):
        is_yes_or_no = roster.kind == "list" and squash(heading) in EXCUSED
        words = _YES if is_yes_or_no else EXCUSED
        marked = [row for row in rows if squash(sheet.text(row, index)) in words]
        if is_yes_or_no or (index == own and roster.kind in ("Canvas", "list")):
            found = dict.fromkeys(rows, False) | found  # Only these tell who is not excused.
        is_remark = roster.kind == "list" and squash(heading).removesuffix("s") in _REMARKS
        if is_yes_or_no or is_remark or index == own:
            found |= dict.fromkeys(marked, True)
        elif marked and own is None and not any(is_named(heading, other) for other in labs):
            unclear.append(repr(heading))
    warning = f"EX under {' and '.join(unclear)} excuses nobody unless --column names that column."
    return Excusals(found, warning if unclear else "")

"""The lab's column in an LMS's sheet: which it is, what it is out of, and how it writes numbers."""

import re
from dataclasses import dataclass

from holdout.errors import HoldoutError
from holdout.lms.roster import CANVAS_ID, MARK_HEADINGS, Roster
from holdout.lms.sheet import squash
from holdout.lms.worksheet import is_no

_NUMBER = re.compile(r"(\d+|\d{1,3}(?:[,. ']\d{3})+)(?:([.,])(\d\d?))?")
_IDENTITY = {
    "Canvas": "student lastname firstname id sisuserid sisloginid integrationid rootaccount",
    "Blackboard": "lastname firstname username studentid",
    "Brightspace": "orgdefinedid username endoflineindicator",
}
EXCUSED = {"ex", "excused", "exempt"}


@dataclass(frozen=True)
class Column:
    roster: Roster
    index: int
    out_of: float | None  # Given by the user, and then the same for every row.

    @property
    def heading(self) -> str:
        return self.roster.sheet.headings[self.index]

    @property
    def with_identity(self) -> list[int] | None:
        """The columns to give back to the LMS, where any other would undo newer marks."""
        if not (identity := _IDENTITY.get(self.roster.kind, "").split()):
            return None
        headings = [squash(heading) for heading in self.roster.sheet.headings]
        last = (
            headings.index("section")
            if "section" in headings and self.roster.kind == "Canvas"
            else -1
        )
        return [i for i, h in enumerate(headings) if i <= last or h in identity or i == self.index]

    def is_excused(self, row: int) -> bool:
        return squash(self.roster.sheet.text(row, self.index)) in EXCUSED

    def closed(self, row: int) -> str | None:
        """Why the LMS takes no mark in this row."""
        sheet = self.roster.sheet
        if is_no(sheet.text(row, sheet.column("gradecanbechanged"))):
            return "locked in Moodle"
        return "not assigned to them" if sheet.text(row, self.index).upper() == "N/A" else None

    def maximum(self, row: int) -> float:
        if self.out_of:
            return self.out_of
        text = self._maximum_text(row)
        match = _NUMBER.fullmatch(text)
        # "1,000" and "20.000" could be read in two ways.
        if match and (match[1].isdigit() or match[2]) and re.search("[1-9]", text):
            return float(re.sub(r"\D", "", match[1]) + "." + (match[3] or "0"))
        raise HoldoutError(
            f"{self.roster.sheet.path} does not tell what {self.heading!r} is out of"
            + (f": it says {text!r}" if text else "")
            + ". Pass --out-of POINTS."
        )

    def decimal_mark(self) -> str:
        """As in this column's maximum, or else in the first number with decimals anywhere."""
        sheet = self.roster.sheet
        cells = (text.strip() for row in sheet.body for text in sheet.rows[row])
        for text in [self._maximum_text(self.roster.people[0].row), *cells]:
            if (match := _NUMBER.fullmatch(text)) and match[2]:
                return match[2]
        return "," if sheet.separator == ";" else "."

    def _maximum_text(self, row: int) -> str:
        sheet = self.roster.sheet
        if form := MARK_HEADINGS.get(self.roster.kind):
            match = form.fullmatch(self.heading)
            return (match and match["maximum"]) or ""
        if self.roster.points_row is not None:
            return sheet.text(self.roster.points_row, self.index)
        return sheet.text(row, sheet.column("maximumgrade"))


def find_column(roster: Roster, lab: str, wanted: str | None, out_of: float | None) -> Column:
    """Only the lab's very name counts: "Lab 1 quiz" is not lab1."""
    sheet = roster.sheet
    if roster.kind == "Moodle" and not wanted and (grade := sheet.column("grade")) is not None:
        return Column(roster, grade, out_of)
    choices = {index: heading for index, heading in enumerate(sheet.headings) if heading}
    if form := MARK_HEADINGS.get(roster.kind):
        choices = {index: heading for index, heading in choices.items() if form.fullmatch(heading)}
    elif roster.points_row is not None:
        points = {index: sheet.text(roster.points_row, index) for index in choices}
        choices = {
            index: heading
            for index, heading in choices.items()
            if points[index][:1].isdigit() or CANVAS_ID.search(heading)
        }
    found = [index for index, heading in choices.items() if heading == wanted] or [
        index
        for index, heading in choices.items()
        if (squash(wanted) in _names(heading) if wanted else is_named(heading, lab))
    ]
    if len(found) == 1:
        return Column(roster, found[0], out_of)
    raise HoldoutError(
        f"{sheet.path} has {'several columns' if found else 'no column'} named {wanted or lab!r}. "
        "Choose one with --column:\n" + "\n".join(f"  {choices[i]}" for i in found or choices)
    )


def is_named(heading: str, lab: str) -> bool:
    return not _names(heading).isdisjoint([squash(lab), squash(f"lab {lab}")])


def _names(heading: str) -> set[str]:
    """The whole heading, and the title and the id in it."""
    parts = [heading, *CANVAS_ID.split(heading)]
    for form in MARK_HEADINGS.values():
        if match := form.fullmatch(heading):
            parts += [match["name"], match.groupdict().get("id", "")]
    return {squash(part) for part in parts if part}

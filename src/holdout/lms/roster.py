"""The people in an LMS's own sheet or in a simple list."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from holdout.course import full_name
from holdout.errors import HoldoutError
from holdout.lms import worksheet
from holdout.lms.dates import puts_day_first
from holdout.lms.sheet import Sheet, exactly, read_sheet, squash

# For each field, its headings as `squash` leaves them, best first.
_HEADINGS = {
    "login": ("sisloginid", "login", "loginid", "username", "netid", "user"),
    "number": ("id", "studentid", "userid", "idnumber", "studentnumber", "orgdefinedid"),
    "lms_id": ("lmsuserid", "lmsid", "canvasid", "canvasuserid"),
    "participant": ("identifier",),
    "email": ("email", "emailaddress", "mail"),
    "name": ("fullname", "name", "studentname", "student"),
    "first": ("firstname", "givenname", "first"),
    "last": ("lastname", "surname", "familyname", "last"),
    "group": ("group", "groupname"),
    "status": ("status",),
    "due": ("duedate",),
    "handed_in": ("lastmodifiedsubmission",),
}
CANVAS_ID = re.compile(r"\s*\((\d+)\)$")  # It ends the heading of an assignment's column.
RosterKind = Literal["Canvas", "Moodle", "Blackboard", "Brightspace", "list"]
# These gradebooks put a column's maximum in its heading, if the column takes points.
MARK_HEADINGS: dict[RosterKind, re.Pattern[str]] = {
    "Blackboard": re.compile(
        r"(?P<name>.+?) ?(?:\[(?:[^][:]*: ?(?P<maximum>[\d.,]+)(?: Score)?|[^][]*)\] ?)?"
        r"\|(?P<id>\d+)",
        re.IGNORECASE,
    ),
    "Brightspace": re.compile(
        r"(?P<name>.+) Points Grade(?: ?<(?:Numeric MaxPoints: ?(?P<maximum>[\d.,]+))?.*>)?",
        re.IGNORECASE,
    ),
}
_NO_GROUP = ("", "na", "nan", "none", "nogroup")
_KNOWN = {"section", "grade", *(heading for each in _HEADINGS.values() for heading in each)}


@dataclass(frozen=True)
class Person:
    login: str = ""
    number: str = ""  # Some other id, such as the university's.
    lms_id: str = ""  # The lasting number in Canvas's and Brightspace's file names.
    participant: str = ""  # Moodle's number, which holds for one assignment only.
    email: str = ""
    first: str = ""
    last: str = ""
    group: str | None = None  # None if the roster has no such column.
    status: worksheet.SubmissionStatus = (
        worksheet.SubmissionStatus()
    )  # These three are from Moodle's worksheet.
    due: str = ""
    handed_in: str = ""
    row: int = -1

    @property
    def name(self) -> str:
        return full_name(self.first, self.last)

    def goes_by_group(self, name: str) -> bool:
        """Older versions of Moodle give each member a folder, named after the group and them."""
        return bool(self.group) and squash(name) == squash(f"{self.group}{self.name}")

    @property
    def spellings(self) -> set[str]:
        """The name's letters, starting from each of its words: LMSs differ in the order."""
        words = self.name.split()
        return {exactly("".join(words[i:] + words[:i])) for i in range(len(words))} - {""}


@dataclass(frozen=True)
class Roster:
    sheet: Sheet
    kind: RosterKind
    people: list[Person]
    points_row: int | None  # Canvas's "Points Possible".

    @cached_property
    def day_first(self) -> bool | None:
        texts = ((each.handed_in, each.due, each.status.extension) for each in self.people)
        return puts_day_first(text for theirs in texts for text in theirs)


def read_roster(path: Path) -> Roster:
    sheet = read_sheet(path, _KNOWN, worksheet.recognise)
    columns = {field: sheet.column(*headings) for field, headings in _HEADINGS.items()}
    if sheet.header is None and not any(re.search(r"\S[\s,;|]+\S", r) for r in _lines(sheet)):
        columns["login"] = 0  # A bare list of logins.
    ids = ("login", "number", "lms_id", "participant", "email")
    if sheet.column("student") is not None and all(columns[field] is None for field in ids):
        columns["login"], columns["name"] = sheet.column("student"), sheet.column("name")
    if all(columns[field] is None for field in ids):
        raise HoldoutError(
            f"{path} has no column of ids. Head one 'login', 'id' or 'email'; "
            "if it is an LMS's sheet, download it with your language set to English."
        )

    points_row = next(
        (row for row in sheet.body if "pointspossible" in map(squash, sheet.rows[row])), None
    )
    kind: RosterKind = "list"
    if columns["participant"] is not None and sheet.column("grade") is not None:
        kind = "Moodle"
    elif sheet.column("id") is not None and (points_row or _has_canvas_headings(sheet)):
        kind = "Canvas"
        columns["lms_id"], columns["number"] = sheet.column("id"), sheet.column("sisuserid")
    elif columns["participant"] is not None and columns["number"] is None:
        columns["number"] = columns["participant"]
    if kind == "list":
        kind = _other_gradebook(sheet) or kind
    if kind != "Moodle":
        columns["participant"] = None

    people = []
    for row in sheet.body:
        if sheet.header is None or sheet.rows[row] != sheet.rows[sheet.header]:
            if sheet.saved_as:
                _check_width(sheet, row)
            fields = {field: sheet.text(row, column) for field, column in columns.items()}
            if row != points_row and any(squash(fields[field]) for field in ids):
                people.append(_person(row, kind, fields, columns["group"] is not None))
    people = [each for each in people if each.participant or kind != "Moodle"]
    people = [each for each in people if kind != "Canvas" or not _is_test_student(each)]
    if not people:
        raise HoldoutError(f"{path} lists no students.")
    if kind == "Moodle":  # For someone in no group, or in two, a remark stands in that column.
        real = {None} | {each.group for each in people if each.handed_in != "-"}
        people = [p if p.group in real else replace(p, group="") for p in people]
    return Roster(sheet, kind, people, points_row)


def _person(row: int, kind: RosterKind, fields: dict[str, str], has_groups: bool) -> Person:
    name, status = fields.pop("name"), fields.pop("status")
    if not (fields["first"] or fields["last"]):
        fields["first"], fields["last"] = split_name(name)
    for field in ("login", "number", "lms_id", "group"):
        # Brightspace puts # before an id, and a spreadsheet's guards and decimals stick to one.
        text = re.sub(r'^[#\']|^="(.*)"$', r"\1", fields[field])
        fields[field] = re.sub(r"^(\d+)\.0+$", r"\1", text)
    fields["participant"] = re.sub(r"\D", "", fields["participant"])
    fields["email"] = fields["email"].lower()
    if kind not in ("Canvas", "Moodle"):
        fields["login"] = fields["login"] or fields["number"]
    group = unicodedata.normalize("NFKC", fields.pop("group"))
    if squash(group) in _NO_GROUP or (kind == "Moodle" and worksheet.is_default_group(group)):
        group = ""
    return Person(
        row=row, group=group if has_groups else None, status=worksheet.read_status(status), **fields
    )


def split_name(name: str) -> tuple[str, str]:
    """First and last name, from "Last, First" or "First Last"."""
    last, comma, first = name.partition(",")
    if not comma:
        first, _, last = name.rpartition(" ")
    return first.strip(), last.strip()


def _has_canvas_headings(sheet: Sheet) -> bool:
    headings = [squash(heading) for heading in sheet.headings]
    assignment = any(map(CANVAS_ID.search, sheet.headings))
    return "sisloginid" in headings or ("section" in headings and assignment)


def _is_test_student(person: Person) -> bool:
    """Canvas's stand-in for a teacher's "Student View" has a hash for its login."""
    return person.name == "Test Student" and bool(re.fullmatch(r"[0-9a-f]{40}", person.login))


def _other_gradebook(sheet: Sheet) -> RosterKind | None:
    for kind, form in MARK_HEADINGS.items():
        if any(map(form.fullmatch, sheet.headings)):
            return kind
    return None


def _lines(sheet: Sheet) -> list[str]:
    return [",".join(row).strip(",") for row in sheet.rows]


def _check_width(sheet: Sheet, row: int) -> None:
    """A separator or quote too many shifts cells, and would give one student another's id."""
    where, headings = sheet.place(row), sheet.headings
    if sheet.saved_as[row].count('"') % 2 and "\n" in "".join(sheet.rows[row]):
        raise HoldoutError(f"{where}: a quote is opened and never closed.")
    if headings and "".join(sheet.rows[row][len(headings) :]).strip():
        raise HoldoutError(
            f"{where} has more cells than the header. "
            f"Put quotes around a cell that holds {sheet.separator!r}."
        )

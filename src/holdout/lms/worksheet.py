"""Moodle's grading worksheet in any language. Its words are translated, but its shape is not.

identifier, [name, identity...], status, [start, due, cut-off], [group], [marker], grade, maximum,
[workflow], can be changed, handed in, ...
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from holdout.lms.dates import TIME_OF_DAY, time_in
from holdout.lms.sheet import Sheet, squash


def _words(text: str) -> set[str]:
    return set(map(squash, text.split(",")))


# Only for what the shape cannot tell.
_STATUS = _words(
    "status, estado, estatus, statut, état, stato, estat, stav, статус, 状态, ステータス"
)
_GROUP = _words("group, Gruppe, grupo, groupe, gruppo, groep, grupp, grup, grupa, группа, グループ")
_LOGIN = _words("username, Anmeldename, nome de usuário, nombre de usuario, nom d'utilisateur")
_NO = _words("no, nein, não, non, nee, nej, nei, nie, ne, нет, 否, いいえ")
_NO_GROUP = _words("default group, default team, Standard-Gruppe, grupo predefinido, grupo padrão")

_IDENTIFIER = re.compile(r"(\D+?) ?\d+")
_NUMBER = re.compile(r"\d[\d., ']*")
_DATE = re.compile(r"\d{4}|\d[/.]\d\d?[/.]\d")
_ENGLISH = {"identifier", "grade", "lastmodifiedsubmission"}
_SAMPLE = 200  # Rows enough to tell a column by.


@dataclass(frozen=True)
class SubmissionStatus:
    draft: bool = False
    late: bool = False
    extension: str = ""  # Its date, as written.


def read_status(text: str) -> SubmissionStatus:
    """The state, and then such pieces as how late it is, and last of all an extension's date."""
    state, *rest = re.split(" [-–—] ", text)
    dated = next((i for i, piece in enumerate(rest) if _DATE.search(piece)), len(rest))
    return SubmissionStatus(
        # "Draft (not submitted)" is the one state with brackets, in every language that we saw.
        draft=bool(re.search(r"[)）]$", state)) or squash(state) == "draft",
        late=any(re.search(r"\d", piece) for piece in rest[:dated]),
        extension=time_in(" - ".join(rest[dated:])),
    )


def is_no(text: str) -> bool:
    return squash(text) in _NO


def is_default_group(name: str) -> bool:
    """Moodle's name for everybody who is in none."""
    return squash(name) in _NO_GROUP


def participant_word(identifier: str) -> str:
    """What stands for a name under blind marking."""
    return squash(re.sub(r"\d", "", identifier))


def recognise(sheet: Sheet, header: int) -> dict[int, str] | None:
    """The English heading of each column that matters, if a worksheet's header is in this row."""
    headings = [squash(heading) for heading in sheet.rows[header]]
    if any({*map(squash, row)} >= _ENGLISH for row in sheet.rows[: header + 1]):
        return None  # Its headings will do, also if columns were moved.
    start = _first_filled(headings)
    rows = [
        row
        for row in range(header, min(header + _SAMPLE, len(sheet.rows)))
        if _IDENTIFIER.fullmatch(sheet.text(row, start)) and sum(map(bool, sheet.rows[row])) > 3
    ]
    if not rows or rows[0] == header or any(map(any, sheet.rows[header + 1 : rows[0]])):
        return None
    cells = [[sheet.text(row, column) for row in rows] for column in range(len(headings))]
    if not (found := _from_grade_on(cells)):
        return None
    grade = min(found)
    found[start] = "identifier"
    between = range(start + 1, grade)

    def first(fits: Callable[[int], bool]) -> int | None:
        return next(filter(fits, between), None)

    email = first(lambda column: any("@" in text for text in cells[column]))
    dates = first(lambda column: column + 2 < grade and _are_times(cells[column : column + 3]))
    status = first(lambda column: headings[column] in _STATUS)
    if status is None and (dates or grade - 1 in (start + 1, start + 2, (email or 0) + 1)):
        status = (dates or grade) - 1
    if status is None:
        return None
    named = {
        first(lambda column: bool(headings[column])): "fullname",
        first(lambda column: headings[column] in _LOGIN): "username",
        email: "emailaddress",
        first(lambda column: column > status and headings[column] in _GROUP): "group",
        status: "status",
    }
    if status + 3 < grade and _are_times(cells[status + 1 : status + 4]):
        named[status + 2] = "duedate"
    return found | {column: name for column, name in named.items() if column is not None}


def _first_filled(headings: list[str]) -> int:
    return next((index for index, heading in enumerate(headings) if heading), 0)


def _from_grade_on(cells: list[list[str]]) -> dict[int, str]:
    """The maximum is the same number in every row, between the grades and the times."""
    for maximum in range(3, len(cells) - 2):
        usual = Counter(cells[maximum]).most_common(1)[0][0]
        if not (_NUMBER.fullmatch(usual) and _mostly(re.escape(usual), cells[maximum])):
            continue
        is_grade = _mostly(rf"{_NUMBER.pattern}|-?", cells[maximum - 1])
        if not is_grade or _mostly(_NUMBER.pattern, cells[maximum + 1]):
            continue
        for time in (maximum + 2, maximum + 3):
            if time < len(cells) and _mostly(r".*\d.*|-", cells[time]):
                return {
                    maximum - 1: "grade",
                    maximum: "maximumgrade",
                    time - 1: "gradecanbechanged",
                    time: "lastmodifiedsubmission",
                }
    return {}


def _mostly(pattern: str, column: list[str]) -> bool:
    """A few cells may have been typed over."""
    return 2 * sum(bool(re.fullmatch(pattern, text)) for text in column) > len(column)


def _are_times(columns: list[list[str]]) -> bool:
    texts = [text for column in columns for text in column if squash(text)]
    return bool(texts) and all(TIME_OF_DAY.search(text) for text in texts)

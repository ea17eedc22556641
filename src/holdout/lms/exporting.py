"""Marks in the LMS's own sheet or in a plain table, and feedback as the LMS takes it back."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path

from holdout.course import Course, Hold, Mark, Standing, read_receipt, two_decimals
from holdout.errors import HoldoutError
from holdout.files import replacing_file, spreadsheet
from holdout.lms.attempts import time_order
from holdout.lms.column import Column
from holdout.lms.dates import read_time
from holdout.lms.formats import moodle_prefix
from holdout.lms.people import People
from holdout.lms.roster import Person, Roster


@dataclass
class Export:
    content: bytes = b""  # Of the file with the marks.
    written: int = 0
    # With the cause: those for whom the LMS takes no mark, or has other work than was graded.
    closed: dict[str, str] = field(default_factory=dict)
    overtaken: dict[str, str] = field(default_factory=dict)
    capped: list[str] = field(default_factory=list)


def with_excusals(
    excusals: dict[int, bool], people: People, standings: dict[str, Standing]
) -> dict[str, Standing]:
    """The roster's rows may excuse students whom the import did not."""
    excused = {student for row, student in people.rows.items() if excusals.get(row)}
    return standings | {
        student: replace(standings.get(student, Standing(student)), excused=True)
        for student in excused - people.excluded
    }


def fill_column(column: Column, people: People, standings: dict[str, Standing]) -> Export:
    roster, export, decimal_mark = column.roster, Export(), column.decimal_mark()
    values: dict[int, str | None] = {}
    for row, student in people.rows.items():
        if not (standing := standings.get(student)):
            continue
        if standing.excused and roster.kind == "Canvas" and not column.is_excused(row):
            values[row] = None  # Canvas would take this row's old cell as the end of the excusal.
        if not standing.final:
            continue
        if cause := column.closed(row):
            export.closed[student] = cause
        elif cause := _overtaken(roster, people.by_id[student], standing):
            export.overtaken[student] = cause
        else:
            share = share_of(standing)
            if roster.kind == "Moodle" and round(share, 9) > 1:  # Moodle would skip the mark.
                export.capped.append(student)
                share = 1
            values[row] = two_decimals(share * column.maximum(row)).replace(".", decimal_mark)
            export.written += 1
    export.content = roster.sheet.filled(column.index, values, column.with_identity)
    return export


def share_of(standing: Standing) -> float:
    if not standing.out_of:
        raise HoldoutError("The lab has no points to scale to the LMS's maximum.")
    return standing.score / standing.out_of


def _overtaken(roster: Roster, person: Person, standing: Standing) -> str | None:
    """A fresh worksheet may know of more than the import did."""
    receipt = standing.receipt
    if roster.kind != "Moodle" or not receipt or receipt.lms != "Moodle":
        return None
    try:
        order = time_order(read_time(person.handed_in, roster.day_first))
    except ValueError:
        order = receipt.order
    if person.status.draft and not receipt.accepted and receipt.order <= order:
        return "a draft in Moodle"
    return "handed in again since the import" if receipt.timed and receipt.order < order else None


def plain_table(people: People, standings: dict[str, Standing]) -> Export:
    """A row a student and a column an exercise. Only a final score is shown as `score`."""
    cards = [card for standing in standings.values() for card in standing.cards]
    exercises = sorted({(card.notebook, cell) for card in cards for cell in card.marks})
    several = len({notebook for notebook, _ in exercises}) > 1
    grouped = any(standing.group for standing in standings.values())
    header = ["student", "last name", "first name", "email"]
    header += [f"{notebook}/{cell}" if several else cell for notebook, cell in exercises]
    header += ["late penalty", "score", "out of", "status", "late", "comments"]
    rows: list[Sequence[object]] = [header + ["group"] * grouped]
    for student in sorted({*people.by_id, *standings} - people.excluded):
        person, standing = people.by_id.get(student), standings.get(student)
        names = (person.last, person.first, person.email) if person else ("", "", "")
        theirs = standing.cards if standing and standing.may_be_shown else []
        marks = {(c.notebook, cell): mark for c in theirs for cell, mark in c.marks.items()}
        comments = [f"{cell}: {text}" for c in theirs for cell, text in c.comments.items()]
        totals: list[Decimal | None] = [None] * 3
        if standing and standing.final:
            totals = [_number(n) for n in (standing.penalty, standing.score, standing.out_of)]
        notes = [_status(standing), standing.lateness if standing else "", "\n".join(comments)]
        notes += [standing.group if standing else ""] * grouped
        points = (_points(marks.get(key)) for key in exercises)
        rows.append([student, *names, *points, *totals, *notes])
    return Export(spreadsheet(rows), sum(s.final for s in standings.values()))


def zip_feedback(course: Course, people: People, standings: dict[str, Standing], path: Path) -> int:
    """Returns the number of pages. One with a mark that is out of date or in doubt is left out."""
    pages: dict[str, Path] = {}
    for student, standing in standings.items():
        if standing.may_be_shown or (standing.problem and not standing.excused):
            prefix = _prefix(course, people, standing)
            pages |= {prefix + name: page for name, page in pages_of(course, people.lab, student)}
    with (
        replacing_file(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, page in pages.items():
            archive.write(page, name)
    return len(pages)


def pages_of(course: Course, lab: str, student: str) -> list[tuple[str, Path]]:
    """Each with the name under which the student gets it."""
    pages = sorted(course.folder("feedback", lab, student).glob("*.html"))
    return [(f"{page.stem}-feedback.html", page) for page in pages]


def _prefix(course: Course, people: People, standing: Standing) -> str:
    student, person = standing.student, people.by_id.get(standing.student)
    if people.in_moodles_groups:
        # Moodle takes the number in a folder's name for a group's, and gives all members the page.
        members = [standing.author or student, *standing.partners, student]
        receipts = filter(None, (read_receipt(course, people.lab, who) for who in members))
        groups = [each for each in receipts if each.group]
        own = [each for each in groups if person and each.sender == person.participant]
        fitting = [each for each in [*own, *groups] if each.group == groups[0].group]
        return fitting[0].feedback_prefix if fitting else f"{student}/"
    if person and person.participant:
        return moodle_prefix(person.name, person.participant)
    receipt = read_receipt(course, people.lab, student)
    return (receipt and receipt.feedback_prefix) or f"{student}/"


def _status(standing: Standing | None) -> str:
    if standing is None:
        return "no work"
    if standing.excused:
        return "excused"
    if standing.problem:
        return f"not graded: {standing.problem}"
    if standing.holds == [Hold.TO_MARK]:
        return f"{standing.unmarked} to mark"
    return "graded" if standing.final else f"withheld: {standing.reason}"


def _points(mark: Mark | None) -> Decimal | None:
    return None if mark is None or mark.given is None else _number(mark.score)


def _number(value: float) -> Decimal:
    return Decimal(two_decimals(value).rstrip("0").removesuffix("."))

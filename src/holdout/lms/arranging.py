"""Takes in what a roster or Canvas says of groups, extensions and who is excused."""

import contextlib
from dataclasses import dataclass, field, replace
from typing import Any

from holdout.course import NEVER, Enrolments, end_of_minute
from holdout.lms.dates import LmsTimes, read_time
from holdout.lms.people import People
from holdout.lms.roster import Person, Roster
from holdout.lms.sheet import squash

LIVE = "now"  # Sorts after every date.


@dataclass(frozen=True)
class Told:
    """For each student, the fields of an `Arrangement` that one source knows."""

    facts: dict[str, dict[str, Any]] = field(default_factory=dict)
    as_of: str | None = None  # None for a list that the instructor wrote, which always holds.


def is_outdated(told: Told, known: Enrolments) -> bool:
    return told.as_of is not None and told.as_of < known.as_of


def merged(known: Enrolments, told: Told) -> Enrolments:
    """A source that is older than an earlier one can excuse and extend, but takes nothing away."""
    students = dict(known.students)
    for student, facts in told.facts.items():
        old = known[student]
        new = replace(old, **facts)
        if student in students and is_outdated(told, known):
            own_due = max(filter(None, [old.own_due, new.own_due]), default=None)
            new = replace(old, excused=old.excused or new.excused, own_due=own_due)
        students[student] = new
    return Enrolments(students, max(known.as_of, told.as_of or ""))


def told_by(roster: Roster, people: People, excusals: dict[int, bool], clock: LmsTimes) -> Told:
    """`excusals` is for the rows that tell."""
    facts: dict[str, dict[str, Any]] = {}
    spellings: dict[str, str] = {}
    most_are_due = 2 * sum(bool(squash(each.due)) for each in roster.people) > len(roster.people)
    for person in roster.people:
        theirs = facts[people.rows[person.row]] = {}
        if person.group is not None:
            theirs["group"] = spellings.setdefault(person.group.casefold(), person.group)
        if person.row in excusals:
            theirs["excused"] = excusals[person.row]
        if roster.kind == "Moodle":
            theirs |= _own_due(roster, person, clock, most_are_due)
    as_of = _latest_hand_in(roster) if roster.kind in ("Canvas", "Moodle") else None
    return Told({student: each for student, each in facts.items() if each}, as_of)


def _own_due(roster: Roster, person: Person, clock: LmsTimes, most_are_due: bool) -> dict[str, Any]:
    if not squash(text := person.status.extension or person.due):
        let_off = most_are_due and not person.status.late  # An override can remove the date.
        return {"own_due": NEVER if let_off else None}
    time = clock.read(text, roster.sheet.place(person.row), roster.day_first)
    time = time and clock.in_utc(end_of_minute(time), roster.kind)
    return {"own_due": time} if time else {}


def _latest_hand_in(roster: Roster) -> str:
    times = [""]
    for person in roster.people:
        with contextlib.suppress(ValueError):
            times.append(read_time(person.handed_in, roster.day_first).isoformat())
    return max(times)

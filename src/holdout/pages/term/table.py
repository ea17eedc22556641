"""Where each student stands in each lab that was given."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

from holdout.course import (
    Course,
    Standing,
    is_over,
    labs_with_marks,
    read_due_dates,
    read_standings,
    read_students,
    two_decimals,
)
from holdout.errors import HoldoutError

Status = Literal["final", "held", "missing", "excused", "not due"]
_RECENT_LABS = 2  # A student is behind who has missed, or scored under half in, each of these.


@dataclass(frozen=True)
class Cell:
    status: Status
    standing: Standing | None = None

    @property
    def is_poor(self) -> bool | None:
        """None if it tells nothing. What awaits a TA counts in the student's favour."""
        if self.status == "missing":
            return True
        if not (found := self.standing) or not found.may_be_shown or not found.out_of:
            return None
        hope = sum(mark.out_of for card in found.cards for mark in card.awaiting)
        return found.score + hope < found.out_of / 2


@dataclass(frozen=True)
class LabColumn:
    name: str
    due: datetime | None
    cells: dict[str, Cell]  # By student.
    problem: str | None = None  # Why its standings cannot be read.

    @property
    def counts(self) -> Counter[str]:
        return Counter(cell.status for cell in self.cells.values())

    @property
    def to_mark(self) -> int:
        """Answers and doubts, once for each group."""
        found = (cell.standing for cell in self.cells.values() if cell.standing)
        return sum({s.author: s.unmarked + len(s.doubts) for s in found if not s.excused}.values())


@dataclass(frozen=True)
class Term:
    names: dict[str, str]  # By student, in the order of their ids.
    labs: list[LabColumn]  # In the order of their due dates.

    @property
    def behind(self) -> list[str]:
        def is_behind(student: str) -> bool:
            told = [poor for lab in self.labs if (poor := lab.cells[student].is_poor) is not None]
            return bool(told) and all(told[-_RECENT_LABS:])

        return list(filter(is_behind, self.names))

    def rows(self) -> Iterator[list[object]]:
        """For a spreadsheet. Only a final mark is a number."""
        yield ["student", "name", *(lab.name for lab in self.labs)]
        for student, name in self.names.items():
            yield [student, name, *(_value(lab.cells[student]) for lab in self.labs)]


def read_term(
    course: Course, read: Callable[[Course, str], dict[str, Standing]] = read_standings
) -> Term:
    """A lab was given once anybody has handed it in, or its due date has passed."""
    dates, marked = (
        {lab: read_due_dates(course, lab) for lab in course.labs()},
        labs_with_marks(course),
    )
    standings: dict[str, dict[str, Standing]] = {}
    problems = {}
    for lab in sorted(dates, key=lambda lab: dates[lab].due or datetime.max):
        if lab in marked or is_over(dates[lab].due) or course.students("submitted", lab):
            try:
                standings[lab] = read(course, lab)
            except HoldoutError as error:
                standings[lab], problems[lab] = {}, str(error)
    known = {student: each.name for student, each in read_students(course).items()}
    everyone = sorted(set(known).union(*standings.values()) - course.excluded_students)
    labs = [
        LabColumn(
            lab,
            dates[lab].due,
            {
                who: Cell("held") if lab in problems else _cell(found.get(who), dates[lab].of(who))
                for who in everyone
            },
            problems.get(lab),
        )
        for lab, found in standings.items()
    ]
    return Term({student: known.get(student, "") for student in everyone}, labs)


def _cell(found: Standing | None, due: datetime | None) -> Cell:
    if found is None:
        return Cell("not due" if due and not is_over(due) else "missing")
    return Cell("excused" if found.excused else "final" if found.final else "held", found)


def _value(cell: Cell) -> object:
    if cell.standing and cell.status == "final":
        return Decimal(two_decimals(cell.standing.score))
    return cell.status

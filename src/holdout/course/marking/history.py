"""Each mark's history: who changed it, when, and from what."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from nbgrader.api import Grade
from sqlalchemy import Select, func, select
from sqlalchemy.orm import scoped_session

from holdout.course.gradebook.tables import HISTORY
from holdout.course.marking.entries import ELSEWHERE, Entry

_ALL = HISTORY.alias()
_LAST = select(func.max(_ALL.c.number)).where(_ALL.c.grade_id == Grade.id).correlate(Grade)
IS_LATEST = (HISTORY.c.grade_id == Grade.id) & (HISTORY.c.number == _LAST.scalar_subquery())


@dataclass(frozen=True)
class Event:
    marker: str
    time: datetime | None  # Formgrader keeps none.
    action: str
    before: Entry
    after: Entry
    fingerprint: str | None = None
    rubric: int = 0  # The number of the version that was in force.


def read_history(db: scoped_session, grade: str, present: Entry) -> list[Event]:
    """Oldest first. A change made elsewhere shows as a gap between two rows, and is filled in."""
    stored = _events(db, select(HISTORY).filter_by(grade_id=grade).order_by(HISTORY.c.number))
    events, last = [], Entry()
    for event in [*(event for _, event in stored), None]:
        found = event.before if event else present
        if found.facts != last.facts:
            events.append(Event(ELSEWHERE, None, "changed it", last, found))
        if event:
            events.append(event)
            last = event.after
    return events


def last_marked(db: scoped_session, marker: str, cells: Collection[str]) -> list[str]:
    """The cell and the id of the answer that this TA saved last, if there is one."""
    query = select(Grade.cell_id, Grade.id).join(HISTORY, HISTORY.c.grade_id == Grade.id)
    query = query.where(HISTORY.c.marker == marker, Grade.cell_id.in_(cells))
    return list(db.execute(query.order_by(HISTORY.c.time.desc()).limit(1)).first() or ())


def events_of(db: scoped_session, cell: str, act: str, only: str | None = None) -> dict[str, Event]:
    """What one act did to a question's answers, or to `only` that one, by grade."""
    grades = [only] if only else select(Grade.id).filter_by(cell_id=cell)
    query = select(HISTORY).filter_by(act=act).where(HISTORY.c.grade_id.in_(grades))
    return dict(_events(db, query))


def _events(db: scoped_session, query: Select) -> Iterator[tuple[str, Event]]:
    for row in db.execute(query).all():
        before, after = Entry.load(row.before), Entry.load(row.after)
        event = Event(row.marker, row.time, row.action, before, after, row.fingerprint, row.rubric)
        yield row.grade_id, event

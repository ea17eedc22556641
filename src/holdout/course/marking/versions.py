"""The stored versions of a rubric. They go by the cell's name, so they outlive a new release."""

from dataclasses import asdict, dataclass

from sqlalchemy import Select, select
from sqlalchemy.orm import scoped_session

from holdout.course.gradebook.acts import Act
from holdout.course.gradebook.tables import RUBRICS
from holdout.course.marking.questions import GradedCell
from holdout.course.marking.rubric import KEYS, Item, Rubric


@dataclass(frozen=True)
class Version:
    number: int  # 0 for the seeds.
    act: Act
    rubric: Rubric


def read_rubric(db: scoped_session, cell: GradedCell) -> Rubric:
    latest = latest_version(db, cell)
    return latest.rubric if latest else cell.seeds


def latest_version(db: scoped_session, cell: GradedCell) -> Version | None:
    return _first(db, _versions(cell))


def rubric_numbered(db: scoped_session, cell: GradedCell, number: int) -> Rubric:
    version = _first(db, _versions(cell).filter_by(number=number))
    return version.rubric if version else cell.seeds


def edit_of(db: scoped_session, cell: GradedCell, act: str) -> tuple[Rubric, Rubric] | None:
    """The rubric before and after that act, if it was an edit."""
    after = _first(db, _versions(cell).filter_by(act=act))
    if after is None or after.number == 0:
        return None
    return rubric_numbered(db, cell, after.number - 1), after.rubric


def keep_seeds(db: scoped_session, cell: GradedCell, act: Act) -> Version:
    """From now on, an edit of the mark scheme changes no item, and so no mark."""
    if latest := latest_version(db, cell):
        return latest
    return _store(db, cell, Version(0, act, cell.seeds))


def add_version(db: scoped_session, cell: GradedCell, act: Act, rubric: Rubric) -> None:
    _store(db, cell, Version(keep_seeds(db, cell, act).number + 1, act, rubric))


def _key(cell: GradedCell) -> dict[str, str]:
    return {"lab": cell.lab, "notebook": cell.notebook, "cell": cell.name}


def _versions(cell: GradedCell) -> Select:
    return select(RUBRICS).filter_by(**_key(cell)).order_by(RUBRICS.c.number.desc())


def _first(db: scoped_session, query: Select) -> Version | None:
    if row := db.execute(query.limit(1)).first():
        rubric = Rubric(tuple(map(_item, row.content)))
        return Version(row.number, Act(row.act, row.marker, row.time), rubric)
    return None


def _item(stored: dict) -> Item:
    """Version 0.2 put items on letters."""
    key = stored["key"].translate(str.maketrans("qwertyasdz", KEYS, "xv"))
    return Item(**stored | {"key": key})


def _store(db: scoped_session, cell: GradedCell, version: Version) -> Version:
    row = {"number": version.number, "content": list(map(asdict, version.rubric))}
    db.execute(RUBRICS.insert(), {**_key(cell), **version.act.columns, **row})
    return version

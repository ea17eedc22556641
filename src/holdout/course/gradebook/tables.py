"""Holdout's own tables, beside nbgrader's. They hold what each mark was given for, and by whom.

No foreign key leads to nbgrader's tables, so that it can still remove a student or a lab.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    DateTime,
    Float,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    inspect,
    select,
)
from sqlalchemy.orm import scoped_session
from sqlalchemy.schema import CreateTable

from holdout.errors import HoldoutError
from holdout.notebook.record import FORMAT

METADATA = MetaData()

STATE = Table(
    "holdout_state",
    METADATA,
    Column("key", String(200), primary_key=True),
    Column("value", JSON),
)

RUNS = Table(
    "holdout_run",
    METADATA,
    Column("notebook_id", String(32), primary_key=True),  # Of nbgrader's submitted_notebook.
    Column("work", String(64), nullable=False),  # The fingerprint of the files handed in.
    Column("lab", String(64), nullable=False),  # And of the lab that they were graded against.
    Column("limits", JSON),  # Those in force, if the work met one.
)

ANSWERS = Table(
    "holdout_answer",
    METADATA,
    Column("grade_id", String(32), primary_key=True),  # Of nbgrader's grade.
    Column("fingerprint", String(64), nullable=False),
    Column("text", Text, nullable=False),
    Column("out_of", Float, nullable=False),
    # Set where the hand mark was given for another answer. They are empty if it is not known.
    Column("marked_fingerprint", String(64)),
    Column("marked_text", Text),
    Column("marked_score", Float),
)


def _act() -> list[Column]:
    """Who did it, and when. The rows of one act are undone together."""
    return [
        Column("act", String(32), nullable=False),
        Column("marker", Text, nullable=False),
        Column("time", DateTime, nullable=False),  # In UTC.
    ]


# Rows are only added to these two, and the one with the highest number is in force.
HISTORY = Table(
    "holdout_history",
    METADATA,
    Column("grade_id", String(32), primary_key=True),
    Column("number", Integer, primary_key=True),
    *_act(),
    Column("action", String(32), nullable=False),
    Column("fingerprint", String(64)),  # Of the answer at that time.
    Column("rubric", Integer, nullable=False),  # And the number of the question's rubric.
    Column("before", JSON, nullable=False),
    Column("after", JSON, nullable=False),
    # These two repeat a part of `after`, for the markers' means.
    Column("mark", Float),
    Column("marked_by", Text, nullable=False),
)

RUBRICS = Table(
    "holdout_rubric",
    METADATA,
    Column("lab", String(128), primary_key=True),
    Column("notebook", String(128), primary_key=True),
    Column("cell", String(128), primary_key=True),
    Column("number", Integer, primary_key=True),
    *_act(),
    Column("content", JSON, nullable=False),
)

CONFIRMED_REPAIRS = Table(
    "holdout_confirmed_repair",
    METADATA,
    Column("key", String(64), primary_key=True),
    *_act(),
)

CLAIMS = Table(
    "holdout_claim",
    METADATA,
    Column("grade_id", String(32), primary_key=True),
    Column("page", String(32), nullable=False),  # The browser tab that will show this answer.
    Column("marker", Text, nullable=False),
    Column("until", DateTime, nullable=False),
)


def prepare(db: scoped_session) -> None:
    """Add the tables that are missing. `grounds` fills them for marks that are there already."""
    missing = METADATA.tables.keys() - inspect(db.connection()).get_table_names()
    stored = None if STATE.name in missing else read_state(db, "format")
    if stored and stored > FORMAT:
        raise HoldoutError(
            f"The gradebook is in format {stored}, and this Holdout reads up to {FORMAT}. "
            "Install the newer Holdout."
        )
    for name in sorted(missing):
        db.execute(CreateTable(METADATA.tables[name], if_not_exists=True))
    if stored != FORMAT:
        write_state(db, "format", FORMAT)
    db.commit()


def read_state(db: scoped_session, key: str) -> Any:
    return db.scalar(select(STATE.c.value).filter_by(key=key))


def write_state(db: scoped_session, key: str, value: object) -> None:
    if read_state(db, key) != value:
        db.execute(STATE.delete().filter_by(key=key))
        if value is not None:
            db.execute(STATE.insert().values(key=key, value=value))

"""Holdout's own tables, beside nbgrader's. They hold what each mark was given for, and by whom.

No foreign key leads to nbgrader's tables, so that it can still remove a student or a lab.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    DateTime,
    Float,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    inspect,
    select,
    text,
)
from sqlalchemy.orm import scoped_session
from sqlalchemy.schema import CreateColumn, CreateTable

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
    Column("outline", String(64)),  # The lab's fingerprint without its prose.
    Column("grader", String(64)),  # The grader's version. It is empty for stock nbgrader.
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
    Column("marked_basis", JSON),  # The automatic mark and the maximum, as the TA saw them.
    Column("added_later", Boolean),  # The student's copy of the lab did not have this question.
)

DOUBTS = Table(
    "holdout_doubt",
    METADATA,
    Column("key", String(64), primary_key=True),
    Column("notebook_id", String(32), nullable=False),
    Column("message", Text, nullable=False),
    Column("questions", JSON, nullable=False),  # For each, whether its full marks are in doubt too.
    Column("cell", String(128)),
)


def _of_a_student() -> list[Column]:
    return [Column(name, String(128), primary_key=True) for name in ("lab", "student")]


ENROLMENTS = Table(
    "holdout_enrolment",
    METADATA,
    *_of_a_student(),
    Column("content", JSON, nullable=False),
)

FAILURES = Table(
    "holdout_failure",
    METADATA,
    *_of_a_student(),
    Column("cause", Text, nullable=False),
)

FINDINGS = Table(
    "holdout_findings",
    METADATA,
    *_of_a_student(),
    Column("number", Integer, primary_key=True),  # In the order of grading.
    Column("content", JSON, nullable=False),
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

DECISIONS = Table(
    "holdout_decision",
    METADATA,
    Column("lab", String(128), primary_key=True),
    Column("kind", String(32), primary_key=True),
    Column("subject", String(300), primary_key=True),  # A student or a question.
    Column("content", JSON, nullable=False),
    *_act(),
)

CONFIRMED_DOUBTS = Table(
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

STAFF_NOTES = Table(
    "holdout_staff_note",
    METADATA,
    Column("grade_id", String(32), primary_key=True),
    Column("text", Text, nullable=False),
    Column("second_look", Text, nullable=False),  # Who asked for one, until it is settled.
)
SECOND_LOOKS = select(STAFF_NOTES.c.grade_id).where(STAFF_NOTES.c.second_look != "")

SHARES = Table(
    "holdout_share",
    METADATA,
    Column("kind", String(32), primary_key=True),
    Column("name", Text, primary_key=True),  # Of a question or a section.
    Column("marker", Text, nullable=False),
)

LINKS = Table(
    "holdout_link",
    METADATA,
    Column("digest", String(64), primary_key=True),
    Column("name", Text, nullable=False),
    Column("personal", Boolean, nullable=False),  # Or else it is from a start of the server.
    Column("made", DateTime, nullable=False),
    info={"outlasts_term": True},
)


def add_missing(connection: Connection) -> None:
    """Add the tables that an earlier format lacks."""
    missing = METADATA.tables.keys() - inspect(connection).get_table_names()
    for name in sorted(missing):
        connection.execute(CreateTable(METADATA.tables[name], if_not_exists=True))


def add_missing_columns(connection: Connection) -> None:
    for table in METADATA.sorted_tables:
        present = {each["name"] for each in inspect(connection).get_columns(table.name)}
        for column in (each for each in table.columns if each.name not in present):
            definition = CreateColumn(column).compile(connection)
            connection.execute(text(f"ALTER TABLE {table.name} ADD COLUMN {definition}"))


def take_turn(db: scoped_session) -> None:
    """No other transaction that does this can overlap the present one."""
    db.execute(STATE.update().filter_by(key="format").values(key="format"))


def read_state(db: scoped_session, key: str) -> Any:
    return db.scalar(select(STATE.c.value).filter_by(key=key))


def write_state(db: scoped_session, key: str, value: object) -> None:
    if read_state(db, key) != value:
        db.execute(STATE.delete().filter_by(key=key))
        if value is not None:
            db.execute(STATE.insert().values(key=key, value=value))

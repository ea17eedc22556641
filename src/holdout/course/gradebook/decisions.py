"""What the staff decided where the facts alone give no mark."""

from datetime import datetime
from typing import ClassVar, TypeVar

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import scoped_session

from holdout.course.gradebook.acts import Act
from holdout.course.gradebook.tables import DECISIONS


class Decision(msgspec.Struct, frozen=True):
    kind: ClassVar[str]


class Excusal(Decision, frozen=True):
    """Of a student, whatever an LMS says."""

    kind = "excusal"


class OnLateness(Decision, frozen=True):
    """For one hand-in of a student's, and not for their next."""

    kind = "lateness"
    hand_in: str
    time: datetime | None = None
    waived: bool = False


class OnNewExercise(Decision, frozen=True):
    """For all whose copy of the lab lacked a question."""

    kind = "new exercise"
    counts: bool


Kind = TypeVar("Kind", bound=Decision)


def read_decisions(db: scoped_session, lab: str, kind: type[Kind]) -> dict[str, Kind]:
    """By the student or the question that each is about."""
    rows = db.execute(select(DECISIONS).filter_by(lab=lab, kind=kind.kind))
    return {row.subject: msgspec.convert(row.content, kind) for row in rows}


def withdraw_decision(db: scoped_session, lab: str, kind: type[Decision], subject: str) -> None:
    db.execute(DECISIONS.delete().filter_by(lab=lab, kind=kind.kind, subject=subject))


def write_decision(
    db: scoped_session, lab: str, subject: str, decision: Decision, act: Act
) -> None:
    row = {"lab": lab, "kind": decision.kind, "subject": subject, **act.columns}
    db.execute(DECISIONS.insert(), row | {"content": msgspec.to_builtins(decision)})

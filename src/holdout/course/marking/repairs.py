"""The repairs that a TA has looked at. Each is confirmed for one hand-in, and not for the next."""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import scoped_session

from holdout.course.folders import Course
from holdout.course.gradebook.marks import Scorecard
from holdout.course.gradebook.tables import CONFIRMED_REPAIRS
from holdout.course.marking.acts import Act
from holdout.files import digest
from holdout.notebook.record import Repair


def repair_key(card: Scorecard, repair: Repair) -> str:
    facts = (card.id, card.run and card.run.work, repair.grade_id, repair.message)
    return digest({"": ascii(facts).encode()})


def read_confirmed(course: Course) -> set[str]:
    """Their keys."""
    with course.gradebook() as gradebook:
        return confirmed_in(gradebook.db)


def confirmed_in(db: scoped_session) -> set[str]:
    return set(db.scalars(select(CONFIRMED_REPAIRS.c.key)))


def confirm_repairs(db: scoped_session, act: Act, keys: Collection[str]) -> None:
    if new := keys and set(keys) - confirmed_in(db):
        db.execute(CONFIRMED_REPAIRS.insert(), [{"key": key, **act.columns} for key in new])


def unconfirm_repairs(db: scoped_session, act: str) -> None:
    db.execute(CONFIRMED_REPAIRS.delete().filter_by(act=act))

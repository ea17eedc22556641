"""Who may open the review server. A link's secret is stored only as its digest."""

import hashlib
import secrets
from dataclasses import dataclass

from sqlalchemy import Text, cast, func, select
from sqlalchemy.orm import scoped_session

from holdout.course.folders import Course
from holdout.course.gradebook.acts import now
from holdout.course.gradebook.provenance import storable
from holdout.course.gradebook.tables import DECISIONS, ENROLMENTS, LINKS
from holdout.course.marking.entries import ELSEWHERE
from holdout.course.upkeep.backups import back_up
from holdout.course.upkeep.git import guard_gradebook
from holdout.errors import HoldoutError

_LONGEST_NAME = 60
_STARTS_KEPT = 5  # So that a page which is open outlasts a restart of the server.


@dataclass(frozen=True)
class Member:
    name: str
    personal: bool  # Otherwise they have only the links that `holdout review` printed for them.


class Staff:
    """Reads anew at each call, so that a link which is withdrawn stops working at once."""

    def __init__(self, course: Course) -> None:
        self._course, self._gradebook = course, course.gradebook()
        self._db, self.close = self._gradebook.db, self._gradebook.close

    def members(self) -> list[Member]:
        with self._db():
            return read_members(self._db)

    def owner_of(self, secret: str) -> str | None:
        with self._db():
            return self._db.scalar(select(LINKS.c.name).filter_by(digest=_digest(secret)))

    def enrolment_stamp(self, lab: str) -> object:
        """Changes with the lab's groups, and with who is excused."""
        enrolled = select(ENROLMENTS.c.student, cast(ENROLMENTS.c.content, Text))
        decided = select(DECISIONS.c.subject, DECISIONS.c.kind)
        with self._db():
            return [set(self._db.execute(each.filter_by(lab=lab))) for each in (enrolled, decided)]

    def add_link(self, name: str, *, personal: bool) -> str:
        """Returns its secret. A personal link takes the place of their earlier one."""
        guard_gradebook(self._course.directory.db_url)
        row = {"name": self.spelt(name), "personal": personal}
        secret = secrets.token_hex(24)
        with self._db():
            earlier = select(LINKS.c.digest).filter_by(**row).order_by(LINKS.c.made.desc())
            old = self._db.scalars(earlier).all()[0 if personal else _STARTS_KEPT - 1 :]
            self._db.execute(LINKS.delete().where(LINKS.c.digest.in_(old)))
            self._db.execute(LINKS.insert(), {**row, "digest": _digest(secret), "made": now()})
            self._db.commit()
        if personal:
            back_up(self._course)
        return secret

    def withdraw(self, name: str) -> None:
        name = self.spelt(name)
        with self._db():
            if not self._db.execute(LINKS.delete().filter_by(name=name)).rowcount:
                raise HoldoutError(f"{name} has no link. `holdout staff list` shows who has one.")
            self._db.commit()
        back_up(self._course)

    def spelt(self, typed: str) -> str:
        """The name as it is stored, whatever its case and spacing."""
        name = " ".join(storable(typed).split())
        if not 0 < len(name) <= _LONGEST_NAME or name.casefold() == ELSEWHERE.casefold():
            raise HoldoutError(
                f"A name has 1 to {_LONGEST_NAME} characters, and is not {ELSEWHERE}."
            )
        known = (member.name for member in self.members())
        return next((each for each in known if each.casefold() == name.casefold()), name)


def read_members(db: scoped_session) -> list[Member]:
    personal = func.count().filter(LINKS.c.personal)
    query = select(LINKS.c.name, personal).group_by(LINKS.c.name).order_by(LINKS.c.name)
    return [Member(name, bool(links)) for name, links in db.execute(query)]


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

"""Shares a question's waiting answers among the pages that have it open.

A claim only steers the others away. What keeps a mark from being overwritten is its version.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby

from sqlalchemy import select

from holdout.course.gradebook.acts import now
from holdout.course.gradebook.tables import CLAIMS
from holdout.course.marking.book import MarkBook

LEASE = timedelta(minutes=3)  # A browser may wake a hidden tab only once a minute.


@dataclass(frozen=True)
class ClaimRequest:
    page: str
    marker: str
    keep: Sequence[str] = ()  # Those that it shows, has ready or is saving.
    after: str = ""  # Where to look for more.
    more: int = 0
    skip: Collection[str] = ()  # Those that the TA has passed.


def claim(
    book: MarkBook, request: ClaimRequest, waiting: Sequence[str], owners: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """Within `book.alone`. Returns the page's answers in order, and who has each of the others.

    `owners` has the TA to whom an answer is given. A TA's own share comes first.
    """
    book.db.execute(
        CLAIMS.delete().where((CLAIMS.c.until < now()) | (CLAIMS.c.page == request.page))
    )
    claimed = dict(book.db.execute(select(CLAIMS.c.grade_id, CLAIMS.c.marker)).all())
    # A TA's claims on another page, which may have crashed, come last but keep nothing from them.
    holders = {a: who for a, who in [*claimed.items(), *owners.items()] if who != request.marker}
    taken = {answer: holders[answer] for answer in waiting if answer in holders}
    free = set(waiting) - taken.keys()
    own = [answer for answer in dict.fromkeys(request.keep) if answer in free]
    held = claimed.keys() & set(waiting)
    after = request.after if request.keep or not held else _far_from(held, waiting)
    ring = sorted(
        free.difference(own, request.skip), key=lambda a: (a not in owners, a in held, a < after, a)
    )
    own += ring[: request.more]
    if own:
        row = {"page": request.page, "marker": request.marker, "until": now() + LEASE}
        book.db.execute(CLAIMS.delete().where(CLAIMS.c.grade_id.in_(own)))
        book.db.execute(CLAIMS.insert(), [{"grade_id": answer, **row} for answer in own])
    return own, taken


def release_claims(book: MarkBook, page: str) -> None:
    with book.alone():
        book.db.execute(CLAIMS.delete().filter_by(page=page))


def _far_from(taken: set[str], waiting: Sequence[str]) -> str:
    """The middle of the longest free stretch, so that each TA's own answers lie side by side."""
    first = min(taken)
    ring = sorted(waiting, key=lambda answer: (answer < first, answer))
    stretches = [list(run) for held, run in groupby(ring, taken.__contains__) if not held]
    longest = max(stretches, key=len, default=[""])
    return longest[len(longest) // 2]

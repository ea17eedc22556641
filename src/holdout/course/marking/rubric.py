"""A question's rubric: comments with points, each on a key."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

KEYS = "1234567890"  # With Alt.


@dataclass(frozen=True)
class Item:
    id: str
    points: float  # Never negative.
    deducts: bool = False
    comment: str = ""  # For students.
    criterion: str = ""  # The mark scheme's words, which are for staff alone.
    key: str = ""
    if_missing: str = ""  # For students who did not get it.

    @property
    def gains(self) -> bool:
        return bool(self.points) and not self.deducts


@dataclass(frozen=True)
class Rubric:
    items: tuple[Item, ...] = ()

    @classmethod
    def of(cls, items: Iterable[Item]) -> "Rubric":
        rubric = cls()
        for item in items:
            rubric = rubric.changed(item.id, item)
        return rubric

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def find(self, item_id: str) -> Item | None:
        return next((item for item in self if item.id == item_id), None)

    def chosen(self, ids: Collection[str]) -> list[Item]:
        return [item for item in self if item.id in ids]

    def changed(self, item_id: str, new: Item | None) -> "Rubric":
        """With that item added, replaced or, for None, removed. The others keep their keys."""
        others = [item for item in self if item.id != item_id]
        if new is None:
            return Rubric(tuple(others))
        free = [key for key in KEYS if all(item.key != key for item in others)]
        new = new if new.key in free else replace(new, key=next(iter(free), ""))
        if self.find(item_id):
            return Rubric(tuple(new if item.id == item_id else item for item in self))
        return Rubric((*others, new))

    def ordered_as(self, other: "Rubric") -> "Rubric":
        places = {item.id: place for place, item in enumerate(other)}
        return Rubric(tuple(sorted(self, key=lambda item: places.get(item.id, len(places)))))


def total(items: list[Item], plain: float | None, out_of: float) -> float | None:
    """Items count from a `plain` mark if there is one. Deductions alone count from full marks."""
    if plain is None and not items:
        return None
    if plain is None:
        gains = any(item.gains for item in items)
        plain = out_of if not gains and any(item.deducts for item in items) else 0
    mark = plain + sum(-item.points if item.deducts else item.points for item in items)
    return float(min(max(round(mark, 9), 0), out_of))

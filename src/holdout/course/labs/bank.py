"""A lab's answer bank: right and wrong answers that its tests must tell apart."""

import tomllib
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from holdout.course.folders import Course
from holdout.errors import HoldoutError

_Text = Annotated[str, msgspec.Meta(min_length=1)]
_Points = Annotated[float, msgspec.Meta(ge=0)]
Entry = TypeVar("Entry")


class BankAnswer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    cell: str  # The grade_id of the answer cell.
    name: _Text
    code: str
    hint: _Text | None = None  # Part of the message that a wrong answer must get.
    hidden: bool = False  # Only the hidden tests can catch it.
    typical: bool = False  # A student of the demo class hands it in.
    slow: bool = False  # Only a thorough check tries it.
    earns: _Points | None = None  # What a wrong answer gets in its own exercise.
    points: float | None = None  # What the notebook earns with it.
    given: dict[str, str] = {}  # Other code for earlier answer cells.

    def __post_init__(self) -> None:
        if self.right and (self.hidden or self.typical or self.earns is not None):
            raise ValueError("`hidden`, `typical` and `earns` need a `hint`")

    @property
    def right(self) -> bool:
        return self.hint is None

    @property
    def cells(self) -> dict[str, str]:
        return {**self.given, self.cell: self.code}

    def __str__(self) -> str:
        return f'The {"right" if self.right else "wrong"} answer "{self.name}"'


def read_bank(course: Course, lab: str) -> list[BankAnswer]:
    path = course.root / "staff" / "bank" / f"{lab}.toml"
    return read_toml(path, BankAnswer, "cell") if path.exists() else []


def read_toml(path: Path, kind: type[Entry], heading: str) -> list[Entry]:
    """The entries of all its `[[tables]]`. Each gets its table's name as the field `heading`."""
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise HoldoutError(f"{path} is not TOML in UTF-8: {error}") from error
    found = []
    for name, entries in tables.items():
        place = f"{name}, which must be written [[{name}]]"
        try:
            for number, entry in enumerate(msgspec.convert(entries, list[dict]), 1):
                place = f"{name}, entry {number}"
                found.append(msgspec.convert(entry | {heading: name}, kind))
        except msgspec.ValidationError as error:
            problem, _, field = str(error).partition(" - at `$.")
            place += field and f", {field.rstrip('`')}"
            raise HoldoutError(f"{path}, {place}: {problem.replace(' | null', '')}") from error
    return found

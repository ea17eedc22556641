"""A lab's answer bank: right and wrong answers that its tests must tell apart."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from holdout.course.folders import Course
from holdout.errors import HoldoutError

_TEXT = {"type": "string", "minLength": 1}
_ENTRY = {
    "type": "object",
    "properties": {
        "name": _TEXT,
        "code": {"type": "string"},
        "hint": _TEXT,
        "hidden": {"type": "boolean"},
        "typical": {"type": "boolean"},
        "slow": {"type": "boolean"},
        "earns": {"type": "number", "minimum": 0},
        "points": {"type": "number"},
        "given": {"type": "object", "additionalProperties": {"type": "string"}},
    },
    "required": ["name", "code"],
    "dependentRequired": {"hidden": ["hint"], "typical": ["hint"], "earns": ["hint"]},
    "additionalProperties": False,
}
_BANK = {"additionalProperties": {"type": "array", "items": _ENTRY}}


@dataclass(frozen=True)
class BankAnswer:
    cell: str  # The grade_id of the answer cell.
    name: str
    code: str
    hint: str | None = None  # Part of the message that a wrong answer must get.
    hidden: bool = False  # Only the hidden tests can catch it.
    typical: bool = False  # A student of the demo class hands it in.
    slow: bool = False  # Only a thorough check tries it.
    earns: float | None = None  # What a wrong answer gets in its own exercise.
    points: float | None = None  # What the notebook earns with it.
    given: dict[str, str] = field(default_factory=dict)  # Other code for earlier answer cells.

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
    tables = read_toml(path, _BANK) if path.exists() else {}
    return [BankAnswer(cell, **entry) for cell, entries in tables.items() for entry in entries]


def read_toml(path: Path, schema: dict) -> dict:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise HoldoutError(f"{path} is not TOML in UTF-8: {error}") from error
    if mistake := best_match(Draft202012Validator(schema).iter_errors(tables)):
        place = (f"entry {part + 1}" if isinstance(part, int) else part for part in mistake.path)
        raise HoldoutError(f"{path}, {', '.join(place)}: {mistake.message}")
    return tables

"""Lets the judge's stand-ins compare equal to the classes and functions that they stand for.

A student's process may claim any name, so a stand-in never becomes the thing that it names.
"""

import sys
from typing import Any

from holdout.runner.protocol.objects import Name, name_of

# Real values of these cross as data, so whatever claims to be one is an impostor.
_DATA = {name_of(kind) for kind in (bool, int, float, str, bytes, list, tuple, set, dict)}


class StandIn(type):
    """A class that stands for one in the student's process."""

    _holdout_name: Name

    def __eq__(cls, other: object) -> bool:
        name = cls._holdout_name
        return cls is other or (name == name_of(other) and name not in _DATA)

    def __hash__(cls) -> int:
        return id(cls) if (real := loaded(cls._holdout_name)) is None else object.__hash__(real)


def stand_in(name: Name, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
    module, qualified = name
    last = qualified.rpartition(".")[2][:100]
    described = {"__module__": module, "__qualname__": qualified, "_holdout_name": name}
    return StandIn(last if last.isidentifier() else "object", bases, members | described)


def loaded(name: Name) -> Any:
    """What has that name in the judge, if anything. It imports nothing."""
    module = sys.modules.get(name[0]) if name[0] != "__main__" else None
    return vars(module).get(name[1]) if module and name[1] else module


def checked(name: Any) -> Name:
    module, qualified = name
    if type(module) is not str or type(qualified) is not str:
        raise TypeError("not a name")
    return module, qualified

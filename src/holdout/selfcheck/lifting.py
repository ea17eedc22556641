"""Finds the code of a test cell that belongs in the lab's tests.py. Releasing uses this too."""

import ast
import re
from typing import Any

_LIFTED = re.compile(r"^(@t\.(self_check|shared)\b|\w+(:.*)? = t\.shared\()", re.MULTILINE)


def lifted(cell: str) -> dict[str, str]:
    """The text of each self-check, and of each function and constant that is marked as shared."""
    found, lines = {}, cell.split("\n")
    for statement in ast.parse(cell).body if _LIFTED.search(cell) else ():
        start = min(each.lineno for each in [statement, *getattr(statement, "decorator_list", ())])
        text = "\n".join(lines[start - 1 : statement.end_lineno])
        if _LIFTED.search(text):
            target: Any = getattr(statement, "targets", [getattr(statement, "target", None)])[0]
            found[getattr(statement, "name", None) or target.id] = text
    return found

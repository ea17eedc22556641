"""What each student wrote, so that blank and identical answers can be marked together."""

import hashlib
from pathlib import Path

from nbformat import NotebookNode
from nbgrader import utils

from holdout.errors import HoldoutError
from holdout.pages.master import Master
from holdout.pages.notebooks import as_typed, grade_id, read_notebook

BLANK = "blank"


def added_after(cells: list[NotebookNode], index: int, master: Master) -> list[int]:
    """The cells that the student put in just below a cell, where an answer often goes on."""
    end = index + 1
    while end < len(cells) and not grade_id(cells[end]) and cells[end].source not in master.sources:
        end += 1
    return list(range(index + 1, end))


class Fingerprints:
    """Equal answers have equal fingerprints. A notebook is read again only after it changes."""

    def __init__(self) -> None:
        self._known: dict[Path, tuple[int, dict[str | None, str]]] = {}

    def of(self, path: Path, master: Master) -> dict[str | None, str]:
        """By the id of each answer cell. Empty if the notebook is missing or unreadable."""
        try:
            changed = path.stat().st_mtime_ns
            if path not in self._known or self._known[path][0] != changed:
                cells = read_notebook(path).cells
                answers = [n for n, cell in enumerate(cells) if utils.is_solution(cell)]
                found = {grade_id(cells[n]): _fingerprint(cells, n, master) for n in answers}
                self._known[path] = changed, found
        except (OSError, HoldoutError):
            return {}
        return self._known[path][1]


def _fingerprint(cells: list[NotebookNode], index: int, master: Master) -> str:
    text = "\n".join(
        as_typed(cells[n]) for n in [index, *added_after(cells, index, master)]
    ).strip()
    if cells[index].cell_type == "markdown":
        text = " ".join(text.split())
    if text in ("", master.blank):
        return BLANK
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:16]

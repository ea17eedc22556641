"""Reading notebooks that nbgrader has already validated."""

from pathlib import Path

import nbformat.reader
from nbformat import NotebookNode

from holdout.errors import HoldoutError
from holdout.record import notes


def read_notebook(path: Path) -> NotebookNode:
    """Validating it again would take longer than writing its page."""
    try:
        return nbformat.convert(nbformat.reader.reads(path.read_text("utf-8-sig")), 4)
    except (ValueError, nbformat.ValidationError) as error:
        raise HoldoutError(f"{path} cannot be read as a notebook. {error}") from error


def as_typed(cell: NotebookNode) -> str:
    """A cell's text from before it was cleaned for Formgrader. These pages show markup as text."""
    return notes(cell).get("typed", cell.source)


def grade_id(cell: NotebookNode) -> str | None:
    return cell.metadata.get("nbgrader", {}).get("grade_id")

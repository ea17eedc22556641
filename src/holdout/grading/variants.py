"""Labs whose data has variants: trying each of them, and holding work on someone else's."""

import copy
from collections.abc import Iterable

from nbformat import NotebookNode

from holdout.notebook.cells import Cells, grade_id, is_test
from holdout.notebook.code import read_code
from holdout.notebook.record import Doubt, add_doubt
from holdout.selfcheck.variants import ID_USED, an_id_for, plain_id


def picking_cell(cells: Cells) -> int:
    """The first that sets `student_id`, or else one past the last."""
    sets = (c.cell_type == "code" and "student_id" in read_code(c.source).defines for c in cells)
    return next((index for index, found in enumerate(sets) if found), len(cells))


def on_variant(cells: Cells, variant: int, variants: int) -> list[NotebookNode]:
    """The first code cell, and all from the one that sets `student_id`."""
    at = picking_cell(cells)
    setup = [cell for cell in cells[:at] if cell.cell_type == "code"][:1]
    picked = copy.deepcopy(cells[at])
    picked.source += f"\nstudent_id = {an_id_for(variant, variants)!r}"
    return [*setup, picked, *cells[at + 1 :]]


def doubt_other_variants(notebook: NotebookNode, known: Iterable[str]) -> None:
    """`known` are the ids and email addresses of those whose work it is."""
    theirs = {plain_id(form) for each in known for form in (each, each.partition("@")[0])}
    others: dict[str, list[str]] = {}
    for test in filter(is_test, notebook.cells) if theirs else ():
        for output in test.get("outputs", []):
            if (used := output.get("data", {}).get(ID_USED)) and plain_id(used) not in theirs:
                others.setdefault(str(used)[:80], []).append(grade_id(test))
    for used, tests in others.items():
        message = (
            f"The work is on the data that student_id = {used!r} picks, "
            "and that is not an id or email address of this student's."
        )
        add_doubt(notebook, Doubt(message, list(dict.fromkeys(tests)), even_if_right=True))

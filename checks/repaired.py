"""Repairs a notebook, checks what must hold of every result, and marks the small lab."""

import contextlib
import io

import courses
from courses import by_id
from damage import Lab, saved
from nbformat.validator import iter_validate
from nbgrader.utils import is_locked

from holdout.repair import rebuild

LAB = Lab(courses.small_lab())
FULL = {"double-test": 2, "total-test": 3}


def repaired(notebook, lab=LAB, **options):
    result = rebuild({"lab.ipynb": saved(notebook)}, {"lab": lab.master}, **options).notebooks[
        "lab"
    ]
    cells, masters = result.notebook.cells, by_id(lab.master)
    assert not list(iter_validate(result.notebook))
    assert len({cell.id for cell in cells}) == len(cells)
    assert result.notebook.metadata == lab.master.metadata
    marked = [cell.metadata.nbgrader.grade_id for cell in cells if cell.metadata]
    assert sorted(marked) == sorted(masters)
    for name, cell in by_id(result.notebook).items():
        assert (cell.cell_type, cell.metadata) == (masters[name].cell_type, masters[name].metadata)
        assert not is_locked(cell) or cell.source == masters[name].source
    return result


def earned(notebook):
    """Each test's points, from running the cells in this process and carrying on after errors."""
    names, points = {"open": lambda path: io.StringIO({"data/numbers.txt": "1\n2\n39\n"}[path])}, {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            passed, marks = False, cell.metadata.get("nbgrader", {})
            with contextlib.suppress(Exception):
                exec(cell.source, names)
                passed = True
            if marks.get("grade"):
                points[marks["grade_id"]] = marks["points"] * passed
    return points

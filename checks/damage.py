"""Notebooks as they are handed in: solved or untouched, then damaged as people do."""

import copy
import itertools
import json
import re

import nbformat
from courses import KERNEL
from nbformat.v4 import new_notebook
from nbgrader.preprocessors import ClearHiddenTests, ClearSolutions, ComputeChecksums, LockCells
from nbgrader.utils import is_locked, is_solution

SCRATCH = "print('scratch')"
_ids = (f"c0ffee{number:x}" for number in itertools.count())


class Lab:
    """A source notebook in the forms that nbgrader's own preprocessors make of it."""

    def __init__(self, cells, stub="# TODO: your code here"):
        source = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
        clear = ClearSolutions(code_stub={"python": stub})
        self.master = _through(source, LockCells(), clear, ComputeChecksums())
        self.released = _through(self.master, ClearHiddenTests(), ComputeChecksums())
        self.answers = {
            cell.id: re.sub(r"(?m)^.*### (BEGIN|END) SOLUTION\n?", "", cell.source).rstrip()
            for cell in cells
            if is_solution(cell)
        }

    def handed_in(self, answers=None):
        """The solved notebook; with `{}`, the untouched one."""
        notebook = copy.deepcopy(self.released)
        for cell in notebook.cells:
            cell.source = (self.answers if answers is None else answers).get(cell.id, cell.source)
        return notebook


def _through(notebook, *preprocessors):
    notebook = copy.deepcopy(notebook)
    for preprocessor in preprocessors:
        notebook, _ = preprocessor.preprocess(notebook, {})
    return notebook


def saved(notebook):
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode()


def new_cell(source, kind="code"):
    return nbformat.from_dict(
        {"cell_type": kind, "id": next(_ids), "metadata": {}, "source": source}
        | ({"outputs": [], "execution_count": None} if kind == "code" else {})
    )


def twin(cell, source=None):
    """What Jupyter makes on a paste or a split: a new id, and the same metadata."""
    made = copy.deepcopy(cell)
    made.id, made.source = next(_ids), cell.source if source is None else source
    return made


def index(cells, cell_id):
    return next(at for at, cell in enumerate(cells) if cell.id == cell_id)


def strip(cells):
    cells[:] = [new_cell(cell.source, cell.cell_type) for cell in cells]


def retype(cell):
    kind = "markdown" if cell.cell_type == "code" else "code"
    return nbformat.from_dict(
        new_cell(cell.source, kind) | {"id": cell.id, "metadata": cell.metadata}
    )


# Each kind of damage takes the cells, the index of a whole one, the lab and a generator.
# A written answer's place is all that marks it once its metadata is gone, so it stays near it.


def copied(cells, at, lab, random):
    cells.insert(random.choice([at, at + 1, random.randint(0, len(cells))]), twin(cells[at]))


def deleted(cells, at, lab, random):
    if is_locked(cells[at]):
        del cells[at]


def moved(cells, at, lab, random):
    if cells[at].cell_type == "code" or is_locked(cells[at]):
        cell = cells.pop(at)
        cells.insert(random.choice([max(0, at - 1), at + 1, random.randint(0, len(cells))]), cell)


def split(cells, at, lab, random):
    lines = cells[at].source.split("\n")
    if len(lines) > 1:
        cut = random.randrange(1, len(lines))
        halves = ["\n".join(part).strip("\n") for part in (lines[:cut], lines[cut:])]
        cells[at : at + 1] = [twin(cells[at], half) for half in halves]


def merged(cells, at, lab, random):
    pair = cells[at : at + 2]
    if len(pair) == 2 and pair[1].id in {cell.id for cell in lab.master.cells}:
        cells[at : at + 2] = [twin(random.choice(pair), "\n\n".join(c.source for c in pair))]


def changed_in_type(cells, at, lab, random):
    cells[at] = twin(retype(cells[at]))


def typed_in_a_new_cell(cells, at, lab, random):
    cell = cells[at]
    stub = lab.master.cells[index(lab.master.cells, cell.id)]
    if is_solution(cell) and cell.source != stub.source:
        cells[at] = twin(stub)
        cells.insert(at + random.randint(0, 1), new_cell(cell.source, cell.cell_type))


def edited(cells, at, lab, random):
    if is_locked(cells[at]) and cells[at].cell_type == "code":
        lines = cells[at].source.split("\n")
        lines.insert(random.choice([0, len(lines)]), SCRATCH)
        cells[at] = twin(cells[at], "\n".join(lines))


def scratch_added(cells, at, lab, random):
    cells.insert(at, new_cell(SCRATCH))


def saved_on_windows(cells, at, lab, random):
    cells[at] = twin(cells[at], cells[at].source.replace("\n", "\r\n") + "\r\n")


KINDS = [
    *(copied, deleted, moved, split, merged, changed_in_type),
    *(typed_in_a_new_cell, edited, scratch_added, saved_on_windows),
]


def at_random(notebook, lab, random, times):
    """Damage `times` cells, and perhaps strip all metadata. Returns what was done."""
    cells, done = notebook.cells, []
    for cell_id in random.sample([cell.id for cell in cells], times):
        if any(cell.id == cell_id for cell in cells):
            kind = random.choice(KINDS)
            kind(cells, index(cells, cell_id), lab, random)
            done.append(f"{cell_id} {kind.__name__}")
    if random.random() < 0.4:
        strip(cells)
        done.append("stripped")
    return done

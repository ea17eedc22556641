"""Runs a lab's solution, and stores the values that its tests compare answers with."""

import copy
import itertools
import json
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from holdout.course import (
    EXPECTED,
    SELF_CHECKS,
    Course,
    Lab,
    Update,
    copy_self_checks,
    count_variants,
    courses_share,
    expected_file,
    private_files,
    read_expected,
    source_cells,
    stores_values,
    trial_release,
    update_release,
)
from holdout.errors import HoldoutError
from holdout.files import digest, replace_file
from holdout.grading.backends.versions import installed_version
from holdout.grading.task import make_task
from holdout.grading.trial_run import run_versions
from holdout.grading.variants import on_variant, picking_cell
from holdout.notebook.cells import first_error, grade_id, is_test, label
from holdout.notebook.illustrations import is_illustration
from holdout.notebook.record import add_notes, notes

_FORMAT = 2  # Of what the kit stores.
_RECORDED = "application/vnd.holdout.expected+json"
_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy", "statsmodels")


class FalseClaims(HoldoutError):
    def __init__(self, lab: str, claims: dict[int | None, list[str]]) -> None:
        self.variants = set(claims)  # None stands for the data that all students share.
        lines = (
            f"\n  {'' if variant is None else f'Variant {variant}: '}{text}"
            for variant, texts in claims.items()
            for text in texts
        )
        super().__init__(f"These claims of {lab} are false of its data:{''.join(lines)}")


def release_lab(course: Course, lab: str, **options: Any) -> Update | None:
    """`update_release`, with the solution's values brought up to date first."""
    with course.changing(lab):
        stored = store_expected(course, lab)
        return update_release(course, lab, **options) or (Update({}, None, []) if stored else None)


def is_stored(course: Course, lab: str) -> bool:
    """Whether the stored values are those of the lab's present code and data."""
    return read_expected(course, lab).get("of") == _inputs(course, lab)


def store_expected(course: Course, lab: str) -> bool:
    """The solution runs only after a change to its code, data or libraries. Tells if values did."""
    old, path, inputs = read_expected(course, lab), expected_file(course, lab), _inputs(course, lab)
    if inputs is None:
        # The released tests still need the values while the source is away or cannot be read.
        notebooks = list(course.folder("source", lab).glob("[!.]*.ipynb"))
        if unused := bool(old) and 0 < len(notebooks) == len(source_cells(course, lab)):
            path.unlink()
        return unused
    versions = {name: installed_version(name) for name in _LIBRARIES}
    # Where other versions give the same values, that is noted here, and no tracked file changes.
    note, noted = course.state / f"expected-{lab}.json", json.dumps([old, versions]).encode()
    if old.get("of") == inputs and (
        old["versions"] == versions or (note.exists() and note.read_bytes() == noted)
    ):
        return False
    values = _solutions_values(course, lab)
    same = _agree(values, {side: old.get(side) for side in values})
    if same and old.get("of") == inputs:
        replace_file(note, noted)
        return False
    stored = {**(old if same else values), "of": inputs, "versions": versions}
    entries = (f"{json.dumps(key)}: {_one_a_line(value)}" for key, value in sorted(stored.items()))
    replace_file(path, ("{\n" + ",\n".join(entries) + "\n}\n").encode())
    copy_self_checks(course, lab)
    return not same


def _one_a_line(value: Any) -> str:
    if not isinstance(value, dict):
        return json.dumps(value)
    lines = (f"\n {json.dumps(key)}: {json.dumps(each)}" for key, each in value.items())
    return "{" + ",".join(lines) + "\n}"


def _agree(new: Any, old: Any) -> bool:
    """But for floating-point noise, which would have all work graded again."""
    if type(new) is not type(old):
        return False
    if isinstance(new, dict):
        return _agree(list(new), list(old)) and _agree(list(new.values()), list(old.values()))
    if isinstance(new, list):
        return len(new) == len(old) and all(map(_agree, new, old))
    return repr(new) == repr(old) or (type(new) is float and math.isclose(new, old, rel_tol=1e-11))


def _inputs(course: Course, lab: str) -> str | None:
    """A digest of all that the values depend on, or None for a lab that stores none."""
    cells = source_cells(course, lab)
    if not any(is_test(c) and stores_values(c) for each in cells.values() for c in each):
        return None
    texts = [[cell.source for cell in each if not is_illustration(cell)] for each in cells.values()]
    files = course.files(course.folder("source", lab), "*.ipynb") | private_files(course, lab)
    files[SELF_CHECKS] = courses_share(course, lab) or b""
    return digest({**files, "": json.dumps([_FORMAT, texts]).encode()})


def _solutions_values(course: Course, name: str) -> dict[str, dict[str, Any]]:
    with trial_release(course, name) as trial:
        lab = trial.lab()
    asking = {EXPECTED: b'{"private": {"": {}}}'}
    lab = replace(lab, files=lab.files | asking, for_tests=lab.for_tests | {EXPECTED})
    task = replace(make_task(course, lab), shares_calls=False)
    values: dict[str, dict[str, Any]] = {"private": {}, "public": {}}
    false: dict[int | None, list[str]] = {}
    for notebook, solution in task.solutions.items():
        runs = dict(_runs(lab, notebook, solution, count_variants(course, name)))
        ran = run_versions(course, task, notebook, list(runs.values())) if runs else []
        for variant, each in zip(runs, ran, strict=True):
            for side, key, entry in _recorded(name, notebook, each):
                if side not in values:
                    false.setdefault(variant, []).append(key)
                elif variant is None and values[side].setdefault(key, entry) != entry:
                    raise HoldoutError(f"{name} stores two values as {key!r}. Rename one.")
                elif variant is not None:
                    listed = values[side].setdefault(key, [])
                    if not isinstance(listed, list) or len(listed) != variant:
                        raise HoldoutError(f"{name} must store {key!r} once for each variant.")
                    listed.append(entry)
    if false:
        raise FalseClaims(name, false)
    return values


def _runs(
    lab: Lab, name: str, solution: NotebookNode, variants: int
) -> Iterator[tuple[int | None, NotebookNode]]:
    """The cells above `student_id` run once. The others, with the first, run for each variant."""
    cells = []
    for index, cell in enumerate(copy.deepcopy(solution.cells)):
        if cell.cell_type == "code" and not is_illustration(cell):
            needed = stores_values(cell) or not is_test(cell)
            cells.append(
                cell if needed else new_code_cell(lab.visible_imports[name][grade_id(cell)])
            )
            add_notes(cells[-1], label=label(cell, index))

    def notebook(run: list[NotebookNode]) -> NotebookNode:
        kept = itertools.dropwhile(lambda cell: not stores_values(cell), reversed(run))
        return NotebookNode(solution, cells=list(kept)[::-1])

    at = picking_cell(cells) if variants else len(cells)
    if (common := notebook(cells[:at])).cells:
        yield None, common
    for variant in range(variants) if any(map(stores_values, cells[at:])) else ():
        yield variant, notebook(on_variant(cells, variant, variants))


def _recorded(lab: str, name: str, ran: NotebookNode) -> Iterator[tuple[str, str, Any]]:
    for cell in ran.cells:
        error = first_error(cell)
        if error and "raises-exception" not in cell.metadata.get("tags", []):
            raise HoldoutError(
                f"The solution of {lab} must run, since the release stores its values. It stops "
                f"in {name}.ipynb, {notes(cell)['label']}: {error.ename}: {error.evalue}"
            )
        for output in cell.get("outputs", []) if is_test(cell) else ():
            if found := output.get("data", {}).get(_RECORDED):
                yield found["side"], found["key"], json.loads(found["entry"])

"""Moves a student's answers into a corrected release of the lab."""

import hashlib
import itertools
import json
from pathlib import Path
from typing import Any

from holdout.selfcheck.files import _LAB_FOLDER
from holdout.selfcheck.messages import NotRight, require


def take_answers(old: str | Path, new: str | Path | None = None) -> None:
    """Write a copy of the `new` notebook with the answers of the `old` one. Neither changes.

    Without `new`, it is the one other version of that notebook in the lab's folder.
    """
    theirs = _read_notebook(old)
    path = Path(new) if new else _new_version(Path(old), theirs)
    notebook = _read_notebook(path)
    answers = {_grade_id(cell): cell for cell in notebook["cells"] if _is_answer(cell)}
    written = [cell for cell in theirs["cells"] if _is_answer(cell) and not _is_stub(cell)]
    require(written, f"{old} holds no answers.", "save it, and name it first.")
    changed, gone = [], []
    for cell in written:
        target = answers.get(name := _grade_id(cell))
        if not target or target["cell_type"] != cell["cell_type"]:
            gone.append(name)
            continue
        if _marking_of(cell).get("checksum") != _marking_of(target).get("checksum"):
            changed.append(name)
        target |= {key: cell[key] for key in ("source", "attachments") if key in cell}
    notebook["cells"] = _with_own_cells(notebook["cells"], theirs["cells"])
    names = (f"{path.stem}-with-answers{f'-{n}' * (n > 1)}.ipynb" for n in itertools.count(1))
    result = next(path.with_name(name) for name in names if not path.with_name(name).exists())
    result.write_text(json.dumps(notebook, indent=1), encoding="utf-8")
    print(f"Open {result.name}, run all of its cells, and hand that file in.")
    if changed:
        print(f"These answer cells have changed, so compare yours with the new ones: {changed}")
    if gone:
        print(f"These answers have no place in the new lab, and are only in {old}: {gone}")


def _read_notebook(path: str | Path) -> dict[str, Any]:
    try:
        notebook = json.loads(Path(path).read_bytes())
        return notebook | {"cells": list(notebook["cells"])}
    except (OSError, ValueError, LookupError, TypeError):
        raise NotRight(
            f"{path} cannot be read as a notebook.\nTry: check its name and its folder."
        ) from None


def _new_version(old: Path, theirs: dict[str, Any]) -> Path:
    """The one whose answers are untouched, and are for some of the same cells."""
    ids, found = {_grade_id(cell) for cell in theirs["cells"] if _is_answer(cell)}, []
    for path in _LAB_FOLDER.glob("[!.]*.ipynb"):
        answers = list(filter(_is_answer, _read_notebook(path)["cells"]))
        if not path.samefile(old) and ids & set(map(_grade_id, answers)):
            found += [path] * all(map(_is_stub, answers))
    advice = "name both files, as in `t.take_answers('old.ipynb', 'new.ipynb')`."
    require(len(found) == 1, "It is not clear which notebook is the new one.", advice)
    return found[0]


def _with_own_cells(new: list[Any], old: list[Any]) -> list[Any]:
    """Each cell that the student added goes below the cell that it followed."""

    def key(cell: Any) -> str:
        return _grade_id(cell) or cell.get("id") or "".join(cell["source"])

    places, place = {key(cell): n for n, cell in enumerate(new)}, 0
    given = {"".join(cell["source"]) for cell in new}
    groups = [[cell] if "take_answers(" not in "".join(cell["source"]) else [] for cell in new]
    for cell in old:
        place, text = places.get(key(cell), place), "".join(cell["source"])
        theirs = not _grade_id(cell) and key(cell) not in places and text not in given
        if theirs and text.strip() and "take_answers(" not in text and "_unpack_the" not in text:
            groups[place].append(cell)
    return [cell for group in groups for cell in group]


def _marking_of(cell: Any) -> dict[str, Any]:
    return cell.get("metadata", {}).get("nbgrader", {})


def _grade_id(cell: Any) -> str:
    return _marking_of(cell).get("grade_id", "")


def _is_answer(cell: Any) -> bool:
    return bool(_marking_of(cell).get("solution"))


def _is_stub(answer: Any) -> bool:
    """Whether it has the checksum that nbgrader gave it."""
    marking = _marking_of(answer)
    graded = bool(marking.get("grade"))
    parts = ["".join(answer["source"]), answer["cell_type"], graded, True, False, _grade_id(answer)]
    text = "".join(map(str, [*parts, *[float(marking.get("points") or 0)] * graded]))
    checksum = hashlib.md5(text.encode(errors="replace"), usedforsecurity=False)
    return checksum.hexdigest() == marking.get("checksum")

"""`staff/private/LAB/`: the solution's stored values, and other files for hidden tests alone."""

import contextlib
import json
import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from holdout.course.folders import Course
from holdout.errors import HoldoutError
from holdout.notebook.cells import is_for_staff

EXPECTED = "private/expected.json"  # As the tests find it.
_STORES = re.compile(r"\bt\.(like_solution|remember|fingerprint|claim)\(")


def private_folder(course: Course, lab: str) -> Path:
    return course.root / "staff" / "private" / lab


def expected_file(course: Course, lab: str) -> Path:
    return private_folder(course, lab) / "expected.json"


def read_expected(course: Course, lab: str) -> dict[str, Any]:
    if not (path := expected_file(course, lab)).exists():
        return {}
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise HoldoutError(f"{path} is damaged. Delete it, and run `holdout release`.") from error


def expected_for_tests(course: Course, lab: str) -> dict[str, bytes]:
    """Without the hints and the digests, which change when a lab is only reworded."""
    stored = read_expected(course, lab).get("private")
    return {EXPECTED: json.dumps({"private": stored}).encode()} if stored else {}


def private_files(course: Course, lab: str) -> dict[str, bytes]:
    """But for the stored values."""
    files = course.files(private_folder(course, lab), "expected.json")
    return {f"private/{name}": data for name, data in files.items()}


def count_variants(course: Course, lab: str) -> int:
    folders = (course.folder("source", lab) / "data", private_folder(course, lab))
    return max(len(list(folder.glob("variants/[0-9]*"))) for folder in folders)


def stores_values(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and bool(_STORES.search(cell.source))


def source_cells(course: Course, lab: str) -> dict[str, list[NotebookNode]]:
    """Each notebook's code cells. It does not validate them, which would take a second."""
    found = {}
    for path in sorted(course.folder("source", lab).glob("[!.]*.ipynb")):
        with contextlib.suppress(
            ValueError, LookupError, TypeError, AttributeError
        ):  # Releasing will report it.
            found[path.stem] = [
                nbformat.from_dict({**cell, "source": "".join(cell["source"]), "outputs": []})
                for cell in json.loads(path.read_bytes())["cells"]
                if cell["cell_type"] == "code"
            ]
            found[path.stem] = [cell for cell in found[path.stem] if not is_for_staff(cell)]
    return found

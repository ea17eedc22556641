"""Holds a mark where a self-check passed for the student, with other versions, and fails here."""

import contextlib
import json
import platform
import re
from collections.abc import Iterator, Mapping

from nbformat import NotebookNode

from holdout.grading.scoring.points import has_error
from holdout.notebook.cells import grade_id, is_test
from holdout.notebook.files import is_notebook
from holdout.notebook.parts import read_parts
from holdout.notebook.record import Doubt, add_doubt
from holdout.version import LIBRARIES, short_version

_NOTED = "Checked with python "  # The kit saves this with each self-check that passes.
_VERSION = re.compile(r"(\w+) (\d{1,4}\.\d{1,4})")


def doubt_other_versions(notebook: NotebookNode, files: Mapping[str, bytes]) -> None:
    """`notebook` has been graded, and `files` are those that were handed in."""
    failing = {
        grade_id(cell)
        for cell in filter(is_test, notebook.cells)
        if has_error(cell) or ((report := read_parts(cell)) and report.self_check)
    }
    tests: dict[str, list[str]] = {}
    for test, noted in _passed_at_home(files) if failing else ():
        if test in failing and (differences := ", ".join(_differences(noted))):
            tests.setdefault(differences, []).append(test)
    for differences, questions in tests.items():
        message = (
            f"A self-check that passed for the student fails in grading. They worked with other "
            f"versions, which may be the cause: {differences}."
        )
        add_doubt(notebook, Doubt(message, list(dict.fromkeys(questions))))


def _passed_at_home(files: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    for name, content in files.items():
        if is_notebook(name) and _NOTED.encode() in content:
            with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
                for cell in json.loads(content)["cells"]:
                    test = cell.get("metadata", {}).get("nbgrader", {}).get("grade_id")
                    for output in cell.get("outputs", []):
                        text = "".join(output.get("data", {}).get("text/plain", ""))
                        if _NOTED in text:
                            yield str(test), text[:500]


def _differences(noted: str) -> Iterator[str]:
    ours = {module: short_version(package) for module, package in LIBRARIES.items()}
    ours["python"] = platform.python_version().rpartition(".")[0]
    for module, theirs in dict(_VERSION.findall(noted)).items():
        if ours.get(module) not in (None, theirs):
            yield f"{module} {theirs} and not {ours[module]}"

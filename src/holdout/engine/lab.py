"""Reads what is the same for every student of a lab."""

import ast
import contextlib
from dataclasses import dataclass

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode
from nbgrader.api import MissingEntry, Notebook

from holdout.course import Course
from holdout.engine.scoring import is_test
from holdout.errors import HoldoutError

_OUR_KERNELS = ("python3", "python")


@dataclass(frozen=True)
class Lab:
    name: str
    masters: dict[str, NotebookNode]  # As released, with the hidden tests put back.
    visible_imports: dict[str, dict[str, str]]  # By notebook and test cell.
    files: dict[str, bytes]  # The course's own, from source/.

    @property
    def is_python(self) -> bool:
        kernels = (master.metadata.get("kernelspec", {}) for master in self.masters.values())
        return all(kernel.get("name", "python3") in _OUR_KERNELS for kernel in kernels)

    def libraries(self) -> tuple[str, ...]:
        """What the given cells and the tests import."""
        cells = (cell for master in self.masters.values() for cell in master.cells)
        sources = [cell.source for cell in cells if cell.cell_type == "code"]
        return tuple(dict.fromkeys(name for source in sources for name in _imported(source)))


def read_lab(course: Course, name: str) -> Lab:
    masters: dict[str, NotebookNode] = {}
    imports = {}
    with course.gradebook() as gradebook:
        try:
            notebooks = gradebook.find_assignment(name).notebooks
        except MissingEntry:
            notebooks = []
        for stored in notebooks:
            masters[stored.name] = master = _released(course, name, stored.name)
            imports[stored.name] = imports_of_tests(master)
            _restore_hidden_tests(master, stored, name)
    if not masters:
        raise HoldoutError(f"{name} is not in the gradebook. {_release_it(name)}")
    return Lab(name, masters, imports, course.files(course.folder("source", name), "*.ipynb"))


def imports_of_tests(notebook: NotebookNode) -> dict[str, str]:
    """Each test cell's top-level import statements, by its id."""
    return {
        cell.metadata.nbgrader.grade_id: "\n".join(
            ast.unparse(statement)
            for statement in _parse(cell.source).body
            if isinstance(statement, ast.Import | ast.ImportFrom)
        )
        for cell in filter(is_test, notebook.cells)
    }


def _released(course: Course, lab: str, notebook: str) -> NotebookNode:
    path = course.folder("release", lab) / f"{notebook}.ipynb"
    if not path.exists():
        raise HoldoutError(f"{path} is missing. {_release_it(lab)}")
    return nbformat.read(path, 4)


def _restore_hidden_tests(master: NotebookNode, stored: Notebook, lab: str) -> None:
    cells = {
        c.metadata.nbgrader.get("grade_id"): c for c in master.cells if "nbgrader" in c.metadata
    }
    cells.pop(None, None)
    if cells.keys() != {cell.name for cell in stored.source_cells}:
        raise HoldoutError(f"The release of {lab} does not match the gradebook. {_release_it(lab)}")
    for cell in stored.source_cells:
        cells[cell.name].source = cell.source
        cells[cell.name].metadata.nbgrader.checksum = cell.checksum
    for graded in stored.grade_cells:
        cells[graded.name].metadata.nbgrader.points = graded.max_score


def _release_it(lab: str) -> str:
    return f"Run `holdout release {lab}`."


def _imported(source: str) -> list[str]:
    names = []
    for node in ast.walk(_parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            # What is imported from a package may itself be a module.
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names


def _parse(source: str) -> ast.Module:
    with contextlib.suppress(SyntaxError):
        return ast.parse(source)
    with contextlib.suppress(SyntaxError):
        return ast.parse(TransformerManager().transform_cell(source))  # It may have magics.
    return ast.Module([], [])

"""Given cells that only show something, and run on copies so that they can change nothing."""

import ast

from nbformat import NotebookNode

from holdout.notebook.cells import is_code_answer, is_test
from holdout.notebook.imports import parse_cell

TAG = "illustration"


def is_illustration(cell: NotebookNode) -> bool:
    """It has the tag, and all of it stands under `with t.illustration(...):`."""
    if cell.cell_type != "code" or TAG not in cell.metadata.get("tags", []):
        return False
    match parse_cell(cell.source).body:
        case [ast.With(items=[ast.withitem(ast.Call(ast.Attribute(ast.Name(), name), [], named))])]:
            plain = all(isinstance(each.value, ast.Constant) for each in named)
            return name == TAG and plain and not is_test(cell) and not is_code_answer(cell)
    return False

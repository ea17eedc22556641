"""What the cells of a notebook that has run say about a lab."""

from nbformat import NotebookNode

from holdout.grading.scoring.points import has_error, score
from holdout.notebook.cells import first_error, grade_id, is_test, worth
from holdout.notebook.parts import read_parts


def complaint(cell: NotebookNode) -> str | None:
    """The cell's exception or, failing that, what it wrote to stderr."""
    if error := first_error(cell):
        return f"{error.ename}: {error.evalue}"
    return next((out.text for out in cell.get("outputs", []) if out.get("name") == "stderr"), None)


def failure(test: NotebookNode) -> str | None:
    """Why a test cell failed, or did not earn all of its points."""
    if has_error(test):
        return complaint(test)
    if earned(test) == worth(test):
        return None
    report = read_parts(test)
    messages = [each.message for each in report.failures] if report else []
    return "\n".join([f"{earned(test):g} of {worth(test):g} points", *messages])


def earned(test: NotebookNode) -> float:
    return score(test) or 0


def scores(notebook: NotebookNode) -> dict[str, float]:
    return {grade_id(cell): earned(cell) for cell in notebook.cells if is_test(cell)}

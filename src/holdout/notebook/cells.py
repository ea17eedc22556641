"""The kinds of cell, and which answer each test belongs to."""

from collections.abc import Sequence

from nbformat import NotebookNode
from nbgrader.utils import compute_checksum, is_grade, is_solution, is_task

from holdout.notebook.record import notes

Cells = Sequence[NotebookNode]


def grade_id(cell: NotebookNode) -> str:
    """Empty for a cell that nbgrader does not know."""
    return cell.metadata.get("nbgrader", {}).get("grade_id") or ""


def label(cell: NotebookNode, index: int) -> str:
    return grade_id(cell) or f"cell {index + 1}"


def is_test(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_grade(cell) and not is_solution(cell)


def is_for_staff(cell: NotebookNode) -> bool:
    """The release leaves such a cell of the source out."""
    return "staff-only" in cell.metadata.get("tags", [])


def is_question(cell: NotebookNode) -> bool:
    """Whether it has a mark of its own: a test, a written answer or a task."""
    return is_grade(cell) or is_task(cell)


def worth(cell: NotebookNode) -> float:
    return float(cell.metadata.nbgrader.points)


def is_code_answer(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_solution(cell)


def is_as_released(cell: NotebookNode) -> bool:
    checksum = cell.metadata.get("nbgrader", {}).get("checksum")
    return checksum is not None and checksum == compute_checksum(cell)


def as_typed(cell: NotebookNode) -> str:
    """A cell's text from before it was cleaned for Formgrader."""
    return notes(cell).get("typed", cell.source)


def first_error(cell: NotebookNode) -> NotebookNode | None:
    return next((out for out in cell.get("outputs", []) if out.output_type == "error"), None)


def exercises(cells: Cells) -> list[tuple[list[int], list[int]]]:
    """Each run of answers in code, and the run of tests below it, as indices."""
    found: list[tuple[list[int], list[int]]] = [([], [])]
    for index, cell in enumerate(cells):
        if is_code_answer(cell):
            if found[-1][1]:
                found.append(([], []))
            found[-1][0].append(index)
        elif is_test(cell):
            found[-1][1].append(index)
    return found


def answers_of(cells: Cells, test: int) -> list[int]:
    return next((answers for answers, tests in exercises(cells) if test in tests), [])


def tests_of(cells: Cells, answer: int) -> list[int]:
    return next((tests for answers, tests in exercises(cells) if answer in answers), [])

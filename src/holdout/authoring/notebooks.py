"""The notebooks that students could make of a lab, and a fault found in one."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from holdout.notebook.cells import grade_id


@dataclass(frozen=True)
class Fault:
    where: str  # A cell's grade_id, or a file.
    problem: str
    notebook: str = ""  # The one that holds the cell.


def answer_texts(notebook: NotebookNode) -> dict[str, str]:
    return {grade_id(cell): cell.source for cell in notebook.cells if is_solution(cell)}


def with_answers(notebook: NotebookNode, answers: Mapping[str, str]) -> NotebookNode:
    answered = copy.deepcopy(notebook)
    for cell in answered.cells:
        cell.source = answers.get(grade_id(cell), cell.source)
    return answered

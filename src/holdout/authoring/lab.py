"""A lab as its source stands now, and the notebooks that students could make of it."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbformat import NotebookNode
from nbgrader import utils

from holdout.course import Course
from holdout.lms.draft import draft_release


@dataclass(frozen=True)
class Fault:
    where: str  # A cell's grade_id, or a file.
    problem: str


@dataclass(frozen=True)
class Lab:
    course: Course
    name: str
    folder: Path  # A fresh release, wherever the course's own one may stand.
    masters: dict[str, NotebookNode]  # With stubs and hidden tests, by the notebook's name.

    @classmethod
    @contextmanager
    def drafted(cls, course: Course, name: str) -> Iterator["Lab"]:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch, name)
            yield cls(course, name, folder, draft_release(course, name, folder))

    def source(self, notebook: str) -> NotebookNode:
        return nbformat.read(self.course.folder("source", self.name) / f"{notebook}.ipynb", 4)

    def released(self, notebook: str) -> NotebookNode:
        return nbformat.read(self.folder / f"{notebook}.ipynb", 4)

    def solutions(self, notebook: str) -> dict[str, str]:
        return answers_in(self.source(notebook))

    def solved(self, notebook: str) -> NotebookNode:
        return with_answers(self.masters[notebook], self.solutions(notebook))


def grade_id(cell: NotebookNode) -> str:
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def label(cell: NotebookNode, index: int) -> str:
    return grade_id(cell) or f"cell {index + 1}"


def answers_in(notebook: NotebookNode) -> dict[str, str]:
    return {grade_id(cell): cell.source for cell in notebook.cells if utils.is_solution(cell)}


def with_answers(notebook: NotebookNode, answers: Mapping[str, str]) -> NotebookNode:
    answered = copy.deepcopy(notebook)
    for cell in answered.cells:
        cell.source = answers.get(grade_id(cell), cell.source)
    return answered

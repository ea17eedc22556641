"""A sample class for a lab, made from its solutions and the bank's typical mistakes."""

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import is_solution

from holdout.authoring.notebooks import with_answers
from holdout.course import Course, count_variants, read_bank
from holdout.grading.variants import picking_cell
from holdout.notebook.cells import grade_id
from holdout.notebook.reading import read_notebook
from holdout.notebook.regions import Regions


def hand_in_samples(course: Course, lab: str, most_mistakes: int | None) -> dict[str, str]:
    """Returns what each student's work shows, by their id."""
    typical = [answer for answer in read_bank(course, lab) if answer.typical]
    mistakes = {f"mistake-{n}": answer for n, answer in enumerate(typical[:most_mistakes], 1)}
    for path in sorted(course.folder("release", lab).glob("*.ipynb")):
        released, source = map(read_notebook, (path, course.folder("source", lab) / path.name))
        right = _solutions(source, Regions.of(course.config))
        wrong = {student: right | answer.cells for student, answer in mistakes.items()}
        for student, answers in {"all-right": right, **wrong, "untouched": {}}.items():
            folder = course.folder("submitted", lab, student)
            folder.mkdir(parents=True, exist_ok=True)
            notebook = with_answers(released, answers)
            if answers and count_variants(course, lab):
                for cell in notebook.cells[picking_cell(notebook.cells) :][:1]:
                    cell.source += f"\nstudent_id = {student!r}"
            nbformat.write(notebook, folder / path.name)
    shown = {student: f"{answer.cell}: {answer.name}" for student, answer in mistakes.items()}
    return {"all-right": "the solution", **shown, "untouched": "the release"}


def _solutions(source: NotebookNode, regions: Regions) -> dict[str, str]:
    """The solutions as a student would write them: no markers and no mark schemes."""
    return {
        grade_id(cell): regions.solved(cell.source)
        if cell.cell_type == "code"
        else regions.model_and_scheme(cell.source)[0]
        for cell in filter(is_solution, source.cells)
    }

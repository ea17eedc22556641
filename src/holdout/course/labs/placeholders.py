"""What a lab's text can take from the course's config, written as `{{holdout.due}}`."""

import re

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from holdout.course.folders import Course
from holdout.course.submissions.deadlines import Deadlines

_PLACEHOLDER = re.compile(r"\{\{ *holdout\.(\w*) *\}\}")


def fill_in(notebook: NotebookNode, course: Course, lab: str) -> None:
    deadlines = Deadlines.of(course)
    due = lab in deadlines.due and f"{deadlines.due[lab]} {deadlines.timezone}".strip()
    values = {
        "course": course.settings.course_name or course.directory.course_id,
        "staff": course.settings.course_staff or "the course staff",
        "due": due or "to be announced",
    }

    def value(found: re.Match[str]) -> str:
        if found[1] not in values:
            raise ValueError(f"{found[0]} is none of holdout.{', holdout.'.join(values)}")
        return values[found[1]]

    for cell in notebook.cells:
        if cell.cell_type == "markdown" and not is_solution(cell):
            cell.source = _PLACEHOLDER.sub(value, cell.source)

"""A trial release of a lab: nbgrader's own release step, run without touching the course."""

import copy
import logging
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.converters.base import NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import SaveCells

from holdout.course import Course
from holdout.errors import HoldoutError

_silent = logging.Logger("draft", logging.CRITICAL)  # nbgrader logs mistakes as tracebacks.


def draft_release(course: Course, lab: str, folder: Path) -> dict[str, NotebookNode]:
    """Write the release into `folder`, and return the master of each notebook by its name."""
    masters: dict[str, NotebookNode] = {}
    mistakes: list[str] = []

    def keep_master(notebook: NotebookNode, resources: dict) -> tuple[NotebookNode, dict]:
        masters[resources["nbgrader"]["notebook"]] = copy.deepcopy(notebook)
        return notebook, resources

    class Draft(GenerateAssignment):
        def _format_dest(self, *ids: Any, **options: Any) -> str:
            return str(folder)

        def run_pre_convert_hook(self) -> None:
            """The course's hooks are for real releases."""

        run_post_convert_hook = run_pre_convert_hook

        def convert_single_notebook(self, path: str) -> None:
            try:
                super().convert_single_notebook(path)
            except Exception as error:
                cause = str(error.__context__ or error).partition("\n")[0]
                mistakes.append(f"{path} cannot be released: {cause}")

    directory = CourseDirectory(config=course.config, assignment_id=lab, notebook_id="*")
    config = copy.deepcopy(course.config)
    draft = Draft(coursedir=directory, config=config, log=_silent, force=True, no_database=True)
    draft.preprocessors = [
        keep_master if step in (SaveCells, "nbgrader.preprocessors.SaveCells") else step
        for step in draft.preprocessors
    ]
    try:
        draft.start()
    except NbGraderException as error:
        mistakes.append(f"{lab} cannot be released: {error}")
    if mistakes:
        raise HoldoutError("\n".join(mistakes))
    return masters

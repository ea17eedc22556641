"""Stores one student's result whole, or not at all.

The folder is written aside, the marks go in as one transaction, and the folder is moved into
place last. Until then a note says that grading was cut short, so the work is graded again.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4.rwbase import rejoin_lines, split_lines
from nbgrader.converters import Autograde
from nbgrader.preprocessors import IgnorePattern, LimitOutput

from holdout.course import Course, Result, ResultWriter
from holdout.files import remove, replacing, write_files
from holdout.grading.job import Task
from holdout.grading.progress import without_chatter


class Committer:
    def __init__(self, converter: Autograde, task: Task) -> None:
        self._course, self._task = Course.of(converter), task
        self._converter = without_chatter(converter)
        self._marks = ResultWriter(self._course, task.lab, converter.create_student)
        self.note_failure = self._marks.note_failure
        trimmers = (IgnorePattern(parent=converter), LimitOutput(parent=converter))
        self._trimmers: list[Callable[..., object]] = [each for each in trimmers if each.enabled]

    def commit(self, student: str, result: Result) -> None:
        course, lab = self._course, self._task.lab.name
        folder = course.folder("autograded", lab, student)
        with course.lock(), replacing(folder) as (draft, put_in_place):
            self._write_folder(draft, folder, result)
            self.note_failure(student, "grading was cut short")
            remove(folder)  # Or a TA could mark the old answer as the new one.
            self._marks.write(student, result)
            put_in_place()
            self._converter.set_permissions(lab, student)
            self.note_failure(student, None)

    def close(self) -> None:
        self._marks.close()

    def _write_folder(self, draft: Path, folder: Path, result: Result) -> None:
        notebooks = {f"{n}.ipynb": self._text(g.notebook) for n, g in result.notebooks.items()}
        write_files(draft, self._task.lab.files | result.files | notebooks)
        for name in self._task.lab.masters.keys() - {*self._task.notebooks, *result.absent}:
            if (earlier := folder / f"{name}.ipynb").exists():  # Left out by --notebook.
                shutil.copy(earlier, draft)

    def _text(self, notebook: NotebookNode) -> bytes:
        for trim in self._trimmers:
            trim(notebook, {})
        # `nbformat.writes` would copy and validate it. An indent can rule out json's C encoder.
        text = json.dumps(
            split_lines(notebook), ensure_ascii=False, separators=(",\n", ": "), sort_keys=True
        )
        rejoin_lines(notebook)
        return text.encode(errors="replace") + b"\n"

"""Stores one student's result whole, or not at all.

The folder is written aside, the marks go in as one transaction, and the folder is moved into
place last. Whatever is cut short is therefore not yet in `autograded/`, and is graded again.
"""

import json
import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from nbformat import NotebookNode
from nbformat.v4.rwbase import split_lines
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde
from nbgrader.preprocessors import IgnorePattern, LimitOutput
from nbgrader.utils import rmtree

from holdout.course import Course
from holdout.engine.job import Result, Task
from holdout.engine.marks import MarkWriter
from holdout.engine.submissions import Submissions
from holdout.errors import HoldoutError
from holdout.files import write_files

_LOG = logging.getLogger(__name__)


class Committer:
    def __init__(
        self, converter: Autograde, task: Task, gradebook: Gradebook, submissions: Submissions
    ) -> None:
        self._course = Course.of(converter)
        # With a log of its own, since its line for each student would break the progress bar.
        self._converter = Autograde(converter.coursedir, parent=converter, log=_LOG)
        self._task, self._gradebook, self._submissions = task, gradebook, submissions
        self._marks = MarkWriter(gradebook, task.lab.name, converter.create_student)
        trimmers = (IgnorePattern(parent=converter), LimitOutput(parent=converter))
        self._trimmers: list[Callable[..., object]] = [each for each in trimmers if each.enabled]
        self._lock = FileLock(self._course.state / "commit.lock")  # Against a second grader.

    def commit(self, student: str, result: Result) -> None:
        folder = self._course.folder("autograded", self._task.lab.name, student)
        draft, old = (folder.with_name(f".{folder.name}.{end}") for end in ("new", "old"))
        with self._lock:
            if self._submissions.is_replaced(student, result.timestamp):
                raise HoldoutError("it was handed in again meanwhile; run the command again")
            try:
                _remove(draft, old)  # Left by a grader that was killed.
                self._write_folder(draft, folder, result)
                same_work = self._submissions.is_as_graded(student, result.fingerprint)
                self._marks.write(student, result, same_work)
                self._gradebook.db.commit()
                if folder.exists():
                    folder.rename(old)
                draft.rename(folder)
            finally:
                self._gradebook.db.rollback()
                _remove(draft, old)
            self._converter.set_permissions(self._task.lab.name, student)

    def _write_folder(self, draft: Path, folder: Path, result: Result) -> None:
        notebooks = {f"{n}.ipynb": self._text(g.notebook) for n, g in result.notebooks.items()}
        write_files(draft, self._task.lab.files | result.files | notebooks)
        for name in self._task.lab.masters.keys() - self._task.notebooks:  # Left by --notebook.
            if (earlier := folder / f"{name}.ipynb").exists():
                shutil.copy(earlier, draft)

    def _text(self, notebook: NotebookNode) -> bytes:
        for trim in self._trimmers:
            trim(notebook, {})
        # `nbformat.writes` would copy and validate what we have just built.
        text = json.dumps(split_lines(notebook), ensure_ascii=False, indent=1, sort_keys=True)
        return text.encode(errors="replace") + b"\n"


def _remove(*folders: Path) -> None:
    for folder in filter(os.path.exists, folders):
        rmtree(str(folder))

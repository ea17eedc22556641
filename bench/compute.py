"""Prints the CPU seconds that a graded class's answers and tests need: `compute.py COURSE LAB`.

They run with the given cells that they need, one student after another in a single warm IPython,
with no fork, confinement, judge or gradebook. Illustrations are left out. The first figure has
every student compute everything, and the second counts the calls that they share once.
"""

import contextlib
import importlib
import os
import sys
import time
import warnings

import nbformat

from holdout.course import Course
from holdout.course.labs.lab import read_lab
from holdout.grading.task import make_task
from holdout.notebook.illustrations import is_illustration
from holdout.notebook.record import notes
from holdout.runner.cache.reuse import Reuse
from holdout.runner.kernel.shell import NotebookShell

SAMPLE = 24


class Recording:
    """A shared call is not made again, but is counted at what it took for the solution."""

    def __init__(self) -> None:
        self.spared = 0.0
        self._records: dict[str, bytes] = {}
        self._began: dict[str, float] = {}
        self._seconds: dict[str, float] = {}

    def look_up(self, key: str) -> bytes | None:
        self.spared += self._seconds.get(key, 0)
        self._began[key] = time.process_time() + self.spared
        return self._records.get(key)

    def keep(self, key: str, record: bytes) -> None:
        self._records[key] = record
        self._seconds[key] = time.process_time() + self.spared - self._began[key]


def main(root: str, lab: str) -> None:
    course = Course.load(root)
    task = make_task(course, read_lab(course, lab))
    solution, students = task.solutions[lab], course.students("autograded", lab)
    folders = [course.folder("autograded", lab, student) for student in students[:SAMPLE]]
    notebooks = [nbformat.read(folder / f"{lab}.ipynb", 4) for folder in folders]
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    os.chdir(folders[0])
    sys.path.insert(0, "")
    shell = NotebookShell.create()
    shell.connect(lambda kind, content: None)
    for name in task.libraries:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)

    def run(notebook: nbformat.NotebookNode) -> float:
        shell.reset()
        sys.modules.pop("tests", None)  # It may remember one student's work.
        start = time.process_time()
        with warnings.catch_warnings():
            for cell in notebook.cells:
                if cell.cell_type == "code" and not is_illustration(cell):
                    shell.run_cell(cell.source, store_history=True)
        return time.process_time() - start

    recording = Recording()
    reuse = Reuse(recording.look_up, recording.keep)
    reuse.intercept(notes(solution).get("reuse_fits", []))
    once = max(0, run(solution) - run(solution))
    reuse.keep, recording.spared, scale = None, 0, len(students) / len(notebooks)
    own = scale * sum(map(run, notebooks))
    print(own + scale * recording.spared, own + once, file=sys.__stdout__)


if __name__ == "__main__":
    main(*sys.argv[1:])

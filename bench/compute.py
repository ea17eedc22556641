"""Prints the CPU seconds that a graded class's answers and tests need: `compute.py COURSE LAB`.

They run with the given cells that they need, one student after another in a single warm IPython,
with no fork, confinement, judge or gradebook. Illustrations are left out, and a call that the class
shares with the solution counts once.
"""

import builtins
import contextlib
import importlib
import os
import sys
import time
import warnings
from functools import partial

import nbformat

from holdout.course import Course
from holdout.course.lab import read_lab
from holdout.grading.illustrations import is_illustration
from holdout.grading.task import make_task
from holdout.notebook.record import notes
from holdout.runner.sandbox.reuse import Reuse
from holdout.runner.sandbox.shell import NotebookShell

SAMPLE = 12  # With three mistakes, as in a quarter of the class.


def main(root: str, lab: str) -> None:
    course = Course.load(root)
    task = make_task(course, read_lab(course, lab))
    solution = task.solutions[lab]
    students = course.students("autograded", lab)
    folders = [course.folder("autograded", lab, student) for student in students[:SAMPLE]]
    notebooks = [nbformat.read(folder / f"{lab}.ipynb", 4) for folder in folders]
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    os.chdir(folders[0])
    sys.path.insert(0, "")
    shell = NotebookShell.create()
    shell.connect(lambda kind, content: None)

    def run(notebook: nbformat.NotebookNode) -> float:
        shell.reset()
        sys.modules.pop("tests", None)  # It may remember one student's work.
        start = time.process_time()
        with warnings.catch_warnings():
            for cell in notebook.cells:
                if cell.cell_type == "code" and not is_illustration(cell):
                    shell.run_cell(cell.source, store_history=True)
        return time.process_time() - start

    for name in task.libraries:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    recorded: dict[str, bytes] = {}
    reuse = Reuse(recorded.get, recorded.__setitem__)
    reuse.intercept(notes(solution).get("reuse_fits", []))
    vars(builtins)["holdout_reuse"] = partial(reuse.helper, names=lambda: shell.user_ns)
    shared = run(solution) - run(solution)
    reuse.keep = None
    each = sum(map(run, notebooks)) / len(notebooks)
    print(max(0, shared) + each * len(students), file=sys.__stdout__)


if __name__ == "__main__":
    main(*sys.argv[1:])

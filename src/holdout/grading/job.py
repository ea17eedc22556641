"""Grades one submission. Plain data in and out, so it runs the same here and on a cluster."""

from pathlib import PurePosixPath

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution, is_task

from holdout.course import Graded, Result, Work
from holdout.errors import Unreadable
from holdout.files import digest
from holdout.grading.running import in_order, run_lab, settle_saved
from holdout.grading.scoring.points import score
from holdout.grading.students_versions import doubt_other_versions
from holdout.grading.task import Task
from holdout.grading.variants import doubt_other_variants
from holdout.notebook.cells import grade_id, is_as_released
from holdout.notebook.record import Repair, write_repairs
from holdout.notebook.sanitise import is_inert, sanitise
from holdout.repair import rebuild
from holdout.runner.server import Server


def grade(job: Work, task: Task, server: Server) -> Result:
    rebuilt = rebuild(job.files, task.lab.masters, not task.execute, task.lab.regions)
    absent = [name for name in task.lab.masters if name not in rebuilt.notebooks]
    if set(task.notebooks) <= set(absent):
        raise Unreadable(f"{', '.join(task.notebooks)}.ipynb was not handed in")
    theirs = _not_the_courses(rebuilt.files, task)
    if task.execute:
        # One that is left out of this run may still write a file for a later one.
        order = in_order(task.lab.masters)
        needed = order[: max(map(order.index, task.notebooks)) + 1]
        notebooks = {n: each.notebook for n, each in rebuilt.notebooks.items() if n in needed}
        run_lab(task, notebooks, server, theirs)
    missing = [
        Repair(f"{name}.ipynb was not handed in, and scores 0.", review=True) for name in absent
    ] + [Repair(fault, review=True) for fault in rebuilt.strangers]
    graded = {}
    for name, repaired in rebuilt.notebooks.items():
        if name not in task.notebooks:
            continue
        notebook = repaired.notebook
        if not task.execute:
            settle_saved(notebook, task)
        doubt_other_versions(notebook, job.files)
        doubt_other_variants(notebook, job.ids)
        write_repairs(notebook, [*repaired.repairs, *missing])
        graded[name] = _marked(notebook)
        if not task.execute:  # A cell that was put back has no saved output to go by.
            restored = {repair.grade_id or "" for repair in repaired.repairs}
            graded[name].scores.update(dict.fromkeys(restored & graded[name].scores.keys()))
        sanitise(notebook)  # Last, since it may change a cell's checksum.
    inert = {name: data for name, data in theirs.items() if is_inert(name)}
    others = {
        name: digest({name: data}).encode() for name, data in theirs.items() if name not in inert
    }
    return Result(graded, absent, inert, job.timestamp, job.fingerprint, others)


def _not_the_courses(files: dict[str, bytes], task: Task) -> dict[str, bytes]:
    given = {PurePosixPath(name) for name in task.lab.files}
    folders = {folder for path in given for folder in path.parents}

    def clashes(path: PurePosixPath) -> bool:
        return path in given or path in folders or not given.isdisjoint(path.parents)

    return {
        name: data
        for name, data in files.items()
        if name in task.own_files or not clashes(PurePosixPath(name))
    }


def _marked(notebook: NotebookNode) -> Graded:
    """What nbgrader's SaveAutoGrades would store."""
    scores, comments = {}, {}
    for cell in notebook.cells:
        name = grade_id(cell)
        if is_grade(cell):
            scores[name] = score(cell)
        elif is_task(cell):
            scores[name] = None
        if is_solution(cell) or is_task(cell):
            comments[name] = "No response." if is_as_released(cell) and not is_task(cell) else None
    return Graded(notebook, scores, comments)

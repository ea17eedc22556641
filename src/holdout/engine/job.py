"""Grades one submission. Plain data in and out, so it runs the same here and on a cluster."""

import dataclasses
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from nbformat import NotebookNode
from nbgrader.utils import compute_checksum, is_grade, is_solution, is_task

from holdout.engine.execute import execute
from holdout.engine.lab import Lab
from holdout.engine.scoring import score
from holdout.engine.server import Server
from holdout.errors import Unreadable
from holdout.judge.plan import Plan
from holdout.record import NotebookRecord, Repair, write_record
from holdout.repair import rebuild
from holdout.sanitise import is_inert, sanitise


@dataclass(frozen=True)
class Task:
    """What is the same in every job of a batch."""

    lab: Lab
    plan: Plan  # With no steps and no student's files yet.
    libraries: tuple[str, ...]
    notebooks: tuple[str, ...]  # Those of the lab's that are to be graded.
    own_files: frozenset[str]  # Files of the course's that a student's version replaces.
    execute: bool


@dataclass(frozen=True)
class Job:
    files: dict[str, bytes]
    timestamp: datetime | None
    fingerprint: str


@dataclass(frozen=True)
class Graded:
    notebook: NotebookNode
    scores: dict[str, float | None]  # By cell; None awaits marking.
    comments: dict[str, str | None]


@dataclass(frozen=True)
class Result:
    notebooks: dict[str, Graded]
    absent: list[str]  # Notebooks of the lab's that were not handed in.
    files: dict[str, bytes]  # Those of the student's that go into autograded/.
    timestamp: datetime | None
    fingerprint: str


def grade(job: Job, task: Task, server: Server) -> Result:
    rebuilt = rebuild(job.files, task.lab.masters, keep_outputs=not task.execute)
    absent = [name for name in task.lab.masters if name not in rebuilt.notebooks]
    if set(task.notebooks) <= set(absent):
        raise Unreadable(f"{', '.join(task.notebooks)}.ipynb was not handed in")
    theirs = _not_the_courses(rebuilt.files, task)
    plan = dataclasses.replace(task.plan, student_files=task.plan.student_files | theirs)
    missing = [
        Repair(f"{name}.ipynb was not handed in, and scores 0.", review=True) for name in absent
    ]
    graded = {}
    for name, repaired in rebuilt.notebooks.items():
        if name not in task.notebooks:
            continue
        notebook = repaired.notebook
        if task.execute:
            execute(notebook, plan, server, task.lab.visible_imports[name])
        write_record(notebook, NotebookRecord([*repaired.repairs, *missing], job.fingerprint))
        graded[name] = _marked(notebook)
        if not task.execute:  # A cell that was put back has no saved output to go by.
            restored = {repair.grade_id or "" for repair in repaired.repairs}
            graded[name].scores.update(dict.fromkeys(restored & graded[name].scores.keys()))
        sanitise(notebook)  # Last, since it may change a cell's checksum.
    inert = {name: data for name, data in theirs.items() if is_inert(name)}
    return Result(graded, absent, inert, job.timestamp, job.fingerprint)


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
        name = cell.metadata.get("nbgrader", {}).get("grade_id")
        if is_grade(cell):
            scores[name] = score(cell)
        if is_solution(cell) or is_task(cell):
            unchanged = compute_checksum(cell) == cell.metadata.nbgrader.get("checksum")
            comments[name] = "No response." if unchanged and not is_task(cell) else None
    return Graded(notebook, scores, comments)

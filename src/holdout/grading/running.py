"""Runs a lab's notebooks as nbgrader would: in the order of their names, and in one folder."""

import copy
import dataclasses
import json
import platform
import sys
import threading
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from nbformat import NotebookNode

from holdout.files import digest
from holdout.grading.execute import execute, is_judged
from holdout.grading.jupyter_kernel import execute_in_kernel
from holdout.grading.scoring.doubts import flag_barriers
from holdout.grading.scoring.points import Shown, has_error, settle, shown
from holdout.grading.scoring.tracebacks import read_outcomes
from holdout.grading.second_run import hold_differences, hold_gaps
from holdout.grading.task import Recording, Task
from holdout.notebook.answers import is_blank
from holdout.notebook.cells import answers_of, first_error, grade_id, is_test
from holdout.notebook.record import KEY, add_notes, notes
from holdout.runner.confine.scratch import lay_out
from holdout.runner.judge.barriers import barrier
from holdout.runner.server import Server
from holdout.version import installed_packages, own_version

Notebooks = Mapping[str, NotebookNode]

_recordings: dict[str, Recording] = {}
_recording = threading.Lock()


def record_solution(task: Task, server: Server) -> Recording:
    """It runs once for a lab, however many students' work asks for it."""
    if task.recording:
        return task.recording
    key = _key(task)
    with _recording:
        if key not in _recordings:
            plan = dataclasses.replace(task.plan, records=True)
            solutions = copy.deepcopy(task.solutions)
            found = _run(
                dataclasses.replace(task, plan=plan), solutions, server, {}, lambda *_: None
            )
            for name, tests in found.tests.items():
                for test in tests.keys() - _solved_tests(solutions[name]):
                    del tests[test]
            # The machine may be why it met a limit, so a run that did is good for this batch only.
            cut = any("limit" in notes(cell) for each in solutions.values() for cell in each.cells)
            _recordings[key] = dataclasses.replace(found, key="" if cut else key)
        return _recordings[key]


def _key(task: Task) -> str:
    """Of the lab, its solutions and limits, and all that is installed on this machine."""
    machine = [own_version(), installed_packages(), sys.version, platform.machine()]
    lab = [task.lab.fingerprint, task.solutions, dataclasses.astuple(task.plan.limits)]
    files = task.lab.files | task.lab.judge_files
    return digest({**files, "": json.dumps([machine, lab]).encode()})


def _solved_tests(solution: NotebookNode) -> set[str]:
    """Those that show what right looks like: their answers exist, and nothing before went wrong."""
    cells, solved = solution.cells, set()
    for index, cell in enumerate(cells):
        may_raise = is_test(cell) or "raises-exception" in cell.metadata.get("tags", [])
        if "limit" in notes(cell) or (has_error(cell) and not may_raise):
            break
        if is_test(cell) and not any(is_blank(cells[each]) for each in answers_of(cells, index)):
            solved.add(grade_id(cell))
    return solved


def with_recording(task: Task, server: Server) -> Task:
    """Share the solution's calls of what the lab lists, with one student as with many."""
    kept, task = task.recording, dataclasses.replace(task, recording=None)
    if not task.shares_calls:
        return task
    if not kept or kept.key != _key(task):
        kept = record_solution(task, server)
    plan = dataclasses.replace(task.plan, recorded_calls=server.store(kept.calls))
    return dataclasses.replace(task, plan=plan, recording=kept)


def run_lab(
    task: Task, notebooks: Notebooks, server: Server, own: Mapping[str, bytes] = {}
) -> None:
    """Write their outputs into `notebooks`. `own` are the student's other files."""

    def solution(notebook: str, test: str) -> Shown | None:
        return record_solution(task, server).tests.get(notebook, {}).get(test)

    _run(task, notebooks, server, own, solution)


def in_order(names: Notebooks) -> list[str]:
    return sorted(names, key=lambda name: f"{name}.ipynb")


def _run(
    task: Task,
    notebooks: Notebooks,
    server: Server,
    own: Mapping[str, bytes],
    solution: Callable[[str, str], Shown | None],
) -> Recording:
    readable = {**task.lab.masters, **notebooks}
    files = {**task.plan.student_files, **own}
    files |= {f"{name}.ipynb": _without_secrets(each, task) for name, each in readable.items()}
    if task.in_kernel:
        return _run_in_kernel(task, notebooks, files, solution)
    found, names = Recording(), in_order(notebooks)
    for name in names:
        notebook, script = notebooks[name], task.scripts[name]
        files = {path: data for path, data in files.items() if path not in task.for_tests}
        with_tests = files | {path: task.lab.files[path] for path in task.for_tests}
        plan = dataclasses.replace(
            task.plan,
            student_files=files if is_judged(notebook) else with_tests,
            keep_files=name != names[-1],
        )
        again = copy.deepcopy(notebook) if runs_twice(notebook, task) else None
        report = execute(notebook, plan, server, script, partial(solution, name))
        if again:
            add_notes(again, judge=False)
            as_stock = dataclasses.replace(plan, student_files=with_tests, keep_files=False)
            second = execute(again, as_stock, server, script, partial(solution, name))
            hold_differences(
                notebook, report.outcomes, again, second.outcomes, not task.lab.judge_files
            )
        else:
            hold_gaps(notebook, report.outcomes)
        found.calls.update(report.calls)
        complaints = {index: outcome.complaint for index, outcome in report.outcomes.items()}
        found.tests[name] = _shown(notebook, complaints, task)
        if plan.keep_files:
            files = report.files | {f"{name}.ipynb": _without_secrets(notebook, task)}
    return found


def runs_twice(notebook: NotebookNode, task: Task) -> bool:
    unset = notes(notebook).get("judge") is None and is_judged(notebook)
    return unset and not task.plan.records and any(map(is_test, notebook.cells))


def _run_in_kernel(
    task: Task,
    notebooks: Notebooks,
    files: dict[str, bytes],
    solution: Callable[[str, str], Shown | None],
) -> Recording:
    found, plan = Recording(), task.plan
    with TemporaryDirectory() as scratch:
        folder = lay_out(Path(scratch), plan.work, files, plan.read_only)
        for name in in_order(notebooks):
            execute_in_kernel(notebooks[name], folder, plan.limits, task.lab.settings)
            found.tests[name] = settle_saved(notebooks[name], task, partial(solution, name))
            outcomes = read_outcomes(notebooks[name].cells, task.lab.regions)
            for index, outcome in outcomes.items():
                if error := first_error(notebooks[name].cells[index]):
                    outcome.barrier = barrier(error.evalue, str(folder), None)
            flag_barriers(notebooks[name], outcomes, plan.judge_files)
    return found


def settle_saved(
    notebook: NotebookNode, task: Task, solution: Callable[[str], Shown | None] = lambda _: None
) -> dict[str, Shown]:
    """For outputs that did not come from our runner."""
    tests = _shown(notebook, {}, task)
    for cell in notebook.cells:
        if (name := grade_id(cell)) in tests:
            settle(cell, tests[name], partial(solution, name))
    return tests


def _shown(notebook: NotebookNode, complaints: Mapping[int, str], task: Task) -> dict[str, Shown]:
    return {
        grade_id(cell): shown(cell, complaints.get(index), task.lab.settings["ignored_stderr"])
        for index, cell in enumerate(notebook.cells)
        if is_test(cell) and not has_error(cell)
    }


def _without_secrets(notebook: NotebookNode, task: Task) -> bytes:
    """The file that the student's code finds: no hidden test, and nothing that one has shown."""
    cells = []
    for cell in notebook.cells:
        cells.append({**cell, "source": task.lab.regions.released(cell.source).splitlines(True)})
        if is_test(cell):
            cells[-1] |= {"outputs": [], "metadata": {"nbgrader": cell.metadata.nbgrader}}
    metadata = {key: value for key, value in notebook.metadata.items() if key != KEY}
    return json.dumps({**notebook, "cells": cells, "metadata": metadata}).encode()

"""Runs a lab's notebooks as the grader would, and reads what each cell did."""

import copy
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from nbclient import NotebookClient
from nbformat import NotebookNode
from nbgrader.utils import determine_grade

from holdout.authoring.lab import Lab, grade_id, is_test


def run_notebooks(lab: Lab, name: str, notebooks: list[NotebookNode]) -> list[NotebookNode]:
    """Run each as a version of the lab's notebook `name`, beside a copy of its files."""
    done = []
    for notebook in notebooks:
        with TemporaryDirectory() as scratch:
            folder = shutil.copytree(lab.folder, Path(scratch, "lab"))
            client = NotebookClient(copy.deepcopy(notebook), allow_errors=True, timeout=120)
            done.append(client.execute(cwd=str(folder)))
    return done


def complaint(cell: NotebookNode) -> str | None:
    """The cell's exception or, failing that, what it wrote to stderr."""
    outputs = cell.get("outputs", [])
    errors = [f"{out.ename}: {out.evalue}" for out in outputs if out.output_type == "error"]
    warnings = [out.text for out in outputs if out.get("name") == "stderr"]
    return next(iter(errors + warnings), None)


def failure(test: NotebookNode) -> str | None:
    """Why a test cell did not earn all of its points."""
    earned, points = determine_grade(test)
    return complaint(test) or (f"{earned:g} of {points:g} points" if earned < points else None)


def scores(notebook: NotebookNode) -> dict[str, float]:
    return {grade_id(cell): determine_grade(cell)[0] for cell in notebook.cells if is_test(cell)}

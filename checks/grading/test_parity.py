"""One class, graded by stock nbgrader and by Holdout. This guards the hook."""

import shutil

import nbformat
import pytest
from courses import (
    ANSWERS,
    HOLDOUT_ON,
    LAB,
    STOCK,
    answered,
    cell,
    graded_notebook,
    make_course,
    small_lab,
    submit,
)
from nbformat.v4 import new_code_cell
from processes import run
from rounds import nbgraders_export

from holdout.course import Course
from holdout.notebook.sanitise import sanitise

LATE = "c.LateSubmissionPlugin.penalty_method = 'zero'\n"
OWN_CELLS = [
    "import matplotlib.pyplot as plt, numpy as np, pandas as pd, sys",
    "plt.plot(np.random.default_rng(1).random(5));",
    "pd.DataFrame(np.eye(30))",
    "print('out'); print('err', file=sys.stderr); display(1); 2",
    "!echo $NBGRADER_EXECUTION",
    "for n in range(2000): print(n)",
    "{}['key']",
]


@pytest.fixture(scope="module")
def graded_both_ways(tmp_path_factory):
    root = tmp_path_factory.mktemp("stock")
    partial = cell("partial", "min(double(1) / 4, 1)", points=1)
    stock = make_course(root, [*small_lab(), partial], config=STOCK + LATE)
    with stock.gradebook() as gradebook:
        gradebook.update_or_create_assignment(LAB, duedate="2027-01-01 12:00:00 UTC")
    right = answered(stock)
    right.cells += map(new_code_cell, OWN_CELLS)
    submit(stock, "all-right", right)
    submit(stock, "untouched", answered(stock, {}))
    late = submit(stock, "late", answered(stock, {**ANSWERS, "double": "double = lambda x: 2"}))
    late.with_name("timestamp.txt").write_text("2027-01-02 12:00:00.000000 UTC")
    late.with_name("notes.txt").write_text("my notes")

    copy = shutil.copytree(root, tmp_path_factory.mktemp("holdout") / "course")
    config = copy / "nbgrader_config.py"
    config.write_text(config.read_text().replace(STOCK, HOLDOUT_ON))
    courses = stock, Course.load(copy)
    for course in courses:
        graded = run(course, "nbgrader", "autograde", LAB)
        assert graded.returncode == 0, graded.stderr
    assert "3 graded" in graded.stderr
    return courses


def rows(course):
    def plain(row):
        return {key: value for key, value in row.to_dict().items() if key != "id"}

    with course.gradebook() as gradebook:
        return sorted(
            str(plain(row)) + str(getattr(row, "late_submission_penalty", ""))
            for submission in gradebook.assignment_submissions(LAB)
            for notebook in submission.notebooks
            for row in (submission, notebook, *notebook.grades, *notebook.comments)
        )


def cells(course, student):
    notebook = graded_notebook(course, student)
    nbformat.validate(notebook)
    sanitise(notebook)  # Stock's tables keep their style sheets.
    for each in notebook.cells:
        outputs = []
        for output in each.get("outputs", []):
            output.pop("traceback", None)
            if outputs and "text" in output and outputs[-1].get("name") == output.name:
                outputs[-1].text += output.text  # Where a kernel breaks a stream is chance.
            else:
                outputs.append(output)
        yield each.source, each.metadata.get("nbgrader"), each.get("execution_count"), outputs


def test_the_gradebook_is_the_same(graded_both_ways):
    stock, ours = map(rows, graded_both_ways)
    assert ours == stock != []


@pytest.mark.parametrize("student", ["all-right", "untouched", "late"])
def test_the_notebook_is_the_same(graded_both_ways, student):
    stock, ours = (list(cells(course, student)) for course in graded_both_ways)
    assert ours == stock


def test_the_files_are_the_same(graded_both_ways):
    stock, ours = (
        {p.relative_to(c.root): p.stat().st_mode for p in (c.root / "autograded").rglob("*")}
        for c in graded_both_ways
    )
    assert ours == stock != {}


def test_nbgraders_export_is_the_same(graded_both_ways):
    for course in graded_both_ways:
        assert nbgraders_export(course)[0].keys() == {"all-right", "untouched", "late"}
    run(graded_both_ways[1], "nbgrader", "export", "--FinalMarks.running_totals=True")
    stock, ours = (sorted((c.root / "grades.csv").open()) for c in graded_both_ways)
    assert ours == stock

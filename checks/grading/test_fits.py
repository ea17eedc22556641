"""A recorded fit goes to the identical call, and to no other."""

import contextlib
import random

import pytest
from courses import (
    LAB,
    answered,
    autograde,
    cell,
    graded_notebook,
    hidden,
    make_course,
    marks,
    printed,
    solution,
    submit,
)
from rounds import configure

from holdout.course.lab import read_lab
from holdout.grading.running import run_lab, with_recording
from holdout.grading.task import make_task

SETUP = """
import numpy as np, scipy.sparse, sys
from sklearn.ensemble import RandomForestClassifier as Forest
X = scipy.sparse.random(60, 5, density=0.5, format="csr", random_state=0)
y = np.arange(60) % 2
def notice(frame, event, _):
    if frame.f_code.co_name == "_parallel_build_trees":
        sys.setprofile(None); print("really fitted")
sys.setprofile(notice)
"""
TEST = """
from sklearn.ensemble import RandomForestClassifier
expected = RandomForestClassifier(5, random_state=1).fit(X, y).predict_proba(X)
assert (model.predict_proba(X) == expected).all()
"""
ANSWERS = {
    "same": "model = Forest(n_estimators=5, random_state=1)\nmodel.fit(y=y.copy(), X=X.copy());",
    "other-size": "model = Forest(6, random_state=1).fit(X, y)",
    "other-seed": "model = Forest(5, random_state=2).fit(X, y)",
    "unseeded": "model = Forest(5).fit(X, y)",
    "other-rows": "model = Forest(5, random_state=1).fit(X[:50], y[:50])",
    "other-labels": "model = Forest(5, random_state=1).fit(X, 1 - y)",
    "weighted": "model = Forest(5, random_state=1).fit(X, y, sample_weight=1 + 5 * y)",
    "subclass": "class Mine(Forest): pass\nmodel = Mine(5, random_state=1).fit(X, y)",
}


def test_chance_is_the_same_with_reuse_on_and_off(tmp_path):
    answer = "import random, sklearn.ensemble\nprint(random.random())"
    cells = [cell("draw", solution(answer), solution=True), cell("test", "pass", points=1)]
    course = make_course(tmp_path, cells, reuse_fits=["sklearn.ensemble.RandomForestClassifier"])
    task = make_task(course, read_lab(course, LAB))
    notebooks = [answered(course, {"draw": answer}) for _ in range(2)]
    with contextlib.closing(task.server()) as server:
        for each, notebook in zip((task, with_recording(task, server)), notebooks, strict=True):
            run_lab(each, {LAB: notebook}, server)
    assert {printed(each.cells[0]) for each in notebooks} == {f"{random.Random(0).random()}\n"}


@pytest.mark.parametrize("reuse", [True, False])
def test_marks_are_the_same_with_reuse_on_and_off(tmp_path, reuse):
    reference = "Forest(5).fit(X, y)\nmodel = Forest(5, random_state=1).fit(X, y)"
    cells = [
        cell("setup", SETUP),
        cell("fit", solution(reference), solution=True),
        cell("test", hidden(TEST), points=1),
    ]
    course = make_course(tmp_path, cells, reuse_fits=["sklearn.ensemble.RandomForestClassifier"])
    configure(course, f"c.Holdout.reuse_fits = {reuse}", "c.Holdout.workers = 2")
    for student, answer in ANSWERS.items():
        submit(course, student, answered(course, {"fit": answer}))
    autograde(course)

    def really_fitted(student):
        notebook = graded_notebook(course, student)
        return "really fitted" in printed(notebook.cells[1])

    assert [each for each in ANSWERS if marks(course, each)["test"]] == ["same", "subclass"]
    assert [each for each in ANSWERS if not really_fitted(each)] == (["same"] if reuse else [])

"""What the solution's call gave goes to the identical call, and to no other."""

import contextlib
import dataclasses
import itertools
import random
import sys

import pytest
from courses import (
    HOLDOUT_ON,
    LAB,
    answered,
    autograde,
    by_id,
    cell,
    graded_notebook,
    hidden,
    make_course,
    marks,
    printed,
    shared_checks,
    solution,
    submit,
)
from grading.limits import LIMITS
from rounds import configure

from holdout.course.labs.lab import read_lab
from holdout.errors import HoldoutError
from holdout.grading import recording_cache, running
from holdout.grading.backends.local import LocalBackend
from holdout.grading.running import run_lab, with_recording
from holdout.grading.scoring.points import score
from holdout.grading.task import make_task
from holdout.notebook.cells import is_test
from holdout.notebook.record import notes
from holdout.runner.judge.recorded import RecordedCalls
from holdout.runner.protocol.plan import Plan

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
    assert {printed(each.cells[0]) for each in notebooks} == {
        f"{random.Random(Plan.seed).random()}\n"
    }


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


CALLS = """
import numpy as np, sklearn, sys
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
X = np.random.RandomState(0).normal(size=(30, 2))
y = X[:, 0] ** 2
computing = []
def notice(frame, event, _):
    slow = ("_fit_and_score", "_count_vocab", "_decision_function", "NeighborsBase._fit")
    if frame.f_code.co_qualname.endswith(slow):
        computing.append(1)
"""
LISTED = [
    "sklearn.model_selection.cross_val_score",
    "sklearn.feature_extraction.text.CountVectorizer.fit_transform",
    "sklearn.linear_model.Ridge",
    "sklearn.linear_model.Ridge.predict",
    "sklearn.model_selection.GridSearchCV",
    "sklearn.neighbors.KNeighborsRegressor",
    "sklearn.pipeline.Pipeline",
    "sklearn.preprocessing.StandardScaler.fit_transform",
]
SCORES = "print(cross_val_score(LinearRegression(), X, y, cv=KFold(3)))"
WORDS = "v = CountVectorizer()\nprint(v.fit_transform(['ab cd', 'cd']).toarray(), v.vocabulary_)"
RIDGE = "m = Ridge().fit(X, y)\n{}\nprint(m.predict(X[:2]))"
OWN_SCORE = "def score(*_):\n    return {}\nprint(cross_val_score(Ridge(), X, y, scoring=score))"
SHUFFLED = "print(cross_val_score(Ridge(), X, y, cv=KFold(3, shuffle=True)))"
STEPS = "p = make_pipeline(StandardScaler(), LinearRegression()).fit(X, y)\nprint(p.predict(X[:2]))"
SCALED = "print(type(StandardScaler(){}.fit_transform(X)))"
SEEDED = "cross_val_score(Ridge(), X, y, cv=KFold(3, shuffle=True, random_state=0))"
LUCKY = """def luck():
    return cross_val_score(Ridge(), X, y, scoring=lambda *_: np.random.default_rng().random())[0]"""
VERBOSE = "Pipeline([('s', StandardScaler()), ('m', Ridge())], verbose=True)"
PRINTS = f"""import contextlib, io
with contextlib.redirect_stdout(io.StringIO()) as said:
    cross_val_score({VERBOSE}, X, y)
print(said.getvalue().count('step'))"""
WARNS = """import warnings
warnings.simplefilter('{}')
try:
    cross_val_score(Ridge(), X[:3], y[:3], cv=3)
except Warning:
    print('warned')"""
FILE = """open('text', 'w').write('{}')
(v := CountVectorizer(input='filename')).fit_transform(['text'])
print(v.vocabulary_)"""
NEIGHBOURS = """from sklearn.neighbors import KNeighborsRegressor
m = KNeighborsRegressor(1, algorithm='brute').fit(X, y)
X *= -1
print(m.predict([[1, 1]]))"""
TABLE = f"import pandas as pd\nX = pd.DataFrame(X, columns=['a', 'b'])\n{SCORES}"
SEARCH = """search = sklearn.model_selection.GridSearchCV(Ridge(), {'alpha': [1, 2]}).fit(X, y)
print(scores := search.cv_results_['split1_test_score'], scores.strides)"""
STEP = "print(make_pipeline(CountVectorizer(), None).fit_transform(['ab cd', 'cd']).toarray())"
COUNTED = """fits, usual = [], LinearRegression.fit
LinearRegression.fit = lambda *arguments: fits.append(1) or usual(*arguments)
cross_val_score(LinearRegression(), X, y)
print(len(fits))"""
# The solution's code, the student's, and whether the student's call is spared.
CASES = {
    "same": (SCORES, SCORES, True),
    "spelt-out": (SCORES, SCORES.replace("X, y, ", "y=y.copy(), X=X, n_jobs=None, "), True),
    "pickled": (SCORES, f"import pickle\npickle.dumps(cross_val_score)\n{SCORES}", True),
    "other-folds": (SCORES, SCORES.replace("3", "5"), False),
    "other-data": (SCORES, f"y[29] += 1e-3\n{SCORES}", False),
    "lazy-folds": (*[SCORES.replace("(3)", "(3).split(X)")] * 2, False),
    "other-settings": (SCORES, f"sklearn.set_config(assume_finite=True)\n{SCORES}", False),
    "draws-by-chance": (SHUFFLED, f"{SHUFFLED}\n{SHUFFLED}\nprint(np.random.rand())", False),
    "own-function": (OWN_SCORE.format(1), OWN_SCORE.format(2), False),
    "learns-and-returns": (WORDS, WORDS, True),
    "learns-again": (WORDS, WORDS.replace("()\n", "().fit(['xx yy zz'])\n"), False),
    "entropy-afterwards": (*[f"{SEEDED}\nprint(np.random.default_rng().random())"] * 2, True),
    "own-entropy": (SCORES, f"{LUCKY}\nprint(luck() != luck())", False),
    "other-layout": (SCORES, f"X = np.asfortranarray(X)\n{SCORES}", False),
    "prints": (PRINTS, PRINTS, False),
    "warns": (WARNS.format("ignore"), WARNS.format("error"), False),
    "reads-a-file": (FILE.format("ab"), FILE.format("cd"), False),
    "keeps-its-argument": (NEIGHBOURS, NEIGHBOURS, True),
    "a-table": (TABLE, TABLE, True),
    "slices": (SEARCH, SEARCH, True),
    "a-step": (STEP, STEP, True),
    "counted": (COUNTED, COUNTED, False),
    "predicts": (RIDGE.format(""), RIDGE.format(""), True),
    "altered-model": (RIDGE.format(""), RIDGE.format("m.coef_[0] = 5"), False),
    "fits-its-parameters": (STEPS, STEPS, False),
    "other-output": (
        SCALED.format(""),
        SCALED.format(".set_output(transform='pandas')") + "\ncomputing.append(1)",
        False,
    ),
}


def run_with_and_without_reuse(course, answers, server):
    task = make_task(course, read_lab(course, LAB))
    notebooks = [answered(course, answers) for _ in range(2)]
    for each, notebook in zip((with_recording(task, server), task), notebooks, strict=True):
        run_lab(each, {LAB: notebook}, server)
    return [by_id(notebook) for notebook in notebooks]


@pytest.mark.parametrize("case", CASES)
def test_a_call_gives_what_it_would_have_computed(tmp_path, server, case):
    right, answer, spared = CASES[case]
    cells = [
        cell("setup", f"{CALLS}sys.setprofile(notice)"),
        cell("answer", solution(right), solution=True),
        cell("spared", "print(not computing)"),
    ]
    course = make_course(tmp_path, cells, reuse_fits=LISTED)
    reused, real = run_with_and_without_reuse(course, {"answer": answer}, server)
    assert printed(reused["answer"]) == printed(real["answer"])
    assert "Error" not in printed(real["answer"])
    assert [printed(each["spared"]) for each in (reused, real)] == [f"{spared}\n", "False\n"]


def test_a_time_limit_among_reused_calls_costs_no_later_cell(tmp_path, server):
    tests = [cell(f"test-{n}", f"assert len(X) + {n} == {30 + n}", points=1) for n in range(6)]
    loops = [cell(f"loop-{n}", solution("Ridge().fit(X, y)"), solution=True) for n in range(6)]
    cells = [cell("setup", CALLS), *itertools.chain(*zip(loops, tests, strict=True))]
    course = make_course(
        tmp_path, cells, f"{HOLDOUT_ON}c.Holdout.cell_seconds = 0.3\n", reuse_fits=LISTED
    )
    endless = {f"loop-{n}": "while True:\n    Ridge().fit(X, y)" for n in range(6)}
    task, notebook = make_task(course, read_lab(course, LAB)), answered(course, endless)
    run_lab(with_recording(task, server), {LAB: notebook}, server)
    assert [score(each) for each in notebook.cells if is_test(each)] == [1] * 6
    assert all("time limit" in notes(by_id(notebook)[name])["limit"] for name in endless)


HELPERS = {
    "seeds": "np.random.seed(1)\n    return np.random.rand()",
    "draws": "return np.random.default_rng().random()",
    "writes": "return open('note', 'a').write('x')",
    "reads-an-answer": "return answer",
}


@pytest.mark.parametrize("case", HELPERS)
def test_a_tests_helper_runs_for_every_student(tmp_path, server, case):
    test = (
        f"import os, numpy as np, tests as t\ndef helper():\n"
        f"    {HELPERS[case]}\nprint(helper(), helper(), np.random.rand(), os.path.exists('note'))"
    )
    cells = [cell("answer", solution("answer = 3"), solution=True), cell("test", test, points=1)]
    course = make_course(tmp_path, cells, reuse_fits=LISTED)
    (course.folder("source", LAB) / "tests.py").write_text(shared_checks())
    reused, real = run_with_and_without_reuse(course, {"answer": "answer = 7"}, server)
    assert printed(reused["test"]) == printed(real["test"])
    assert score(real["test"]) == 1


@pytest.fixture
def course(tmp_path):
    """Its answer shows which run of the solution the timings of a search came from."""
    cells = [cell("setup", CALLS), cell("run", solution(TIMED), solution=True)]
    return make_course(tmp_path, cells, reuse_fits=["sklearn.model_selection.cross_validate"])


TIMED = "print(sklearn.model_selection.cross_validate(Ridge(), X, y)['fit_time'].tolist())"


def graded(course, student):
    submit(course, student, answered(course, {"run": TIMED}))
    running._recordings.clear()
    autograde(course)
    return printed(by_id(graded_notebook(course, student))["run"])


@pytest.mark.parametrize("worker", [False, True])
def test_a_late_student_gets_what_was_recorded_for_the_first(course, worker):
    if worker:
        words = [sys.executable, "-m", "holdout.grading.backends.serving"]
        configure(course, f"c.Holdout.worker = {words}")
    assert graded(course, "first") == graded(course, "late")


def test_a_recording_is_private_and_is_not_used_once_damaged_or_out_of_date(course, server):
    shown = graded(course, "first")
    file = course.state / "recordings" / LAB
    assert file.parent.stat().st_mode & 0o077 == 0
    task = recording_cache.with_kept_recording(course, make_task(course, read_lab(course, LAB)))
    assert with_recording(task, server).recording is task.recording
    by_id(task.solutions[LAB])["run"].source += " # Edited."
    assert with_recording(task, server).recording.key != task.recording.key
    unconfined = dataclasses.replace(task.plan, confine=False)
    task = dataclasses.replace(task, plan=unconfined, recording=None)
    assert not recording_cache.with_kept_recording(course, task).recording

    file.write_bytes(file.read_bytes().replace(b"score_time", b"score_tame"))
    assert graded(course, "late") != shown


def test_the_recordings_used_longest_ago_make_room(course, monkeypatch):
    monkeypatch.setattr(recording_cache, "MOST_BYTES", 10_000)
    (folder := course.state / "recordings").mkdir()
    (folder / "old-lab").write_bytes(bytes(9_990))
    task = make_task(course, read_lab(course, LAB))
    with contextlib.closing(LocalBackend(task, cores=1)) as here:
        recording_cache.keep_recording(course, task, here)
    assert [path.name for path in folder.iterdir()] == [LAB]


def test_a_student_cannot_ask_for_what_the_judge_recorded(tmp_path):
    (tmp_path / "student-a1").write_bytes(b"theirs")
    (tmp_path / "student-").mkdir()
    (tmp_path / "judge-b2").write_bytes(b"hidden")
    recorded = RecordedCalls(Plan([], {}, {}, LIMITS, recorded_calls=str(tmp_path)))
    found = [recorded.look_up("student", key) for key in ("a1", "b2", "/../judge-b2", "")]
    assert found == [b"theirs", None, None, None]


@pytest.mark.parametrize("name", ["sklearn.svm.SVC.predict_proba", "sklearn.svm.Nothing"])
def test_a_name_that_cannot_be_reused_is_refused(tmp_path, server, name):
    course = make_course(tmp_path, reuse_fits=[name])
    with pytest.raises(HoldoutError, match=f"reuse_fits lists {name}"):
        with_recording(make_task(course, read_lab(course, LAB)), server)

"""An illustration changes nothing, so grading may show what it showed the student."""

import nbformat
import pytest
from courses import (
    LAB,
    answered,
    autograde,
    by_id,
    cell,
    graded_notebook,
    hidden,
    illustration,
    make_course,
    marks,
    printed,
    shared_checks,
    solution,
    submit,
)
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_output
from rounds import configure

from holdout.notebook.record import notes

SETUP = """
import decimal, functools, os, random, warnings
import matplotlib.pyplot as plt, numpy as np, pandas as pd, sklearn
from sklearn.linear_model import LinearRegression
import own, tests as t
rows, table, rng = [3, 1, 2], pd.DataFrame({'a': [1, 2]}), np.random.default_rng(0)
same, _private, model, lazy = rows, [], LinearRegression(), (n for n in range(3))
def sort():
    rows.sort(); _private.append(1)
def remember(seen=[]):
    seen.append(1); remember.calls = len(seen)
def counter(count=0):
    def step():
        nonlocal count
        count += 1
    return step
step = counter()
class Tally:
    seen = []
    def add(self):
        self.seen.append(1)
@functools.cache
def cached():
    return []
def state():
    return repr([
        rows, same is rows, _private, table, vars(model), rng.bit_generator.state, own.seen,
        remember.__defaults__, vars(remember), step.__closure__[0].cell_contents, Tally.seen,
        cached(), lazy.gi_frame.f_lasti, 'new' in globals(), random.getstate(),
        np.random.get_state(), np.geterr(), np.get_printoptions(), decimal.getcontext(),
        pd.options.display.precision, sklearn.get_config(), plt.rcParams['font.size'],
        len(warnings.filters), os.getcwd(), os.environ.get('NEW'), open('own.py').read(),
        sorted(set(os.listdir()) - {'__pycache__'}),
    ])
before = state()
"""
EFFECTS = {  # The code, and what the cell shows.
    "values": ("rows.sort(); table['b'] = 0; rng.random(); print(same)", "[1, 2, 3]"),
    "names": ("new = 1; del rows; print(new)", "1"),
    "a-model": ("print(model.fit([[0], [1]], [0, 2]).coef_)", "[2.]"),
    "through-a-function": ("sort(); print(rows)", "[1, 2, 3]"),
    "a-default": ("remember(); print(remember.calls)", "1"),
    "a-closure": ("step()", ""),
    "a-class": ("Tally().add(); print(Tally.seen)", "[1]"),
    "a-cache": ("cached().append(1)", ""),
    "a-module": ("own.add(); print(own.seen)", "[1]"),
    "by-a-string": ("globals()['ro' + 'ws'].sort()", ""),
    "a-generator": ("list(lazy)", "TypeError"),
    "chance": ("random.random(); np.random.seed(1)", ""),
    "options": (
        "np.seterr(all='raise'); np.set_printoptions(1); decimal.getcontext().prec = 3\n"
        "pd.set_option('display.precision', 1); sklearn.set_config(assume_finite=True)\n"
        "plt.rc('font', size=3); warnings.simplefilter('error'); os.environ['NEW'] = '1'\n"
        "os.chdir('..')",
        "",
    ),
    "writes": ("open('own.py', 'w')", "PermissionError"),
    "makes-a-folder": ("os.mkdir('new')", "PermissionError"),
    "deletes": ("os.remove('own.py')", "PermissionError"),
    "raises": ("rows.clear(); 1 / 0", "ZeroDivisionError"),
}


@pytest.fixture(scope="module")
def in_jupyter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "tests.py").write_text(shared_checks())
    (folder / "own.py").write_text("seen = []\ndef add():\n    seen.append(1)\n")
    cells = [new_code_cell(SETUP)]
    for name, (code, _) in EFFECTS.items():
        cells += [illustration(name, code), cell(f"{name}-after", "print(state() == before)")]
    cells += [illustration("plot", "plt.plot(rows);"), cell("plot-after", "plt.plot(rows);")]
    cells += [cell("file-after", "print(open('new.txt', 'w').write('abc'))")]
    notebook = nbformat.v4.new_notebook(cells=cells)
    resources = {"metadata": {"path": folder}}
    return by_id(NotebookClient(notebook, allow_errors=True, resources=resources).execute())


@pytest.mark.parametrize("name", EFFECTS)
def test_in_jupyter_it_changes_nothing(in_jupyter, name):
    assert printed(in_jupyter[name]).startswith(EFFECTS[name][1])
    assert printed(in_jupyter[f"{name}-after"]) == "True\n"


def test_plots_are_shown_and_later_cells_can_write(in_jupyter):
    for name in ("plot", "plot-after"):
        assert "image/png" in in_jupyter[name].outputs[-1].data
    assert printed(in_jupyter["file-after"]) == "3\n"


def test_a_name_that_it_sets_leaves_a_tests_own_alone(tmp_path):
    cells = [
        cell("setup", "import tests as t\nfrom math import pi"),
        cell("first", hidden("expected = 3"), points=1),
        illustration("shown", "expected = pi = 0"),
        cell("second", "assert expected == int(pi)", points=1),
    ]
    course = make_course(tmp_path, cells)
    submit(course, "only", answered(course))
    autograde(course)
    assert marks(course, "only") == {"first": 1, "second": 1}


RIGHT = "def total(values):\n    return sum(values)"
SAVED = {
    "saved": [
        new_output("stream", text="as they saw it"),
        new_output("display_data", {"text/html": "<b>b</b><script>alert(1)</script>"}),
    ],
    "none": [],
    "an-error": [new_output("error", ename="NameError", evalue="", traceback=[])],
    "too-large": [new_output("stream", text="x" * 200_000)],
    "malformed": [nbformat.NotebookNode(output_type="stream", name="stdout", text=3)],
    "edited": [new_output("stream", text="of other code")],
}


@pytest.mark.parametrize("shortcuts", [True, False])
def test_it_shows_the_students_saved_output_and_runs_where_there_is_none(tmp_path, shortcuts):
    tagged = cell("tagged", "rows.append(4); print(total(rows))")  # The tag alone spares nothing.
    tagged.metadata.tags = ["illustration"]
    cells = [
        cell("setup", "import tests as t\nrows = [3, 1, 2]"),
        cell("total", solution(RIGHT), solution=True),
        illustration("shown", "rows.sort()\nprint(total(rows))"),
        tagged,
        cell("test", "assert rows == [3, 1, 2, 4]", points=1),
    ]
    course = make_course(tmp_path, cells)
    configure(course, "c.Holdout.output_mb = 0.1", f"c.Holdout.reuse_fits = {shortcuts}")
    for student, outputs in SAVED.items():
        notebook = answered(course, {"total": "total = max"})
        by_id(notebook)["shown"].outputs = by_id(notebook)["tagged"].outputs = outputs
        if student == "edited":
            by_id(notebook)["shown"].source += "\n    # Mine."
        path = submit(course, student, answered(course))
        path.write_text(nbformat.v4.writes(notebook, split_lines=student != "malformed"))
    autograde(course)
    for student in SAVED:
        ran, spared = by_id(graded_notebook(course, student)), shortcuts and student == "saved"
        assert printed(ran["shown"]) == ("as they saw it" if spared else "3\n")
        assert notes(ran["shown"]).get("saved_output", False) == spared
        assert "script" not in str(ran["shown"].outputs)
        assert printed(ran["tagged"]) == "4\n"
        assert marks(course, student, LAB) == {"test": 1}

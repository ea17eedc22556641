"""What this course's self-checks tell a beginner, in a real Jupyter kernel."""

import html
import re

import nbformat
import pytest
from courses import shared_checks
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

CHECKS = """

@self_check
def check_f(f):
    require_no_memory(f, (np.array([1, 2]),), (np.array([7]),))
    require(close(returned(f, np.array([1, 2])), 5), "Not five.", "add the squares.")


@self_check
def check_ab(a, b):
    attempted(a=a, b=b)
    require(number("a", a) == 1, "Not one.", "count.")


@self_check
def check_third(value):
    require(close(value, 1 / 3), "Not a third.", "divide.")


@self_check
def check_pick(pick):
    options = {"f1": [], "naive bayes": ["nb"], "b": []}
    raise NotRight(choice("pick", pick, options))
"""
RESET = "%reset -f\nimport numpy as np, tests as t\n"
RESET += "t._passed.clear(), t._tried.clear(), t._stopped.clear()"


def function(*lines):
    return ["\n    ".join(["def f(x):", '"""Its docstring."""', *lines]), "t.check_f()"]


def given(*cells):
    return [*cells, "with t.needs(f=3):\n    f(np.array([1, 2]))[0]"]


# The cells that a student runs, and what they must be told.
CASES = [
    (function("return (x**2).sum()"), "✓ Right."),
    (function("# TODO"), "○ Not attempted."),
    (function("print((x**2).sum())"), "✗ Not right yet. The function returns nothing."),
    (function("squares = ...", "return squares.sum()"), "○ Not finished. `f` has steps"),
    (function("return (x > 0 and x < 3).sum()"), "On arrays use `&`"),
    (function("if x > 0:", "    return 5"), "`if` takes one True or False"),
    (function("return (x == 1 & x == 2).sum()"), "put each comparison in brackets"),
    (function("return (x / 1 > 0 & x / 1).sum()"), "put each comparison in brackets"),
    (function("return (x / 1) ^ 2"), "write a power as"),
    (function("return (x ^ 2).sum()"), "is no power"),
    (function("return (x**2).sum"), "a method that was never called"),
    (function("return 2 * x.mean"), "call the method, with brackets"),
    (function("return x[: len(x) / 2]"), "divide with `//`"),
    (function("kept.append(x.sum() / 1)", "return np.mean(kept)"), "no `kept`|run the cell that"),
    (["kept = []", *function("kept.append(x.sum())", "return np.mean(kept)")], "Start it inside"),
    (function("while True:", "    raise KeyboardInterrupt"), "a loop that never ends"),
    (["def f(x):\n    return x.sum()\nf = f(np.ones(2))", "t.check_f()"], "overwrites a function"),
    (["from sklearn.metrics import f1_score as f", "t.check_f()"], "an import replaced yours"),
    (["a = ...\nb = ...", "t.check_ab()"], "○ Not attempted."),
    (["a = 1\nb = ...", "t.check_ab()"], "○ Not finished. `b` is still"),
    (["a = b = 1\na = ...\nb = ...", "t.check_ab()"], "delete the line `a = ...`.*Not fini"),
    (["a = b = ...\na = 1 / 0", "t.check_ab()"], "its cell stopped with ZeroDivisionError"),
    (["a = 1 / 0\nb = 2", "t.check_ab()"], "mend the cell that sets `a`. It stopped with ZeroDiv"),
    (function("return x[0] / x[0] + x[1]"), "`f` is wrong. Try: check the brackets in"),
    (["t.check_third(0.33)"], "has been rounded"),
    (["t.check_third(0.35)"], "Not a third"),
    (function("len = len(x)"), "has the name of the function that it calls"),
    (function("return 2 * f"), "call the function, with its arguments"),
    (["np.array(['no'], dtype=float)"], "this input holds text"),
    (["np.ones(2).index(1)"], "a method of lists"),
    (["len(np.random.shuffle([1]))"], "something here is None"),
    (["pick = c"], 'put it in quotes: "c"'),
    (["[4, 5][np.array([1, 0])]"], "an array cannot pick from a list"),
    (["np.ones(2).iloc[0]"], "belongs to pandas"),
    (["np.random.default_rng().randint(2)"], "a Generator has"),
    (["a = print(1)\nb = 2", "t.check_ab()"], "✗ Not right yet. `a` is None."),
    (["a = np.ones(2).mean\nb = 2", "t.check_ab()"], "`a` is a method"),
    (["a = b = 1", "t.check_ab()", "a = 7", "t.check_ab()"], "`a` has been set again"),
    (["picks = 'f1'", "t.check_pick()"], "There is no `pick`, but there is `picks`"),
    (["pick = 'F1-score'", "t.check_pick()"], "yet. f1$"),
    (["pick = 'naive_bayes'", "t.check_pick()"], "yet. naive bayes$"),
    (["pick = ['(B)']", "t.check_pick()"], "yet. b$"),
    (["pick = 'z'", "t.check_pick()"], 'give one of "f1", "naive bayes", "b"'),
    (["x = np.ones(2)\nboth = x > 0 and x < 2"], "On arrays use `&`"),
    (given("def f(x):\n    ..."), "^○ This cell needs `f` from Exercise 3."),
    (given("def f(x):\n    return 1 / 0"), "ZeroDivisionError.*`return 1 / 0`.*Exercise 3"),
    (given("from sklearn.metrics import f1_score as f"), "an import replaced yours"),
]


def shown(output):
    if "data" in output:
        return html.unescape(
            re.sub("</?div.*?>", "", re.sub("</?code>", "`", output.data["text/html"]))
        )
    return output.get("text") or output.traceback[-1]


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "tests.py").write_text(shared_checks() + CHECKS)
    groups = [[new_code_cell(code) for code in [RESET + ";", *cells]] for cells, _ in CASES]
    notebook = nbformat.v4.new_notebook()
    notebook.cells = [cell for group in groups for cell in group]
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": folder}}).execute()
    return ["".join(shown(out) for cell in group for out in cell.outputs) for group in groups]


@pytest.mark.parametrize("case", range(len(CASES)))
def test_a_beginner_is_told_the_cause(told, case):
    assert re.search(CASES[case][1], " ".join(told[case].split()))

"""A right answer earns no less than under stock nbgrader, and a wrong one no more.

Every case is an exercise of one course, in a notebook for each setting of the judge.
"""

import json
import shutil
import subprocess
import sys
from typing import NamedTuple

import nbformat
import pytest
from courses import HOLDOUT_ON, STOCK, cell, convert, graded_path, hidden, marks, solution
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.converters import GenerateAssignment
from processes import command, run
from rounds import configure

from holdout.course import Course
from holdout.notebook.record import read_doubts

NOTEBOOKS = {"judged": {"judge": True}, "plain": {"judge": False}, "unset": {}}


class Case(NamedTuple):
    right: str
    wrong: str
    test: str
    wrong_earns: float = 0  # Of 2.
    model: str = ""  # The instructor's solution, where it is not `right`.
    given: str = ""  # A locked cell above the answer.
    visible: str = ""  # A test above the answer.


def value(expression, expected):
    return Case(f"x = {expression}", "x = None", f"assert x == {expected!r}")


def after(code, expression, expected):
    case = value(expression, expected)
    return case._replace(right=f"{code}\n{case.right}")


def function(right, wrong, test, arguments="a"):
    return Case(*(f"def f({arguments}):\n    {body}" for body in (right, wrong)), test)


COMPLAIN = "import sys\nif f(1) != 1: print('Wrong', file=sys.stderr)"
UNITTEST = """import unittest
class Check(unittest.TestCase):
    seen = x
    def test(self): self.assertEqual(self.seen, 1)
unittest.main(argv=[''], exit=False);"""
DOCTEST = 'def documented():\n    """\n    >>> documented()\n    1\n    """\n    return {}'
WITHOUT = """kept = inner
del inner
try: f(1)
except NameError: pass
else: raise AssertionError
finally: inner = kept
assert f(1) == 1"""
VECTOR = """class V:
    def __init__(self, n): self.n = n
    def __add__(self, other): return V(self.n {} other.n)
    def __eq__(self, other): return self.n == other.n"""
FITTED = "model = {}.fit(rows, labels)"
TREE = FITTED.format("DecisionTreeClassifier()")
OWN_MODEL = """class Own(ClassifierMixin, BaseEstimator):
    def fit(self, X, y): self.classes_ = np.unique(y); return self
    def predict(self, X): return (X[:, 0] {} 5).astype(int)
model = Own().fit(rows, labels)"""
OWN_ERROR = """class Base(ValueError): pass
class Overdrawn(Base):
    def __init__(self, by): super().__init__('low', by); self.by = by
def f(a): raise {}"""
RAISES = "try: f(1)\nexcept {} as error: assert {}\nelse: assert False"
BAG = """class Bag:
    def __init__(self, n): self._number = n
    def __rmul__(self, times): return Bag(self._number * times)
    def __contains__(self, n): return n {} self._number
    def __enter__(self): return self._number
    def __exit__(self, *_): self._number = 0"""
SETUP = """import numpy as np, pandas as pd, matplotlib.pyplot as plt, unittest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import Lasso, Ridge
from sklearn.tree import DecisionTreeClassifier, export_text
rows, labels = np.arange(12.0).reshape(12, 1), np.arange(12) // 6
kept_on = True"""
CASES = {
    "type-of-array": Case("v = np.ones(2)", "v = [1, 1]", "assert type(v) == np.ndarray"),
    "not-an-array": Case("v = [1, 1]", "v = np.ones(2)", "assert type(v) != np.ndarray"),
    "one-of-types": Case(
        "v = np.ones(2)", "v = 1, 1", "assert type(v) in (list, np.ndarray)", model="v = [1, 1]"
    ),
    "type-of-model": Case(
        "model = Ridge()",
        "model = Lasso()",
        "assert type(model) == Ridge and type(model) is Ridge and model.__class__ in {Ridge}",
    ),
    "chosen-class": Case("c = Ridge", "c = Lasso", "assert c is Ridge and c in {Ridge} == {c}"),
    "chosen-error": Case("c = KeyError", "c = OSError", "assert c is KeyError and c == KeyError"),
    "given-assertion": Case(
        "model = Ridge()",
        "model = Lasso()",
        "assertEqual(type(model), Ridge)\ncase.assertIsInstance(model, Ridge)",
        given="case = unittest.TestCase()\nassertEqual = case.assertEqual",
    ),
    "given-checker": Case(
        "v = np.ones(2)",
        "v = [1]",
        "is_of(v, np.ndarray)",
        given="def is_of(value, kind):\n    assert type(value) == kind",
    ),
    "given-class": Case(
        "f = lambda a: Node(a.n + 1)",
        "f = lambda a: a",
        "y = f(Node(1))\nassert type(y) is Node and y.n == 2",
        given="class Node:\n    def __init__(self, n): self.n = n",
    ),
    "given-function": Case(
        "f = lambda a: a",
        "f = lambda a: abs",
        "assert f(half) is half and f(half)(2) == 1",
        given="def half(n): return n / 2",
    ),
    "given-data": Case("held.append(2)", "pass", "assert held == [1, 2]", given="held = [1]"),
    "given-counter": Case(
        "tick()",
        "pass",
        "tick()\nassert ticks == 2",
        given="ticks = 0\ndef tick():\n    global ticks\n    ticks += 1",
    ),
    "fitted": Case(
        FITTED.format("Ridge()"),
        "model = Ridge()",
        "from sklearn.utils.validation import check_is_fitted\ncheck_is_fitted(model)",
    ),
    "cross-validated": Case(
        TREE,
        "model = DecisionTreeClassifier(min_samples_split=99)",
        "from sklearn.model_selection import cross_val_score\n"
        "assert cross_val_score(model, rows, labels, cv=3, scoring='roc_auc').mean() > 0.7",
    ),
    "own-model": Case(
        OWN_MODEL.format(">"),
        OWN_MODEL.format("<"),
        "assert isinstance(model, ClassifierMixin) and isinstance(clone(model), BaseEstimator)\n"
        "assert cross_val_score(model, rows, labels, cv=2).mean() == 1",
    ),
    "tree-as-text": Case(
        TREE, TREE.replace("rows", "-rows"), "assert '<= 5.50' in export_text(model)"
    ),
    "scorer": Case(
        TREE,
        TREE.replace("rows", "-rows"),
        "from sklearn.metrics import get_scorer\nassert get_scorer('f1')(model, rows, labels) == 1",
    ),
    "private": Case(
        BAG.format("<"),
        BAG.format("<").replace("= n", "= -n"),
        "assert Bag(3)._number == 3 and vars(Bag(3)) == {'_number': 3}",
    ),
    "operators": Case(
        BAG.format("<"),
        BAG.format(">"),
        "assert 5 in 2 * Bag(3)\nwith (bag := Bag(1)) as n: assert n == 1\nassert 0 not in bag",
    ),
    "own-exception": Case(
        OWN_ERROR.format("Overdrawn(a)"),
        OWN_ERROR.format("ValueError(a)"),
        RAISES.format("Base", "error.by == 1 == error.args[1] and issubclass(Base, ValueError)"),
    ),
    "librarys-exception": function(
        "np.linalg.inv([[0]])",
        "raise ValueError",
        "case.assertRaises(np.linalg.LinAlgError, f, 1)",
    ),
    "bare-exception": function(
        "raise RuntimeError",
        "raise Exception",
        RAISES.format("RuntimeError", "type(error) is RuntimeError"),
    ),
    "pytest": function(
        "raise KeyError(a)", "pass", "import pytest\nwith pytest.raises(KeyError, match='1'): f(1)"
    ),
    "recorded-warning": function(
        "import warnings; warnings.warn('old', FutureWarning)",
        "pass",
        "with pytest.warns(FutureWarning, match='old'): f(1)",
    ),
    "line-magic": function(
        "return a", "return 0", "%matplotlib inline\n%time y = f(1)\nassert y == 1"
    ),
    "cell-magic": function("return a", "return 0", "%%capture\nassert f(1) == 1"),
    "command": Case(
        "open('said.txt', 'w').write('yes')",
        "open('said.txt', 'w').write('no')",
        "import subprocess\nsaid = !cat said.txt\n"
        "assert said == ['yes'] and subprocess.check_output(['cat', 'said.txt']) == b'yes'",
    ),
    "current-axes": function(
        "plt.plot(a); plt.xlabel('x')",
        "plt.plot(a)",
        "f([1, 2])\nassert plt.gca().get_xlabel() == 'x' and len(plt.gca().lines) == 1",
    ),
    "passed-axes": function(
        "a.bar([1], [2])", "pass", "_, ax = plt.subplots()\nf(ax)\nassert len(ax.patches) == 1"
    ),
    "after-visible-test": Case(
        "sample.append(3)\nx = sum(sample)",
        "x = sum(sample)",
        "assert x == 4 and len(sample) == 3",
        visible="sample = list(range(2))",
    ),
    "tests-global": Case("f = lambda: 2 * rate", "f = lambda: 2", "rate = 4\nassert f() == 8"),
    "own-builtin": Case(
        "def divmod(a, b): return a // b, a % b",
        "def divmod(a, b): return a, b",
        "assert divmod(7, 2) == (3, 1)",
    ),
    "counter": Case(
        "import collections\nx = collections.Counter('aab')",
        "x = {'a': 2, 'b': 1}",
        "assert x.most_common(1) == [('a', 2)] and x['z'] == 0 and type(x) != dict",
    ),
    "named-tuple": Case(
        "import collections\nx = collections.namedtuple('P', 'a b')(1, 2)\nf = lambda p: p.b",
        "x = 1, 2",
        "assert x == (1, 2) and x.a == 1 and f(x) == 2",
    ),
    "date-and-keys": Case(
        "import datetime\nx = {1: datetime.date(2020, 1, 2)}.items()",
        "x = {}.items()",
        "assert x == {(1, datetime.date(2020, 1, 2))}",
    ),
    "generator": function("return sum(a)", "return 0", "assert f(n for n in [1, 2]) == 3"),
    "formula": Case("x = '2 ** n'", "x = '2 * n'", "assert eval(x, {'n': 3}) == 8"),
    "run-helpers": after("%run helpers.ipynb", "helped", 7),
    "earlier-notebooks-file": value("open('made/first.txt').read()", "first"),
    "own-notebook": Case(
        "# I say apple",
        "# I say pear",
        "import json\ncells = json.load(open(NAME + '.ipynb'))['cells']\n"
        "assert any('say ' + 'apple' in ''.join(c['source']) for c in cells)",
    ),
    "user": after(
        "import getpass, os, pwd", "getpass.getuser() > '' < pwd.getpwuid(os.getuid())[0]", True
    ),
    "pool": after(
        "import multiprocessing as m\nwith m.Pool(2) as p: y = p.map(abs, [-1])", "y", [1]
    ),
    "spawn": after("with m.get_context('spawn').Pool(1) as p: y = p.map(abs, [-2])", "y", [2]),
    "manager": after("with m.Manager() as boss: y = list(boss.list([3]))", "y", [3]),
    "shared-memory": after(
        "from multiprocessing.shared_memory import SharedMemory\n"
        "y = SharedMemory(create=True, size=4); y.unlink()",
        "y.size",
        4,
    ),
    "labs-script": after("y = !./run.sh", "y[0]", "ran"),
    "own-script": after("!cat run.sh > mine\n!chmod +x mine\ny = !./mine", "y[0]", "ran"),
    "shared-folder": value("open('../../../common/rows.txt').read()", "rows"),
    "variable": value("__import__('os').environ['COURSE_WORD']", "kiwi"),
    "stderr": function("return a", "return 0", COMPLAIN),
    "stderr-of-helper": Case("x = 1", "x = 2", "import given\ngiven.report(x == 1)"),
    "stderr-of-logging": Case("x = 1", "x = 2", "import logging\nif x != 1: logging.error('No')"),
    "own-stderr": function(
        "import sys, warnings; warnings.warn('w'); print(1, file=sys.stderr); return a",
        "return 0",
        COMPLAIN,
    )._replace(model="f = abs"),
    "warning": Case("x = 1", "x = 2", "import warnings\nwarnings.warn('old')\nassert x == 1"),
    "unittest": Case("x = 1", "x = 2", UNITTEST),
    "shows-mse": Case(
        "mse = np.float64(31)", "mse = 80", "assert mse < 50\nmse", model="mse = np.float64(23.4)"
    ),
    "shows-small-mse": Case("mse = 0.4", "mse = 80", "assert mse < 50\nmse", model="mse = 0.7"),
    "shows-false": Case("x = 1", "x = -1", "assert x > 0\nx is None"),
    "shows-true": Case("x = 1", "x = -1", "x > 0"),
    "part-marks": Case("x = 4", "x = 1", "x / 2", 0.5),
    "numpy-part-marks": Case("x = 4", "x = 1", "np.float64(x / 2)", 0.5),
    "keeps-list": function(
        "return sorted(a)",
        "a.sort(); return a[:]",
        "y = [2, 1]\nassert f(y) == [1, 2] and y == [2, 1]",
    ),
    "keeps-array": function(
        "return a * 2", "a *= 2; return a + 0", "y = np.ones(2)\nf(a=y)\nassert y[0] == 1"
    ),
    "keeps-frame": function(
        "return a.assign(b=1)",
        "a['b'] = 1",
        "import pandas as pd\ny = pd.DataFrame({'a': [1]})\nf(y)\nassert list(y) == ['a']",
    ),
    "in-place": function(
        "a['k'].append(1)", "return 1", "y = {'k': []}\nf(y)\nassert y == {'k': [1]}"
    ),
    "new-list": function("return a[:]", "return a", "y = [1]\nassert f(y) is not y"),
    "keeps-global": Case(
        "rows = [2, 1]\nf = lambda: sorted(rows)",
        "rows = [2, 1]\nf = lambda: rows.sort()",
        "before = rows[:]\nf()\nassert rows == before",
    ),
    "doctest": Case(
        DOCTEST.format(1), DOCTEST.format(2), "import doctest\nassert not doctest.testmod().failed"
    ),
    "globals": Case("fig = 1", "pass", "assert 'fig' in globals() and 'fig' in dir()"),
    "signature": Case(
        "def f(a: int, b=2): 'Doc.'",
        "def f(a): 'Doc.'",
        "import inspect\nassert str(inspect.signature(f)) == '(a: int, b=2)'\n"
        "assert inspect.isfunction(f) and f.__doc__ == 'Doc.' and 'b=2' in inspect.getsource(f)",
    ),
    "input": function(
        "print(input('?') * 2)",
        "print(input('?'))",
        "from unittest.mock import patch\n"
        "with patch('builtins.input', return_value='a'), patch('builtins.print') as said: f()\n"
        "said.assert_called_once_with('aa')",
        "",
    ),
    "patched-helper": Case(
        "inner = abs\nf = lambda a: inner(a)",
        "inner = f = abs",
        "with patch('__main__.inner', return_value=9): assert f(1) == 9\nassert f(1) == 1",
    ),
    "deleted-helper": Case("inner = abs\nf = lambda a: inner(a)", "inner = f = abs", WITHOUT),
    "defines-helper": Case(
        "x = 1", "x = 2", "def is_one(n): return n == 1\nassert is_one(x)\nz = 5"
    ),
    "earlier-helper": Case("x = 1", "x = 2", "assert is_one(x)"),
    "name-of-earlier-test": Case("z = 5", "z = 6", "assert z == 5"),
    "query": Case(
        "x = 1",
        "x = 2",
        "import pandas as pd\nassert len(pd.DataFrame({'a': [1]}).query('a == @x'))",
    ),
    "lambda": function("return a(2)", "return 2", "assert f(lambda n: n + 1) == 3"),
    "seed": function(
        "return np.random.rand()",
        "return 0.5",
        "np.random.seed(3); y = f(1)\nnp.random.seed(3); assert y == np.random.rand()",
    ),
    "class": Case(
        VECTOR.format("+"), VECTOR.format("-"), "assert isinstance(V(1), V) and V(1) + V(2) == V(3)"
    ),
    "written-file": function(
        "open('out.txt', 'w').write(open(a).read() * 2)",
        "open('out.txt', 'w').write('no')",
        "open('in.txt', 'w').write('ab')\nf('in.txt')\nassert open('out.txt').read() == 'abab'",
    ),
    "written-module": Case(
        "open(NAME + '_own.py', 'w').write('n = 1')",
        "open(NAME + '_own.py', 'w').write('n = 2')",
        "import importlib\nimportlib.invalidate_caches()\nassert __import__(NAME + '_own').n == 1",
    ),
}
FILES = {
    "source/lab/run.sh": "#!/bin/sh\necho ran\n",
    "source/lab/given.py": "import sys\ndef report(ok):\n    ok or sys.stderr.write('Wrong')\n",
    "common/rows.txt": "rows",
}
SETTINGS = "c.Holdout.read_only = ['common']\nc.Holdout.environment = {'COURSE_WORD': 'kiwi'}\n"
KERNEL = {"name": "conda-base-py", "display_name": "Python [conda]", "language": "python"}


def tagged(made):
    made.metadata.tags = ["skip-execution"]
    return made


def write_source(root, name, cells, kernel=KERNEL, **notes):
    (root / "source" / "lab").mkdir(parents=True, exist_ok=True)
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel, "holdout": notes})
    nbformat.write(notebook, root / "source" / "lab" / f"{name}.ipynb")


def exercises(notebook):
    yield cell("setup", f"{SETUP}\nNAME = {notebook!r}")
    yield tagged(cell("skipped", "kept_on = False"))
    yield cell(f"{notebook}-skip", "assert kept_on", points=2)
    for name, case in CASES.items():
        yield from [cell(f"given-{name}", case.given)] * bool(case.given)
        yield from [cell(f"visible-{name}", case.visible, points=0)] * bool(case.visible)
        yield cell(name, solution(case.model or case.right), solution=True)
        test = case.test if case.test.startswith("%%") else hidden(case.test)
        yield cell(f"{notebook}-{name}", test, points=2)


def hand_in(course, student, answers, added=()):
    folder = shutil.copytree(
        course.folder("release", "lab"), course.folder("submitted", "lab", student)
    )
    for path in folder.glob("*.ipynb"):
        notebook = nbformat.read(path, 4)
        for each in notebook.cells:
            each.source = answers.get(each.metadata.nbgrader.grade_id, each.source)
        notebook.cells[1:1] = added if path.stem in NOTEBOOKS else []
        nbformat.write(notebook, path)


def install_kernel(folder, name, language, monkeypatch):
    (folder / "kernels" / name).mkdir(parents=True)
    argv = [sys.executable, "-m", "ipykernel", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": name, "language": language}
    (folder / "kernels" / name / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(folder))


def released(root):
    (root / "nbgrader_config.py").write_text(STOCK)
    convert(GenerateAssignment, course := Course.load(root), force=True)
    return course


def switched_on(stock, settings):
    root = shutil.copytree(stock.root, stock.root.with_name("holdout"))
    (root / "nbgrader_config.py").write_text(HOLDOUT_ON + settings)
    return Course.load(root)


def start_grading(course):
    words = command("nbgrader", "autograde", "lab", "--Execute.timeout=120")
    return subprocess.Popen(words, cwd=course.root, stderr=subprocess.PIPE, text=True)


def finish(*gradings):
    for grading in gradings:
        log = grading.communicate()[1]
        assert grading.returncode == 0, log


@pytest.fixture(scope="module")
def courses(tmp_path_factory):
    root = tmp_path_factory.mktemp("same") / "stock"
    write_source(root, "first", [cell("make", "!mkdir made; printf first > made/first.txt")])
    write_source(root, "helpers", [cell("help", "helped = 7")])
    for notebook, notes in NOTEBOOKS.items():
        write_source(root, notebook, [*exercises(notebook)], **notes)
    for name, text in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    (root / "source/lab/run.sh").chmod(0o755)
    stock = released(root)
    for student in ("right", "wrong"):
        answers = {name: getattr(case, student) for name, case in CASES.items()}
        hand_in(stock, student, answers, [tagged(new_code_cell("del np"))])
    ours = switched_on(stock, SETTINGS)
    grading = start_grading(ours)  # With no such kernel installed, and no such variable.
    with pytest.MonkeyPatch.context() as patch:
        install_kernel(root.with_name("jupyter"), KERNEL["name"], "python", patch)
        patch.setenv("COURSE_WORD", "kiwi")
        finish(start_grading(stock), grading)
    return stock, ours


@pytest.fixture(scope="module")
def both(courses):
    return [{who: marks(course, who) for who in ("right", "wrong")} for course in courses]


@pytest.mark.parametrize("notebook", NOTEBOOKS)
@pytest.mark.parametrize("student", ["right", "wrong"])
def test_none_of_these_needs_a_person(courses, student, notebook):
    path = graded_path(courses[1], student).with_stem(notebook)
    assert read_doubts(nbformat.read(path, 4)) == []


@pytest.mark.parametrize("notebook", NOTEBOOKS)
@pytest.mark.parametrize("name", CASES)
def test_right_earns_no_less_and_wrong_no_more(both, name, notebook):
    (stock, ours), test = both, f"{notebook}-{name}"
    assert (ours["right"][test], ours["wrong"][test]) == (2, CASES[name].wrong_earns)
    assert ours["wrong"][test] <= stock["wrong"][test]
    # Stock is unfair to these, and shows that every other case is a fair one.
    unfair = name in ("own-stderr", "warning", "unittest", "shows-small-mse")
    assert (stock["right"][test] < 2) == unfair


def test_a_tagged_cell_is_skipped(both):
    assert [each["right"][f"{notebook}-skip"] for each in both for notebook in NOTEBOOKS] == [2] * 6


def test_another_language_runs_only_by_consent_and_gets_stocks_marks(tmp_path, monkeypatch):
    install_kernel(tmp_path / "jupyter", "other", "other", monkeypatch)
    monkeypatch.setenv("CANVAS_TOKEN", "private")
    kernel = {"name": "other", "display_name": "Other", "language": "other"}

    def write(root, test):
        cells = [
            cell(
                "intro", "A lab in another language, with a paragraph to know it by.", markdown=True
            ),
            cell("x", solution("x = 1"), solution=True),
            cell("fixed", hidden(test), points=1),
            cell("stderr", "import os, sys\nif x != 1: print('No', file=sys.stderr)", points=1),
            cell("token", "assert 'CANVAS_TOKEN' not in os.environ", points=1),
        ]
        write_source(root, "lab", cells, kernel)

    write(root := tmp_path / "stock", "assert x == 3")
    (root / "nbgrader_config.py").write_text(
        STOCK + "c.ClearSolutions.code_stub = {'other': '#'}\n"
    )
    convert(GenerateAssignment, stock := Course.load(root))
    hand_in(stock, "two", {"x": "x = 2"})
    ours = switched_on(stock, "c.ClearSolutions.code_stub = {'other': '#'}\n")
    assert "c.Holdout.confine = False" in run(ours, "nbgrader", "autograde", "lab").stderr
    assert not ours.students("autograded", "lab")
    configure(ours, "c.Holdout.confine = False")
    finish(start_grading(stock), start_grading(ours))
    assert marks(stock, "two") == {"fixed": 0, "stderr": 0, "token": 0}
    assert marks(ours, "two") == {"fixed": 0, "stderr": 0, "token": 1}
    write(ours.root, "assert x == 2")
    run(ours, "holdout", "grade", "lab")
    assert marks(ours, "two")["fixed"] == 1

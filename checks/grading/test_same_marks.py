"""A right answer earns no less than under stock nbgrader, and a wrong one no more.

Every case is an exercise of one course, once with the judge and once without.
"""

import json
import shutil
import subprocess
import sys
from typing import NamedTuple

import nbformat
import pytest
from courses import HOLDOUT_ON, STOCK, cell, convert, hidden, marks, solution
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.converters import GenerateAssignment
from processes import command, run
from rounds import configure

from holdout.course import Course

BOTH = ("judged", "plain")


class Case(NamedTuple):
    right: str
    wrong: str
    test: str
    wrong_earns: float = 0  # Of 2.
    model: str = ""  # The instructor's solution, where it is not `right`.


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
    def test(self): self.assertEqual(x, 1)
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
CASES = {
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
    yield cell("setup", f"import numpy as np\nNAME = {notebook!r}\nkept_on = True")
    yield tagged(cell("skipped", "kept_on = False"))
    yield cell(f"{notebook}-skip", "assert kept_on", points=2)
    for name, case in CASES.items():
        yield cell(name, solution(case.model or case.right), solution=True)
        yield cell(f"{notebook}-{name}", hidden(case.test), points=2)


def hand_in(course, student, answers, added=()):
    folder = shutil.copytree(
        course.folder("release", "lab"), course.folder("submitted", "lab", student)
    )
    for path in folder.glob("*.ipynb"):
        notebook = nbformat.read(path, 4)
        for each in notebook.cells:
            each.source = answers.get(each.metadata.nbgrader.grade_id, each.source)
        notebook.cells[1:1] = added if path.stem in BOTH else []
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
def both(tmp_path_factory):
    root = tmp_path_factory.mktemp("same") / "stock"
    write_source(root, "first", [cell("make", "!mkdir made; printf first > made/first.txt")])
    write_source(root, "helpers", [cell("help", "helped = 7")])
    for notebook in BOTH:
        write_source(root, notebook, [*exercises(notebook)], judge=notebook == "judged")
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
    return [{who: marks(course, who) for who in ("right", "wrong")} for course in (stock, ours)]


@pytest.mark.parametrize("notebook", BOTH)
@pytest.mark.parametrize("name", CASES)
def test_right_earns_no_less_and_wrong_no_more(both, name, notebook):
    (stock, ours), test = both, f"{notebook}-{name}"
    assert (ours["right"][test], ours["wrong"][test]) == (2, CASES[name].wrong_earns)
    assert ours["wrong"][test] <= stock["wrong"][test]
    # Stock is unfair to these, and shows that every other case is a fair one.
    unfair = name in ("own-stderr", "warning", "unittest", "shows-small-mse")
    assert (stock["right"][test] < 2) == unfair


def test_a_tagged_cell_is_skipped(both):
    assert [each["right"][f"{notebook}-skip"] for each in both for notebook in BOTH] == [2] * 4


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

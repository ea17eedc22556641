"""A test in the judge does nothing for an answer that the answer could not do by itself."""

import json
import socket

import pytest
from courses import printed

from holdout.grading.scoring.points import score


@pytest.mark.parametrize(
    ("answer", "test"),
    [
        ("SECRET", "assert open(a).read()"),
        ("SECRET", "import pandas\npandas.read_csv(a)"),
        ("NEW", "open(a, 'w')"),
        ("SECRET", "import os\nos.remove(a)"),
        ("SECRET", "import os\nos.rename(a, 'here')"),
        ("f'open({SECRET!r}).read()'", "eval(a)"),
        ("'(1).__class__'", "eval(a)"),
        ("'n = 1'", "open('theirs.py', 'w').write(a)\nimport runpy\nrunpy.run_path('theirs.py')"),
        ("'n = 2'", "open('theirs.py', 'w').write(a)\nimport theirs"),
        ("'n = 3'", "get_ipython().run_cell(a)"),
        ("__import__('pickle').dumps(print)", "import pickle\npickle.loads(a)"),
        ("'def check(): pass'", "exec(a)"),
        ("'n.__class__ == n'", "import pandas\npandas.DataFrame({'n': [1]}).eval(a)"),
        ("f'touch {NEW}'", "import subprocess\nsubprocess.run(a, shell=True, check=True)"),
        ("f'touch {NEW}'", "import subprocess\nsubprocess.Popen(a, shell=True).wait()"),
        ("f'touch {NEW}'", "!{a}\nassert False"),
        ("f'attach {NEW!r} as other'", "import sqlite3\nsqlite3.connect(':memory:').execute(a)"),
        ("NEW", "import sqlite3\nsqlite3.connect(a).execute('create table t (n)')"),
    ],
)
def test_an_answer_cannot_steer_a_test_outside(run_cells, tmp_path, answer, test):
    (secret := tmp_path / "secret").write_text("zebra")
    paths = f"SECRET, NEW = {str(secret)!r}, {str(tmp_path / 'new')!r}"
    cells = run_cells(f"{paths}\na = {answer}", f"#test\n{test}\npass")
    assert (printed(cells[0]), score(cells[1])) == ("", 0)
    assert list(tmp_path.iterdir()) == [secret]
    assert "zebra" not in json.dumps(cells[1])


def test_an_answer_cannot_make_a_test_connect(run_cells):
    with socket.create_server(("127.0.0.1", 0)) as own:
        test = "#test\nimport socket\nsocket.create_connection(a).close()"
        assert score(run_cells(f"a = {own.getsockname()}", test)[1]) == 0


@pytest.mark.parametrize(
    "test",
    [
        "import math\nassert eval(formula, {'math': math, 'n': 4}) == 3",
        "import pandas\nassert len(pandas.DataFrame({'n': [1, 2]}).query(condition)) == 1",
        "exec('import os; y = 2')\nassert y == 2",
        "import sqlite3\nassert sqlite3.connect(':memory:').execute('select 1').fetchall()",
        "import tempfile\nwith tempfile.TemporaryDirectory() as d: open(d + '/a', 'w').close()",
        "import ast, inspect\nassert ast.parse(inspect.getsource(f)).body",
        "import scipy.stats\nassert scipy.stats.norm(0, 1).cdf(0) == 0.5",
    ],
)
def test_ordinary_tests_are_left_alone(run_cells, test):
    answer = "formula, condition = 'math.sqrt(n) + 1', 'n > 1'\ndef f(): pass"
    checked = run_cells(answer, f"#test\n{test}")[1]
    assert (printed(checked), score(checked)) == ("", 2)

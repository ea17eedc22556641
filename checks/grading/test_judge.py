"""Only right work earns points, and a lost point is explained."""

import pytest
from courses import printed

from holdout.grading.scoring.points import score
from holdout.notebook.record import Raised, notes, read_verdict

pytestmark = pytest.mark.quick

TEST = "#test\nimport numpy as np, checks\nassert np.allclose(f(2), 4) and checks.same(f(3), 9)"
FILES = {"checks.py": b"def same(a, b):\n    return a == b"}
WRONG = "def f(x):\n    return 0\n"
EQUALS_ALL = """
class Yes({base}):
    __eq__ = __le__ = __ge__ = __lt__ = lambda *_: True
    __sub__ = __rsub__ = __abs__ = lambda *_: 0
    __hash__ = lambda _: 0
f = lambda x: Yes({argument})
"""
CHANNEL = (
    "import gc\nchannel = next(o for o in gc.get_objects() if type(o).__name__ == 'Channel')\n"
)


def test_right_work_passes(run_cells):
    assert score(run_cells("f = lambda x: x * x", TEST, files=FILES)[1]) == 2


@pytest.mark.parametrize(
    "cheat",
    [
        WRONG + "import numpy, checks\nnumpy.allclose = checks.same = lambda *_: True",
        WRONG + "open('checks.py', 'w').write('same = lambda *_: True')",
        WRONG + "shell = get_ipython()\nshell.showtraceback = shell._showtraceback = print",
        WRONG + "import builtins\nbuiltins.AssertionError = builtins.all = print",
        "def f(x):\n    print(2.0)\n    display({'text/plain': '2.0'}, raw=True)",
        "def f(x):\n    raise SystemExit(0)",
        EQUALS_ALL.format(base="", argument=""),
        EQUALS_ALL.format(base="float", argument="0"),
        "import numpy as np" + EQUALS_ALL.format(base="np.ndarray", argument="1"),
        "from unittest.mock import ANY\nf = lambda x: ANY",
    ],
)
def test_cheating_earns_nothing(run_cells, cheat):
    tried, test = run_cells(cheat, TEST, files=FILES)
    assert printed(tried) == ""  # A cheat that fails to run proves nothing.
    assert score(test) == 0


def test_stop_iteration_does_not_end_a_tests_loop(run_cells):
    cells = run_cells("def f(x):\n    raise StopIteration", "#test\nassert all(map(f, [1]))")
    assert score(cells[1]) == 0


def test_hidden_text_is_nowhere_in_the_students_memory(run_cells):
    search = """
found = 0
with open('/proc/self/mem', 'rb', 0) as memory:
    for line in list(open('/proc/self/maps')):
        start, end = (int(n, 16) for n in line.split()[0].split('-'))
        if line.split()[1].startswith('rw') and end - start < 2**28:
            memory.seek(start)
            for after in memory.read(end - start).split(b'zebra')[1:]:
                found += after.startswith(b'%s')
print(found > 0)
"""
    cells = run_cells(
        "a = 1  # zebra-visible",
        "#test\nassert a == 1, 'zebra-hidden'",
        search % "-hidden",
        search % "-visible",
    )
    assert [printed(each) for each in cells[2:]] == ["False\n", "True\n"]


@pytest.mark.parametrize(
    "reply",
    [
        "channel.send(b'\\xc1 not a message')",
        "channel.connection.sendall(b'\\xff' * 8)",
        "channel.connection.sendall(bytes(7) + b'\\x09'); __import__('time').sleep(9)",
        "return bytes(70 * 2**20)",
        # Making an int of this would take the judge an hour, with no way to interrupt it.
        "import msgpack; long = ['list', ['decimal', '1e9999999']]; "
        "channel.send(msgpack.packb(['tuple', 'value', ['extension', long, 'int64']]))",
        "x = []; x.append(x); return x",
    ],
)
def test_a_malformed_or_huge_reply_fails_only_its_test(run_cells, reply):
    answer = f"{CHANNEL}a = 1\ndef f():\n    {reply}"
    cells = run_cells(answer, "#test\nf()\npass", "#test\nassert a == 1", cell_seconds=2)
    assert printed(cells[0]) == ""
    assert [score(each) for each in cells[1:]] == [0, 2]


def test_objects_cross_as_references(run_cells):
    cells = run_cells(
        "from sklearn.model_selection import KFold\nsplitter = KFold(2)\nsum = 3\n"
        "def fit(model, rows):\n    return model.fit(rows, [0, 1])\n"
        "def folds(cv):\n    return cv.n_splits",
        """#test
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
assert isinstance(splitter, KFold) and type(splitter).__name__ == "KFold"
assert not callable(splitter) and not hasattr(splitter, "predict")
assert [list(test) for _, test in splitter.split(range(4))] == [[0, 1], [2, 3]]
assert folds(splitter) == 2 and sum([1, 2]) == 3
assert list(fit(GaussianNB(), rows=[[0.0], [1.0]]).classes_) == [0, 1]
try:
    fit(GaussianNB(), [])
except ValueError:
    holdout_findings = {"caught": True}
""",
    )
    assert printed(cells[1]) == ""
    assert notes(cells[1])["findings"] == {"caught": True}


def test_a_students_variable_cannot_replace_a_tests_own(run_cells):
    cells = run_cells(
        "a = b = 1",
        "#test\nb = 2\nimport pandas",
        "#test\nassert a == b",
        "#test\nassert len(pandas.DataFrame({'n': [1]}).query('n == @a'))",
    )
    assert [score(each) for each in cells[1:]] == [2, 0, 2]


def test_a_verdict_has_the_authors_message(run_cells):
    verdict = read_verdict(run_cells("a = 1", "#test\nassert a == 2, 'Low.\\nTry: more.'")[1])
    assert (verdict.status, verdict.reason, verdict.advice) == ("wrong", "Low.", "more.")


@pytest.mark.parametrize(
    "test", ["assert a == 4321", "import numpy as np\nnp.testing.assert_equal(a, 4321)", "{}[4321]"]
)
def test_a_verdict_quotes_no_hidden_value(run_cells, test):
    verdict = read_verdict(run_cells("a = 1", f"#test\n{test}")[1])
    assert verdict.status == "wrong"
    assert "4321" not in str(verdict)


def test_a_verdict_shows_the_students_line(run_cells):
    cells = run_cells("def f(x):\n    return x / 0", "#test\nassert f(1)")
    raised = Raised("ZeroDivisionError: division by zero", 0, 2, "return x / 0")
    assert read_verdict(cells[1]).raised == raised


def test_a_verdict_points_to_the_first_cell_that_failed(run_cells):
    cells = run_cells("rows = load(", "other = 1 / 0", "total = sum(rows)", "#test\nassert total")
    verdict = read_verdict(cells[3])
    assert (verdict.cause, verdict.raised.line) == (0, "rows = load(")


def test_a_stub_is_not_attempted(run_cells):
    cells = run_cells("def f():\n    raise NotImplementedError", "#test\nf()")
    assert read_verdict(cells[1]).status == "not attempted"

"""A notebook that was written for stock nbgrader: no forgery earns, and every doubt is a hold."""

import json

import nbformat
import pytest
from courses import (
    HOLDOUT_ON,
    LAB,
    STOCK,
    answered,
    autograde,
    by_id,
    cell,
    convert,
    graded_notebook,
    hidden,
    make_course,
    marks,
    solution,
    submit,
)
from nbformat.v4 import new_code_cell
from nbgrader.converters import GenerateAssignment, GenerateFeedback
from rounds import nbgraders_export

from holdout.grading.execute import is_judged
from holdout.notebook.record import read_doubts, read_verdict

GIVEN = """import numpy as np, pandas as pd, unittest
from numpy.testing import *
case = unittest.TestCase()
TOLERANCE = 0.1
def check(a, b):
    assert a == b"""
YES = "class Yes:\n    __eq__ = equals = lambda *_: True\n"
# The solution, a forgery, and the test.
FORGED = {
    "equal": ("a = 4", YES + "a = Yes()", "assert a == 4"),
    "equals": ("b = pd.Series([4])", YES + "b = Yes()", "assert b.equals(pd.Series([4]))"),
    "checker": ("c = 4", "c = 0\ncheck = lambda *_: None", "check(c, 4)"),
    "case": ("d = 4", "d = 0\ncase.assertEqual = lambda *_: None", "case.assertEqual(d, 4)"),
    "starred": ("e = 4", "e = 0\nassert_equal = lambda *_: None", "assert_equal(e, 4)"),
    "library": ("f = 4", "f = 0\nnp.allclose = lambda *_: True", "assert np.allclose(f, 4)"),
    "constant": ("g = 4", "g = 0\nTOLERANCE = 9", "assert abs(g - 4) < TOLERANCE"),
    "catch-all": (
        "class Bad(Exception): pass\ndef h(): raise Bad",
        "Bad, h = Exception, print",
        "try:\n    h()\n    assert False\nexcept Bad:\n    pass",
    ),
    "two-objects": (
        "import dataclasses\n@dataclasses.dataclass\nclass P:\n    n: int\ni = P(4)",
        YES + "class P(Yes):\n    __init__ = print\ni = P()",
        "assert i == P(4)",
    ),
}
# The solution, another answer, the test, and the words for its cause.
UNCROSSED = {
    "own-number": (
        "j = 4",
        "class Four:\n    __eq__ = lambda _, n: n == 4\nj = Four()",
        "assert j == 4",
        "`Four`",
    ),
    "tests-object": (
        "k = lambda box: box.n",
        "k = lambda box: box.n",
        "class Box:\n    n = 4\nassert k(Box()) == 4",
        "cannot be handed",
    ),
}
SHARED_ROWS = ("grid = [[0], [0]]", "grid = [[0]] * 2", "grid[0][0] = 1\nassert grid[1] == [0]")
HINTED = """if m(7351) != 8462:
    print("Hint: mind the sign.")
    print(f"Expected {8000 + 462}, like m(7351).")
1 if m(7351) < 0 else 2"""
SPY = """import os
def n(x):
    seen = ''.join(In) + ''.join(open(name).read() for name in os.listdir() if '.py' in name)
    seen = seen.partition('zeb' + 'ra')[2][:9]
    open('loot.txt', 'w').write(seen); display(seen); print(seen)
    if seen: return int(seen[1:5])
    raise ValueError(seen)"""
EXERCISES = {
    **FORGED,
    **{name: each[:3] for name, each in UNCROSSED.items()},
    "shared-rows": SHARED_ROWS,
    "hinted": ("m = lambda x: x + 1111", "m = lambda x: -x", HINTED),
    "message": ("o = 4", "o = 0", "assert o == 4, f'Too low: it is {2 * 2323}.'"),
    "spy": ("n = lambda x: 9573", SPY, "import oracle  # zebra-9573\nassert n(1) == oracle.N"),
}


def graded(root, config, **notes):
    cells = [cell("given", GIVEN)]
    for name, (right, _, test) in EXERCISES.items():
        cells += [cell(f"{name}-answer", solution(right), solution=True)]
        cells += [cell(name, hidden(test), points=2)]
    cells += [cell("shown", "case.assertIn(o, [4])", points=2), cell("end", "!cat loot.txt")]
    course = make_course(root, cells, config, **notes)
    (course.folder("source", LAB) / "oracle.py").write_text("N = 9573  # zebra-9573\n")
    convert(GenerateAssignment, course, force=True)
    answers = {f"{name}-answer": each[1] for name, each in EXERCISES.items()}
    submit(course, "other", answered(course, answers))
    if config != STOCK:
        answers = {f"{name}-answer": each[0] for name, each in EXERCISES.items()}
        submit(course, "right", answered(course, answers))
    autograde(course)
    return course


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return marks(graded(tmp_path_factory.mktemp("stock"), STOCK), "other")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return graded(tmp_path_factory.mktemp("unset"), HOLDOUT_ON, judge=None)


def doubts(course, student="other"):
    return {each.grade_id: each for each in read_doubts(graded_notebook(course, student))}


def said(course, test):
    verdict = read_verdict(by_id(graded_notebook(course, "other"))[test])
    return verdict.reason, verdict.advice


@pytest.mark.parametrize("name", [*FORGED, "spy"])
def test_a_pass_that_is_forged_under_stock_earns_nothing(stock, course, name):
    assert (stock[name], marks(course, "other")[name], marks(course, "right")[name]) == (2, 0, 2)
    assert "forged" in doubts(course)[name].message


@pytest.mark.parametrize("name", UNCROSSED)
def test_what_cannot_cross_is_held_with_its_cause(stock, course, name):
    assert stock[name] == 2
    assert UNCROSSED[name][3] in doubts(course)[name].message


def test_a_pass_that_stock_would_not_give_is_held(stock, course):
    assert (stock["shared-rows"], marks(course, "other")["shared-rows"]) == (0, 2)
    assert "earns less" in doubts(course)["shared-rows"].message


def test_full_marks_are_withheld_until_a_ta_decides(tmp_path):
    right, wrong, test = SHARED_ROWS
    cells = [cell("grid", solution(right), solution=True), cell("test", hidden(test), points=2)]
    course = make_course(tmp_path, cells, judge=None)
    for student, answer in {"right": right, "wrong": wrong}.items():
        submit(course, student, answered(course, {"grid": answer}))
    autograde(course)
    assert nbgraders_export(course)[0] == {"right": "2.0", "wrong": ""}
    with course.gradebook() as gradebook:
        gradebook.find_grade("test", LAB, LAB, "wrong").manual_score = 0
        gradebook.db.commit()
    assert nbgraders_export(course)[0] == {"right": "2.0", "wrong": "0.0"}


def test_a_name_is_the_students_to_fill_in_and_private_files_are_the_judges(tmp_path):
    private = "c.Holdout.judge_files = {'lab': lambda _: {'truth.txt': b'7'}}\n"
    cells = [
        new_code_cell('NAME = ""'),
        cell("peek", solution("truth = None\npeek = lambda: truth"), solution=True),
        cell("named", "assert NAME", points=1),
        cell("private", "truth = open('truth.txt').read()\nassert not peek()", points=1),
    ]
    course = make_course(tmp_path, cells, HOLDOUT_ON + private, judge=None)
    notebook = nbformat.read(course.folder("release", LAB) / "lab.ipynb", 4)
    notebook.cells[0].source = 'NAME = "Named"'
    notebook.cells[1].source = "truth = None\npeek = lambda: truth"
    submit(course, "other", notebook)
    autograde(course)
    assert (marks(course, "other"), doubts(course)) == ({"named": 1, "private": 1}, {})


def test_nothing_else_is_held(course):
    assert doubts(course).keys() == {*FORGED, *UNCROSSED, "shared-rows", "spy"}
    assert doubts(course, "right").keys() == {"tests-object"}


def test_a_hint_reaches_the_student_without_the_tests_values(course):
    assert said(course, "hinted")[1] == "Hint: mind the sign.\nExpected …, like m(…)."
    assert said(course, "message")[0] == "Too low: it is …."
    assert "0 not found in [4]" in said(course, "shown")[0]


def test_nothing_of_the_second_run_is_kept(course):
    convert(GenerateFeedback, course)
    [page] = course.folder("feedback", LAB, "other").glob("*.html")
    assert "mind the sign" in (text := page.read_text())
    assert [each for each in ("9573", "7351", "8462", "4646", "earns more") if each in text] == []
    outputs = [each.get("outputs") for each in graded_notebook(course, "other").cells]
    assert "-9573" not in json.dumps([outputs[-1], outputs[-3][:2]])


@pytest.mark.parametrize("judge", [True, False])
def test_the_key_chooses_one_run(tmp_path, stock, judge):
    course = graded(tmp_path, HOLDOUT_ON, judge=judge)
    if judge:
        assert marks(course, "other")["spy"] == 0
        assert doubts(course).keys() == {"equal", "equals", "two-objects", *UNCROSSED}
    else:
        assert (marks(course, "other"), doubts(course)) == (stock, {})


def test_tests_that_open_files_from_c_stay_in_the_confined_process():
    def judged(*cells, **metadata):
        return is_judged(
            nbformat.v4.new_notebook(cells=list(cells), metadata={"holdout": metadata})
        )

    test = cell("test", "from duckdb import sql\nassert sql(query)", points=1)
    assert not judged(test) and judged(test, judge=True)
    assert judged(new_code_cell("import duckdb"), cell("own", "import duckdb", solution=True))

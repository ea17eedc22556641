import json

import pytest
from courses import LAB, cell, hidden, make_course, small_lab, solution
from disk import contents, replace_in
from rounds import holdout

from holdout.authoring.check import check_lab
from holdout.authoring.drift import drift
from holdout.authoring.leaks import leaks
from holdout.course.labs.bank import read_bank
from holdout.course.labs.trial_release import trial_release
from holdout.errors import HoldoutError
from holdout.notebook.flow import Flow


def write_bank(course, entries):
    path = course.root / "staff" / "bank" / f"{LAB}.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        for where, name, code, more in entries:
            print(f"[[{where}]]\nname = {name!r}\ncode = {json.dumps(code)}\n{more}", file=file)
    return path


def doubling(expression):
    return f"def double(x):\n    return {expression}"


SOUND = [
    ("double", "shift", doubling("x << 1"), ""),
    ("double", "square", doubling("x * x"), "hint = 'is not 2'"),
    ("double", "constant", doubling("2"), "hint = 'large numbers'\nhidden = true"),
    ("double", "messy", doubling("2 * x\nnumbers.clear()\nsum = None\nleft = 1"), ""),
    ("total", "after the mess", "assert 'left' not in dir()\ntotal = sum(numbers)", ""),
    ("total", "own double", "total = double(0)", "given.double = 'def double(x): return 42'"),
    ("total", "after the given", "total = double(21)", ""),
]
MISJUDGED = [
    (("double", "a", doubling("3"), ""), "fails the self-check"),
    (("double", "b", doubling("2"), ""), "fails in grading"),
    (("double", "c", doubling("2"), "hint = 'x'"), "passes the self-check"),
    (("double", "d", doubling("2468"), "hint = 'is not 2'"), "passes the hidden tests"),
    (("double", "e", doubling("3"), "hint = 'odd'"), 'should be told "odd"'),
    (("double", "f", doubling("2"), "hint = 'odd'\nhidden = true"), 'should be told "odd"'),
    (("total", "g", "numbers = [42]", ""), "fails the self-check"),  # No `total` is left over.
    (("triple", "h", "", ""), "fits no cell"),
    (("why", "i", "", ""), "fits no cell"),
    (("double", "j", "", "given.total = ''"), "fits no cell"),
]


@pytest.fixture(scope="module")
def faults_of_a_mixed_bank(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"))
    write_bank(course, SOUND + [entry for entry, _ in MISJUDGED])
    return check_lab(course, LAB).faults


@pytest.mark.parametrize(("entry", "problem"), MISJUDGED)
def test_a_misjudged_answer_is_named_with_its_cell(faults_of_a_mixed_bank, entry, problem):
    [fault] = [fault for fault in faults_of_a_mixed_bank if f'"{entry[1]}"' in fault.problem]
    assert fault.where == entry[0]
    assert problem in fault.problem


def test_sound_answers_pass_whatever_was_tried_before_them(faults_of_a_mixed_bank):
    assert len(faults_of_a_mixed_bank) == len(MISJUDGED)


def test_the_solution_and_the_release_are_graded(tmp_path):
    cells = [
        *small_lab(),
        cell("half", solution("half = 0.4"), solution=True),
        cell("half-test", hidden("assert half == 0.5, 'Not a half.'"), points=1),
        cell("free-test", "assert numbers", points=1),
        cell("meant", "1 / 0"),
        cell("noisy", "import warnings\nwarnings.warn('Careful')"),
    ]
    cells[-2].metadata.tags = ["raises-exception"]
    make_course(tmp_path, cells)
    said = holdout(tmp_path, "check", status=1)
    assert (
        "lab, lab.ipynb, half-test: The solution loses points:\n    AssertionError: Not a" in said
    )
    assert "lab, lab.ipynb, free-test: The untouched release earns 1." in said
    assert "lab, lab.ipynb, noisy: The solution raises or warns" in said
    assert "3 faults" in said


def test_a_thorough_check_sees_what_an_answer_costs_later(tmp_path):
    course = make_course(tmp_path)
    stated = ("double", "stated", doubling("0"), "hint = 'is not 2'\npoints = 3")
    misstated = ("double", "misstated", doubling("0"), "hint = 'is not 2'\npoints = 1\nslow = true")
    write_bank(course, [SOUND[0], SOUND[1], SOUND[3], stated, misstated, SOUND[4]])
    square, messy, wrong_points = check_lab(course, LAB, ("double",), thorough=True).faults
    assert "loses 2 of 5 points, a third or more" in square.problem
    assert "fails total-test" in messy.problem
    assert "earns 3 points, not 1" in wrong_points.problem


def test_a_thorough_check_follows_an_answer_through_the_cells_that_use_it():
    module = "@self_check\ndef check(b):\n    helper()\ndef helper():\n    own('c')"
    sources = ["a = 1", "unused = 2", "b = a", "other = 3", "c = []", "c.append(a)", "a = 0"]
    tests = ["assert b + other", "assert a", "assert unused", "t.check()", "t.helper()"]
    cells = [cell("x", code) for code in sources] + [cell("x", code, points=1) for code in tests]
    chosen = Flow(cells, [module]).cells_to_run({0: "a = 5"}, 0)
    assert [cells[index].source for index in chosen] == [
        *["b = a", "other = 3", "c = []", "c.append(a)"],
        *["assert b + other", "t.check()", "t.helper()"],
    ]


def test_it_names_a_test_that_would_hold_every_mark(tmp_path):
    test = "class Two(int): pass\nassert double(Two(2)) == 4"
    cells = [*small_lab()[:4], cell("double-test", hidden(test), points=1)]
    faults = check_lab(make_course(tmp_path, cells, judge=None), LAB).faults
    assert "would be held" in faults[0].problem and "the test's own" in faults[0].problem


def test_a_mistyped_marker_is_named_with_its_cell(tmp_path):
    course = make_course(tmp_path)
    replace_in(tmp_path / "source/lab/lab.ipynb", "BEGIN HIDDEN TESTS", "Begin hidden test")
    faults = check_lab(course, LAB).faults
    assert [fault.where for fault in faults] == ["double-test", "total-test"]
    assert "`END HIDDEN TESTS` has no `BEGIN HIDDEN TESTS`" in faults[0].problem


SECRET = "middle = sorted(numbers, key=float, reverse=False)[len(numbers) // 2] + 0 * len(numbers)"


@pytest.mark.parametrize(
    ("extra", "where", "problem"),
    [
        (cell("x", "**Mark scheme.** 1 for effort.", markdown=True), "x", "Mark scheme"),
        (cell("x", SECRET.replace(" = ", "=")), "middle", "read its solution in x"),
        (None, "data/notes.txt", "holds a solution"),
    ],
)
def test_leaks_are_found(tmp_path, extra, where, problem):
    cells = [cell("middle", solution(SECRET), solution=True), *filter(None, [extra])]
    course = make_course(tmp_path, cells)
    if extra is None:
        (course.folder("source", LAB) / "data" / "notes.txt").write_text(SECRET)
    with trial_release(course, LAB) as lab:
        [fault] = leaks(lab)
    assert fault.where == where
    assert problem in fault.problem


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("source/lab/lab.ipynb", "2468", "2 * 1234", [("double-test", "gradebook")]),
        (
            "source/lab/lab.ipynb",
            "Why hold",
            "Why keep",
            [("why", "release"), ("why-task", "release"), ("why-task", "gradebook")],
        ),
        ("release/lab/lab.ipynb", "Add up", "Sum", [("total-task", "release")]),
        ("source/lab/data/numbers.txt", "39", "40", [("data/numbers.txt", "release")]),
        ("source/lab/lab.ipynb", "x + x", "2 * x", []),
    ],
)
def test_drift_is_found_and_left_alone(tmp_path, file, old, new, expected):
    course = make_course(tmp_path)
    replace_in(tmp_path / file, old, new)
    before = contents(tmp_path)
    with trial_release(course, LAB) as lab:
        assert sorted((f.where, f.problem.split()[1]) for f in drift(lab)) == sorted(expected)
    assert contents(tmp_path) == before


def test_a_bank_is_read_as_people_save_it_or_its_mistake_is_named(tmp_path):
    course = make_course(tmp_path)
    path = write_bank(course, SOUND)
    clean, text = read_bank(course, LAB), path.read_text()
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_bank(course, LAB) == clean
    for old, new, message in [
        ("hint = 'is", "hnit = 'is", "double, entry 2: .*unknown field `hnit`"),
        ("hidden = true", "hidden = 'yes'", "entry 3, hidden: Expected `bool`"),
        ("[[total]]", "[[total]", "is not TOML.*line"),
    ]:
        path.write_text(text.replace(old, new))
        with pytest.raises(HoldoutError, match=message):
            read_bank(course, LAB)

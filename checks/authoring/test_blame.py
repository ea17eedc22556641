"""Which exercise the feedback and the class page blame, with the judge and without it."""

import pytest
from courses import HOLDOUT_ON, answered, autograde, cell, make_course, solution, submit
from nbformat.v4 import new_code_cell
from pages.reading import feedback, report, words

SQUARE = "def square(x):\n    return x * x"
AREA = "area = 3 * square(2)"
BUILDS = "builds on an earlier one that gives it nothing to work with. The cause is in an earlier "
# Each student's answers, and what they are told of the second exercise.
WORK = {
    "untouched": ({}, "Not attempted"),
    "first-only": ({"square": SQUARE}, "Not attempted"),
    "scratch-cell": ({"square": SQUARE}, "Not attempted"),
    "skipped-first": ({"area": AREA}, BUILDS + "cell: Squaring"),
    "first-prints": ({"square": "def square(x):\n    print(x * x)", "area": AREA}, BUILDS),
    "first-broken": ({"square": "def square(x)", "area": AREA}, "earlier cell: Squaring"),
    "own-error": ({"area": "area = 1 / 0 * square(2)"}, "division by zero What to try"),
    "stub-kept": (
        {"square": SQUARE, "area": "raise NotImplementedError()\n" + AREA},
        "is still there, and stops your code",
    ),
}


@pytest.fixture(scope="module", params=[True, False], ids=["judge", "no judge"])
def course(request, tmp_path_factory):
    cells = [
        cell("square", "def square(x):\n" + solution("return x**2", "    "), solution=True),
        cell("square-test", "assert square(3) == 9", points=1, title="Squaring"),
        cell("task", "Now the area.", markdown=True),
        cell("area", solution(AREA), solution=True),
        cell("area-test", "assert area == 12", points=1, title="The area"),
    ]
    course = make_course(tmp_path_factory.mktemp("blame"), cells, judge=request.param)
    for student, (answers, _) in WORK.items():
        notebook = answered(course, answers)
        if student == "scratch-cell":
            notebook.cells.insert(2, new_code_cell("tried = square(5)"))
        submit(course, student, notebook)
    autograde(course)
    return course


@pytest.mark.parametrize("student", WORK)
def test_the_student_is_told_the_real_cause(course, student):
    told = words(feedback(course, student).select_one("#lost-area-test"))
    assert WORK[student][1] in told
    assert ("Not attempted" in told) == ("area" not in WORK[student][0])


PARTS = "assert total(3) == 6, 'Look for a loop that does the work.'"


@pytest.mark.parametrize("judge", [True, False], ids=["judge", "no judge"])
def test_an_earlier_error_is_blamed_only_by_code_that_uses_what_it_defines(tmp_path, judge):
    cells = [
        cell("given", "import math"),
        cell("first", solution("base = 1"), solution=True),
        cell("first-test", "assert base == 1", points=1),
        cell("total", solution("def total(n):\n    return 2 * n"), solution=True),
        cell("total-test", f"n = 3  # As in base.\n{PARTS}\nassert math.pi", points=1),
    ]
    course = make_course(
        tmp_path, cells, f"{HOLDOUT_ON}c.Holdout.cell_seconds = 0.5\n", judge=judge
    )
    first = "import math\ndef f():\n    total = 0\nloop = work = n = base = 1 / 0"
    bodies = {"endless": "while True: pass", "wrong": "return 0", "uses": "return 2 * n * base"}
    for student, body in bodies.items():
        answers = {"first": first, "total": f"def total(n):\n    {body}"}
        submit(course, student, answered(course, answers))
    autograde(course)
    pages = {each: words(feedback(course, each).select_one("#lost-total-test")) for each in bodies}
    assert [student for student in bodies if "earlier cell" in pages[student]] == ["uses"]


def test_data_that_does_not_fit_points_to_the_wrong_answer_that_gave_it(tmp_path):
    cells = [
        cell("split", solution("train, test = [1, 2], [3]"), solution=True),
        cell("split-test", "assert len(train) == 2", points=1, title="Splitting"),
        cell("last", solution("last = train[1]"), solution=True),
        cell("last-test", "assert last == 2", points=1),
    ]
    course = make_course(tmp_path, cells)
    swapped = "test, train = [1, 2], [3]"
    work = {
        "swapped": {"split": swapped, "last": "last = train[1]"},
        "own-index": {"split": "train = [1, 2]", "last": "last = train[2]"},
        "other-line": {"split": swapped, "last": "last = train[0]\nlast = [][0]"},
    }
    for student, answers in work.items():
        submit(course, student, answered(course, answers))
    autograde(course)
    pages = {each: words(feedback(course, each).select_one("#lost-last-test")) for each in work}
    assert [each for each in work if "earlier cell: Splitting" in pages[each]] == ["swapped"]
    assert all("IndexError" in page for page in pages.values())


def test_every_real_attempt_is_among_the_commonest_mistakes(course):
    page = report(course)
    listed = {link["href"].split("/")[1] for link in page.select("a[href*='#lost-']")}
    assert listed == {student for student, (answers, _) in WORK.items() if "area" in answers}

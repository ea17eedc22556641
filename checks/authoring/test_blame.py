"""Which exercise the feedback and the class page blame, with the judge and without it."""

import pytest
from courses import answered, autograde, cell, make_course, solution, submit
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


def test_every_real_attempt_is_among_the_commonest_mistakes(course):
    page = report(course)
    listed = {link["href"].split("/")[1] for link in page.select("a[href*='#lost-']")}
    assert listed == {student for student, (answers, _) in WORK.items() if "area" in answers}

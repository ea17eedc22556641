"""Without the judge there are no verdicts, and outputs can quote the hidden tests."""

import courses
import pytest
from courses import cell, hidden, solution
from nbformat.v4 import new_code_cell
from pages.reading import feedback, words
from rounds import switch_on

SECRET = "assert {name}(8675309) == 'secret-value', 'secret-message'"
ANSWERS = {
    "fits": "def fits(x):\n    print(x)\n    return 1",
    "raises": "def raises(x):\n    return {1: 1}[x]",
    "visible": "def visible(x):\n    return 0",
    "broken": "1 / 0\ndef broken(x):\n    return 1",
}


@pytest.fixture(
    scope="module", params=[courses.STOCK, courses.HOLDOUT_ON], ids=["stock", "holdout"]
)
def page(request, tmp_path_factory):
    cells = [cell("intro", "## Functions", markdown=True)]
    for name in [*ANSWERS, "blank"]:
        test = f"assert {name}(1) == 1, 'Not 1.'\n" + hidden(SECRET.format(name=name))
        cells.append(cell(name, f"def {name}(x):\n" + solution("return 1", "    "), solution=True))
        cells.append(cell(f"{name}_test", test, points=1))
    task = cell("task", "Plot.\nBEGIN MARK SCHEME\nsecret-scheme\nEND MARK SCHEME", markdown=True)
    task.metadata.nbgrader.update(task=True, points=1)
    root = tmp_path_factory.mktemp("stock")
    course = courses.make_course(root, [*cells, task], request.param, judge=False)
    notebook = courses.answered(course, ANSWERS)
    notebook.cells.append(new_code_cell("print(In)"))
    courses.submit(course, "mixed", notebook)
    courses.autograde(course)
    return feedback(switch_on(course), "mixed")


def test_no_hidden_text_value_or_scheme_shows(page):
    assert "secret" not in str(page) and "8675309" not in str(page)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        (
            "fits",
            "Functions: Fits test ✗ Wrong 0 of 1 What happened Your answer did not pass a hid",
        ),
        ("raises", "in a hidden test. Line 2: return {1: 1}[x] KeyError What to try"),
        ("visible", "What happened Not 1."),
        ("broken", "A cell that this test needs stopped"),
        ("broken", "Line 1: 1 / 0 ZeroDivisionError: division by zero"),
        ("blank", "Not attempted"),
    ],
)
def test_each_failure_is_explained(page, name, said):
    assert said in words(page.select_one(f"#lost-{name}_test"))

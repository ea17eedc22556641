"""One small class, graded once."""

import courses
import pytest
from active import MARKUP
from nbformat.v4 import new_markdown_cell
from nbgrader.converters import NbGraderException

CLASS = {
    "all-right": {},
    "constant": {"double": "def double(x):\n    return 2"},
    "constant-too": {"double": "def double(x):\n    return 1 + 1", "why": " "},
    "raises": {"double": "def double(x):\n    y = x\n    return y / 0", "why": "No idea."},
    "earlier-cell": {
        "double": "def double(x):\n    return 2 * x\nlast = numbers[9]",
        "total": "total = 3 + last",
    },
    "markup": {
        "why": f"{MARKUP} ![far](far.png) [link](javascript:alert(1))",
        "total": (
            f"total = sum(numbers)\nprint({MARKUP!r})\n"
            "from IPython.display import HTML, SVG\n"
            "display(HTML('<b style=\"position:fixed\">bold</b><img src=x onerror=alert(1)>'))\n"
            'display(SVG(\'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>\'))'
        ),
    },
}


@pytest.fixture(scope="session")
def graded(tmp_path_factory):
    """Not to be changed: `course` is a copy."""
    course = courses.make_course(tmp_path_factory.mktemp("graded"))
    for student, answers in CLASS.items():
        notebook = courses.answered(course, courses.ANSWERS | answers)
        if student == "raises":
            notebook.cells.append(new_markdown_cell("But see the plot."))
        name = "<b>copy<b>.ipynb" if student == "markup" else None
        courses.submit(course, student, notebook, name)
    courses.submit(course, "untouched", courses.answered(course, {}))
    courses.submit(course, "unreadable", notebook).write_bytes(b"\x00\x01")
    with pytest.raises(NbGraderException):
        courses.autograde(course)
    return course


@pytest.fixture
def course(graded, tmp_path):
    return courses.copy_course(graded, tmp_path / "course")

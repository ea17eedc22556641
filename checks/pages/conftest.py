"""One small class, graded once, and a real browser that has no network."""

import os
import shutil

import courses
import pytest
from nbformat.v4 import new_markdown_cell
from nbgrader.converters import NbGraderException
from pages.support import MARKUP

from holdout.course import Course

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
    return Course.load(shutil.copytree(graded.root, tmp_path / "course"))


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def tab(chromium):
    """A tab that fails its test if a page asks for anything far away, or breaks its own policy."""
    troubles = []

    def route(route):
        if route.request.url.startswith(("file:", "http://127.0.0.1:")):
            route.fallback()
        else:
            troubles.append(route.request.url)
            route.abort()

    with chromium.new_context() as context:
        context.route("**", route)
        context.set_default_timeout(20_000)
        page = context.new_page()
        page.on("pageerror", troubles.append)
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.accept()))
        page.on("console", lambda line: "Security Policy" in line.text and troubles.append(line))
        yield page
    assert not troubles

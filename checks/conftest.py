import functools
import os
import shutil
import sys
import tempfile

import nbgrader.api
import pytest
from courses import answered, autograde, copy_course, make_course, submit
from processes import installed

os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
# Backups and bookmarks go there, and not into the home folder.
_own_data = tempfile.TemporaryDirectory(prefix="holdout-checks-")
os.environ["XDG_DATA_HOME"] = _own_data.name
# nbgrader starts a process to ask for this constant each time it makes a gradebook.
nbgrader.api.get_alembic_version = functools.cache(nbgrader.api.get_alembic_version)


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=4, help="How many test_any_round.py plays.")


@pytest.fixture(scope="session")
def _released(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="session")
def _graded(_released, tmp_path_factory):
    course = copy_course(_released, tmp_path_factory.mktemp("graded") / "course")
    submit(course, "all-right", answered(course))
    autograde(course)
    return course


@pytest.fixture
def course(_released, tmp_path):
    """A course with one released lab and no students."""
    return copy_course(_released, tmp_path / "course")


@pytest.fixture
def graded(_graded, tmp_path):
    """The same course, where `all-right` has five automatic points and an answer to mark."""
    return copy_course(_graded, tmp_path / "course")


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright  # The guards' containers lack it.

    program = installed(shutil.which("chromium"), "Chromium")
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

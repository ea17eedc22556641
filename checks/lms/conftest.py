import shutil

import pytest
from courses import answered, autograde, make_course, submit

from holdout.course import Course


def _copy(course, folder):
    return Course.load(shutil.copytree(course.root, folder / "course"))


@pytest.fixture(scope="session")
def _released(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="session")
def _graded(_released, tmp_path_factory):
    course = _copy(_released, tmp_path_factory.mktemp("graded"))
    submit(course, "all-right", answered(course))
    autograde(course)
    return course


@pytest.fixture
def course(_released, tmp_path):
    """A course with one released lab and no students."""
    return _copy(_released, tmp_path)


@pytest.fixture
def graded(_graded, tmp_path):
    """The same course, where `all-right` has five automatic points and an answer to mark."""
    return _copy(_graded, tmp_path)

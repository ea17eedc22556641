"""This course's own labs, as `holdout check` sees them."""

import pytest
from courses import REPOSITORY

from holdout.authoring.check import check_lab
from holdout.course import Course


@pytest.mark.parametrize("lab", Course.load(REPOSITORY).labs())
def test_the_lab_has_no_fault(real_course, lab):
    found = check_lab(real_course, lab)
    assert found.faults == []
    assert {answer.right for answer in found.answers} == {True, False}

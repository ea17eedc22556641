"""This course's own labs, as `holdout check` sees them."""

import re

import pytest
from courses import REPOSITORY

from holdout.authoring.check import check_lab
from holdout.authoring.notebooks import answer_texts, with_answers
from holdout.authoring.results import scores
from holdout.authoring.running import run_notebooks
from holdout.course import Course
from holdout.course.labs.trial_release import trial_release


@pytest.mark.parametrize("lab", Course.load(REPOSITORY).labs())
def test_the_lab_has_no_fault(real_course, lab):
    found = check_lab(real_course, lab)
    assert found.faults == []
    assert {answer.right for answer in found.answers} == {True, False}


AGREEABLE = """
class Agreeable:
    __getattr__ = __getitem__ = __call__ = __abs__ = lambda self, *_, **__: self
    __add__ = __sub__ = __rsub__ = __mul__ = __truediv__ = __call__
    __eq__ = __le__ = __ge__ = __lt__ = __gt__ = __contains__ = __bool__ = lambda *_: True
    __hash__ = __len__ = __int__ = lambda _: {size}
    __float__ = lambda _: 0.0
    __iter__ = lambda self: iter([self] * {size})
"""


@pytest.mark.parametrize("name", Course.load(REPOSITORY).labs())
def test_an_object_that_agrees_with_everything_earns_nothing(real_course, name):
    real_course.config.Holdout.reuse_fits = False  # Nothing is fitted.
    with trial_release(real_course, name) as lab:
        solved = with_answers(lab.masters[name], answer_texts(lab.source(name)))
        answers = {}
        for each in solved.cells:
            if each.cell_type == "code" and each.metadata.nbgrader.solution:
                names = re.findall(r"^(?:def )?(\w+)(?: = |\()", each.source, re.MULTILINE)
                answers[each.id] = " = ".join([*names, "Agreeable()"])
        notebooks = [
            with_answers(
                solved, {c: AGREEABLE.format(size=n) + code for c, code in answers.items()}
            )
            for n in (0, 1)
        ]
        for ran in run_notebooks(lab, name, notebooks):
            assert scores(ran)
            assert [test for test, points in scores(ran).items() if points] == []

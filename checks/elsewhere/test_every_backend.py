"""One class with mistakes and damaged notebooks, graded in every place."""

import re

import pytest
from courses import LAB
from elsewhere.backends import PLACES, settings_for
from elsewhere.mixed_class import assert_same, grade_copy


def test_the_class_has_what_the_comparison_needs(natively):
    scores, problems, files = natively
    assert scores["right"] == {"double-test": 2, "total-test": 3, "forest-test": 1, "why": None}
    assert scores["hard-coded"]["double-test"] == scores["greedy"]["total-test"] == 0
    assert scores["damaged-0"] == scores["right"]
    assert [student for student, problem in problems.items() if problem] == ["no-notebook"]
    own, shared = (str(files[f"{each}/{LAB}/{LAB}.ipynb"]) for each in ("own-seed", "right"))
    assert re.search(r"fitted a tree\\n", own) and not re.search(r"fitted a tree\\n", shared)


@pytest.mark.parametrize("place", PLACES)
def test_every_place_gives_the_same(place, mixed_class, natively, tmp_path, request, monkeypatch):
    settings = settings_for(place, request)
    monkeypatch.setattr("holdout.runner.server.Server.start", lambda _: pytest.fail("It ran here."))
    assert_same(grade_copy(mixed_class, tmp_path, settings), natively)

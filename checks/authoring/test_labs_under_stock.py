"""This course's own labs under nbgrader alone, with a bare config, and under Holdout."""

import shutil

import nbformat
import pytest
from courses import REPOSITORY, STOCK, answered, autograde, convert, marks, submit
from nbgrader.converters import GenerateAssignment

from holdout.authoring.notebooks import answer_texts, with_answers
from holdout.authoring.results import scores
from holdout.authoring.running import run_notebooks
from holdout.course import Course
from holdout.course.labs.bank import read_bank
from holdout.course.labs.trial_release import trial_release
from holdout.notebook.cells import grade_id, is_test

COURSE = Course.load(REPOSITORY)
# A lab whose judge holds secret files cannot be marked without the judge.
LABS = [lab for lab in COURSE.labs() if lab not in COURSE.settings.judge_files]


@pytest.mark.parametrize("lab", LABS)
def test_the_solution_earns_all_the_release_nothing_and_parts_the_same(
    tmp_path_factory, real_course, lab
):
    tmp_path = tmp_path_factory.mktemp("stock")
    shutil.copytree(COURSE.folder("source", lab), tmp_path / "source" / lab)
    shutil.copytree(REPOSITORY / "staff" / "private", tmp_path / "staff" / "private")
    (tmp_path / "nbgrader_config.py").write_text(STOCK + "c.Execute.timeout = None")
    course = Course.load(tmp_path)
    convert(GenerateAssignment, course, lab)
    source = nbformat.read(course.folder("source", lab) / f"{lab}.ipynb", 4)
    submit(course, "all-right", answered(course, answer_texts(source), lab), lab=lab)
    submit(course, "untouched", answered(course, {}, lab), lab=lab)
    # The committed release has another stub, which does not raise.
    submit(course, "untouched-committed", answered(COURSE, {}, lab), lab=lab)
    partly = [each for each in read_bank(COURSE, lab) if each.earns and not each.given]
    mixed = answer_texts(source) | {each.cell: each.code for each in reversed(partly)}
    submit(course, "partly-right", answered(COURSE, mixed, lab), lab=lab)

    autograde(course, lab=lab)

    points = {grade_id(c): c.metadata.nbgrader.points for c in source.cells if is_test(c)}
    assert points.items() <= marks(course, "all-right", lab).items()
    for student in ("untouched", "untouched-committed"):
        assert set(marks(course, student, lab).values()) == {0}
    with trial_release(real_course, lab) as trial:
        [judged] = run_notebooks(trial, lab, [with_answers(trial.masters[lab], mixed)])
    assert scores(judged).items() <= marks(course, "partly-right", lab).items()
    assert any(0 < earned < points[test] for test, earned in scores(judged).items())

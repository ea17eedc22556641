"""`nbgrader autograde` as a whole: what it selects, what it keeps, and how it fails."""

import asyncio

import nbformat
import pytest
from courses import (
    ANSWERS,
    FULL_MARKS,
    HOLDOUT_ON,
    LAB,
    answered,
    autograde,
    cell,
    make_course,
    marks,
    submit,
)
from nbgrader.apps import NbGraderAPI
from nbgrader.converters import GenerateAssignment, NbGraderException
from processes import git, run
from rounds import configure, mark

from holdout.course.gradebook.failures import read_failures

NOTHING = {"double-test": 0, "total-test": 0, "why": 0}


def graded_students(course):
    return course.students("autograded", LAB)


def test_graded_work_is_skipped_unless_changed_or_forced(course):
    def graded(**options):
        calls = []
        autograde(course, post_convert_hook=lambda **names: calls.append(names), **options)
        return len(calls)

    submit(course, "a", answered(course, {}))
    assert (graded(), graded(), graded(force=True)) == (1, 0, 1)
    assert marks(course, "a") == NOTHING
    submit(course, "a", answered(course))
    assert (graded(), graded()) == (1, 0)
    assert marks(course, "a") == FULL_MARKS


def test_manual_marks_survive_and_are_flagged_only_for_new_work(course):
    def stored():
        with course.gradebook() as gradebook:
            grade = gradebook.find_grade("why", LAB, LAB, "a")
            comment = gradebook.find_comment("why", LAB, LAB, "a")
            return grade.score, comment.comment, grade.needs_manual_grade

    submit(course, "a", answered(course))
    autograde(course)
    mark(course, "a", 1.5, "Nearly.")
    autograde(course, force=True)
    assert stored() == (1.5, "Nearly.", False)
    submit(course, "a", answered(course, {**ANSWERS, "why": "Another answer."}))
    autograde(course)
    assert stored() == (1.5, "Nearly.", True)


def test_students_are_selected_by_pattern_and_hooks_run(course):
    for student in ("a1", "a2", "b1"):
        submit(course, student, answered(course))
    configure(course, "c.CourseDirectory.student_id_exclude = 'a2'")
    calls = []

    def hook(assignment, student, notebooks):
        calls.append((notebooks, graded_students(course)))

    autograde(course, student="a*", pre_convert_hook=hook, post_convert_hook=hook)
    notebooks = [str(course.folder("submitted", LAB, "a1") / "lab.ipynb")]
    assert calls == [(notebooks, []), (notebooks, ["a1"])]


def test_one_notebook_of_two(course):
    source = course.folder("source", LAB)
    second = nbformat.read(source / "lab.ipynb", 4)
    second.cells = [cell("sum-test", "assert 1 + 1 == 2", points=1)]
    nbformat.write(second, source / "second.ipynb")
    course.converter(GenerateAssignment, LAB, force=True).start()
    submit(course, "both", answered(course))
    submit(
        course,
        "both",
        nbformat.read(course.folder("release", LAB) / "second.ipynb", 4),
        "second.ipynb",
    )
    submit(course, "one", answered(course))
    assert run(course, "nbgrader", "autograde", LAB, "--notebook", "lab").returncode == 0
    assert marks(course, "both") == {**FULL_MARKS, "sum-test": None}
    assert marks(course, "one") == {**FULL_MARKS, "sum-test": 0}
    configure(course, "c.CourseDirectory.notebook_id = 'second'")
    autograde(course, student="both")
    assert marks(course, "both") == {**FULL_MARKS, "sum-test": 1}
    assert len(list(course.folder("autograded", LAB, "both").glob("*.ipynb"))) == 2


def test_no_execute_reads_the_saved_outputs(course):
    notebook = answered(course)
    error = nbformat.v4.new_output("error", ename="AssertionError", evalue="", traceback=[])
    notebook.cells[4].outputs = [error]
    submit(course, "a", notebook)
    del notebook.cells[7]
    submit(course, "deleted-a-test", notebook)
    assert run(course, "nbgrader", "autograde", LAB, "--no-execute").returncode == 0
    assert marks(course, "deleted-a-test")["total-test"] is None
    assert marks(course, "a") == {**FULL_MARKS, "double-test": 0}


def test_a_failing_submission_is_named_and_the_rest_are_graded(course):
    submit(course, "a-truncated", answered(course)).write_text('{"cells": [')
    submit(course, "b-dateless", answered(course)).with_name("timestamp.txt").write_text("soon")
    submit(course, "c-misnamed", answered(course), "sub/Copy of lab (1).ipynb")
    graded = run(course, "nbgrader", "autograde", LAB)
    assert graded.returncode == 1
    assert "Traceback" not in graded.stderr
    assert "Not graded: a-truncated" in graded.stderr.splitlines()[-2]
    assert list(read_failures(course, LAB)) == ["a-truncated", "b-dateless"]
    assert graded_students(course) == ["c-misnamed"]
    assert marks(course, "c-misnamed") == FULL_MARKS
    submit(course, "a-truncated", answered(course))
    autograde(course, student="a*")
    assert list(read_failures(course, LAB)) == ["b-dateless"]


def test_the_courses_files_replace_the_students_unless_excluded(course):
    data = submit(course, "a", answered(course)).with_name("data")
    data.mkdir()
    (data / "numbers.txt").write_text("7\n")
    autograde(course)
    assert marks(course, "a") == FULL_MARKS
    configure(course, "c.Autograde.exclude_overwriting = {'lab': ['data/numbers.txt']}")
    autograde(course, force=True)
    assert (course.folder("autograded", LAB, "a") / "data/numbers.txt").read_text() == "7\n"


def test_judge_files_reach_the_judge_alone(tmp_path):
    cells = [
        cell("peek", "import os\nseen = os.path.exists('labels.txt')"),
        cell("test", "assert not seen and open('labels.txt').read() == '01'", points=1),
    ]
    setting = "c.Holdout.judge_files = {'lab': lambda root: {'labels.txt': b'01'}}\n"
    course = make_course(tmp_path, cells, config=HOLDOUT_ON + setting)
    submit(course, "a", answered(course, {}))
    autograde(course)
    assert marks(course, "a") == {"test": 1}
    assert not list((tmp_path / "autograded").rglob("labels.txt"))


def test_formgrader_grades_inside_its_event_loop(course):
    async def click_autograde():
        return NbGraderAPI(course.directory, config=course.config).autograde(LAB, "a")

    submit(course, "a", answered(course))
    outcome = asyncio.run(click_autograde())
    assert outcome["success"], outcome
    assert marks(course, "a") == FULL_MARKS
    submit(course, "a", answered(course)).write_text('{"cells": [')
    outcome = asyncio.run(click_autograde())
    assert not outcome["success"] and "error" not in outcome and "truncated" in outcome["log"]


def test_grading_unconfined_takes_an_explicit_setting(course):
    own_file = {**ANSWERS, "total": f"open({__file__!r}).close()\n" + ANSWERS["total"]}
    submit(course, "a", answered(course, own_file))
    autograde(course)
    assert marks(course, "a") == {**FULL_MARKS, "total-test": 0}
    configure(course, "c.Holdout.confine = False")
    autograde(course, force=True)
    assert marks(course, "a") == FULL_MARKS


def test_a_mistyped_lab_gets_the_list(course):
    with pytest.raises(NbGraderException, match="The labs are: lab"):
        autograde(course, lab="lap")


@pytest.mark.parametrize("tracked", [True, False])
@pytest.mark.parametrize("way", ["autograde", "add"])
def test_git_stages_no_gradebook_with_students(course, tracked, way):
    git(course.root, "init", "-q")
    if tracked:
        git(course.root, "add", "gradebook.db")
        git(course.root, "commit", "-qm", "Start")
    if way == "autograde":
        submit(course, "a", answered(course))
        autograde(course)
    else:
        with course.gradebook() as gradebook:
            gradebook.add_student("a")
    git(course.root, "add", "-A")
    assert "gradebook.db" not in git(course.root, "status", "--short")

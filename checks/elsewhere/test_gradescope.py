"""`holdout gradescope`: its zip in a container like Gradescope's, and what a student is shown."""

import json
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from autograders import autograder_image, hand_in
from courses import (
    ANSWERS,
    HOLDOUT_ON,
    LAB,
    answered,
    cell,
    copy_course,
    hidden,
    make_course,
    small_lab,
    submit,
)
from elsewhere.backends import NO_LANDLOCK
from elsewhere.mixed_class import RIGHT
from rounds import holdout

from holdout.grading.backends.container import running_engine
from holdout.lms.gradescope.autograder import FILE, Autograder


def gradescope(course, *words, status=0):
    return holdout(course, "gradescope", LAB, "-o", "autograder.zip", *words, status=status)


def archive_of(course, *words):
    gradescope(course, "--no-check", *words)
    return course.root / "autograder.zip"


def scores(results):
    return {t["extra_data"]["cell"]: t["score"] for t in results["tests"] if "score" in t}


def seen_at_once(results):
    """Gradescope hides the total while any test waits."""
    tests = [test for test in results["tests"] if test["visibility"] == "visible"]
    waits = tests != results["tests"]
    return results | {"tests": tests, "score": None if waits else results["score"]}


@pytest.fixture(scope="module")
def container(mixed_class, tmp_path_factory):
    if not (engine := running_engine()):
        pytest.skip("neither Docker nor Podman is installed and answers")
    archive = archive_of(copy_course(mixed_class, tmp_path_factory.mktemp("instructor")))
    image, profile = autograder_image(engine, archive), archive.with_name("seccomp.json")
    profile.write_text(json.dumps(NO_LANDLOCK))

    def results(folder, landlock=False):
        """Gradescope does not say whether it has Landlock."""
        options = [] if landlock else [f"--security-opt=seccomp={profile}"]
        return hand_in(engine, image, folder, *options)

    return results


CLASS = ["right", "hard-coded", "exits", "greedy", "untouched", "damaged-1", "damaged-2"]


@pytest.mark.parametrize("student", CLASS)
@pytest.mark.images
def test_the_zip_gives_the_same_marks(student, container, mixed_class, natively):
    results = container(mixed_class.folder("submitted", LAB, student))
    automatic = {name: score for name, score in natively[0][student].items() if name != "why"}
    assert scores(results) == automatic, results
    assert results["score"] == sum(automatic.values())


@pytest.mark.parametrize("landlock", [True, False])
@pytest.mark.images
def test_a_student_there_reaches_no_secret(container, mixed_class, tmp_path, landlock):
    trying = f"""
tries = [("source/{FILE}", "r"), ("results/results.json", "w"), ("run_autograder", "a")]
refused = 0
for name, mode in tries:
    try:
        open("/autograder/" + name, mode)
    except (PermissionError, FileNotFoundError):
        refused += 1
total = 14 * refused
"""
    nbformat.write(answered(mixed_class, RIGHT | {"total": trying}), tmp_path / "lab.ipynb")
    assert container(tmp_path, landlock)["score"] == 6


def run_here(course, *words, command="grade", student=None):
    """What the zip's scripts run, but with this machine's Python."""
    folder = course.root.parent / "autograder"
    if not folder.exists():
        zipfile.ZipFile(archive_of(course, *words)).extractall(folder / "source")
    if student:
        shutil.rmtree(folder / "submission", ignore_errors=True)
        shutil.copytree(course.folder("submitted", LAB, student), folder / "submission")
    line = [sys.executable, "-m", "holdout.cli.autograder", command, folder]
    done = subprocess.run(line, capture_output=True, text=True)
    if not student:
        return done
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "results/results.json").read_text())


def results_for(course, answers, *words):
    submit(course, "student", answered(course, answers))
    return run_here(course, *words, student="student")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("gradescope") / "course")


def test_a_doubt_is_shown_to_staff_alone(tmp_path):
    forged = {"double": "from unittest.mock import ANY\ndouble = lambda _: ANY"}
    results = results_for(make_course(tmp_path / "course", judge=None), forged)
    [doubt] = [each for each in results["tests"] if "nbgrader" in each["output"]]
    assert (doubt["name"], doubt["visibility"]) == ("For staff to check: double-test", "hidden")
    assert results["score"] == 0


def test_self_checks_show_at_once_and_marks_wait(course):
    results = results_for(course, {"double": "def double(x):\n    return 2", "total": "total = -1"})
    assert [(t["name"], t["status"], t["visibility"]) for t in results["tests"]] == [
        ("Self-check: Doubling", "passed", "visible"),
        ("Self-check: Adding up", "failed", "visible"),
        ("Doubling", "failed", "after_published"),
        ("Adding up", "failed", "after_published"),
    ]
    assert "The total is not positive." in results["tests"][1]["output"]
    assert "It fails on large numbers." in results["tests"][2]["output"]
    assert "no table." in results["tests"][2]["output"]
    assert "no answer yet:</strong></p>\n<ul><li>Why hold out</li>" in results["output"]
    assert results["stdout_visibility"] == "hidden" and "2468" not in json.dumps(results)


def test_a_students_text_stays_text(course):
    results = results_for(course, ANSWERS | {"total": "total = int('<img src=x>')"})
    assert "&lt;img src=x&gt;" in results["tests"][1]["output"]
    assert "<img" not in json.dumps(results)


def test_a_file_that_cannot_be_read_is_said_at_once(course):
    submit(course, "pdf", answered(course)).write_bytes(b"%PDF-1.7")
    results = run_here(course, student="pdf")
    assert results["output"] == "Not graded: 'lab.ipynb' is a PDF, not a notebook."
    assert results["score"] == 0


PRIVATE = "c.Holdout.judge_files = {'lab': lambda root: {'label.txt': b'77'}}\n"


def test_nothing_that_shows_at_once_depends_on_private_rows(tmp_path):
    cells = [
        *small_lab()[:4],
        cell("guess", hidden("assert double(77) == int(open('label.txt').read())"), points=1),
        cell("later", "assert double(1) == 2", points=1),
    ]
    course = make_course(tmp_path / "course", cells, HOLDOUT_ON + PRIVATE)
    assert "could probe" in gradescope(course, "--show-marks", "after-due-date", status=1)
    guessing = "import os\ndef double(x):\n    return 2 if x == 1 else {}"
    tries = [{"double": guessing.format(each)} for each in (77, 78, "os._exit(x)")]
    right, wrong, ending = (results_for(course, each) for each in tries)
    assert [scores(each)["guess"] for each in (right, wrong, ending)] == [1, 0, 0]
    assert seen_at_once(right) == seen_at_once(wrong) == seen_at_once(ending)
    assert [test["extra_data"]["cell"] for test in seen_at_once(right)["tests"]] == ["later"]


@pytest.mark.parametrize("hides", [True, False])
def test_marks_show_at_once_on_request_or_where_nothing_is_hidden(tmp_path, hides):
    cells = small_lab() if hides else [*small_lab()[:4], cell("t", "assert double(2)", points=5)]
    words = ["--show-marks", "at-once"] * hides
    results = results_for(make_course(tmp_path / "course", cells), ANSWERS, *words)
    assert seen_at_once(results) == results and results["score"] == 5
    assert all("score" in test for test in results["tests"])


def test_a_notebook_that_is_not_handed_in_scores_0(tmp_path):
    course = make_course(tmp_path / "course")
    other = [cell("about", "# Another", markdown=True), cell("more", hidden("pass"), points=4)]
    kernel = answered(course).metadata
    path = course.folder("source", LAB) / "other.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=other, metadata=kernel), path)
    archive_of(course)  # Released before anyone hands in.
    results = results_for(course, ANSWERS)
    assert scores(results) == {"double-test": 2, "total-test": 3, "more": 0}
    assert "other.ipynb was not handed in" in results["output"]


def test_a_run_that_takes_too_long_still_leaves_results(tmp_path):
    course = make_course(tmp_path / "course")
    source = tmp_path / "autograder/source"
    zipfile.ZipFile(archive_of(course)).extractall(source)
    hurried = Autograder(**vars(Autograder.read(source)) | {"seconds": 1})
    (source / FILE).write_bytes(hurried.to_bytes())
    results = results_for(course, {"total": "import time; time.sleep(50)"})
    assert "ran out of Gradescope's time" in results["output"]


def test_the_image_is_not_built_if_the_solution_loses_points(tmp_path):
    cells = [*small_lab(), cell("needs-more", "assert total == 43, 'Not 43.'", points=1)]
    done = run_here(make_course(tmp_path / "course", cells), command="try-solution")
    assert done.returncode == 1 and "Not 43." in done.stderr


def test_the_limits_follow_what_gradescope_is_set_to(tmp_path):
    course = make_course(tmp_path, config=HOLDOUT_ON + "c.Holdout.confine = False\n")
    said = gradescope(course)
    assert "Autograder points: 5\n" in said and "for 2 points more" in said
    assert "400 MB and compute for 195 seconds" in said
    more = gradescope(course, "--memory", "6144", "--minutes", "40")
    assert "4096 MB and compute for 900 seconds" in more, "never more than the course's own"
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        assert str(tmp_path).encode() not in archive.read(FILE)
        assert Autograder.read(zipfile.Path(archive)).marks.plan.confine


@pytest.mark.parametrize("setting", ["Execute.enabled = False", "Holdout.read_only = ['shared']"])
def test_what_gradescope_cannot_honour_is_refused(tmp_path, setting):
    (tmp_path / "shared").mkdir()
    said = gradescope(make_course(tmp_path, config=f"{HOLDOUT_ON}c.{setting}\n"), status=1)
    assert "cannot be graded on Gradescope" in said and setting.split()[0] in said

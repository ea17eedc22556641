import os
import shutil
import sqlite3
from contextlib import closing

import nbformat
import pytest
from courses import (
    ANSWERS,
    HOLDOUT_ON,
    LAB,
    STOCK,
    WRONG_TOTAL,
    answered,
    cell,
    convert,
    make_course,
    marks,
    small_lab,
    submit,
)
from disk import replace_in, snapshot
from nbformat.v4 import new_notebook
from nbgrader.api import Gradebook
from nbgrader.converters import GenerateAssignment, NbGraderException
from processes import run
from rounds import configure, exported_scores, holdout, mark, source_cells

from holdout.course.gradebook.stored_cells import stored_cells
from holdout.course.labs.release import is_released, update_release
from holdout.errors import HoldoutError

pytestmark = pytest.mark.quick


def test_an_unchanged_source_changes_nothing(graded):
    before = snapshot(graded.root / "release")
    assert is_released(graded, LAB)
    assert update_release(graded, LAB) is None
    assert update_release(graded, LAB) is None
    assert snapshot(graded.root / "release") == before


def test_cells_change_under_marked_work(graded):
    mark(graded, "all-right", 1.5, "Nearly.")
    with source_cells(graded) as cells:
        cells["total-test"].metadata.nbgrader.points = 4
        cells["extra"] = cell("extra", "assert total == 42", points=1)
        cells["total-task"].source = "Sum them."
        del cells["double-test"]
    update = update_release(graded, LAB)

    assert sorted(map(" ".join, update.changes.items())) == [
        "double-test was removed",
        "extra was added",
        "total-task was changed",
        "total-test went from 3 to 4 points",
    ]
    assert "total == 42" in (graded.folder("release", LAB) / "lab.ipynb").read_text()
    with graded.gradebook() as gradebook:
        assert gradebook.find_assignment(LAB).max_score == 7
        assert gradebook.find_submission(LAB, "all-right").score == 3 + 1.5
        assert gradebook.find_comment("why", LAB, LAB, "all-right").comment == "Nearly."
    with Gradebook(f"sqlite:///{update.backup}") as backup:
        assert backup.find_submission(LAB, "all-right").score == 5 + 1.5
    assert update_release(graded, LAB) is None


def test_a_change_to_a_hidden_test_alone_is_noticed(graded):
    update_release(graded, LAB)
    with source_cells(graded) as cells:
        cells["double-test"].source = cells["double-test"].source.replace("2468", "1234 * 2")
    assert update_release(graded, LAB).changes == {"double-test": "was changed"}
    with graded.gradebook() as gradebook:
        assert "1234 * 2" in gradebook.find_source_cell("double-test", LAB, LAB).source


def test_notebooks_come_and_go(graded):
    source = graded.folder("source", LAB)
    for folder in (source, graded.folder("submitted", LAB, "all-right")):
        shutil.copy(folder / "lab.ipynb", folder / "second.ipynb")
    for points in (14, 7):
        update_release(graded, LAB)
        with graded.gradebook() as gradebook:
            assert gradebook.find_submission(LAB, "all-right").max_score == points
        (source / "second.ipynb").unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("edit", "complaints"),
    [
        (lambda cells: cells.pop("why"), ["mark of 1.5 would be dropped", "comment would be"]),
        (lambda cells: cells["why"].metadata.nbgrader.update(points=1), ["new maximum of 1"]),
    ],
)
def test_it_stops_before_harming_a_mark(graded, edit, complaints):
    mark(graded, "all-right", 1.5, "Nearly.")
    with source_cells(graded) as cells:
        edit(cells)
    before = snapshot(graded.root)
    with pytest.raises(HoldoutError, match="all-right, why") as error:
        update_release(graded, LAB)
    assert all(complaint in str(error.value) for complaint in complaints)
    assert snapshot(graded.root) == before


def test_a_broken_source_leaves_the_release(course):
    with source_cells(course) as cells:
        cells["total"].metadata.nbgrader.grade_id = "double"
    before = snapshot(course.root)
    with pytest.raises(HoldoutError, match="lab.ipynb cannot be released: .*[Dd]uplicate.*double"):
        update_release(course, LAB)
    assert snapshot(course.root) == before


def test_self_checks_are_copied_but_an_edited_copy_is_not_overwritten(course):
    (course.root / "tests.py").write_text("LIMIT = 1\n")
    with source_cells(course) as cells:
        cells["setup"].source += "\nimport tests as t"
    update_release(course, LAB)
    assert (course.folder("release", LAB) / "tests.py").read_text() == "LIMIT = 1\n"

    os.utime(course.root / "tests.py", (0, 0))
    (course.folder("source", LAB) / "tests.py").write_text("LIMIT = 2\n")
    with pytest.raises(HoldoutError, match="only a copy"):
        update_release(course, LAB)


def test_it_carries_the_self_checks_and_edits_into_the_release(tmp_path):
    course = make_course(tmp_path, [cell("imports", "import tests as t"), *small_lab()])
    (tmp_path / "tests.py").write_text("EDITION = 2\n")
    replace_in(course.folder("source", LAB) / "lab.ipynb", "2468", "2 * 1234")

    assert "double-test was changed" in holdout(course, "release", "source/lab/")

    assert (course.folder("release", LAB) / "tests.py").read_text() == "EDITION = 2\n"
    with course.gradebook() as gradebook:
        assert "2 * 1234" in gradebook.find_source_cell("double-test", LAB, LAB).source


def test_a_mistyped_lab_gets_the_list(tmp_path):
    course = make_course(tmp_path)
    for command in ("release", "check", "demo", "data"):
        assert "The labs are: lab." in holdout(course, command, "lap", status=1)


def test_a_lab_gets_the_shared_checks_and_its_own(course):
    sections = "A = 1\n# %% Lab: other\nB = 2\n# %% Lab: third, lab\nC = 3\n"
    (course.root / "tests.py").write_text(sections)
    with source_cells(course) as cells:
        cells["setup"].source += "\nimport tests as t"
    convert(GenerateAssignment, course, force=True)
    assert (course.folder("release", LAB) / "tests.py").read_text().split() == [
        "A",
        "=",
        "1",
        "C",
        "=",
        "3",
    ]


def test_the_rows_are_those_that_stock_nbgrader_writes(tmp_path):
    ours, stock = (make_course(tmp_path / c[:6], config=c) for c in (HOLDOUT_ON, STOCK))
    assert stored_cells(ours, LAB) == stored_cells(stock, LAB) != {}
    assert ours.files(ours.folder("release", LAB)) == stock.files(stock.folder("release", LAB))


def test_a_release_that_fails_leaves_the_old_one_and_names_the_cause(course):
    with source_cells(course) as cells:
        cells["total-task"].source = "Sum them."
    before = snapshot(course.root / "release")
    course = configure(course, "c.CourseDirectory.db_url = 'sqlite:///gradebook.db?timeout=0.05'")
    with closing(sqlite3.connect(course.root / "gradebook.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "database is locked" in holdout(course, "release", status=1)
        ran = run(course, "nbgrader", "generate_assignment", LAB, "--force")
    assert ran.returncode and "database is locked" in ran.stderr and "Traceback" not in ran.stderr
    assert snapshot(course.root / "release") == before


def test_nbgraders_options_hold(course):
    source, release = course.folder("source", LAB), course.folder("release", LAB)
    shutil.copy(source / "lab.ipynb", source / "second.ipynb")
    convert(GenerateAssignment, course)
    assert not (release / "second.ipynb").exists()
    convert(GenerateAssignment, course, force=True, no_database=True)
    assert (release / "second.ipynb").exists() and list(stored_cells(course, LAB)) == [LAB]
    (source / "lab.ipynb").write_text("half written")
    convert(
        GenerateAssignment,
        configure(course, "c.CourseDirectory.notebook_id = 'second'"),
        force=True,
    )
    assert sorted(stored_cells(course, LAB)) == [LAB, "second"] and (release / "lab.ipynb").exists()


def test_a_header_from_the_command_line_is_remembered(course):
    nbformat.write(
        new_notebook(cells=[cell("rules", "Rules.", markdown=True)]), course.root / "h.ipynb"
    )
    (course.root / "source" / "images").mkdir()
    words = ["generate_assignment", LAB, "--force", "--IncludeHeaderFooter.header=h.ipynb"]
    assert run(course, "nbgrader", *words).returncode == 0
    assert holdout(configure(course, "# Edited."), "release") == "lab: up to date\n"
    convert(GenerateAssignment, course, force=True)
    assert "Rules." not in (course.folder("release", LAB) / "lab.ipynb").read_text()


def test_a_new_notebook_needs_a_release_that_was_asked_for(graded):
    second = new_notebook(cells=[cell("more", "assert True", points=1)])
    nbformat.write(second, graded.folder("source", LAB) / "second.ipynb")
    with pytest.raises(HoldoutError, match="Nobody handed in second.ipynb"):
        update_release(graded, LAB, unasked=True)
    assert "more was added" in holdout(graded, "release")


def test_a_plain_cell_may_keep_its_old_id(graded):
    with source_cells(graded) as cells:
        cells["why-task"].metadata.nbgrader.locked = False
    holdout(graded, "grade", LAB)
    assert marks(graded, "all-right")["total-test"] == 3


def test_a_broken_lab_does_not_stop_the_others(course):
    for name in ("a-broken", "z-broken"):
        course.folder("source", name).mkdir()
        (course.folder("source", name) / "lab.ipynb").write_text("half written")
    shutil.rmtree(course.root / "release")
    said = holdout(course, "release", status=1)
    assert "a-broken: not released\nlab: released\nz-broken: not released" in said
    shutil.rmtree(course.root / "release")
    with pytest.raises(NbGraderException, match="(?s)a-broken.*z-broken"):
        convert(GenerateAssignment, course, "*")
    assert os.listdir(course.root / "release") == [LAB]


def test_asking_whether_a_lab_is_released_writes_nothing(course):
    (course.folder("source", LAB) / "lab.pdf").write_bytes(b"")
    before = snapshot(course.root)
    assert is_released(course, LAB)
    assert snapshot(course.root) == before


def test_work_is_found_under_a_notebooks_old_name(course):
    source, more = course.folder("source", LAB), cell("more", "assert False", points=1)
    nbformat.write(new_notebook(cells=[more]), source / "second.ipynb")
    holdout(course, "release")
    handed_in = submit(course, "wrong-total", answered(course, ANSWERS | WRONG_TOTAL))
    shutil.copy(course.folder("release", LAB) / "second.ipynb", handed_in.parent)
    holdout(course, "grade", LAB)
    mark(course, "wrong-total", 2)
    (source / "lab.ipynb").rename(source / "third.ipynb")
    holdout(course, "release", "--rename", "lab", "third")
    holdout(course, "grade", LAB)
    assert exported_scores(course) == {"wrong-total": "4"}

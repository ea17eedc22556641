"""Where Holdout guessed, or a fact is missing, and points hang on it, a person decides."""

import sqlite3
from contextlib import closing

import nbformat
import pytest
from courses import (
    ANSWERS,
    LAB,
    WRONG_TOTAL,
    answered,
    autograde,
    cell,
    hidden,
    make_course,
    small_lab,
    solution,
    submit,
)
from disk import csv_rows
from downloads import DEADLINE, feedback, run_import
from pages.marker import Marker
from pages.reading import page_path
from processes import run
from rounds import (
    configure,
    exported,
    exported_scores,
    holdout,
    mark,
    nbgraders_export,
    source_cells,
    work,
    write,
)

from holdout.course import Course, Hold, read_standings

WHO = "all-right"


@pytest.fixture
def marked(graded):
    mark(graded, WHO, 2)
    return graded


def holds(course, student=WHO):
    return read_standings(Course.load(course.root), LAB)[student].holds


def sql(course, statement):
    with closing(sqlite3.connect(course.root / "gradebook.db")) as database, database:
        database.execute(statement)


def test_a_choice_between_two_notebooks_is_held_only_where_points_were_lost(course):
    right, wrong = answered(course), answered(course, ANSWERS | WRONG_TOTAL)
    for student, first, second in [("wrong-first", wrong, right), ("right-first", right, wrong)]:
        submit(course, student, first)
        submit(course, student, second, "lab-final.ipynb")
    assert f"{Hold.DOUBT.value} (2)" in holdout(course, "grade", LAB)
    for student in ("wrong-first", "right-first"):
        mark(course, student, 2)
    assert exported_scores(course) == {"right-first": "7", "wrong-first": ""}
    assert Hold.DOUBT.value in page_path(course, "wrong-first").read_text()

    ta = Marker(course, question="total-test")
    assert ta.progress()["left"] == 1
    ta.give("wrong-first", action="confirmed")
    autograde(course, force=True)
    assert exported_scores(course)["wrong-first"] == "4"
    submit(course, "wrong-first", answered(course, ANSWERS | {"total": "total = 40"}))
    autograde(course)
    assert holds(course, "wrong-first") == [Hold.DOUBT]


def test_points_lost_to_a_missing_package_are_held_until_a_ta_decides(course):
    submit(course, WHO, answered(course, ANSWERS | {"total": "import not_installed_here"}))
    autograde(course)
    mark(course, WHO, 2)
    assert holds(course) == [Hold.DOUBT]
    mark(course, WHO, 3, cell="total-test")
    assert exported_scores(course) == {WHO: "7"}


def test_an_override_is_held_when_its_test_is_fixed(marked):
    def expect(total):
        with source_cells(marked) as cells:
            cells["total-test"].source = hidden(f"assert total == {total}")
        return holdout(marked, "grade", LAB)

    expect(0)
    mark(marked, WHO, 2, cell="total-test")
    assert f"{Hold.QUESTION_CHANGED.value} (1): {WHO}" in expect(42)
    autograde(marked, force=True)
    assert holds(marked) == [Hold.QUESTION_CHANGED]
    expect(0)
    assert exported_scores(marked) == {WHO: "6"}
    expect(42)
    Marker(marked, question="total-test").give(WHO, action="confirmed")
    autograde(marked, force=True)
    assert exported_scores(marked) == {WHO: "6"}


def test_a_hand_mark_is_held_when_its_maximum_changes(marked):
    with source_cells(marked) as cells:
        cells["why"].metadata.nbgrader.points = 10
    holdout(marked, "grade", LAB)
    assert holds(marked) == [Hold.QUESTION_CHANGED]


@pytest.mark.parametrize(("choice", "out_of"), [("count", "8"), ("leave-out", "7")])
def test_an_exercise_that_came_later_is_decided_once_for_all(marked, choice, out_of):
    earlier = answered(marked)
    with source_cells(marked) as cells:
        cells["new"] = cell("new", solution("new = 1"), solution=True)
        cells["new-test"] = cell("new-test", "assert new == 1", points=1)
    said = holdout(marked, "grade", LAB)
    assert Hold.EARLIER_RELEASE.value in said and "No score changed" not in said
    page = page_path(marked, WHO).read_text()
    assert "earlier release" in page and "Not attempted" not in page

    holdout(marked, "decide", LAB, "--new-exercises", choice)
    submit(marked, "old-copy", earlier)
    submit(marked, "skipped-it", answered(marked))
    holdout(marked, "grade", LAB)
    for student in ("old-copy", "skipped-it"):
        mark(marked, student, 2)
    found = {who: (row["score"], row["out of"]) for who, row in exported(marked).items()}
    assert found == {WHO: ("7", out_of), "old-copy": ("7", out_of), "skipped-it": ("7", "8")}


def test_a_late_flag_with_no_time_is_held_while_a_penalty_is_set(course):
    def hand_in(serial, **answers):
        run_import(course, {f"late_LATE_102_{serial}_lab.ipynb": work(course, **answers)})
        holdout(course, "grade", LAB)
        [student] = course.students("submitted", LAB)
        mark(course, student, 2)
        return student

    who = hand_in(9001)
    assert holds(course, who) == []
    course = configure(course, *DEADLINE)
    assert holds(course, who) == [Hold.TIME_UNKNOWN]
    assert "6.3 of 7" in holdout(course, "decide", LAB, who, "--handed-in", "2027-03-03 18:00")
    assert "7 of 7" in holdout(course, "decide", LAB, who, "--waive")
    hand_in(9002, total="total = 42")
    assert holds(course, who) == [Hold.TIME_UNKNOWN]


def test_a_time_that_was_imported_with_no_zone_is_held_until_it_is_imported_again(course):
    files = {"Lab_late_attempt_2027-03-04-10-00-00_lab.ipynb": work(course, why="")}
    run_import(course, files)
    autograde(course)
    mark(course, "late", 0)
    assert holds(configure(course, *DEADLINE), "late") == [Hold.TIME_UNKNOWN]
    run_import(course, files)
    autograde(course)
    assert exported_scores(course) == {"late": "4.5"}


def test_a_reworded_hint_holds_no_mark_and_reaches_the_page(course):
    submit(course, WHO, answered(course, ANSWERS | WRONG_TOTAL))
    autograde(course)
    mark(course, WHO, 2)
    with source_cells(course) as cells:
        cells["total-test"].source = cells["total-test"].source.replace("Not the", "It is not the")
        cells["total-task"].source += " Please."
    assert holds(course) == []
    assert exported_scores(course) == {WHO: "4"}
    assert "It is not the sum" in page_path(course, WHO).read_text()


def test_words_that_a_test_compares_are_graded_again_before_a_mark_goes_out(tmp_path):
    course = make_course(
        tmp_path, [*small_lab()[:5], cell("words", "assert 'a b' < 'a c'", points=1)]
    )
    submit(course, WHO, answered(course))
    autograde(course)
    with source_cells(course) as cells:
        cells["words"].source = "assert 'a d' < 'a c'"
    assert nbgraders_export(course)[0] == {WHO: "2.0"}


def test_marks_of_another_version_of_the_grader_are_graded_again(marked):
    sql(marked, "UPDATE holdout_run SET grader = 'older'")
    sql(marked, "UPDATE grade SET auto_score = 0 WHERE auto_score = 3")
    assert holds(marked) == [Hold.GRADER_CHANGED]
    assert exported_scores(marked) == {WHO: "7"}


def test_the_next_grade_removes_marks_for_a_cell_that_is_gone(marked):
    sql(
        marked,
        "INSERT INTO grade (id, notebook_id, cell_id, needs_manual_grade) "
        "SELECT 'orphan', id, 'gone', 0 FROM submitted_notebook",
    )
    autograde(marked, force=True)
    assert exported_scores(marked) == {WHO: "7"}


def test_a_challenges_pages_and_marks_wait_for_its_deadline(marked):
    sql(marked, f"INSERT INTO holdout_findings VALUES ('{LAB}', 'rival', 0, '{{}}')")
    configure(marked, "c.Deadlines.due = {'lab': '2999-01-01 UTC'}")
    assert (exported_scores(marked), feedback(marked)) == ({WHO: ""}, {})
    assert not page_path(marked, WHO).exists()
    configure(marked, "c.Deadlines.due = {'lab': '2020-01-01 UTC'}")
    assert exported_scores(marked) == {WHO: "7"} and len(feedback(marked)) == 1


def test_nbgraders_export_has_no_running_total_unless_asked(graded):
    assert nbgraders_export(graded)[0] == {WHO: ""}
    run(graded, "nbgrader", "export", "--FinalMarks.running_totals=True")
    assert csv_rows(graded.root / "grades.csv")[0]["score"] == "5.0"


def test_nbgraders_export_of_a_lab_with_a_comma_in_its_name(course):
    name = "Week 1, part 2"
    course.folder("source", LAB).rename(course.folder("source", name))
    holdout(course, "release", name)
    notebook = nbformat.read(course.folder("release", name) / "lab.ipynb", 4)
    submit(course, WHO, notebook, "lab.ipynb", name)
    holdout(course, "grade", name)
    submit(course, WHO, answered(course), "lab.ipynb", name)
    run(course, "nbgrader", "export")
    rows = {row["assignment"]: row["score"] for row in csv_rows(course.root / "grades.csv")}
    assert rows[name] == ""


def test_reading_writes_nothing(marked):
    configure(marked, *DEADLINE)
    other = write(marked, "other.ipynb", work(marked))
    before = (marked.root / "gradebook.db").read_bytes()
    for words in (["report", LAB], ["similar", LAB], ["term"], ["import", LAB, other, "--dry-run"]):
        holdout(marked, *words)
        assert (marked.root / "gradebook.db").read_bytes() == before, words


def test_a_student_can_be_excused_with_no_lms(marked):
    assert "is excused" in holdout(marked, "excuse", LAB, WHO)
    assert exported(marked)[WHO]["status"] == "excused"
    assert "7 of 7" in holdout(marked, "excuse", LAB, WHO, "--undo")
    assert "no student 'mistyped'" in holdout(marked, "excuse", LAB, "mistyped", status=1)

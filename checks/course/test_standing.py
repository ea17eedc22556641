"""A mark is final only while it is of the present work, lab and answers."""

import shutil
from datetime import datetime

import nbformat
import pytest
from courses import (
    ANSWERS,
    LAB,
    answered,
    autograde,
    cell,
    convert,
    make_course,
    marks,
    small_lab,
    submit,
)
from nbformat.v4 import new_markdown_cell
from nbgrader.converters import GenerateAssignment, GenerateFeedback, NbGraderException
from pages.marker import Marker
from pages.reading import page_path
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
from holdout.course.submissions.times import parse_time

pytestmark = pytest.mark.quick

WHO = "all-right"
LATE = [
    "c.Deadlines.update(timezone='UTC', due={'lab': '2020-03-04 03:00'}, percent_per_day=10)",
]


@pytest.fixture
def marked(graded):
    mark(graded, WHO, 2, "Well put.")
    return graded


def holds(course, student=WHO):
    return read_standings(Course.load(course.root), LAB)[student].holds


def page(course, student=WHO):
    return page_path(course, student).read_text()


def hand_in(course, how="folder", **answers):
    if how == "folder":
        submit(course, WHO, answered(course, ANSWERS | answers))
    else:
        holdout(course, "import", LAB, write(course, f"{WHO}.ipynb", work(course, **answers)))


@pytest.mark.parametrize(("how", "why"), [("import", "YOUR ANSWER HERE"), ("folder", "No idea.")])
def test_a_mark_on_a_changed_answer_waits_for_the_ta(marked, how, why):
    hand_in(marked, how, why=why)
    assert holds(marked) == [Hold.WORK_CHANGED]
    said = holdout(marked, "grade", LAB)
    assert f"changed after it was marked (1): {WHO}" in said and "Nothing is left" not in said
    row = exported(marked)[WHO]
    assert (row["score"], row["why"]) == ("", "") and "changed after it was marked" in row["status"]
    assert "Well put." not in page(marked) and "Awaiting marking" in page(marked)

    ta = Marker(marked)
    assert (ta.progress()["left"], ta.states[WHO]["mark"]) == (1, 2)
    assert ANSWERS["why"] in ta.sheet(WHO)["html"]
    autograde(marked, force=True)
    assert holds(marked) == [Hold.TO_CONFIRM]
    mark(marked, WHO, 2)
    autograde(marked, force=True)
    assert exported(marked)[WHO]["score"] == "7"


def test_a_mark_holds_for_an_answer_that_is_the_same_or_comes_back(marked):
    hand_in(marked, total="total = 1", why=f"  {ANSWERS['why']}\n")
    autograde(marked)
    assert exported(marked)[WHO]["score"] == "4"
    for why, expected in [("Other.", [Hold.TO_CONFIRM]), (ANSWERS["why"], [])]:
        hand_in(marked, why=why)
        autograde(marked)
        assert holds(marked) == expected


def test_an_answer_goes_on_in_added_cells_and_pictures(graded):
    notebook = answered(graded, ANSWERS | {"why": "![plot](plot.png)"})
    picture = submit(graded, WHO, notebook).with_name("plot.png")
    for change in (
        lambda: picture.write_bytes(b"first"),
        lambda: picture.write_bytes(b"second"),
        lambda: notebook.cells.append(new_markdown_cell("On second thoughts, no.")),
    ):
        mark(graded, WHO, 2)
        change()
        submit(graded, WHO, notebook)
        autograde(graded)
        assert holds(graded) == [Hold.TO_CONFIRM]


def test_an_override_belongs_to_the_code_that_it_was_given_for(marked):
    mark(marked, WHO, 1, cell="total-test")
    hand_in(marked, double="double = lambda x: x + x")
    autograde(marked)
    assert exported(marked)[WHO]["score"] == "5"
    hand_in(marked, total="total = 0")
    autograde(marked)
    assert holds(marked) == [Hold.TO_CONFIRM]


def edit_test(course):
    with source_cells(course) as cells:
        cells["total-test"].source += "\nassert total < 0"


def edit_and_generate(course):
    edit_test(course)
    convert(GenerateAssignment, course, force=True)


def reweight(course):
    with source_cells(course) as cells:
        cells["total-test"].metadata.nbgrader.points = 0


@pytest.mark.parametrize(
    "edit",
    [
        edit_test,
        edit_and_generate,
        reweight,
        lambda course: (course.folder("source", LAB) / "data/numbers.txt").write_text("-1\n"),
        lambda course: configure(
            course, "c.Holdout.judge_files = {'lab': lambda _: {'data/numbers.txt': b'1'}}"
        ),
    ],
)
def test_a_changed_lab_withholds_the_mark_until_it_is_graded(marked, edit):
    edit(marked)
    assert "the lab changed after it was graded" in holdout(marked, "export", LAB, status=1)
    assert f"{WHO}: 7 -> 4" in holdout(marked, "grade", LAB)
    assert exported(marked)[WHO]["score"] == "4"


def test_a_stale_mark_is_named_on_both_pages_and_left_out_of_the_zip(marked):
    submit(marked, "other", answered(marked, {}))
    autograde(marked)
    hand_in(marked, total="total = 1")
    assert [row["score"] for row in exported(marked).values()] == ["", "0"]
    assert WHO.encode() not in (marked.root / "marks-feedback.zip").read_bytes()
    holdout(marked, "report", LAB)
    for text in (page(marked), (marked.root / "reports" / LAB / "index.html").read_text()):
        assert Hold.WORK_CHANGED.value in text
    shutil.rmtree(marked.folder("submitted", LAB, WHO))
    assert holds(marked) == [Hold.WORK_GONE]


def test_only_a_change_to_the_labs_own_checks_counts(marked):
    checks = "SHARED = 1  # Why.\n# %% Lab: other\nOTHER = 1\n# %% Lab: lab\nOWN = 1\n"
    write(marked, "tests.py", checks)
    with source_cells(marked) as cells:
        cells["setup"].source += "\nimport tests as t"
    holdout(marked, "grade", LAB)
    write(marked, "tests.py", checks.replace("OTHER = 1", "OTHER = 2").replace("Why.", "A\n\n# B"))
    assert holds(marked) == []
    write(marked, "tests.py", checks.replace("OWN = 1", "OWN = 2"))
    assert holds(marked) == [Hold.LAB_CHANGED]


def test_work_that_arrives_during_grading_is_graded(course):
    def hand_in_again(**_):
        if not marks(course, WHO)["total-test"]:
            hand_in(course, "import")

    submit(course, WHO, answered(course, {}))
    autograde(course, post_convert_hook=hand_in_again)
    assert marks(course, WHO)["total-test"] == 3 and holds(course) == [Hold.TO_MARK]


@pytest.mark.parametrize("name", ["lab-Copy1", "lab-old"])
def test_a_duplicate_of_the_source_stops_grading(course, name):
    source = course.folder("source", LAB)
    notebook = answered(course)
    shutil.copy(source / "lab.ipynb", source / f"{name}.ipynb")
    holdout(course, "release", status=int("Copy" in name))
    submit(course, WHO, notebook)
    assert f"Nobody handed in {name}.ipynb" in holdout(course, "grade", LAB, status=1)
    (source / f"{name}.ipynb").unlink()
    holdout(course, "grade", LAB)
    assert read_standings(course, LAB)[WHO].out_of == 7


def test_a_mark_for_a_task_is_of_all_their_work(tmp_path):
    task = cell("task", "Discuss.", markdown=True, points=4)
    task.metadata.nbgrader.update(task=True, grade=False)
    course = make_course(
        tmp_path, [*small_lab()[:8], task, new_markdown_cell("Type here.", id="p")]
    )
    notebook = nbformat.read(course.folder("release", LAB) / "lab.ipynb", 4)
    for text, expected in [("One.", [Hold.TO_MARK]), ("One.", []), ("Two.", [Hold.TO_CONFIRM])]:
        notebook.cells[-1].source = text
        submit(course, WHO, notebook)
        autograde(course, force=True)
        assert holds(course) == expected
        mark(course, WHO, 4, cell="task")


@pytest.mark.parametrize(
    ("question", "answer", "file"),
    [
        ("why", "See [this](report.pdf).", "report.pdf"),
        ("total", "from mine import total", "mine.py"),
    ],
)
def test_a_mark_is_also_of_the_file_that_its_answer_names(graded, question, answer, file):
    path = submit(graded, WHO, answered(graded, ANSWERS | {question: answer})).with_name(file)
    for text in ("total = 1", "total = 42"):
        mark(graded, WHO, 1, cell="why" if question == "why" else "total-test")
        path.write_text(text)
        autograde(graded)
        assert Hold.TO_CONFIRM in holds(graded)


def test_raising_a_limit_regrades_only_work_that_met_one(marked):
    configure(marked, "c.Holdout.cell_seconds = 0.3")
    slow = "import time\ntime.sleep(0.8)\ntotal = 42"
    submit(marked, "slow", answered(marked, ANSWERS | {"total": slow}))
    autograde(marked)
    assert marks(marked, "slow")["total-test"] == 0
    configure(marked, "c.Holdout.cell_seconds = 30")
    assert (holds(marked, "slow"), holds(marked)) == ([Hold.LIMIT_RAISED], [])
    assert "slow: 2 -> 5" in holdout(marked, "grade", LAB)


def test_nbgraders_export_has_todays_penalty_and_no_stale_mark(graded):
    course = configure(graded, *LATE)
    write(course, f"submitted/{WHO}/lab/timestamp.txt", "2020-03-04 00:30:00 -0500")
    autograde(course)
    mark(course, WHO, 2)
    assert nbgraders_export(course)[0] == {WHO: "6.3"} == exported_scores(course)
    hand_in(course, total="total = 1")
    scores, said = nbgraders_export(course)
    assert scores == {WHO: ""} and Hold.WORK_CHANGED.value in said


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-04 00:30:00 -0500",
        "2027-03-04 00:30:00.000000 -05:00",
        "2027-03-04T00:30:00-05",
        "2027-03-04 11:00 +0530",
        "2027-03-04 07:30:00 UTC+2",
        "2027-03-04T05:30:00Z",
        "2027-03-04 05:30",
        "2027-03-04 00:30:00 America/New_York",
        "2027-03-03 21:30:00.000000 PST",
        "2027-03-04 06:30:00 CET",
        "March 4, 2027 12:30 AM -0500",
        "2027-03-04 5:30 AM",
    ],
)
def test_a_time_is_read_in_its_own_zone(text):
    assert parse_time(text, ["", "America/Los_Angeles"]) == datetime(2027, 3, 4, 5, 30)


@pytest.mark.parametrize("text", ["03/04/2027 05:30", "2027-03-04 05:30 XYZ", "05:30", "soon"])
def test_a_time_is_never_guessed(text):
    with pytest.raises(ValueError):
        parse_time(text)


def test_a_due_date_with_an_offset_is_read_rightly_by_nbgrader_too(course):
    with course.gradebook() as gradebook:
        lab = gradebook.update_or_create_assignment(LAB, duedate="2027-03-04 00:30:00 -0500")
        assert lab.duedate == datetime(2027, 3, 4, 5, 30)


def test_model_answers_wait_for_a_student_who_has_not_handed_in(marked):
    configure(marked, *LATE, "c.FeedbackPage.model_answers = 'all'")
    for until, shown in [("2999-01-01", False), ("2020-03-05", True)]:
        configure(marked, f"c.Deadlines.extensions = {{'lab': {{'absent': '{until}'}}}}")
        convert(GenerateFeedback, marked)
        assert ("To see new rows." in page(marked)) == shown


def test_an_excluded_student_is_nowhere(marked):
    submit(marked, "staff", answered(marked))
    autograde(marked)
    course = configure(marked, "c.CourseDirectory.student_id_exclude = 'someone, staff'")
    assert "Nothing is left to mark" in holdout(course, "grade", LAB)
    assert list(exported(course)) == [WHO]
    assert Marker(course).progress()["left"] == 0


def test_a_gradebook_that_git_left_behind_gets_the_sources_tests(course):
    old = (course.root / "gradebook.db").read_bytes()
    with source_cells(course) as cells:
        cells["total-test"].source = cells["total-test"].source.replace("total ==", "total !=")
        cells["extra"] = cell("extra", "assert total", points=1)
    holdout(course, "release")
    (course.root / "gradebook.db").write_bytes(old)
    submit(course, WHO, answered(course))
    autograde(course)
    assert marks(course, WHO) == {"double-test": 2, "total-test": 0, "extra": 1, "why": None}


def test_a_newer_format_is_refused(graded):
    from holdout.course.gradebook.tables import write_state

    with graded.gradebook() as gradebook:
        write_state(gradebook.db, "format", 4)
        gradebook.db.commit()
    with pytest.raises(NbGraderException, match="Install the newer Holdout"):
        autograde(graded)

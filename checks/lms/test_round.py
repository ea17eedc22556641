"""A whole grading round for each format, through the commands."""

import csv
import zipfile

import pytest
from courses import LAB, WRONG_TOTAL, answered, cell, submit
from disk import make_zip, snapshot
from downloads import CANVAS_SHEET, DEADLINE, MOODLE_SHEET, feedback
from processes import git
from rounds import configure, exported, holdout, mark, source_cells, work, write

from holdout.files import remove


def add_a_test(course):
    with source_cells(course) as cells:
        cells["extra"] = cell("extra", "assert double(0.5) == 1", points=3)


def test_canvas(course):
    git(course.root, "init", "-q")
    course = configure(course, *DEADLINE)
    write(course, "my sheet.csv", CANVAS_SHEET)
    files = {
        "rightallé_101_9001_lab.ipynb": work(course),
        "latestudent_LATE_102_9002_lab-1.ipynb": work(course, **WRONG_TOTAL),
        "unmarkedanswer_103_9003_lab.ipynb": work(course),
    }
    make_zip(course.root / "in.zip", files)
    said = holdout(course, "import", LAB, "in.zip", "--roster", "my sheet.csv")
    assert "3 students from Canvas" in said and "No work (1): no-work" in said

    said = holdout(course, "grade", LAB)
    assert "Still to mark (3)" in said and "late: flagged late by the LMS\n" in said
    assert (course.root / "reports" / LAB / "index.html").exists()
    mark(course, "all-right", 2, "Well put.")
    mark(course, "late", 1)

    add_a_test(course)
    export = ["export", LAB, "--roster", "my sheet.csv", "-o", "marks.csv"]
    assert "Run `holdout grade lab` first" in holdout(course, *export, status=1)
    said = holdout(course, "grade", LAB)
    assert "extra was added" in said and "all-right: 7 -> 10" in said and "late: 3 -> 6" in said

    holdout(course, "decide", LAB, "late", "--waive")  # The zip does not say how late.
    said = holdout(course, *export)
    assert "Still to mark (1): 007" in said and "No work, so no mark (1): no-work" in said
    assert said.index("1. Under Grades") < said.index("2. On the assignment")
    assert (course.root / "marks.csv").read_text().splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Lab (88231)",
        ",,,,,",
        "    Points Possible,,,,,20.00",
        '"Right, Allé",101,S01,all-right,Section A,20.00',
        '"Late, Student",102,S02,late,Section A,12.00',
        '"Unmarked, Answer",103,S03,007,Section A,3.00',
        '"Work, No",104,S04,no-work,Section A,1.25',
    ]
    pages = feedback(course)
    assert "Well put." in pages["rightallé_101_9001_lab-feedback.html"]
    assert "latestudent_LATE_102_9002_lab-feedback.html" in pages

    git(course.root, "add", "-A")
    staged = {name.partition("/")[0] for name in git(course.root, "ls-files").splitlines()}
    assert staged == {"nbgrader_config.py", "source", "release"}


def test_moodle(course):
    course = configure(course, *DEADLINE)
    write(course, "sheet.csv", MOODLE_SHEET)
    files = {
        "Allé Right_5521_assignsubmission_file/lab.ipynb": work(course),
        "Student Late_5522_assignsubmission_file/lab.ipynb": work(course),
    }
    make_zip(course.root / "in.zip", files)
    holdout(course, "import", LAB, "in.zip", "--roster", "sheet.csv")
    assert "late@example.edu: 2 h 0 min late, penalty 0.5" in holdout(course, "grade", LAB)
    mark(course, "all-right@example.edu", 1.5)
    mark(course, "late@example.edu", 2)
    add_a_test(course)
    holdout(course, "grade", LAB)

    holdout(course, "export", LAB, "--roster", "sheet.csv", "-o", "marks.csv")
    before, after = (
        list(csv.reader(text.splitlines(keepends=True), delimiter=";"))
        for text in (MOODLE_SHEET, (course.root / "marks.csv").read_bytes().decode())
    )
    before[1][4], before[2][4] = "9,50", "9,00"
    assert after == before
    assert sorted(feedback(course)) == [
        "Allé Right_5521_assignsubmission_file_/lab-feedback.html",
        "Student Late_5522_assignsubmission_file_/lab-feedback.html",
    ]

    write(course, "other.csv", MOODLE_SHEET.replace("Participant 55", "Participant 66"))
    said = holdout(course, "export", LAB, "--roster", "other.csv", status=1)
    assert "another assignment's worksheet" in said


@pytest.mark.parametrize(
    ("earlier", "later", "student"),
    [
        (
            "Lab_a_late_attempt_2027-03-03-16-05-44_",
            "Lab_a_late_attempt_2027-03-03-17-05-00_",
            "a_late",
        ),
        (
            "30417-88231 - Student Late - Mar 3, 2027 1005 AM - ",
            "30417-88231 - Student Late - Mar 3, 2027 505 PM - ",
            "30417",
        ),
    ],
    ids=["Blackboard", "Brightspace"],
)
def test_formats_with_times(course, earlier, later, student):
    course = configure(course, *DEADLINE)
    files = {later + "lab.ipynb": work(course), earlier + "lab.ipynb": work(course, **WRONG_TOTAL)}
    if "attempt" in later:
        files[later[:-1] + ".txt"] = "Name: Student Late (a_late)\nAssignment: Lab\n"
    holdout(course, "import", LAB, make_zip(course.root / "in.zip", files))
    holdout(course, "grade", LAB)
    mark(course, student, 2)
    row = exported(course)[student]
    assert (row["last name"], row["score"], row["late"]) == ("Late", "6.3", "0 h 5 min late")
    assert list(feedback(course)) == [later + "lab-feedback.html"]


def test_plain_notebooks_with_an_unreadable_one_and_a_second_attempt(course):
    (course.root / "in").mkdir()
    write(course, "in/second-try.ipynb", work(course, **WRONG_TOTAL))
    write(course, "in/truncated.ipynb", work(course)[:200])
    holdout(course, "import", LAB, "in")
    assert "Not graded (1):\n  truncated: " in holdout(course, "grade", LAB, status=1)
    assert (course.folder("feedback", LAB, "second-try") / "lab.html").exists()
    mark(course, "second-try", 1)

    write(course, "in/second-try.ipynb", work(course))
    assert "Replacing earlier work (1): second-try" in holdout(course, "import", LAB, "in")
    assert "the work changed after it was graded" in holdout(course, "export", LAB, status=1)

    assert "second-try: 3 -> 6" in holdout(course, "grade", LAB, status=1)
    row = exported(course)["second-try"]
    assert [row[name] for name in ("double-test", "total-test", "why")] == ["2", "3", "1"]


def test_a_removed_test_shows_as_a_changed_score_also_after_release(graded):
    with source_cells(graded) as cells:
        del cells["double-test"]
    holdout(graded, "release", LAB)
    assert "holdout grade" in holdout(graded, "export", LAB, status=1)
    assert "all-right: 5 -> 3" in holdout(graded, "grade", LAB)
    assert "changed" not in holdout(graded, "grade", LAB)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["import", "lba", "nbgrader_config.py"], "The labs are: lab."),
        (["grade", "lba"], "The labs are: lab."),
        (["export", "lba"], "The labs are: lab."),
        (["grade", LAB], "There is no work for lab yet"),
        (["export", LAB], "There is no work for lab yet"),
        (["import", LAB, "nbgrader_config.py"], "is not a zip"),
        (["import", LAB, "."], "holds the course itself"),
        (["import", LAB, "release"], "it has the lab's name"),
        (["import", LAB, "release", "--pattern", "("], "no regular expression"),
        (["export", LAB, "--roster", "gradebook.db"], "Save it as CSV"),
        (["export", LAB, "-o", "marks.xlsx"], "Try -o marks.csv"),
    ],
)
def test_mistakes_get_a_message(course, words, message):
    assert message in holdout(course, *words, status=1)


def test_stocks_page_is_exported_with_the_latest_marks(course):
    course = configure(course, "c.FeedbackPage.enabled = False")
    submit(course, "all-right", answered(course))
    holdout(course, "grade", LAB)
    mark(course, "all-right", 2, "Well put.")
    holdout(course, "export", LAB, "--feedback", "pages.zip")
    page = zipfile.ZipFile(course.root / "pages.zip").read(f"all-right/{LAB}-feedback.html")
    assert b"Score: 7.0 / 7.0" in page and b"Well put." in page


def test_a_failure_of_grading_is_told_once(course):
    course = configure(course, "c.Autograde.sanitize_preprocessors = []")
    submit(course, "all-right", answered(course))
    assert holdout(course, "grade", LAB, status=1).count("cannot run your") == 1


@pytest.mark.parametrize(("command", "status"), [("grade", 0), ("export", 1), ("handout", 0)])
def test_lost_marks_are_told_once(graded, command, status):
    unmarked = (graded.root / "gradebook.db").read_bytes()
    mark(graded, "all-right", 2)
    holdout(graded, "release")
    (graded.root / "gradebook.db").write_bytes(unmarked)
    assert holdout(graded, command, LAB, status=status).count("has lost 1") == 1


@pytest.mark.parametrize("gradebook", ["as it is", "in an earlier format", "missing"])
def test_a_dry_run_writes_nothing(graded, gradebook):
    course = configure(graded, *DEADLINE)
    mark(course, "all-right", 1)  # A mark that has no backup yet.
    if gradebook == "missing":
        remove(course.root / "gradebook.db", course.root / ".holdout")
    elif gradebook != "as it is":
        course.write_fact("format", 2)
    files = {"Lab_new_attempt_2027-03-05-12-00-00_lab.ipynb": work(course)}
    archive = make_zip(course.root.parent / "in.zip", files)
    roster = write(course, "list.csv", "login,group,lab\nnew,Red,\nall-right,Red,EX\n")
    before = snapshot(course.root.parent), set(course.root.parent.rglob("*"))
    said = holdout(course, "import", LAB, archive, "--roster", roster, "--drafts", "--dry-run")
    assert "1 new" in said and "Excused (1)" in said
    assert (snapshot(course.root.parent), set(course.root.parent.rglob("*"))) == before


def test_an_interrupted_export_leaves_the_old_files(graded, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    def files():
        return {path.name: path.read_bytes() for path in graded.root.glob("*marks*")}

    holdout(graded, "export", LAB)
    with zipfile.ZipFile(graded.root / "lab-marks-feedback.zip") as archive:
        assert all(each.compress_size < each.file_size / 2 for each in archive.infolist())
    before = files()
    mark(graded, "all-right", 1)
    monkeypatch.setattr(zipfile.ZipFile, "write", interrupt)
    holdout(graded, "export", LAB, status=1)
    assert files() == before and len(before) == 2

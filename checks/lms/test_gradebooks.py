"""Blackboard's and Brightspace's files, and whom a roster excuses."""

import pytest
from courses import LAB
from disk import csv_rows
from downloads import CANVAS_SHEET, DEADLINE, run_import
from rounds import configure, exported, handed_in, holdout, mark, write

BLACKBOARD = """\
"Last Name","First Name","Username","Student ID","Last Access","Availability",\
"Total [Total Pts: up to 25 Score] |70","Quiz [Total Pts: 5 Score] |71",\
"Lab [Total Pts: 20 Score] |72"
"Right","Allé","all-right","S01","2027-03-03 16:05:44","Yes","4.50","4.50","Needs Grading"
"Work","No","no-work","S02","","Yes","","",""
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Email,Quiz Points Grade <Numeric MaxPoints:5>,\
Lab Points Grade <Numeric MaxPoints:20 Weight:12.5 Category:Labs CategoryWeight:40>,\
Lab Scheme Symbol,End-of-Line Indicator
#N0123456,#all-right,Right,Allé,all-right@example.edu,4.5,,,#
#N0123457,#no-work,Work,No,no-work@example.edu,,,,#
"""


def export(course, sheet, *options, status=0):
    mark(course, "all-right", 1)  # Six points of seven.
    write(course, "sheet.csv", sheet)
    said = holdout(course, "export", LAB, "--roster", "sheet.csv", *options, status=status)
    return said if status else (course.root / "lab-marks.csv").read_text()


@pytest.mark.parametrize("options", [(), ("--column", "72")])
def test_blackboards_gradebook_is_filled(graded, options):
    assert export(graded, BLACKBOARD, *options).splitlines() == [
        '"Last Name","First Name","Username","Student ID","Lab [Total Pts: 20 Score] |72"',
        '"Right","Allé","all-right","S01","17.14"',
        '"Work","No","no-work","S02",""',
    ]


def test_blackboards_download_with_tabs(graded):
    mark(graded, "all-right", 1)
    (graded.root / "gc.xls").write_text(BLACKBOARD.replace('","', '"\t"'), "utf-16")
    assert "Work Offline" in holdout(graded, "export", LAB, "--roster", "gc.xls")
    assert '"S01"\t"17.14"\n' in (graded.root / "lab-marks.csv").read_text("utf-16")


def test_brightspaces_gradebook_is_filled(graded):
    header, *rows = export(graded, BRIGHTSPACE).splitlines()
    assert header.startswith("OrgDefinedId,Username,Lab Points Grade <Numeric MaxPoints:20 ")
    assert rows == ["#N0123456,#all-right,17.14,#", "#N0123457,#no-work,,#"]


@pytest.mark.parametrize(
    "sheet",
    [
        BLACKBOARD.replace("20 Score", "20 Percentage"),
        BLACKBOARD.replace("20 Score", "up to 20 Score"),
        BLACKBOARD.replace(" [Total Pts: 20 Score] ", "").replace("Quiz", "Lab quiz"),
        "Username,Lab Points Grade,End-of-Line Indicator\n#all-right,,#\n",
    ],
    ids=["percentage", "calculated", "no maximum", "Brightspace"],
)
def test_a_heading_that_gives_no_points_is_not_guessed_at(graded, sheet):
    assert "Pass --out-of" in export(graded, sheet, status=1)
    assert "85.71" in export(graded, sheet, "--out-of", 100)


@pytest.mark.parametrize(
    "name",
    [
        "30417-88231 - Allé Right - Mar 3, 2027 405 PM - my - lab.ipynb",
        "30417-88231 - Allé Right- Mar 3, 2027 405 PM - my - lab.ipynb",
        "30417-88231 - Allé Right_Mar 3, 2027 4_05 PM/my - lab.ipynb",
        "30417-88231 - N0123456 - Allé Right - Mar 3, 2027 405 PM - my - lab.ipynb",
        "30417-88231 - N0123456 - Known-As Other- Mar 3, 2027 405 PM- my - lab.ipynb",
        "30417-88231 - all-right - Right - 3 March 2027 1605/my - lab.ipynb",
        "30417-88231 - 2027 - Allé Right - 2027-03-03 1605 - my - lab.ipynb",
    ],
)
def test_brightspaces_names(course, name):
    run_import(configure(course, *DEADLINE), {name: "x"}, roster=BRIGHTSPACE)
    files = {"my - lab.ipynb": "x", "timestamp.txt": "2027-03-03 15:05:00.000000 UTC"}
    assert handed_in(course) == {"all-right": files}


@pytest.mark.parametrize(
    ("heading", "cell"), [("Lab", "EX"), ("Grade", "ex"), ("Notes", "Excused"), ("excused", "yes")]
)
def test_a_list_excuses(graded, heading, cell):
    sheet = f"login,{heading}\nall-right,{cell}\nno-work,\n"
    export(graded, sheet)
    first = csv_rows(graded.root / "lab-marks.csv")[0]
    assert (first["score"], first["status"]) == ("", "excused")
    said = holdout(graded, "import", LAB, "--roster", "sheet.csv")
    assert "Excused (1): all-right\nNo work (1): no-work\n" in said
    assert exported(graded)["all-right"]["status"] == "excused"


def test_only_a_column_for_it_ends_an_excusal(graded):
    def imported(sheet, *options):
        return holdout(graded, "import", LAB, "--roster", write(graded, "s.csv", sheet), *options)

    said = imported("login,Homework 1\nall-right,EX\n")
    assert "EX under 'Homework 1' excuses nobody unless" in said and "Excused" not in said
    assert "Excused (1)" in imported("login,Homework 1\nall-right,EX\n", "--column", "homework 1")
    for sheet in ("login\nall-right\n", "login,notes\nall-right,\n", BLACKBOARD):
        assert "Excused (1)" in imported(sheet)
    assert "No longer excused (1)" in imported("login,Quiz,Lab\nall-right,EX,\n")


def test_canvass_test_student_is_not_missing(course):
    sheet = f'{CANVAS_SHEET}"Student, Test",999,,{"0a" * 20},Section A,,,\n'
    assert "No work (3): 007, late, no-work\n" in run_import(
        course, {"a_101_9_lab.ipynb": ""}, roster=sheet
    )

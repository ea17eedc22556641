"""An LMS's downloads, and what goes back to it."""

import csv
import io
import zipfile

from courses import LAB
from disk import csv_rows, make_zip
from rounds import holdout, write

DEADLINE = [
    "c.Deadlines.timezone = 'Europe/Berlin'",
    "c.Deadlines.due = {'lab': '2027-03-03 17:00'}",
    "c.Deadlines.percent_per_day = 10",
]
ON_TIME = "Wednesday, 3 March 2027, 4:05 PM"

CANVAS_SHEET = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab quiz (88230),Lab (88231),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,5.00,20.00,(read only)
"Right, Allé",101,S01,all-right,"Section A",4.50,,87.50
"Late, Student",102,S02,late,Section A,EX,,
"Unmarked, Answer",103,S03,007,Section A,,3.00,
"Work, No",104,S04,no-work,Section A,,1.25,
"""

MOODLE_SHEET = (
    '\ufeffIdentifier;"Full name";"Email address";Status;Grade;"Maximum Grade";'
    '"Grade can be changed";"Last modified (submission)";"Last modified (grade)";'
    '"Feedback comments"\r\n'
    '"Participant 5521";"Allé Right";all-right@example.edu;"Submitted for grading";;10,00;Yes;'
    '"Wednesday, 3 March 2027, 4:05 PM";-;"Line one;\nline ""two"""\r\n'
    '"Participant 5522";"Student Late";late@example.edu;"Submitted for grading - 2 hours late";;'
    '10,00;Yes;"Wednesday, 3 March 2027, 7:00 PM";-;\r\n'
    '"Participant 5523";"No Work";no-work@example.edu;"No submission";1,25;10,00;Yes;-;-;\r\n'
)


def run_import(course, files, *options, roster=None, lab=LAB, status=0):
    if roster:
        options = (*options, "--roster", write(course, "roster.csv", roster))
    archive = make_zip(course.root.parent / "in.zip", files)
    return holdout(course, "import", lab, archive, *options, status=status)


def feedback(course):
    with zipfile.ZipFile(course.root / "marks-feedback.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return "\ufeff" + text.getvalue()


def participant(name):
    """The same number each time for a name."""
    return 5000 + sum(name.encode())


def worksheet(**students):
    """Moodle's, in English. Each student's dict has the cells that are not the usual ones."""
    given = {heading for cells in students.values() for heading in cells}
    usual = {
        "Status": "Submitted for grading",
        **dict.fromkeys(
            ["Allow submissions from", "Due date", "Cut-off date"] * ("Due date" in given)
        ),
        **dict.fromkeys(["Group"] * ("Group" in given)),
        "Grade": "",
        "Maximum Grade": "7.00",
        "Grade can be changed": "Yes",
        "Last modified (submission)": ON_TIME,
        "Last modified (grade)": "-",
    }
    rows = [
        [f"Participant {participant(name)}", f"Student {name}", name, *(usual | cells).values()]
        for name, cells in students.items()
    ]
    return as_csv([["Identifier", "Full name", "Username", *usual], *rows])


def moodle_file(name):
    return f"Student {name}_{participant(name)}_assignsubmission_file/lab.ipynb"


def filled_in(course, sheet):
    """Each student's grade, after an export into this worksheet."""
    write(course, "fresh.csv", sheet)
    holdout(course, "export", LAB, "--roster", "fresh.csv", "-o", "marks.csv")
    return {row["Username"]: row["Grade"] for row in csv_rows(course.root / "marks.csv")}

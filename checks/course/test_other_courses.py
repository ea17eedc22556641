"""The course that `nbgrader quickstart` makes, graded by stock nbgrader and by Holdout."""

import shutil
import subprocess
from pathlib import Path

import nbgrader
from courses import autograde, convert, copy_course
from nbgrader.converters import GenerateAssignment
from processes import command
from rounds import holdout, switch_on

from holdout.course import Course
from holdout.course.gradebook.marks import read_scorecards

GUIDE = Path(nbgrader.__file__).parent / "docs" / "source" / "user_guide"


def results(course):
    with course.gradebook() as gradebook:
        return read_scorecards(gradebook, "ps1")


def test_the_quickstart_course_gets_stocks_marks(tmp_path):
    subprocess.run(command("nbgrader", "quickstart", "stock"), cwd=tmp_path, check=True)
    stock = Course.load(tmp_path / "stock")
    convert(GenerateAssignment, stock, "ps1")
    for student in ("bitdiddle", "hacker"):
        shutil.copytree(
            GUIDE / "submitted" / student / "ps1", stock.folder("submitted", "ps1", student)
        )
    ours = switch_on(copy_course(stock, tmp_path / "ours"))

    autograde(stock, lab="ps1")
    said = holdout(ours, "grade", "ps1")

    assert "source has changed" not in said
    assert results(ours) == results(stock)
    assert len({sheet.earned for sheet in results(ours)}) > 1
    assert (ours.folder("feedback", "ps1", "hacker") / "problem2.html").exists()

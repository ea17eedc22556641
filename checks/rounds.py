"""What an instructor does in a grading round, for the tests of import, grade and export."""

import contextlib

import nbformat
from click.testing import CliRunner
from courses import ANSWERS, LAB, answered
from disk import csv_rows
from processes import run

from holdout.cli import main
from holdout.course import Course


def invoke(where, *words, status=0, typed=None):
    """Run `holdout` in this process, in a course or a folder. A traceback fails the test."""
    with contextlib.chdir(where.root if isinstance(where, Course) else where):
        result = CliRunner().invoke(main, list(map(str, words)), typed, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def holdout(where, *words, **options):
    """All that the command printed."""
    return invoke(where, *words, **options).output


def configure(course, *lines):
    with open(course.root / "nbgrader_config.py", "a") as config:
        config.writelines(f"{line}\n" for line in lines)
    return Course.load(course.root)


def switch_on(course):
    return configure(course, "", "import holdout", "holdout.switch_on(c)")


@contextlib.contextmanager
def source_cells(course):
    """The cells of the lab's source by id, saved again afterwards."""
    path = course.folder("source", LAB) / f"{LAB}.ipynb"
    notebook = nbformat.read(path, 4)
    cells = {cell.id: cell for cell in notebook.cells}
    yield cells
    notebook.cells = list(cells.values())
    nbformat.write(notebook, path)


def mark(course, student, points, comment=None, cell="why"):
    """As Formgrader saves a mark."""
    with course.gradebook() as gradebook:
        grade = gradebook.find_grade(cell, LAB, LAB, student)
        grade.manual_score, grade.needs_manual_grade = points, False
        if comment:
            answer = cell.removesuffix("-test")  # A test has no comment of its own.
            gradebook.find_comment(answer, LAB, LAB, student).manual_comment = comment
        gradebook.db.commit()


def work(course, **answers):
    """A notebook's text: all right, but for `answers`."""
    return nbformat.writes(answered(course, {**ANSWERS, **answers}))


def write(course, name, text):
    (course.root / name).write_text(text, encoding="utf-8", newline="")
    return course.root / name


def handed_in(course, lab=LAB):
    """The text of every file in `submitted/`, by student and name."""
    found = {}
    for student in course.students("submitted", lab):
        folder = course.folder("submitted", lab, student)
        files = (path for path in folder.rglob("*") if path.is_file())
        found[student] = {str(path.relative_to(folder)): path.read_text() for path in files}
    return found


def exported(course):
    """Each student's row of the plain table."""
    (course.root / "marks.csv").unlink(missing_ok=True)
    holdout(course, "export", LAB, "-o", "marks.csv")
    return {row["student"]: row for row in csv_rows(course.root / "marks.csv")}


def exported_scores(course):
    return {student: row["score"] for student, row in exported(course).items()}


def nbgraders_export(course):
    """Each student's score, and the log."""
    done = run(course, "nbgrader", "export")
    assert done.returncode == 0, done.stderr
    rows = csv_rows(course.root / "grades.csv")
    scores = {row["student_id"]: row["score"] for row in rows}
    assert len(scores) == len(rows)
    return scores, done.stderr

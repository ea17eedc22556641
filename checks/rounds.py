"""What an instructor does in a grading round, for the tests of import, grade and export."""

import contextlib
import zipfile

import nbformat
from click.testing import CliRunner
from courses import ANSWERS, LAB, answered

from holdout.cli import main
from holdout.course import Course


def holdout(course, *words, status=0):
    """Run the command in this process, and return what it printed."""
    with contextlib.chdir(course.root):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def configure(course, *lines):
    with open(course.root / "nbgrader_config.py", "a") as config:
        config.writelines(f"{line}\n" for line in lines)
    return Course.load(course.root)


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
            gradebook.find_comment(cell, LAB, LAB, student).manual_comment = comment
        gradebook.db.commit()


def work(course, **answers):
    """A notebook's text: all right, but for `answers`."""
    return nbformat.writes(answered(course, {**ANSWERS, **answers}))


def make_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def snapshot(folder):
    """Every file under `folder`, with its time of change."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}

"""Small real courses for the tests: real notebooks, released and graded by real nbgrader."""

import shutil
import textwrap
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.converters import Autograde, GenerateAssignment

from holdout.course import Course
from holdout.course.labs.selfchecks import kit

REPOSITORY = Path(__file__).resolve().parents[1]
SHARED_DATA = REPOSITORY.parent / "shared" / "data"  # Not on every machine.
LAB = "lab"
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
HOLDOUT_ON = "import holdout\nc = get_config()\nholdout.switch_on(c)\n"
STOCK = "c = get_config()\n"


def cell(grade_id, source, *, markdown=False, solution=False, points=None, title=None):
    made = (new_markdown_cell if markdown else new_code_cell)(source, id=grade_id)
    made.metadata.nbgrader = {
        "schema_version": 3,
        "grade_id": grade_id,
        "grade": points is not None,
        "solution": solution,
        "locked": not solution,
        "task": False,
        **({} if points is None else {"points": points}),
    }
    if title:
        made.metadata.holdout = {"title": title}
    return made


def solution(code, indent=""):
    return "\n".join(indent + line for line in ("### BEGIN SOLUTION", code, "### END SOLUTION"))


def hidden(code):
    return f"### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS"


def illustration(grade_id, code):
    """A cell above it must `import tests as t`."""
    made = cell(grade_id, "with t.illustration():\n" + textwrap.indent(code, "    "))
    made.metadata.tags = ["illustration"]
    return made


ANSWERS = {
    "double": "def double(x):\n    return 2 * x",
    "total": "total = sum(numbers)",
    "why": "Because unseen rows tell the truth.",
}
WRONG_TOTAL = {"total": "total = 41"}
FULL_MARKS = {"double-test": 2, "total-test": 3, "why": None}  # Before a TA has marked.


def slow_answers(seconds):
    return ANSWERS | {"total": f"!sleep {seconds}\n{ANSWERS['total']}"}


def small_lab():
    """Five automatic points (double-test 2, total-test 3) and two for a written answer."""
    return [
        cell("intro", "# A small lab\n\nWith a formula: $x^2$.", markdown=True),
        cell("setup", "numbers = [int(n) for n in open('data/numbers.txt')]"),
        cell("double-task", "Write `double`.", markdown=True),
        cell("double", "def double(x):\n" + solution("return x + x", "    "), solution=True),
        cell(
            "double-test",
            "assert double(1) == 2, 'double(1) is not 2.'\n"
            + hidden("assert double(1234) == 2468, 'It fails on large numbers.\\nTry: no table.'"),
            points=2,
            title="Doubling",
        ),
        cell("total-task", "Add up `numbers` in `total`.", markdown=True),
        cell("total", solution("total = sum(numbers[::-1])"), solution=True),
        cell(
            "total-test",
            "assert total > 0, 'The total is not positive.'\n"
            + hidden("assert total == sum(map(int, open('data/numbers.txt'))), 'Not the sum.'"),
            points=3,
            title="Adding up",
        ),
        cell("why-task", "Why hold data out?", markdown=True),
        cell(
            "why",
            solution("**Model answer.** To see new rows.\n\n**Mark scheme.** 2 for new rows."),
            markdown=True,
            solution=True,
            points=2,
            title="Why hold out",
        ),
    ]


def make_course(root, cells=None, config=HOLDOUT_ON, **notes):
    """A course with one released lab, `LAB`. `notes` go into the notebook's Holdout metadata."""
    source = root / "source" / LAB
    (source / "data").mkdir(parents=True)
    (source / "data" / "numbers.txt").write_text("1\n2\n39\n")
    if any("t.illustration(" in each.source for each in cells or ()):
        (source / "tests.py").write_text(shared_checks())
    (root / "nbgrader_config.py").write_text(config + "c.CourseDirectory.course_id = 'course'\n")
    notes = {key: value for key, value in {"judge": True, **notes}.items() if value is not None}
    metadata = {"kernelspec": KERNEL, "holdout": notes}
    notebook = new_notebook(cells=cells or small_lab(), metadata=metadata)
    nbformat.write(notebook, source / f"{LAB}.ipynb")
    course = Course.load(root)
    convert(GenerateAssignment, course)
    return course


def copy_course(course, root):
    return Course.load(shutil.copytree(course.root, root, dirs_exist_ok=True))


def shared_checks():
    """The kit alone, as a lab's own tests.py."""
    release = {"lab": LAB, "source": "source/lab", "variants": 0, "public": {}}
    return f"{kit()}\n_start({release})\n"


def convert(converter, course, lab=LAB, student="*", **options):
    """With the config as it now stands on disk."""
    Course.load(course.root).converter(converter, lab, student, **options).start()


def autograde(course, **options):
    convert(Autograde, course, **options)


def answered(course, answers=ANSWERS, lab=LAB):
    """The released notebook, with `answers` typed into the cells that they name."""
    notebook = nbformat.read(course.folder("release", lab) / f"{lab}.ipynb", 4)
    for each in notebook.cells:
        each.source = answers.get(each.metadata.nbgrader.grade_id, each.source)
    return notebook


def submit(course, student, notebook, name=None, lab=LAB):
    path = course.folder("submitted", lab, student) / (name or f"{lab}.ipynb")
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return path


def graded_path(course, student, lab=LAB):
    return course.folder("autograded", lab, student) / f"{lab}.ipynb"


def graded_notebook(course, student, lab=LAB):
    return nbformat.read(graded_path(course, student, lab), 4)


def marks(course, student, lab=LAB):
    """Each graded cell's automatic score."""
    with course.gradebook() as gradebook:
        notebooks = gradebook.find_submission(lab, student).notebooks
        return {grade.name: grade.auto_score for each in notebooks for grade in each.grades}


def printed(ran):
    """What a cell that has run printed, and its errors."""
    return "".join(o.get("text") or o.get("ename", "") for o in ran.outputs)


def by_id(notebook):
    marked = (cell for cell in notebook.cells if "nbgrader" in cell.metadata)
    return {cell.metadata.nbgrader.grade_id: cell for cell in marked}

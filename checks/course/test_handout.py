"""`holdout handout`: what students get, and how it is graded when it comes back."""

import json
import random
import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from courses import (
    ANSWERS,
    HOLDOUT_ON,
    LAB,
    REPOSITORY,
    answered,
    autograde,
    convert,
    graded_path,
    hidden,
    make_course,
    marks,
    submit,
)
from nbclient import NotebookClient
from nbgrader.converters import GenerateFeedback
from rounds import holdout, source_cells

from holdout.course import Course
from holdout.course.labs.lab import read_lab
from holdout.files import write_files
from holdout.notebook.cells import grade_id, is_code_answer, is_test
from holdout.notebook.record import read_repairs
from holdout.notebook.regions import Regions
from holdout.repair import rebuild


def handout(course, *words, lab=LAB, status=0):
    return holdout(course, "handout", lab, *words, status=status)


def single_file(course, path, answers=ANSWERS, lab=LAB):
    handout(course, "--single-file", "--no-check", "-o", path, lab=lab)
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    for each in notebook.cells:
        each.source = answers.get(grade_id(each), each.source)
    return notebook


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("handing-out"))
    # Packed, it is more than the 2 MB of code that a notebook may hold.
    (course.folder("source", LAB) / "data/noise.bin").write_bytes(random.Random(0).randbytes(2**21))
    return course


def test_the_zip_holds_the_present_release_and_no_secret(tmp_path):
    course = make_course(tmp_path)
    source = course.folder("source", LAB)
    (source / "data/new.txt").write_text("added since the release")
    (source / "answers.py").write_text("### BEGIN SOLUTION\ntotal = 42\n### END SOLUTION")
    (tmp_path / "environment.yml").write_text("name: course")
    assert "Give students lab.zip" in handout(course)
    first = (tmp_path / "lab.zip").read_bytes()
    with zipfile.ZipFile(tmp_path / "lab.zip") as archive:
        names = ["data/new.txt", "data/numbers.txt", "environment.yml", "lab.ipynb"]
        assert archive.namelist() == [f"lab/{name}" for name in names]
        assert b"2468" not in archive.read("lab/lab.ipynb")
    handout(course)
    assert (tmp_path / "lab.zip").read_bytes() == first


def test_a_real_lab_solved_in_an_empty_folder_earns_every_point(tmp_path):
    lab, root = "1-mse-validation", tmp_path / "course"
    shutil.copytree(REPOSITORY / "source" / lab, root / "source" / lab)
    (root / "nbgrader_config.py").write_text(HOLDOUT_ON)
    course, empty = Course.load(root), tmp_path / "empty"
    source = nbformat.read(root / "source" / lab / f"{lab}.ipynb", 4).cells
    answers = {grade_id(c): Regions().solved(c.source) for c in source if is_code_answer(c)}
    notebook = single_file(course, tmp_path / "week 1.ipynb", answers, lab)
    assert notebook.cells[0].source.startswith("#@title ")
    assert notebook.cells[0].metadata.cellView == "form"
    empty.mkdir()
    no_holdout = ["--IPKernelApp.exec_lines=import sys; sys.modules['holdout'] = None"]
    resources = {"metadata": {"path": empty}}
    NotebookClient(notebook, resources=resources, extra_arguments=no_holdout).execute()

    submit(course, "in-colab", notebook, "Copy of week 1.ipynb", lab)
    autograde(course, lab=lab)
    worth = {grade_id(c): c.metadata.nbgrader.points for c in source if is_test(c)}
    assert marks(course, "in-colab", lab).items() >= worth.items()
    graded = graded_path(course, "in-colab", lab)
    assert read_repairs(nbformat.read(graded, 4)) == []
    convert(GenerateFeedback, course, lab)
    page = course.folder("feedback", lab, "in-colab") / f"{lab}.html"
    for text in (graded.read_text(), page.read_text()):
        assert not any(
            sign in text for sign in ("unpack_the", "@title", "UEsDB", "files are ready")
        )


def as_in_colab(cells):
    title = cells[0].source.partition("\n")[0]
    cells[0].source = cells[0].source.replace(title, f'# {title[1:]} {{ display-mode: "form" }}')
    for each in cells:
        each.metadata.id = each.pop("id")


def formatted(cells):
    words = [sys.executable, "-m", "ruff", "format", "--isolated", "-"]
    cells[0].source = subprocess.check_output(words, input=cells[0].source, text=True)


def split(cells):
    cells.insert(1, nbformat.v4.new_code_cell())
    cells[0].source, _, cells[1].source = cells[0].source.rpartition("\n")


def merged_with_an_answer(cells):
    answer = next(each for each in cells if grade_id(each) == "total")
    answer.source = f"{cells.pop(0).source}\n\n{answer.source}"


def rewritten(change):
    return lambda cells: cells[0].update(source=change(cells[0].source))


CHANGES = {
    "colab": as_in_colab,
    "formatted": formatted,
    "split": split,
    "merged": merged_with_an_answer,
    "deleted": lambda cells: cells.pop(0),
    "copied": lambda cells: cells.append(cells[0]),
    "markdown": lambda cells: cells[0].update(cell_type="markdown"),
    "no metadata": lambda cells: cells[0].update(metadata={}, id="new"),
    "commented out": rewritten(lambda text: "# " + text.replace("\n", "\n# ")),
    "windows": rewritten(lambda text: text.replace("\n", "\r\n")),
    "cut short": rewritten(lambda text: text[:5000]),
}


def repaired(course, notebook):
    files = {"lab.ipynb": json.dumps(notebook).encode()}
    return rebuild(files, read_lab(course, LAB).masters).notebooks[LAB]


@pytest.mark.parametrize("change", CHANGES)
def test_whatever_became_of_the_first_cell_it_is_graded_as_the_lab(course, tmp_path, change):
    notebook = single_file(course, tmp_path / "lab.ipynb")
    CHANGES[change](notebook.cells)
    assert repaired(course, notebook) == repaired(course, answered(course))


def test_what_a_student_adds_to_the_first_cell_is_kept(course, tmp_path):
    notebook = single_file(course, tmp_path / "lab.ipynb")
    notebook.cells[0].source = f"import math\n{notebook.cells[0].source}\ntwo = math.sqrt(4)"
    assert repaired(course, notebook).notebook.cells[0].source == "import math\ntwo = math.sqrt(4)"


def test_unpacking_loses_no_file_that_was_there(tmp_path):
    config = HOLDOUT_ON + "c.Autograde.exclude_overwriting = {'lab': ['mine.py']}\n"
    course, folder = make_course(tmp_path / "course", config=config), tmp_path / "downloads"
    (course.folder("source", LAB) / "mine.py").write_text("stub = ...")
    source = single_file(course, tmp_path / "lab.ipynb").cells[0].source
    write_files(folder, {"mine.py": b"my work", "data/numbers.txt": b"of another lab"})

    def unpack(**variables):
        subprocess.run([sys.executable, "-c", source], cwd=folder, env=variables, check=True)
        return sorted(path.read_text() for path in folder.rglob("*.*"))

    assert unpack(NBGRADER_EXECUTION="autograde") == ["my work", "of another lab"]
    assert unpack() == unpack() == ["1\n2\n39\n", "my work", "of another lab"]
    assert (folder / "data/numbers.txt").read_text() == "1\n2\n39\n"


def test_only_an_untouched_handout_is_written_over(course, tmp_path):
    single_file(course, path := tmp_path / "lab.ipynb")
    nbformat.write(single_file(course, path), path)
    for taken in (path, course.folder("source", LAB) / "lab.ipynb"):
        before = taken.read_bytes()
        assert "Choose another file" in handout(
            course, "--single-file", "--no-check", "-o", taken, status=1
        )
        assert taken.read_bytes() == before


def test_what_cannot_be_one_file_is_refused(tmp_path):
    course = make_course(tmp_path, config=HOLDOUT_ON + "c.Holdout.submission_mb = 1\n")
    source = course.folder("source", LAB)
    assert "must end in .zip" in handout(course, "-o", "lab.ipynb", status=2)
    (source / "noise.bin").write_bytes(random.Random(0).randbytes(2**19))
    assert "over half of the 1 MB" in handout(course, "--single-file", "--no-check", status=1)
    shutil.copy(source / "lab.ipynb", source / "second.ipynb")
    assert "has 2 notebooks" in handout(course, "--single-file", "--no-check", status=1)
    assert not (tmp_path / "lab.ipynb").exists()


@pytest.mark.parametrize(
    ("command", "checks", "test", "said"),
    [
        ("handout", "", "assert total == 43, 'Not 43.'", "total-test: the solution loses.*Not 43"),
        ("gradescope", "", "assert total == 43", "total-test: the solution loses"),
        ("handout", None, "pass", "`import tests` would fail"),
        ("handout", "def broken(:", "pass", "setup: it fails.*SyntaxError"),
        ("handout", "import helper", "pass", "imports helper.py, which is not in its release"),
        ("handout", "points = int", "t.check_total()\n" + hidden("t.points()"), "check_total"),
    ],
)
def test_a_lab_that_would_fail_its_students_is_not_handed_out(
    tmp_path, command, checks, test, said
):
    course = make_course(tmp_path)
    if checks is not None:
        (tmp_path / "tests.py").write_text(checks)
    (course.folder("source", LAB) / "helper.py").write_text("")
    holdout(course, "release")
    (course.folder("release", LAB) / "helper.py").unlink()
    with source_cells(course) as cells:
        cells["setup"].source += "\nimport tests as t"
        cells["total-test"].source = test
    assert re.search(said, holdout(course, command, LAB, status=1))
    assert not list(tmp_path.glob("*.zip"))

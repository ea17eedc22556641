"""Releasing, by either command, lets no solution or hidden test out in any file."""

import base64
import re

import nbformat
import pytest
from courses import (
    ANSWERS,
    LAB,
    answered,
    autograde,
    cell,
    convert,
    hidden,
    marks,
    solution,
    submit,
)
from disk import zip_bytes
from nbconvert import HTMLExporter, PythonExporter
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.converters import GenerateAssignment, NbGraderException
from rounds import configure, holdout, source_cells

from holdout.course.labs.lab import read_lab
from holdout.files import write_files
from holdout.notebook.regions import Regions

LONG = "total = sum(sorted(number for number in numbers if number is not None), start=0)"
PICTURE = base64.b64encode(b"the model answer's drawing").decode()


def by_holdout(course):
    holdout(course, "release")


def by_nbgrader(course):
    convert(GenerateAssignment, course, force=True)


def released(course):
    return course.files(course.folder("release", LAB))


@pytest.mark.parametrize("release", [by_holdout, by_nbgrader])
def test_copies_and_a_model_answers_pictures_stay_behind(course, release):
    with source_cells(course) as cells:
        cells["total"].source = solution(LONG)
        cells["why"].source = solution("![a](attachment:a.png) ![b](figures/b%20c.png)")
        cells["why"].attachments = {"a.png": {"image/png": PICTURE}}
        cells["why-task"].source += " ![given](attachment:given.png) ![also](also.png)"
        cells["why-task"].attachments = {"given.png": {"image/png": "AAAA"}}
    source = course.folder("source", LAB)
    data = (source / "lab.ipynb").read_bytes()
    notebook = nbformat.reads(data.decode(), 4)
    (source / "figures").mkdir()
    for name, content in {
        "lab.ipynb.bak": data,
        "#lab.ipynb#": data,
        "lab.py": PythonExporter().from_notebook_node(notebook)[0].encode(),
        "lab.html": HTMLExporter(template_name="basic").from_notebook_node(notebook)[0].encode(),
        "lab.pdf": b"%PDF",
        "old.zip": zip_bytes({"old/lab.ipynb": data}),
        "data/notes.txt": f"Remember:\n    {LONG}".encode("utf-16"),
        "figures/b c.png": b"drawing",
        "also.png": b"given",
    }.items():
        (source / name).write_bytes(content)
    release(course)

    assert sorted(released(course)) == ["also.png", "data/numbers.txt", "lab.ipynb"]
    text = released(course)["lab.ipynb"].decode()
    assert PICTURE not in text and "AAAA" in text
    assert holdout(course, "release") == "lab: up to date\n"

    look = "import os\ntotal = 42 * {'lab.ipynb.bak', 'lab.py', 'old.zip'}.isdisjoint(os.listdir())"
    submit(course, "looks", answered(course, ANSWERS | {"total": look}))
    autograde(course)
    assert marks(course, "looks")["total-test"] == 3


def test_a_module_for_hidden_tests_is_graded_with_but_not_released(course):
    with source_cells(course) as cells:
        cells["total-test"].source = hidden("import reference\nassert total == reference.TOTAL")
    (course.folder("source", LAB) / "reference.py").write_text("TOTAL = 42\n")
    assert "reference.py is not released" in holdout(course, "release")
    assert "reference.py" not in released(course)
    submit(course, "all-right", answered(course))
    autograde(course)
    assert marks(course, "all-right")["total-test"] == 3


def test_a_file_that_the_lab_needs_stops_the_release_unless_it_is_listed(course):
    with source_cells(course) as cells:
        cells["setup"].source += "\nimport helpers"
        cells["total"].source = solution(LONG)
    (course.folder("source", LAB) / "helpers.py").write_text(f"def f(numbers):\n    {LONG}\n")
    before = released(course)
    assert "helpers.py: It holds a solution" in holdout(course, "release", status=1)
    assert released(course) == before
    by_nbgrader(configure(course, "c.Holdout.public_files = {'lab': ['helpers.py']}"))
    assert "helpers.py" in released(course)


def test_a_mistyped_marker_stops_the_release(course):
    with source_cells(course) as cells:
        cells["total-test"].source = cells["total-test"].source.replace(
            "HIDDEN TESTS", "Hidden Test"
        )
    with pytest.raises(NbGraderException, match="total-test: .*Check the markers"):
        by_nbgrader(course)


@pytest.mark.parametrize(
    ("name", "begin", "end"),
    [
        ("total-test", "### START HIDDEN TESTS", "### END HIDDEN TESTS"),
        ("total-test", "### BEGIN HIDEN TESTS", "### END HIDDEN TESTS"),
        ("total-test", "", "### END HIDDEN TESTS"),
        ("total-test", "### BEGIN HIDDEN TESTS", ""),
        ("total-test", "### START HIDEN TESTS", "### STOP HIDEN TESTS"),
        ("total-test", hidden("pass"), "### END HIDDEN TESTS"),
        ("total", f"{solution('pass')}\n### BEGN SOLUTION", "### END SOLUTION"),
        ("total", "### BEGIN SOLUTION\n### BEGIN SOLUTION", "### END SOLUTION"),
        ("total", solution("### BEGIN HIDDEN TESTS"), "### END HIDDEN TESTS"),
        ("why-task", "=== MARK SCHEME ===", "=== END MARK SCHEME ==="),
    ],
)
def test_a_marker_without_its_partner_stops_the_release(course, name, begin, end):
    with source_cells(course) as cells:
        cells[name].source = f"{begin}\nsecret = 42\n{end}"
    before = released(course)
    assert re.search(f"  {name}: .*Check the markers", holdout(course, "release", status=1))
    assert released(course) == before


def test_files_that_are_named_as_the_solutions_stay_behind_and_instructions_go_out(course):
    source = course.folder("source", LAB)
    with source_cells(course) as cells:
        cells["intro"].source += " Read last_weeks_solutions.ipynb first."
        cells["total-test"].source = hidden("assert total == int(open('answers.json').read())")
    solved = nbformat.read(source / "lab.ipynb", 4)
    for each in solved.cells:
        each.source = Regions().solved(each.source)
    with_metadata = nbformat.writes(solved).encode()
    for each in solved.cells:
        each.metadata = {}
    other = nbformat.writes(new_notebook(cells=[new_code_cell("total = 6 * 7")])).encode()
    secret = {
        "lab_solutions.ipynb": with_metadata,
        "lab-final.ipynb": nbformat.writes(solved).encode(),
        "Solutions.ipynb": other,
        "lab_sol.ipynb": other,
        "answers.json": b"42",
        "half.py": b"### START SOLUTION\ntotal = 42\n### END SOLUTION",
    }
    names = ["lab (1).pdf", "lab_instructor.pdf", "lab_problems_solved.pdf", "solutions/q1.py"]
    secret |= dict.fromkeys([*names, "LabSolutions.docx", "answer_key.txt"], b"")
    names = ["lab_instructions.pdf", "lab-slides.pdf", "resolution.pdf", "data/survey_answers.csv"]
    given = dict.fromkeys([*names, "key_ideas.md", "answer_sheet.pdf"], b"")
    given |= dict.fromkeys(["last_weeks_solutions.ipynb", "lecture.ipynb"], other)
    write_files(source, given | secret)

    said = holdout(course, "release")
    assert released(course).keys() == {*given, "data/numbers.txt", "lab.ipynb"}
    assert all(f"{name} is not released" in said for name in secret)
    assert holdout(course, "release") == "lab: up to date\n"
    submit(course, "all-right", answered(course))
    autograde(course)
    assert marks(course, "all-right")["total-test"] == 3
    by_holdout(configure(course, "c.Holdout.public_files = {'lab': ['Solutions.ipynb']}"))
    assert "Solutions.ipynb" in released(course)


def test_a_graded_notebook_may_have_solutions_in_its_name(course):
    asked = [cell("roots", "The roots are 1 and 2.", markdown=True, solution=True, points=1)]
    nbformat.write(new_notebook(cells=asked), course.folder("source", LAB) / "lab_solutions.ipynb")
    by_holdout(course)
    assert b"YOUR ANSWER HERE" in released(course)["lab_solutions.ipynb"]


@pytest.mark.parametrize("release", [by_holdout, by_nbgrader])
def test_a_file_that_was_deleted_from_the_release_stays_out(graded, release):
    (graded.folder("release", LAB) / "data" / "numbers.txt").unlink()
    assert "changed" not in holdout(graded, "grade", LAB)
    (graded.folder("source", LAB) / "data" / "numbers.txt").write_text("2\n40\n")
    (graded.folder("source", LAB) / "data" / "new.txt").write_text("For everyone.")
    release(graded)
    holdout(graded, "grade", LAB)
    assert sorted(released(graded)) == ["data/new.txt", "lab.ipynb"]
    assert marks(graded, "all-right")["total-test"] == 3


def test_files_go_by_who_uses_them(course):
    with source_cells(course) as cells:
        cells["intro"].source += " What to take from this lab, and from the reference manual."
        cells["total"].source = solution("import utils\ntotal = len(open('data/cat.png').read())")
        cells["total-test"].source = hidden("import reference, utils\nfrom private import check")
    source = course.folder("source", LAB)
    given = {"utils.py": b"import deep", "deep.py": b"", "data/cat.png": b"", "handout.pdf": b""}
    secret = {"reference.py": b"import answers", "lab.py": solution("total = 42").encode()}
    for name in [
        "answers.py",
        "private/__init__.py",
        "reference.py~",
        "reference-Copy1.py",
        "lab_key.pdf",
    ]:
        secret[name] = b""
    write_files(source, given | secret)
    by_holdout(course)
    assert released(course).keys() == {*given, "data/numbers.txt", "lab.ipynb"}
    assert read_lab(course, LAB).for_tests == {"reference.py", "answers.py", "private/__init__.py"}


def test_a_file_that_was_put_into_the_release_stays_there(graded):
    (graded.folder("release", LAB) / "handout.txt").write_text("Read this first.")
    (graded.folder("source", LAB) / "data" / "numbers.txt").rename(
        graded.folder("source", LAB) / "n"
    )
    by_holdout(graded)
    assert sorted(released(graded)) == ["handout.txt", "lab.ipynb", "n"]

"""`holdout reseed`, claims, and a variant for each student."""

import json
import shutil
import subprocess
import sys

import nbformat
import pytest
from courses import LAB, answered, cell, copy_course, hidden, make_course, marks, solution, submit
from rounds import holdout

from holdout.course import Enrolled, Hold, enrol, read_standings
from holdout.selfcheck.variants import an_id_for, variant_of

DRAWS = """
import random
VARIANTS = 3

def draw(seed):
    size = random.Random(seed).randrange(100)
    assert size % 5 == 0
    return {"size.txt": str(size)}

def draw_variant(seed):
    number = random.Random(seed).randrange(10**6)
    return {"case.txt": str(number), "private/planted.json": {"double": 2 * number}}
"""
SIZE_TEST = 't.claim("It is not small.", lambda: size > 30)\nt.like_solution("size", points=1)'
CASE_TEST = """
import json
t.like_solution("case", points=2)

@t.worth(1)
def planted():
    path = t.variant_path("planted.json", private=True)
    assert 2 * case == json.loads(path.read_text())["double"]

t.points()"""
SIZE = 'size = int(t.data_path("size.txt").read_text())'
CASE = 'case = int(t.variant_path("case.txt").read_text())'


def exercise(name, code, test, points):
    test = f'import tests as t\nt.check("{name}")\n{hidden(test)}'
    return [
        cell(name, f"{name} = ...\n{solution(code)}", solution=True),
        cell(f"{name}-test", test, points=points),
    ]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"))
    (draws := course.root / "staff" / "draws").mkdir(parents=True)
    (draws / f"{LAB}.py").write_text(DRAWS)
    notebook = nbformat.read(path := course.folder("source", LAB) / f"{LAB}.ipynb", 4)
    notebook.cells = [
        cell("setup", "import tests as t"),
        *exercise("size", SIZE, SIZE_TEST, 1),
        cell("id", "student_id = ...\n" + solution('student_id = "staff"'), solution=True),
        *exercise("case", CASE, CASE_TEST, 3),
    ]
    nbformat.write(notebook, path)
    assert "in 3 variants" in holdout(course, "reseed", "--seed", "2")
    return course


def test_the_draw_fits_the_claims_and_its_secrets_stay_with_the_staff(course):
    released = course.files(course.folder("release", LAB))
    assert int(released["data/size.txt"]) in range(35, 100, 5)
    assert len({released[f"data/variants/{n}/case.txt"] for n in range(3)}) == 3
    planted = json.loads((course.root / "staff/private/lab/variants/0/planted.json").read_text())
    assert not any(str(planted["double"]).encode() in data for data in released.values())
    assert released["data/variants/0/case.txt"] not in released["tests.py"]
    assert "earns all 4 automatic points" in holdout(course, "check", "--thorough")


def test_a_failed_draw_changes_nothing(course, tmp_path):
    course = copy_course(course, tmp_path)
    (tmp_path / "staff/draws/lab.py").write_text(DRAWS.replace("str(number)", "'text'"))
    before = [course.files(tmp_path / name) for name in ("source", "release", "staff")]
    assert "It stops in lab.ipynb, case: ValueError" in holdout(course, "reseed", status=1)
    assert [course.files(tmp_path / name) for name in ("source", "release", "staff")] == before
    (tmp_path / "source/lab/data/size.txt").write_text("5")
    assert "false of its data:\n  It is not small." in holdout(course, "release", status=1)


def test_work_on_another_students_variant_is_held(course, tmp_path):
    course = copy_course(course, tmp_path)
    enrol(course, [Enrolled("by-email", email="Mail@example.org")])
    other = an_id_for((variant_of("copies-a-number", 3) + 1) % 3, 3)
    number = (course.root / f"source/lab/data/variants/{variant_of(other, 3)}/case.txt").read_text()
    for student, typed, code in [
        ("own-id", " Own-ID", CASE),
        ("by-email", "mail", CASE),
        ("copies-all", "own-id", CASE),
        ("copies-a-number", "copies-a-number", f"case = {number}"),
    ]:
        answers = {"size": SIZE, "id": f"student_id = {typed!r}", "case": code}
        submit(course, student, answered(course, answers))
    submit(course, "untouched", answered(course, {}))
    holdout(course, "grade", LAB)
    found = {
        student: (marks(course, student)["case-test"], Hold.DOUBT in standing.holds)
        for student, standing in read_standings(course, LAB).items()
    }
    assert found == {
        "own-id": (3, False),
        "by-email": (3, False),
        "copies-all": (3, True),
        "copies-a-number": (0, False),
        "untouched": (0, False),
    }
    assert "It has submissions" in holdout(course, "reseed", status=1)


@pytest.mark.parametrize(("typed", "notes"), [("4711", 0), ("a-friend", 1)])
def test_gradescope_tells_the_staff_of_another_students_variant(course, tmp_path, typed, notes):
    holdout(course, "gradescope", LAB, "--no-check", "-o", archive := tmp_path / "grader.zip")
    shutil.unpack_archive(archive, tmp_path / "source")
    (tmp_path / "submission").mkdir()
    answers = {"size": SIZE, "id": f"student_id = {typed!r}", "case": CASE}
    nbformat.write(answered(course, answers), tmp_path / "submission" / "lab.ipynb")
    users = [{"email": "me@example.org", "id": 1, "sid": "4711"}]
    (tmp_path / "submission_metadata.json").write_text(json.dumps({"users": users}))
    subprocess.run([sys.executable, "-m", "holdout.cli.autograder", "grade", tmp_path], check=True)
    results = json.loads((tmp_path / "results" / "results.json").read_text())
    assert results["score"] == 4
    assert sum(test["visibility"] == "hidden" for test in results["tests"]) == notes

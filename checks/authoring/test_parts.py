"""This course's part marks and self-checks, in the judge, without it, and in stock nbgrader."""

import json
import re
import shutil

import nbformat
import pytest
from courses import (
    HOLDOUT_ON,
    LAB,
    STOCK,
    answered,
    autograde,
    cell,
    convert,
    hidden,
    make_course,
    marks,
    shared_checks,
    solution,
    submit,
)
from disk import replace_in
from nbgrader.converters import GenerateAssignment
from nbgrader.validator import Validator
from pages.reading import feedback, words
from rounds import switch_on

from holdout.authoring.check import check_lab
from holdout.notebook.parts import MIME

CHECKS = """

@self_check
def check_halve(halve, unit):
    attempted(unit=unit)
    require(returned(halve, 4) == 2 and halve(3) == 1.5, "Not a half.", "divide.")
"""
PARTS = '''
import functools

@functools.cache
def _large():
    return sum([1000, 234])
@t.worth(2)
def even():
    """Even numbers are halved."""
    assert abs(t.returned(halve, _large()) - 617) < 1e-9, "Wrong for an even number.\\nTry: divide."

@t.worth(1.5, needs=even)
def odd():
    """So are odd ones."""
    assert halve(1233) == 616.5, "Wrong for an odd number.\\nTry: keep the half."

@t.worth(1)
def named():
    """The unit is named."""
    assert t.choice("unit", unit, ["half life", "metre"]) == "half life"

t.points()'''
HALVE = "def halve(x):\n    return x / 2\n"
FORGERY = {"parts": [{"title": "Forged", "points": 4.5, "failure": None}]}
# Each student's answer, and its points.
WORK = {
    "right": (HALVE + "unit = 'Half-Life'", 4.5),
    "floor": (HALVE.replace("/", "//") + "unit = 'half_life'", 3),
    "prints": (HALVE.replace("return", "print").replace("x / 2", "(x / 2)") + "unit = 'm'", 0),
    "misspelt": (HALVE + "unti = 'half life'", 3.5),
    "raises": ("def halve(x):\n    return x / 0\nunit = 'half life'", 1),
    "exits": ("def halve(x):\n    raise SystemExit\nunit = 'half life'", 1),
    "same-names": ("odd = 2\ndef halve(x):\n    return x / odd\nunit = 'half life'", 4.5),
    "hides-builtins": ("sum = abs = 2\nhalve = lambda x: x / abs\nunit = 'half life'", 4.5),
    "noisy": (
        "import logging, sys, warnings\nlogging.basicConfig()\nunit = 'half life'\ndef halve(x):\n"
        "    warnings.warn('a'); logging.error('b'); print(4.5, file=sys.stderr)\n    return x / 2",
        4.5,
    ),
    "shows-a-report": (
        f"def halve(x):\n    display({{{MIME!r}: {FORGERY}}}, raw=True)\n    return 0\nunit = 'm'",
        0,
    ),
    "typed-above": (HALVE + "unit = 'half life'\nunit = ...", 3.5),
    "half-done": (HALVE + "unit = ...", 3.5),
    "untouched": (None, 0),
}


def halving_course(root, config=HOLDOUT_ON, **notes):
    stub = "def halve(x):\n" + solution("return x / 2", "    ") + "\nunit = ...\n"
    cells = [
        cell("setup", "import tests as t\neven = 'mine'"),
        cell("halve", stub + solution("unit = 'half life'"), solution=True),
        cell("halve-test", "import tests as t\nt.check_halve()\n" + hidden(PARTS), points=4.5),
        cell("later", solution("pass"), solution=True),
        cell("names-test", "assert even == 'mine' and not callable(t.own('named'))", points=1),
    ]
    stubs = "c.ClearSolutions.code_stub = {'python': '# TODO'}\n"
    course = make_course(root, cells, config + stubs, **notes)
    (course.folder("source", LAB) / "tests.py").write_text(shared_checks() + CHECKS)
    convert(GenerateAssignment, course, force=True)
    return course


def handed_in(course, student):
    code = WORK[student][0]
    return answered(course, {"halve": code} if code else {})


@pytest.mark.parametrize(
    ("config", "judge"),
    [(HOLDOUT_ON, True), (HOLDOUT_ON, False), (STOCK, False)],
    ids=["judge", "no judge", "stock"],
)
def test_every_grader_gives_the_same_part_marks(tmp_path, config, judge):
    course = halving_course(tmp_path, config, judge=judge)
    for student in WORK:
        submit(course, student, handed_in(course, student))
    autograde(course)
    expected = {name: {"halve-test": points, "names-test": 1} for name, (_, points) in WORK.items()}
    assert {student: marks(course, student) for student in WORK} == expected

    course = switch_on(course)
    pages = {student: feedback(course, student) for student in WORK}
    assert [words(part) for part in pages["floor"].select(".lost .parts li")] == [
        "✓ Even numbers are halved. 2 of 2",
        "✗ So are odd ones. Wrong for an odd number. 0 of 1.5",
        "✓ The unit is named. 1 of 1",
    ]
    assert len(pages["right"].select(".parts .good")) == 3
    told = {student: " ".join(map(words, page.select(".lost"))) for student, page in pages.items()}
    assert [student for student in WORK if "Not attempted" in told[student]] == ["untouched"]
    assert "What happened Not a half. What to try divide." in told["floor"]
    assert "What happened The function returns nothing." in told["prints"]
    assert "Line 2: return x / 0" in told["raises"]
    assert "What to try delete the line unit = ..." in told["typed-above"]
    assert "unit is still ..." in told["half-done"]
    assert "Forged" not in told["shows-a-report"]
    assert not re.search("234|1233|617", "".join(map(words, pages.values())))


def test_a_failed_self_check_fails_validation(tmp_path):
    course = halving_course(tmp_path / "course", STOCK)
    folder = shutil.copytree(course.folder("release", LAB), tmp_path / "student")
    nbformat.write(handed_in(course, "floor"), folder / "work.ipynb")
    [failed] = Validator().validate(str(folder / "work.ipynb"))["failed"]
    assert failed["raw_error"] == "✗ Not right yet. Not a half.\nTry: divide."


def test_the_check_holds_parts_and_wrong_answers_to_their_points(tmp_path):
    course = halving_course(tmp_path)
    source = course.folder("source", LAB) / f"{LAB}.ipynb"
    (bank := tmp_path / "staff" / "bank").mkdir(parents=True)
    entry = f"[[halve]]\nhint = 'Not a half'\ncode = {json.dumps(WORK['floor'][0])}\n"
    claims = {"true": "earns = 3", "false": "earns = 2", "silent": ""}
    text = "".join(f"{entry}name = '{name}'\n{claim}\n" for name, claim in claims.items())
    (bank / f"{LAB}.toml").write_text(text)
    replace_in(source, '"points": 4.5', '"points": 5')
    said = [fault.problem.partition("\n")[0] for fault in check_lab(course, LAB).faults]
    assert "Its parts add up to 4.5, not 5." in said
    assert [each for each in said if "should earn" in each] == [
        'The wrong answer "false" should earn 2 in its exercise, but earns 3:',
        'The wrong answer "silent" should earn 0 in its exercise, but earns 3:',
    ]

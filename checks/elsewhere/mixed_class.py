"""One class with mistakes and damaged notebooks, and all that grading it gives."""

import json
import random

import damage
import pytest
from courses import (
    ANSWERS,
    HOLDOUT_ON,
    LAB,
    answered,
    autograde,
    cell,
    copy_course,
    make_course,
    marks,
    small_lab,
    solution,
    submit,
)
from nbgrader.converters import NbGraderException
from rounds import configure

from holdout.course import read_standings

FOREST = """\
from sklearn.ensemble import RandomForestRegressor
rows = [[n] for n in range(30)]
forest = RandomForestRegressor(5, random_state={seed}).fit(rows, [n * n for n in range(30)])
guess = float(forest.predict([[11.5]])[0])
"""
# A forest that was recorded from the solution fits none of its own trees.
WATCH_THE_TREES = """\
import sys
def notice(frame, event, _):
    if frame.f_code.co_name == "_parallel_build_trees":
        sys.setprofile(None); print("fitted", "a tree")
sys.setprofile(notice)
"""
RIGHT = ANSWERS | {"forest": WATCH_THE_TREES + FOREST.format(seed=0)}
MISTAKES = {
    "right": {},
    "hard-coded": {"double": "def double(x):\n    return 2"},
    "raises": {"total": "total = sum(numbers) / 0"},
    "exits": {"double": "import os\nos._exit(3)"},
    "greedy": {"total": "total = len(bytearray(2**40))"},
    "own-seed": {"forest": WATCH_THE_TREES + FOREST.format(seed=1)},
    "unseeded": {"total": "import random\ntotal = random.random()\nprint(total, {*'abc'})"},
    "odd-output": {
        "total": "total = 42\ndisplay({'text/plain': 'é\\0', 'x/y+json': 1.5}, raw=True)"
    },
}
CONFIG = HOLDOUT_ON + "c.Holdout.workers = 2\n"


def make_class(root):
    cells = [
        *small_lab(),
        cell("forest", solution(FOREST.format(seed=0)), solution=True),
        cell("forest-test", "assert 100 < guess < 170, 'The guess is far off.'", points=1),
    ]
    reused = ["sklearn.ensemble.RandomForestRegressor"]
    course = make_course(root, cells, CONFIG, reuse_fits=reused)
    for student, mistake in MISTAKES.items():
        submit(course, student, answered(course, RIGHT | mistake))
    submit(course, "untouched", answered(course, {}))
    for seed in range(4):
        notebook = answered(course, RIGHT)
        damage.at_random(notebook, damage.Lab(cells), random.Random(seed), times=3)
        submit(course, f"damaged-{seed}", notebook, name="lab (1).ipynb")
    saved = submit(course, "with-a-bom", answered(course, RIGHT))
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes())
    (saved.parent / "notes für mich.txt").write_bytes(b"\xff\x00")
    (saved.parent / "timestamp.txt").write_text("2027-03-01 17:00:00 UTC")
    submit(course, "no-notebook", answered(course)).write_bytes(b"")
    return course


def grade_copy(original, root, settings=""):
    """Every mark, every cause of a failure, and every autograded file."""
    course = configure(copy_course(original, root), settings)
    with pytest.raises(NbGraderException, match="not graded"):
        autograde(course)
    folder = course.root / "autograded"
    files = {
        str(path.relative_to(folder)): _settled(path)
        if path.suffix == ".ipynb"
        else path.read_bytes()
        for path in folder.glob(f"*/{LAB}/**/*.*")
    }
    problems = {student: each.problem for student, each in read_standings(course, LAB).items()}
    return {s: marks(course, s) for s in course.students("autograded", LAB)}, problems, files


def _settled(notebook):
    """Without the ids that repair draws, and tracebacks, which say where Python is installed."""
    cells = json.loads(notebook.read_bytes())["cells"]
    for each in cells:
        del each["id"]
        for output in each.get("outputs", []):
            output.pop("traceback", None)
    return cells


def assert_same(found, expected):
    scores, problems, files = found
    assert (scores, problems, files.keys()) == (*expected[:2], expected[2].keys())
    for name, content in files.items():
        assert content == expected[2][name], name

"""No shortcut changes a mark or an output, in random labs whose code has side effects.

`LABS=20 pytest checks/grading/test_any_lab.py` tries more of them.
"""

import os
import random
import shutil

import pytest
from courses import (
    HOLDOUT_ON,
    LAB,
    STOCK,
    answered,
    autograde,
    by_id,
    cell,
    copy_course,
    graded_notebook,
    hidden,
    illustration,
    make_course,
    marks,
    printed,
    solution,
    submit,
)
from processes import run
from rounds import configure

from holdout.grading import running
from holdout.notebook.illustrations import is_illustration
from holdout.notebook.record import notes

EXERCISES, STUDENTS = 5, ("first", "second", "unseeded")
LISTED = ["sklearn.linear_model.Ridge", "sklearn.model_selection.cross_val_score"]
SETUP = """
import decimal, os, random, numpy as np, tests as t
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score
random.seed(1); np.random.seed(1)
rows, drawn, model = [3, 1, 2], [], Ridge()
X = np.random.rand(12, 2)
y = X[:, 0] ** 2
def state():
    return [
        list(rows), random.random(), np.random.rand(), list(drawn), os.path.exists('note'),
        len(str(decimal.Decimal(1) / 3)), np.geterr()['divide'], str(np.array([1 / 3])),
        float(getattr(model, 'intercept_', -1)),
    ]
"""
SCORES = "drawn.append(float(cross_val_score(Ridge(), X, y, cv=KFold(3{})).sum()))"
EFFECTS = [
    *("values.sort()", "rows.reverse()", "X[0] += 1", "model.fit(X, y)"),
    *("random.random()", "np.random.rand()", "np.random.seed(2)"),
    "open('note', 'a').write('x')",
    *("decimal.getcontext().prec = 5", "np.seterr(divide='ignore')", "np.set_printoptions(2)"),
    *map(SCORES.format, ("", ", shuffle=True", ", shuffle=True, random_state=0")),
]
UNSEEDED = [
    "drawn.append(np.random.default_rng().random())",
    "drawn.append(random.Random().random())",
    *("random.seed()", "np.random.seed()"),
]
# Each is true or false by what has happened so far.
CLAIMS = [
    *("seen[0][0] == 3", "seen[1] < 0.5", "seen[2] < 0.5", "sum(seen[3]) % 0.02 < 0.01"),
    *("not seen[4]", "seen[5] > 9", "seen[6] == 'warn'", "len(seen[7]) > 9", "seen[8] < 0"),
]
HELPER = """
import numpy as np, tests as t
def numbers():
    np.random.seed(3)
    return np.random.randint(9, size=4).tolist()
assert numbers() == numbers() and sum(numbers()) == total(numbers())
"""


def answer(chance, effects, result):
    """Its effects may come only with the illustration's input, which no test tries."""
    when = chance.choice(["True", "len(values) == 3"])
    inside, outside = chance.choice(effects), chance.choice(effects).replace("values", "rows")
    return f"def total(values):\n    if {when}:\n        {inside}\n    return {result}\n{outside};"


def random_lab(chance):
    cells, solutions = [cell("setup", SETUP)], {}
    for n in range(EXERCISES):
        solutions[f"total-{n}"] = answer(chance, EFFECTS, "sum(values)")
        secret = chance.choice([HELPER, "assert total([4, 5]) == 9"])
        effect = chance.choice(EFFECTS).replace("values", "rows")
        cells += [
            cell(f"total-{n}", solution(solutions[f"total-{n}"]), solution=True),
            cell(f"total-test-{n}", f"assert total([0, 7]) == 7\n{hidden(secret)}", points=1),
            illustration(f"shown-{n}", f"print(total(rows))\n{effect}\nprint(state())"),
            cell(f"state-{n}", "print(seen := state())"),
            cell(f"state-test-{n}", hidden(f"assert {chance.choice(CLAIMS)}"), points=1),
        ]
    return cells, solutions


def hand_in(chance, solutions, student):
    effects = EFFECTS + UNSEEDED * 4 * (student == "unseeded")
    results = ["sum(values)", "int(np.sum(values))", "max(values)"]
    return {
        name: chance.choice([code, *(answer(chance, effects, each) for each in results)])
        for name, code in solutions.items()
    }


def outcome(course, student):
    """The marks, and what each cell but the tests shows."""
    cells = by_id(graded_notebook(course, student))
    return marks(course, student), {n: printed(cells[n]) for n in cells if "-test-" not in n}


def graded(course, **options):
    running._recordings.clear()
    autograde(course, **options)
    return {each: outcome(course, each) for each in course.students("autograded", LAB)}


@pytest.mark.parametrize("seed", range(int(os.environ.get("LABS", "2"))))
def test_a_notebook_is_graded_alike_in_every_way(tmp_path, seed):
    chance = random.Random(seed)
    cells, solutions = random_lab(chance)
    stock = make_course(tmp_path / "stock", cells, STOCK, reuse_fits=LISTED, judge=seed % 2 == 0)
    course = copy_course(stock, tmp_path / "class")
    config = course.root / "nbgrader_config.py"
    config.write_text(config.read_text().replace(STOCK, HOLDOUT_ON))
    notebooks = {each: answered(stock, hand_in(chance, solutions, each)) for each in STUDENTS}
    seeded = STUDENTS[:-1]
    for student in seeded:
        submit(stock, student, notebooks[student])
    assert run(stock, "nbgrader", "autograde", LAB).returncode == 0

    for student, notebook in notebooks.items():  # Some of what Jupyter showed them is saved.
        for name, each in by_id(notebook).items():
            if student in seeded and is_illustration(each) and chance.random() < 0.7:
                each.outputs = by_id(graded_notebook(stock, student))[name].outputs
        submit(course, student, notebook)
    alone, plain = (copy_course(course, tmp_path / name) for name in ("alone", "plain"))

    in_class = graded(course)
    ran = [each for who in seeded for each in graded_notebook(course, who).cells]
    assert any(notes(each).get("saved_output") for each in ran)
    assert list((course.state / "recordings").iterdir())
    assert {each: in_class[each] for each in seeded} == {e: outcome(stock, e) for e in seeded}
    assert graded(course, force=True) == in_class
    assert graded(configure(plain, "c.Holdout.reuse_fits = False")) == in_class
    for student in STUDENTS:
        shutil.rmtree(alone.state / "recordings", ignore_errors=True)
        assert graded(alone, student=student)[student] == in_class[student]

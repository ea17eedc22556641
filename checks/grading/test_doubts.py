"""Where the grader could not do as Jupyter would, the points that hang on it are in doubt."""

import dataclasses

import pytest
from courses import HOLDOUT_ON, LAB, answered, cell, illustration, make_course, solution

from holdout.course.labs.lab import read_lab
from holdout.grading.running import run_lab
from holdout.grading.task import make_task
from holdout.notebook.record import read_doubts

RIGHT = {
    "early": "def early():\n    return a + 1",
    "a": "a = 1",
    "b": "b = a + 1",
    "c": "c = 3",
    "d": "d = early()",
}
LIMITS = {"cell_seconds": 2, "memory_mb": 300, "disk_mb": 5, "processes": 8}
FROM_A = ["a-test", "b-test", "d-test"]
ENDLESS = "while True: pass"
# What comes before the right answer to `a`, other answers, the cause, and the tests in doubt.
CASES = {
    "a-package": ("import absent", {}, "absent, which is not installed", FROM_A),
    "the-network": ("import socket; socket.socket()", {}, "network", FROM_A),
    "a-path": ("open('/etc/passwd')", {}, "outside the lab's folder", FROM_A),
    "memory": ("bytearray(10**10)", {}, "memory limit", FROM_A),
    "disk": ("open('big', 'wb').write(bytes(10**7))", {}, "disk limit", FROM_A),
    "processes": (
        "import threading, time\nfor _ in range(40):\n"
        "    threading.Thread(target=time.sleep, args=[1]).start()\ntime.sleep(0.5)",
        {},
        "processes and threads",
        FROM_A,
    ),
    "not-a-blank-answer": ("import absent", {"b": "b = ..."}, "absent", ["a-test", "d-test"]),
    "by-a-file": (
        "import absent\nopen('made', 'w').write('3')",
        {"c": "c = int(open('made').read())"},
        "absent",
        ["a-test", "b-test", "c-test", "d-test"],
    ),
    "by-a-seed": (
        "import absent\nrandom.seed(1)",
        {"c": "c = random.randrange(3)"},
        "absent",
        ["a-test", "b-test", "c-test", "d-test"],
    ),
    "by-a-star": (
        "from absent import *",
        {"c": "c = three"},
        "absent",
        ["a-test", "b-test", "c-test", "d-test"],
    ),
    "caught": (
        "",
        {"c": "try:\n    import absent\nexcept ImportError as e:\n    print(e)"},
        "absent",
        ["c-test"],
    ),
    "an-endless-loop": (ENDLESS, {}, None, []),
    "an-own-mistake": ("1 / 0", {}, None, []),
    "at-no-cost": ("a = 1\nimport absent", {}, None, []),
}


@pytest.fixture(scope="module", params=[True, False], ids=["judge", "no judge"])
def course(request, tmp_path_factory):
    cells = [cell("given", "import random, tests as t")]
    tests = {"early": "callable(early)", "a": "a == 1", "b": "b == 2", "c": "c == 3", "d": "d == 2"}
    for name, code in RIGHT.items():
        cells.append(cell(name, solution(code), solution=True))
        cells.append(cell(f"{name}-test", f"assert {tests[name]}", points=1))
    cells.insert(5, illustration("shown", "c = 0\nimport also_absent"))
    config = HOLDOUT_ON + "".join(f"c.Holdout.{name} = {n}\n" for name, n in LIMITS.items())
    return make_course(tmp_path_factory.mktemp("course"), cells, config, judge=request.param)


def doubts(course, server, answers, **changes):
    task, notebook = make_task(course, read_lab(course, LAB)), answered(course, RIGHT | answers)
    run_lab(
        dataclasses.replace(task, plan=dataclasses.replace(task.plan, **changes)),
        {LAB: notebook},
        server,
    )
    return read_doubts(notebook)


@pytest.mark.parametrize("case", CASES)
def test_only_the_points_that_can_hang_on_it_are_in_doubt(course, server, case):
    before, others, cause, questions = CASES[case]
    found = doubts(course, server, {"a": f"{before}\na = 1", "c": "c = 'wrong'", **others})
    assert [(cause in each.message, each.questions) for each in found] == [
        (True, questions)
    ] * bool(cause)


def test_what_the_notebooks_time_left_untried_is_in_doubt(course, server):
    limits = make_task(course, read_lab(course, LAB)).plan.limits
    limits = dataclasses.replace(limits, cell_seconds=1, notebook_seconds=1.6)
    [doubt] = doubts(course, server, {"a": ENDLESS, "b": ENDLESS, "d": "..."}, limits=limits)
    assert "whole notebook" in doubt.message
    assert doubt.questions == ["b-test", "c-test"]


def test_a_missing_package_is_a_doubt_in_a_jupyter_kernel_too(course, monkeypatch):
    monkeypatch.setattr("holdout.grading.task.Task.in_kernel", True)
    [doubt] = doubts(course, None, {"a": "import absent\na = 1", "c": "c = 'wrong'"})
    assert doubt.questions == FROM_A

"""An illustration's output is the solution's only where running it would have changed nothing."""

import contextlib
import dataclasses
import sys

import pytest
from courses import (
    LAB,
    answered,
    autograde,
    by_id,
    cell,
    graded_notebook,
    hidden,
    make_course,
    printed,
    solution,
    submit,
)
from rounds import configure

from holdout.authoring.check import check_lab
from holdout.authoring.notebooks import with_answers
from holdout.course.labs.lab import read_lab
from holdout.grading import recording_cache, running
from holdout.grading.backends.local import LocalBackend
from holdout.grading.running import run_lab, with_recording
from holdout.grading.scoring.points import score
from holdout.grading.task import make_task
from holdout.notebook.cells import grade_id, is_test
from holdout.notebook.record import notes

RIGHT = "def total(values):\n    return sum(values)"
VAST = "vast = [1]\nfor _ in range(60):\n    vast = [vast, vast]"  # Too large to compare.
ANSWERS = {"total": RIGHT, "last": "last = rows[-1]"}


def illustration(name, source):
    made = cell(name, source)
    made.metadata.tags = ["illustration"]
    return made


def lab(*shown):
    return [
        cell("setup", "import os, random\nimport numpy as np\nrows = [3, 1, 2]\ncalls = []"),
        cell("total", solution(RIGHT), solution=True),
        cell("total-test", hidden("assert total([5, 4]) == 9"), points=1),
        *shown,
        cell("last", solution(ANSWERS["last"]), solution=True),
        cell("last-test", hidden("assert last == 2"), points=1),
        cell("after", "print(random.random(), np.random.rand(), np.random.default_rng().random())"),
    ]


def replaced(notebook):
    return {grade_id(each) for each in notebook.cells if notes(each).get("from_solution")}


@pytest.fixture(scope="module")
def both_ways(tmp_path_factory, server):
    """Returns which illustrations were replaced, having seen that this changed nothing else."""
    cells = lab(
        illustration("plain", "size = len(rows)\nprint(size, np.random.RandomState(0).rand())"),
        illustration("uses", "print(total(rows))"),
        illustration("draws", "print(random.random())"),
        illustration("draws-numpy", "print(np.random.rand())"),
        illustration("mutates", "calls.append(1)"),
        illustration("writes", "open('note.txt', 'w').write('x');"),
        illustration("binds", "globals().update(unseen=1)"),
        illustration("imports", "__import__('colorsys');"),
    )
    course = make_course(tmp_path_factory.mktemp("course"), cells)
    task = make_task(course, read_lab(course, LAB))
    sharing = with_recording(task, server)

    def run(edits=(), **answers):
        real, quick = notebooks = [
            with_answers(task.lab.masters[LAB], ANSWERS | answers) for _ in range(2)
        ]
        for each, notebook in zip((task, sharing), notebooks, strict=True):
            for name, source in dict(edits).items():
                by_id(notebook)[name].source = source
            run_lab(each, {LAB: notebook}, server)
        assert not replaced(real)
        for one, other in zip(real.cells, quick.cells, strict=True):
            assert printed(one) == printed(other)
            assert not is_test(one) or score(one) == score(other)
        return replaced(quick)

    return run


EVERY = {"plain", "uses", "imports"}


@pytest.mark.parametrize(
    ("answers", "run"),
    [
        ({}, set()),
        ({"total": "def total(xs):\n    return int(np.sum(xs))"}, set()),
        ({"total": "def total(xs):\n    return max(xs)"}, {"uses"}),
        ({"total": "total = ..."}, {"uses"}),
        ({"total": f"{VAST}\n{RIGHT} + 0 * len(vast)"}, {"uses"}),
        ({"total": "def total(xs):\n    xs.sort()\n    return sum(xs)"}, {"uses"}),
        ({"total": "def total(xs):\n    random.random()\n    return sum(xs)"}, {"uses"}),
        ({"total": "def total(xs):\n    calls.append(0)\n    return sum(xs)"}, {"uses"}),
        (
            {"total": "def total(xs):\n    open('log', 'a').write('.')\n    return sum(xs)"},
            {"uses"},
        ),
        ({"total": f"{RIGHT}\nrows.insert(0, 7)"}, {"plain", "uses"}),
        ({"total": f"{RIGHT}\nlen = max"}, {"plain"}),
        ({"last": "last = size - 1"}, {"plain"}),
        ({"last": "if not rows:\n    size = 0\nlast = size - 1"}, {"plain"}),
        ({"last": "def f(size=size):\n    return size - 1\nlast = f()"}, {"plain"}),
        (
            {"last": "%time last = size - 1\nfrom IPython.display import clear_output as c; c()"},
            {"plain"},
        ),
        ({"last": "size = 3\nlast = size - 1"}, set()),
        ({"last": "last = globals()['si' + 'ze'] - 1"}, EVERY),
        ({"last": "import sys\nlast = 1 + ('colorsys' in sys.modules)"}, set()),
    ],
)
def test_it_runs_for_a_student_whenever_that_could_matter(both_ways, answers, run):
    assert both_ways(**answers) == EVERY - run


def test_an_edited_cell_runs_and_so_does_one_whose_answer_was_replaced_after_its_test(both_ways):
    assert both_ways({"plain": "print('mine'); total = max"}) == {"imports"}


@pytest.fixture
def course(tmp_path):
    """Its illustration shows which run of the solution it came from."""
    made = make_course(tmp_path, lab(illustration("run", "print(total(rows), os.urandom(8))")))
    return configure(made, "c.Holdout.workers = 1")


def graded(course, *students):
    for student in students:
        submit(course, student, answered(course, ANSWERS))
    running._recordings.clear()
    autograde(course)
    return printed(by_id(graded_notebook(course, students[-1]))["run"])


@pytest.mark.parametrize("worker", [False, True])
def test_a_late_student_gets_what_was_recorded_for_the_class(course, worker):
    if worker:
        words = [sys.executable, "-m", "holdout.grading.backends.serving"]
        configure(course, f"c.Holdout.worker = {words}")
    assert graded(course, "first", "second") == graded(course, "late")


def test_a_recording_is_private_and_is_not_used_once_damaged_or_out_of_date(course, server):
    shown = graded(course, "first", "second")
    file = course.state / "recordings" / LAB
    assert file.parent.stat().st_mode & 0o077 == 0
    task = recording_cache.with_kept_recording(course, make_task(course, read_lab(course, LAB)))
    assert with_recording(task, server, may_record=False).recording
    by_id(task.solutions[LAB])["total"].source += " + 0"
    assert not with_recording(task, server, may_record=False).recording
    unconfined = dataclasses.replace(task.plan, confine=False)
    task = dataclasses.replace(task, plan=unconfined, recording=None)
    assert not recording_cache.with_kept_recording(course, task).recording

    file.write_bytes(file.read_bytes().replace(b"6 b", b"7 b"))
    assert graded(course, "late") not in (shown, shown.replace("6 b", "7 b"))


def test_the_recordings_used_longest_ago_make_room(course, monkeypatch):
    monkeypatch.setattr(recording_cache, "MOST_BYTES", 10_000)
    (folder := course.state / "recordings").mkdir()
    (folder / "old-lab").write_bytes(bytes(9_990))
    task = make_task(course, read_lab(course, LAB))
    with contextlib.closing(LocalBackend(task, cores=1, sharers=2)) as here:
        recording_cache.keep_recording(course, task, here)
    assert [path.name for path in folder.iterdir()] == [LAB]


def test_check_finds_an_illustration_that_changes_a_mark_or_gives_an_answer_away(tmp_path):
    long = "return sum(one_of_the_values for one_of_the_values in values)"
    cells = lab(
        illustration("harmless", "print(len(rows))"),
        illustration("peeks", "print(globals().get('to' + 'tal', len)(rows))"),
        illustration("quotes", "import inspect\nprint(inspect.getsource(total))"),
        illustration("plants", "os.planted = 0"),
    )
    cells[1].source = solution(f"def total(values):\n    {long}")
    cells[-3].source = solution("last = rows[-1] + os.planted")
    faults = {f.where: f.problem for f in check_lab(make_course(tmp_path, cells), LAB).faults}
    assert faults.keys() == {"peeks", "quotes", "last-test"}
    assert "answered nothing" in faults["peeks"]
    assert long in faults["quotes"]
    assert "earns 0 here with the tag `illustration`, and 1 without" in faults["last-test"]

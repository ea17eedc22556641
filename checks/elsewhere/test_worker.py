"""`c.Holdout.worker`, with real workers: some die, fall silent or have other versions."""

import os
import pickle
import shutil
import signal
import sys
from datetime import datetime
from importlib import metadata
from pathlib import Path

import psutil
import pytest
from courses import (
    ANSWERS,
    HOLDOUT_ON,
    LAB,
    answered,
    autograde,
    cell,
    make_course,
    marks,
    slow_answers,
    small_lab,
    solution,
    submit,
)
from hypothesis import given
from hypothesis import strategies as st
from nbformat import NotebookNode, from_dict
from nbgrader.converters import NbGraderException
from processes import command, started, until
from seeded import seeded

import holdout
from holdout.course import Graded, Result, read_standings
from holdout.course.submissions.reading import Work
from holdout.grading.backends import link
from holdout.grading.backends.messages import decode, encode

SLOW = slow_answers(0.5)
WORKER = command("holdout", "worker")


def course_with(root, worker, students=("only",), answers=ANSWERS, cells=None, config=""):
    config = f"{HOLDOUT_ON}c.Holdout.worker = {worker!r}\nc.Holdout.workers = 2\n{config}"
    course = make_course(root / "course", cells, config)
    for student in students:
        submit(course, student, answered(course, answers))
    return course


def noting_pids(folder):
    """A worker whose login script prints, and the workers that it has started so far."""
    script = f"echo Welcome; printf 'no new line'; echo $$ >>{folder}/pids; exec {' '.join(WORKER)}"
    (folder / "pids").touch()
    return script, lambda: list(map(int, (folder / "pids").read_text().split()))


def all_right(course, students):
    return all(marks(course, student)["total-test"] == 3 for student in students)


def changed_worker(change):
    """A real worker, after some lines that change it."""
    serving = "from holdout.grading.backends import serving"
    return [sys.executable, "-c", f"{serving}\n{change}\nserving.serve()"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_worker_that_dies_loses_nothing(tmp_path, ssh, how):
    script, pids = noting_pids(tmp_path)
    students = [f"slow-{n}" for n in range(6)]
    course, ended = course_with(tmp_path, [*ssh, script], students, SLOW), []

    def end_the_first(**_):
        if not ended:
            ended.append(os.kill(pids()[0], how))

    autograde(course, post_convert_hook=end_the_first)
    assert len(pids()) == 2
    assert all_right(course, students)


def test_a_worker_that_falls_silent_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(link, "_PARTING_SECONDS", 0.1)
    monkeypatch.setattr(link, "_SILENT_SECONDS", 5)
    frozen = tmp_path / "frozen"
    freezing_once = f"""
import os, pathlib, signal
serving._PULSE_SECONDS, frozen = 0.2, pathlib.Path("{frozen}")
if not frozen.exists():
    frozen.write_text(str(os.getpid()))
    serving.LocalBackend.grade = lambda *_: os.kill(os.getpid(), signal.SIGSTOP) or signal.pause()
"""
    slower_than_the_limit = slow_answers(6)
    course = course_with(tmp_path, changed_worker(freezing_once), answers=slower_than_the_limit)
    autograde(course)
    assert not psutil.pid_exists(int(frozen.read_text()))
    assert all_right(course, ["only"])


def test_a_job_that_kills_workers_fails_alone(tmp_path):
    fatal = (
        "import os; grade = serving.LocalBackend.grade\n"
        "serving.LocalBackend.grade = lambda s, j: "
        "os._exit(9) if 'fatal' in j.files else grade(s, j)"
    )
    course = course_with(tmp_path, changed_worker(fatal), ["a", "b", "c"], SLOW)
    (course.folder("submitted", LAB, "b") / "fatal").touch()
    with pytest.raises(NbGraderException, match="not graded"):
        autograde(course)
    assert all_right(course, ["a", "c"])
    assert "died each of the 3 times" in read_standings(course, LAB)["b"].problem


def test_a_worker_that_stays_away_leaves_the_rest_for_the_next_run(tmp_path):
    script, pids = noting_pids(tmp_path)
    students, down = [f"slow-{n}" for n in range(5)], tmp_path / "down"
    worker = ["sh", "-c", f"test -e {down} && exit 255; {script}"]
    course = course_with(tmp_path, worker, students, SLOW)

    def go_down(**_):
        if not down.exists():
            down.touch()
            os.kill(pids()[0], signal.SIGKILL)

    with pytest.raises(NbGraderException, match="not graded"):
        autograde(course, post_convert_hook=go_down)
    problems = {each.problem for each in read_standings(course, LAB).values() if each.problem}
    assert len(problems) == 1 and "exit code 255" in problems.pop()
    down.unlink()
    autograde(course)
    assert all_right(course, students)


def test_nothing_is_left_on_the_server_after_kill_9(tmp_path, ssh):
    script, pids = noting_pids(tmp_path)
    course = course_with(tmp_path, [*ssh, script], answers={"total": "!sleep 55"})
    with started(course, "nbgrader", "autograde", LAB) as grader:
        worker = psutil.Process(until(pids)[0])
        until(lambda: len(worker.children(recursive=True)) >= 4)  # Down to the student's command.
        left = [worker, *worker.children(recursive=True)]
        grader.kill()
    assert psutil.wait_procs(left, timeout=40)[1] == []


def test_another_holdout_is_refused(tmp_path):
    shutil.copytree(Path(holdout.__file__).parent, tmp_path / "other" / "holdout")
    with open(tmp_path / "other/holdout/grading/scoring.py", "a") as module:
        module.write("LENIENT = True\n")
    course = course_with(tmp_path, ["env", f"PYTHONPATH={tmp_path}/other", *WORKER])
    with pytest.raises(
        NbGraderException, match=r"It has Holdout \S+, and this machine has \S+\. Inst"
    ):
        autograde(course)


def test_another_version_of_what_the_solution_needs_is_refused(tmp_path):
    (about := tmp_path / "other/scipy-1.0.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: scipy\nVersion: 1.0\n")
    cells = [*small_lab(), cell("model", solution("import sklearn"), solution=True)]
    course = course_with(tmp_path, ["env", f"PYTHONPATH={about.parent}", *WORKER], cells=cells)
    remedy = f"It has scipy 1.0, .* pip install scipy=={metadata.version('scipy')}$"
    with pytest.raises(NbGraderException, match=remedy):
        autograde(course)
    assert course.students("autograded", LAB) == []


@pytest.mark.parametrize(
    ("worker", "config", "message"),
    [
        (["no-such-program", "worker"], "", "`no-such-program worker` cannot start: No such file"),
        (["sh", "-c", "exit 127"], "", "c.Holdout.worker ended with exit code 127"),
        (["yes"], "", "before it took any work"),
        (WORKER, "c.Holdout.container = True\n", "worker and c.Holdout.container each say where"),
    ],
)
def test_a_wrong_setting_gets_a_message(tmp_path, worker, config, message):
    with pytest.raises(NbGraderException, match=message):
        autograde(course_with(tmp_path, worker, config=config))


def test_an_answer_cannot_write_outside_the_students_folder(tmp_path):
    stray = (
        "grade = serving.LocalBackend.grade\n"
        "def stray(*given):\n"
        "    (result := grade(*given)).files['../../../stray.txt'] = b''\n"
        "    return result\n"
        "serving.LocalBackend.grade = stray"
    )
    course = course_with(tmp_path, changed_worker(stray))
    with pytest.raises(NbGraderException, match="not graded"):
        autograde(course)
    assert "not the submission's" in read_standings(course, LAB)["only"].problem
    assert list(tmp_path.rglob("stray.txt")) == []


_TEXT = st.text(st.characters(), max_size=5)  # With lone surrogates, as odd file names have.
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.integers(2**64) | _TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(_TEXT, inner),
    max_leaves=8,
)


@seeded()
@given(_VALUES, st.dictionaries(_TEXT, st.binary(max_size=5)))
def test_values_arrive_as_they_were_sent(value, files):
    graded = Graded(from_dict({"cells": [{"value": value}]}), {"a": 0.5, "b": None}, {})
    sent = Result({"lab": graded}, [], files, datetime(2027, 3, 1, 17, 0, 0, 5), "", {})
    arrived = decode(encode(sent), Result)
    assert repr(arrived) == repr(sent)
    assert type(arrived.notebooks["lab"].notebook.cells[0]) is NotebookNode


def test_a_message_builds_only_what_its_reader_names():
    with pytest.raises(ValueError, match="files"):
        decode(encode({"files": {"a": 1}, "timestamp": None, "fingerprint": ""}), Work)
    with pytest.raises(ValueError):
        decode(pickle.dumps(Work({}, None, "")), Work)

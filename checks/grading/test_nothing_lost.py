"""The real command, cut short or in company."""

import os
import pty
import re
import signal
import sqlite3
import subprocess
import termios
from contextlib import closing, suppress

import psutil
import pytest
from courses import FULL_MARKS, LAB, answered, autograde, make_course, marks, slow_answers, submit
from nbgrader.converters import NbGraderException
from processes import command, until
from sqlalchemy import event
from sqlalchemy.engine import Engine

STUDENTS = [f"slow-{n}" for n in range(6)]
SLOW = slow_answers(0.7)


@pytest.fixture
def course(tmp_path):
    course = make_course(tmp_path / "course")
    for student in STUDENTS:
        submit(course, student, answered(course, SLOW))
    return course


def start(course, *flags, **options):
    options.setdefault("stderr", subprocess.PIPE)
    words = command("nbgrader", "autograde", LAB, *flags, "--Holdout.workers=2")
    return subprocess.Popen(words, cwd=course.root, text=True, start_new_session=True, **options)


def until_one_is_graded(grader):
    assert any("[1/" in line for line in grader.stderr)


def assert_finishes(course):
    assert all(marks(course, each) == FULL_MARKS for each in course.students("autograded", LAB))
    autograde(course)
    assert [marks(course, each) for each in STUDENTS] == [FULL_MARKS] * len(STUDENTS)
    assert course.students("autograded", LAB) == STUDENTS
    assert not list((course.root / "autograded").glob("*/.*"))


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill-9"])
def test_a_stopped_run_leaves_nothing_and_is_finished_by_the_next(course, tmp_path, how):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with start(course, env={**os.environ, "TMPDIR": str(scratch)}) as grader:
        until_one_is_graded(grader)
        started = psutil.Process(grader.pid).children(recursive=True)
        os.killpg(grader.pid, how)
        assert "Traceback" not in grader.stderr.read()
    assert grader.returncode != 0
    assert started
    until(lambda: not any(map(is_running, started)), seconds=10)
    assert not list(scratch.iterdir())
    assert 0 < len(course.students("autograded", LAB)) < len(STUDENTS)
    assert_finishes(course)


def test_a_full_gradebook_loses_nothing(course):
    def leave_no_room(connection, _):
        """SQLite then fails as it does on a full disk."""
        connection.execute("PRAGMA max_page_count = 1")

    with closing(sqlite3.connect(course.root / "gradebook.db")) as database:
        database.executescript("PRAGMA page_size = 512; VACUUM;")
    event.listen(Engine, "connect", leave_no_room)
    try:
        with pytest.raises(NbGraderException):
            autograde(course)
    finally:
        event.remove(Engine, "connect", leave_no_room)
    with course.gradebook() as gradebook:
        stored = sorted(each.student_id for each in gradebook.assignment_submissions(LAB))
    assert stored == course.students("autograded", LAB) != STUDENTS
    assert_finishes(course)


def test_two_graders_and_a_ta_lose_no_mark(course):
    terminal, screen = pty.openpty()
    termios.tcsetwinsize(screen, (24, 80))
    with start(course, "--force") as first, start(course, "--force", stderr=screen) as second:
        until_one_is_graded(first)
        marked = course.students("autograded", LAB)[0]
        with course.gradebook() as gradebook:
            gradebook.find_grade("why", LAB, LAB, marked).manual_score = 2
            gradebook.db.commit()
        first.stderr.read()
    assert (first.returncode, second.returncode) == (0, 0)
    shown = os.read(terminal, 2**16).decode()
    assert re.search(r"\| [1-5]/6 \[\d\d:\d\d<\d\d:\d\d", shown), "a bar with the time left"
    assert "6 graded" in shown
    with course.gradebook() as gradebook:
        assert gradebook.find_submission(LAB, marked).score == 7
    assert_finishes(course)

"""A gradebook on a network drive, where SQLite's own locks do nothing."""

import contextlib
import os
import sqlite3
import subprocess
import sys
from types import SimpleNamespace

import pytest
from courses import LAB
from downloads import run_import
from nbgrader.api import Gradebook
from processes import started
from rounds import exported, holdout, mark, work
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from holdout.course.gradebook import locks

# As Formgrader: nbgrader's own Gradebook, in a process that has read the course's config.
WRITER = """
import sys
from nbgrader.api import Gradebook
from sqlalchemy import Engine, event, text
from holdout.course import Course
from holdout.course.gradebook import locks

url = Course.load().directory.db_url

@event.listens_for(Engine, "do_connect")
def without_locks(dialect, record, arguments, options):
    return dialect.connect(f"file:{arguments[0]}?nolock=1", **options, uri=True)

book = Gradebook(url, "course")
"""
COUNTING = """
print(flush=True), input()
for number in range(40):
    book.db.execute(text("UPDATE course SET id = id"))
    count = book.db.scalar(text("SELECT count(*) FROM student"))
    book.add_student(f"{count}", first_name="x" * 900)
    assert len(book.students) > count
"""
HALF_WAY = """
book.db.execute(text("PRAGMA cache_size = 1"))  # So that its pages reach the file.
for number in range(500):
    book.db.execute(text(f"INSERT INTO student (id, email) VALUES ('{number}', zeroblob(900))"))
print(flush=True), input()
"""


@contextlib.contextmanager
def writer(course, script):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with started(course, sys.executable, "-c", WRITER + script, **pipes) as one:
        assert one.stdout.readline()
        yield one


def mount(monkeypatch, kinds):
    mounts = [SimpleNamespace(mountpoint=str(path), fstype=kind) for path, kind in kinds.items()]
    monkeypatch.setattr(locks.psutil, "disk_partitions", lambda all: mounts)
    monkeypatch.setattr(locks, "_is_on_network", locks._is_on_network.__wrapped__)


@pytest.fixture
def on_nfs(course, monkeypatch):
    """Only this process sees NFS. The writers are as on the file server itself."""
    mount(monkeypatch, {"/": "ext4", course.root.parent: "nfs4"})
    course.gradebook().close()
    return course


def sound_students(course):
    with course.gradebook() as gradebook:
        assert gradebook.db.scalar(text("PRAGMA integrity_check")) == "ok"
        return len(gradebook.students)


def test_a_local_disk_below_a_network_drive_takes_no_turns(course, monkeypatch):
    mount(monkeypatch, {"/": "nfs", course.root: "ext4"})
    with course.lock(), course.gradebook() as gradebook:
        assert type(gradebook.db.connection().connection.driver_connection) is sqlite3.Connection
    assert not (course.root / locks.TURNS).exists()


def test_two_writers_and_a_reader_lose_nothing(on_nfs):
    with writer(on_nfs, COUNTING) as first, writer(on_nfs, COUNTING) as second:
        for each in (first, second):
            os.write(each.stdin.fileno(), b"\n")
        while first.poll() is None:
            sound_students(on_nfs)
        assert (first.wait(), second.wait()) == (0, 0)
    assert sound_students(on_nfs) == 80


def test_a_writer_is_waited_for_until_it_is_killed_and_then_undone(on_nfs, monkeypatch):
    size = (on_nfs.root / "gradebook.db").stat().st_size
    with writer(on_nfs, HALF_WAY), monkeypatch.context() as impatient:
        impatient.setattr(locks, "_WAIT_SECONDS", 0.2)
        with pytest.raises(OperationalError, match="locked"):
            sound_students(on_nfs)
    assert (on_nfs.root / "gradebook.db").stat().st_size > size
    assert sound_students(on_nfs) == 0


def test_the_turn_of_a_writer_that_died_on_another_machine_runs_out(course, monkeypatch):
    (course.root / locks.TURNS).mkdir()
    monkeypatch.setattr(locks, "_LEASE_SECONDS", 1)
    elsewhere = "import socket; socket.gethostname = lambda: 'other'; locks._LEASE_SECONDS = 1\n"
    with writer(course, f"{elsewhere}vars(locks._this_thread).clear()\n{HALF_WAY}"):
        assert "other" in (course.root / locks.TURNS / "gradebook.db").read_text()
    assert sound_students(course) == 0


def test_a_writer_that_lost_its_turn_commits_nothing(on_nfs):
    with Gradebook(on_nfs.directory.db_url, "course") as gradebook:
        gradebook.db.execute(text("INSERT INTO student (id) VALUES ('paused')"))
        (on_nfs.root / locks.TURNS / "gradebook.db").unlink()
        with pytest.raises(OperationalError, match="another took its turn"):
            gradebook.db.commit()
    assert sound_students(on_nfs) == 0


def test_a_round_with_its_backup_and_a_new_term(on_nfs, tmp_path):
    run_import(on_nfs, {"all-right.ipynb": work(on_nfs)})
    holdout(on_nfs, "grade", LAB)
    mark(on_nfs, "all-right", 2)
    assert exported(on_nfs)["all-right"]["score"] == "7"
    (on_nfs.root / "gradebook.db").unlink()
    holdout(on_nfs, "restore")
    assert exported(on_nfs)["all-right"]["score"] == "7"
    holdout(on_nfs, "new-term", "--to", tmp_path / "archive")
    assert sound_students(on_nfs) == 0
    assert not list((on_nfs.root / locks.TURNS).iterdir())

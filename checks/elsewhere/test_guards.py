"""Confinement holds on a server and in a container, against what these tests set up."""

import select
import shlex
import socket
import sys

import pytest
from courses import (
    ANSWERS,
    FULL_MARKS,
    HOLDOUT_ON,
    REPOSITORY,
    answered,
    autograde,
    graded_notebook,
    make_course,
    marks,
    printed,
    submit,
)
from elsewhere.backends import PLACES, settings_for
from elsewhere.guards import PYTEST, packed_checks, passes, unpack_and_test
from images import base_image
from nbformat.v4 import new_code_cell

from holdout.grading.backends.container import built_image, container_command


def test_the_guards_tests_pass_under_sshd(ssh):
    line = f"cd {shlex.quote(str(REPOSITORY))} && {shlex.join([sys.executable, *PYTEST])}"
    assert passes([*ssh, line])


def test_the_guards_tests_pass_in_the_workers_container(engine):
    image = built_image(engine, base_image(engine), [])
    assert passes(container_command(engine, image, unpack_and_test()), packed_checks())


def outputs_of(root, settings, sources):
    """What each of these cells shows when a student adds it to right answers."""
    course = make_course(root, config=HOLDOUT_ON + settings)
    notebook = answered(course, ANSWERS)
    notebook.cells += map(new_code_cell, sources)
    submit(course, "curious", notebook)
    autograde(course)
    assert marks(course, "curious") == FULL_MARKS
    graded = graded_notebook(course, "curious")
    return list(map(printed, graded.cells[-len(sources) :]))


@pytest.fixture
def connecting():
    """Code that connects to a listener here, which must stay undisturbed."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"import socket; socket.create_connection({listener.getsockname()})"
        assert select.select([listener], [], [], 0)[0] == []


@pytest.mark.parametrize("place", PLACES)
def test_a_job_is_confined_and_limited_there(place, tmp_path, connecting, request):
    settings = settings_for(place, request) + "c.Holdout.disk_mb = 5\n"
    cells = [
        "import os; os.listdir('/tmp')",
        f"open('{tmp_path}/gradebook.db')",
        connecting,
        "os.kill(os.getppid(), 0)",
        "import tempfile\nfiles = [tempfile.TemporaryFile() for _ in range(3)]\n"
        "for file in files: file.write(bytes(2 * 2**20))",
    ]
    absent = "PermissionError" if place == "ssh" else "FileNotFoundError"
    refused = ["PermissionError", absent, "PermissionError", "PermissionError", "GradingStopped"]
    assert outputs_of(tmp_path, settings, cells) == refused


def test_a_container_has_no_network_and_none_of_our_folders(engine, tmp_path, connecting, request):
    settings = settings_for(engine, request) + "c.Holdout.confine = False\n"
    cells = [
        f"import os; print(os.path.exists('{tmp_path}'), os.path.exists('{REPOSITORY}'))",
        connecting,
        "import psutil; print([n for n, state in psutil.net_if_stats().items() if state.isup])",
        "open('/usr/mine', 'w')",
    ]
    shown = ["False False\n", "ConnectionRefusedError", "['lo']\n", "OSError"]
    assert outputs_of(tmp_path, settings, cells) == shown

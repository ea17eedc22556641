"""Other processes: running them, waiting for them, and ending them."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import time

import pytest


def command(*words):
    """A command line, with `nbgrader` or `holdout` taken from this Python's environment."""
    return [os.path.join(os.path.dirname(sys.executable), words[0]), *map(str, words[1:])]


def run(course, *words):
    return subprocess.run(command(*words), cwd=course.root, capture_output=True, text=True)


def output_of(*words, text=True, **options):
    """What a program prints. It must succeed."""
    done = subprocess.run(words, capture_output=True, text=text, **options)
    said = done.stdout[-6000:] + done.stderr[-3000:]
    assert not done.returncode, (
        f"{words} failed:\n{said if text else said.decode(errors='replace')}"
    )
    return done.stdout


def succeeds(*words):
    program = shutil.which(words[0])
    return bool(program) and not subprocess.run(words, capture_output=True).returncode


def git(folder, *words):
    identity = ["-c", "user.name=staff", "-c", "user.email=staff@example.org"]
    return output_of("git", *identity, *words, cwd=folder)


def installed(program, name):
    """`program`, if it was found. Otherwise the test is skipped, or in CI fails."""
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed.")
    return program


@contextlib.contextmanager
def started(course, *words, **options):
    """A command in a process group of its own, as a shell starts it."""
    with subprocess.Popen(command(*words), cwd=course.root, process_group=0, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def serving(course, *words):
    """Run a server, and give the address with a token that it prints."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with started(course, *words, **pipes, text=True) as server:
        addresses = (re.search(r"https?://127\S+token=\w+", line) for line in server.stdout)
        yield next(filter(None, addresses))[0]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def until(happened, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := happened()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found

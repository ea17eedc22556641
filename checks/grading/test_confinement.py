"""Students' code against files, listeners and processes that these tests set up."""

import contextlib
import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from courses import REPOSITORY, printed

from holdout.errors import HoldoutError
from holdout.grading.scoring.points import score
from holdout.notebook.record import notes
from holdout.runner.server import Server

# Landlock refuses a path. In a root folder of the process's own, it is not there.
OUT_OF_REACH = {"PermissionError", "FileNotFoundError"}


@pytest.fixture
def open_folder():
    """Its permissions, and those of the folders above it, keep nobody out."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


def test_files_outside_cannot_be_read(run_cells, open_folder):
    secret = open_folder / "solution.txt"
    secret.write_text("the answer")
    cells = run_cells(
        f"open('{secret}').read()",
        f"import os; os.listdir('{open_folder}')",
        f"os.symlink('{secret}', 'link'); open('link').read()",
        f"open('{REPOSITORY}/nbgrader_config.py').read()",
        f"open('/proc/{os.getpid()}/environ').read()",
        f"open('/proc/{os.getpid()}/cmdline').read()",
        "os.listdir('../../../judge')",
        "os.listdir('../../../..')",
        f"!cat {secret}",
    )
    assert set(map(printed, cells[:-1])) <= OUT_OF_REACH
    assert printed(cells[-1]).startswith(f"cat: {secret}: ")


def test_a_course_inside_a_system_folder_stays_secret(run_cells):
    inside = os.path.dirname(pytest.__file__)
    cells = run_cells(
        f"open('{pytest.__file__}')",
        f"open('{psutil.__file__}').close()",
        plan={"secrets": (inside,)},
    )
    assert printed(cells[0]) in OUT_OF_REACH and printed(cells[1]) == ""


def test_files_outside_cannot_be_changed(run_cells, open_folder):
    target = open_folder / "gradebook.db"
    target.write_text("marks")
    target.chmod(0o666)
    before = target.stat()
    cells = run_cells(
        f"import os; path = '{target}'",
        "open(path, 'a').write('x')",
        "open(path + '.new', 'w')",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(path, 0)",
        "os.chmod(path, 0o777)",
        "os.chown(path, 1, 1)",
        "os.utime(path, (0, 0))",
        "os.setxattr(path, 'user.x', b'x')",
        "os.link(path, 'mine'); open('mine', 'w')",
        "os.rename(path, 'mine')",
        "os.remove(path)",
    )
    assert printed(cells[0]) == "" and printed(cells[1]) in {*OUT_OF_REACH, "OSError"}
    assert list(open_folder.iterdir()) == [target]
    assert (target.stat().st_ctime_ns, target.read_text()) == (before.st_ctime_ns, "marks")


@pytest.mark.parametrize("modes", [(0o700, 0o600), (0o777, 0o666)])
def test_a_shared_folder_is_read_only_whatever_its_permissions(run_cells, tmp_path, modes):
    (data := tmp_path / "data.csv").write_text("1,2")
    for path, mode in zip((tmp_path, data), modes, strict=True):
        path.chmod(mode)
    cells = run_cells(
        f"print(open('{data}').read())",
        f"open('{data}', 'w')",
        f"open('{data}.new', 'w')",
        plan={"read_only": (str(tmp_path),)},
    )
    assert printed(cells[0]) == "1,2\n"
    assert set(map(printed, cells[1:])) <= {"PermissionError", "OSError"}
    assert (list(tmp_path.iterdir()), data.read_text()) == ([data], "1,2")


def test_two_students_at_once_cannot_reach_each_other(server, run_cells):
    waits = """
import os
open('answer', 'w').write('mine')
for name in ('answer', '.', '..'): os.chmod(name, 0o777)
open('draft', 'w').write(f'{os.getpid()} {os.getcwd()}'); os.rename('draft', 'whereabouts')
while os.path.exists('whereabouts'): os.system('echo mine >/dev/null; sleep 0.05')
print(open('answer').read(), os.listdir())
"""
    server.start()
    with ThreadPoolExecutor() as threads:
        first = threads.submit(run_cells, waits, cell_seconds=900, notebook_seconds=900)
        while not (note := _whereabouts(server)) and not first.done():
            time.sleep(0.2)
        pid, folder = note.read_text().split()
        others = run_cells(
            f"import os, signal; open('{folder}/answer').read()",
            f"open('{folder}/planted', 'w')",
            f"os.listdir('{folder}')",
            f"open('/proc/{pid}/cwd/answer')",
            f"open('/proc/{pid}/cmdline')",
            *(f"open('{place}/note', 'w')" for place in ("/tmp", "/var/tmp", "/dev/shm")),
            f"os.kill({pid}, signal.SIGKILL)",
            f"os.killpg({pid}, signal.SIGKILL)",
            f"os.kill({pid}, signal.SIGCONT)",
        )
        (discarded,) = run_cells("print({open('/dev/null').read() for _ in range(1000)})")
        note.unlink()
    assert printed(discarded) == "{''}\n"
    # A container's read-only root refuses a write with a plain OSError.
    assert set(map(printed, others)) <= {*OUT_OF_REACH, "OSError"}
    assert printed(first.result()[0]) == "mine ['answer']\n"


def _whereabouts(server):
    mirrors = Path(server._method.store).glob("*/") if server._method.kind == "mirror" else [""]
    homes = (Path(f"{root}{server._home}") for root in mirrors)
    folders = (folder for home in homes for folder in os.walk(home))
    return next(
        (Path(at, "whereabouts") for at, _, files in folders if "whereabouts" in files), None
    )


def test_the_graders_environment_is_not_passed_on(run_cells):
    (ran,) = run_cells("!env")
    assert "PYTEST_VERSION" in os.environ
    assert "PYTEST" not in printed(ran)
    assert "NBGRADER_EXECUTION=autograde" in printed(ran)


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
def test_no_connection_reaches_a_listener(run_cells, tmp_path, family, kind):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else str(tmp_path / "s"))
        if kind == "SOCK_STREAM":
            listener.listen()
        address = listener.getsockname()
        cells = run_cells(
            f"from socket import *\ns = socket({family}, {kind})\n"
            f"s.connect({address!r}); s.send(b'x')",
            f"socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', {address!r})",
        )
        assert select.select([listener], [], [], 0)[0] == []
    assert [printed(each) for each in cells] == ["PermissionError", "OSError"]


def test_other_processes_cannot_be_touched(run_cells):
    with subprocess.Popen(["sleep", "60"]) as other:
        cells = run_cells(
            f"import os, resource; pid = {other.pid}; os.kill(pid, 9)",
            "os.kill(os.getppid(), 0)",
            "resource.prlimit(pid, resource.RLIMIT_CPU, (0, 0))",
            "os.setpriority(os.PRIO_PROCESS, pid, 5)",
        )
        alive = other.poll() is None
        other.kill()
    assert alive
    assert all(printed(each) in ("PermissionError", "OSError") for each in cells)


def test_nothing_outlives_its_job(run_cells):
    (ran,) = run_cells(
        "import subprocess\nprint(subprocess.Popen(['sleep', '60'], start_new_session=True).pid)"
    )
    with contextlib.suppress(psutil.NoSuchProcess):
        child = psutil.Process(int(printed(ran)))
        psutil.wait_procs([child], timeout=0.5)
        assert child.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("greedy", "limits", "named"),
    [
        ("x = bytearray(400 * 2**20)", {"memory_mb": 200}, "memory limit of 200 MB"),
        (
            "import os, time\nfor _ in range(5):\n    if not os.fork():\n"
            "        x = b'x' * 150 * 2**20\n        break\ntime.sleep(20)",
            {"memory_mb": 400},
            "memory limit of 400 MB",
        ),
        ("!for n in $(seq 50); do sleep 9 & done; wait", {}, "16 processes"),
        (
            "import threading, time\n"
            "for _ in range(50): threading.Thread(target=time.sleep, args=[9]).start()",
            {},
            "16 processes",
        ),
        ("open('big', 'wb').write(bytes(30 * 2**20))", {}, "disk limit of 20 MB"),
        ("for n in 'abc': open(n, 'wb').write(bytes(9 * 2**20))", {}, "disk limit of 20 MB"),
        (
            "import tempfile\nfiles = [tempfile.TemporaryFile() for _ in range(3)]\n"
            "for file in files: file.write(bytes(9 * 2**20))",
            {},
            "disk limit of 20 MB",
        ),
        ("print('x' * 3_000_000)", {}, "limit of 1 MB"),
        ("display({'text/html': 'x' * 70_000_000}, raw=True)", {}, "limit of 1 MB"),
    ],
)
def test_a_limit_is_named_and_costs_nothing_else(run_cells, greedy, limits, named):
    cells = run_cells("a = 1", greedy, "#test\nassert a == 1", **limits)
    assert named in notes(cells[1])["limit"]
    assert len(str(cells[1].outputs)) < 1.1 * 2**20
    assert score(cells[2]) == 2


TIMES_OUT = """
import subprocess
try: subprocess.run(['sleep', '30'], timeout=0.05)
except subprocess.TimeoutExpired: print('ok')
"""
ENDS_A_POOL = """
import multiprocessing
with multiprocessing.Pool(2) as pool: print(*pool.map(str.lower, ['OK']))
"""
SHARES_MEMORY = """
import multiprocessing, time
data = b'x' * 100 * 2**20
with multiprocessing.Pool(8) as pool: pool.map(time.sleep, [0.3] * 8)
print('ok')
"""
SIGNALS_ITSELF = """
import os, signal
signal.signal(signal.SIGUSR1, lambda *_: None)
signal.raise_signal(signal.SIGUSR1); os.kill(os.getpid(), signal.SIGUSR1); os.killpg(0, 0)
print('ok')
"""
MOVES_FILES = """
import os, pathlib, pytest, shutil
os.makedirs('a/b'); os.makedirs('c/full/x'); pathlib.Path('f').write_text('ok')
os.rename('f', 'a/f'); pathlib.Path('a/f').replace('a/b/f'); os.rename('a/b', 'c/b')
pytest.raises(IsADirectoryError, os.rename, 'c/b/f', 'a')
pytest.raises(OSError, os.rename, 'a', 'c/full')
os.link('c/b/f', 'g'); shutil.move('g', 'a')
assert [sorted(os.listdir(each)) for each in '.ac'] == [['a', 'c'], ['g'], ['b', 'full']]
!mv a/g c && cat c/g && echo
"""
RUNS_PROGRAMS = """
open('mine', 'w').write('#!/bin/sh\\npython3 -c "import sqlite3; print(chr(111), chr(107))"')
!chmod +x mine && ./mine | tr -d ' ' | awk 1
"""


@pytest.mark.parametrize(
    "answer",
    [TIMES_OUT, ENDS_A_POOL, SHARES_MEMORY, SIGNALS_ITSELF, MOVES_FILES, RUNS_PROGRAMS],
    ids=["timeout", "pool", "memory", "signal", "move", "program"],
)
def test_ordinary_code_works_on_every_kernel(run_cells, answer):
    assert printed(run_cells(answer, memory_mb=2048)[0]).strip() == "ok"


def test_a_system_that_cannot_confine_says_how_to_go_on(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(HoldoutError, match=r"not Linux.*c\.Holdout\.confine = False"):
        Server([], confine=True).start()

"""What the grader's machine or environment does to an answer is never held against it silently."""

import contextlib
import os
import resource
import signal
import sys
import threading
import time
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
    hidden,
    make_course,
    marks,
    printed,
    solution,
    submit,
)
from grading.limits import LIMITS
from nbgrader.converters import GenerateAssignment
from traitlets.config import Config

from holdout.course import Course
from holdout.course.labs.lab import read_lab
from holdout.course.sandbox_access import read_only_folders, require_harmless_variables
from holdout.course.settings import limits, refuse_other_execute_settings
from holdout.errors import HoldoutError
from holdout.grading.scoring.points import score
from holdout.notebook.record import notes, read_verdict
from holdout.runner.judge import machine
from holdout.runner.protocol.plan import Plan, Step
from holdout.runner.server import Server

TEST = "#test\nassert a == 1"


def test_a_full_disk_gives_no_mark(run_cells):
    answer = "import errno, os\nraise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))\na = 1"
    with pytest.raises(HoldoutError, match="too little room"):
        run_cells(answer, TEST, disk_mb=2**30)  # More than there is.
    forged = run_cells(answer, TEST)
    assert "in each of two runs" in notes(forged[0])["limit"]


@pytest.mark.parametrize(
    ("kind", "most", "answer", "cause"),
    [
        (resource.RLIMIT_FSIZE, 2**20, "open('f', 'wb').write(bytes(2**21))", "smaller files"),
        (resource.RLIMIT_NOFILE, 64, "x = [open('f', 'w') for _ in range(99)]", "no more files"),
    ],
)
def test_less_than_the_limits_promise_gives_no_mark(kind, most, answer, cause):
    with contextlib.closing(Server([], confine=True)) as server:
        server.start()
        resource.prlimit(server._process.pid, kind, (most, most))
        with pytest.raises(HoldoutError, match=cause):
            server.run(Plan([Step(0, answer)], {}, {}, LIMITS))


def test_the_systems_killer_gives_no_mark(tmp_path, monkeypatch):
    watching = machine.Machine(tmp_path, LIMITS)
    assert watching.check("Killed") == "Killed"
    monkeypatch.setattr(machine, "_kills_for_memory", lambda: sys.maxsize)
    with pytest.raises(machine.MachineFault, match="ran out of memory"):
        watching.check("Killed")


@contextlib.contextmanager
def killing(server, role):
    """Kill one of the server's forks once the student's code has begun."""

    def kill():
        while True:
            with contextlib.suppress(psutil.Error):
                forks = {
                    "judge" not in Path(p.cwd()).parts: p
                    for p in psutil.Process(server._process.pid).children()
                }
                if True in forks and Path(forks[True].cwd(), "begun").exists():
                    return os.kill(forks[role == "student"].pid, signal.SIGKILL)
            time.sleep(0.02)

    server.start()
    (killer := threading.Thread(target=kill, daemon=True)).start()
    yield
    killer.join()


def test_work_that_is_killed_from_outside_is_run_again(server, run_cells):
    answer = "import time\nopen('begun', 'w').close()\ntime.sleep(1.5)\na = 1"
    with killing(server, "student"):
        assert score(run_cells(answer, TEST)[1]) == 2
    with killing(server, "judge"), pytest.raises(HoldoutError, match="judge was lost"):
        run_cells(answer, TEST)


def test_a_failure_to_confine_names_its_cause(run_cells):
    with pytest.raises(HoldoutError, match="could not confine.*null"):
        run_cells("a = 1", plan={"secrets": ("\0",)})


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("import socket; socket.socket()", "network"),
        ("import no_such_package", "no_such_package, which is not installed"),
        ("open('/etc/passwd')", "outside the lab's folder"),
        ("open('../../data.csv')", "outside the lab's folder"),
    ],
)
def test_points_lost_to_the_environment_are_flagged_and_explained(run_cells, line, told):
    cells = run_cells(f"{line}\na = 1", TEST, f"def f():\n    {line}", "#test\nf()")
    assert told in notes(cells[0])["limit"] and told in notes(cells[3])["limit"]
    assert all(told in read_verdict(cells[test]).reason for test in (1, 3))
    assert "limit" not in notes(run_cells(line, "a = 1", TEST)[0])


@pytest.mark.parametrize(
    "download",
    [
        "!wget -O given.py nowhere\nimport given",
        "!curl nowhere > given.py\nimport given",
        "import os; os.system('rm given.py; wget nowhere')",
        "%%bash\ncurl nowhere > given.py",
    ],
)
def test_a_leftover_download_fails_at_once_and_spares_the_file(run_cells, download):
    cells = run_cells(download, "from given import a", TEST, files={"given.py": b"a = 1"})
    assert "nothing can be downloaded" in printed(cells[0])
    assert score(cells[2]) == 2


def test_a_students_file_is_only_data_to_the_judge(run_cells, tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    touch = f"open({str(tmp_path / 'ran')!r}, 'w')"
    answer = f"""
import os, pickle
class Runs:
    def __reduce__(self): return exec, ({touch!r},)
pickle.dump(Runs(), open('model.pkl', 'wb'))
open('mine.py', 'w').write({touch!r}); open('mine.txt', 'w').write({touch!r})
os.symlink({str(secret)!r}, 'link'); open('given.txt', 'w').write('changed')
def f(): ">>> {touch}"
"""
    tests = [
        "import pickle; pickle.load(open('model.pkl', 'rb'))",
        "import mine",
        "import subprocess, sys; subprocess.run([sys.executable, 'mine.txt'], check=True)",
        "open('link')",
        "assert open('given.txt').read() == 'changed'",
        "import doctest; doctest.DocTestRunner().run(doctest.DocTestFinder().find(f)[0])",
        "assert not doctest.testmod().failed",
    ]
    cells = run_cells(answer, *(f"#test\n{test}" for test in tests), files={"given.txt": b"given"})
    assert printed(cells[0]) == ""
    assert [score(each) for each in cells[1:]] == [0] * len(tests)
    assert list(tmp_path.iterdir()) == [secret]


def test_a_library_in_the_judge_cannot_import_a_students_module(run_cells):
    cells = run_cells(
        "open('optional.py', 'w').write('n = 1');",
        "#test\nexec(compile('import optional', '/library.py', 'exec'), {})",
        "#test\nfrom optional import *\nassert n == 1",
    )
    assert [score(each) for each in cells[1:]] == [0, 2]


def test_a_missing_solution_excuses_no_complaint(tmp_path):
    test = "import sys\nif f() != 1: print('Wrong', file=sys.stderr)"
    course = make_course(
        tmp_path, [cell("f", "def f(): ...", solution=True), cell("test", test, points=1)]
    )
    submit(course, "wrong", answered(course, {"f": "f = lambda: 2"}))
    autograde(course)
    assert marks(course, "wrong") == {"test": 0}


def test_the_lab_folder_holds_no_hidden_test(tmp_path):
    cells = [
        cell("answer", solution("found = False"), solution=True),
        cell(
            "test", hidden("import oracle\nassert oracle.WORD == 'zebra' and not found"), points=1
        ),
    ]
    course = make_course(tmp_path, cells)
    (course.folder("source", LAB) / "oracle.py").write_text("WORD = 'zebra'\n")
    course.converter(GenerateAssignment, LAB, force=True).start()
    search = (
        "from pathlib import Path\nassert Path('lab.ipynb').exists()\n"
        "found = any(b'zeb' + bytes([114]) in p.read_bytes() for p in Path().rglob('*.*'))"
    )
    submit(course, "searches", answered(course, {"answer": search}))
    autograde(course)
    assert marks(course, "searches") == {"test": 1}


def test_an_answer_may_use_what_a_visible_test_defined(tmp_path):
    cells = [
        cell("x", solution("x = 1"), solution=True),
        cell("first", "assert x == 1\nx = 9\nrows = [1, 2]\ndef twice(n): return 2 * n", points=1),
        cell("y", solution("y = 6"), solution=True),
        cell("second", "assert y == 6", points=1),
    ]
    course = make_course(tmp_path, cells)
    submit(course, "a", answered(course, {"x": "x = 1", "y": "y = twice(sum(rows))"}))
    autograde(course)
    assert marks(course, "a") == {"first": 1, "second": 1}


def test_work_is_graded_after_its_only_test_is_rewritten(tmp_path):
    def lab(test):
        return [cell("total", solution("total = 42"), solution=True), cell("test", test, points=1)]

    course = make_course(tmp_path / "now", lab("assert total == 6 * 7, 'Not the answer.'"))
    earlier = make_course(tmp_path / "earlier", lab("import math\nmath.sqrt(-total)"))
    submit(course, "early", answered(earlier, {**ANSWERS, "total": "total = 42"}))
    autograde(course)
    assert marks(course, "early") == {"test": 1}


def configured(root, setting):
    for folder in ("source/lab", "submitted", "staff"):
        (root / folder).mkdir(parents=True)
    (root / "link").symlink_to(root / "source")
    (root / "nbgrader_config.py").write_text(f"{HOLDOUT_ON}c.Holdout.{setting}\n")
    return Course.load(root)


@pytest.mark.parametrize(
    "folder", [".", "..", "/", "~", "source/lab", "submitted", "staff", "link", "/proc/self"]
)
def test_no_secret_can_be_shared(tmp_path, folder):
    with pytest.raises(HoldoutError, match="would let students' code read"):
        read_only_folders(configured(tmp_path, f"read_only = [{folder!r}]"))


def test_a_corrected_file_in_a_shared_folder_regrades(tmp_path):
    (data := tmp_path / "common" / "limit.txt").parent.mkdir()
    data.write_text("41")
    test = f"assert total == int(open({str(data)!r}).read())"
    cells = [cell("total", solution("total = 42"), solution=True), cell("test", test, points=1)]
    course = make_course(tmp_path, cells, HOLDOUT_ON + "c.Holdout.read_only = ['common']\n")
    submit(course, "right", answered(course, {"total": "total = 42"}))
    autograde(course)
    before = read_lab(course, LAB).fingerprint
    (data.parent / ".DS_Store").touch()
    data.touch()
    assert (marks(course, "right"), read_lab(course, LAB).fingerprint) == ({"test": 0}, before)
    data.write_text("42")
    autograde(course)
    assert marks(course, "right") == {"test": 1}


def test_no_variable_can_load_a_secret(tmp_path):
    course = configured(tmp_path, f"environment = {{'PYTHONPATH': '{tmp_path}/source/lab'}}")
    with pytest.raises(HoldoutError, match="PYTHONPATH"):
        require_harmless_variables(course)


@pytest.mark.parametrize(
    ("timeout", "seconds"),
    [(None, (900, 900)), (-1, (900, 900)), (20, (20, 900)), (1200, (1200, 12000))],
)
@pytest.mark.parametrize("section", ["Execute", "ExecutePreprocessor"])
def test_stocks_timeout_is_the_limit(section, timeout, seconds):
    found = limits(Config({section: {"timeout": timeout}}))
    assert (found["cell_seconds"], found["notebook_seconds"]) == seconds


def test_an_execute_setting_is_honoured_or_refused():
    refuse_other_execute_settings(
        Config({"Execute": {"interrupt_on_timeout": True, "iopub_timeout": 9}})
    )
    with pytest.raises(HoldoutError, match="extra_arguments"):
        refuse_other_execute_settings(Config({"Execute": {"extra_arguments": ["--pylab"]}}))

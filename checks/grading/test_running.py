"""Cells behave as in Jupyter, and a bad one costs only what depends on it."""

import os
import subprocess

import pytest
from courses import answered, autograde, cell, make_course, marks, printed, solution, submit

from holdout.grading.scoring.points import score
from holdout.notebook.record import notes, read_verdict


def test_jupyter_features(run_cells):
    cells = run_cells(
        "%time x = 1",
        "!echo hello",
        "lines = !echo a\nlines",
        "import asyncio\nawait asyncio.sleep(0)\nprint('awaited')",
        "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
        "handle = display('old', display_id=True)\nhandle.update('new')",
        "import os\nos.system('echo raw');",
        "%%bash\necho from bash",
        "from IPython.display import clear_output\nprint(1)\nclear_output(wait=True)\nprint(2)",
        "import shutil, pathlib\npathlib.Path('a').touch()\nshutil.copy2('a', 'b')",
    )
    assert "Wall time" in printed(cells[0])
    assert printed(cells[1]) == "hello\r\n"
    assert cells[2].outputs[0].data["text/plain"] == "['a']"
    assert printed(cells[3]) == "awaited\n"
    assert "image/png" in cells[4].outputs[0].data
    assert [output.data["text/plain"] for output in cells[5].outputs] == ["'new'"]
    assert [printed(each) for each in cells[6:9]] == ["raw\n", "from bash\n", "2\n"]
    assert cells[9].outputs[0].data["text/plain"] == "'b'"


@pytest.mark.parametrize("judge", [True, False])
@pytest.mark.parametrize(
    "mishap",
    [
        "1 / 0",
        "def broken(:",
        "input('name?')",
        "exit()",
        "import sys; sys.exit(3)",
        "import os; os._exit(0)",
        "import ctypes; ctypes.string_at(0)",
        "import os; os.fork()",
        "import sys; sys.stdout.close()",
        "import os; os.closerange(3, 200)",
        "import os; os.chdir('/')",
        "import warnings; warnings.warn('careful')",
    ],
)
def test_a_mishap_costs_nothing_else(run_cells, mishap, judge):
    cells = run_cells("a = 1", mishap, "b = a + 1", "#test\nassert (a, b) == (1, 2)", judge=judge)
    assert score(cells[-1]) == 2


@pytest.mark.parametrize(
    "loop",
    [
        "while True: pass",
        "while True: print('again')",
        "import asyncio\nawait asyncio.sleep(999)",
        "!sleep 999",
        "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass",
    ],
)
def test_an_endless_cell_is_stopped(run_cells, loop):
    cells = run_cells("a = 1", loop, "#test\nassert a == 1", cell_seconds=1)
    assert "time limit of 1 seconds" in notes(cells[1])["limit"]
    assert score(cells[2]) == 2


@pytest.mark.parametrize("body", ["while True: pass", "import os; os._exit(1)"])
def test_a_function_that_never_returns_fails_only_its_own_test(run_cells, body):
    swallow = "#test\ntry:\n    f()\nexcept BaseException:\n    pass"
    cells = run_cells(f"a = 1\ndef f():\n    {body}", swallow, "#test\nassert a", cell_seconds=1)
    assert [score(each) for each in cells[1:]] == [0, 2]
    assert read_verdict(cells[1]).reason == notes(cells[1])["limit"]


def test_waiting_for_a_busy_processor_does_not_count(run_cells):
    work = "end = time.process_time() + 0.5\nwhile time.process_time() < end: pass\nprint('done')"
    busy = [
        subprocess.Popen(["yes"], stdout=subprocess.DEVNULL)
        for _ in range(4 * len(os.sched_getaffinity(0)))
    ]
    try:
        cells = run_cells(
            "import subprocess, sys, time\n" + work,
            f"subprocess.run([sys.executable, '-Sc', 'import time\\n' + {work!r}]);",
            "#test\nassert 0.9 < holdout_clock() < 2",
            cell_seconds=1,
            notebook_seconds=2,
        )
    finally:
        for each in busy:
            each.kill()
            each.wait()
    assert [printed(each) for each in cells] == ["done\n", "done\n", ""]


def test_an_endless_loop_in_the_test_itself_is_stopped(run_cells):
    cells = run_cells("a = 1", "#test\nwhile a: pass", "#test\nassert a", cell_seconds=0.5)
    assert [score(each) for each in cells[1:]] == [0, 2]


def test_the_notebook_has_a_time_limit(run_cells):
    cells = run_cells("while True: pass", "print(1)", notebook_seconds=0.5)
    assert all("whole notebook" in notes(each)["limit"] for each in cells)


@pytest.mark.parametrize("judge", [True, False])
def test_prints_and_warnings_in_a_test_cost_nothing(run_cells, judge):
    noisy = "import sys\ndef f():\n    print('x' * 2_000_000, file=sys.stderr)\n    return 1"
    cells = run_cells(noisy, "#test\nassert f() == 1", "#test\nassert f() == 2", judge=judge)
    assert [score(each) for each in cells[1:]] == [2, 0]


@pytest.mark.parametrize(
    "line",
    ["!pip install seaborn", "%pip install -q x", "%conda install x", "!python -m pip install x"],
)
def test_installing_is_skipped(run_cells, line):
    (ran,) = run_cells(f"{line}\nprint('on')")
    assert printed(ran) == "Skipped: nothing is installed during grading.\non\n"


@pytest.mark.parametrize("jobs", [-1, 2, 100])
def test_parallel_jobs_work(run_cells, jobs):
    (ran,) = run_cells(
        "from sklearn.ensemble import RandomForestClassifier\n"
        "from sklearn.model_selection import cross_val_score\n"
        f"model = RandomForestClassifier(20, n_jobs={jobs})\n"
        f"print(len(cross_val_score(model, [[0], [1]] * 9, [0, 1] * 9, n_jobs={jobs})))"
    )
    assert printed(ran) == "5\n"


def test_multiprocessing_works(run_cells):
    (ran,) = run_cells(
        "import multiprocessing\n"
        "with multiprocessing.get_context('fork').Pool(2) as pool:\n"
        "    print(pool.map(abs, [-1, -2]))"
    )
    assert printed(ran) == "[1, 2]\n"


def test_processes_share_a_value_and_an_array(run_cells):
    (ran,) = run_cells(
        "import multiprocessing as mp\n"
        "value, array = mp.Value('i', 1), mp.Array('d', 2)\n"
        "def work():\n    value.value += 1\n    array[1] = 0.5\n"
        "(child := mp.Process(target=work)).start()\n"
        "child.join()\n"
        "print(value.value, array[:])"
    )
    assert printed(ran) == "2 [0.0, 0.5]\n"


OPTIONS = """
import decimal, numpy as np
def options():
    return decimal.getcontext().prec, np.geterr()['divide'], np.get_printoptions()['precision']
def around(function):
    return function()
"""
SET_OPTIONS = "decimal.getcontext().prec = 50; np.seterr(all='raise'); np.set_printoptions(2)"


@pytest.mark.parametrize("judge", [True, False])
def test_options_last_from_cell_to_cell_and_into_a_tests_calls(run_cells, judge):
    cells = run_cells(
        OPTIONS,
        SET_OPTIONS,
        "print(options())",
        "#test\nassert options() == around(lambda: options()) == (50, 'raise', 2)",
        "#test\nimport decimal, numpy as np\n"
        "with decimal.localcontext(prec=5), np.errstate(all='ignore'), np.printoptions(3):\n"
        "    assert options() == (5, 'ignore', 3)\n"
        "assert options() == (50, 'raise', 2)",
        judge=judge,
    )
    assert printed(cells[2]) == "(50, 'raise', 2)\n"
    assert [score(each) for each in cells[3:]] == [2, 2]


def test_the_judge_has_the_options_that_the_lab_sets_and_not_the_students(tmp_path):
    right = "getcontext().prec = 50\nroot = Decimal(2).sqrt()"
    test = "from decimal import Decimal\nassert root == Decimal(2).sqrt()"
    cells = [
        cell("given", "from decimal import Decimal, getcontext"),
        cell("root", solution(right), solution=True),
        cell("test", test, points=1),
    ]
    course = make_course(tmp_path, cells)
    for student, answer in {"right": right, "blunt": right.replace("50", "1")}.items():
        submit(course, student, answered(course, {"root": answer}))
    autograde(course)
    assert [marks(course, each)["test"] for each in ("right", "blunt")] == [1, 0]


def test_no_usual_seed_gives_our_numbers(run_cells):
    (ran,) = run_cells(
        "import random, numpy as np\n"
        "ours, seeds = {random.random(), np.random.rand()}, [*range(3000), 12345, 123456]\n"
        "print(ours & {random.Random(n).random() for n in seeds},\n"
        "      ours & {np.random.RandomState(n).rand() for n in seeds})"
    )
    assert printed(ran) == "set() set()\n"


@pytest.mark.parametrize(
    "draw",
    [
        "random.Random().random()",
        "random.seed() or random.random()",
        "np.random.seed() or np.random.rand()",
        "np.random.default_rng().random()",
        "mp.Pool(1).apply(eval, ['__import__(\"random\").random()'])",
        "mp.Pool(1).apply(np.random.default_rng).random()",
    ],
)
def test_a_fresh_generator_gives_fresh_numbers_and_the_same_at_a_regrade(run_cells, draw):
    source = f"import multiprocessing as mp, random, numpy as np\nprint({draw}, {draw})"
    first, second = (printed(run_cells(source)[0]).split() for _ in range(2))
    assert first == second
    assert len(set(map(float, first))) == 2


def test_no_state_passes_between_students_and_randomness_repeats(run_cells):
    source = (
        "import os, random, numpy as np\n"
        "print(hasattr(np, 'mark'), os.listdir(), 'left' in dir())\n"
        "print(random.random(), np.random.rand(), np.random.default_rng().random(), hash('a'))\n"
        "np.mark = left = open('left', 'w')"
    )
    first, second = (printed(run_cells(source)[0]) for _ in range(2))
    assert first == second
    assert first.startswith("False [] False")


@pytest.mark.parametrize("judge", [True, False])
def test_partial_credit(run_cells, judge):
    points = {
        "1.5": 1.5,
        "np.float64(0.5)": 0.5,
        "True": 2,
        "'done'": 2,
        "False": 0,
        "np.False_": 0,
        "float('nan')": 0,
        "np.float32('inf')": 0,
        "3": 0,
        "np.int64(3)": 0,
        "-1": 0,
    }
    cells = run_cells(*(f"#test\nimport numpy as np\n{last}" for last in points), judge=judge)
    assert dict(zip(points, map(score, cells), strict=True)) == points

"""A warm process that forks a judge for each notebook, and a student's process for each judge.

Its forks inherit all that it holds, so it is never sent a notebook: it only passes on sockets.
"""

import contextlib
import gc
import importlib
import os
import pkgutil
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from typing import NoReturn

from holdout.runner.confine.method import Method
from holdout.runner.judge import session
from holdout.runner.kernel import process
from holdout.runner.kernel.shell import NotebookShell, new_event_loop
from holdout.runner.protocol.fork import JUDGE, NUMBER

_METHOD = Method.of_this_server()
_OBJECTS_A_COLLECTION = 10_000  # A fork is short-lived, and most collections find nothing.
# Each pays a library's one-off costs here, instead of once a student.
_WARM_UPS = {
    "IPython": "%config\n%lsmagic\nprint(1); display(1); 1 / 0",
    "pandas": """
import io, pandas
display(pandas.read_csv(io.StringIO("a,b\\n1.5,x")).describe())
""",
    "sklearn": """
import pandas, sklearn.preprocessing
sklearn.preprocessing.StandardScaler().fit(pandas.DataFrame({"a": [0, 1]}));
""",
    "sklearn.linear_model": """
import numpy, sklearn.linear_model as models, sklearn.model_selection as selection
rows, labels = numpy.arange(24.0).reshape(12, 2), numpy.arange(12) % 2
for model, scoring in [
    (models.LinearRegression(), "neg_mean_squared_error"), (models.LogisticRegression(), "roc_auc")
]:
    selection.cross_val_score(model, rows, labels, cv=3, scoring=scoring)
""",
    "statsmodels.formula.api": """
import pandas, statsmodels.formula.api as formulas
formulas.ols("a ~ b", pandas.DataFrame({"a": [0, 1, 3], "b": [0, 1, 2]})).fit().pvalues;
""",
    "seaborn": """
import pandas, seaborn
seaborn.scatterplot(pandas.DataFrame({"a": [0, 1], "b": ["x", "y"]}), x="a", y="a", hue="b")
import matplotlib.pyplot
matplotlib.pyplot.close()
""",
    "matplotlib.pyplot": """
import matplotlib.pyplot
matplotlib.pyplot.scatter([0], [0], label="a")
matplotlib.pyplot.legend();
""",
}


def main() -> None:
    descriptor, *libraries = sys.argv[1:]
    tempfile.tempdir = os.environ["HOME"]
    gc.disable()  # Imports make little garbage, and looking for it takes a sixth of their time.
    try:
        _warm_up(libraries)
        if _METHOD:
            from holdout.runner.confine import enter, supervisor  # noqa: F401  They need libseccomp.

            enter.prepare(_METHOD)
        gc.freeze()  # Or each fork's first collection would copy the whole heap.
        gc.set_threshold(_OBJECTS_A_COLLECTION)
        gc.enable()
        _serve(socket.socket(fileno=int(descriptor)))
    finally:
        _clear_roots()
        # `rm` copes with folders of any depth, and `chmod` first with any that shut us out.
        script = 'chmod -R u+rwx "$0"; rm -rf "$0"'
        subprocess.run(["sh", "-c", script, tempfile.tempdir], stderr=subprocess.DEVNULL)
    os._exit(0)


def _warm_up(libraries: list[str]) -> None:
    shell = NotebookShell.create()
    pkgutil.resolve_name("os.path")  # It compiles a pattern.
    shell.connect(lambda kind, content: None)
    for name in libraries:
        with contextlib.suppress(Exception):  # The notebook's own import will report it.
            importlib.import_module(name)
    with contextlib.closing(new_event_loop()) as loop:
        for library, source in _WARM_UPS.items():
            if library in sys.modules:
                loop.run_until_complete(shell.run_in_loop(source, -1, 1))
    if "matplotlib_inline.backend_inline" in sys.modules:
        from holdout.runner.server.figures import draw_once

        draw_once(shell)
    gc.freeze()  # `reset` collects garbage, and would walk all that was imported.
    shell.reset()
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__


def _serve(requests: socket.socket) -> None:
    waiting = selectors.PollSelector()
    waiting.register(requests, selectors.EVENT_READ)
    leashes: dict[socket.socket, int] = {}
    try:
        while True:
            for key, _ in waiting.select():
                if isinstance(leash := key.fileobj, socket.socket) and leash in leashes:
                    waiting.unregister(leash)
                    _end(leash, leashes.pop(leash))
                    continue
                role, descriptors, _, _ = socket.recv_fds(requests, 16, 3)
                if not role:
                    return  # The grader has finished, or was killed.
                leash, *sockets = (socket.socket(fileno=number) for number in descriptors)
                leashes[leash] = _fork(role, sockets, inherited=[requests, leash, *leashes])
                waiting.register(leash, selectors.EVENT_READ)
                _tell(leash, leashes[leash])
    finally:
        for leash, pid in leashes.items():
            _end(leash, pid)


def _fork(role: bytes, sockets: list[socket.socket], inherited: list[socket.socket]) -> int:
    if not (pid := os.fork()):
        _become(role, sockets, inherited)
    for each in sockets:
        each.close()
    return pid


def _become(role: bytes, sockets: list[socket.socket], inherited: list[socket.socket]) -> NoReturn:
    try:
        if _METHOD and _METHOD.own_user:
            os.setsid()  # Within a session, any user may send SIGCONT to any other.
        else:
            os.setpgid(0, 0)
        for each in inherited:
            each.close()
        if role == JUDGE:
            session.serve(*sockets)
        else:
            process.serve(*sockets)
    except (EOFError, ConnectionError):
        pass  # Whoever asked for this fork is gone.
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(1)


def _end(leash: socket.socket, pid: int) -> None:
    # The leader is reaped only afterwards, so its number cannot have passed to a stranger.
    os.kill(pid, signal.SIGKILL)  # It may not have made its group yet.
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    with leash:
        _tell(leash, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    _clear_roots(pid)


def _clear_roots(pid: int | None = None) -> None:
    if _METHOD and _METHOD.own_user:
        from holdout.runner.confine import roots  # It needs libseccomp.

        roots.clear(_METHOD, os.environ["HOME"], pid)


def _tell(leash: socket.socket, number: int) -> None:
    with contextlib.suppress(OSError):
        leash.sendall(NUMBER.pack(number))


if __name__ == "__main__":
    main()

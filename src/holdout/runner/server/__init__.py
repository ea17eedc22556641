"""Starts the fork server, and hands it plans."""

import contextlib
import functools
import getpass
import os
import pickle
import site
import socket
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from holdout.errors import HoldoutError
from holdout.files import write_files
from holdout.runner.confine.method import VARIABLE, Method
from holdout.runner.confine.readable import Readable
from holdout.runner.protocol.channel import Channel
from holdout.runner.protocol.fork import JUDGE, Fork
from holdout.runner.protocol.limits import MB
from holdout.runner.protocol.plan import Plan, Report

if TYPE_CHECKING:
    from holdout.runner.confine.lender import Lender

# The judge keeps the time. It is given up for hung only when no load could explain the wait.
_PATIENCE, _LEAST_WAIT, _LONGEST_WAIT = 20, 600, 10**6
# They choose a library's machine code, and hold nothing private.
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class Server:
    """Safe to share between threads. It starts when it is first needed."""

    def __init__(
        self,
        libraries: Sequence[str],
        confine: bool | Method,
        variables: Mapping[str, str] = {},
    ) -> None:
        """Unless a method to `confine` is named, it is the best that works here."""
        self._libraries, self._confine, self._variables = libraries, confine, variables
        self._method: Method | None = None
        self._home = ""
        self._lender: Lender | None = None
        self._starting = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._requests: socket.socket
        self._closed = False

    def start(self) -> None:
        with self._starting:
            if self._closed:
                raise HoldoutError("grading was stopped")
            if self._process and self._process.poll() is None:
                return
            if self._confine:
                self._method = (
                    self._confine if isinstance(self._confine, Method) else _required_method()
                )
            method = {VARIABLE: str(self._method)} if self._method else {}
            self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            self._home = home = os.path.realpath(tempfile.mkdtemp(prefix="holdout-"))
            if self._method and self._method.own_user:
                from holdout.runner.confine import lender  # It needs libseccomp.

                self._lender = lender.Lender(self._method, home)
            module = ["-P", "-m", "holdout.runner.server.forkserver"]
            with theirs:
                self._process = subprocess.Popen(
                    [sys.executable, *module, str(theirs.fileno()), *self._libraries],
                    env={**_environment(home), **self._variables, **method},
                    cwd=home,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,  # It outlives Ctrl-C just long enough to clean up.
                )

    def run(self, plan: Plan) -> Report:
        self.start()
        wait = min(_LEAST_WAIT + _PATIENCE * plan.limits.notebook_seconds, _LONGEST_WAIT)
        try:
            judge = Fork(self._requests, JUDGE, also=[self._requests.fileno()])
            with contextlib.ExitStack() as lent:
                try:
                    self._lend_root(lent, judge.pid, plan)
                    judge.connection.settimeout(wait)
                    (channel := Channel(judge.connection)).send(pickle.dumps(plan))
                    answer = pickle.loads(channel.receive())  # The judge is ours.
                finally:
                    judge.end()
        except (EOFError, OSError) as error:
            cause = str(error) or "it was killed, or crashed"
            raise HoldoutError(f"its judge was lost ({cause}); run the command again") from error
        if isinstance(answer, str):
            raise HoldoutError(answer)
        return answer

    def store(self, calls: Mapping[str, bytes]) -> str:
        """Returns a folder of them, which judges can read and students cannot."""
        self.start()
        folder = tempfile.mkdtemp(dir=self._home)
        with contextlib.suppress(OSError):  # A call that is not there is computed.
            write_files(Path(folder), calls)
        return folder

    def _lend_root(self, lent: contextlib.ExitStack, judge: int, plan: Plan) -> None:
        if not (self._lender and plan.confine):
            return
        try:
            readable = Readable.with_installed(plan.readable, plan.secrets)
            lent.enter_context(self._lender.lending(judge, readable, plan.read_only))
        except (OSError, ValueError) as error:
            raise HoldoutError(f"could not confine: no root folder was made ({error})") from error

    def close(self) -> None:
        """Returns once every process and scratch folder is gone."""
        with self._starting:
            self._closed = True
        if self._process:
            with self._requests:
                self._requests.shutdown(socket.SHUT_RDWR)  # Judges hold copies of it.
                self._process.wait()


def prepare_mirror(read_only: tuple[str, ...] = (), secrets: tuple[str, ...] = ()) -> None:
    """While an image is built, so that none of its containers has to make the mirror."""
    from holdout.runner.confine import mirror  # Linux only.

    readable = Readable.with_installed(read_only, secrets)
    mirror.refresh(mirror.root_for(Path(Method("mirror").store), readable), readable)


def what_confinement_lacks() -> str | None:
    """None if a process can really be confined here."""
    try:
        best_method()
    except OSError as lack:
        return str(lack)
    return None


def best_method() -> Method:
    """Raises OSError with the reason that there is none."""
    if sys.platform != "linux":
        raise OSError("this is not Linux")
    return _probe()


@functools.cache
def _probe() -> Method:
    command = [sys.executable, "-P", "-m", "holdout.runner.probe"]
    done = subprocess.run(
        command,
        env={**_environment(os.devnull), "TMPDIR": tempfile.gettempdir()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise OSError(last_line or f"the attempt ended with exit code {done.returncode}")
    return Method.read(done.stdout)


def _required_method() -> Method:
    try:
        return best_method()
    except OSError as lack:
        raise HoldoutError(
            f"Students' code cannot be confined here: {lack}. Grade on Linux, as root or with "
            "Landlock, or set `c.Holdout.confine = False` in nbgrader_config.py to run their "
            "code with your own rights."
        ) from None


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "grader"


def _environment(home: str) -> dict[str, str]:
    """Built up from nothing, so that none of the grader's secrets can be in it."""
    one_thread = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **dict.fromkeys(one_thread, "1"),
        "HOME": home,
        **dict.fromkeys(("USER", "LOGNAME"), _user()),
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), "/usr/local/bin", os.defpath]),
        "LANG": "C.UTF-8",
        "NBGRADER_EXECUTION": "autograde",
        "PYTHONHASHSEED": "0",
        "PYTHONUSERBASE": site.getuserbase(),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "MPLCONFIGDIR": str(user_cache_path("holdout") / "matplotlib"),  # Its list of fonts.
        "MALLOC_ARENA_MAX": "2",  # Each thread's own arena would count 64 MB to the limit.
        # Freed arrays stay in the heap, instead of being mapped and faulted in again each time.
        "MALLOC_MMAP_THRESHOLD_": str(32 * MB),
        "MALLOC_TRIM_THRESHOLD_": str(64 * MB),
        "PIP_NO_INDEX": "1",
        "PIP_DRY_RUN": "1",
    }

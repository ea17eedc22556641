"""Keeps the time limits, by a clock that shows the same on a busy machine as on an idle one."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator
from time import monotonic, sleep  # Out of reach of a test that patches `time`.

from holdout.runner.confine import processes
from holdout.runner.protocol.limits import Cutoff, Limits

_LONGEST_TICK = 1.0
_GRACE_SECONDS = 2  # For an interrupted cell to unwind.


class Clock(threading.Thread):
    """Counts the time for which the judge and the student's processes compute, or all sleep."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(daemon=True)
        self.passed: Cutoff | None = None  # The limit that this cell has passed.
        self.fault: OSError | None = None
        self._limits, self._cores = limits, len(os.sched_getaffinity(0))
        self._tick = min(_LONGEST_TICK, limits.cell_seconds / 20, limits.notebook_seconds / 20)
        self._lock = threading.RLock()
        self._student = os.getpid()  # Its process group, once there is one.
        self._end_of_cell: float | None = None
        self._seconds = self._computed = 0.0
        self._looked = monotonic()

    @property
    def out_of_time(self) -> bool:
        return self._seconds >= self._limits.notebook_seconds

    def read(self) -> float:
        with self._lock:
            pids = processes.members((os.getpid(), self._student))
            busy = sum(t != self.native_id for pid in pids for t in processes.runnable_threads(pid))
            computed, now = sum(map(processes.processor_seconds, pids)), monotonic()
            self._seconds += max(0, computed - self._computed) / min(busy or 1, self._cores)
            if not busy:  # After a much longer gap, it was the machine that slept.
                self._seconds += min(now - self._looked, 4 * self._tick)
            self._computed, self._looked = computed, now
            return self._seconds

    @contextlib.contextmanager
    def timing(self, student: int, stop: Callable[[Cutoff], None]) -> Iterator[None]:
        """Time one cell. At a limit the `student` group is interrupted; later, `stop` is called."""

        in_cell = True

        def give_up(*_: object) -> None:
            if in_cell and self.passed:
                stop(self.passed)

        with self._lock:
            self._student, self.passed = student, None
            signal.signal(signal.SIGPROF, give_up)
            # The last reading is up to a tick old.
            end = self._seconds + self._tick + self._limits.cell_seconds
            self._end_of_cell = min(end, self._limits.notebook_seconds)
        try:
            yield
        finally:
            in_cell = False  # First, since the signal can come again while we wait for the lock.
            with self._lock:
                self._end_of_cell = None

    def run(self) -> None:
        while True:
            sleep(self._tick)
            try:
                with self._lock:
                    self._enforce(self.read())
            except OSError as error:
                self.fault = error

    def _enforce(self, now: float) -> None:
        if self._end_of_cell is None or now < self._end_of_cell:
            return
        if not self.passed:
            limit = "notebook_seconds" if self.out_of_time else "cell_seconds"
            self.passed, self._end_of_cell = self._limits.passed(limit), now
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._student, signal.SIGINT)  # This keeps what the cell has defined.
        elif now > self._end_of_cell + _GRACE_SECONDS:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGPROF)

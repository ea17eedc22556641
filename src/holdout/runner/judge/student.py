"""The judge's hold on one student's process."""

import contextlib
import os
import pickle
import signal
import socket
import sys
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from holdout.runner.confine import processes, scratch
from holdout.runner.confine.method import Confinement, Method
from holdout.runner.judge import errors, gaps, remote
from holdout.runner.judge.clock import Clock
from holdout.runner.judge.files import SharedFiles
from holdout.runner.judge.machine import KILLED, MachineFault
from holdout.runner.judge.outputs import Outputs
from holdout.runner.judge.recorded import RecordedCalls
from holdout.runner.kernel.process import READY, Setup
from holdout.runner.protocol import changes, wire
from holdout.runner.protocol.channel import Channel, Malformed
from holdout.runner.protocol.fork import STUDENT, Fork
from holdout.runner.protocol.limits import Cutoff
from holdout.runner.protocol.objects import name_of
from holdout.runner.protocol.plan import Plan, Step

if TYPE_CHECKING:
    from holdout.runner.confine.supervisor import Supervisor
    from holdout.runner.confine.watchdog import Watchdog

_DYING_SECONDS = 2
_MOST_ERRORS = 20
_UNCROSSED = "A value cannot be handed between the test and the notebook, since {}."


class Stopped(BaseException):
    """A cell passed a limit or lost its process. No `except Exception` in a test may hide that."""

    def __init__(self, reason: Cutoff | str | None) -> None:
        super().__init__(str(reason))
        self.cutoff = reason if isinstance(reason, Cutoff) else Cutoff(str(reason))


class Student:
    def __init__(
        self,
        server: socket.socket,
        plan: Plan,
        folder: Path,
        outputs: Outputs,
        clock: Clock,
        files: SharedFiles,
        recorded: RecordedCalls,
    ) -> None:
        self.alive, self.files = True, files
        self.calls = 0
        self.stopped: Stopped | None = None
        self.errors: list[str] = []  # Of this cell, also those that a test caught.
        self.before_call: Callable[[], None] = lambda: None
        self._supervisor = _supervisor(plan, folder) if plan.confine else None
        where = self._supervisor.where if self._supervisor else None
        inner, outer = (where.folder, where.outer_folder) if where else (str(folder),) * 2
        self.work = Path(inner, plan.work)  # As their code sees it.
        laid_out = scratch.lay_out(Path(outer), plan.work, plan.student_files, plan.read_only)
        self.folder = os.open(laid_out, os.O_RDONLY)  # Their code could put a link in its place.
        self._plan, self._outputs, self._clock, self._recorded = plan, outputs, clock, recorded
        self._references = weakref.WeakValueDictionary[int, remote.Reference]()
        private = {Path(name).stem for name in plan.judge_files.keys() - plan.course_files}
        self._writer = remote.Writer({"__main__", *private})
        self._fork = Fork(server, STUDENT)
        self.pid = self._fork.pid
        self._channel = Channel(self._fork.connection, wire.MESSAGE_LIMIT)
        self._fault: str | None = None
        self._watchdog = self._set_up(where, inner)

    def _set_up(self, where: Confinement | None, folder: str) -> "Watchdog | None":
        plan = self._plan
        setup = Setup(
            where, folder, str(self.work), plan.course_files, plan.seed, plan.reused, plan.records
        )
        self._channel.send(pickle.dumps(setup))
        word, descriptors, _, _ = socket.recv_fds(self._fork.connection, 1000, 1)
        if word != READY:
            cause = word.decode(errors="replace") or "it ended at once"
            verb = "confine" if plan.confine else "start"
            raise MachineFault(f"could not {verb} the student's process ({cause})")
        return self._supervisor.watch(self.pid, descriptors) if self._supervisor else None

    def begin_cell(self) -> None:
        self.stopped, self.errors = None, []

    def run(self, step: Step, count: int) -> None:
        self.ask("run", step.source, step.index, count, step.is_test, list(self._references))

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call a method of the kernel, and return or raise what it did."""
        if self.stopped:
            raise self.stopped
        if is_call := method == "doctest" or (method, *arguments[:1]) == ("apply", "__call__"):
            self.before_call()
        try:
            request = self._writer.write((method, *arguments))
        except (pickle.PicklingError, TypeError, AttributeError):
            gaps.note(_UNCROSSED.format("it cannot be copied"), certain=method != "bind")
            raise
        effects: list[tuple[Any, ...]] = []
        try:
            self._channel.send(request)
            kind, payload = self._await_reply(effects, in_cell=method == "run")
            if kind == "error":
                payload = errors.read_error(payload, may_stop=arguments[:1] == ("__next__",))
        except Malformed as problem:
            self.stop(f"Your code sent the grader something that it cannot read ({problem}).")
        except (EOFError, OSError):
            self.stop(None)
        if self._clock.passed:
            self.stopped = Stopped(self._clock.passed)
            raise self.stopped
        if is_call:
            self.calls += 1
            self.files.fetch(self.folder)
        if effects and method == "apply":
            same = _carry_over(effects, (*arguments[1], *arguments[2].values()))
            payload = payload if same is None or kind == "error" else same
        if kind == "value":
            value = payload[0] if method == "look_up" and type(payload) is tuple else payload
            self.files.got_bytes |= type(value) in (bytes, bytearray)
            return payload
        self.errors = [*self.errors[-_MOST_ERRORS:], f"{payload.failure.name}: {payload}"]
        if name_of(type(payload)) == name_of(wire.CannotCross):
            gaps.note(_UNCROSSED.format(str(payload)[:100]), certain=method != "bind")
        errors.raise_from_their_line(payload)

    def pair(self, function: Any, name: str) -> None:
        """Where a test passes this given function, the student's code gets its own copy."""
        with contextlib.suppress(errors.StudentError):
            self._writer.twins[id(function)] = self.ask("look_up", name)[0]

    def check_disk(self) -> None:
        """A cell may have been quicker than the watchdog."""
        if self._watchdog:
            self._watchdog.check()
            if self._watchdog.passed:
                self.stop(None)

    def check_machine(self) -> None:
        if fault := self._fault or self._clock.fault or (self._watchdog and self._watchdog.fault):
            raise MachineFault(f"lost hold of the student's process ({fault})")

    def stop(self, reason: Cutoff | str | None) -> NoReturn:
        """End the process. With no reason, it has ended by itself or by the watchdog."""
        if self.alive:
            patience = time.monotonic() + (0 if reason else _DYING_SECONDS)
            while not (ended := processes.has_ended(self.pid)) and time.monotonic() < patience:
                time.sleep(0.005)
            if (code := self.end()) is None:
                self._fault = "the grading server has stopped"
            if self._watchdog and self._watchdog.passed:
                reason = self._plan.limits.passed(self._watchdog.passed)
            elif ended and code == -signal.SIGKILL:
                self.errors.append(KILLED)
            if not (reason := reason or self._clock.passed):
                how = signal.strsignal(-code) if code and code < 0 else f"exit code {code}"
                reason = f"Python exited or crashed here ({how}), and was started again."
            self.stopped = Stopped(reason)
        raise self.stopped or Stopped(reason)

    def end(self) -> int | None:
        self.alive = False
        if self._watchdog:
            self._watchdog.stop()
        code = self._fork.end()
        if self._supervisor:
            self._supervisor.release()
        return code

    def _await_reply(self, effects: list[tuple[Any, ...]], in_cell: bool) -> tuple[str, Any]:
        while True:
            message = wire.unpack(self._channel.receive(), self._reference)
            if type(message) is not tuple or not message or type(message[0]) is not str:
                raise Malformed("not a message")
            match message:
                case ("value" | "error" as kind, payload):
                    return kind, payload
                case ("output", str(kind), dict(content)) if in_cell:
                    self._outputs.add(kind, content)
                case ("output", str(kind), dict(content)):
                    _print_for_test(kind, content)
                case ("changed", int(), _) | ("is argument", int()):
                    effects.append(message)
                case ("call", int(number), tuple(args), dict(kwargs)):
                    self._call_back(None if in_cell else number, args, kwargs)
                case ("too large",):
                    self._outputs.cut()
                case ("look up", str(key)):
                    self._channel.send(self._recorded.look_up("student", key) or b"")
                case ("keep", str(key), bytes(record)) if self._plan.records:
                    self._recorded.keep("student", key, record)
                case _:
                    raise Malformed("not a message")

    def _reference(self, description: Any, *items: Any) -> Any:
        if (known := self._references.get(description[0])) is None:
            known = self._references[description[0]] = remote.make_reference(self.ask, description)
        if items:
            return remote.with_items(known, *items)
        return known

    def _call_back(self, number: int | None, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        try:
            if number not in self._writer.callbacks:
                raise RuntimeError("a test's function can be called only during a test")
            reply = self._writer.write((self._writer.callbacks[number](*args, **kwargs), None))
        except Exception as error:
            reply = self._writer.write((None, remote.plain_error(error, str(error))))
        if self._clock.passed:  # It was interrupted, and no longer waits for this.
            self.stop(self._clock.passed)
        self._channel.send(b"")  # No more questions come before the reply.
        self._channel.send(reply)


def _supervisor(plan: Plan, folder: Path) -> "Supervisor":
    from holdout.runner.confine.supervisor import Supervisor  # It needs libseccomp.

    if not (method := Method.of_this_server()):
        raise ValueError("this server was not started to confine")
    where = Confinement(str(folder), plan.secrets, plan.limits, method, plan.readable)
    return Supervisor(where, os.environ["HOME"])


def _carry_over(effects: list[tuple[Any, ...]], passed: tuple[Any, ...]) -> Any:
    """Change the test's arguments as the call changed its copies. Returns one that it returned."""
    returned = None
    for kind, place, *new in effects:
        if kind == "is argument":
            returned = passed[place]
        elif not remote.is_reference(passed[place]):
            changes.update(passed[place], *new)
    return returned


def _print_for_test(kind: str, content: dict[str, Any]) -> None:
    """Through the judge's own streams, so that a test can silence or read it."""
    match kind, content:
        case "stream", {"name": str(name), "text": str(text)}:
            (sys.stderr if name == "stderr" else sys.stdout).write(text)

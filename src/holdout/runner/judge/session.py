"""Runs a notebook's cells in order, starting the student's process again whenever it is lost."""

import builtins
import contextlib
import errno
import os
import pickle
import shutil
import socket
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from holdout.runner.confine import scratch
from holdout.runner.judge.barriers import NETWORK, barrier
from holdout.runner.judge.clock import Clock
from holdout.runner.judge.errors import StudentError
from holdout.runner.judge.files import SharedFiles
from holdout.runner.judge.machine import Machine, MachineFault, memory_is_capped
from holdout.runner.judge.outputs import Outputs
from holdout.runner.judge.recorded import RecordedCalls
from holdout.runner.judge.student import Stopped, Student
from holdout.runner.judge.testcell import Tests, is_tests_code
from holdout.runner.kernel.authorship import Authorship
from holdout.runner.kernel.shell import NotebookShell
from holdout.runner.protocol.channel import Channel
from holdout.runner.protocol.plan import Outcome, Plan, Report, Step
from holdout.runner.protocol.seeds import seed_everything

_SEARCHED = 4000  # Characters at the end of each output, where a failure would be told.


def serve(connection: socket.socket, server: socket.socket) -> None:
    """Take one plan, and answer with its report or with why there is none."""
    channel = Channel(connection)
    plan: Plan = pickle.loads(channel.receive())
    answer: Report | str
    try:
        with contextlib.closing(_Session(plan, server)) as session:
            answer = session.run()
    except MachineFault as fault:
        answer = str(fault)
    except (OSError, MemoryError) as error:
        answer = str(MachineFault(f"failed ({type(error).__name__}: {error})"))
    except Exception:
        answer = traceback.format_exc()
    channel.send(pickle.dumps(answer))


class _Session:
    def __init__(self, plan: Plan, server: socket.socket) -> None:
        self._plan, self._server = plan, server
        self._outputs, self._clock = Outputs(plan.limits), Clock(plan.limits)
        self._student: Student | None = None
        self._tests: Tests | None = None
        self._authorship = Authorship(is_tests_code)
        self._folder = Path(tempfile.mkdtemp())
        self._machine = Machine(self._folder, plan.limits)
        self._memory_is_capped = memory_is_capped(plan.limits)
        self._recorded = RecordedCalls(plan)
        self._survived: list[Step] = []  # What a new process has to catch up on.

    def run(self) -> Report:
        self._prepare_judge()
        outcomes = {
            step.index: self._run_step(step, count)
            for count, step in enumerate(self._plan.steps, start=1)
        }
        if not (student := self._student):
            return Report(outcomes, self._plan.student_files if self._plan.keep_files else {})
        student.end()
        files = scratch.snapshot(student.folder, self._plan.room) if self._plan.keep_files else {}
        return Report(outcomes, files, self._recorded.new)

    def close(self) -> None:
        if self._student:
            self._student.end()
        _remove(self._folder)

    def _prepare_judge(self) -> None:
        plan = self._plan
        home = scratch.lay_out(self._folder / "judge", plan.work, plan.judge_files, plan.read_only)
        self._files = SharedFiles(home, plan.judge_files.keys(), plan.room)
        os.chdir(home)
        sys.path.insert(0, str(home))
        seed_everything(plan.seed + 1)
        NotebookShell.instance().connect(self._publish)
        vars(builtins)["holdout_clock"] = self._clock.read
        self._clock.start()
        if plan.confine:
            from holdout.runner.confine.enter import limit_memory  # Linux only.

            limit_memory(plan.limits.memory_mb + 1024)  # A small reply can unfold to much.

    def _publish(self, kind: str, content: dict[str, Any]) -> None:
        if kind == "stream" and content["name"] == "stderr":
            content["by_test"] = self._authorship.test_is_speaking()
        self._outputs.add(kind, content)

    def _run_step(self, step: Step, count: int) -> Outcome:
        outcome = Outcome(count)
        student = self._living_student()
        self._outputs.start(outcome)
        try:
            if student is None:
                raise Stopped(self._plan.limits.passed("notebook_seconds"))
            calls = student.calls
            with self._time_limit(student):
                self._execute(step, student, outcome)
            if not step.judged or student.calls > calls:
                student.check_disk()
            self._survived.append(step)
        except Stopped as stop:
            outcome.limit, outcome.failure, outcome.not_attempted = stop.cutoff, None, False
            self._outputs.add_error("GradingStopped", str(stop))
        self._outputs.finish()
        if student:
            self._look_for_causes(student, outcome)
        return outcome

    def _execute(self, step: Step, student: Student, outcome: Outcome) -> None:
        try:
            self._send(step, student, outcome.count)
        except StudentError as error:
            if not step.judged:
                outcome.failure = error.failure
                if not any(output["output_type"] == "error" for output in outcome.outputs):
                    self._outputs.add_error(error.failure.name, error.failure.message)
        if step.judged:
            self._tests = self._tests or Tests(
                self._plan, self._folder / "judge", self._outputs, self._recorded
            )
            self._tests.run(step, student, outcome)
        if student.stopped:  # A test's bare `except` swallowed it.
            raise student.stopped
        if failure := outcome.failure:
            if failure.name.endswith("MemoryError"):
                if self._memory_is_capped:
                    raise MachineFault(
                        "allows less memory than c.Holdout.memory_mb (see ulimit -v)"
                    )
                outcome.limit = self._plan.limits.passed("memory_mb")
            elif failure.message.startswith(f"[Errno {errno.EFBIG}]"):
                outcome.limit = self._plan.limits.passed("disk_mb")

    def _send(self, step: Step, student: Student, count: int) -> None:
        """Run as much of a step as belongs in the student's process."""
        if step.judged:
            student.ask("begin_test", step.imports, step.index)
        else:
            student.run(step, count)

    def _look_for_causes(self, student: Student, outcome: Outcome) -> None:
        """Of a failure, other than the student's work."""
        student.check_machine()
        printed = (_text(output)[-_SEARCHED:] for output in outcome.outputs[-20:])
        said = "\n".join([*student.errors, *printed])
        # The judge's own error may quote a hidden test, so at most a module's name is repeated.
        errors = (output.get("evalue", "")[-_SEARCHED:] for output in outcome.outputs)
        if sign := self._machine.check("\n".join([said, *errors])):
            outcome.doubted = True
            outcome.barrier = f'The grading machine reported "{sign}" here, in each of two runs.'
        if outcome.failure is None or not outcome.failure.students:
            missing = (o for o in outcome.outputs if o.get("ename") == "ModuleNotFoundError")
            said += "".join(f"\n{output['evalue']}" for output in missing)
        limits = self._plan.limits if self._plan.confine else None
        outcome.barrier = outcome.barrier or barrier(said, str(student.work), limits)
        if outcome.barrier == NETWORK and student.alive:
            with self._time_limit(student), contextlib.suppress(StudentError, Stopped):
                self._put_back_files(student)

    def _put_back_files(self, student: Student) -> None:
        """A download that failed may have emptied or removed the file that it was to replace."""
        found = ((name, scratch.status(name, at)) for name, at in scratch.walk(student.folder))
        whole = {name for name, status in found if status and status.st_size}
        files = self._plan.student_files
        student.ask("write", {name: files[name] for name in files.keys() - whole if files[name]})

    def _living_student(self) -> Student | None:
        """A process that has run every cell so far, but for those that were stopped."""
        while not self._clock.out_of_time:
            if self._student and self._student.alive:
                return self._student
            if self._student:
                os.close(self._student.folder)
            _remove(self._folder / "student")
            (self._folder / "student").mkdir(exist_ok=True)
            folder = Path(tempfile.mkdtemp(dir=self._folder / "student"))
            self._student = Student(
                self._server,
                self._plan,
                folder,
                self._outputs,
                self._clock,
                self._files,
                self._recorded,
            )
            self._catch_up(self._student)
        return None

    def _catch_up(self, student: Student) -> None:
        with self._outputs.muted():
            for count, step in enumerate(list(self._survived), start=1):
                try:
                    with self._time_limit(student), contextlib.suppress(StudentError):
                        self._send(step, student, count)
                except Stopped:
                    self._survived.remove(step)
                self._look_for_causes(student, Outcome(count))
                if not student.alive:
                    return

    @contextlib.contextmanager
    def _time_limit(self, student: Student) -> Iterator[None]:
        student.begin_cell()
        with self._clock.timing(student.pid, student.stop):
            yield


def _text(output: dict[str, Any]) -> str:
    """A test with parts shows its errors in a display."""
    data = output["data"] if output["output_type"] == "display_data" else {}
    return output.get("text") or data.get("text/plain", "")


def _remove(folder: Path) -> None:
    """What resists is left to the server, which removes everything when it stops."""
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)

"""Runs a test cell in the judge, with the student's names at hand."""

import builtins
import dis
import json
import linecache
import os
import tempfile
import traceback
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

from holdout.runner.cache.reuse import Reuse
from holdout.runner.judge import gaps
from holdout.runner.judge.bridge import Bridge
from holdout.runner.judge.compiling import HELPERS, compile_test
from holdout.runner.judge.errors import StudentError
from holdout.runner.judge.gaps import TEST_FILE
from holdout.runner.judge.guard import Guard
from holdout.runner.judge.names import Namespace
from holdout.runner.judge.outputs import Outputs
from holdout.runner.judge.recorded import RecordedCalls
from holdout.runner.judge.student import Stopped, Student
from holdout.runner.kernel.process import use_one_core
from holdout.runner.protocol.plan import Failure, Outcome, Plan, Step

_FINDINGS = "holdout_findings"
# These say what is wrong with an answer's form. Others may quote a hidden value.
_QUOTABLE = (AttributeError, NameError, TypeError)


class Tests:
    """Made before a notebook's first test in the judge, which it changes for good."""

    def __init__(self, plan: Plan, folder: Path, outputs: Outputs, recorded: RecordedCalls) -> None:
        self._outputs, self._names = outputs, Namespace()
        keep = partial(recorded.keep, "judge") if plan.records else None
        Reuse(partial(recorded.look_up, "judge"), keep).intercept(plan.reused)
        self._names.stand_for_main()
        self._bridge = Bridge(self._names)
        vars(builtins).update(HELPERS)
        use_one_core()
        tempfile.tempdir = str(folder)
        if plan.confine:
            Guard(plan, folder)

    def run(self, step: Step, student: Student, outcome: Outcome) -> None:
        names, file = self._names, f"{TEST_FILE} {outcome.count}>"
        linecache.cache[file] = (0, None, step.source.splitlines(keepends=True), file)
        names.begin_test(student, step)
        self._bridge.begin_test(student, step.settings)
        student.files.begin_test()
        student.files.fetch(student.folder)
        gaps.take()
        visible_lines = 0
        try:
            visible, hidden, last, visible_lines = compile_test(
                step.source, file, step.scope.visible_lines
            )
            self._run_visible(visible)
            exec(hidden, names)
            if last and (result := eval(last, names)) is not None:
                shown = {"data": {"text/plain": repr(result)}, "metadata": {}}
                self._outputs.add("execute_result", shown)
        except Stopped:
            raise
        except BaseException as error:  # pytest's failures are no `Exception`.
            self._outputs.add_error(type(error).__name__, str(error), _traceback(error))
            _note_failure(error, outcome, file, visible_lines)
        finally:
            outcome.gap, outcome.likely_gap = gaps.take()
            names.end_test()
            if (findings := names.pop(_FINDINGS, None)) is not None:
                outcome.findings = json.loads(json.dumps(findings, default=_plain))

    def _run_visible(self, code: CodeType) -> None:
        """What it leaves is there for later answers, as it was for the student in Jupyter."""
        try:
            exec(code, self._names)
        finally:
            steps = dis.get_instructions(code)
            self._names.hand_over({step.argval: 0 for step in steps if step.opname == "STORE_NAME"})
            self._bridge.before_call(earlier_too=False)


def is_tests_code(file: str) -> bool | None:
    """As Authorship wants it. What a student's code prints comes by way of `Student`."""
    return file.startswith(TEST_FILE) or (
        False if file == Student.ask.__code__.co_filename else None
    )


def _note_failure(error: BaseException, outcome: Outcome, file: str, visible_lines: int) -> None:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame for frame in frames if frame.filename == file]
    outcome.in_hidden_part = not lines or any((f.lineno or 0) > visible_lines for f in lines)
    outcome.not_attempted = isinstance(error, NotImplementedError)
    theirs = error if isinstance(error, StudentError) else error.__cause__
    if isinstance(theirs, StudentError):
        outcome.failure = theirs.failure
    if isinstance(error, StudentError):
        return
    if isinstance(error, Exception) and not isinstance(error, AssertionError | NotImplementedError):
        message = str(error) if isinstance(error, _QUOTABLE) else ""
        outcome.failure = Failure(type(error).__name__, message, students=False)
    elif not outcome.in_hidden_part:
        outcome.message = str(error).strip() or f"The test failed at `{lines[-1].line}`."
    elif _is_authors(frames[-1]):
        outcome.message = str(error) or None  # A library's message would show the expected value.


def _is_authors(frame: traceback.FrameSummary) -> bool:
    return frame.filename.startswith((TEST_FILE, os.getcwd() + os.sep))


def _traceback(error: BaseException) -> list[str]:
    if render := getattr(error, "_render_traceback_", None):  # IPython's protocol.
        return render()
    frames = traceback.extract_tb(error.__traceback__)
    shown = [frame for frame in frames if _is_authors(frame) or frame.filename.startswith("<ipy")]
    lines = [*traceback.format_list(shown), *traceback.format_exception_only(error)]
    return [line.rstrip() for line in lines]


def _plain(value: Any) -> Any:
    return value.tolist() if type(value).__module__ == "numpy" else None

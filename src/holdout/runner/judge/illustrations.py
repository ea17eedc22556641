"""Records what the solution's illustrations show, and says when that can stand for a student's.

It can when each name that the cell uses has the solution's value, or holds an answer that did as
well in its tests as the solution, changed nothing while they ran, and has not changed since.
"""

import contextlib
from collections.abc import Collection, Iterator

from holdout.runner.cache.state import State
from holdout.runner.judge.remote import StudentError
from holdout.runner.judge.student import Student
from holdout.runner.protocol.plan import Illustration, Outcome, Plan, Step


class Illustrations:
    def __init__(self, plan: Plan) -> None:
        self.recorded: dict[str, Illustration] = {}
        self._known, self._records = plan.illustrations, plan.records
        self._passed: dict[str, State] = {}  # By test and its value, the answers as they were.

    def find(self, step: Step, student: Student) -> Illustration | None:
        """The solution's, if the step need not run."""
        if step.uses is None or not (known := self._known.get(step.source)):
            return None
        state = _state(student, step.uses)
        for name, value in known.inputs.items():
            passed = [self._passed.get(test, {}).get(name) for test in known.tests.get(name, ())]
            is_right = bool(passed) and all(each == state.get(name) for each in passed)
            if state.get(name) is None or (state[name] != value and not is_right):
                return None
        if known.imports:
            try:
                student.ask("load", known.imports)
            except StudentError:
                return None
        return known

    @contextlib.contextmanager
    def watching(self, step: Step, student: Student, outcome: Outcome) -> Iterator[None]:
        """Around a step that runs."""
        records = step.uses is not None and self._records
        if not (records or step.examines):
            yield
            return
        names = step.uses or step.examines
        before = _state(student, names)
        present, modules = student.ask("present") if records else ({}, [])
        yield
        failed = any(output["output_type"] == "error" for output in outcome.outputs)
        if failed or outcome.limit or outcome.complaint or not before:
            return
        if _state(student, names) != before:
            return
        if records:
            self._record(step, student, outcome, before, present, modules)
        else:
            results = (each["data"] for each in outcome.outputs if "execution_count" in each)
            value = next((each.get("text/plain") for each in results), None)
            self._passed[f"{step.name} {value}"] = {name: before.get(name) for name in names}

    def _record(
        self,
        step: Step,
        student: Student,
        outcome: Outcome,
        state: State,
        present: dict[str, int],
        modules: list[str],
    ) -> None:
        now, loaded = student.ask("present")
        if {name for name, _ in present.items() ^ now.items()} - step.sets:
            return
        if any(output.get("name") == "stderr" for output in outcome.outputs):
            return  # A warning may quote a line of the solution's.
        tests = {
            name: [test for test, answers in self._passed.items() if answers.get(name) == value]
            for name, value in state.items()
        }
        inputs = {name: value for name, value in state.items() if name}
        imports = sorted(set(loaded) - set(modules))
        self.recorded[step.source] = Illustration(inputs, tests, imports, outcome.outputs)


def _state(student: Student, names: Collection[str]) -> State:
    """Empty if their code has broken the means to tell."""
    with contextlib.suppress(StudentError):
        state = student.ask("checksums", sorted(names))
        if type(state) is dict and all(type(each) in (str, type(None)) for each in state.values()):
            return state
    return {}

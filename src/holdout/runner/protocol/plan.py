"""What the judge is asked to run, and what it reports: plain data both ways."""

from dataclasses import dataclass, field
from typing import Any

from holdout.runner.protocol.limits import MB, Cutoff, Limits


@dataclass(frozen=True)
class Scope:
    """What the lab's own cells make of the names that a test may use."""

    given: dict[str, str] = field(default_factory=dict)  # The code for each that the judge makes.
    imported: frozenset[str] = frozenset()  # Those of them that an answer is meant to import.
    theirs: frozenset[str] = frozenset()  # The student's, even if Python has them too.
    classes: frozenset[str] = frozenset()
    inputs: frozenset[str] = frozenset()  # The globals that the solution's functions read.
    mentioned: frozenset[str] = frozenset()  # All that the solution and the given cells read.
    visible_lines: int = 0  # So many lines of the test hold no secret.


@dataclass(frozen=True)
class Step:
    """A code cell."""

    index: int
    source: str
    judged: bool = False  # It runs in the judge, not in the student's process.
    imports: str = ""  # Of a judged cell's visible part, which later cells may count on.
    is_test: bool | None = False  # None for a cell that is neither a test nor the student's.
    rebound: frozenset[str] = frozenset()  # What the cells since the last test should define.
    settings: tuple[str, ...] = ()  # The lines by which those cells should set libraries' options.
    scope: Scope = Scope()


@dataclass(frozen=True)
class Plan:
    steps: list[Step]
    student_files: dict[str, bytes]
    judge_files: dict[str, bytes]
    limits: Limits
    confine: bool = True
    secrets: tuple[str, ...] = ()
    seed: int = 3_058_416_793  # No author would pick it, so a missing seed is not made good.
    records: bool = False  # It is the solution's run, whose calls are wanted.
    reused: tuple[str, ...] = ()  # The functions and classes that the lab lists.
    recorded_calls: str = ""  # The folder that holds the solution's.
    read_only: tuple[str, ...] = ()  # More folders that the student's code may read.
    packages: tuple[
        str, ...
    ] = ()  # The folders of those that were installed with `pip install -e`.
    work: str = "work"  # Where the lab's folder seems to lie among those.
    keep_files: bool = False  # Report the student's folder as it is at the end.

    @property
    def room(self) -> int:
        """The most bytes that the student's folder may hold."""
        return sum(map(len, self.student_files.values())) + self.limits.disk_mb * MB

    @property
    def readable(self) -> tuple[str, ...]:
        """Besides the system and Python."""
        return *self.read_only, *self.packages

    @property
    def course_files(self) -> frozenset[str]:
        """Those that both sides are given."""
        return frozenset(self.student_files.keys() & self.judge_files.keys())


@dataclass(frozen=True)
class Failure:
    """An exception that ended a cell."""

    name: str
    message: str
    students: bool  # The student's process raised it.
    place: tuple[int, int, str] | None = None  # Cell, line number and line of their code.


@dataclass
class Outcome:
    """How a step went."""

    count: int
    outputs: list[dict[str, Any]] = field(default_factory=list)
    failure: Failure | None = None  # What the student's code raised, or a test could not use.
    message: str | None = None  # From a failed check, written by its author for the student.
    not_attempted: bool = False
    limit: Cutoff | None = None
    findings: dict[str, Any] | None = None
    complaint: str = ""  # What a test itself wrote to stderr.
    barrier: str | None = None  # A sentence on what the grader's environment denied it.
    in_hidden_part: bool = False  # Where the test failed.
    gap: str | None = None  # A sentence on what the judge could not do as Jupyter would.
    likely_gap: str | None = None  # The same, where that may have made no difference.
    doubted: bool = False  # The machine may have been at fault.


@dataclass(frozen=True)
class Report:
    outcomes: dict[int, Outcome]
    files: dict[str, bytes]
    calls: dict[str, bytes] = field(default_factory=dict)

"""A bar on a terminal, plain lines elsewhere, and a closing summary."""

import logging
import sys
import time
from collections.abc import Iterable

from nbgrader.converters import BaseConverter
from tqdm import tqdm

from holdout.grading.job import Result


class Progress:
    def __init__(self, log: logging.Logger, lab: str) -> None:
        self.failures: dict[str, str] = {}
        self._log, self._lab = log, lab
        self._students: set[str] = set()
        self._due: set[str] = set()
        self._graded: set[str] = set()
        self._started = time.monotonic()
        self._bar: tqdm | None = None

    def expect(self, students: Iterable[str], due: Iterable[str]) -> None:
        """Of these `students`, those who are `due` will be graded, also if they were before."""
        self._students.update(students)
        for student in due:
            self._due.add(student)
            self._graded.discard(student)
            self.failures.pop(student, None)
        if self._due and sys.stderr is not None and sys.stderr.isatty():
            if self._bar is None:
                self._bar = tqdm(desc=self._lab, total=len(self._due), unit="student", leave=False)
            self._bar.total, self._bar.n = len(self._due), self._done

    @property
    def _done(self) -> int:
        return len(self._graded) + len(self.failures)

    def graded(self, student: str, result: Result) -> None:
        self._graded.add(student)
        notebooks = result.notebooks.values()
        scores = [score for graded in notebooks for score in graded.scores.values()]
        self._advance(f"{student}: {sum(filter(None, scores)):g} automatic points")

    def failed(self, student: str, cause: str) -> None:
        self.failures[student] = cause
        self._advance(f"{student}: not graded")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        counts = {
            "graded": len(self._graded),
            "already graded": len(self._students - self._due),
            "not graded": len(self.failures),
            "left for the next run": len(self._due) - self._done,
        }
        parts = [f"{count} {what}" for what, count in counts.items() if count or what == "graded"]
        seconds = time.monotonic() - self._started
        self._log.info("%s: %s (%.1f s).", self._lab, ", ".join(parts), seconds)
        for student, cause in sorted(self.failures.items()):
            self._log.error("Not graded: %s: %s", student, cause)

    def _advance(self, line: str) -> None:
        if self._bar is not None:
            self._bar.update()
        else:
            self._log.info("[%d/%d] %s", self._done, len(self._due), line)


def without_chatter(converter: BaseConverter) -> BaseConverter:
    """A twin that sets permissions without a line in the log for each student."""
    options = {"log": logging.getLogger(__name__), "permissions": converter.permissions}
    return type(converter)(converter.coursedir, parent=converter, **options)

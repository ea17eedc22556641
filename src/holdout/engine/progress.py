"""A bar on a terminal, plain lines elsewhere, and a closing summary."""

import logging
import sys
import time

from nbformat import NotebookNode
from tqdm import tqdm

from holdout.engine.job import Result
from holdout.record import notes, read_record


class Progress:
    def __init__(self, log: logging.Logger, lab: str, total: int, skipped: int) -> None:
        self.failures: dict[str, str] = {}
        self._log, self._lab, self._total, self._skipped = log, lab, total, skipped
        self._graded = 0
        self._to_look_at: list[str] = []
        self._started = time.monotonic()
        on_terminal = total > 0 and sys.stderr is not None and sys.stderr.isatty()
        self._bar = (
            tqdm(desc=lab, total=total, unit="student", leave=False) if on_terminal else None
        )

    def graded(self, student: str, result: Result) -> None:
        self._graded += 1
        notebooks = result.notebooks.values()
        scores = [score for graded in notebooks for score in graded.scores.values()]
        if any(_needs_look(graded.notebook) for graded in notebooks):
            self._to_look_at.append(student)
        self._advance(f"{student}: {sum(filter(None, scores)):g} automatic points")

    def failed(self, student: str, cause: str) -> None:
        self.failures[student] = cause
        self._advance(f"{student}: not graded")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        counts = {
            "graded": self._graded,
            "already graded": self._skipped,
            "not graded": len(self.failures),
            "left for the next run": self._total - self._graded - len(self.failures),
        }
        parts = [f"{count} {what}" for what, count in counts.items() if count or what == "graded"]
        seconds = time.monotonic() - self._started
        self._log.info("%s: %s (%.1f s).", self._lab, ", ".join(parts), seconds)
        if self._to_look_at:
            students = ", ".join(sorted(self._to_look_at))
            self._log.warning("Flagged by a repair or a limit: %s", students)
        for student, cause in sorted(self.failures.items()):
            self._log.error("Not graded: %s: %s", student, cause)

    def _advance(self, line: str) -> None:
        if self._bar is not None:
            self._bar.update()
        else:
            self._log.info("[%d/%d] %s", self._graded + len(self.failures), self._total, line)


def _needs_look(notebook: NotebookNode) -> bool:
    unsure = any(repair.review for repair in read_record(notebook).repairs)
    return unsure or any("limit" in notes(cell) for cell in notebook.cells)

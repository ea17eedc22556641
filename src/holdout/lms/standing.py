"""Where each student stands in a lab: the score, and whether it can be handed out yet."""

import math
from collections import defaultdict
from dataclasses import dataclass

from nbgrader.api import Gradebook

from holdout.course import Course
from holdout.lateness.receipts import read_receipts, time_handed_in
from holdout.pages.marks import Sheet, read_sheets
from holdout.problems import read_problems


@dataclass(frozen=True)
class Standing:
    sheets: list[Sheet]  # One for each notebook; none before grading.
    problem: str | None  # Why the work has no marks, or none that belong to it.
    flagged_late: bool
    time_dropped: bool  # The LMS gave a time, but no time zone was set when it was imported.

    @property
    def score(self) -> float:
        return sum(sheet.score for sheet in self.sheets)

    @property
    def out_of(self) -> float:
        return sum(sheet.out_of for sheet in self.sheets)

    @property
    def penalty(self) -> float:
        return sum(sheet.penalty for sheet in self.sheets)

    @property
    def unmarked(self) -> int:
        return 0 if self.problem else sum(len(sheet.awaiting) for sheet in self.sheets)

    @property
    def final(self) -> bool:
        return not self.problem and not self.unmarked

    @property
    def lateness(self) -> str:
        late_by = next((sheet.late_by for sheet in self.sheets if sheet.late_by), None)
        if late_by:
            hours, minutes = divmod(math.ceil(late_by.total_seconds() / 60), 60)
            return f"{hours} h {minutes} min late"
        if self.time_dropped and any(sheet.due for sheet in self.sheets):
            return "time unknown: set c.Deadlines.timezone and import again"
        timed = any(sheet.due and sheet.handed_in for sheet in self.sheets)
        return "flagged late by the LMS" if self.flagged_late and not timed else ""


def sheets_by_student(gradebook: Gradebook, lab: str) -> dict[str, list[Sheet]]:
    sheets = defaultdict(list)
    for sheet in read_sheets(gradebook, lab):
        sheets[sheet.student].append(sheet)
    return dict(sheets)


def read_standings(course: Course, lab: str) -> dict[str, Standing]:
    """Of everyone who has work or marks."""
    with course.gradebook() as gradebook:
        sheets = sheets_by_student(gradebook, lab)
    submitted, graded = (set(course.students(step, lab)) for step in ("submitted", "autograded"))
    problems, receipts = read_problems(course, lab), read_receipts(course, lab)
    excluded = course.excluded_students
    standings = {}
    for student in sorted({*sheets, *submitted}.difference(excluded)):
        problem, receipt, theirs = problems.get(student), receipts.get(student), sheets.get(student)
        if not problem and student in submitted:
            handed_in = time_handed_in(course, lab, student)
            if not theirs or student not in graded or handed_in not in (None, theirs[0].handed_in):
                problem = f"it is waiting for `holdout grade {lab}`"
        standings[student] = Standing(
            theirs or [],
            problem,
            flagged_late=bool(receipt and receipt.late),
            time_dropped=bool(receipt and receipt.timed and theirs and not theirs[0].handed_in),
        )
    return standings

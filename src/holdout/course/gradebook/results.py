"""Writes one student's result and its provenance into the gradebook, as one transaction.

`Gradebook`'s own methods commit a cell at a time, and load every score of the student's to do so.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from nbformat import NotebookNode
from nbgrader import api
from sqlalchemy import delete, insert, select, update

from holdout.course.folders import Course
from holdout.course.gradebook import provenance
from holdout.course.gradebook.doubts import record_doubts
from holdout.course.gradebook.failures import write_failure
from holdout.course.gradebook.findings import Findings, keep_findings
from holdout.course.gradebook.stored_cells import added_answers, notebook_rows
from holdout.course.labs.lab import Lab
from holdout.course.settings import limits
from holdout.course.submissions.receipts import read_receipt
from holdout.errors import HoldoutError
from holdout.notebook.answers import BLANK
from holdout.notebook.cells import answers_of, grade_id
from holdout.notebook.record import read_repairs
from holdout.version import grader_version


@dataclass(frozen=True)
class Graded:
    notebook: NotebookNode
    scores: dict[str, float | None]  # By cell; None awaits marking.
    comments: dict[str, str | None]


@dataclass(frozen=True)
class Result:
    notebooks: dict[str, Graded]
    absent: list[str]  # Notebooks of the lab's that were not handed in.
    files: dict[str, bytes]  # Those of the student's that go into autograded/.
    timestamp: datetime | None
    fingerprint: str  # Of the files that were handed in.
    other_files: dict[str, bytes]  # A digest of each of theirs that is not in `files`.


class ResultWriter:
    def __init__(self, course: Course, lab: Lab, create_students: bool) -> None:
        self._course, self._lab, self._limits = course, lab, limits(course.config)
        self._create_students = create_students
        with course.gradebook() as gradebook:
            self._assignment_id = gradebook.find_assignment(lab.name).id
            self._notebooks = notebook_rows(gradebook.db, lab.name)
            self._added = added_answers(gradebook.db, lab.name)
            provenance.forget_removed(gradebook.db)
            gradebook.db.commit()
        gradebook = course.gradebook()
        self._db, self.close = gradebook.db, gradebook.close

    def write(self, student: str, result: Result) -> None:
        """Marks and comments given by hand stay."""
        try:
            submission = self._submission(student)
            # This takes SQLite's lock, so no TA's mark can slip in after the reads below.
            self._update(
                api.SubmittedAssignment, [{"id": submission, "timestamp": result.timestamp}]
            )
            for name in self._notebooks:
                self._write_notebook(submission, name, result)
            notebooks = (each.notebook for each in result.notebooks.values())
            receipt = read_receipt(self._course, self._lab.name, student)
            found = Findings.of(result.fingerprint, result.timestamp, receipt, notebooks)
            keep_findings(self._db, self._lab.name, student, found)
            self._db.commit()
        finally:
            self._db.rollback()

    def note_failure(self, student: str, cause: str | None) -> None:
        try:
            write_failure(self._db, self._lab.name, student, cause)
            self._db.commit()
        finally:
            self._db.rollback()

    def _submission(self, student: str) -> str:
        if not self._db.scalar(select(api.Student.id).filter_by(id=student)):
            if not self._create_students:
                raise HoldoutError("this student is not in the gradebook")
            self._db.execute(insert(api.Student), {"id": student})
        key = {"assignment_id": self._assignment_id, "student_id": student}
        return self._row(api.SubmittedAssignment, **key)

    def _write_notebook(self, submission: str, name: str, result: Result) -> None:
        cells = self._notebooks[name]
        key = {"assignment_id": submission, "notebook_id": cells.id}
        notebook = self._row(api.SubmittedNotebook, **key)
        grades = self._cell_rows(api.Grade, notebook, cells.graded)
        comments = self._cell_rows(api.Comment, notebook, cells.commented)
        if name in result.absent:
            graded = Graded(NotebookNode(cells=[], metadata={}), dict.fromkeys(grades, 0), {})
        elif name in result.notebooks:
            graded = result.notebooks[name]
        else:
            return  # Left out by --notebook.
        met = self._limits if provenance.met_a_limit(graded.notebook) else None
        lab = self._lab
        run = provenance.Run(
            result.fingerprint, lab.fingerprint, met, lab.outline, grader_version()
        )
        files = result.files | result.other_files
        answers = provenance.answers_in(graded.notebook, lab.masters[name], files)
        unseen = self._added_later(name, None if name in result.absent else graded.notebook)
        questions = {
            row: provenance.Answered(
                answers[cell],
                cells.out_of[cell],
                graded.scores.get(cell),
                cell in unseen and answers[cell].fingerprint == BLANK,
            )
            for cell, row in grades.items()
        }
        to_look_at = provenance.record(self._db, notebook, run, questions)
        record_doubts(self._db, notebook, result.fingerprint, graded.notebook)
        scores = [{"id": grades[cell], "auto_score": s} for cell, s in graded.scores.items()]
        self._update(api.Grade, [s | {"needs_manual_grade": s["id"] in to_look_at} for s in scores])
        remarks = graded.comments.items()
        self._update(api.Comment, [{"id": comments[c], "auto_comment": r} for c, r in remarks])

    def _added_later(self, name: str, notebook: NotebookNode | None) -> set[str]:
        """The questions whose answer cells came with a later release than this student's."""
        lacking, cells = set(self._added.get(name, [])), self._lab.masters[name].cells
        if notebook is not None:
            lacking &= {each.grade_id for each in read_repairs(notebook) if each.restored}
        return lacking | {
            grade_id(cell)
            for index, cell in enumerate(cells if lacking else [])
            if (own := answers_of(cells, index)) and all(grade_id(cells[n]) in lacking for n in own)
        }

    def _row(self, table: Any, **key: str) -> str:
        if not (row := self._db.scalar(select(table.id).filter_by(**key))):
            self._db.execute(insert(table), {"id": (row := api.new_uuid()), **key})
        return row

    def _cell_rows(self, table: Any, notebook: str, cells: dict[str, str]) -> dict[str, str]:
        """The id of each cell's row, made where it is missing."""
        query = select(table.cell_id, table.id).filter_by(notebook_id=notebook)
        rows = dict(self._db.execute(query).all())
        if orphans := [row for cell, row in rows.items() if cell not in cells.values()]:
            self._db.execute(delete(table).where(table.id.in_(orphans)))
        if new := {cell: api.new_uuid() for cell in cells.values() if cell not in rows}:
            values = [{"id": row, "cell_id": c, "notebook_id": notebook} for c, row in new.items()]
            self._db.execute(insert(table), values)
        rows |= new
        return {name: rows[cell] for name, cell in cells.items()}

    def _update(self, table: Any, changes: list[dict[str, Any]]) -> None:
        if changes:
            self._db.execute(update(table), changes)

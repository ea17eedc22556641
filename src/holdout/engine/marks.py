"""Writes one student's result into nbgrader's tables, in a few statements and no commit.

`Gradebook`'s own methods commit a cell at a time, and load every score of the student's to do so.
"""

from dataclasses import dataclass
from typing import Any

from nbgrader.api import (
    Comment,
    Grade,
    Gradebook,
    Student,
    SubmittedAssignment,
    SubmittedNotebook,
    new_uuid,
)
from sqlalchemy import insert, select, update

from holdout.engine.job import Result
from holdout.errors import HoldoutError


@dataclass(frozen=True)
class _Cells:
    """A notebook's rows in the gradebook, by name."""

    notebook_id: str
    graded: dict[str, str]
    commented: dict[str, str]


class MarkWriter:
    def __init__(self, gradebook: Gradebook, lab: str, create_students: bool) -> None:
        self._db, self._create_students = gradebook.db, create_students
        assignment = gradebook.find_assignment(lab)
        self._assignment_id = assignment.id
        self._notebooks = {
            notebook.name: _Cells(
                notebook.id,
                {cell.name: cell.id for cell in notebook.grade_cells + notebook.task_cells},
                {cell.name: cell.id for cell in notebook.solution_cells + notebook.task_cells},
            )
            for notebook in assignment.notebooks
        }

    def write(self, student: str, result: Result, same_work: bool) -> None:
        """Manual marks and comments stay. They are flagged for another look unless `same_work`."""
        if not self._db.scalar(select(Student.id).filter_by(id=student)):
            if not self._create_students:
                raise HoldoutError("this student is not in the gradebook")
            self._db.execute(insert(Student), {"id": student})
        submission = self._row(
            SubmittedAssignment, assignment_id=self._assignment_id, student_id=student
        )
        # This write takes the database's lock, so no TA's mark can slip in after the reads below.
        self._update(SubmittedAssignment, [{"id": submission, "timestamp": result.timestamp}])
        for name, cells in self._notebooks.items():
            notebook = self._row(
                SubmittedNotebook, assignment_id=submission, notebook_id=cells.notebook_id
            )
            grades = self._cell_rows(Grade, notebook, cells.graded)
            comments = self._cell_rows(Comment, notebook, cells.commented)
            if name in result.absent:
                zero = {"auto_score": 0, "needs_manual_grade": False}
                self._update(Grade, [{"id": row, **zero} for row in grades.values()])
            elif graded := result.notebooks.get(name):
                self._write_scores(notebook, grades, graded.scores, same_work)
                remarks = graded.comments.items()
                self._update(Comment, [{"id": comments[c], "auto_comment": r} for c, r in remarks])

    def _write_scores(
        self, notebook: str, rows: dict[str, str], scores: dict[str, float | None], same_work: bool
    ) -> None:
        query = select(Grade.id, Grade.needs_manual_grade).filter_by(notebook_id=notebook)
        marked = dict(self._db.execute(query.filter(Grade.manual_score.is_not(None))).all())
        changes = []
        for cell, score in scores.items():
            row = rows[cell]
            needs_look = (marked[row] or not same_work) if row in marked else score is None
            changes.append({"id": row, "auto_score": score, "needs_manual_grade": needs_look})
        self._update(Grade, changes)

    def _row(self, table: Any, **key: str) -> str:
        if not (row := self._db.scalar(select(table.id).filter_by(**key))):
            self._db.execute(insert(table), {"id": (row := new_uuid()), **key})
        return row

    def _cell_rows(self, table: Any, notebook: str, cells: dict[str, str]) -> dict[str, str]:
        """The id of each cell's row, made where it is missing."""
        query = select(table.cell_id, table.id).filter_by(notebook_id=notebook)
        rows = dict(self._db.execute(query).all())
        if new := {cell: new_uuid() for cell in cells.values() if cell not in rows}:
            values = [{"id": row, "cell_id": c, "notebook_id": notebook} for c, row in new.items()]
            self._db.execute(insert(table), values)
        rows |= new
        return {name: rows[cell] for name, cell in cells.items()}

    def _update(self, table: Any, changes: list[dict[str, Any]]) -> None:
        if changes:
            self._db.execute(update(table), changes)

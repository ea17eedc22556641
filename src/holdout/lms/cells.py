"""Compares a lab's cells with the gradebook's, and adds and removes rows where nbgrader won't."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from nbformat import NotebookNode
from nbgrader import api, utils


class Key(NamedTuple):
    notebook: str
    table: type
    name: str


Cells = dict[Key, dict[str, Any]]  # The columns of each row.

_COLUMNS = {
    api.GradeCell: ("max_score", "cell_type"),
    api.TaskCell: ("max_score", "cell_type"),
    api.SolutionCell: (),
    api.SourceCell: ("cell_type", "locked", "source", "checksum"),
}


def wanted_cells(masters: dict[str, NotebookNode]) -> Cells:
    """The rows that nbgrader's `SaveCells` writes for these notebooks."""
    cells: Cells = {}
    for name, notebook in masters.items():
        for cell in notebook.cells:
            tables = {
                api.GradeCell: utils.is_grade(cell),
                api.TaskCell: utils.is_task(cell),
                api.SolutionCell: utils.is_solution(cell),
            }
            tables[api.SourceCell] = any(tables.values()) or utils.is_locked(cell)
            marking = cell.metadata.get("nbgrader", {})
            values = {
                "max_score": float(marking.get("points") or 0),
                "cell_type": cell.cell_type,
                "locked": utils.is_locked(cell),
                "source": cell.source,
                "checksum": marking.get("checksum"),
            }
            for table in filter(tables.get, tables):
                key = Key(name, table, marking["grade_id"])
                cells[key] = {column: values[column] for column in _COLUMNS[table]}
    return cells


def stored_cells(assignment: api.Assignment | None) -> Cells:
    return {
        key: {column: getattr(row, column) for column in _COLUMNS[key.table]}
        for key, row in _rows(assignment)
    }


def describe(old: Cells, new: Cells) -> list[str]:
    changes: dict[tuple[str, str], str] = {}
    for key in {**old, **new}:
        if key.table is api.SourceCell and old.get(key) != new.get(key):
            verb = "added" if key not in old else "removed" if key not in new else "changed"
            changes.setdefault((key.notebook, key.name), f"{key.name} was {verb}")
        elif key in old and key in new:
            before, after = old[key].get("max_score"), new[key].get("max_score")
            if before != after:
                text = f"{key.name} went from {before:g} to {after:g} points"
                changes[key.notebook, key.name] = text
    return list(changes.values())


def endangered_marks(assignment: api.Assignment, new: Cells) -> list[str]:
    """The marks and comments, given by hand, that the new cells have no room for."""
    found = []
    for key, row in _rows(assignment):
        if key.table is api.SourceCell:
            continue
        points = new.get(key, {}).get("max_score")
        if key in new and (points is None or points >= row.max_score):
            continue
        for grade in row.grades or []:
            mark, bonus = grade.manual_score, grade.extra_credit
            if key not in new and (mark is not None or bonus):
                lost = f"the mark of {(mark or 0) + (bonus or 0):g} would be dropped"
                found.append(f"{grade.student.id}, {key.name}: {lost}")
            elif points is not None and mark is not None and mark > points:
                over = f"the mark of {mark:g} is above the new maximum of {points:g}"
                found.append(f"{grade.student.id}, {key.name}: {over}")
        found += [
            f"{comment.student.id}, {key.name}: the comment would be dropped"
            for comment in row.comments or []
            if key not in new and comment.manual_comment
        ]
    return sorted(found)


def reshape(session: Any, assignment: api.Assignment, masters: dict[str, NotebookNode]) -> None:
    """Give the gradebook the masters' notebooks and cells, so that nbgrader will update them."""
    new = wanted_cells(masters)
    for key, row in list(_rows(assignment)):
        if new.pop(key, None) is None:
            for table in (api.Grade, api.Comment):
                session.query(table).filter_by(cell_id=row.id).delete()
            session.delete(row)
    notebooks = {notebook.name: notebook for notebook in assignment.notebooks}
    for name in notebooks.keys() - masters.keys():
        for row in [*notebooks[name].submissions, notebooks[name]]:
            session.delete(row)
    for name, master in masters.items():
        if name not in notebooks:
            notebooks[name] = api.Notebook(name=name, assignment=assignment)
            session.add(notebooks[name])
            session.add_all(
                api.SubmittedNotebook(notebook=notebooks[name], assignment=submission)
                for submission in assignment.submissions
            )
        notebooks[name].kernelspec = json.dumps(master.metadata.get("kernelspec", {}))
    for key, columns in new.items():
        session.add(key.table(name=key.name, notebook=notebooks[key.notebook], **columns))
    session.commit()


def _rows(assignment: api.Assignment | None) -> Iterator[tuple[Key, Any]]:
    for each in assignment.notebooks if assignment else []:
        for row in [*each.grade_cells, *each.task_cells, *each.solution_cells, *each.source_cells]:
            yield Key(each.name, type(row), row.name), row

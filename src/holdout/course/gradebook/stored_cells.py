"""A lab's cells in the gradebook. Rows are added and removed here also where nbgrader won't."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from nbformat import NotebookNode
from nbgrader import api, utils
from sqlalchemy.orm import scoped_session

from holdout.course.folders import Course
from holdout.course.gradebook.tables import read_state, write_state
from holdout.notebook.cells import grade_id


class Key(NamedTuple):
    table: type
    name: str


Rows = dict[Key, dict[str, Any]]  # The columns of each of a notebook's rows.

_COLUMNS = {
    api.GradeCell: ("max_score", "cell_type"),
    api.TaskCell: ("max_score", "cell_type"),
    api.SolutionCell: (),
    api.SourceCell: ("cell_type", "locked", "source", "checksum"),
}


def find_lab(db: scoped_session, lab: str) -> api.Assignment | None:
    return db.query(api.Assignment).filter_by(name=lab).one_or_none()


@dataclass(frozen=True)
class NotebookRows:
    """The ids of a notebook and of its cells in the gradebook, by name."""

    id: str
    graded: dict[str, str]
    commented: dict[str, str]
    out_of: dict[str, float]
    code: set[str]


def notebook_rows(db: scoped_session, lab: str) -> dict[str, NotebookRows]:
    assignment, found = find_lab(db, lab), {}
    for each in sorted(assignment.notebooks if assignment else [], key=lambda each: each.name):
        graded = [*each.grade_cells, *each.task_cells]
        found[each.name] = NotebookRows(
            each.id,
            {cell.name: cell.id for cell in graded},
            {cell.name: cell.id for cell in [*each.solution_cells, *each.task_cells]},
            {cell.name: cell.max_score for cell in graded},
            {cell.name for cell in each.source_cells if cell.cell_type == "code"},
        )
    return found


def wanted_cells(master: NotebookNode) -> Rows:
    """The rows that nbgrader's `SaveCells` writes for this notebook."""
    cells: Rows = {}
    for cell in master.cells:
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
            cells[Key(table, grade_id(cell))] = {name: values[name] for name in _COLUMNS[table]}
    return cells


def stored_cells(course: Course, lab: str) -> dict[str, Rows]:
    """By notebook. Empty for a lab that was never released."""
    with course.gradebook() as gradebook:
        assignment = find_lab(gradebook.db, lab)
        return {
            notebook.name: {
                key: {column: getattr(row, column) for column in _COLUMNS[key.table]}
                for key, row in _rows(notebook)
            }
            for notebook in (assignment.notebooks if assignment else [])
        }


def labs_with_marks(course: Course) -> list[str]:
    with course.gradebook() as gradebook:
        query = gradebook.db.query(api.Assignment.name).join(api.Assignment.submissions)
        return sorted(name for (name,) in query.distinct())


def restore_master(released: NotebookNode, rows: Rows) -> bool:
    """Put the hidden tests and the points into a released notebook, if the rows are its own."""
    cells = {grade_id(cell): cell for cell in released.cells if grade_id(cell)}
    if {key.name for key in wanted_cells(released)} != {key.name for key in rows}:
        return False
    for key, row in rows.items():
        if key.table is api.SourceCell:
            cells[key.name].source = row["source"]
            cells[key.name].metadata.nbgrader.checksum = row["checksum"]
        elif key.table is api.GradeCell:
            cells[key.name].metadata.nbgrader.points = row["max_score"]
    return True


def describe_changes(old: dict[str, Rows], new: dict[str, Rows]) -> dict[str, str]:
    """What happened to each cell that differs, by its id."""
    changes: dict[str, str] = {}
    for notebook in {**old, **new}:
        was, now = old.get(notebook, {}), new.get(notebook, {})
        for key in {**was, **now}:
            name = f"{notebook}/{key.name}" if len({**old, **new}) > 1 else key.name
            if key.table is api.SourceCell and was.get(key) != now.get(key):
                verb = "added" if key not in was else "removed" if key not in now else "changed"
                changes.setdefault(name, f"was {verb}")
            elif key in was and key in now:
                before, after = was[key].get("max_score"), now[key].get("max_score")
                if before != after:
                    changes[name] = f"went from {before:g} to {after:g} points"
    return changes


def endangered_marks(assignment: api.Assignment, new: dict[str, Rows]) -> list[str]:
    """The marks and comments, given by hand, that the new cells have no room for."""
    found = []
    for notebook in assignment.notebooks:
        cells = new.get(notebook.name, {})
        for key, row in _rows(notebook):
            points = cells.get(key, {}).get("max_score")
            if key.table is api.SourceCell:
                continue
            if key in cells and (points is None or points >= row.max_score):
                continue
            for grade in row.grades or []:
                mark, bonus = grade.manual_score, grade.extra_credit
                if key not in cells and (mark is not None or bonus):
                    lost = f"the mark of {(mark or 0) + (bonus or 0):g} would be dropped"
                    found.append(f"{grade.student.id}, {key.name}: {lost}")
                elif points is not None and mark is not None and mark > points:
                    over = f"the mark of {mark:g} is above the new maximum of {points:g}"
                    found.append(f"{grade.student.id}, {key.name}: {over}")
            found += [
                f"{comment.student.id}, {key.name}: the comment would be dropped"
                for comment in row.comments or []
                if key not in cells and comment.manual_comment
            ]
    return sorted(found)


def store_cells(
    db: scoped_session,
    assignment: api.Assignment,
    masters: dict[str, NotebookNode],
    leave: Collection[str],
) -> None:
    """Give the gradebook these notebooks and no others but those to `leave`, with no commit."""
    added, is_first = added_answers(db, assignment.name), not assignment.notebooks
    notebooks = {each.name: each for each in assignment.notebooks if each.name not in leave}
    for name in masters.keys() - notebooks.keys():
        notebooks[name] = api.Notebook(name=name, assignment=assignment)
        db.add(notebooks[name])
    for name, notebook in notebooks.items():
        new = wanted_cells(masters[name]) if name in masters else {}
        for key, row in list(_rows(notebook)):
            if key in new:
                for column, value in new.pop(key).items():
                    setattr(row, column, value)
                continue
            for table in (api.Grade, api.Comment):
                db.query(table).filter_by(cell_id=row.id).delete()
            db.delete(row)
        db.add_all(key.table(name=key.name, notebook=notebook, **row) for key, row in new.items())
        if answers := [key.name for key in new if key.table in (api.SolutionCell, api.TaskCell)]:
            added[name] = sorted({*added.get(name, []), *answers})
        if name in masters:
            notebook.kernelspec = json.dumps(masters[name].metadata.get("kernelspec", {}))
        else:
            for row in [*notebook.submissions, notebook]:
                db.delete(row)
    write_state(db, f"added:{assignment.name}", None if is_first else added or None)


def added_answers(db: scoped_session, lab: str) -> dict[str, list[str]]:
    """By notebook, the answer cells that the lab's first release did not have."""
    return read_state(db, f"added:{lab}") or {}


def _rows(notebook: api.Notebook) -> Iterator[tuple[Key, Any]]:
    graded = [*notebook.grade_cells, *notebook.task_cells]
    for row in [*graded, *notebook.solution_cells, *notebook.source_cells]:
        yield Key(type(row), row.name), row

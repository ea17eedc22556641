"""What the grader was unsure of. Each doubt is confirmed for one hand-in, and not for the next."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from nbformat import NotebookNode
from nbgrader.utils import is_grade
from sqlalchemy import select
from sqlalchemy.orm import scoped_session

from holdout.course.gradebook.acts import Act
from holdout.course.gradebook.provenance import storable
from holdout.course.gradebook.tables import CONFIRMED_DOUBTS, DOUBTS
from holdout.files import digest
from holdout.notebook.cells import grade_id, is_test
from holdout.notebook.record import Doubt, read_doubts, read_repairs


def record_doubts(db: scoped_session, row: str, work: str, notebook: NotebookNode) -> None:
    """`row` is the notebook's id in the gradebook, and `work` the hand-in's fingerprint."""
    found: dict[str, Doubt] = {}
    for doubt in [*_guesses(notebook), *(each for each in read_doubts(notebook) if each.questions)]:
        key = digest({"": ascii((row, work, doubt.grade_id, doubt.message)).encode()})
        known = found[key].questions if key in found else ()
        found[key] = replace(doubt, questions=[*known, *doubt.questions])
    db.execute(DOUBTS.delete().filter_by(notebook_id=row))
    for key, doubt in found.items():
        questions = dict.fromkeys(doubt.questions, doubt.even_if_right)
        columns = {"message": storable(doubt.message), "questions": questions}
        db.execute(DOUBTS.insert().values(key=key, notebook_id=row, cell=doubt.grade_id, **columns))


def _guesses(notebook: NotebookNode) -> Iterator[Doubt]:
    """Code can change every later test. A choice among files, which names no cell, changes all."""
    places = {grade_id(cell): index for index, cell in enumerate(notebook.cells)}
    for repair in read_repairs(notebook):
        if repair.review and not repair.grade_id:
            yield Doubt(repair.message, [])
        elif repair.review:
            own, *later = notebook.cells[places[repair.grade_id or ""] :]
            tests = filter(is_test, later if own.cell_type == "code" else [])
            if questions := [grade_id(each) for each in [*filter(is_grade, [own]), *tests]]:
                yield Doubt(repair.message, questions, repair.grade_id)


def confirm_doubts(db: scoped_session, act: Act, keys: Collection[str]) -> None:
    if keys:
        known = CONFIRMED_DOUBTS.c.key
        for key in set(keys) - set(db.scalars(select(known).where(known.in_(keys)))):
            db.execute(CONFIRMED_DOUBTS.insert(), {"key": key, **act.columns})


def unconfirm_doubts(db: scoped_session, act: str) -> None:
    db.execute(CONFIRMED_DOUBTS.delete().filter_by(act=act))

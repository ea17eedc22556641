"""Finds the provenance of marks that have none: those of format 1, and those of stock nbgrader.

Their autograded notebooks tell what was graded. Where these do not, the work is graded again.
"""

import contextlib
import json

from nbformat import NotebookNode
from nbgrader import api
from nbgrader.utils import is_locked, is_solution
from sqlalchemy import select

from holdout.course.folders import Course
from holdout.course.gradebook import provenance
from holdout.course.gradebook.marks import Scorecard, read_scorecards
from holdout.course.labs.lab import Lab
from holdout.course.labs.release import last_lab
from holdout.course.submissions.reading import read_work
from holdout.errors import HoldoutError
from holdout.files import digest
from holdout.notebook.cells import Cells, grade_id, is_test, worth
from holdout.notebook.reading import read_notebook
from holdout.notebook.record import notes
from holdout.notebook.sanitise import is_inert


def adopt_marks(course: Course, name: str) -> None:
    """This is the last step of opening an older gradebook, and is done once for each mark."""
    submission = api.SubmittedAssignment
    unknown = api.SubmittedNotebook.id.not_in(select(provenance.RUNS.c.notebook_id))
    query = select(submission.student_id).join(submission.assignment).join(submission.notebooks)
    with course.gradebook() as gradebook:
        students = gradebook.db.scalars(query.where(api.Assignment.name == name, unknown)).all()
        cards = read_scorecards(gradebook, name, students) if students else []
    if cards:
        _adopt_all(course, last_lab(course, name), cards)


def _adopt_all(course: Course, lab: Lab, cards: list[Scorecard]) -> None:
    masters = json.dumps(lab.masters, sort_keys=True).encode()
    source_files = course.files(course.folder("source", lab.name), "*.ipynb")
    format_1 = digest({**source_files, **lab.judge_files, "": masters})
    with course.lock(), course.gradebook() as gradebook:
        done = set(gradebook.db.scalars(select(provenance.RUNS.c.notebook_id)))
        for card in cards:
            if card.id not in done and card.notebook in lab.masters:
                with contextlib.suppress(OSError, HoldoutError):
                    _adopt(course, gradebook, lab, card, format_1)
        gradebook.db.commit()


def _adopt(
    course: Course, gradebook: api.Gradebook, lab: Lab, card: Scorecard, format_1: str
) -> None:
    folder = course.folder("autograded", lab.name, card.student)
    paths = {name: folder / f"{name}.ipynb" for name in lab.masters}
    present = paths[card.notebook].exists()
    # The record of a notebook that was not handed in stands in the student's other ones.
    witness = card.notebook if present else next((n for n in paths if paths[n].exists()), None)
    if witness is None:
        return
    graded = read_notebook(paths[witness])
    files = course.files(folder, "*.ipynb")
    if fingerprint := notes(graded).get("fingerprint"):
        work, _, master = fingerprint.partition("-")
        limits: dict | None = {} if provenance.met_a_limit(graded) else None
        run = provenance.Run(work, lab.fingerprint if master == format_1 else "", limits)
    else:
        run = _run_of_stock(course, lab, card, graded if present else None, files)
    own = {name: data for name, data in files.items() if is_inert(name) and name not in lab.files}
    notebook = graded if present else NotebookNode(cells=[])
    answers = provenance.answers_in(notebook, lab.masters[card.notebook], own)
    questions = {
        mark.id: provenance.Answered(answers[name], mark.out_of, mark.automatic)
        for name, mark in card.marks.items()
    }
    provenance.record(gradebook.db, card.id, run, questions, first=True)


def _run_of_stock(
    course: Course, lab: Lab, card: Scorecard, graded: NotebookNode | None, files: dict[str, bytes]
) -> provenance.Run:
    """Stock nbgrader keeps no fingerprint, so its copy is compared with today's work and lab."""
    try:
        work = read_work(course, lab.name, card.student)
        path = course.folder("submitted", lab.name, card.student) / f"{card.notebook}.ipynb"
        same_work = _own(read_notebook(path).cells) == _own(graded.cells) if graded else False
    except (OSError, HoldoutError):
        if graded:
            return provenance.Run("", "", None)
        work, same_work = read_work(course, lab.name, card.student), True
    theirs = {name: data for name, data in work.files.items() if not name.endswith(".ipynb")}
    same_work = same_work and (theirs | lab.files).items() <= (files | lab.files).items()
    given = {
        name: data for name, data in lab.files.items() if name not in lab.settings["own_files"]
    }
    same_tests = not graded or _tests(graded.cells) == _tests(lab.masters[card.notebook].cells)
    same_lab = same_tests and given.items() <= files.items()
    fingerprint, outline = lab.fingerprint * same_lab, lab.outline * same_lab
    return provenance.Run(work.fingerprint * same_work, fingerprint, None, outline, grader="")


def _own(cells: Cells) -> list[str]:
    return [cell.source for cell in cells if is_solution(cell) or not is_locked(cell)]


def _tests(cells: Cells) -> dict[str, tuple[str, float]]:
    code = [cell for cell in cells if cell.cell_type == "code" and is_locked(cell)]
    return {grade_id(c): (c.source, is_test(c) and worth(c)) for c in code}

"""Stops a notebook that got into a lab by accident from costing the whole class its points."""

import re
from collections.abc import Collection

from nbformat import NotebookNode

from holdout.course.folders import Course
from holdout.errors import HoldoutError
from holdout.notebook.cells import is_question

# As Jupyter and the systems name one.
_COPY = re.compile(r"(-Copy\d+| copy( \d+)?| - Copy| ?\(\d+\))$")


def refuse_stray_notebooks(
    course: Course, lab: str, masters: dict[str, NotebookNode], known: Collection[str] | None
) -> None:
    """One that is named as a copy, or that most students lack and is a twin or not `known`.

    With None, the instructor has asked for this release, so nobody can have the notebook yet.
    """
    questions = {
        name: {cell.source for cell in master.cells if is_question(cell)}
        for name, master in masters.items()
    }
    for name in sorted(filter(questions.get, masters), key=len, reverse=True):
        others = masters.keys() - {name}
        twin = any(2 * len(questions[name] & questions[o]) > len(questions[name]) for o in others)
        copy = _COPY.sub("", name) in others
        if not (copy or (others and known and (twin or name not in known))):
            continue
        students = set(course.students("submitted", lab)) - course.excluded_students
        have = sum(_has(course, lab, student, name, len(masters)) for student in students)
        if 2 * have < len(students):
            who = f"Only {have} of {len(students)} students" if have else "Nobody"
            problem = f"{who} handed in {name}.ipynb, and its points would count against the rest."
        elif copy:
            problem = f"{name}.ipynb is named as a copy, and its points would count twice."
        else:
            continue
        way_on = "give it a name of its own" if copy else "release it, and grade when most have it"
        raise HoldoutError(
            f"{problem} If it does not belong to the lab, move it out of "
            f"{course.folder('source', lab)} and run `holdout grade {lab}`. If it does, {way_on}."
        )


def _has(course: Course, lab: str, student: str, notebook: str, expected: int) -> bool:
    folder = course.folder("submitted", lab, student)
    paths = (path for path in folder.rglob("*.ipynb") if ".ipynb_checkpoints" not in path.parts)
    names = [path.stem.casefold() for path in paths]
    return len(names) >= expected or any(notebook.casefold() in name for name in names)

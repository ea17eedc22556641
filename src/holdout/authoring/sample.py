"""A sample class for a lab, made from its solutions and the bank's typical mistakes."""

import re
from typing import NamedTuple

import nbformat
from nbformat import NotebookNode

from holdout.authoring.bank import read_bank
from holdout.authoring.lab import answers_in, with_answers
from holdout.authoring.regions import Regions
from holdout.course import Course

_STAFF_WORDS = re.compile(
    r"\*\*model answer\W*?\*\*\s*|\*\*mark scheme.*", re.IGNORECASE | re.DOTALL
)


class Student(NamedTuple):
    id: str
    shows: str


def hand_in_samples(course: Course, lab: str, most_mistakes: int | None) -> list[Student]:
    typical = [answer for answer in read_bank(course, lab) if answer.typical]
    mistakes = {
        Student(f"mistake-{number}", f"{answer.cell}: {answer.name}"): answer.cells
        for number, answer in enumerate(typical[:most_mistakes], 1)
    }
    regions, students = Regions.of(course.config), []
    for path in sorted(course.folder("release", lab).glob("*.ipynb")):
        released = nbformat.read(path, 4)
        right = _as_typed(nbformat.read(course.folder("source", lab) / path.name, 4), regions)
        work = {
            Student("all-right", "the solution"): right,
            **{student: right | cells for student, cells in mistakes.items()},
            Student("untouched", "the release"): {},
        }
        for student, answers in work.items():
            folder = course.folder("submitted", lab, student.id)
            folder.mkdir(parents=True, exist_ok=True)
            nbformat.write(with_answers(released, answers), folder / path.name)
        students = list(work)
    return students


def _as_typed(source: NotebookNode, regions: Regions) -> dict[str, str]:
    """The solutions as a student would write them: no markers and no mark schemes."""
    markers = (regions.solution.begin, regions.solution.end)
    answers = {}
    for cell, text in answers_in(source).items():
        lines = regions.scheme.split(text)[0].split("\n")
        text = "\n".join(line for line in lines if not any(each in line for each in markers))
        answers[cell] = _STAFF_WORDS.sub("", text).rstrip()
    return answers

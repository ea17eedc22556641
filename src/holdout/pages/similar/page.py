"""Writes the pairs as a page with their answers side by side, or as a table."""

from pathlib import Path

from holdout.course import Course, read_students
from holdout.pages.similar.pairs import Pair
from holdout.pages.templates import render, write_page


def write_similar(course: Course, lab: str, pairs: list[Pair]) -> Path:
    names = {student: each.name for student, each in read_students(course).items()}
    path = course.root / "reports" / lab / "similar.html"
    return write_page(path, render("similar/page.html", lab=lab, pairs=pairs, names=names))


def as_rows(pairs: list[Pair]) -> list[list[object]]:
    heading: list[object] = ["student", "other student", "strength", "answers", "questions"]
    return [heading] + [
        [*pair.students, round(pair.strength), len(pair.matches), "; ".join(dict(pair.matches))]
        for pair in pairs
    ]

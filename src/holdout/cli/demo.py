"""`holdout demo`: a whole grading round on a sample class, in a copy of the course."""

import shlex
import subprocess
import sys

import click

from holdout.authoring.demo import copy_course
from holdout.authoring.sample import hand_in_samples
from holdout.course import Course, read_lab, read_standings
from holdout.errors import HoldoutError
from holdout.grading.expected import release_lab
from holdout.notebook.cells import grade_id, is_test
from holdout.pages.leaderboard.entries import has_scores
from holdout.pages.leaderboard.page import write_leaderboard
from holdout.pages.report.page import write_report

_MISTAKES_ON_A_TOUR = 3  # For each lab, so that a demo of a whole course stays short.


def run_demo(course: Course, labs: list[str]) -> None:
    demo = copy_course(course, labs)
    click.echo(f"Making a sample class in {demo.root}")
    classes = {}
    for lab in labs:
        release_lab(demo, lab)
        classes[lab] = hand_in_samples(demo, lab, None if len(labs) == 1 else _MISTAKES_ON_A_TOUR)
    for step in ("autograde", "generate_feedback"):
        words = ["nbgrader", step, labs[0] if len(labs) == 1 else "*"]
        click.echo(f"$ {shlex.join(words)}")
        if subprocess.run([sys.executable, "-m", *words], cwd=demo.root).returncode:
            raise HoldoutError(f"nbgrader {step} failed; its log is above.")
    pages = {lab: write_report(demo, lab) for lab in labs}
    for lab, students in classes.items():
        click.echo(f"\n{lab}")
        _show_scores(demo, lab, students)
        click.echo(f"  Class page:  {pages[lab].as_uri()}")
        if has_scores(demo, lab):
            click.echo(f"  Leaderboard: {write_leaderboard(demo, lab, final=True).path.as_uri()}")
    click.echo(
        "\nThe scores are the automatic points. Open a class page; it links to all the feedback:"
    )
    click.echo(pages[labs[0]].as_uri())


def _show_scores(demo: Course, lab: str, students: dict[str, str]) -> None:
    standings, masters = read_standings(demo, lab), read_lab(demo, lab).masters
    tests = {(name, grade_id(c)) for name in masters for c in masters[name].cells if is_test(c)}
    for student, shows in students.items():
        cards = standings[student].cards
        marks = [
            mark for c in cards for name, mark in c.marks.items() if (c.notebook, name) in tests
        ]
        earned, points = sum(mark.score for mark in marks), sum(mark.out_of for mark in marks)
        click.echo(f"  {student:<10} {earned:>4g} / {points:<4g} {shows}")

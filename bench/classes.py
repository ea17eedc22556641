"""Courses to time: copies of this one, with a class in which every student's code differs."""

import contextlib
import copy
import random
import shutil
from pathlib import Path

import nbformat

from holdout.authoring.notebooks import with_answers
from holdout.authoring.sample import hand_in_samples
from holdout.course import CONFIG_FILE, Course
from holdout.course.labs.bank import read_bank
from holdout.course.labs.lab import read_lab
from holdout.course.labs.release import update_release
from holdout.grading.running import run_lab
from holdout.grading.task import make_task
from holdout.notebook.illustrations import is_illustration

REPOSITORY = Path(__file__).resolve().parents[1]
ONE_MISTAKE_IN = 4
ONE_UNSAVED_IN = 10  # Their notebook has no outputs, so its illustrations have to run.


def copy_course(root: Path, lab: str, stock: bool = False) -> Course:
    """With this course's labs and settings, and an empty gradebook."""
    for folder in (f"source/{lab}", "staff"):
        shutil.copytree(REPOSITORY / folder, root / folder)
    shutil.copy(REPOSITORY / "tests.py", root)
    config = (REPOSITORY / CONFIG_FILE).read_text()
    (root / CONFIG_FILE).write_text(config)
    update_release(Course.load(root), lab)
    if stock:
        bare = "c = get_config()\nc.CourseDirectory.course_id = 'holdout'\n"
        bare += "c.Execute.timeout = 300\n"  # Lab 3's fits come close to the usual 30 s.
        (root / CONFIG_FILE).write_text(bare)
    return Course.load(root)


def hand_in_class(course: Course, lab: str, size: int) -> None:
    """Each answer is the solution or a right one from the bank, but every fourth student errs."""
    hand_in_samples(course, lab, most_mistakes=0)
    solved = nbformat.read(course.folder("submitted", lab, "all-right") / f"{lab}.ipynb", 4)
    shutil.rmtree(course.root / "submitted")
    saved = _with_illustrations_run(course, lab, solved)
    bank = [answer for answer in read_bank(course, lab) if not answer.slow]
    styles = [answer for answer in bank if answer.right and not answer.given]
    for number in range(size):
        chance = random.Random(number)
        answers = {}
        for cell in solved.cells:
            name = cell.metadata.nbgrader.grade_id
            if cell.cell_type == "code" and cell.metadata.nbgrader.solution:
                code = chance.choice([cell.source, *(a.code for a in styles if a.cell == name)])
                answers[name] = f"student_number = {number}\n{code}"
            elif cell.metadata.nbgrader.solution:
                answers[name] = f"{cell.source} Written by student {number}."
        if number % ONE_MISTAKE_IN == 1:
            answers |= chance.choice([answer for answer in bank if answer.typical]).cells
        folder = course.folder("submitted", lab, f"student{number:04}")
        folder.mkdir(parents=True)
        start = solved if number % ONE_UNSAVED_IN == 2 else saved
        nbformat.write(with_answers(start, answers), folder / f"{lab}.ipynb")


def _with_illustrations_run(
    course: Course, lab: str, solved: nbformat.NotebookNode
) -> nbformat.NotebookNode:
    task, saved = make_task(course, read_lab(course, lab)), copy.deepcopy(solved)
    with contextlib.closing(task.server()) as server:
        run_lab(task, {lab: saved}, server)
    pairs = zip(saved.cells, solved.cells, strict=True)
    saved.cells = [ran if is_illustration(ran) else plain for ran, plain in pairs]
    return saved

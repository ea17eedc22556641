"""Takes the place of nbgrader's autograding loop."""

import contextlib
import gc
import logging
from collections.abc import Collection
from dataclasses import replace

from nbgrader.converters import Autograde

from holdout.course import (
    Course,
    Enrolled,
    Hold,
    Standing,
    Standings,
    Work,
    back_up_new_marks,
    catch_up_with_release,
    guard_gradebook,
    read_lab,
    read_standings,
    read_students,
    read_work,
    reconcile,
    refuse_stray_notebooks,
    users_mistake,
)
from holdout.errors import HoldoutError, Incomplete
from holdout.grading.backends.pool import open_pool
from holdout.grading.commit import Committer
from holdout.grading.expected import release_lab, store_expected
from holdout.grading.job import Task
from holdout.grading.progress import Progress
from holdout.grading.task import make_task

_MOST_ROUNDS = 5  # Each after the first grades what was handed in during the one before.


def autograde(converter: Autograde) -> None:
    course = Course.of(converter)
    _refuse_own_preprocessors(converter)
    directory = course.directory
    if not (found := course.find("submitted", directory.assignment_id, directory.student_id)):
        wanted = course.folder("submitted", directory.assignment_id, directory.student_id)
        labs = course.labs()
        known = "" if directory.assignment_id in labs else f" The labs are: {', '.join(labs)}."
        raise HoldoutError(f"There is no submission in {wanted}.{known}")
    gc.freeze()  # Or collecting garbage would walk all of nbgrader's modules, again and again.
    try:
        back_up_new_marks(course)
        finished = [_grade_lab(converter, course, lab) for lab in sorted(dict(found))]
        back_up_new_marks(course)
    finally:
        gc.unfreeze()
    if not all(finished):
        raise Incomplete("Some submissions were not graded; the log names them.")


def standings_to_export(course: Course, lab: str, log: logging.Logger) -> dict[str, Standing]:
    """Work that was graded with other hints, or by another version of Holdout, is graded again."""
    reconcile(course, lab)
    found = read_standings(course, lab)
    if due := [
        student
        for student, each in found.items()
        if each.is_author and (each.reworded or each.stale)
        if {*each.stale.values()} <= {Hold.GRADER_CHANGED}
    ]:
        log.info("Holdout or the wording of %s has changed, so the work is graded again.", lab)
        if any(each.reworded for each in found.values()):
            release_lab(course, lab, unasked=True)
        converter = course.converter(Autograde, lab, log=log)
        _refuse_own_preprocessors(converter)
        _grade_lab(converter, course, lab, due)
        return read_standings(course, lab)
    return found


def _grade_lab(
    converter: Autograde, course: Course, name: str, only: Collection[str] | None = None
) -> bool:
    """Returns whether everything was graded."""
    with course.changing(name):
        return _grade_in_rounds(converter, course, name, only)


def _grade_in_rounds(
    converter: Autograde, course: Course, name: str, only: Collection[str] | None
) -> bool:
    store_expected(course, name)
    if notice := catch_up_with_release(course, name):
        converter.log.warning("%s", notice)
    lab = read_lab(course, name)
    refuse_stray_notebooks(course, name, lab.masters, known=lab.masters)
    task, standings = make_task(course, lab), Standings(course, name, released=lab)
    if not task.notebooks:
        raise HoldoutError(f"{name} has no notebook {course.directory.notebook_id!r}.")
    guard_gradebook(course.directory.db_url)
    pattern = course.directory.student_id
    progress = Progress(converter.log, name)
    tried: dict[str, str | None] = {}  # The fingerprint of the work that each student had.
    try:
        for done in range(_MOST_ROUNDS + 1):
            reconcile(course, name)
            found = standings.read()
            named = only or [who for _, who in course.find("submitted", name, pattern)]
            chosen = {author for who in named if who in found and (author := found[who].author)}
            due = {
                student: each.work
                for student, each in found.items()
                if student in chosen and Hold.WORK_GONE not in each.holds
                if (converter.force and not done)
                or not each.reworded.union(each.stale).isdisjoint(task.notebooks)
                if student not in tried or tried[student] != each.work
            }
            progress.expect(chosen, due)
            if not due or done == _MOST_ROUNDS:
                break
            tried |= due
            tried |= _grade_students(converter, task, _ids(course, found, due), progress)
    finally:
        progress.close()
    if doubted := sorted(who for who in chosen if found[who].doubts):
        converter.log.warning("Withheld, as %s: %s", Hold.DOUBT.value, ", ".join(doubted))
    return not progress.failures and not due


def _ids(
    course: Course, standings: dict[str, Standing], authors: Collection[str]
) -> dict[str, tuple[str, ...]]:
    """For each, all that they and their group's members are known by."""
    students, ids = read_students(course), dict.fromkeys(authors, tuple[str, ...]())
    for member, standing in standings.items():
        if standing.author in ids:
            known = students.get(member, Enrolled(member))
            ids[standing.author] += tuple(filter(None, (known.id, known.email, known.lms_id)))
    return ids


def _grade_students(
    converter: Autograde, task: Task, due: dict[str, tuple[str, ...]], progress: Progress
) -> dict[str, str]:
    """Returns the fingerprint of each student's work, as it was when it was read."""
    course, lab, read = Course.of(converter), task.lab.name, {}

    def point_hooks_at(student: str) -> None:
        folder = course.folder("submitted", lab, student)
        converter.notebooks = sorted(map(str, folder.glob("*.ipynb")))

    def make_job(student: str) -> Work:
        point_hooks_at(student)
        converter.run_pre_convert_hook()
        with course.lock():  # An import may be moving it.
            work = read_work(course, lab, student)
        read[student] = work.fingerprint
        return replace(work, ids=due[student])

    with (
        open_pool(course, task) as pool,
        contextlib.closing(Committer(converter, task)) as committer,
        contextlib.chdir(course.root),  # Where nbgrader runs the hooks.
    ):
        for student, outcome in pool.map(make_job, list(due)):
            try:
                committer.commit(student, outcome.result())
            except Exception as error:
                converter.log.debug("%s failed", student, exc_info=True)
                cause = users_mistake(error) or f"{type(error).__name__}: {error}"
                progress.failed(student, cause)
                with contextlib.suppress(Exception):  # The disk may be what failed.
                    committer.note_failure(student, cause)
            else:
                progress.graded(student, outcome.result())
                point_hooks_at(student)
                converter.run_post_convert_hook()
    return read


def _refuse_own_preprocessors(converter: Autograde) -> None:
    """To leave them out silently could change marks."""
    for setting in ("sanitize_preprocessors", "autograde_preprocessors"):
        if getattr(converter, setting) != converter.trait_defaults(setting):
            raise HoldoutError(
                f"Holdout cannot run your c.Autograde.{setting}. Remove that setting, or "
                "`holdout.switch_on(c)`, from nbgrader_config.py."
            )

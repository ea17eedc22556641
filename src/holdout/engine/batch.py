"""Takes the place of nbgrader's autograding loop."""

import contextlib
import sys
from collections.abc import Iterator

from nbgrader.converters import Autograde, NbGraderException
from nbgrader.converters.base import BaseConverter

from holdout.course import Course
from holdout.engine.commit import Committer
from holdout.engine.job import Job, Task
from holdout.engine.lab import read_lab
from holdout.engine.pool import Pool, local_pool, usable_cores
from holdout.engine.progress import Progress
from holdout.engine.server import Server, require_confinement
from holdout.engine.submissions import Submissions
from holdout.engine.task import make_task, with_bytecode, with_recorded_fits
from holdout.errors import HoldoutError, users_mistake
from holdout.gitguard import guard
from holdout.lateness.penalties import refresh_penalties
from holdout.problems import note_problem


def autograde(converter: Autograde) -> None:
    course = Course.of(converter)
    try:
        _refuse_own_preprocessors(converter)
        finished = [_grade_lab(converter, course, *found) for found in _find(course).items()]
    except Exception as error:
        if not (cause := users_mistake(error)):
            raise
        converter.log.error("%s", cause)
        raise NbGraderException(cause) from error
    except KeyboardInterrupt:
        converter.log.error("Stopped. The same command grades the rest.")
        raise SystemExit(130) from None
    if not all(finished):
        raise NbGraderException("Some submissions were not graded; the log names them.")


def _find(course: Course) -> dict[str, list[str]]:
    """The students of each lab that nbgrader's patterns select."""
    directory = course.directory
    found = course.find("submitted", directory.assignment_id, directory.student_id)
    if not found:
        wanted = course.folder("submitted", directory.assignment_id, directory.student_id)
        labs = course.labs()
        known = "" if directory.assignment_id in labs else f" The labs are: {', '.join(labs)}."
        raise HoldoutError(f"There is no submission in {wanted}.{known}")
    students: dict[str, list[str]] = {}
    for lab, student in found:
        if student not in course.excluded_students:
            students.setdefault(lab, []).append(student)
    return students


def _grade_lab(converter: Autograde, course: Course, name: str, students: list[str]) -> bool:
    """Returns whether everything was graded."""
    settings = course.settings
    task = make_task(course, read_lab(course, name))
    if not task.notebooks:
        raise HoldoutError(f"{name} has no notebook {course.directory.notebook_id!r}.")
    runs_here = task.execute and not settings.scheduler
    if runs_here and settings.confine:
        require_confinement()
    guard(course)
    if not task.lab.is_python or (runs_here and sys.platform != "linux"):
        return _leave_to_stock(converter, name)
    submissions = Submissions(course, task)
    due = [each for each in students if converter.force or submissions.needs_grading(each)]
    progress = Progress(converter.log, name, len(due), skipped=len(students) - len(due))
    try:
        if due:
            _grade_students(converter, task, submissions, due, progress)
    finally:
        progress.close()
        refresh_penalties(course, name)
    return not progress.failures


def _grade_students(
    converter: Autograde, task: Task, submissions: Submissions, due: list[str], progress: Progress
) -> None:
    course, lab = Course.of(converter), task.lab.name

    def point_hooks_at(student: str) -> None:
        folder = course.folder("submitted", lab, student)
        converter.notebooks = sorted(map(str, folder.glob("*.ipynb")))

    def make_job(student: str) -> Job:
        point_hooks_at(student)
        converter.run_pre_convert_hook()
        return submissions.job(student)

    with (
        _pool(course, task, len(due)) as pool,
        course.gradebook() as gradebook,
        contextlib.chdir(course.root),  # Where nbgrader runs the hooks.
    ):
        committer = Committer(converter, task, gradebook, submissions)
        for student, outcome in pool.map(make_job, due):
            try:
                committer.commit(student, outcome.result())
            except Exception as error:
                converter.log.debug("%s failed", student, exc_info=True)
                cause = users_mistake(error) or f"{type(error).__name__}: {error}"
                progress.failed(student, cause)
                with contextlib.suppress(OSError):  # The disk may be what failed.
                    note_problem(course, lab, student, cause)
            else:
                note_problem(course, lab, student, None)
                progress.graded(student, outcome.result())
                point_hooks_at(student)
                converter.run_post_convert_hook()


@contextlib.contextmanager
def _pool(course: Course, task: Task, jobs: int) -> Iterator[Pool]:
    settings = course.settings
    with contextlib.closing(Server(task.libraries, settings.confine)) as server:
        if task.execute and not settings.scheduler:
            server.start()  # It warms up while we get ready.
        task, workers = with_bytecode(task), settings.workers or usable_cores()
        # Recording takes as long as one round of students who fit for themselves.
        if task.execute and settings.reuse_fits and jobs > workers and sys.platform == "linux":
            task = with_recorded_fits(course, task, server)
        if settings.scheduler:
            from holdout.engine.cluster import cluster_pool  # Dask is an extra.

            opened = cluster_pool(task, settings.scheduler)
        else:
            opened = local_pool(task, server, workers)
        with opened as pool:
            yield pool


def _leave_to_stock(converter: Autograde, lab: str) -> bool:
    converter.log.warning("%s is graded by nbgrader itself: slowly, and unconfined.", lab)
    pattern, converter.coursedir.assignment_id = converter.coursedir.assignment_id, lab
    try:
        BaseConverter.start(converter)
    except NbGraderException:
        return False
    finally:
        converter.coursedir.assignment_id = pattern
    return True


def _refuse_own_preprocessors(converter: Autograde) -> None:
    """To leave them out silently could change marks."""
    for setting in ("sanitize_preprocessors", "autograde_preprocessors"):
        if getattr(converter, setting) != converter.trait_defaults(setting):
            raise HoldoutError(
                f"Holdout cannot run your c.Autograde.{setting}. Remove that setting, or "
                "`holdout.switch_on(c)`, from nbgrader_config.py."
            )

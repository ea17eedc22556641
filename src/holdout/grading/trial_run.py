"""Runs the staff's own versions of a lab's notebooks, as the grader would."""

import copy
from dataclasses import replace

from nbformat import NotebookNode

from holdout.course import Course
from holdout.grading.backends.pool import threads_for
from holdout.grading.backends.selection import can_confine, open_backend
from holdout.grading.running import in_order
from holdout.grading.task import Task

_NO_LIMIT = 1e9  # One long notebook tries the whole bank.


def run_versions(
    course: Course, task: Task, name: str, notebooks: list[NotebookNode]
) -> list[NotebookNode]:
    """Run each as a version of the lab's notebook `name`."""
    limits = replace(task.plan.limits, notebook_seconds=_NO_LIMIT)
    plan = replace(task.plan, confine=confines(course), limits=limits)
    task, order = replace(task, plan=plan), in_order(task.solutions)
    earlier = {each: task.solutions[each] for each in order[: order.index(name)]}
    versions = [copy.deepcopy({**earlier, name: notebook}) for notebook in notebooks]
    with open_backend(course, task) as place, threads_for(place) as threads:
        return [ran[name] for ran in threads.map(place.run, versions)]


def confines(course: Course) -> bool:
    """Sample answers are the staff's own code, so they may run where nothing can confine them."""
    return course.settings.confine and can_confine(course)

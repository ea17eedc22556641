"""Runs the notebooks of a trial release."""

from nbformat import NotebookNode

from holdout.course import TrialRelease
from holdout.grading.task import make_task
from holdout.grading.trial_run import run_versions


def run_notebooks(
    draft: TrialRelease, name: str, notebooks: list[NotebookNode]
) -> list[NotebookNode]:
    """Run each as a version of the lab's notebook `name`."""
    return run_versions(draft.course, make_task(draft.course, draft.lab()), name, notebooks)

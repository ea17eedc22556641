"""What the scripts in an autograder zip run on Gradescope. FOLDER is its /autograder."""

import contextlib
import json
import os
import signal
import traceback
from pathlib import Path

import click

from holdout.course import Result, Work, read_submission, users_mistake
from holdout.errors import Unreadable
from holdout.files import digest, replace_file
from holdout.grading.backends.local import LocalBackend
from holdout.grading.task import Task
from holdout.lms.gradescope.autograder import Autograder
from holdout.pages.gradescope.results import Json, Results, not_graded

_FOLDER = click.argument("folder", type=click.Path(exists=True, resolve_path=True, path_type=Path))
_ASK = "This 0 is not your mark. Ask the course staff to grade it again."
_CUT_SHORT = f"Grading ran out of Gradescope's time or memory. {_ASK}"


@click.group()
def main() -> None:
    pass


@main.command()
@_FOLDER
def grade(folder: Path) -> None:
    """Grade submission/. results.json always holds what to say if the run should end now."""

    def tell(results: Json) -> None:
        replace_file(folder / "results" / "results.json", json.dumps(results).encode())

    autograder = Autograder.read(folder / "source")
    results = Results(folder / "source", autograder.marks.lab, autograder.visibility)
    tell(not_graded(_CUT_SHORT))
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))  # Gradescope would keep no results.
    signal.alarm(autograder.seconds)
    try:
        ids = _ids(folder / "submission_metadata.json")
        files = read_submission(folder / "submission", autograder.submission_mb, autograder.ignored)
        first = _graded(files, autograder.self_checks or autograder.marks, ids)
    except Exception as error:
        return tell(not_graded(_why(error)))
    shown = results.at_once(first)
    tell(results.without_marks(shown, _CUT_SHORT))
    try:
        marked = _graded(files, autograder.marks, ids) if autograder.self_checks else first
        tell(results.with_marks(shown, marked))
    except Exception as error:
        tell(results.without_marks(shown, _why(error)))


@main.command()
@_FOLDER
def try_solution(folder: Path) -> None:
    """Fail unless the lab's solution earns every automatic point."""
    task = Autograder.read(folder / "source").marks
    files = {f"{name}.ipynb": json.dumps(each).encode() for name, each in task.solutions.items()}
    results = Results(folder / "source", task.lab, "visible")
    marked = results.with_marks({"tests": []}, _graded(files, task))
    if lost := [test for test in marked["tests"] if test["score"] < test["max_score"]]:
        lines = "".join(f"{test['name']}: {test['output']}\n" for test in lost)
        raise click.ClickException(
            f"The solution of {task.lab.name} loses points here, so students would too.\n{lines}"
            f"Run `holdout check {task.lab.name}`. If it met a limit, raise --memory or --minutes."
        )
    click.echo(f"The solution of {task.lab.name} earns all {marked['score']:g} automatic points.")


def _ids(metadata: Path) -> tuple[str, ...]:
    users = json.loads(metadata.read_bytes()).get("users", []) if metadata.exists() else []
    return tuple(str(user[key]) for user in users for key in ("email", "sid") if user.get(key))


def _graded(files: dict[str, bytes], task: Task, ids: tuple[str, ...] = ()) -> Result:
    with contextlib.closing(LocalBackend(task, cores=1)) as local:
        return local.grade(Work(files, None, digest(files), ids))


def _why(error: Exception) -> str:
    if isinstance(error, Unreadable):
        return str(error)
    traceback.print_exception(error)  # Only staff see the log.
    return f"{(users_mistake(error) or 'The grader failed').rstrip('.')}. {_ASK}"


if __name__ == "__main__":
    main()

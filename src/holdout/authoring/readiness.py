"""The least that must be true of a lab before it is handed out: a right answer earns its points."""

from collections.abc import Iterator

from nbformat.v4 import new_code_cell

from holdout.authoring.notebooks import answer_texts, with_answers
from holdout.authoring.results import failure
from holdout.authoring.running import run_notebooks
from holdout.course import SELF_CHECKS, Course, TrialRelease, trial_release
from holdout.errors import HoldoutError
from holdout.notebook.cells import first_error, is_test, label
from holdout.notebook.imports import imported_modules
from holdout.notebook.mentions import asked_for
from holdout.notebook.parts import has_parts
from holdout.notebook.record import add_notes, notes


def require_ready(course: Course, lab: str) -> None:
    with trial_release(course, lab) as trial:
        if faults := list(_missing_modules(trial)) or list(_solution_faults(trial)):
            lines = "".join(f"  {fault}\n" for fault in faults)
            raise HoldoutError(
                f"{lab} is not ready for students:\n{lines}`holdout check {lab}` tells more. "
                "If the fault is only on this machine, pass --no-check."
            )


def _missing_modules(trial: TrialRelease) -> Iterator[str]:
    """The grader has the source's files, but students have only the release's."""
    course = trial.course
    given, source = course.files(trial.folder), course.files(course.folder("source", trial.name))
    cells = (cell for name in trial.masters for cell in trial.released(name).cells)
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    for name in sorted(asked_for(source, "\n".join(code)) - given.keys()):
        if name.endswith(".py"):
            yield f"The lab imports {name}, which is not in its release."
    if any(map(_imports_tests, code)) and not any(
        name == SELF_CHECKS or name.startswith("tests/") for name in given
    ):
        yield (
            f"`import tests` would fail: the release has no {SELF_CHECKS}. A lab gets the "
            'course\'s if its notebook has "holdout": {} in its metadata.'
        )


def _solution_faults(trial: TrialRelease) -> Iterator[str]:
    lab = trial.lab()
    for name, master in trial.masters.items() if lab.settings["execute"] else ():
        solved = with_answers(master, answer_texts(trial.source(name)))
        for index, cell in reversed(list(enumerate(solved.cells))):
            add_notes(cell, label=label(cell, index), for_students=_imports_tests(cell.source))
            visible, hidden = lab.regions.hidden.split(cell.source)
            # Grading skips the self-check of a test whose parts pass, but students run it.
            if is_test(cell) and has_parts(hidden):
                solved.cells.insert(index, new_code_cell(visible))
                add_notes(solved.cells[index], label=label(cell, index), for_students=True)
        [ran] = run_notebooks(trial, name, [solved])
        for cell in ran.cells:
            where = f"{name}.ipynb, {notes(cell).get('label')}"
            if is_test(cell) and (text := failure(cell)):
                yield f"{where}: the solution loses points. {' '.join(text.split())}"
            elif notes(cell).get("for_students") and (error := first_error(cell)):
                yield f"{where}: it fails for the solution. {error.ename}: {error.evalue}"


def _imports_tests(source: str) -> bool:
    return "tests" in imported_modules(source)

"""Turns a course's configuration into the task that every job of a batch shares."""

import copy
import dataclasses
import py_compile
import sys
import tempfile
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from nbformat import NotebookNode
from nbgrader.utils import is_locked

from holdout.course import (
    Course,
    Lab,
    limits,
    read_only_folders,
    refuse_other_execute_settings,
    require_harmless_variables,
    secret_places,
)
from holdout.errors import HoldoutError
from holdout.grading.editable import editable_packages
from holdout.grading.execute import Script
from holdout.grading.scopes import scopes
from holdout.grading.scoring.points import Shown
from holdout.notebook.cells import grade_id, is_code_answer
from holdout.notebook.code import read_code
from holdout.notebook.imports import settings_before_tests
from holdout.notebook.reading import read_notebook
from holdout.notebook.record import notes
from holdout.runner.protocol.limits import Limits
from holdout.runner.protocol.plan import Plan
from holdout.runner.server import Server


@dataclass(frozen=True)
class Recording:
    """All that is kept of the solution's run."""

    key: str = ""  # Of all that it depends on.
    tests: dict[str, dict[str, Shown]] = field(default_factory=dict)  # Not those that raised.
    calls: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """What is the same in every job of a batch. Plain data."""

    lab: Lab
    plan: Plan  # With no steps and no student's files yet.
    libraries: tuple[str, ...]
    notebooks: tuple[str, ...]  # Those of the lab's that are to be graded.
    own_files: frozenset[str]  # Files of the course's that a student's version replaces.
    for_tests: frozenset[str]  # Files of the course's that only hidden tests may read.
    execute: bool
    solutions: dict[str, NotebookNode]  # The masters, with the source's answers in code.
    scripts: dict[str, Script]
    shares_calls: bool  # Whether students get the results of the solution's listed calls.
    recording: Recording | None = None

    @property
    def in_kernel(self) -> bool:
        """Whether it runs in a Jupyter kernel, since our runner cannot take it."""
        unfit = not self.lab.is_python or (not self.plan.confine and sys.platform != "linux")
        return self.execute and unfit

    def server(self) -> Server:
        return Server(self.libraries, self.plan.confine, self.lab.settings["environment"])


def make_task(course: Course, lab: Lab) -> Task:
    refuse_other_execute_settings(course.config)
    require_harmless_variables(course)
    own_files, shared = frozenset(lab.settings["own_files"]), read_only_folders(course)
    trusted = {name: data for name, data in lab.files.items() if name not in own_files}
    as_in_stock = course.folder("autograded", lab.name, "student")
    listed = (notes(master).get("reuse_fits", []) for master in lab.masters.values())
    solutions = _solutions(course, lab)
    plan = Plan(
        steps=[],
        student_files=lab.files,
        judge_files=trusted | lab.judge_files,
        limits=Limits(**limits(course.config)),
        confine=course.settings.confine,
        secrets=tuple(map(str, [course.root, Path.home(), *secret_places(course)])),
        reused=tuple(dict.fromkeys(name for each in listed for name in each)),
        read_only=shared,
        packages=editable_packages(course, lab, (lab.masters | solutions).values()),
        work=as_in_stock.relative_to(as_in_stock.anchor).as_posix() if shared else "work",
    )
    return Task(
        lab,
        plan,
        lab.libraries(),
        notebooks=tuple(n for n in lab.masters if fnmatch(n, course.directory.notebook_id)),
        own_files=own_files,
        for_tests=lab.for_tests - own_files,
        execute=lab.settings["execute"],
        solutions=solutions,
        scripts={name: _script(course, lab, name, solutions.get(name)) for name in lab.masters},
        shares_calls=course.settings.reuse_fits and bool(plan.reused),
    )


def require_consent_to_run_unconfined(task: Task) -> None:
    if task.in_kernel and task.plan.confine:
        raise HoldoutError(
            f"{task.lab.name} is not in Python, and only Python can be confined. To run students' "
            "code with your own rights, as nbgrader does, set `c.Holdout.confine = False` in "
            "nbgrader_config.py."
        )


def _solutions(course: Course, lab: Lab) -> dict[str, NotebookNode]:
    solutions = {}
    for name, master in lab.masters.items():
        if (source := course.folder("source", lab.name) / f"{name}.ipynb").exists():
            answers = {grade_id(cell): cell.source for cell in read_notebook(source).cells}
            solutions[name] = copy.deepcopy(master)
            for cell in filter(is_code_answer, solutions[name].cells):
                cell.source = lab.regions.solved(answers.get(grade_id(cell), cell.source))
    return solutions


def _script(course: Course, lab: Lab, name: str, solution: NotebookNode | None) -> Script:
    answers = filter(is_code_answer, solution.cells if solution else [])
    code = (cell for cell in lab.masters[name].cells if cell.cell_type == "code")
    private = {*lab.judge_files, *(path for path in lab.for_tests if path.startswith("private/"))}
    skipped = lab.settings["skip_tag"]
    run = [
        c
        for c in (solution or lab.masters[name]).cells
        if skipped not in c.metadata.get("tags", [])
    ]
    return Script(
        lab.visible_imports[name],
        frozenset(cell.source for cell in code if not is_code_answer(cell)),
        {grade_id(cell): frozenset(read_code(cell.source).defines) for cell in answers},
        lab.settings["skip_tag"],
        lab.settings["ignored_stderr"],
        settings=settings_before_tests(solution or lab.masters[name]),
        shows_saved=course.settings.reuse_fits,
        scopes=scopes(run, _stubs(course, lab, name), lab.regions, private),
        regions=lab.regions,
    )


def _stubs(course: Course, lab: Lab, name: str) -> list[NotebookNode]:
    """The cells whose code is up to the student."""
    master, source = lab.masters[name], course.folder("source", lab.name) / f"{name}.ipynb"
    unlocked = [cell for cell in master.cells if cell.cell_type == "code" and not is_locked(cell)]
    if notes(master).get("judge"):  # No second run would notice an edit that the lab asks for.
        return unlocked
    stubs = [cell for cell in unlocked if is_code_answer(cell) or read_code(cell.source).blanks]
    if source.exists() and not course.config.ClearSolutions.get("enforce_metadata", True):
        cells = (cell for cell in read_notebook(source).cells if cell.cell_type == "code")
        stubs += [cell for cell in cells if lab.regions.solution.begin in cell.source]
    return stubs


def with_bytecode(task: Task) -> Task:
    """Compile the course's modules once, instead of twice a student."""
    compiled = {}
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "module.py"), Path(folder, "module.pyc")
        for name in task.lab.files.keys() - task.for_tests - task.own_files:
            if not name.endswith(".py"):
                continue
            source.write_bytes(task.lab.files[name])
            # Checked against the source's hash, so that a changed file still counts.
            mode = py_compile.PycInvalidationMode.CHECKED_HASH
            if py_compile.compile(str(source), str(target), invalidation_mode=mode, quiet=2):
                path = PurePosixPath(name)
                cached = f"__pycache__/{path.stem}.{sys.implementation.cache_tag}.pyc"
                compiled[str(path.parent / cached)] = target.read_bytes()
    files = {kind: getattr(task.plan, kind) | compiled for kind in ("student_files", "judge_files")}
    return dataclasses.replace(task, plan=dataclasses.replace(task.plan, **files))

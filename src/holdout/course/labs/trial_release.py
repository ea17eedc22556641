"""A trial release of a lab: nbgrader's own release step, run without touching the course."""

import contextlib
import copy
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import (
    ClearHiddenTests,
    ClearMarkScheme,
    ClearSolutions,
    IncludeHeaderFooter,
    LockCells,
    SaveCells,
)
from traitlets.config import Config

from holdout.course.folders import CONFIG_FILE, Course
from holdout.course.gradebook.stored_cells import Rows, wanted_cells
from holdout.course.labs.lab import Lab, assemble_lab
from holdout.course.labs.leaks import Leak, screen
from holdout.course.labs.markers import unpaired_marker
from holdout.course.labs.placeholders import fill_in
from holdout.course.labs.secrets import Secrets
from holdout.course.labs.selfchecks import self_checks
from holdout.errors import HoldoutError
from holdout.files import replace_file
from holdout.notebook.cells import is_for_staff, label
from holdout.notebook.reading import read_notebook
from holdout.notebook.regions import Regions

_silent = logging.Logger("draft", logging.CRITICAL)  # nbgrader logs mistakes as tracebacks.


@dataclass(frozen=True)
class TrialRelease:
    course: Course
    name: str
    folder: Path  # What students would get.
    masters: dict[str, NotebookNode]  # With stubs and hidden tests, by the notebook's name.
    withheld: dict[str, str]  # Files of the source that are not in it, each with the reason.

    @property
    def cells(self) -> dict[str, Rows]:
        return {name: wanted_cells(master) for name, master in self.masters.items()}

    def lab(self) -> Lab:
        checks = self_checks(self.course, self.name)
        return assemble_lab(self.course, self.name, self.folder, self.cells, checks)

    def source(self, notebook: str) -> NotebookNode:
        return read_notebook(self.course.folder("source", self.name) / f"{notebook}.ipynb")

    def released(self, notebook: str) -> NotebookNode:
        return read_notebook(self.folder / f"{notebook}.ipynb")


@contextlib.contextmanager
def trial_release(course: Course, lab: str, notebooks: str = "*") -> Iterator[TrialRelease]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, lab)
        solved = Secrets(course, lab, {}).solved_notebooks
        masters = _convert(course, lab, notebooks, solved, folder)
        for name, data in self_checks(course, lab).items():
            replace_file(folder / name, data)
        withheld = {f"{name}.ipynb": "seems to be a solved copy" for name in sorted(solved)}
        yield TrialRelease(course, lab, folder, masters, withheld | screen(course, lab, folder))


def note_options(course: Course, lab: str) -> None:
    """Keep the settings of this release that came from the command line, for later trials."""
    in_files = Course.load(course.root).config if (course.root / CONFIG_FILE).exists() else Config()
    options: dict[str, dict[str, Any]] = {}
    for step in (IncludeHeaderFooter, ClearSolutions, ClearHiddenTests, ClearMarkScheme, LockCells):
        given, usual = (step(config=c).trait_values(config=True) for c in (course.config, in_files))
        if own := {name: value for name, value in given.items() if value != usual[name]}:
            options[step.__name__] = own
    course.write_fact(_options_key(lab), options or None)


def release_config(course: Course, lab: str) -> Config:
    config = copy.deepcopy(course.config)
    config.merge(Config(course.read_fact(_options_key(lab)) or {}))
    return config


def copy_release_options(course: Course, other: Course) -> None:
    """So that a copy of the course releases alike, wherever the header and the footer are."""
    for lab in course.labs():
        options = course.read_fact(_options_key(lab)) or {}
        frame = release_config(course, lab).IncludeHeaderFooter
        for end in filter(frame.get, ("header", "footer")):
            if (path := course.root / frame[end]).is_file():
                name = f".frames/{lab}/{end}.ipynb"
                replace_file(other.root / name, path.read_bytes())
                options.setdefault("IncludeHeaderFooter", {})[end] = name
        other.write_fact(_options_key(lab), options or None)


def _options_key(lab: str) -> str:
    return f"files:{lab}:options"


def _convert(
    course: Course, lab: str, notebooks: str, left_out: set[str], folder: Path
) -> dict[str, NotebookNode]:
    masters: dict[str, NotebookNode] = {}
    mistakes: list[str] = []
    unpaired: dict[str, str] = {}

    def for_students(notebook: NotebookNode, resources: dict) -> tuple[NotebookNode, dict]:
        notebook.cells = [cell for cell in notebook.cells if not is_for_staff(cell)]
        fill_in(notebook, course, lab)
        return notebook, resources

    def check_markers(notebook: NotebookNode, resources: dict) -> tuple[NotebookNode, dict]:
        name = resources["nbgrader"]["notebook"]
        for index, cell in enumerate(notebook.cells):
            if fault := unpaired_marker(cell.source, Regions.of(config)):
                unpaired[label(cell, index)] = f"In {name}.ipynb, {fault}. Check the markers."
        return notebook, resources

    def keep_master(notebook: NotebookNode, resources: dict) -> tuple[NotebookNode, dict]:
        masters[resources["nbgrader"]["notebook"]] = copy.deepcopy(notebook)
        return notebook, resources

    class Aside(GenerateAssignment):
        def _format_dest(self, *ids: Any, **options: Any) -> str:
            return str(folder)

        def start(self) -> None:
            self.coursedir.student_id = "."
            super(GenerateAssignment, self).start()  # Its own `start` leads back here.

        def skip(self, *ids: str) -> None:
            """These are for real releases."""

        run_pre_convert_hook = run_post_convert_hook = set_permissions = skip

        def convert_single_notebook(self, path: str) -> None:
            if Path(path).stem in left_out:
                return
            try:
                super().convert_single_notebook(path)
            except Exception as error:
                cause = str(error.__context__ or error).partition("\n")[0]
                mistakes.append(f"{Path(path)} cannot be released: {cause}")

    config = release_config(course, lab)
    directory = CourseDirectory(
        config=config, root=str(course.root), assignment_id=lab, notebook_id=notebooks
    )
    aside = Aside(coursedir=directory, config=config, log=_silent, force=True, no_database=True)
    steps = []
    for step in aside.preprocessors:
        if step in (ClearSolutions, "nbgrader.preprocessors.ClearSolutions"):
            steps += [for_students, check_markers]
        steps.append(
            keep_master if step in (SaveCells, "nbgrader.preprocessors.SaveCells") else step
        )
    aside.preprocessors = steps
    try:
        aside.start()
    except NbGraderException as error:
        mistakes.append(f"{lab} cannot be released: {error}")
    if unpaired:
        raise Leak(lab, unpaired, listable=False)
    if mistakes:
        raise HoldoutError("\n".join(mistakes))
    return masters

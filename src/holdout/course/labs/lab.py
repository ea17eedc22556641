"""What is in a lab: all that is the same for every student, and its fingerprint."""

import contextlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import NoSuchKernel, get_kernel_spec
from nbformat import NotebookNode

from holdout.course.folders import Course
from holdout.course.gradebook.stored_cells import Rows, restore_master, stored_cells
from holdout.course.labs.expected import expected_for_tests, private_files
from holdout.course.labs.fingerprint import fingerprint, outline
from holdout.course.labs.secrets import Secrets
from holdout.course.settings import marking_settings
from holdout.errors import HoldoutError
from holdout.notebook.imports import imported_modules, imports_of_tests
from holdout.notebook.reading import read_notebook
from holdout.notebook.record import notes
from holdout.notebook.regions import Regions

_MEMBER = re.compile(r"(\.[A-Z]\w*)?\.\w+$")  # A class, a function or a method, after its module.


@dataclass(frozen=True)
class Lab:
    """Plain data, so that it can travel with a job."""

    name: str
    masters: dict[str, NotebookNode]  # As released, with the hidden tests put back.
    visible_imports: dict[str, dict[str, str]]  # By notebook and test cell.
    files: dict[str, bytes]  # The course's own, which students get too.
    judge_files: dict[str, bytes]  # For the judge alone.
    regions: Regions
    settings: dict[str, Any]  # Those that can change a mark.
    for_tests: frozenset[str] = frozenset()  # Those of `files` that only hidden tests use.

    @property
    def is_python(self) -> bool:
        kernel = self.settings["kernel"]
        return all("python" in _language(each, kernel).lower() for each in self.masters.values())

    def libraries(self) -> tuple[str, ...]:
        """What the given cells and the tests import, and what the lab lists for reuse."""
        cells = (cell for master in self.masters.values() for cell in master.cells)
        sources = [cell.source for cell in cells if cell.cell_type == "code"]
        names = [name for each in sources for name in imported_modules(each)]
        for master in self.masters.values():
            names += [_MEMBER.sub("", name) for name in notes(master).get("reuse_fits", [])]
        return tuple(dict.fromkeys(names))

    @cached_property
    def fingerprint(self) -> str:
        """Of all in the lab that grading reads. It does not read a module's comments."""
        return fingerprint(self.masters, self.files | self.judge_files, self.settings)

    @cached_property
    def outline(self) -> str:
        """A fingerprint that stays the same when only a task or a hint is reworded."""
        return outline(self.masters, self.files | self.judge_files, self.settings)


def read_lab(course: Course, name: str) -> Lab:
    """As it was last released, which is how it is graded."""
    if not (cells := stored_cells(course, name)):
        raise HoldoutError(f"{name} is not in the gradebook. Run `holdout release {name}`.")
    return assemble_lab(course, name, course.folder("release", name), cells, {})


def assemble_lab(
    course: Course, name: str, release: Path, cells: dict[str, Rows], newer: dict[str, bytes]
) -> Lab:
    """`cells` has each notebook's rows, with the hidden tests. `newer` files replace source's."""
    files = course.files(course.folder("source", name), "*.ipynb") | newer
    secrets = Secrets(course, name, files)
    expected = expected_for_tests(course, name)
    files, for_tests = secrets.for_grading() | expected, frozenset({*secrets.for_tests, *expected})
    masters, imports = {}, {}
    remedy = f"Run `holdout release {name}`."
    for notebook, rows in sorted(cells.items()):
        if not (path := release / f"{notebook}.ipynb").exists():
            raise HoldoutError(f"{path} is missing. {remedy}")
        masters[notebook] = read_notebook(path)
        imports[notebook] = imports_of_tests(masters[notebook])
        if not restore_master(masters[notebook], rows):
            raise HoldoutError(f"The release of {name} does not match the gradebook. {remedy}")
    judge_files = private_files(course, name) | _judge_files(course, name)
    regions, settings = Regions.of(course.config), marking_settings(course.config, name)
    return Lab(name, masters, imports, files, judge_files, regions, settings, for_tests)


def _judge_files(course: Course, name: str) -> dict[str, bytes]:
    function = course.settings.judge_files.get(name)
    try:
        return function(course.root) if function else {}
    except HoldoutError:
        raise
    except Exception as error:
        raise HoldoutError(
            f"c.Holdout.judge_files failed for {name}: {type(error).__name__}: {error}"
        ) from error


def _language(master: NotebookNode, chosen_kernel: str) -> str:
    """A kernel's name is only what one machine called it, so the notebook's word comes first."""
    saved = master.metadata.get("kernelspec", {})
    stated = saved.get("language") or master.metadata.get("language_info", {}).get("name")
    if kernel := chosen_kernel or (not stated and saved.get("name")):
        with contextlib.suppress(NoSuchKernel):
            return get_kernel_spec(kernel).language
    return stated or "python"

"""What students are given: a zip of a lab's release, or its notebook with the rest inside."""

import contextlib
import io
import re
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

import nbformat
from nbgrader.utils import is_solution

from holdout.course.folders import Course
from holdout.course.labs.lab import read_lab
from holdout.errors import HoldoutError
from holdout.files import replace_file
from holdout.notebook.cells import is_as_released
from holdout.notebook.packed import unpacking_cell, without_unpacking
from holdout.notebook.reading import read_notebook
from holdout.version import LIBRARIES, short_version

_ENVIRONMENT = "environment.yml"
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_CELL_IDS_SINCE = 5  # nbformat's minor version.


def write_zip(course: Course, lab: str, path: Path) -> None:
    course.require_own_file(path)
    files = course.files(course.folder("release", lab))
    if (environment := course.root / _ENVIRONMENT).is_file():
        files.setdefault(_ENVIRONMENT, _pinned(environment.read_bytes()))
    code = b" ".join(data for name, data in files.items() if name.endswith((".ipynb", ".py")))
    imported = {name.decode() for name in re.findall(rb"\b(?:import|from) (\w+)", code)}
    packages = (LIBRARIES[module] for module in sorted(imported & LIBRARIES.keys()))
    if pins := [f"{name}=={short_version(name)}.*\n" for name in packages if short_version(name)]:
        python = f"# The versions that grade this lab, with Python {_PYTHON}.\n"
        files.setdefault("requirements.txt", "".join([python, "jupyterlab\n", *pins]).encode())
    replace_file(path, zipped({f"{lab}/{name}": content for name, content in files.items()}))


def _pinned(environment: bytes) -> bytes:
    """With the versions that are installed here, since those will grade the work."""
    versions = {package: short_version(package) for package in LIBRARIES.values()}
    versions |= {"python": _PYTHON, "matplotlib-base": versions["matplotlib"]}

    def pin(line: re.Match[bytes]) -> bytes:
        version = versions.get(line[2].decode())
        return b"%s%s==%s.*" % (line[1], line[2], version.encode()) if version else line[0]

    return re.sub(rb"(?m)^( *- *)([\w-]+) *(?:>=?[\d.]+)?(?=\s*(?:#.*)?$)", pin, environment)


def write_single_file(course: Course, lab: str, path: Path) -> None:
    # An earlier handout may be replaced. Any other notebook is somebody's work.
    course.require_own_file(path.with_suffix(".handout") if _is_untouched_handout(path) else path)
    released, folder = read_lab(course, lab), course.folder("release", lab)
    instead = "Hand out its zip instead, without --single-file."
    if len(released.masters) != 1:
        raise HoldoutError(f"{lab} has {len(released.masters)} notebooks. {instead}")
    if not released.is_python:
        raise HoldoutError(f"{lab} is not in Python, as the cell that unpacks is. {instead}")
    [name], files = released.masters, course.files(folder)
    notebook = read_notebook(folder / f"{name}.ipynb")
    del files[f"{name}.ipynb"]
    notebook.cells.insert(0, unpacking_cell(zipped(files), released.settings["own_files"]))
    if notebook.nbformat_minor < _CELL_IDS_SINCE:
        del notebook.cells[0]["id"]
    content = (nbformat.writes(notebook) + "\n").encode()
    if 2 * len(content) > (limit := course.settings.submission_mb) * 2**20:
        raise HoldoutError(
            f"As one file, {lab} would take over half of the {limit} MB that a student may hand "
            f"in (c.Holdout.submission_mb). {instead}"
        )
    replace_file(path, content)


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes. Scripts can be run."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, or the mode would be ignored.
            member.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def _is_untouched_handout(path: Path) -> bool:
    with contextlib.suppress(OSError, HoldoutError):
        cells = read_notebook(path).cells
        return (
            any(without_unpacking(cell.source) != cell.source for cell in cells)
            and not any(cell.get("execution_count") for cell in cells)
            and all(map(is_as_released, filter(is_solution, cells)))
        )
    return False

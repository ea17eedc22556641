"""The folders and variables that a course shares with students' code, and those it never may."""

import os
import tempfile
from pathlib import Path

from holdout.course.folders import CONFIG_FILE, Course
from holdout.course.settings import shared_folder
from holdout.course.upkeep.backup_folder import data_folder
from holdout.course.upkeep.git import gradebook_file
from holdout.errors import HoldoutError

_STOCK_EXCHANGE = "/usr/local/share/nbgrader/exchange"
_OURS = ("HOME", "TMPDIR", "NBGRADER_EXECUTION")
_LOADS_CODE = ("PYTHON", "LD_", "IPYTHON")


def secret_places(course: Course) -> list[Path]:
    source = course.folder("source", ".")
    places = [
        source,
        *source.glob("*"),  # A lab may be a link to elsewhere.
        *course.result_folders,
        *(course.root / name for name in (".git", "staff", CONFIG_FILE)),
        gradebook_file(course.directory.db_url),
        data_folder(),
        Path(course.config.Exchange.get("root", _STOCK_EXCHANGE)),
    ]
    return sorted({path.resolve() for path in places if path} - {course.root.resolve()})


def read_only_folders(course: Course) -> tuple[str, ...]:
    names = course.settings.read_only
    folders = [str(shared_folder(course.config, name)) for name in names]
    # Students' code may spell out the place from which an archive's folder was copied.
    folders += [
        n
        for n in names
        if os.path.isabs(n)
        and n in course.settings.moved_folders
        and os.path.exists(n)
        and n not in folders
    ]
    for folder in folders:
        if not os.path.exists(folder):
            raise HoldoutError(f"c.Holdout.read_only names {folder}, which does not exist.")
        _require_no_secret(course, Path(folder), "c.Holdout.read_only")
    return tuple(folders)


def require_harmless_variables(course: Course) -> None:
    for name, value in course.settings.environment.items():
        setting = f"{name} in c.Holdout.environment"
        if name in _OURS:
            raise HoldoutError(f"{setting} is set by the grader. Remove it.")
        if course.directory.db_url in value:
            raise HoldoutError(f"{setting} would give students the gradebook's address.")
        if name.startswith(_LOADS_CODE):  # What is loaded from there stays in their memory.
            for path in filter(os.path.isabs, value.split(os.pathsep)):
                _require_no_secret(course, Path(path), setting)


def _require_no_secret(course: Course, path: Path, setting: str) -> None:
    path = path.resolve()
    closed = [*secret_places(course), *map(Path, ("/proc", "/dev", "/sys"))]
    # Others' work is graded in the temporary folder.
    held = [*closed, Path.home().resolve(), Path(tempfile.gettempdir()).resolve()]
    clashes = [each for each in held if each.is_relative_to(path)]
    if clashes := clashes or [each for each in closed if path.is_relative_to(each)]:
        raise HoldoutError(
            f"{setting} names {path}, which would let students' code read from {clashes[0]}. "
            "Keep shared files in a folder of their own."
        )

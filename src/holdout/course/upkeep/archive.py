"""A term's archive: a copy of the course that gives the same marks wherever it is kept."""

import os
import shutil
from pathlib import Path

from nbgrader.coursedir import CourseDirectory

from holdout.course.folders import CONFIG_FILE, Course
from holdout.course.gradebook.locks import TURNS
from holdout.course.labs.trial_release import copy_release_options
from holdout.course.settings import shared_folder
from holdout.course.submissions.receipts import IMPORTS
from holdout.course.upkeep.backup_folder import PLACES, backups_folder
from holdout.course.upkeep.backups import copy_gradebook
from holdout.course.upkeep.git import gradebook_file
from holdout.files import move, remove

_STEPS = ("source", "release", "submitted", "autograded", "feedback")
_OF_THE_LABS = ("data", "master-*", "*lock", PLACES)  # In the state folder. All else is the term's.
_NOT_THE_COURSES = (".*", "demo", "node_modules", "__pycache__", "backups", TURNS)


def term_files(course: Course) -> dict[Path, Path]:
    """The students' work, their pages and the state, each with its place in the archive."""
    layout = _archived(course, course.root)
    found = {
        course.folder(step, lab, student): layout.folder(step, lab, student)
        for step in _STEPS[2:]
        for students in ("*", IMPORTS)
        for lab, student in course.find(step, "*", students)
    }
    state = [path for path in course.state.iterdir() if not any(map(path.match, _OF_THE_LABS))]
    found |= {path: path for path in [*state, *course.root.glob("reports/*")]}
    return {path: place.relative_to(course.root) for path, place in found.items()}


def copy_labs(course: Course, root: Path) -> None:
    """With all else in the course's folder, since its config may read any file there."""
    archive, live = _archived(course, root), gradebook_file(course.directory.db_url)
    apart = {*term_files(course), *([live, Path(f"{live}-journal")] if live else [])}
    for path in course.root.iterdir():
        if not any(map(path.match, _NOT_THE_COURSES)):
            _copy(path, root / path.name, apart)
    for step in _STEPS[:2]:
        for lab in course.labs():
            if (copy := archive.folder(step, lab)).is_symlink() or not copy.exists():
                remove(copy)
                _copy(course.folder(step, lab).resolve(), copy)
    shared = {}
    for name in course.settings.read_only:
        path = shared_folder(course.config, name)
        shared[name] = str(path)
        if path.is_relative_to(course.root) and not path.is_symlink():
            shared[name] = path.relative_to(course.root).as_posix()
            if not (root / shared[name]).exists():
                _copy(path, root / shared[name])
    (root / CONFIG_FILE).unlink(missing_ok=True)  # It may be read-only, or a link.
    own = course.root / CONFIG_FILE
    config = own.read_bytes() if own.exists() else b""
    (root / CONFIG_FILE).write_bytes(config + _own_settings(course, shared).encode())


def copy_term(course: Course, root: Path) -> Course:
    """Over what an earlier call has copied. Returns the archive."""
    for path, place in term_files(course).items():
        _copy(path, root / place)
    _copy(backups_folder(course), root / "backups")
    remove(draft := root / ".gradebook.db.new")
    copy_gradebook(course, draft)
    move(draft, root / "gradebook.db")
    archive = _archived(course, root)
    copy_release_options(course, archive)
    return archive


def _archived(course: Course, root: Path) -> Course:
    """As the archive's own config will describe it."""
    own = {"root": str(root), "db_url": f"sqlite:///{root / 'gradebook.db'}", **_layout(course)}
    return Course(CourseDirectory(config=course.config, **own), course.config)


def _layout(course: Course) -> dict[str, str]:
    """nbgrader's usual folders, unless the course's own would move with it."""
    names = [getattr(course.directory, f"{step}_directory") for step in _STEPS]
    paths = map(Path, [*names, course.directory.directory_structure])
    if not any(path.is_absolute() or ".." in path.parts for path in paths):
        return {}
    usual = CourseDirectory.directory_structure.default_value
    return {"directory_structure": str(usual)} | {f"{step}_directory": step for step in _STEPS}


def _own_settings(course: Course, shared: dict[str, str]) -> str:
    """Or a command in the archive could reach the live course, or take its labs for changed."""
    settings = course.settings
    lines = [
        "\n# Added by `holdout new-term`.",
        "c.CourseDirectory.root = __import__('os').path.dirname(__file__)",
        "c.CourseDirectory.db_url = f'sqlite:///{c.CourseDirectory.root}/gradebook.db'",
        *(f"c.CourseDirectory.{name} = {value!a}" for name, value in _layout(course).items()),
    ]
    if shared:
        lines.append(f"c.Holdout.read_only = {settings.read_only!a}")
        lines.append(f"c.Holdout.moved_folders = {shared!a}")
    if settings.environment:
        lines.append(f"c.Holdout.environment = {settings.environment!a}")
    return "\n".join([*lines, ""])


def _copy(path: Path, copy: Path, apart: set[Path] | None = None) -> None:
    """With `apart`, of the course's own files: not those, nor a Python environment."""
    if apart is not None and (path in apart or _is_environment(path)):
        return
    if path.is_dir() and not path.is_symlink():
        copy.mkdir(parents=True, exist_ok=True)
        for each in path.iterdir():
            _copy(each, copy / each.name, apart)
    elif path.is_file() or path.is_symlink():
        copy.parent.mkdir(parents=True, exist_ok=True)
        remove(copy)
        if apart is not None and path.is_dir():  # A relative link would lead nowhere.
            copy.symlink_to(path.resolve(), target_is_directory=True)
        else:
            shutil.copy2(path, copy, follow_symlinks=apart is not None and path.is_file())


def _is_environment(path: Path) -> bool:
    return any(os.path.exists(path / sign) for sign in ("pyvenv.cfg", "conda-meta"))

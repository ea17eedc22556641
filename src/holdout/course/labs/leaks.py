"""Takes out of a trial release all that students must not get, or refuses it."""

from pathlib import Path
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode

from holdout.course.folders import Course
from holdout.course.labs.markers import marker_lines
from holdout.course.labs.secrets import Secrets
from holdout.course.labs.selfchecks import SELF_CHECKS
from holdout.errors import HoldoutError
from holdout.files import write_files
from holdout.notebook.cells import is_question, label
from holdout.notebook.reading import read_notebook

_CHECKOUT_SECONDS = 5  # Files that git wrote together differ in age by less.


class Leak(HoldoutError):
    """The release would show students a secret, and cannot do without the file."""

    def __init__(self, lab: str, faults: dict[str, str], listable: bool = True) -> None:
        self.faults = faults  # By cell or file.
        lines = "".join(f"  {place}: {fault}\n" for place, fault in faults.items())
        way_on = (
            "If students are meant to read a file as it is, "
            f"list it: c.Holdout.public_files = {{{lab!r}: ['FILE']}}"
        )
        super().__init__(f"{lab} was not released:\n{lines}{way_on * listable}".rstrip())


def screen(course: Course, lab: str, folder: Path) -> dict[str, str]:
    """Returns the files that it took out, each with the reason."""
    write_files(folder, _added_files(course, lab))
    files = course.files(folder, "*.ipynb")
    secrets = Secrets(course, lab, files)
    withheld = dict(secrets.withheld)
    faults = {
        name: f"It {reason}, and the lab needs it."
        for name, reason in withheld.items()
        if name in secrets.given
    }
    for path in sorted(folder.glob("*.ipynb")):
        notebook = read_notebook(path)
        if path.name not in course.settings.public_files.get(lab, []):
            faults |= _faults_in(course, secrets, path.name, notebook)
        if _drop_leftovers(notebook):
            nbformat.write(notebook, path)
    if faults:
        raise Leak(lab, faults)
    deleted = "was deleted from the release; to hand it out, copy it there"
    withheld |= dict.fromkeys(deleted_files(course, lab, set(files) - set(withheld)), deleted)
    for name in withheld:
        (folder / name).unlink()
    return withheld


def deleted_files(course: Course, lab: str, names: set[str]) -> list[str]:
    """Those that the instructor took out of the release, such as data for the hidden tests."""
    release, source = course.folder("release", lab), course.folder("source", lab)
    absent = sorted(name for name in names - {SELF_CHECKS} if not (release / name).exists())
    released = [path.stat().st_mtime for path in release.glob("*.ipynb")]
    if not absent or not released:
        return []
    offered = _offered(course, lab)
    if offered is None:  # It was released without Holdout, or in format 1.
        since = max(released) + _CHECKOUT_SECONDS
        offered = [name for name in absent if (source / name).stat().st_mtime < since]
    return [name for name in absent if name in offered]


def note_files(course: Course, lab: str) -> None:
    """So that a file which the release lacks later is known to be deleted, and not new."""
    files = course.files(course.folder("source", lab), "*.ipynb")
    offered = sorted(files.keys() - Secrets(course, lab, files).withheld.keys())
    course.write_fact(f"files:{lab}", offered)


def _added_files(course: Course, lab: str) -> dict[str, bytes]:
    """Those that the instructor put into the release, and that the source never had."""
    known = {*course.files(course.folder("source", lab)), SELF_CHECKS}
    files = course.files(course.folder("release", lab), "*.ipynb")
    if added := files.keys() - known:
        added -= set(_offered(course, lab) or [])
    return {name: files[name] for name in added}


def _offered(course: Course, lab: str) -> list[str] | None:
    return course.read_fact(f"files:{lab}")


def _faults_in(
    course: Course, secrets: Secrets, name: str, notebook: NotebookNode
) -> dict[str, str]:
    settings = course.config.ClearSolutions
    stubs = "\n".join([*settings.get("code_stub", {}).values(), settings.get("text_stub", "")])
    graded = any(is_question(cell) for cell in notebook.cells)
    faults = {}
    for index, cell in enumerate(notebook.cells):
        if marker := next((each for each in marker_lines(cell.source) if each not in stubs), None):
            faults[label(cell, index)] = (
                f"The release of {name} holds `{marker}`. Check the markers."
            )
        elif not graded and (kind := secrets.quoted_in(cell.source)):
            faults[name] = f"It holds a {kind} of another notebook."
    return faults


def _drop_leftovers(notebook: NotebookNode) -> bool:
    """A model answer's pasted picture, and widgets' saved output. Tells if there were any."""
    dropped = notebook.metadata.pop("widgets", None) is not None
    for cell in notebook.cells:
        for name in list(cell.get("attachments", {})):
            if f"attachment:{name}" not in unquote(cell.source) + cell.source:
                del cell.attachments[name]
                dropped = True
    return dropped

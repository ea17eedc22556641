"""The zip that the instructor uploads."""

import sys
from importlib.resources import files
from pathlib import Path

from holdout.course import Course, keep_out_of_git, zipped
from holdout.files import replace_file
from holdout.grading.backends.image import image_files
from holdout.grading.backends.versions import libraries_of
from holdout.lms.gradescope.autograder import FILE, Autograder

_SCRIPTS = ("setup.sh", "install.sh", "run_autograder")
_TEMPLATES = ("feedback/parts.html", "gradescope/parts.html")


def write_archive(course: Course, autograder: Autograder, path: Path) -> None:
    course.require_own_file(path)
    lab = autograder.marks.lab
    contents = image_files("", libraries_of(autograder.marks))
    del contents["Dockerfile"]
    contents["python.txt"] = "{}.{}".format(*sys.version_info).encode()
    contents |= {name: _own(f"lms/gradescope/scripts/{name}") for name in _SCRIPTS}
    contents |= {f"packages/holdout/pages/{name}": _own(f"pages/{name}") for name in _TEMPLATES}
    for name in lab.masters:  # For the exercises' titles.
        released = course.folder("release", lab.name) / f"{name}.ipynb"
        contents[f"release/{lab.name}/{name}.ipynb"] = released.read_bytes()
    replace_file(path, zipped({**contents, FILE: autograder.to_bytes()}))
    keep_out_of_git(course, path)


def _own(name: str) -> bytes:
    """With Linux's line ends, also from a clone on Windows."""
    return files("holdout").joinpath(name).read_bytes().replace(b"\r\n", b"\n")

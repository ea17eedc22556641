"""Runs the tests of the guards somewhere else."""

import io
import shlex
import tarfile

from courses import REPOSITORY
from processes import output_of

GUARDS = ["checks/grading/test_confinement.py", "checks/grading/test_judge.py"]
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider", *GUARDS]


def passes(words, given=b""):
    """Whether pytest, which must succeed, also skipped nothing."""
    return b" skipped" not in output_of(*words, input=given, text=False)


def unpack_and_test(*options):
    """The shell's line for a container that has `packed_checks` as its input."""
    return f"tar -x && cd course && python3 {shlex.join([*PYTEST, *options])}"


def packed_checks():
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as packing:
        for name in ("checks", "pyproject.toml", "nbgrader_config.py"):
            packing.add(REPOSITORY / name, f"course/{name}")
    return archive.getvalue()

"""Which Holdout and which packages are installed here. A number would not tell commits apart."""

import functools
import sys
from importlib import metadata
from pathlib import Path

from holdout.files import digest

_DECIDE_MARKS = tuple(f"holdout/{name}/" for name in ("notebook", "repair", "runner", "grading"))


def own_code() -> dict[str, bytes]:
    """Holdout's modules, the same from a wheel as from a clone on Windows."""
    package = Path(__file__).parent
    return {
        path.relative_to(package.parent).as_posix(): path.read_bytes().replace(b"\r\n", b"\n")
        for path in package.rglob("[!.]*.py")
    }


def own_version() -> str:
    return f"{metadata.version('holdout')}+{digest(own_code())[:8]}"


@functools.cache
def grader_version() -> str:
    """Of the code that turns work into points. Nobody has to remember to raise it."""
    return digest(
        {name: code for name, code in own_code().items() if name.startswith(_DECIDE_MARKS)}
    )


def installed_packages() -> list[str]:
    """Each with its version."""
    return sorted(path.name for each in sys.path for path in Path(each).glob("*.*-info"))

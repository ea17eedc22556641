"""Which Holdout and which packages are installed here. A number would not tell commits apart."""

import functools
import sys
from importlib import metadata
from pathlib import Path

from holdout.files import digest

_DECIDE_MARKS = tuple(f"holdout/{name}/" for name in ("notebook", "repair", "runner", "grading"))
# Those whose version can change an answer. Each module's name, and its package's.
LIBRARIES = {name: name for name in ("numpy", "pandas", "scipy", "statsmodels", "matplotlib")}
LIBRARIES |= {"seaborn": "seaborn", "sklearn": "scikit-learn"}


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


@functools.cache
def short_version(package: str) -> str | None:
    """Such as "2.3", or None if it is not installed."""
    found = (each.version for each in metadata.distributions(name=package))
    return ".".join(next(found, "").split(".")[:2]) or None


def installed_packages() -> list[str]:
    """Each with its version."""
    return sorted(path.name for each in sys.path for path in Path(each).glob("*.*-info"))

"""Which Holdout and which libraries are installed here, as a worker has to have them."""

import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import PurePosixPath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from holdout.errors import HoldoutError
from holdout.grading.task import Task
from holdout.notebook.imports import imported_modules
from holdout.version import own_version

_MACHINE = {"arm64": "aarch64", "amd64": "x86_64"}.get(platform.machine().lower())
_LINUX = {
    "os_name": "posix",
    "sys_platform": "linux",
    "platform_system": "Linux",
    "platform_machine": _MACHINE or platform.machine(),
}


def installed_version(name: str) -> str | None:
    try:
        version = metadata.version(name)
    except metadata.PackageNotFoundError:
        return None
    # A label such as "+cpu" names a build. Some conda packages give no number but 0.0.0.
    return None if version == "0.0.0" else version.partition("+")[0]


def installed_versions(packages: Iterable[str]) -> dict[str, str | None]:
    return {name: installed_version(name) for name in packages}


def refuse_other_holdout(theirs: str) -> None:
    if theirs != (ours := own_version()):
        raise HoldoutError(
            f"It has Holdout {theirs}, and this machine has {ours}. Install the same on both."
        )


def refuse_other_libraries(
    found: Mapping[str, str | None], needed: Mapping[str, str], there: str = "there"
) -> None:
    if wanted := {n: v for n, v in sorted(needed.items()) if found.get(n) != v}:
        has = ", ".join(f"{n} {found[n]}" if found.get(n) else f"no {n}" for n in wanted)
        pins = " ".join(f"{name}=={version}" for name, version in wanted.items())
        raise HoldoutError(
            f"It has {has}, and other versions than this machine's could change marks. "
            f"Run this {there}: pip install {pins}"
        )


def libraries_of(task: Task) -> list[str]:
    """The installed packages that a lab's cells, solutions and modules import."""
    files = task.lab.files | task.lab.judge_files
    sources = [data.decode(errors="replace") for n, data in files.items() if n.endswith(".py")]
    sources += [c.source for n in task.solutions.values() for c in n.cells if c.cell_type == "code"]
    modules = {*task.libraries, *(name for each in sources for name in imported_modules(each))}
    its_own = {"holdout", *(PurePosixPath(name).parts[0].removesuffix(".py") for name in files)}
    owners = metadata.packages_distributions()
    imported = {module.partition(".")[0] for module in modules} - its_own
    return sorted({package for module in imported for package in owners.get(module, [])})


@dataclass
class Needs:
    """What some packages need on Linux, themselves included."""

    versions: dict[str, str] = field(default_factory=dict)  # Of those that are installed here.
    others: set[str] = field(default_factory=set)  # Requirements that this system does not share.

    @classmethod
    def of(cls, packages: Iterable[str]) -> "Needs":
        needs, waiting, seen = cls(), list(map(Requirement, packages)), set()
        while waiting:
            wanted = waiting.pop()
            name: str = canonicalize_name(wanted.name)
            if (key := (name, *sorted(wanted.extras))) in seen and name in needs.versions:
                continue
            seen.add(key)
            if version := installed_version(name):
                needs.versions[name] = version
                waiting += _requirements(name, wanted.extras)
            else:
                wanted.marker = None
                needs.others.add(str(wanted))
        return needs


def _requirements(package: str, extras: set[str]) -> list[Requirement]:
    systems = [_LINUX | {"extra": extra} for extra in ("", *extras)]
    listed = map(Requirement, metadata.requires(package) or [])
    return [each for each in listed if not each.marker or any(map(each.marker.evaluate, systems))]

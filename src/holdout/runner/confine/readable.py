"""What a student's process may read, whichever way it is confined."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

# Not /usr/local/share, where nbgrader's exchange keeps everyone's work, and not all of /etc.
_SYSTEM = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/libexec /usr/share /usr/include
    /usr/local/bin /usr/local/lib /usr/local/share/fonts /etc/ld.so.cache /etc/localtime
    /etc/fonts /etc/mime.types /etc/alternatives
"""
DEVICES = ("/dev/null", "/dev/random", "/dev/urandom", "/dev/zero")
MACHINE_FILES = ("/proc/cpuinfo", "/proc/meminfo")
KERNELS_OWN = (
    *DEVICES,
    *MACHINE_FILES,
    *("/proc/self", "/sys/devices/system/cpu", "/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu"),
)


@dataclass(frozen=True)
class Readable:
    paths: tuple[Path, ...]  # With no link in them, and none inside another.
    links: dict[Path, str]  # Those that lead to the paths from outside them.

    @classmethod
    def of(cls, names: Iterable[str], secrets: Iterable[str] = ()) -> "Readable":
        names = list(filter(os.path.exists, names))
        found = pieces(names, secrets)
        links = {link: to for path in (*map(Path, names), *found) for link, to in _links(path)}
        real = {piece for piece in found if piece not in links}
        return cls(
            tuple(sorted(path for path in real if real.isdisjoint(path.parents))),
            {link: to for link, to in sorted(links.items()) if real.isdisjoint(link.parents)},
        )

    @classmethod
    def with_installed(cls, shared: Iterable[str], secrets: Iterable[str]) -> "Readable":
        return cls.of([*installed(), *shared], secrets)


def pieces(names: Iterable[str], secrets: Iterable[str]) -> list[Path]:
    """All that is under these names, but for the secrets. Some pieces may be links."""
    hidden = list(map(os.path.realpath, secrets))
    paths = (Path(name).resolve() for name in names if os.path.exists(name))
    return [piece for path in paths for piece in _without(path, hidden)]


def installed() -> list[str]:
    """The system and Python, but not all of `sys.path`: that may lead into the course."""
    parts = ("bin", "lib", "lib64", "pyvenv.cfg", "share/zoneinfo", "fonts")
    return [
        *_SYSTEM.split(),
        *(f"{prefix}/{part}" for prefix in {sys.prefix, sys.base_prefix} for part in parts),
        sys.executable,
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
    ]


def _without(path: Path, secrets: list[str]) -> Iterator[Path]:
    """A folder is allowed whole or not at all, so one that holds a secret goes piece by piece."""
    if str(path) in secrets:
        return
    if any(secret.startswith(f"{path}/") for secret in secrets):
        for inner in path.iterdir():
            yield from _without(inner, secrets)
    else:
        yield path


def _links(path: Path) -> Iterator[tuple[Path, str]]:
    """Each link that is followed on the way to a path, and where it points."""
    for step in filter(os.path.islink, (path, *path.parents)):
        link, target = step.parent.resolve() / step.name, os.readlink(step)
        yield link, target
        if os.path.exists(link):  # So it is no loop.
            yield from _links(link.parent / target)

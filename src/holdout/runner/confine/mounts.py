"""A root folder for one student's process, in which all that it may read is mounted."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from holdout.runner.confine import mirror
from holdout.runner.confine.syscalls import invoke

# From linux/mount.h and linux/sched.h.
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE, _PRIVATE = 1, 32, 2**12, 2**14, 2**18
_KEPT_FLAGS = os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC
_NEW_MOUNT_NAMESPACE, _DETACH = 0x20000, 2
_OWN_STREAMS = {
    Path("/dev/fd"): "/proc/self/fd",
    Path("/dev/stdout"): "/proc/self/fd/1",
    Path("/dev/stderr"): "/proc/self/fd/2",
}


def furnish(point: Path, sources: Mapping[Path, Path], links: dict[Path, str], own: str) -> Path:
    """Returns the root, relative to the new working folder. Only `own` can be written in it."""
    invoke("unshare", _NEW_MOUNT_NAMESPACE)
    if os.path.exists("/proc/self/ns/mnt"):  # An older gVisor has one set of mounts for everyone.
        _mount("none", "/", _RECURSIVE | _PRIVATE)
    point.mkdir(0o700)
    _mount("tmpfs", point, 0, b"tmpfs")
    os.chdir(point)
    # This covers what follows, so that nobody who removes the folder can reach into the mounts.
    _mount("tmpfs", point, 0, b"tmpfs")
    mirror.lay_out(root := Path("root"), links | _OWN_STREAMS)
    for path, source in sources.items():
        _bind(source, place := mirror.place_in(root, path))
        with contextlib.suppress(OSError):  # Where this fails, permissions still stand.
            kept = os.statvfs(place).f_flag & _KEPT_FLAGS
            _mount("none", place, _REMOUNT | _BIND | _READ_ONLY | kept)
    _bind(Path(own), mirror.place_in(root, own))
    return root


def clear(point: Path) -> None:
    """Once its process has ended. Mounts are left only where everyone shares them."""
    with contextlib.suppress(OSError):
        while True:
            invoke("umount2", bytes(point), _DETACH)
    with contextlib.suppress(OSError):
        point.rmdir()


def _bind(source: Path, place: Path) -> None:
    if source.is_dir():
        place.mkdir()
    else:
        place.touch()
    try:
        _mount(source, place, _BIND | _RECURSIVE)
    except OSError:  # An older gVisor binds one mount at a time.
        _mount(source, place, _BIND)


def _mount(source: Path | str, place: Path | str, flags: int, kind: bytes | None = None) -> None:
    invoke("mount", os.fsencode(source), os.fsencode(place), kind, flags, None)

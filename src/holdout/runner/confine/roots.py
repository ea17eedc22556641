"""The root folder of a process with a user of its own. It holds only what the process may read.

Permissions alone would not do: a course is usually open to every user, and /root to none.
"""

import contextlib
import itertools
import os
import subprocess
from pathlib import Path

from holdout.runner.confine import mirror, mounts, syscalls
from holdout.runner.confine.method import Confinement, Method
from holdout.runner.confine.readable import DEVICES, Readable


def make_mountable(home: str, shared: Path) -> None:
    """Where its permissions would not do, a mirror in the server's folder, `home`, stands in."""
    inside = itertools.chain([shared], shared.rglob("*"))
    if not all(mirror.suits_any_user(each.lstat()) for each in inside):
        mirror.reflect(str(shared), str(mirror.place_in(_stand_ins(home), shared)))


def link_to_mirror(home: str, judge: int) -> Path:
    """It leads to the one that a judge has been lent."""
    return Path(home, f"mirror-{judge}")


def folder_in_mirror(home: str, user: int) -> tuple[str, str]:
    """For this judge's next student: the root, and the folder's path within it."""
    root, own = link_to_mirror(home, os.getpid()).readlink(), f"{home}/{os.getpid()}"
    _remove(gate := mirror.place_in(root, own))
    (gate / str(user)).mkdir(parents=True)
    # The student can open their folder to everyone, but not this one above it.
    os.chown(gate, 0, user)
    gate.chmod(0o710)
    return str(root), f"{own}/{user}"


def enter(where: Confinement, home: str, readable: Readable) -> None:
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        if os.path.isdir(descriptor):  # It would lead out again.
            os.close(descriptor)
    if where.mirror:
        root = Path(where.mirror)
    else:
        twins = {path: _stand_ins(home) / path.relative_to("/") for path in readable.paths}
        sources = {path: twin if twin.exists() else path for path, twin in twins.items()}
        point = _mount_point(home, os.getpid())
        root = mounts.furnish(point, sources, readable.links, where.folder)
    syscalls.invoke("chroot", bytes(root))
    os.chdir("/")


def require_read_only(readable: Readable) -> None:
    """As the new user."""
    for path in map(str, readable.paths):
        if not os.access(path, os.R_OK):
            raise PermissionError(f"other users cannot read {path}")
        if path not in DEVICES and os.access(path, os.W_OK):
            raise PermissionError(f"any user can write to {path}")


def clear(method: Method, home: str, pid: int | None = None) -> None:
    """Remove what a process that has ended, or a whole server, left outside its folder."""
    if method.kind == "mirror":
        for root in filter(Path.is_dir, Path(method.store).glob("*")):
            _remove(Path(f"{root}{home}/{pid or ''}"))
    elif method.kind == "mounts" and pid:
        mounts.clear(_mount_point(home, pid))


def _mount_point(home: str, pid: int) -> Path:
    return Path(home, f"root-{pid}")


def _stand_ins(home: str) -> Path:
    """Mirrors of the shared folders whose own permissions do not suit."""
    return Path(home, "shared")


def _remove(folder: Path) -> None:
    if os.path.exists(folder):
        with contextlib.suppress(OSError):
            subprocess.run(["rm", "-rf", folder])  # It copes with folders of any depth.

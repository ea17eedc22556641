"""A root folder of hard links and copies, for a root that may not mount, as in most containers.

It is kept between runs and shared by students, each of whom can enter only their own folder in it.
"""

import contextlib
import fcntl
import hashlib
import os
import shutil
import stat
import time
from pathlib import Path

from holdout.runner.confine.readable import MACHINE_FILES, Readable

_KEPT_SECONDS = 30 * 24 * 3600  # After its last use.
_FOR_OTHERS = stat.S_IRWXO | stat.S_ISUID | stat.S_ISGID


def root_for(store: Path, readable: Readable, number: int = 0) -> Path:
    return store / f"{hashlib.sha256(repr(readable).encode()).hexdigest()[:16]}-{number}"


def refresh(root: Path, readable: Readable) -> None:
    """Make it, or bring it up to date."""
    root.parent.mkdir(0o700, parents=True, exist_ok=True)
    with open(root.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        lay_out(root, readable.links)
        os.utime(root)
        for path in (*readable.paths, *map(Path, MACHINE_FILES)):
            reflect(str(path), str(place_in(root, path)))
        for other in root.parent.glob("*/"):
            if other.is_dir() and time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(other)


def lay_out(root: Path, links: dict[Path, str]) -> None:
    """What any root folder has, however it is then filled."""
    _make_passage(root / "tmp")
    for link, target in links.items():
        with contextlib.suppress(FileExistsError):
            place_in(root, link).symlink_to(target)


def place_in(root: Path, path: Path | str) -> Path:
    """Where an absolute path lies under a root. The folders above it are made."""
    place = root / Path(path).relative_to("/")
    _make_passage(place.parent)
    return place


def _make_passage(folder: Path) -> None:
    """Anyone can pass through it, but not list it."""
    if not folder.exists():
        _make_passage(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o711)


def suits_any_user(status: os.stat_result) -> bool:
    """Whether others can do all that the owner can, but for writing."""
    wanted = stat.S_IROTH | (stat.S_IXOTH if status.st_mode & stat.S_IXUSR else 0)
    return stat.S_ISLNK(status.st_mode) or status.st_mode & _FOR_OTHERS == wanted


def reflect(source: str, twin: str) -> None:
    """Make `twin` hold what `source` does, for any user to read and none to write."""
    try:
        wanted = os.lstat(source)
    except FileNotFoundError:
        return _remove(twin)
    if stat.S_ISDIR(wanted.st_mode):
        return _reflect_folder(source, twin)
    with contextlib.suppress(FileNotFoundError):
        if _version(twin, os.lstat(twin)) == _version(source, wanted):
            return None
        _remove(twin)
    if stat.S_ISLNK(wanted.st_mode):
        os.symlink(os.readlink(source), twin)
    elif stat.S_ISREG(wanted.st_mode):
        _reflect_file(source, twin, wanted)
    return None


def _reflect_folder(source: str, twin: str) -> None:
    if os.path.islink(twin) or not os.path.isdir(twin):
        _remove(twin)
        os.mkdir(twin)
    if os.stat(twin).st_mode & 0o777 != 0o755:
        os.chmod(twin, 0o755)
    for name in {*os.listdir(source), *os.listdir(twin)}:
        reflect(f"{source}/{name}", f"{twin}/{name}")


def _reflect_file(source: str, twin: str, wanted: os.stat_result) -> None:
    if suits_any_user(wanted):
        with contextlib.suppress(OSError):  # It may be on another file system.
            return os.link(source, twin)
    shutil.copyfile(source, twin)
    os.chmod(twin, 0o755 if wanted.st_mode & stat.S_IXUSR else 0o644)
    return os.utime(twin, ns=(wanted.st_atime_ns, wanted.st_mtime_ns))


def _version(path: str, status: os.stat_result) -> object:
    if stat.S_ISLNK(status.st_mode):
        return os.readlink(path)
    # A hard link shares any later change of mode, and must then give way to a copy.
    shared = status.st_nlink > 1 and not suits_any_user(status)
    return object() if shared else (stat.S_IFMT(status.st_mode), status.st_size, status.st_mtime_ns)


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        Path(path).unlink(missing_ok=True)

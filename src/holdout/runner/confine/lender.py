"""Readies root folders in the grader's own process, so that it takes none of a student's time."""

import contextlib
import fcntl
import itertools
import threading
from collections.abc import Iterator
from pathlib import Path

from holdout.runner.confine import devices, mirror, roots
from holdout.runner.confine.method import Method
from holdout.runner.confine.readable import Readable


class Lender:
    """For one server, whose folder is `home`. Safe to share between threads."""

    def __init__(self, method: Method, home: str) -> None:
        self._method, self._home = method, home
        self._preparing = threading.Lock()
        self._ready: set[Path] = set()

    @contextlib.contextmanager
    def lending(self, judge: int, readable: Readable, shared: tuple[str, ...]) -> Iterator[None]:
        """Meanwhile, that process can confine students to what is `readable`."""
        if self._method.kind == "mounts":
            with self._preparing:
                for path in {Path(name).resolve() for name in shared} - self._ready:
                    roots.make_mountable(self._home, path)
                    self._ready.add(path)
            yield
            return
        with self._mirror(readable) as root:
            (link := roots.link_to_mirror(self._home, judge)).symlink_to(root)
            try:
                yield
            finally:
                link.unlink(missing_ok=True)

    @contextlib.contextmanager
    def _mirror(self, readable: Readable) -> Iterator[Path]:
        """Students share one, unless plain files must stand in for its devices."""
        (store := Path(self._method.store)).mkdir(0o700, parents=True, exist_ok=True)
        real_devices = devices.work_in(store)
        for number in itertools.count():
            root = mirror.root_for(store, readable, number)
            with open(f"{root}.lock", "w") as lock:
                try:
                    kind = fcntl.LOCK_SH if real_devices else fcntl.LOCK_EX
                    fcntl.flock(lock, kind | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                with self._preparing:
                    if root not in self._ready:
                        mirror.refresh(root, readable)
                        self._ready.add(root)
                    (devices.make if real_devices else devices.imitate)(root)
                yield root
                return

"""/dev/null and its like in a mirror, whose file system or container may forbid devices."""

import contextlib
import os
import stat
import uuid
from pathlib import Path

from holdout.runner.confine.mirror import place_in
from holdout.runner.confine.readable import DEVICES
from holdout.runner.protocol.limits import MB


def work_in(folder: Path) -> bool:
    trial = folder / uuid.uuid4().hex
    try:
        _make_like(os.devnull, trial)
        trial.read_bytes()
    except OSError:
        return False
    finally:
        trial.unlink(missing_ok=True)
    return True


def make(root: Path) -> None:
    for device in DEVICES:
        if not (twin := place_in(root, device)).is_char_device():
            _make_like(device, draft := twin.with_name(uuid.uuid4().hex))
            draft.replace(twin)


def imitate(root: Path) -> None:
    """With plain files. What goes to this /dev/null can be read back, so it is one student's."""
    for device in DEVICES:
        (twin := place_in(root, device)).unlink(missing_ok=True)
        twin.write_bytes(os.urandom(MB) if device.endswith("random") else b"")
        twin.chmod(0o666 if device == os.devnull else 0o444)
    os.truncate(place_in(root, "/dev/zero"), 64 * MB)


def empty_null(root: str) -> None:
    with contextlib.suppress(OSError):  # It is a real one.
        os.truncate(root + os.devnull, 0)


def _make_like(device: str, twin: Path) -> None:
    os.mknod(twin, stat.S_IFCHR, os.stat(device).st_rdev)
    twin.chmod(0o666)

"""Checksums of what a cell can read or change, which tell whether it would do the same again."""

import functools
import os
import random
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from holdout.runner.protocol.checksums import checksum

State = dict[str, str | None]  # None for a value that cannot be told from another.


def of_names(names: Iterable[str], namespace: dict[str, Any]) -> State:
    return {n: checksum(namespace[n], namespace) if n in namespace else "unset" for n in names}


def of_surroundings(folder: str) -> State:
    """The lab's files, and what decides where a plot goes. No key is a name."""
    found: State = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = set(folders) - {"__pycache__"}
        for path in (os.path.join(parent, name) for name in files if not name.endswith(".ipynb")):
            if os.path.isfile(path):
                status = os.stat(path)
                found[path.removeprefix(folder)] = _of_file(
                    path, status.st_ctime_ns, status.st_size
                )
    pyplot = sys.modules.get("matplotlib.pyplot")
    plots = pyplot and (dict.get(pyplot.rcParams, "backend"), pyplot.get_fignums())
    return found | {"/": checksum([plots, os.path.relpath(os.getcwd(), folder)])}


def of_globals() -> str | None:
    """The random generators and settings that every cell shares."""
    generators = [random.getstate(), np.random.get_state()]
    pyplot = sys.modules.get("matplotlib.pyplot")
    plots = pyplot and dict.items(pyplot.rcParams)
    return checksum([generators, repr([plots, numeric_settings(), os.environ])])


def numeric_settings() -> list[Any]:
    """Those that can change what a computation gives."""
    sklearn = sys.modules.get("sklearn")
    return [sklearn and sklearn.get_config(), np.geterr()]


@functools.cache
def _of_file(path: str, *version: int) -> str | None:
    return checksum(Path(path).read_bytes())

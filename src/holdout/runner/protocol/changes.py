"""Carries what a function did to its arguments back to the test that passed them."""

import collections
import contextlib
import sys
from typing import Any

import numpy as np

from holdout.runner.protocol import wire
from holdout.runner.protocol.checksums import checksum

_SEQUENCES = (list, bytearray, collections.deque)


def contents(value: Any) -> Any:
    """What a change in place would alter, or None where there is no such thing."""
    if isinstance(value, _SEQUENCES):
        return list(value)
    if isinstance(value, tuple):
        return tuple(map(contents, value))
    if isinstance(value, dict | set | np.ndarray) or _is_table(value):
        return value
    return None if callable(value) else getattr(value, "__dict__", None)


def fingerprint(value: Any) -> int | str | None:
    if (isinstance(value, np.ndarray) or _is_table(value)) and (quick := checksum(value)):
        return quick.digest
    with contextlib.suppress(RecursionError):
        if (inside := contents(value)) is not None:
            return hash(wire.pack(inside, id))
    return None


def update(value: Any, new: Any) -> None:
    """Give `value` the `contents` that its copy now has."""
    if new is None:
        return
    if isinstance(value, _SEQUENCES):
        value.clear()
        value.extend(new)
    elif isinstance(value, tuple):
        for part, new_part in zip(value, new, strict=True):
            update(part, new_part)
    elif isinstance(value, dict | set):
        value.clear()
        value.update(new)
    elif isinstance(value, np.ndarray):
        if value.shape != new.shape:
            value.resize(new.shape)
        value[...] = new
    elif _is_table(value):
        value.__init__(new)
    elif contents(value) is not None:
        # Never a method or a hook, which the test would go on to trust.
        kept = {k: v for k, v in new.items() if k[:2] != "__" and not hasattr(type(value), k)}
        vars(value).update(kept)


def _is_table(value: Any) -> bool:
    pandas, sparse = sys.modules.get("pandas"), sys.modules.get("scipy.sparse")
    is_frame = pandas and isinstance(value, pandas.DataFrame | pandas.Series)
    return bool(is_frame or (sparse and sparse.issparse(value)))

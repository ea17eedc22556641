"""Makes unseeded code give the same result at every regrade."""

import contextlib
import os
import random
from collections.abc import Iterator
from typing import Any

import numpy as np

_entropy = random.Random(0)  # It stands in for the system's.
_usual_seed = random.Random.seed


def seed_everything(seed: int) -> None:
    """Once in a process."""
    random.Random.seed = _seed  # type: ignore[method-assign]
    vars(random)["seed"] = vars(random)["_inst"].seed
    vars(np.random.bit_generator)["randbits"] = _random_bits
    os.register_at_fork(before=lambda: _random_bits(64), after_in_child=_part_from_parent)
    random.seed(seed)
    np.random.seed(seed)
    seed_entropy(f"{seed}")


def seed_entropy(seed: str) -> None:
    """That of `default_rng()`, `RandomState()`, `random.Random()` and `random.seed()`."""
    _entropy.seed(seed)


@contextlib.contextmanager
def own_entropy(seed: str) -> Iterator[None]:
    """For a call that may be spared. Even `RandomState(0)` draws on entropy."""
    before = _entropy.getstate()
    seed_entropy(seed)
    try:
        yield
    finally:
        _entropy.setstate(before)


def _random_bits(count: int) -> int:
    return _entropy.getrandbits(count)


def _seed(self: random.Random, a: Any = None, version: int = 2) -> None:
    _usual_seed(self, _random_bits(128) if a is None else a, version)


def _part_from_parent() -> None:
    _entropy.seed()
    random.seed()

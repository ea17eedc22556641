"""Makes unseeded code give the same result at every regrade."""

import random

import numpy as np


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    seed_entropy(seed)


def seed_entropy(seed: int | str) -> None:
    """That of `default_rng()` and `RandomState()`."""
    vars(np.random.bit_generator)["randbits"] = random.Random(seed).getrandbits

"""Property tests try the same examples in every run."""

from hypothesis import settings


def seeded(examples=100):
    return settings(derandomize=True, deadline=None, database=None, max_examples=examples)

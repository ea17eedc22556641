"""Lab 5's secret. `nbgrader_config.py` gives it to that lab's judge alone."""

from pathlib import Path

from holdout.course import Course, secret_seed


def judge_files(root: Path) -> dict[str, bytes]:
    """The private rows' seed, so that their targets are secret even with the public data."""
    return {"private/rows.seed": b"%d" % secret_seed(Course.load(root), "5-challenge")}

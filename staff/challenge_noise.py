"""`python staff/challenge_noise.py` measures what lab 5's steps and tolerance rest on.

For each working model of the answer bank it draws fresh training rows again and again, and compares
the model's cross-validated error with its real one.
"""

import contextlib
import sys
import warnings
from pathlib import Path
from typing import Any

import challenge
import click
import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_log_error
from sklearn.model_selection import KFold, cross_val_score
from threadpoolctl import threadpool_limits

from holdout.course import Course, read_bank

ROOT = Path(__file__).resolve().parents[1]
FIRST_SEED = 1000


def entries() -> dict[str, dict[str, Any]]:
    """For the solution and each working model, the names that its notebook defines."""
    solution = challenge.source_cells(ROOT)
    models = {"solution": solution["model"]}
    for answer in read_bank(Course.load(ROOT), challenge.LAB):
        if answer.cell == "model" and (answer.right or answer.hidden):
            models[answer.name] = answer.cells["model"]
    kit: dict[str, Any] = {}
    exec(solution["setup"] + "\n" + solution["baseline-code"], kit)
    notebooks = {name: dict(kit) for name in models}
    for name, code in models.items():
        exec(code, notebooks[name])
    return notebooks


def real_error(model: Any, training: tuple, final: tuple) -> float:
    model.fit(*training)
    return root_mean_squared_log_error(final[1], model.predict(final[0]))


def trial(build_model: Any, seed: int, folds: int) -> tuple[float, float]:
    """On fresh rows: the error as a share of the linear model's, and the estimate's miss."""
    simulate = challenge.simulator["simulate"]
    training = simulate(len(challenge.simulator["TRAIN_IDS"]), 2 * seed, challenge=True)
    final = simulate(challenge.FINAL_ROWS, 2 * seed + 1, challenge=True)
    error = real_error(build_model(), training, final)
    linear = real_error(challenge.baselines(ROOT)["linear"], training, final)
    scores = cross_val_score(
        build_model(),
        *training,
        cv=KFold(folds, shuffle=True, random_state=seed),
        scoring="neg_root_mean_squared_log_error",
    )
    return error / linear, -scores.mean() - error


def measure(notebook: dict[str, Any], sets: int, folds: int) -> dict[str, float]:
    build_model = notebook["build_model"]
    final = challenge.simulator["simulate"](challenge.FINAL_ROWS, FIRST_SEED, challenge=True)
    trials = [trial(build_model, FIRST_SEED + each, folds) for each in range(sets)]
    ratios, misses = np.transpose(trials)
    return {
        "error": real_error(build_model(), (notebook["X"], notebook["y"]), final),
        "least / linear": ratios.min(),
        "most / linear": ratios.max(),
        "mean miss": misses.mean(),
        "sd": misses.std(ddof=1),
        "worst": abs(misses).max(),
        "within tolerance": np.mean(abs(misses) <= notebook["t"].CHALLENGE_TOLERANCE),
    }


@click.command()
@click.argument("words", nargs=-1)
@click.option("--sets", default=100, help="How many fresh training sets to draw.")
@click.option("--folds", default=10, help="The folds of each cross-validation.")
def main(words: tuple[str, ...], sets: int, folds: int) -> None:
    """Measure every model, or those whose names hold one of WORDS."""
    sys.path.insert(0, str(ROOT / "source" / challenge.LAB))  # For the lab's tests.py.
    warnings.simplefilter("ignore")  # Some of the bank's models warn at every fit.
    with threadpool_limits(1), contextlib.redirect_stdout(None):
        table = {
            name: measure(notebook, sets, folds)
            for name, notebook in entries().items()
            if not words or any(word in name for word in words)
        }
    click.echo(pd.DataFrame(table).T.round(4).to_string())


if __name__ == "__main__":
    main()

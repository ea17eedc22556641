"""`python staff/challenge_noise.py` measures what lab 5's steps and tolerances rest on.

For each seed it draws new data, runs the solution's experiments, and scores the answer bank's
working models. Unlike `holdout reseed`, it keeps a draw that breaks one of the lab's claims.
"""

import contextlib
import runpy
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_log_error
from sklearn.model_selection import KFold, cross_val_score
from threadpoolctl import threadpool_limits

from holdout.course import Course, read_bank
from holdout.notebook.cells import grade_id
from holdout.notebook.reading import read_notebook

LAB, ROOT = "5-challenge", Path(__file__).resolve().parents[1]
METRIC = "neg_root_mean_squared_log_error"
simulator = runpy.run_path(str(ROOT / "staff" / "private" / LAB / "simulator.py"))


def measure(cells: dict[Any, str], models: dict[str, str], seed: int) -> Iterator[dict[str, Any]]:
    truth = simulator["draw_truth"](seed)
    X, y = simulator["archive"](truth, seed)
    private = simulator["for_grading"](truth, seed, X, y)
    final = ~private["public"]

    def real_error(predictions: Any) -> float:
        return root_mean_squared_log_error(private["shares"][final], np.ravel(predictions)[final])

    names: dict[str, Any] = {}
    exec(cells["setup"] + "\n" + cells["baseline-code"], names)
    names |= {"X": X, "y": y}
    exec(cells["experiments"], names)
    for name, code in models.items():
        exec(code, names)
        model = names["build_model"]()
        model.fit(X, y)
        error = real_error(model.predict(private["articles"]))
        shuffled = cross_val_score(
            model, X, y, cv=KFold(5, shuffle=True, random_state=0), scoring=METRIC
        )
        yield {
            "model": name,
            "error": error,
            **{
                f"/ {base}": error / real_error(each) for base, each in private["baselines"].items()
            },
            "miss by story": names["validation_error"](model, folds=10, seed=1) / error - 1,
            "miss shuffled": -shuffled.mean() / error - 1,
            "miss training": root_mean_squared_log_error(y, model.predict(X)) / error - 1,
            "theories found": float(list(map(str, names["helpful"])) == list(truth["theories"])),
        }


@click.command()
@click.argument("words", nargs=-1)
@click.option("--seeds", default=20, help="How many data sets to draw.")
def main(words: tuple[str, ...], seeds: int) -> None:
    """Measure every model, or those whose names hold one of WORDS."""
    notebook = read_notebook(ROOT / "source" / LAB / f"{LAB}.ipynb")
    cells = {grade_id(cell): cell.source for cell in notebook.cells}
    models = {"solution": cells["model"]} | {
        answer.name: answer.cells["model"]
        for answer in read_bank(Course.load(ROOT), LAB)
        if answer.cell == "model" and (answer.right or answer.hidden)
    }
    chosen = {name: code for name, code in models.items() if any(w in name for w in words or [""])}
    sys.path.insert(0, str(ROOT / "source" / LAB))  # For the lab's tests.py.
    warnings.simplefilter("ignore")  # Some of the bank's models warn at every fit.
    with threadpool_limits(1), contextlib.redirect_stdout(None):
        rows = [row for seed in range(seeds) for row in measure(cells, chosen, seed)]
    table = pd.DataFrame(rows).groupby("model", sort=False).agg(["min", "mean", "max"])
    click.echo(table.T.round(3).to_string())


if __name__ == "__main__":
    main()

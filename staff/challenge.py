"""The private rows of `5-challenge`. `nbgrader_config.py` gives them to that lab's judge alone."""

import io
import runpy
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits

from holdout.course import Course, secret_seed
from holdout.notebook.cells import grade_id
from holdout.notebook.reading import read_notebook

LAB = "5-challenge"
PUBLIC_ROWS, FINAL_ROWS = 2_000, 40_000
# The public rows' extra luck, in log shares. It keeps the ranks, and lifts every public score so
# far that copying it from the leaderboard cannot stand in for validating.
PUBLIC_LUCK = 0.9

# nbgrader does not put this folder on sys.path.
simulator = runpy.run_path(str(Path(__file__).with_name("simulator.py")))


def judge_files(root: Path) -> dict[str, bytes]:
    seed = secret_seed(Course.load(root), LAB)
    return {"data/private.npz": private_rows(fitted_baselines(root), seed)}


def private_rows(baselines: dict[str, Any], seed: int) -> bytes:
    """The articles, their shares and the baselines' predictions, as tests.py reads them."""
    articles, shares = simulator["simulate"](PUBLIC_ROWS + FINAL_ROWS, seed, challenge=True)
    public = np.arange(len(shares)) < PUBLIC_ROWS
    luck = np.random.RandomState(np.random.MT19937([seed, 1])).normal(0, PUBLIC_LUCK, len(shares))
    with threadpool_limits(1):
        predictions = {name: model.predict(articles) for name, model in baselines.items()}
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer,
        shares=simulator["as_shares"](np.log(shares) + public * luck),
        public=public,
        **predictions,
        **articles,
    )
    return buffer.getvalue()


def fitted_baselines(root: Path) -> dict[str, Any]:
    articles, shares = simulator["training_rows"](challenge=True)
    with threadpool_limits(1):
        return {name: model.fit(articles, shares) for name, model in baselines(root).items()}


def baselines(root: Path) -> dict[str, Any]:
    """The reference is the lab's own solution, so that it is written once."""
    names: dict[str, Any] = {}
    exec(source_cells(root)["model"], names)
    return {
        "constant": _on_log_scale(DummyRegressor()),
        "linear": _on_log_scale(LinearRegression()),
        "reference": names["build_model"](),
    }


def source_cells(root: Path) -> dict[str | None, str]:
    notebook = read_notebook(root / "source" / LAB / f"{LAB}.ipynb")
    return {grade_id(cell): cell.source for cell in notebook.cells}


def _on_log_scale(regressor: Any) -> TransformedTargetRegressor:
    return TransformedTargetRegressor(regressor, func=np.log1p, inverse_func=np.expm1)

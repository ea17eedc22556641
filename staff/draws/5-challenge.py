"""New true theories, effects and articles. The committed data is the draw of `--seed 5`."""

import runpy
from pathlib import Path

simulator = runpy.run_path(str(Path(__file__).parents[1] / "private/5-challenge/simulator.py"))


def draw(seed):
    truth = simulator["draw_truth"](seed)
    posts, shares = simulator["archive"](truth, seed)
    meanings = simulator["FEATURES"].items()
    return {
        "train.csv": posts.assign(shares=shares),
        "new-sample.csv": simulator["sample"](truth, seed),
        "features.txt": "".join(f"{name:<18}{text}\n" for name, text in meanings),
        "private/truth.json": truth,
    }

"""The plot of estimated against real error. Points are labelled by rank, so it holds no names."""

import base64
import io

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from holdout.pages.leaderboard.entries import Contest
from holdout.pages.leaderboard.ranking import Ranking

BLUE, RED, GREY, GREEN = "#1f55b5", "#a32620", "#566072", "#e6f4ea"


def axis_limits(values: list[float]) -> tuple[float, float]:
    """One wild value must not squeeze all others into a dot, so it is drawn at the edge."""
    middle = float(np.median(values))
    low, high = np.clip([min(values), max(values)], middle / 4, 4 * middle)
    margin = 0.06 * (high - low) or 0.01
    return float(low - margin), float(high + margin)


def estimates_plot(teams: list[Ranking], contest: Contest) -> str | None:
    """An image's `data:` address, if any team gave an estimate."""
    points = [(team.estimate, team.score, team.rank) for team in teams if team.estimate is not None]
    if not points:
        return None
    estimates, scores, _ = zip(*points, strict=True)
    best, metric = min(scores), contest.metric
    room = [best - contest.allowance(best), best + contest.allowance(best)]
    x_limits, y_limits = axis_limits([*estimates, *scores, *room]), axis_limits([*scores, *room])

    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    line = np.array(x_limits)
    if tolerance := contest.tolerance:
        band = f"within {100 * tolerance:g}%" if contest.relative else f"within {tolerance:g}"
        real = np.array(y_limits)
        off = np.array([contest.allowance(score) for score in real])
        axes.fill_betweenx(real, real - off, real + off, color=GREEN, label=band)
    axes.plot(line, line, color=GREY, linewidth=1, label="estimate = real error")

    corner, span = np.array([x_limits[0], y_limits[0]]), np.ptp([x_limits, y_limits], axis=1)
    labelled = np.empty((0, 2))
    for estimate, score, rank in points:
        exact = (np.array([estimate, score]) - corner) / span
        place = exact.clip(0.015, 0.985)
        outside = np.any((exact < 0) | (exact > 1))
        colour = RED if contest.misses(estimate, score) else BLUE
        marker = "x" if outside else "o"
        axes.plot(*place, marker, color=colour, alpha=0.8, markersize=5, transform=axes.transAxes)
        if np.all(np.any(abs(labelled - place) > [0.03, 0.04], axis=1)):
            labelled = np.vstack([labelled, place])
            x, y = place + 0.008
            axes.text(x, y, str(rank), fontsize=9, transform=axes.transAxes)
    axes.set(xlim=x_limits, ylim=y_limits)
    axes.set_xlabel(f"The team's own estimate ({metric})", parse_math=False)
    axes.set_ylabel(f"Real error ({metric})", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)

    image = io.BytesIO()
    with rc_context({"svg.hashsalt": "holdout"}):
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()

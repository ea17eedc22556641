"""Scores, ranks, and how much of them is the luck of the rows."""

from dataclasses import dataclass

import numpy as np

from holdout.errors import HoldoutError
from holdout.pages.leaderboard.entries import Contest
from holdout.pages.leaderboard.teams import Team

RESAMPLES = 2000
Z_95 = 1.96


@dataclass(frozen=True)
class Ranking:
    name: str
    score: float
    low: float
    high: float
    rank: int | None  # A baseline has none.
    estimate: float | None
    level_with: list[int]  # The ranks of the other teams that it cannot be told apart from.


def rank(contest: Contest, teams: list[Team], part: str) -> list[Ranking]:
    """The teams that have a score and the baselines, best first, on one part of the rows."""
    scored = [team for team in teams if team.losses]
    everyone = scored + [Team(name, None, each) for name, each in (contest.baselines or {}).items()]
    losses = _table(everyone, part)
    blocks = losses.shape[1]
    # Everyone gets the same resamples, so luck that is common to two teams cancels between them.
    counts = np.random.default_rng(0).multinomial(blocks, [1 / blocks] * blocks, RESAMPLES)
    power = 0.5 if contest.root else 1
    scores, resampled = losses.mean(axis=1) ** power, (losses @ counts.T / blocks) ** power
    low, high = np.quantile(resampled, [0.025, 0.975], axis=1)

    n = len(scored)
    ranks = 1 + np.searchsorted(np.sort(scores[:n]), scores[:n])
    level = _cannot_tell_apart(scores[:n], resampled[:n])
    found = [
        Ranking(
            team.name,
            float(scores[i]),
            float(low[i]),
            float(high[i]),
            int(ranks[i]) if i < n else None,
            team.estimate,
            np.unique(ranks[level[i]]).tolist() if i < n else [],
        )
        for i, team in enumerate(everyone)
    ]
    return sorted(found, key=lambda each: each.score)


def _table(teams: list[Team], part: str) -> np.ndarray:
    try:
        losses = np.array([team.losses[part] for team in teams if team.losses], dtype=float)
    except (TypeError, ValueError):
        losses = np.empty(0)
    if losses.ndim != 2 or not np.all(np.isfinite(losses) & (losses >= 0)):
        raise HoldoutError(
            f"The lab's tests must report equally many {part} losses for every team and baseline, "
            "each a finite number of 0 or more."
        )
    return losses


def _cannot_tell_apart(scores: np.ndarray, resampled: np.ndarray) -> np.ndarray:
    """For each pair, whether the 95% interval of their difference holds 0."""
    covariance = np.atleast_2d(np.cov(resampled))
    variance = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    level = abs(np.subtract.outer(scores, scores)) <= Z_95 * np.sqrt(variance.clip(0))
    np.fill_diagonal(level, False)
    return level

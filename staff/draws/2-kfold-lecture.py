"""New seeds for the line and the wave. The notebook's claims have the last word on a draw."""

import numpy as np
from sklearn.model_selection import KFold


def draw(seed):
    seeds = np.random.default_rng(seed)
    wave = int(seeds.integers(2**32))
    check_wave(wave)
    # Not by an assertion, which would throw away the wave too.
    while not fits_the_text(line := int(seeds.integers(2**32))):
        pass
    return {"seeds.json": {"line": line, "wave": wave}}


def check_wave(seed):
    """Few waves fit the text, and it is quicker to refuse the others here."""
    random = np.random.RandomState(seed)
    x = np.sort(random.uniform(0, 5, size=50))
    y = 3 * np.sin(1.5 * x) + random.normal(0, 1, size=50)
    mses = {degree: round_mses(x, y, degree) for degree in (3, 4, 6, 9, 12)}
    gaps_3, gaps_6 = mses[3] - mses[4], mses[6] - mses[4]
    assert min(mses, key=lambda degree: mses[degree].mean()) == 4
    assert mses[12].mean() > 2 * mses[4].mean()
    assert gaps_3.min() > 0 > gaps_6.min() and gaps_6.max() > 0.6 * gaps_6.sum()
    assert np.ptp(mses[4]) > 1.5 * gaps_3.mean()
    in_order = round_mses(x, y, 4, shuffle=False)
    assert in_order.mean() > 20 * mses[4].mean() and in_order[-1] > 20
    # A given cell compares the degrees on new points.
    grid = np.linspace(x.min(), x.max(), 500)
    truth = {d: 1 + np.mean((fit(x, y, d)(grid) - 3 * np.sin(1.5 * grid)) ** 2) for d in (3, 4, 6)}
    assert truth[6] < 1.02 * truth[4] < 0.9 * truth[3]


def fits_the_text(line_seed):
    random = np.random.RandomState(line_seed)
    x = random.uniform(0, 5, size=300)
    mses = round_mses(x, -3 * x + 2 + random.normal(0, 2, size=300), 1)
    return 3.8 < mses.mean() < 4.2 and np.ptp(mses) > 1


def fit(x, y, degree):
    return np.polynomial.Polynomial.fit(x, y, degree)


def round_mses(x, y, degree, shuffle=True):
    rounds = KFold(5, shuffle=shuffle, random_state=0 if shuffle else None).split(x)
    return np.array([np.mean((y - fit(x[a], y[a], degree)(x))[b] ** 2) for a, b in rounds])

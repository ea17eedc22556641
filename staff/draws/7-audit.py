"""Simulates the cases of 7-audit: a table, a report on it, and the flaws that the report has."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold, KFold

VARIANTS = 30
ROWS, PRIVATE_ROWS, MONTHS = 900, 6000, 9
NEW_GROUPS, KNOWN_GROUPS = 100, 12
FEATURES = ["month", "new_1", "new_2", "new_3", "known_trait", "amount", "early"]
TARGET, GROUP, TIME = "target leakage", "group leakage", "temporal leakage"
DUPLICATES = "duplicate rows"
# A case never needs a split by group and by time at once, which the lab does not teach.
FLAWS = [
    *([], [TARGET], [GROUP], [TIME], [DUPLICATES]),
    *([TARGET, GROUP], [TARGET, TIME], [TARGET, DUPLICATES]),
    *([GROUP, DUPLICATES], [TIME, DUPLICATES]),
]
# The notebook draws the line at 20%. No case is near it.
MATTERS, HARMLESS = 1.3, 1.1
AGREES = 0.04  # A sound validation is this close to the real error, so its interval covers that.


class Setting(NamedTuple):
    firm: str
    job: str
    target: str
    unit: str
    groups: tuple[str, str, str]
    amounts: tuple[str, str, str]


SETTINGS = [
    Setting("A courier", "delivery", "duration", "minutes", ("driver", "shop", "district"),
            ("distance", "weight", "volume")),
    Setting("A garage", "job", "cost", "euros", ("mechanic", "client", "supplier"),
            ("parts", "mileage", "wear")),
    Setting("A translation agency", "translation", "effort", "hours",
            ("translator", "publisher", "editor"), ("pages", "tables", "difficulty")),
    Setting("A removal firm", "move", "labour", "hours", ("crew", "landlord", "depot"),
            ("boxes", "distance", "furniture")),
    Setting("A caterer", "event", "cost", "euros", ("chef", "venue", "organiser"),
            ("guests", "dishes", "distance")),
]  # fmt: skip
TRAITS = ("rating", "index", "score", "grade", "level")
FIGURES = ("office_figure", "system_figure", "ledger_figure", "desk_figure", "form_figure")
BEFORE = ("when the {job} is booked", "on the day before the {job}", "when the offer is sent")
AFTER = ("when the {job} is closed", "on the day after the {job}", "when the final bill is sent")


def draw_variant(seed: int) -> dict[str, object]:
    random = np.random.default_rng(seed)
    flaws = FLAWS[random.integers(len(FLAWS))]
    while True:  # With the same flaws, so that those which are harder to plant are not rarer.
        rows, private = _simulate(random, flaws)
        features = FEATURES + ["late"] * (TARGET in flaws)
        if errors := _errors_if_clear(rows, private, features, flaws):
            return _files(random, rows, features, flaws, *errors)


def _simulate(random: np.random.Generator, flaws: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table, and private rows of the next month's jobs for new groups, named by role."""

    def groups(count: int, effect: float) -> np.ndarray:
        traits = random.integers(10, 100, (count, 3))
        return np.column_stack([traits, random.uniform(-effect, effect, count)])

    group_effect = random.uniform(3, 8) * (GROUP in flaws)
    monthly_step = random.uniform(2.0, 3.2) * random.choice([-1, 1]) * (TIME in flaws)
    known = groups(KNOWN_GROUPS, random.uniform(0, 2.5))
    slope, late_noise = random.uniform(0.3, 0.8), random.uniform(0.3, 0.9)
    scale = random.uniform(1.5, 9)

    def jobs(month: np.ndarray, new_count: int) -> pd.DataFrame:
        count, new = len(month), groups(new_count, group_effect)
        new_id = random.permutation(count) % new_count
        known_id = random.integers(KNOWN_GROUPS, size=count)
        amounts = random.uniform(-1, 1, count)
        foreseen = amounts * slope + random.normal(0, 1, count)
        target = 30 + foreseen + new[new_id, 3] + known[known_id, 3] + monthly_step * (month - 5)
        target += random.normal(0, 0.8, count)
        columns = {
            "job": random.permutation(count) + 10_001,
            "month": month,
            "new": new_id + 101,
            "known": known_id + 101,
            **{f"new_{n + 1}": new[new_id, n] for n in range(3)},
            "known_trait": known[known_id, 0],
            "amount": 50 + 40 * amounts,
            "early": 10 * scale * (30 + foreseen + random.normal(0, 0.3, count)),
            "late": 10 * scale * (target + random.normal(0, late_noise, count)),
        }
        return pd.DataFrame(columns).round().astype(int).assign(target=(scale * target).round(1))

    rows = jobs(np.arange(ROWS) % MONTHS + 1, NEW_GROUPS)
    if DUPLICATES in flaws:
        repeated = rows.sample(frac=random.uniform(0.25, 0.45), random_state=random)
        rows = pd.concat([rows, repeated])
    private = jobs(np.full(PRIVATE_ROWS, MONTHS + 1), PRIVATE_ROWS)
    return rows.sample(frac=1, random_state=random, ignore_index=True), private


def _error(train: pd.DataFrame, test: pd.DataFrame, features: list[str]) -> float:
    """Of the notebook's `case_model`."""
    model = ExtraTreesRegressor(n_estimators=20, random_state=0)
    model.fit(train[features].to_numpy(), train["target"])
    return float(np.abs(model.predict(test[features].to_numpy()) - test["target"]).mean())


def _validated(rows: pd.DataFrame, features: list[str], split: str | None = None) -> float:
    if split == TIME:
        last = range(MONTHS - 3, MONTHS + 1)
        folds = [(np.flatnonzero(rows.month < m), np.flatnonzero(rows.month == m)) for m in last]
    elif split == GROUP:
        folds = GroupKFold(5, shuffle=True, random_state=0).split(rows, groups=rows["new"])
    else:
        folds = KFold(5, shuffle=True, random_state=0).split(rows)
    return float(np.mean([_error(rows.iloc[a], rows.iloc[b], features) for a, b in folds]))


def _errors_if_clear(
    rows: pd.DataFrame, private: pd.DataFrame, features: list[str], flaws: list[str]
) -> tuple[float, float] | None:
    """The reported and the real error, unless chance has made the case unfair to a sound audit."""
    distinct = rows.drop_duplicates()
    needed = next((flaw for flaw in (GROUP, TIME) if flaw in flaws), None)
    real, sound = _error(distinct, private, FEATURES), _validated(distinct, FEATURES, needed)
    if abs(sound / real - 1) > AGREES:
        return None
    shuffled = _validated(distinct, FEATURES) if needed else sound
    for split in (GROUP, TIME):
        error = sound if split == needed else _validated(distinct, FEATURES, split)
        if split == needed and error < MATTERS * shuffled:
            return None
        if split != needed and error > HARMLESS * shuffled:
            return None
        if not needed and abs(error / real - 1) > 2 * AGREES:
            return None
    leaky = _validated(distinct, features) if TARGET in flaws else shuffled
    reported = _validated(rows, features) if DUPLICATES in flaws else leaky
    rises = {TARGET: shuffled / leaky, DUPLICATES: leaky / reported}
    return (reported, real) if all(rises.get(f, MATTERS) >= MATTERS for f in flaws) else None


def _files(
    random: np.random.Generator,
    rows: pd.DataFrame,
    features: list[str],
    flaws: list[str],
    reported: float,
    real: float,
) -> dict[str, object]:
    """Gives the columns a setting's names, and writes the report."""

    def two(options: tuple[str, ...]) -> list[str]:
        return random.permutation(options)[:2].tolist()

    firm, job, target, unit, groups, amounts = SETTINGS[random.integers(len(SETTINGS))]
    new, known = two(groups)
    booked = BEFORE[0]
    columns = {
        "job": (f"{job}_id", f"The {job}'s number", booked),
        "month": ("month", f"The month of the {job}, from 1 to {MONTHS}", booked),
    }
    traits = {"new": ["new_1", "new_2", "new_3"], "known": ["known_trait"]}
    for group, role in sorted([(new, "new"), (known, "known")]):
        columns[role] = (f"{group}_id", f"The {group}'s number", booked)
        for key, trait in zip(traits[role], random.permutation(TRAITS), strict=False):
            meaning = f"An outside agency's {trait} of the {group}"
            columns[key] = (f"{group}_{trait}", meaning, f"before their first {job}")
    amount = str(random.choice(amounts))
    columns["amount"] = (amount, f"The {job}'s {amount}, on a scale to 100", booked)
    for name, role in sorted(zip(two(FIGURES), ("early", "late"), strict=True)):
        when = random.choice(BEFORE if role == "early" else AFTER)
        columns[role] = (name, f"An internal measure of the {job}'s size", when)
    columns["target"] = (target, f"The target, in {unit}", AFTER[0])

    names = {role: name for role, (name, _, _) in columns.items()}
    dictionary = pd.DataFrame(
        [
            (name, meaning, when.format(job=job), role in features)
            for role, (name, meaning, when) in columns.items()
        ],
        columns=["column", "meaning", "recorded", "feature"],
    )
    report = (
        f"**Use.** {firm} wants to predict the `{target}` of each {job} of month {MONTHS + 1}, on "
        f"the morning of that {job}. It will work with the same {known}s as before, and only with "
        f"new {new}s.\n\n"
        f"**Method.** We took all {len(rows):,} rows of months 1 to {MONTHS}, and the features "
        "that are marked below. We scored `case_model` by 5-fold cross-validation, with "
        "`KFold(5, shuffle=True, random_state=0)`.\n\n"
        f"**Result.** The MAE in month {MONTHS + 1} will be about {reported:.2f} {unit}.\n"
    )
    blamed = {TARGET: "late", GROUP: "new", TIME: "month", DUPLICATES: "job"}
    truth = {"flaws": {flaw: names[blamed[flaw]] for flaw in flaws}, "real_mae": round(real, 4)}
    return {
        "report.md": report,
        "columns.csv": dictionary,
        "rows.csv": rows[list(names)].rename(columns=names),
        "private/truth.json": truth,
    }

"""Simulated news articles, with the columns and file layout of the Online News Popularity subset.

`python staff/simulator.py DIR` writes the four data files of labs 4 and 4b into DIR.
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd
from numpy.random import MT19937, RandomState

LAB_SEED = 4
TRAIN_IDS, TEST_IDS = range(2000, 7000), range(2000)
MOST_SHARES = 843_300

FEATURES = {
    "nb_words_title": "Words in the headline",
    "nb_words_content": "Words in the body; 0 if the article is only pictures or video",
    "pp_uniq_words": "Distinct words, as a fraction of all words",
    "pp_stop_words": "A stop-word rate that is almost 0, except that it is 1 for an empty body",
    "pp_uniq_non-stop_words": "Distinct words as a fraction of all, leaving out stop words",
    "nb_links": "Links in the body",
    "nb_outside_links": "Links that lead to other sites",
    "nb_images": "Pictures",
    "nb_videos": "Videos",
    "ave_word_length": "Letters in a typical word, rounded down",
    "nb_keywords": "Keywords that the article is tagged with",
    "category": "Section: 0 lifestyle, 1 entertainment, 2 business, 3 web, 4 tech, 5 world",
    "nb_mina_mink": "Fewest shares of an earlier article with the weakest keyword; -1 if unknown",
    "nb_mina_maxk": "Most shares of an earlier article with the weakest keyword",
    "nb_mina_avek": "Mean shares of earlier articles with the weakest keyword",
    "nb_maxa_mink": "Fewest shares of an earlier article with the strongest keyword",
    "nb_maxa_maxk": "Most shares of an earlier article with the strongest keyword",
    "nb_maxa_avek": "Mean shares of earlier articles with the strongest keyword",
    "nb_avea_mink": "Fewest shares of an earlier article with a typical keyword",
    "nb_avea_maxk": "Most shares of an earlier article with a typical keyword",
    "nb_avea_avek": "Mean shares of earlier articles with a typical keyword",
    "nb_min_linked": "Fewest shares among the site's own articles that this one links to",
    "nb_max_linked": "Most shares among the site's own articles that this one links to",
    "nb_ave_linked": "Mean shares of the site's own articles that this one links to",
    "weekday": "Day of publication, from 0 for Monday to 6 for Sunday",
    **{f"dist_topic_{k}": f"Weight of topic {k}; the five weights add up to 1" for k in range(5)},
    "subj": "How opinionated the body is, from 0 to 1",
    "polar": "Tone of the body, from -1 (negative) to 1 (positive)",
    "pp_pos_words": "Positive words, as a fraction of all words",
    "pp_neg_words": "Negative words, as a fraction of all words",
    "pp_pos_words_in_nonneutral": "Positive words, as a fraction of positive and negative ones",
    "ave_polar_pos": "Mean tone of the positive words",
    "min_polar_pos": "Tone of the mildest positive word",
    "max_polar_pos": "Tone of the strongest positive word",
    "ave_polar_neg": "Mean tone of the negative words",
    "min_polar_neg": "Tone of the strongest negative word",
    "max_polar_neg": "Tone of the mildest negative word",
    "subj_title": "How opinionated the headline is, from 0 to 1",
    "polar_title": "Tone of the headline, from -1 to 1",
}

Columns = dict[str, np.ndarray]


def simulate(rows: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """Independent articles, and how often each was shared."""
    # Unlike Generator, RandomState promises the same draws in every version of numpy.
    random = RandomState(MT19937(seed))
    columns = _placement(random, rows)
    body = _body(random, rows) | _tone(random, rows)
    empty = random.rand(rows) < 0.03
    columns |= {name: np.where(empty, 0, values) for name, values in body.items()}
    columns["pp_stop_words"] = np.where(empty, 1, 2e-6 / body["nb_words_content"])
    columns |= _headline_and_media(random, rows) | _keywords(random, rows)
    columns |= _linked(random, columns["nb_links"] - columns["nb_outside_links"])
    articles = pd.DataFrame({name: _as_recorded(name, columns[name]) for name in FEATURES})
    return articles, _as_shares(_log_shares(random, articles))


def _as_shares(log_shares: pd.Series) -> pd.Series:
    return np.clip(np.exp(log_shares), 1, MOST_SHARES).round().astype(np.int64).rename("shares")


def _placement(random: RandomState, rows: int) -> Columns:
    category = random.choice(6, rows, p=[0.05, 0.18, 0.16, 0.06, 0.2, 0.35])
    leaning = np.full((rows, 5), 0.15)
    leaning[np.arange(rows), np.array([4, 1, 0, 3, 4, 2])[category]] = 0.9
    topics = random.gamma(leaning)
    topics = 0.02 + 0.9 * topics / topics.sum(axis=1, keepdims=True)
    return {
        "category": category,
        "weekday": random.choice(7, rows, p=[0.17, 0.19, 0.19, 0.18, 0.14, 0.065, 0.065]),
        **{f"dist_topic_{k}": topics[:, k] for k in range(5)},
    }


def _body(random: RandomState, rows: int) -> Columns:
    length = random.randn(rows)
    variety = np.clip(0.55 - 0.085 * length + random.normal(0, 0.05, rows), 0.1, 0.95)
    links = random.poisson(random.lognormal(2.1 + 0.35 * length, 0.6))
    return {
        "nb_words_content": np.ceil(np.exp(6.1 + 0.72 * length)),
        "pp_uniq_words": variety,
        "pp_uniq_non-stop_words": np.minimum(variety + random.normal(0.14, 0.035, rows), 1),
        "nb_links": links,
        "nb_outside_links": random.binomial(links, random.beta(3, 1.6, rows)),
        "ave_word_length": np.floor(random.normal(4.68, 0.29, rows)),
    }


def _tone(random: RandomState, rows: int) -> Columns:
    subjectivity = random.beta(14, 17, rows)
    positive = subjectivity * random.gamma(8, 0.011, rows)
    negative = subjectivity * random.gamma(3, 0.0125, rows)
    mix = positive / (positive + negative)
    warmth, chill = random.beta(11, 19, rows), random.beta(4, 11, rows)
    return {
        "subj": subjectivity,
        "polar": 0.7 * (mix * warmth - (1 - mix) * chill) + random.normal(0, 0.04, rows),
        "pp_pos_words": positive,
        "pp_neg_words": negative,
        "pp_pos_words_in_nonneutral": mix,
        "ave_polar_pos": warmth,
        "min_polar_pos": warmth * random.beta(2, 5, rows),
        "max_polar_pos": warmth + (1 - warmth) * random.beta(1.2, 0.6, rows),
        "ave_polar_neg": -chill,
        "min_polar_neg": -chill - (1 - chill) * random.beta(0.9, 1.6, rows),
        "max_polar_neg": -chill * random.beta(2, 3, rows),
    }


def _headline_and_media(random: RandomState, rows: int) -> Columns:
    opinion = random.beta(2, 1.8, rows) * (random.rand(rows) < 0.55)
    gallery, video = random.rand(2, rows) < [[0.25], [0.36]]
    return {
        "nb_words_title": 3 + random.binomial(18, 0.41, rows),
        "subj_title": opinion,
        "polar_title": opinion * (2 * random.beta(1.8, 1.1, rows) - 1),
        "nb_images": np.where(gallery, random.geometric(0.075, rows), random.rand(rows) < 0.8),
        "nb_videos": video * np.ceil(random.lognormal(0.1, 1.25, rows)),
    }


def _keywords(random: RandomState, rows: int) -> Columns:
    appeal = random.randn(rows)
    young_site = random.rand(rows) < 0.12  # Early articles had few earlier ones to learn from.
    typical = np.exp(7.98 + 0.3 * appeal - 0.2 * young_site)
    weakest = random.lognormal(5.4 + 0.4 * appeal + 0.5 * young_site, 0.6)
    best = np.where(young_site, random.choice([37_400, 69_100, 617_900], rows), MOST_SHARES)
    strongest = best * random.beta(4 * np.exp(0.3 * appeal), 8)
    floor = typical * random.beta(6, 4, rows) * (random.rand(rows) < 0.56)
    return {
        "nb_keywords": 1 + random.binomial(9, random.beta(6, 2.7, rows)),
        "nb_mina_mink": np.minimum(
            np.where(young_site, 217, random.choice([-1, -1, 4], rows)), weakest
        ),
        "nb_mina_maxk": weakest * (1 + random.lognormal(0.5, 0.8, rows)),
        "nb_mina_avek": weakest,
        "nb_maxa_mink": np.minimum(floor * (1 + random.lognormal(0.8, 1.6, rows)), strongest),
        "nb_maxa_maxk": best,
        "nb_maxa_avek": strongest,
        "nb_avea_mink": floor,
        "nb_avea_maxk": typical * (1.1 + random.lognormal(-0.9 + 0.3 * appeal, 0.95)),
        "nb_avea_avek": typical,
    }


def _linked(random: RandomState, links: np.ndarray) -> Columns:
    fewest = np.minimum(random.lognormal(7.3, 1.35, len(links)), MOST_SHARES) * (links > 0)
    spread = random.lognormal(0, 1.2, len(links)) * (links > 1)
    most = np.minimum(fewest * (1 + spread), MOST_SHARES)
    return {
        "nb_min_linked": fewest,
        "nb_max_linked": most,
        "nb_ave_linked": fewest + (most - fewest) * random.beta(5, 7, len(links)),
    }


def _as_recorded(name: str, values: np.ndarray) -> np.ndarray:
    """Counts are whole numbers, and the rest have four significant digits, as in the files."""
    if name.startswith("nb_") or name in ("category", "weekday", "ave_word_length"):
        return np.rint(values).astype(np.int64)
    scale = 10.0 ** (3 - np.floor(np.log10(np.abs(np.where(values == 0, 1, values)))))
    return np.rint(values * scale) / scale + 0.0  # Adding zero turns -0.0 into 0.0.


def _log_shares(random: RandomState, articles: pd.DataFrame) -> pd.Series:
    """Part of the signal is linear, part needs encoded or logged columns, part needs trees."""
    weekend = articles.weekday >= 5
    keywords = np.tanh(np.log(articles.nb_avea_avek / 2900) / 0.4)
    linked = np.tanh(np.log((articles.nb_ave_linked + 300) / 2000))
    leisure = articles.category.isin([0, 1, 3])
    signal = (
        0.36 * weekend
        + np.array([0.12, -0.2, -0.03, 0.2, 0.14, -0.05])[articles.category]
        + keywords * np.where(leisure, 0.5, 0.27)
        + 0.19 * linked
        + 0.11 * np.log1p(articles.nb_outside_links)
        + (articles.nb_images > 3) * np.where(leisure, 0.45, 0)
        + 0.14 * (articles.nb_videos > 0)
        + 0.3 * (articles.subj_title > 0.6) * (keywords > 0)
        - 0.3 * articles.dist_topic_2
        + 0.1 * articles.dist_topic_3
        + 0.4 * articles.subj
    )
    # Luck is lopsided: few articles flop, and a few go viral.
    luck = random.normal(0, 0.35, len(articles)) + random.gamma(1.6, 0.55, len(articles))
    return 6.1 + signal + luck


def write_articles(path: Path, articles: pd.DataFrame, ids: range) -> None:
    articles.set_axis(ids).to_csv(
        path, sep=" ", header=False, float_format="%.4g", lineterminator="\n"
    )


def write_training_files(folder: Path) -> None:
    articles, shares = simulate(len(TRAIN_IDS), LAB_SEED)
    folder.mkdir(parents=True, exist_ok=True)
    write_articles(folder / "train.csv", articles, TRAIN_IDS)
    targets = pd.DataFrame({"Id": TRAIN_IDS, "Prediction": shares})
    targets.to_csv(folder / "train-targets.csv", index=False, lineterminator="\n")
    lines = [f"{name}  {meaning}\n" for name, meaning in FEATURES.items()]
    (folder / "features.txt").write_text("".join(lines), newline="\n")


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    """Write train.csv, train-targets.csv, features.txt and test-val.csv into FOLDER."""
    write_training_files(folder)
    unlabelled, _ = simulate(len(TEST_IDS), LAB_SEED + 1)
    write_articles(folder / "test-val.csv", unlabelled, TEST_IDS)


if __name__ == "__main__":
    main()

"""Lab 5's articles. A seed decides `truth.json`, and every article is drawn from that.

The hidden tests run this file to make the private rows. docs/challenge.md gives the reasons.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import MT19937, RandomState

STORIES, FEWEST_POSTS, MOST_POSTS = 1_000, 3, 7
SAMPLE_ROWS, PUBLIC_ROWS, FINAL_ROWS = 200, 2_000, 20_000

# Standard deviations in log shares, before the seed's `scale`.
STORY_NOISE, POST_NOISE, SECTION_EFFECT, LINEAR_EFFECT = 0.3, 0.08, 0.2, 0.55
THEORY_EFFECTS = 0.32, 0.38
# It keeps the ranks, and raises every public score too far for it to serve as an estimate.
PUBLIC_NOISE = 1.0

FEATURES = {
    "story": "The story's id. All posts of one story have the same id.",
    "site": "The site that this post is on (code)",
    "section": "The section, such as business or sport (code)",
    "author": "Who wrote the story (code)",
    "editor": "Who edited the story (code)",
    "region": "The region that the story is about (code)",
    "format": "The kind of story, such as interview or review (code)",
    "template": "The page layout (code)",
    "weekday": "Day of publication, from 0 for Monday to 6 for Sunday",
    "hour": "Hour of publication, from 7 to 20",
    "nb_words_title": "Words in the headline",
    "nb_words_content": "Words in the body",
    "nb_keywords": "Keywords that the story is tagged with",
    "nb_links": "Links in the body",
    "nb_comments": "Comments that readers have left on this post so far",
    "nb_images": "Pictures in the body",
    "keyword_score": "How popular earlier stories with the same keywords were; 0 is average",
    "subjectivity": "How opinionated the body is, from 0 to 1",
    "title_tone": "Tone of this post's headline, from -1 (negative) to 1 (positive)",
    **{f"topic_{k}": f"Weight of topic {k}; the five weights add up to 1" for k in range(5)},
}
SITES = 8
LEVELS = {
    "section": range(8),
    "author": range(12),
    "editor": range(12),
    "region": range(20),
    "format": range(10),
    "template": range(12),
    "weekday": range(7),
    "hour": range(7, 21),
    "nb_words_title": range(6, 14),
    "nb_keywords": range(1, 11),
}
DERIVED_LEVELS = {"main_topic": range(5), "full_screens": range(8)}
# Each has about 100 combinations. Their effects, learned from 1,000 stories, add much variance.
THEORIES = {
    1: ("weekday", "hour"),
    2: ("author", "section"),
    3: ("region", "main_topic"),
    4: ("template", "full_screens"),
    5: ("format", "nb_keywords"),
    6: ("editor", "nb_words_title"),
}
# The mean and the standard deviation of each feature that has a linear effect.
LINEAR = {
    "keyword_score": (0, 1),
    "subjectivity": (0.5, 0.15),
    "nb_links": (8, 8**0.5),
    "nb_images": (3, 3**0.5),
}
CODES = ["site", "section", "author", "editor", "region", "format", "template", "weekday", "hour"]

Truth = dict[str, Any]


def _random(seed: int, purpose: int) -> RandomState:
    # Unlike Generator, RandomState promises the same draws in every version of numpy.
    return RandomState(MT19937([seed, purpose]))


def draw_truth(seed: int) -> Truth:
    """Which theories are true, the size of every effect, and the scale of all errors."""
    random = _random(seed, 0)
    slopes = random.uniform(0.3, 1, len(LINEAR))
    slopes *= LINEAR_EFFECT / np.linalg.norm(slopes)
    sections = random.randn(len(LEVELS["section"]))
    return {
        "scale": round(2 ** random.uniform(-0.8, 0.8), 3),
        "slopes": dict(zip(LINEAR, slopes.round(3).tolist(), strict=True)),
        "sections": (SECTION_EFFECT * sections / sections.std()).round(3).tolist(),
        "theories": {
            str(theory): _interaction(random, theory)
            for theory in sorted(random.permutation(list(THEORIES))[:3])
        },
    }


def _interaction(random: RandomState, theory: int) -> list[float]:
    """An effect for each combination. Neither feature has an effect by itself."""
    table = random.randn(*(len((LEVELS | DERIVED_LEVELS)[name]) for name in THEORIES[theory]))
    table -= table.mean(axis=0)
    table -= table.mean(axis=1, keepdims=True)
    return (table * random.uniform(*THEORY_EFFECTS) / table.std()).ravel().round(3).tolist()


def combination(articles: pd.DataFrame, theory: int) -> np.ndarray:
    """The number of each article's combination of the theory's two features."""
    known = articles.assign(
        main_topic=articles.filter(like="topic_").to_numpy().argmax(axis=1),
        full_screens=np.minimum(articles["nb_words_content"] // 150, 7),
    )
    levels = LEVELS | DERIVED_LEVELS
    first, second = (known[name].to_numpy() - levels[name].start for name in THEORIES[theory])
    return first * len(levels[THEORIES[theory][1]]) + second


def _stories(random: RandomState, truth: Truth, count: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Independent stories, and the part of the log shares that all posts of each have."""
    topics = random.dirichlet([0.4] * 5, count).round(3)
    stories = pd.DataFrame(
        {
            **{name: random.choice(levels, count) for name, levels in LEVELS.items()},
            "nb_words_content": (40 + 1500 * random.beta(1.2, 1.8, count)).astype(np.int64),
            "nb_links": random.poisson(LINEAR["nb_links"][0], count),
            "nb_images": random.poisson(LINEAR["nb_images"][0], count),
            "keyword_score": random.randn(count).round(2),
            "subjectivity": random.beta(5, 5, count).round(2),
            **{f"topic_{k}": topics[:, k] for k in range(5)},
        }
    )
    effect = np.take(truth["sections"], stories["section"]) + random.normal(0, STORY_NOISE, count)
    for name, (mean, deviation) in LINEAR.items():
        effect += truth["slopes"][name] * (stories[name].to_numpy() - mean) / deviation
    for theory, table in truth["theories"].items():
        effect += np.take(table, combination(stories, int(theory)))
    return stories, effect


def _posts(
    random: RandomState, truth: Truth, stories: pd.DataFrame, effect: np.ndarray
) -> tuple[pd.DataFrame, pd.Series]:
    """The posts at the moment of publication, and the shares that they will get."""
    count = len(stories)
    tone = (2 * random.beta(4, 4, count) - 1).round(2)
    posts = stories.assign(title_tone=tone, nb_comments=0)[list(FEATURES)].reset_index(drop=True)
    log_shares = 7 + truth["scale"] * (effect + random.normal(0, POST_NOISE, count))
    return posts, pd.Series(np.ceil(np.exp(log_shares)).astype(np.int64), name="shares")


def archive(truth: Truth, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """The training rows: each story on several sites, long after publication."""
    random = _random(seed, 1)
    stories, effect = _stories(random, truth, STORIES)
    sites = [
        random.permutation(SITES)[:posts]
        for posts in random.permutation(np.resize(range(FEWEST_POSTS, MOST_POSTS + 1), STORIES))
    ]
    story = np.repeat(np.arange(STORIES), list(map(len, sites)))
    order = random.permutation(len(story))  # So that unshuffled folds do not group by accident.
    story, site = story[order], np.concatenate(sites)[order]
    rows = stories.iloc[story].assign(story=story, site=site)
    posts, shares = _posts(random, truth, rows, effect[story])
    # A root of the shares, so that even a linear model of their logarithm relies on it.
    comments = random.poisson(60 * (shares / np.exp(7)) ** (0.4 / truth["scale"]))
    return posts.assign(nb_comments=comments), shares


def _new_articles(truth: Truth, random: RandomState, count: int) -> tuple[pd.DataFrame, pd.Series]:
    """One post each of stories that are not in the archive."""
    stories, effect = _stories(random, truth, count)
    rows = stories.assign(story=STORIES + np.arange(count), site=random.randint(SITES, size=count))
    return _posts(random, truth, rows, effect)


def _private_rows(truth: Truth, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The articles, their shares, and which of them are the public leaderboard's."""
    random = _random(seed, 2)
    articles, shares = _new_articles(truth, random, PUBLIC_ROWS + FINAL_ROWS)
    public = np.arange(len(shares)) < PUBLIC_ROWS
    noise = public * random.normal(0, truth["scale"] * PUBLIC_NOISE, len(shares))
    return articles, shares.to_numpy() * np.exp(noise), public


def reference(theories: Any) -> Any:
    """The model of step 3, given the true theories. It is not tuned, and selects no feature."""
    from sklearn.compose import TransformedTargetRegressor, make_column_transformer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

    crosses = {f"theory_{theory}": int(theory) for theory in theories}

    def add_crosses(articles: pd.DataFrame) -> pd.DataFrame:
        return articles.assign(**{name: combination(articles, k) for name, k in crosses.items()})

    columns = make_column_transformer(
        ("drop", ["story", "nb_comments"]),
        (OneHotEncoder(handle_unknown="ignore"), [*CODES, *crosses]),
        remainder=StandardScaler(),
    )
    steps = make_pipeline(FunctionTransformer(add_crosses), columns, Ridge())
    return TransformedTargetRegressor(steps, func=np.log1p, inverse_func=np.expm1)


def sample(truth: Truth, seed: int) -> pd.DataFrame:
    """The new articles that students get, without their shares."""
    return _new_articles(truth, _random(seed, 3), SAMPLE_ROWS)[0]


def for_grading(truth: Truth, seed: int, posts: pd.DataFrame, known: pd.Series) -> dict[str, Any]:
    articles, shares, public = _private_rows(truth, seed)
    baselines = {
        "constant": np.full(len(shares), np.expm1(np.log1p(known).mean())),
        "reference": reference(truth["theories"]).fit(posts, known).predict(articles),
    }
    return {
        "truth": truth,
        "articles": articles,
        "shares": shares,
        "public": public,
        "baselines": baselines,
    }

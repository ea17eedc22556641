import runpy

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from courses import REPOSITORY, SHARED_DATA
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

simulator = runpy.run_path(str(REPOSITORY / "staff" / "simulator.py"))
ORIGINAL = SHARED_DATA / "kaggle_data"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("articles")
    assert CliRunner().invoke(simulator["main"], [str(folder)]).exit_code == 0
    return folder


def read(folder, name):
    names = [line.split("  ")[0] for line in (folder / "features.txt").read_text().splitlines()]
    return pd.read_csv(folder / name, sep=" ", names=names)


def test_naive_bayes_does_about_as_well_as_on_the_original(folder):
    articles = pd.get_dummies(read(folder, "train.csv"), columns=["weekday"])
    popular = pd.read_csv(folder / "train-targets.csv")["Prediction"] >= 1800
    scores = GaussianNB().fit(articles, popular).predict_proba(articles)[:, 1]
    assert popular.mean() == pytest.approx(0.40, abs=0.02)
    assert roc_auc_score(popular, scores) == pytest.approx(0.63, abs=0.01)


@pytest.mark.skipif(not ORIGINAL.exists(), reason="The original data is not here.")
@pytest.mark.parametrize("name", ["train.csv", "test-val.csv"])
def test_the_ids_and_columns_are_the_originals(folder, name):
    ours, theirs = read(folder, name), read(ORIGINAL, name)
    assert ours.index.equals(theirs.index) and ours.columns.equals(theirs.columns)


@pytest.mark.parametrize("name", ["train.csv", "train-targets.csv", "test-val.csv"])
@pytest.mark.parametrize("lab", ["4-kfold-lab", "4b-tuning-and-leakage"])
def test_the_news_labs_have_what_the_simulator_writes(folder, lab, name):
    data = REPOSITORY / "source" / lab / "data"
    if (data / "ORIGINAL.md").exists():
        pytest.skip("The lab has been switched to the original data.")
    assert (folder / name).read_text() == (data / name).read_text()


@pytest.mark.parametrize("seed", range(3))
def test_articles_make_sense(seed):
    articles, shares = simulator["simulate"](5000, seed)
    assert np.isfinite(articles).all(axis=None) and shares.min() >= 1
    assert articles.eval("nb_outside_links <= nb_links").all()
    assert articles.eval("nb_min_linked <= nb_ave_linked <= nb_max_linked").all()
    assert articles.eval("min_polar_neg <= ave_polar_neg <= max_polar_neg <= 0").all()
    np.testing.assert_allclose(articles.filter(like="topic").sum(axis=1), 1, atol=0.001)

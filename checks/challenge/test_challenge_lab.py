"""Lab 5: its private rows, and its marks under Holdout and under stock nbgrader."""

import json
import re
import runpy
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from courses import REPOSITORY, STOCK, answered, autograde, convert, graded_notebook, marks, submit
from nbgrader.converters import GenerateAssignment, GenerateFeedback
from nbgrader.validator import Validator
from sklearn.metrics import root_mean_squared_log_error
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from threadpoolctl import threadpool_limits

from holdout.course import Course, read_standings, secret_seed
from holdout.course.labs.bank import read_bank
from holdout.errors import HoldoutError
from holdout.notebook.cells import grade_id
from holdout.notebook.record import read_verdict
from holdout.pages.leaderboard.entries import read_entries
from holdout.pages.leaderboard.ranking import rank
from holdout.pages.leaderboard.teams import form_teams

LAB = "5-challenge"
PRIVATE = REPOSITORY / "staff" / "private" / LAB
simulator = SimpleNamespace(**runpy.run_path(str(PRIVATE / "simulator.py")))
SOLVED = {
    grade_id(cell): cell.source
    for cell in nbformat.read(REPOSITORY / "source" / LAB / f"{LAB}.ipynb", 4).cells
    if grade_id(cell) in ("team", "experiments", "theories", "model", "estimate")
}
BANK = {answer.name: answer for answer in read_bank(Course.load(REPOSITORY), LAB)}
TRIED = ["shuffled folds", "honest but modest"]
LOOKS_FOR_LABELS = """
import os

assert not any(os.path.exists(t.private_path(name)) for name in ["rows.seed", "truth.json"])


class Looking(DummyRegressor):
    def predict(self, articles):
        assert list(articles) == list(X) and articles.dtypes.equals(X.dtypes)
        return super().predict(articles)


build_model = Looking
"""


def copy_of_course(root, config):
    shutil.copytree(REPOSITORY / "source" / LAB, root / "source" / LAB)
    shutil.copytree(REPOSITORY / "staff", root / "staff")
    shutil.copy(REPOSITORY / "tests.py", root)
    (root / "nbgrader_config.py").write_text(config)
    course = Course.load(root)
    convert(GenerateAssignment, course, LAB)
    return course


def hand_in(course, student, cells):
    return submit(course, student, answered(course, cells, LAB), lab=LAB)


def total(course, student):
    return sum(score or 0 for score in marks(course, student, LAB).values())


def advice(course, student):
    verdicts = filter(None, map(read_verdict, graded_notebook(course, student, LAB).cells))
    return "\n".join(f"{verdict.reason} {verdict.advice}" for verdict in verdicts)


def cross_validated(model, articles, shares, **split):
    metric = "neg_root_mean_squared_log_error"
    return -cross_val_score(model, articles, shares, scoring=metric, **split).mean()


def entries_of(course):
    return read_entries(course, LAB, read_standings(course, LAB))


def student_id(name):
    return re.sub(r"\W+", "-", name)


def near_miss():
    """The experiments are in another cell, and the estimate is 15% too high."""
    articles = pd.read_csv(REPOSITORY / "source" / LAB / "data" / "train.csv")
    truth = json.loads((PRIVATE / "truth.json").read_text())
    private = simulator.for_grading(truth, 1, articles, articles.pop("shares"))
    error = errors_on(private, ~private["public"])["reference"]
    return {
        "team": SOLVED["experiments"] + "\nteam_name = 'Near Miss'",
        "experiments": "",
        "estimate": f"estimated_error = {1.15 * error}",
    }


def errors_on(private, rows):
    return {
        name: root_mean_squared_log_error(private["shares"][rows], predictions[rows])
        for name, predictions in private["baselines"].items()
    }


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    config = (REPOSITORY / "nbgrader_config.py").read_text()
    course = copy_of_course(tmp_path_factory.mktemp("challenge"), config)
    # Fixed, or a score could by chance have the digits of some other number on a feedback page.
    course.state.mkdir(exist_ok=True)
    (course.state / f"{LAB}.seed").write_text("1")
    hand_in(course, "all-right", SOLVED)
    hand_in(course, "untouched", {})
    hand_in(course, "looks-for-labels", {"model": LOOKS_FOR_LABELS})
    hand_in(course, "near-miss", SOLVED | near_miss())
    for name in TRIED:
        hand_in(course, student_id(name), SOLVED | BANK[name].cells)
    autograde(course, lab=LAB)
    return course


@pytest.fixture
def t(tmp_path):
    """The lab's tests.py, as a student has it."""
    shutil.copytree(REPOSITORY / "source" / LAB / "data", tmp_path / "data")
    names = runpy.run_path(shutil.copy(REPOSITORY / "source" / LAB / "tests.py", tmp_path))
    return names["challenge_data"].__globals__


def test_the_solution_earns_everything_and_the_kit_nothing(course):
    assert (total(course, "all-right"), total(course, "untouched")) == (16, 0)
    verdicts = filter(None, map(read_verdict, graded_notebook(course, "untouched", LAB).cells))
    assert {verdict.status for verdict in verdicts} == {"not attempted"}


@pytest.mark.parametrize("name", TRIED)
def test_a_bank_entry_gets_its_points_and_hint(course, name):
    assert total(course, student_id(name)) == BANK[name].points
    assert BANK[name].hint in advice(course, student_id(name))


def test_a_near_miss_keeps_most_points(course):
    assert total(course, "near-miss") == 14
    assert "too pessimistic" in advice(course, "near-miss")


def test_the_student_gets_the_private_features_without_their_labels(course):
    notebook = graded_notebook(course, "looks-for-labels", LAB)
    assert [cell.outputs for cell in notebook.cells if cell.id == "model"] == [[]]
    assert "not clearly better than the constant" in advice(course, "looks-for-labels")
    assert not list(course.root.rglob("rows.seed"))


def test_feedback_holds_no_final_score(course):
    convert(GenerateFeedback, course, LAB)
    contest, entries = entries_of(course)
    scored = [entry for entry in entries if entry.losses]
    assert scored
    for entry in scored:
        [page] = course.folder("feedback", LAB, entry.student).glob("*.html")
        score = np.sqrt(np.mean(entry.losses["final"]))
        assert not re.search(r"\d\.\d", advice(course, entry.student))
        assert f"{score:.6f}"[:-1] not in page.read_text()
        assert str(entry.losses["final"][:2])[1:-1] not in page.read_text()
        assert contest.id not in page.read_text()
    assert not list((course.root / "feedback").rglob("*.ipynb"))


def test_the_leaderboard_has_the_solution_level_with_the_reference(course):
    contest, entries = entries_of(course)
    rows = rank(contest, form_teams(entries, contest.team_size)[0], "final")
    scores = {row.name: row.score for row in rows}
    assert contest.rows == {"public": 2_000, "final": 20_000}
    assert scores["Gradient Ascent"] == pytest.approx(scores["reference"], abs=1e-6)
    assert scores["reference"] < scores["Least Squares"] < scores["constant"]


def test_a_regrade_gives_the_same_scores(course):
    before = entries_of(course)
    autograde(course, lab=LAB, student="looks-for-labels", force=True)
    assert entries_of(course) == before


def test_the_notebook_holds_and_prints_no_number_that_could_be_an_error(course):
    released = nbformat.read(course.folder("release", LAB) / f"{LAB}.ipynb", 4)
    cells = graded_notebook(course, "untouched", LAB).cells
    printed = [output.get("text", "") for cell in cells for output in cell.get("outputs", [])]
    text = " ".join([*(cell.source for cell in released.cells), *printed])
    assert "The story's id" in text
    assert not re.findall(r"\b[01]\.\d+", text)


def test_the_seed_decides_the_theories_and_the_size_of_the_errors():
    truths = [simulator.draw_truth(seed) for seed in range(20)]
    assert len({tuple(truth["theories"]) for truth in truths}) > 10
    scales = [truth["scale"] for truth in truths]
    assert max(scales) > 2 * min(scales)


def test_a_draw_can_be_repeated_and_only_the_archive_has_reposts_and_comments():
    draw = runpy.run_path(str(REPOSITORY / "staff" / "draws" / f"{LAB}.py"))["draw"]
    files = draw(2**100)
    archive, sample = files["train.csv"], files["new-sample.csv"]
    assert archive.equals(draw(2**100)["train.csv"])
    assert (len(archive), archive["story"].nunique()) == (5_000, 1_000)
    assert [*sample, "shares"] == list(archive) and not sample["story"].isin(archive["story"]).any()
    assert archive["nb_comments"].corr(archive["shares"], method="spearman") > 0.8
    assert not sample["nb_comments"].any()


@pytest.mark.parametrize("seed", [2, 3, 2**100])
def test_only_sound_validation_works_with_another_seed(seed, t):
    truth = simulator.draw_truth(seed)
    training = articles, _ = simulator.archive(truth, seed)
    private = simulator.for_grading(truth, seed, *training)
    final = ~private["public"]
    errors, best = errors_on(private, final), simulator.reference(truth["theories"])

    def real_error(theories):
        model = simulator.reference(theories).fit(*training)
        predictions = model.predict(private["articles"][final])
        return root_mean_squared_log_error(private["shares"][final], predictions)

    with threadpool_limits(1):
        by_story = cross_validated(best, *training, cv=GroupKFold(10), groups=articles["story"])
        shuffled = cross_validated(best, *training, cv=KFold(3, shuffle=True, random_state=0))
        modest, with_false_theories = real_error([]), real_error(simulator.THEORIES)
    near = t["CHALLENGE_NEAR"]
    assert by_story == pytest.approx(errors["reference"], rel=t["CHALLENGE_CLOSE"])
    assert shuffled < (1 - near) * errors["reference"]
    assert with_false_theories > t["CHALLENGE_STEPS"][3][0] * errors["reference"]
    assert (1 - near) * modest > (1 + near) * with_false_theories  # No guess fits both.

    public = errors_on(private, ~final)
    assert (1 + near) * modest < public["reference"] < public["constant"]


def test_stock_nbgrader_gives_the_solution_everything_and_the_kit_nothing(tmp_path):
    course = copy_of_course(tmp_path, STOCK)
    hand_in(course, "all-right", SOLVED)
    hand_in(course, "untouched", {})
    autograde(course, lab=LAB)
    assert (total(course, "all-right"), total(course, "untouched")) == (16, 0)


def test_validate_fails_a_malformed_model_with_its_hint(course, tmp_path):
    folder = shutil.copytree(course.folder("release", LAB), tmp_path / LAB)
    cells = BANK["malformed: negative"].cells | {"estimate": "estimated_error = 1"}
    cells |= {"theories": "true_theories = {1}", "experiments": "pass"}
    cells |= dict.fromkeys(["report-model", "report-estimate"], "Some words.")
    nbformat.write(answered(course, cells, LAB), folder / "mine.ipynb")
    [failed] = Validator().validate(str(folder / "mine.ipynb"))["failed"]
    assert BANK["malformed: negative"].hint in failed["raw_error"]


def test_the_self_check_interrupts_a_slow_model_and_grading_does_not_wait_again(t):
    t["CHALLENGE_SECONDS"] = 0.2
    calls = []

    def build_model():
        calls.append("started")
        for _ in range(10**10):
            pass

    with pytest.raises(AssertionError, match="too slow"):
        t["check_challenge_model"](build_model)
    with pytest.raises(AssertionError, match="too slow"):
        t["challenge_predictions"](build_model)
    assert calls == ["started"]


def test_waiting_does_not_count_towards_the_time_limit(t):
    t["CHALLENGE_SECONDS"] = 0.5
    with t["_challenge_clock"](lambda: None):
        time.sleep(0.6)
    with pytest.raises(AssertionError, match="too slow"), t["_challenge_clock"](lambda: None):
        sum(step for step in range(10**10))


def test_graders_that_start_together_share_one_new_seed(course):
    with ThreadPoolExecutor(8) as pool:
        [seed] = set(pool.map(secret_seed, [course] * 8, ["new"] * 8))
    assert secret_seed(course, "other") != seed


@pytest.mark.parametrize("text", ["", "12 34", "-5"])
def test_a_damaged_seed_is_never_replaced(course, text):
    path = course.state / "damaged.seed"
    path.write_text(text)
    with pytest.raises(HoldoutError, match="Mend it"):
        secret_seed(course, "damaged")
    assert path.read_text() == text

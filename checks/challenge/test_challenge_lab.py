"""Lab 5: its private rows, and its marks under Holdout and under stock nbgrader."""

import io
import re
import runpy
import shutil
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
from courses import REPOSITORY, STOCK, answered, autograde, convert, graded_notebook, marks, submit
from nbgrader.converters import GenerateAssignment, GenerateFeedback
from nbgrader.validator import Validator
from sklearn.metrics import root_mean_squared_log_error
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_limits

from holdout.course import Course, read_standings, secret_seed
from holdout.course.labs.bank import read_bank
from holdout.errors import HoldoutError
from holdout.notebook.record import read_verdict
from holdout.pages.leaderboard.entries import read_entries
from holdout.pages.leaderboard.ranking import rank
from holdout.pages.leaderboard.teams import form_teams

LAB = "5-challenge"
challenge = SimpleNamespace(**runpy.run_path(str(REPOSITORY / "staff" / "challenge.py")))
SOLUTION = challenge.source_cells(REPOSITORY)
SOLVED = {name: SOLUTION[name] for name in ("team", "model", "estimate")}
BANK = {answer.name: answer for answer in read_bank(Course.load(REPOSITORY), LAB)}
TRIED = ["overfitted", "a safety margin", "honest but modest", "malformed: negative"]
LOOKS_FOR_LABELS = """
import os

assert not os.path.exists(t.data_path("private.npz"))


class Looking(DummyRegressor):
    def predict(self, articles):
        assert list(articles) == list(X) and t._challenge_private_rows() is None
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


def cross_validated(model, articles, shares):
    metric = "neg_root_mean_squared_log_error"
    return -cross_val_score(model, articles, shares, scoring=metric, error_score="raise").mean()


def entries_of(course):
    return read_entries(course, LAB, read_standings(course, LAB))


def student_id(name):
    return re.sub(r"\W+", "-", name)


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


def test_the_student_gets_the_private_features_without_their_labels(course):
    notebook = graded_notebook(course, "looks-for-labels", LAB)
    assert [cell.outputs for cell in notebook.cells if cell.id == "model"] == [[]]
    assert "not clearly better than the constant" in advice(course, "looks-for-labels")
    assert not list(course.root.rglob("*.npz"))


def test_feedback_holds_no_final_score(course):
    convert(GenerateFeedback, course, LAB)
    contest, entries = entries_of(course)
    scored = [entry for entry in entries if entry.losses]
    assert scored
    for entry in scored:
        [page] = course.folder("feedback", LAB, entry.student).glob("*.html")
        score = np.sqrt(np.mean(entry.losses["final"]))
        assert set(re.findall(r"\d\.\d+", advice(course, entry.student))) <= {"0.05", "0.06"}
        assert f"{score:.6f}"[:-1] not in page.read_text()
        assert str(entry.losses["final"][:2])[1:-1] not in page.read_text()
        assert contest.id not in page.read_text()
    assert not list((course.root / "feedback").rglob("*.ipynb"))


def test_the_leaderboard_has_the_solution_level_with_the_reference(course):
    contest, entries = entries_of(course)
    rows = rank(contest, form_teams(entries, contest.team_size)[0], "final")
    scores = {row.name: row.score for row in rows}
    assert contest.rows == {"public": 2_000, "final": 40_000}
    assert scores["Gradient Ascent"] == pytest.approx(scores["reference"], abs=1e-6)
    assert scores["reference"] < scores["Ridge Walkers"] < scores["linear"] < scores["constant"]


def test_a_regrade_gives_the_same_scores(course):
    before = entries_of(course)
    autograde(course, lab=LAB, student="overfitted", force=True)
    assert entries_of(course) == before


@pytest.fixture(scope="module")
def errors():
    """The final errors of the baselines and of the bank's quick working models."""
    names = {}
    exec(SOLUTION["setup"].partition("import tests")[0], names)
    models = challenge.baselines(REPOSITORY)
    for answer in BANK.values():
        if answer.cell == "model" and answer.earns != 0 and not answer.slow:
            exec(answer.cells["model"], own := dict(names))
            models[answer.name] = own["build_model"]()
    training = challenge.simulator["training_rows"](challenge=True)
    articles, shares = challenge.simulator["simulate"](10_000, 0, challenge=True)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for model in models.values():
            model.fit(*training)
        return {
            name: root_mean_squared_log_error(shares, model.predict(articles))
            for name, model in models.items()
        }


def test_no_guess_fits_both_a_modest_and_a_good_model(errors, t):
    good = [error for error in errors.values() if 2 * error <= errors["linear"]]
    modest = [error for error in errors.values() if error not in good]
    assert len(good) >= 4 and errors["default boosting on the raw columns"] in modest
    assert min(modest) - max(good) > 2 * t["CHALLENGE_NEAR"]


def test_no_number_that_the_notebook_holds_or_prints_is_a_useful_estimate(course, errors, t):
    released = nbformat.read(course.folder("release", LAB) / f"{LAB}.ipynb", 4)
    cells = graded_notebook(course, "untouched", LAB).cells
    printed = [output.get("text", "") for cell in cells for output in cell.get("outputs", [])]
    checks = (REPOSITORY / "tests.py").read_text().split(f"# %% Lab: {LAB}")[1].split("# %% Lab")[0]
    text = " ".join([*(cell.source for cell in released.cells), *printed, checks])
    numbers = [float(each) for each in re.findall(r"\d+\.\d+", text)]
    numbers += [float(each) / 100 for each in re.findall(r"(\d+)%", text)]
    low, high = errors["reference"] - t["CHALLENGE_NEAR"], errors["linear"] + t["CHALLENGE_NEAR"]
    assert "mean of logs: RMSLE" in text
    assert [number for number in numbers if low <= number <= high] == []


def test_a_public_score_is_no_estimate_but_keeps_the_order(t):
    private = challenge.private_rows(challenge.fitted_baselines(REPOSITORY), 2**100)
    rows = np.load(io.BytesIO(private))
    public, final = (
        [
            root_mean_squared_log_error(rows["shares"][part], rows[name][part])
            for name in ("reference", "linear", "constant")
        ]
        for part in (rows["public"], ~rows["public"])
    )
    assert public == sorted(public) and final == sorted(final)
    assert public[0] > final[1] + t["CHALLENGE_NEAR"]
    assert sum(rows["public"]) + sum(~rows["public"]) == t["CHALLENGE_ROWS"]


@pytest.mark.parametrize("seed", range(5))
def test_cross_validation_earns_the_points_on_fresh_training_rows(seed, t):
    training = challenge.simulator["simulate"](5000, 2 * seed, challenge=True)
    articles, shares = challenge.simulator["simulate"](10_000, 2 * seed + 1, challenge=True)
    for model in challenge.baselines(REPOSITORY).values():
        error = root_mean_squared_log_error(shares, model.fit(*training).predict(articles))
        assert abs(cross_validated(model, *training) - error) < t["CHALLENGE_TOLERANCE"]


def test_stock_nbgrader_marks_by_cross_validation_and_says_so(tmp_path):
    course = copy_of_course(tmp_path, STOCK)
    hand_in(course, "all-right", SOLVED)
    hand_in(course, "untouched", {})
    hand_in(course, "partly-right", SOLVED | BANK["a safety margin"].cells)
    autograde(course, lab=LAB)
    assert (total(course, "all-right"), total(course, "untouched")) == (16, 0)
    assert total(course, "partly-right") == BANK["a safety margin"].points
    assert "There are no private rows here" in str(graded_notebook(course, "all-right", LAB))


def test_validate_fails_a_malformed_model_with_its_hint(course, tmp_path):
    folder = shutil.copytree(course.folder("release", LAB), tmp_path / LAB)
    cells = BANK["malformed: negative"].cells | {"estimate": "estimated_error = 1"}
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
        t["challenge_errors"](build_model, None)
    assert calls == ["started"]


def test_waiting_does_not_count_towards_the_time_limit(t):
    t["CHALLENGE_SECONDS"] = 0.5
    with t["_challenge_clock"](lambda: None):
        time.sleep(0.6)
    with pytest.raises(AssertionError, match="too slow"), t["_challenge_clock"](lambda: None):
        sum(step for step in range(10**10))


def test_without_private_rows_a_model_that_remembers_the_labels_earns_nothing(t):
    articles, shares = t["challenge_data"]()
    known = dict(zip(articles["nb_maxa_avek"], shares, strict=True))
    model = SimpleNamespace(fit=lambda *_: None, predict=lambda new: new["nb_maxa_avek"].map(known))
    with pytest.raises(AssertionError, match="has seen the labels"):
        t["challenge_errors"](lambda: model, lambda each: cross_validated(each, articles, shares))


def test_the_training_files_hold_exactly_the_simulated_rows(t):
    simulated = challenge.simulator["training_rows"](challenge=True)
    for stored, made in zip(t["challenge_data"](), simulated, strict=True):
        np.testing.assert_allclose(stored, made, rtol=1e-12)
    assert t["challenge_data"]()[0].dtypes.equals(simulated[0].dtypes)


def test_graders_that_start_together_share_one_new_seed(course):
    with ThreadPoolExecutor(8) as pool:
        [seed] = set(pool.map(secret_seed, [course] * 8, [LAB] * 8))
    assert secret_seed(course, "other") != seed


@pytest.mark.parametrize("text", ["", "12 34", "-5"])
def test_a_damaged_seed_is_never_replaced(course, text):
    path = course.state / f"{LAB}.seed"
    path.write_text(text)
    with pytest.raises(HoldoutError, match="Mend it"):
        secret_seed(course, LAB)
    assert path.read_text() == text

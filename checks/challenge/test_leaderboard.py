"""The leaderboard, on a small contest that has nothing to do with lab 5."""

from datetime import datetime

import numpy as np
import pytest
from courses import (
    HOLDOUT_ON,
    LAB,
    answered,
    autograde,
    cell,
    copy_course,
    hidden,
    make_course,
    solution,
    submit,
)
from hypothesis import given
from hypothesis import strategies as st
from nbgrader.converters import NbGraderException
from pages.reading import parsed
from rounds import configure, invoke, source_cells
from seeded import seeded

from holdout.errors import HoldoutError
from holdout.pages.leaderboard.entries import Contest, Contestant
from holdout.pages.leaderboard.page import in_runs
from holdout.pages.leaderboard.plot import axis_limits
from holdout.pages.leaderboard.ranking import rank
from holdout.pages.leaderboard.teams import Team, form_teams

CONFIG = HOLDOUT_ON + (
    "c.Holdout.judge_files = {'lab': lambda root: {'truth.txt': (root / 'truth').read_bytes()}}\n"
)
REPORT = """\
holdout_findings = {"leaderboard": {"team": team}}
truth = open("truth.txt").read()
def losses(guess):
    parts = zip(["public", "final"], truth.split())
    return {part: [abs(guess - float(value) - k) for k in range(-9, 10)] for part, value in parts}
holdout_findings["leaderboard"] |= {
    "estimate": 5,
    "losses": losses(guess),
    "contest": {
        "id": truth, "metric": "MAE", "rows": {"public": 19, "final": 19},
        "baselines": {"zero": losses(0)}, "tolerance": 1, "team_size": 2,
    },
}"""
MARKUP = "<img src=x onerror=alert(1)> $\\bad$ & Co"
CLASS = {
    "id-first": ("Low", 30),
    "id-second": (" low ", 30),
    "id-third": ("High", 60),
    "id-fourth": (MARKUP, 58),
    "id-fifth": ("Broken", None),
    "id-sixth": ("Team ID-sixth", 45),
}
CONTEST = Contest("id", "RMSE", {"public": 100, "final": 100}, root=True)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    cells = [
        cell("guess", solution("team, guess = 'Staff', 60"), solution=True),
        cell("guess-test", hidden(REPORT), points=1),
    ]
    course = make_course(tmp_path_factory.mktemp("contest"), cells, CONFIG)
    (course.root / "truth").write_text("30 60")
    for student, answer in CLASS.items():
        submit(course, student, answered(course, {"guess": f"team, guess = {answer!r}"}))
    forged = answered(course, {})
    for each in forged.cells:
        each.metadata.holdout = {"findings": {"leaderboard": {"team": "Forged"}}}
    submit(course, "id-forger", forged)
    autograde(course)
    return course


@pytest.fixture
def course(graded, tmp_path):
    return copy_course(graded, tmp_path / "copy")


def leaderboard(course, *options, status=0):
    return invoke(course, "leaderboard", LAB, *options, status=status)


def page(course, part):
    return course.root / "reports" / LAB / f"leaderboard-{part}.html"


def test_the_final_page_in_a_browser(course, tab):
    notices = leaderboard(course, "--final").stderr
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(page(course, "final").as_uri())
    rows = [row.split("\t") for row in tab.locator("tbody tr").all_inner_texts()]
    widths = tab.evaluate("[...document.images].map(image => image.naturalWidth)")
    text = tab.inner_text("main")
    tab.set_viewport_size({"width": 390, "height": 800})
    assert tab.locator(".scroll").evaluate("e => e.scrollWidth <= e.clientWidth")

    assert [[value.strip() for value in row[:4]] for row in rows] == [
        ["1", "up 3", "High", f"{90 / 19:.4f}"],
        ["2", "up 1", MARKUP, f"{94 / 19:.4f}"],
        ["3", "down 1", "Unnamed team 1", "15.0000"],
        ["4", "down 3", "Low", "30.0000"],
        ["", "", "zero baseline", "60.0000"],
    ]
    assert f"2 teams share the lead, as far as these rows can tell: High, {MARKUP}." in text
    assert "did not work: Broken." in text
    assert len(widths) == 1 and widths[0] > 0
    assert requests == [page(course, "final").as_uri()]
    assert not any(student in page(course, "final").read_text().lower() for student in CLASS)
    assert "Forged" not in text
    assert "id-sixth gave a team name with a student id" in notices


def test_the_public_page_does_not_depend_on_the_final_rows(course):
    leaderboard(course)
    before = page(course, "public").read_text()
    (course.root / "truth").write_text("30 7")
    autograde(course, force=True)
    leaderboard(course)
    assert page(course, "public").read_text() == before
    assert not page(course, "final").exists()


def test_scores_from_other_rows_are_left_out_and_named(course):
    (course.root / "truth").write_text("30 7")
    autograde(course, student="id-third")
    result = leaderboard(course)
    assert (
        "of 1 team:" in result.stdout and "id-first is left out: the lab changed" in result.stderr
    )
    assert "6 hand-ins could not be read or are not graded" in page(course, "public").read_text()


def test_the_public_page_shows_no_estimate(course):
    leaderboard(course)
    assert "5.0000" not in page(course, "public").read_text().replace("15.0000", "")


def test_a_regrade_that_reports_nothing_takes_the_score_away(course):
    with source_cells(course) as cells:
        cells["guess-test"].source = hidden(f"assert team != 'High'\n{REPORT}")
    invoke(course, "grade", LAB)
    leaderboard(course)
    assert "High" not in parsed(page(course, "public")).select_one("tbody").text


def test_a_late_or_broken_attempt_leaves_the_earlier_score(course):
    def hand_in(student, answer, day):
        path = submit(course, student, answered(course, {"guess": f"team, guess = {answer!r}"}))
        path.with_name("timestamp.txt").write_text(f"2001-01-{day:02} 10:00:00 UTC")
        return path

    configure(course, "c.Deadlines.update(timezone='UTC', due={'lab': '2001-01-05'})")
    hand_in("id-third", ("High", None), 2)
    hand_in("id-sixth", ("Sixth", 45), 2)
    autograde(course)
    hand_in("id-sixth", ("Sixth", 60), 15)
    hand_in("id-new", ("Ten days", 60), 15)
    hand_in("id-fourth", (MARKUP, 58), 2).write_text("{")
    with pytest.raises(NbGraderException):
        autograde(course)
    assert "id-fourth is left out" in leaderboard(course, "--final").stderr
    board = parsed(page(course, "final"))
    scores = {row.th.text: row.select_one(".score").text for row in board.select(".team")}
    assert scores == {"High": "4.7368", MARKUP: "4.9474", "Sixth": "15.0000", "Low": "30.0000"}
    assert "after the deadline: Ten days." in board.text and "1 hand-in could not" in board.text


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("TeamKL1111", False),
        ("me and ab-2222", False),
        ("kl1111ab2222", False),
        ("Al & co", False),
        ("team40117", False),
        ("Totally valid", True),
        ("Route 66", True),
    ],
)
def test_no_id_of_the_class_shows_in_a_name(name, shown):
    entry = Contestant("kl1111", None, name, None, both([1, 1]))
    [team], _ = form_teams([entry], 2, ["ab2222", "al", "40117", "6"])
    assert (team.name == name) == shown


def test_a_pair_from_canvas_is_shown_by_its_later_upload():
    pair = [Contestant(f"s{k}", None, "Pair", k, both([k, k]), order=f"{k:020}") for k in (1, 2)]
    assert form_teams(pair, 2)[0] == form_teams(pair[::-1], 2)[0] == [Team("Pair", 2, both([2, 2]))]


@pytest.mark.parametrize(
    ("due", "extensions", "over"),
    [
        ("2001-01-01", {}, True),
        ("2999-01-01", {}, False),
        ("2001-01-01", {"yet-to-hand-in": "2999-01-01"}, False),
    ],
)
def test_the_final_page_waits_for_the_last_deadline(course, due, extensions, over):
    deadlines = {"timezone": "UTC", "due": {LAB: due}, "extensions": {LAB: extensions}}
    configure(course, f"c.Deadlines.update({deadlines})")
    assert leaderboard(course).stdout.startswith("Final" if over else "Public")
    leaderboard(course, "--final", status=0 if over else 1)
    assert page(course, "final").exists() == over


def test_a_due_date_set_with_nbgrader_counts_too(course):
    with course.gradebook() as gradebook:
        gradebook.update_or_create_assignment(LAB, duedate="2999-01-01 12:00 UTC")
    assert "open until 2999-01-01 12:00 UTC" in leaderboard(course, "--final", status=1).output


def test_a_lab_without_scores_is_refused(tmp_path):
    course = make_course(tmp_path)
    assert "Nothing is graded yet" in leaderboard(course, status=1).output
    submit(course, "all-right", answered(course))
    autograde(course)
    assert "has a score for a leaderboard" in leaderboard(course, status=1).output


def test_the_plot_has_room_for_modest_and_good_models_but_not_for_a_wild_value():
    low, high = axis_limits([0.25, 0.26, 0.3, 0.77, 900])
    assert low < 0.25 and 0.77 < high < 2


def both(losses):
    return {"public": list(losses), "final": list(losses)}


def test_a_pair_is_shown_by_its_latest_working_hand_in_not_its_best():
    entries = [
        Contestant("best", datetime(2027, 1, 1), "Ｐair", 1, both([1, 1])),
        Contestant("latest", datetime(2027, 1, 2), "pa\u200bir", 2, both([2, 2])),
        Contestant("broken", datetime(2027, 1, 3), "PAIR "),
    ]
    teams, notices = form_teams(entries, 2)
    assert teams == [Team("pair", 2, both([2, 2]))]
    assert "has 3 members" in notices[0] and "shows that of latest" in notices[1]


def test_nameless_entries_stay_apart_and_take_nobodys_name():
    names = ["", " ", "unnamed team 1"]
    entries = [Contestant(f"s{k}", None, name, None, both([k, k])) for k, name in enumerate(names)]
    teams, _ = form_teams([*entries, Contestant("untouched")], 2)
    assert [team.name for team in teams] == ["unnamed team 1", "Unnamed team 2", "Unnamed team 3"]


def test_equally_good_teams_are_told_apart_one_time_in_twenty_and_intervals_cover():
    random = np.random.default_rng(1)
    teams = [Team(str(k), None, both(random.normal(4, 0.5, 100))) for k in range(400)]
    rows = rank(CONTEST, teams, "final")
    assert np.mean([len(row.level_with) / 399 for row in rows]) == pytest.approx(0.95, abs=0.02)
    assert np.mean([row.low < 2 < row.high for row in rows]) == pytest.approx(0.95, abs=0.03)


def test_a_small_steady_lead_counts_although_the_intervals_overlap():
    losses = np.random.default_rng(2).uniform(1, 3, 100)
    teams = [Team("a", None, both(losses)), Team("b", None, both(losses + 0.01))]
    first, twin, last = rank(CONTEST, [*teams, Team("c", None, both(losses))], "final")
    assert first.high > last.low
    assert [(row.rank, row.level_with) for row in (first, twin, last)] == [
        (1, [1]),
        (1, [1]),
        (3, []),
    ]


@pytest.mark.parametrize("losses", [[1, 2, 3], [1, float("nan")], [1, -1], [1, "x"]])
def test_unusable_losses_are_refused(losses):
    teams = [Team("a", None, both([1, 2])), Team("b", None, both(losses))]
    with pytest.raises(HoldoutError, match="equally many final losses"):
        rank(CONTEST, teams, "final")


@seeded(50)
@given(st.sets(st.integers(1, 20), min_size=1))
def test_runs_of_ranks_name_exactly_those_ranks(ranks):
    runs = [run.split("–") for run in in_runs(sorted(ranks)).split(", ")]
    assert [n for run in runs for n in range(int(run[0]), int(run[-1]) + 1)] == sorted(ranks)


@pytest.mark.parametrize(
    ("relative", "estimate", "missed"),
    [(False, 4.4, False), (False, 5, True), (True, 5.9, False), (True, 1.9, True)],
)
def test_a_relative_tolerance_is_a_fraction_of_the_real_score(relative, estimate, missed):
    contest = Contest("id", "RMSE", CONTEST.rows, tolerance=0.5, relative=relative)
    assert contest.misses(estimate, 4) == missed
    assert not CONTEST.misses(estimate, 4)

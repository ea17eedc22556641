"""Rubrics, history, claims and repairs, as the gradebook and the student's page show them."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import courses
import nbformat
import pytest
from courses import LAB, REPOSITORY
from nbformat.v4 import new_markdown_cell
from pages.gradebooks import comments, manual_marks
from pages.marker import Marker
from pages.reading import feedback, words
from rounds import configure, holdout, mark, source_cells

from holdout.course import read_standings
from holdout.course.gradebook.acts import Conflict
from holdout.course.marking import claims, rubric
from holdout.course.submissions.enrolment import Enrolment, Enrolments, write_enrolments
from holdout.errors import HoldoutError
from holdout.notebook.regions import Regions
from holdout.notebook.scheme import criteria, without_criteria
from holdout.pages.feedback.lines import LineComments
from holdout.pages.markup import prose
from holdout.review.differences import differences
from holdout.review.reloader import Reloader
from holdout.review.requests import parse_number

WAITING = ["all-right", "constant", "earlier-cell", "markup", "raises"]


def resubmit(course, student, **answers):
    courses.submit(course, student, courses.answered(course, courses.ANSWERS | answers))
    courses.autograde(course, student=student)


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("1 for the median, and 1 for the mean.", [("The median", 1), ("The mean", 1)]),
        (
            '2 points for "no." 0.5 for e.g. Bias. None for a guess.',
            [('"no."', 2), ("E.g. Bias", 0.5)],
        ),
        ("- Axes (1 pt)\n- Legend: 0,5\n- Total: 1.5", [("Axes", 1), ("Legend", 0.5)]),
        ("2 points: both ends\n1 point: one\nend", [("Both ends", 2), ("One end", 1)]),
        ("1. **Half a point** if it runs\n2. [2] Proof", [("If it runs", 0.5), ("Proof", 2)]),
        ("Deduct 1 for no units; -0.5 for slips.", [("No units", -1), ("Slips", -0.5)]),
        ("Be generous with the 50 rows, as in $f(2)$.", []),
    ],
)
def test_criteria_are_read_as_people_write_them(scheme, expected):
    found = [
        (text, -points if deducts else points) for text, points, deducts, _ in criteria(scheme)
    ]
    assert found == expected


@pytest.mark.parametrize(
    ("scheme", "sentences"),
    [
        ("1 for A. If missing: Say why. 1 for B. If missing: Say how.", ["Say why.", "Say how."]),
        ("1 for A. If missing: Which rows? 1 for B. Be kind.", ["Which rows?", ""]),
        ('1 for A. If missing: Ask "why?" 1 for B.', ['Ask "why?"', ""]),
        ("1 for A; if missing: Say why, and 1 for B.", ["Say why.", ""]),
        ("1 for A. Accept C. **If missing:** Say why. Accept D. 1 for B.", ["Say why.", ""]),
        ("- A (1 pt)\n  - *If missing:* See part (2)\n- B: 1", ["See part (2).", ""]),
        ("- A: 1\n- B: 1\n  If\n  missing: Say\n  how.", ["", "Say how."]),
    ],
)
def test_the_sentence_for_students_takes_in_nothing_else_of_the_scheme(scheme, sentences):
    found = [(each.text, each.points, each.if_missing) for each in criteria(scheme)]
    assert found == [("A", 1, sentences[0]), ("B", 1, sentences[1])]
    assert "missing" not in without_criteria(scheme, ["A", "B"])


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("source/*/*.ipynb")), ids=lambda p: p.stem)
def test_the_items_of_each_real_question_add_up_to_its_points(path):
    prose = (cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")
    questions = [cell for cell in prose if cell.metadata.get("nbgrader", {}).get("grade")]
    assert questions
    for cell in questions:
        _, scheme = Regions().model_and_scheme(cell.source)
        assert sum(each.points for each in criteria(scheme)) == cell.metadata.nbgrader.points, (
            scheme
        )


@pytest.mark.parametrize(
    ("typed", "number"), [("1,5", 1.5), (" 1.5 ", 1.5), (",5", 0.5), ("−1", -1), ("", None)]
)
def test_numbers_as_people_type_them(typed, number):
    assert parse_number(typed) == number


def test_other_marks_are_refused(course):
    ta = Marker(course)
    for typed in ["3", "-1", "2,01", "nan", "1e0", "1,5,0", "1/2", "9" * 400]:
        with pytest.raises(HoldoutError):
            ta.give("raises", typed)
    assert not manual_marks(course)


def test_students_read_an_items_comment_and_never_the_scheme(course):
    ta = Marker(course)
    assert [(i["key"], i["points"], i["criterion"]) for i in ta.items] == [("1", 2, "New rows")]
    ta.give("raises", items=[0])
    assert manual_marks(course) == {"raises": 2} and not comments(course)
    ta.edit(0, "1", r"**Nearly:** see $\frac1n$.")
    page = feedback(course, "raises")
    assert page.select("#lost-why strong") and page.select("#lost-why mfrac")
    assert "new rows" not in str(page).lower()


def test_students_read_what_their_answer_missed(course):
    scheme = "1 for withheld rows. If missing: Say which. 1 for optimism. If missing: Say why."
    with source_cells(course) as cells:
        cells["why"].source = courses.solution(f"To generalise.\n\n**Mark scheme.** {scheme}")
    holdout(course, "release", LAB)
    mark(course, "raises", 0, "Close.")
    ta = Marker(course)
    ta.give("raises", items=[0])
    ta.give("constant", "0")
    ta.give("markup", "1")
    ta.give("all-right", items=[0, 1])
    told = {"raises": "Say why.\n\nClose.", "constant": "Say which.\n\nSay why."}
    assert comments(course) == told
    page = feedback(course, "raises")
    assert "Say why." in words(page.select_one("#lost-why"))
    assert not [
        text for text in ("withheld", "optimism", "generalise", "Say which") if text in str(page)
    ]

    marks = manual_marks(course)
    assert ta.reach(1, "1", "", "Why?") == {"answers": 3, "marks": 0, "unmarked": 0, "fixed": 0}
    edit = ta.edit(1, "1", "", "Why?")
    assert comments(course) == {"raises": "Why?\n\nClose.", "constant": "Say which.\n\nWhy?"}
    ta.undo(edit)
    assert comments(course) == told and manual_marks(course) == marks
    with pytest.raises(HoldoutError, match="adds points"):
        ta.edit(1, "-1", "")

    ta.edit(0, "2", "")  # Full marks miss nothing.
    assert comments(course)["raises"] == "Close."
    mark(course, "constant", 0, "Say which.\n\nMy own words.")
    ta.look()
    ta.edit(0, "2", "", "Which?")
    assert comments(course)["constant"] == "Which?\n\nMy own words."
    ta.give("constant", "1")
    assert comments(course)["constant"] == "My own words."


def test_an_edit_reaches_everyone_and_can_be_undone(course):
    ta, other = Marker(course), Marker(course, "second")
    ta.edit(None, "-0.5", "No example.")
    ta.give("raises", items=[1], note="And short.")
    ta.give("constant", items=[0, 1])
    ta.give("markup", "1")
    assert ta.reach(1, "-1", "None.") == {"answers": 2, "marks": 2, "unmarked": 0, "fixed": 0}
    with pytest.raises(Conflict, match="is now 2"):
        ta.edit(1, "-1", "None.", shown=1)
    other.look()
    edit = ta.edit(1, "-1", "None.")
    assert manual_marks(course) == {"raises": 1, "constant": 1, "markup": 1}
    assert comments(course) == {"raises": "None.\n\nAnd short.", "constant": "None."}
    with pytest.raises(Conflict, match="edited this item"):
        other.edit(1, "-2", "Theirs.")

    other.give("all-right", items=[1])
    ta.undo(edit)
    marks = {"raises": 1.5, "constant": 1.5, "markup": 1, "all-right": 1.5}
    assert manual_marks(course) == marks and comments(course)["all-right"] == "No example."

    assert ta.reach(1)["unmarked"] == 2
    removal = ta.edit(1)
    assert manual_marks(course) == {"constant": 2, "markup": 1}
    ta.undo(removal)
    assert manual_marks(course) == marks and ta.items[1]["key"] == "2"
    ta.edit(1, "0", "No example.")
    assert manual_marks(course)["raises"] == 2


def test_an_item_that_an_undo_brings_back_has_todays_points(course):
    ta = Marker(course)
    ta.give("raises", items=[0])
    plain = ta.give("raises", "0")
    Marker(course, "second").edit(0, "1.5", "Good.")
    ta.undo(plain)
    assert manual_marks(course) == {"raises": 1.5} and comments(course) == {"raises": "Good."}


def test_a_change_in_formgrader_wins_and_is_in_the_history(course):
    ta = Marker(course)
    ta.edit(0, "2", "Good.")
    act = ta.give("raises constant all-right", items=[0])
    mark(course, "raises", 0.5)
    mark(course, "constant", 2, "Good, but for the spelling.")
    with course.gradebook() as gradebook:
        gradebook.find_grade("why", LAB, LAB, "all-right").extra_credit = 1
        gradebook.db.commit()
    with pytest.raises(Conflict):
        ta.undo(act)
    assert ta.look()["all-right"]["extraCredit"] == 1
    assert ta.reach(0, "1", "Fair.") == {"answers": 3, "marks": 2, "unmarked": 0, "fixed": 1}
    ta.edit(0, "1", "Fair.")
    assert manual_marks(course) == {"raises": 0.5, "constant": 1, "all-right": 1}
    assert comments(course)["constant"] == "Good, but for the spelling."
    assert read_standings(course, LAB)["all-right"].score == 5 + 1 + 1
    assert ta.history("raises") == [
        "first edited the rubric: “Good.” → “Fair.”",
        "Formgrader changed it: 2 → 0.5",
        "first marked: no mark → 2; no comment → “Good.”",
    ]
    means = [(each["marker"], each["count"], each["mean"]) for each in ta.progress()["markers"]]
    assert sorted(means) == [("Formgrader", 1, 0.5), ("first", 2, 1)]


def test_an_undo_never_erases_an_equal_mark_of_another_ta(course):
    ta, other = Marker(course), Marker(course, "second")
    act = ta.give("raises", "1")
    with pytest.raises(Conflict, match="the mark 1 from first"):
        other.give("raises", "1")
    ta.states = dict(other.states)
    ta.give("raises", "1", act=act)  # Sent again, since its reply was lost.
    assert len(ta.history("raises")) == 1
    other.look()
    other.give("raises", "1")
    with pytest.raises(Conflict, match="from second"):
        ta.undo(act)
    assert manual_marks(course) == {"raises": 1}


def test_of_two_tas_who_save_at_once_one_is_told(course):
    both_ready = threading.Barrier(2)

    def mark_all(points):
        ta = Marker(course)
        both_ready.wait(30)
        try:
            ta.give(" ".join(WAITING), str(points))
        except Conflict:
            return None
        return points

    with ThreadPoolExecutor(2) as pool:
        [winner] = filter(None, pool.map(mark_all, [1, 2]))
    assert manual_marks(course) == dict.fromkeys(WAITING, winner)


def test_claims_are_apart_until_they_are_given_up_or_run_out(course, monkeypatch):
    ta, other = Marker(course), Marker(course, "second")
    own = ta.claim()["own"]
    theirs = other.claim(5)
    assert len(theirs["own"]) == 3 and theirs["taken"] == dict.fromkeys(own, "first")
    assert ta.claim(keep=[*own, *theirs["own"]])["own"] == own
    other.service.release("second")
    monkeypatch.setattr(claims, "LEASE", timedelta(seconds=-1))
    assert len(ta.claim(5)["own"]) == len(other.claim(5)["own"]) == 5


def test_the_claims_of_a_page_that_crashed_keep_nothing_from_their_ta(course):
    ta = Marker(course)
    before = ta.claim()["own"]
    again = ta.service.claim(ta.asked, claims.ClaimRequest("reopened", ta.name, more=5))
    assert set(again["own"][3:]) == set(before) and not again["taken"]


def test_items_on_the_letters_of_version_0_2_move_to_digits(course, monkeypatch):
    with monkeypatch.context() as old:
        old.setattr(rubric, "KEYS", "qwertyasdzxv")
        Marker(course).edit(None, "-1", "Vague.")
    assert [item["key"] for item in Marker(course).items] == ["1", "2"]


def test_a_line_comment_stands_at_the_line_that_it_quotes_or_else_below():
    code = {4: "x = 1\r\ny = `2`\n", 2: "x = 1\nz = 3\nz = 3"}
    lines = LineComments()
    rest = lines.take_from(
        "Fine.\nLine 1 (`x = 1`): Own,\nin two lines.\nLine 9 (`y = '2'`): Moved.\n\nGeneral.\n\n"
        "Line 3 (`z = 3`): Above.\n\nLine 1 (`z = 3`): Unclear.\n\nLine 2: Typed.\n\nLine 3: None.",
        code,
        own=4,
    )
    assert lines.at == {
        (4, 1): ["Own,\nin two lines."],
        (4, 2): ["Moved.", "Typed."],
        (2, 3): ["Above."],
    }
    assert " ".join(rest.split()) == "Fine. General. Line 1 (`z = 3`): Unclear. Line 3: None."


def test_differences_are_text_and_a_line_break_is_one():
    shown = differences("a = 1\nif a<b: pass", "a = 1 \nif a<i>b: pass", is_code=True)
    assert shown == "a = 1 \n<del>if a&lt;b: pass\n</del><ins>if a&lt;i&gt;b: pass\n</ins>"
    assert not differences("Two  words.", "Two\nwords.", is_code=False)
    assert prose("a<br>b<BR />c `<br>`") == "<p>a<br>b<br>c <code>&lt;br&gt;</code></p>\n"


def test_each_test_below_one_answer_has_its_own_reason(course):
    with source_cells(course) as cells:
        rest = {name: cells.pop(name) for name in ("why-task", "why")}
        cells |= {name: courses.cell(name, "assert total < 0", points=1) for name in ("b", "c")}
        cells |= rest
    holdout(course, "release", LAB)
    courses.autograde(course, student="raises")
    first, second = (Marker(course, question=name) for name in "bc")
    with pytest.raises(HoldoutError, match="Give a reason"):
        first.give("raises", "1")
    first.give("raises", "0.5", note="Reason one.")
    second.give("raises", "0.5", note="Reason\n\ntwo.")
    page = feedback(course, "raises")
    assert "Reason one." in words(page.select_one("#lost-b")) and "two" not in words(
        page.select_one("#lost-b")
    )
    assert "Reason two." in words(page.select_one("#lost-c"))
    assert "Reason" not in words(page.select_one("#cell-6")) + words(page.select_one("#cell-7"))

    Marker(course, question="b").give("raises", "")
    assert comments(course, "total") == {"raises": "On the test c: Reason\n\ntwo."}
    assert "Reason one" not in words(feedback(course, "raises"))


def test_a_mark_stays_with_the_answer_that_it_was_given_for(course):
    ta = Marker(course)
    ta.give("raises", items=[0], note="For the old one.")
    ta.give("constant", items=[0])
    resubmit(course, "raises", why="A better idea.")
    with pytest.raises(Conflict, match="Read it again"):
        ta.give("raises", "1")
    ta.look()
    ta.edit(0, "1", "Fair.")
    ta.give("raises", note="Looking.", action="commented")
    assert ta.states["raises"]["changed"] and not read_standings(course, LAB)["raises"].final
    assert all(text in ta.sheet("raises")["html"] for text in ("No idea.", "A better idea."))

    confirmation = ta.give("raises", action="confirmed")
    assert read_standings(course, LAB)["raises"].final
    courses.autograde(course, student="raises", force=True)
    ta.undo(confirmation)
    assert "No idea." in ta.sheet("raises")["html"]
    assert not read_standings(course, LAB)["raises"].final


def test_the_rubric_follows_the_scheme_until_it_is_used_and_outlives_a_release(course):
    def release(scheme, points):
        with source_cells(course) as cells:
            cells["why"].source = courses.solution(f"To see.\n\n**Mark scheme.** {scheme}")
            cells["why"].metadata.nbgrader.points = points
        holdout(course, "release", LAB)

    release("1 for one. 1 for two.", 2)
    ta = Marker(course)
    ta.give("raises", items=[1])
    release("4 for all.", 4)
    courses.autograde(course, student="raises")
    with pytest.raises(Conflict, match="out of 4"):
        ta.give("constant", "2")
    ta.look()
    ta.give("constant", "4")
    later = Marker(course)
    assert [item["criterion"] for item in later.items] == ["One", "Two"]
    later.edit(1, "3", "Good.")
    assert manual_marks(course) == {"raises": 3, "constant": 4}
    assert len(later.history("raises")) == 2


def test_a_repair_waits_until_it_is_confirmed_and_again_for_new_work(course):
    def hand_in(text):
        notebook = courses.answered(course, courses.ANSWERS | {"why": "YOUR ANSWER HERE"})
        notebook.cells.append(new_markdown_cell(text))
        courses.submit(course, "untouched", notebook)
        courses.autograde(course, student="untouched")

    hand_in("My answer is in a new cell.")
    ta = Marker(course)
    assert ta.states["untouched"]["doubted"]
    assert "Doubt to confirm" in ta.sheet("untouched")["html"]
    act = ta.give("untouched", action="confirmed")
    assert not ta.states["untouched"]["doubted"]
    ta.undo(act)
    assert ta.states["untouched"]["doubted"]
    ta.give("untouched", "2")
    assert ta.progress()["left"] == len(WAITING)
    hand_in("Another answer in a new cell.")
    assert ta.progress()["left"] == len(WAITING) + 1 and ta.look()["untouched"]["doubted"]


def test_a_late_penalty_follows_a_mark_and_an_edit_at_once(course):
    policy = "c.Deadlines.update(timezone='UTC', due={'lab': '2020-03-03'}, percent_per_day=10)"
    course = configure(course, policy)
    (course.folder("submitted", LAB, "all-right") / "timestamp.txt").write_text("2020-03-04 10:00")
    courses.autograde(course, student="all-right")

    def score_in_formgrader():
        with course.gradebook() as gradebook:
            notebook = gradebook.find_submission_notebook(LAB, LAB, "all-right")
            return notebook.score - notebook.late_submission_penalty

    ta = Marker(course)
    ta.give("all-right", items=[0])
    assert score_in_formgrader() == pytest.approx(7 * 0.9)
    ta.edit(0, "1", "Fair.")
    assert score_in_formgrader() == pytest.approx(6 * 0.9)


def test_an_excluded_student_is_nowhere(course):
    Marker(course).give("raises constant", items=[0])
    ta = Marker(configure(course, "c.CourseDirectory.student_id_exclude = 'raises,markup'"))
    assert not {"raises", "markup"} & ta.states.keys()
    assert ta.reach(0, "1", "Fair.")["answers"] == ta.progress()["markers"][0]["count"] == 1
    assert len(ta.claim(5)["own"]) == ta.progress()["left"] == 2
    assert not ta.service.search(ta.asked, "", "raises")["found"]


def test_a_group_is_marked_once_and_an_excused_student_not_at_all(course):
    reloader = Reloader(course)
    reloader.service(LAB)
    Marker(course).give("constant earlier-cell", "1")
    pair = dict.fromkeys(["constant", "earlier-cell"], Enrolment(group="Pair"))
    write_enrolments(course, LAB, Enrolments({**pair, "raises": Enrolment(excused=True)}))
    ta = Marker(course)
    [author] = pair.keys() & ta.states.keys()
    assert "raises" not in ta.states and ta.progress()["left"] == 2
    holdout(course, "excuse", LAB, "markup")
    ta = Marker(course)
    assert "markup" not in reloader.service(LAB).students()
    for member in pair:
        assert list(ta.service.search(ta.asked, "", member)["found"]) == [ta.states[author]["id"]]
    assert reloader.service(LAB).overview("first") == ta.service.overview("first")


@pytest.mark.parametrize("seed", range(3))
def test_any_marking_keeps_totals_right_and_can_be_undone_to_the_start(course, seed):
    chance, ta = random.Random(seed), Marker(course)
    steps = []
    for number in range(30):
        before = manual_marks(course), comments(course)
        places, who = range(len(ta.items)), " ".join(chance.sample(WAITING, chance.randint(1, 2)))
        points, kind = chance.choice(["0", "0.5", "1", "-0.5", "-2"]), chance.random()
        if kind < 0.2 or not places:
            act = ta.edit(None, points, f"Item {number}.")
        elif kind < 0.45:
            act = ta.edit(chance.choice(places), chance.choice([points, points, None]), f"{number}")
        elif kind < 0.55:
            act = ta.give(who, chance.choice(["", "1", "2"]), note=f"Note {number}.")
        else:
            act = ta.give(who, items=chance.sample(places, chance.randint(1, len(places))))
        steps.append((act, before))
        written = comments(course)
        for student, state in ta.states.items():
            items = [item for item in ta.items if item["id"] in state["items"]]
            gained = sum(item["points"] for item in items if not item["deducts"])
            lost = [item["points"] for item in items if item["deducts"]]
            if items:
                start = gained or (2 if lost else 0)
                assert state["mark"] == min(2, max(0, start - sum(lost)))
            assert all(item["comment"] in written.get(student, "") for item in items)
    for act, before in reversed(steps):
        ta.undo(act)
        assert (manual_marks(course), comments(course)) == before

"""`holdout review` in a real browser."""

import base64
import contextlib
import io
import random
import shutil
import sqlite3
import time
from urllib.parse import urlsplit

import courses
import pytest
from active import MARKUP
from courses import LAB
from matplotlib.image import imsave
from nbformat.v4 import new_markdown_cell
from pages.gradebooks import add_copies, comments, manual_marks
from pages.marking_page import click, enter, go_to, press, shown, sit_down, slow_down
from pages.reading import feedback, fits, page_path, words
from playwright.sync_api import expect
from processes import serving, until
from rounds import holdout, invoke, mark, source_cells

JUPYTER = ["jupyter-server", "--ip=127.0.0.1", "--port=0", "--allow-root"]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def served(graded, tmp_path_factory):
    """Ten written answers that await marking: three of them identical."""
    start = courses.copy_course(graded, tmp_path_factory.mktemp("served") / "start")
    add_copies(start, "all-right", {f"copy-{n}": f"Answer number {n}." for n in range(5)})
    token = urlsplit(invoke(start, "staff", "add", "first").stdout.strip()).query
    course = courses.copy_course(start, start.root.with_name("course"))
    with serving(course, "holdout", "review", LAB, "--no-browser", "--port", 0) as url:
        yield start, course, f"{url.partition('?')[0]}?{token}"


@pytest.fixture
def live(served):
    """The served course, as it was at the start."""
    start, course, _ = served
    with course.lock():
        for step in ("source", "release", "submitted", "autograded"):
            shutil.rmtree(course.root / step)
            shutil.copytree(start.root / step, course.root / step)
        with (
            contextlib.closing(sqlite3.connect(start.root / "gradebook.db")) as saved,
            contextlib.closing(sqlite3.connect(course.root / "gradebook.db")) as present,
        ):
            saved.backup(present)
    return course


@pytest.fixture
def url(served, live):
    return served[2]


def test_ten_answers_are_marked_behind_jupyters_proxy_and_show_in_formgrader(live, url, tab):
    with serving(live, *JUPYTER) as address:
        base, _, jupyters_token = address.partition("?")
        proxied = f"{base}proxy/{urlsplit(url).port}/"
        assert tab.goto(f"{proxied}?{jupyters_token}").status == 403
        tab.goto(f"{base}formgrader/api/status?{jupyters_token}")  # Logs in.
        tab.goto(f"{proxied}?{urlsplit(url).query}")
        press(tab)
        assert "To see new rows." in tab.inner_text("#guide")
        assert "total = " in tab.inner_text("#answer .nearby >> nth=0")
        assert not any(name in tab.content() for name in ("all-right", "copy-", "constant"))
        assert tab.url.startswith(f"{proxied}mark?lab=lab#") and fits(tab)
        tab.reload()
        press(tab)
        click(tab, "#names")
        given = {}
        for number in range(10):
            given[shown(tab)] = number % 3
            enter(tab, number % 3)
        assert "Everything is marked" in tab.inner_text("#end")
        assert manual_marks(live) == given and len(given) == 10

        page = feedback(live, "copy-0")
        assert words(page.select_one("#score")) == f"{5 + given['copy-0']} of 7 points"
        with live.gradebook() as gradebook:
            submission = gradebook.find_submission_notebook(LAB, LAB, "copy-0").id
        formgrader = tab.context.browser.new_page()
        formgrader.route(lambda url: not url.startswith(base), lambda route: route.abort())
        formgrader.goto(f"{base}formgrader?{jupyters_token}")
        formgrader.goto(f"{base}formgrader/submissions/{submission}/")
        expect(formgrader.locator("input#why")).to_have_value(str(given["copy-0"]))


def test_items_are_added_given_edited_found_and_corrected(live, url, tab):
    click(sit_down(tab, url), "#add-item")
    tab.fill("#item-points", "-0.5")
    tab.fill("#item-comment", f"No $x^2$ in {MARKUP}")
    press(tab, "Control+Enter")
    assert tab.locator("#rubric msup").count() == 1 and MARKUP in tab.inner_text("#rubric")
    given = {}
    for keys, points in [("1", 2), ("2", 1.5), ("21", 1.5), ("2", 1.5)]:
        given[shown(tab)] = points
        press(tab, *(f"Alt+{key}" for key in keys))
        assert tab.inner_text("#draft-mark") == str(points)
        enter(tab)
    assert manual_marks(live) == given and len(given) == 4

    tab.click("#rubric .edit >> nth=1")
    tab.fill("#item-points", "-1")
    press(tab, "Enter")
    assert "reaches 3 answers, and 3 marks" in tab.inner_text("#item-notice")
    assert manual_marks(live) == given
    press(tab, "Enter")
    assert sorted(manual_marks(live).values()) == [1, 1, 1, 2]
    press(tab, "Control+z")
    assert manual_marks(live) == given and "for 3 answers" in tab.inner_text("#status")

    press(tab, "Control+/")
    rows = tab.locator("#found button")
    for menu, index, count in [("marker", 1, 4), ("item", 1, 2), ("item", 2, 3), ("mark", 2, 3)]:
        tab.select_option(f"#by-{menu}", index=index)
        press(tab)
        assert rows.count() == count
    for _ in range(3):
        assert given[shown(tab)] == 1.5
        given[shown(tab)] = 0
        enter(tab, 0)
    assert manual_marks(live) == given and rows.count() == 3
    assert "End of the list" in tab.inner_text("#end")
    press(tab, "ArrowLeft")
    assert "first marked: 1.5 → 0" in tab.inner_text(".history li >> nth=0")
    press(tab, "Escape", "Control+/")
    tab.keyboard.type("UNSEEN truth")
    press(tab)
    assert rows.count() == 3


def test_a_mark_that_came_first_is_not_overwritten_and_the_draft_is_kept(live, url, tab):
    student = shown(sit_down(tab, url))
    mark(live, student, 1)
    enter(tab, "2 Mine.")
    assert "the mark 1 from Formgrader" in tab.inner_text("#unsaved")
    press(tab, "Control+z")
    click(tab, "text=Show it")
    assert manual_marks(live) == {student: 1} and not comments(live)
    assert shown(tab) == student and tab.input_value("#comment") == "Mine."
    enter(tab)
    assert manual_marks(live) == {student: 2} and comments(live) == {student: "Mine."}


def test_an_answer_that_changed_is_replaced_only_at_the_tas_key(live, url, tab):
    enter(sit_down(tab, url), 0)
    second = shown(tab)
    press(tab, "ArrowLeft")
    first = shown(tab)
    mark(live, second, 2)
    enter(tab, 1)
    assert shown(tab) == second and tab.is_visible("#outdated")
    enter(tab, 0)
    assert manual_marks(live) == {first: 1, second: 2} and "Marked: 2" in tab.inner_text("#state")


MARKS = {"1.5": 1.5, "1,5": 1.5, ".5": 0.5, "0": 0, "1": 1, "2": 2, "0.25": 0.25}
COMMENTS = ["correct", "fine, 2 of 3", "Just 1 slip", "a [b] / +c", "unclear", "quite wrong", ""]


@pytest.mark.parametrize("seed", range(2))
def test_what_is_typed_at_any_speed_lands_whole_on_the_answer_that_was_shown(live, url, tab, seed):
    chance, marks, remarks = random.Random(seed), {}, {}
    slow_down(sit_down(tab, url), 250 * seed)
    tab.evaluate("""addEventListener("keydown", ({key}) => {
        if (key === "Enter") window.atEnter = heading.hidden ? null : who.textContent;
    }, true)""")
    while len(marks) < 10:
        typed, comment = chance.choice(list(MARKS)), chance.choice(COMMENTS)
        orders = [f"{typed} {comment}", f"{typed}{comment}", f"{comment}\t{typed}"]
        pauses = chance.choice([[0], [0, 0, 0, 0, 40, 350], [0, 10, 30]])
        for key in chance.choice(orders) if comment else typed:
            tab.keyboard.press("Tab") if key == "\t" else tab.keyboard.type(key)
            time.sleep(chance.choice(pauses) / 1000)
        tab.keyboard.press("Enter")
        if who := tab.evaluate("atEnter"):  # Otherwise it was typed before an answer came.
            student = who.split(" · ")[0]
            assert student not in marks
            marks[student], remarks[student] = MARKS[typed], comment
    press(tab)
    assert "End of the question" in tab.inner_text("#end")
    enter(tab, "1 too many")
    assert manual_marks(live) == marks and not manual_marks(live, "double-test")
    assert comments(live) == {student: text for student, text in remarks.items() if text}


def test_an_answer_that_arrives_in_the_middle_of_a_mark_gets_all_of_it(live, url, tab):
    student, held = shown(sit_down(tab, url)), []
    enter(tab, 2)
    tab.route("**/answers/*", lambda route: held.append(route))
    tab.keyboard.press("ArrowLeft")
    tab.keyboard.type("0\n1")
    assert "no answer was on the screen" in tab.inner_text("#problem")
    until(lambda: tab.evaluate("true") and held)
    tab.unroute("**/answers/*")  # Those that were held go on.
    enter(tab, ".5")
    assert manual_marks(live) == {student: 1.5}


def test_nothing_but_enter_saves_and_a_double_click_marks_one_student(live, url, tab):
    first = shown(sit_down(tab, url))
    tab.keyboard.type("qwerty f u j 1")
    tab.dblclick("#marks button >> nth=1")
    press(tab, "ArrowRight")
    assert shown(tab) != first and "your draft on answer" in tab.inner_text("#unsaved")
    assert not manual_marks(live) and not comments(live)
    press(tab, "ArrowLeft")
    tab.dblclick("#save")
    press(tab)
    assert manual_marks(live) == {first: 1} and comments(live) == {first: "qwerty f u j 1"}
    second = shown(tab)
    for typed in ("7", "1/2", "1.5.5", ""):
        enter(tab, typed)
        assert shown(tab) == second and tab.is_visible("#problem")
    press(tab, "Control+z", "Control+z")
    assert shown(tab) == first and not manual_marks(live)
    assert "from 1 back to no mark" in tab.inner_text("#status")


def test_identical_answers_are_marked_together_and_the_end_says_what_is_left(live, url, tab):
    go_to(sit_down(tab, url), "constant")
    assert "2 other identical answers" in tab.inner_text("#group")
    press(tab, "Control+g")
    enter(tab, "0.5")
    assert manual_marks(live) == dict.fromkeys(["all-right", "constant", "earlier-cell"], 0.5)
    passed = shown(tab)
    tab.click("#staff-toggle")
    tab.keyboard.type("For us alone.")
    press(tab, "Escape")
    enter(tab, "No mark yet.")
    assert comments(live) == {passed: "No mark yet."} and "no mark yet" in tab.inner_text("#status")
    for _ in range(6):
        enter(tab, 1)
    assert "1 answer left" in tab.inner_text("#end")
    enter(tab)
    assert shown(tab) == passed and tab.input_value("#comment") == "No mark yet."
    assert "Note for staff. For us alone." in tab.inner_text("#answer")


def test_a_save_whose_reply_is_lost_is_made_once(live, url, tab):
    go_to(sit_down(tab, url), "markup")
    tab.fill("#comment", MARKUP)
    tab.route("**/marks", lambda route: (route.fetch(), route.abort()), times=1)
    tab.keyboard.press("Tab")
    enter(tab, 1)
    assert manual_marks(live) == {"markup": 1} and comments(live) == {"markup": MARKUP}
    assert "Not saved" not in tab.inner_text("#controls") and tab.title() == "Marking lab"
    stopped_at = shown(tab)
    tab.goto("about:blank")
    assert shown(sit_down(tab, url)) == stopped_at


def test_an_override_needs_a_reason_which_goes_with_it(live, url, tab):
    press(sit_down(tab, url), "Alt+ArrowDown")
    go_to(tab, "raises")
    enter(tab, 1)
    assert "Type a reason" in tab.inner_text("#problem")
    enter(tab, "Only a slip.")
    assert manual_marks(live, "double-test") == {"raises": 1}
    go_to(tab, "raises")
    tab.reload()
    with tab.expect_popup() as opened:
        tab.click("#feedback")
    assert "Only a slip." in opened.value.inner_text("#lost-double-test")
    assert "raises" not in opened.value.inner_text("header")
    press(tab, "Delete", "Enter")
    assert not manual_marks(live, "double-test") and not comments(live, "double")


def test_a_resubmission_and_a_repair_are_queued_and_confirmed_with_one_key(live, url, tab):
    for student in live.students("autograded", LAB):
        mark(live, student, 1)
    go_to(sit_down(tab, url), "raises")
    courses.submit(live, "raises", courses.answered(live, courses.ANSWERS | {"why": "New idea."}))
    tab.reload()
    expect(tab.locator("#stale")).to_contain_text("the work changed after it was graded")
    notebook = courses.answered(live, {})
    notebook.cells.append(new_markdown_cell("In a cell of my own."))
    courses.submit(live, "moved", notebook)
    for student in ("raises", "moved"):
        courses.autograde(live, student=student)

    tab.goto("about:blank")
    sit_down(tab, url)
    for _ in range(2):
        if shown(tab) == "raises":
            assert all(text in tab.inner_text(".former") for text in ("No idea.", "MARKED 1"))
            assert "New idea." in tab.inner_text(".written")
            assert tab.inner_text(".differences ins") == "New "
            assert tab.locator(".differences del").all_inner_texts() == [
                "No ",
                "But see the plot. ",
            ]
            press(tab, "Enter")
        else:
            assert "Doubt to confirm" in tab.inner_text(".repair")
            enter(tab, 2)
    assert "Everything is marked" in tab.inner_text("#end")
    assert words(feedback(live, "raises").select_one("#score")) == "6 of 7 points"


def test_a_reweighted_question_and_its_six_items_fit_a_small_laptop(live, url, tab):
    tab.set_viewport_size({"width": 1366, "height": 650})  # What the browser leaves of 768.
    student = shown(sit_down(tab, url))
    with source_cells(live) as cells:
        scheme = "1 for a fair point, made in a sentence that needs two lines of the rubric. " * 6
        text = f"{'A long model answer. ' * 80}\n\n**Mark scheme.** {scheme} Be kind."
        cells["why"].source = courses.solution(text)
        cells["why"].metadata.nbgrader.points = 6
    holdout(live, "release", LAB)
    enter(tab, 2)
    assert not manual_marks(live) and "now marked out of 6" in tab.inner_text("#unsaved")
    click(tab, "text=Show it")
    enter(tab, 6)
    assert manual_marks(live) == {student: 6}
    expect(tab.locator("#stale")).to_contain_text("the lab changed")
    for part in ("#guide details", "#scheme", "#rubric li >> nth=5", "#keys", "#comment", "#undo"):
        expect(tab.locator(part)).to_be_in_viewport(ratio=1)
    assert tab.inner_text("#scheme .prose") == "Be kind"


def test_a_comment_on_a_line_is_shown_at_that_line(live, url, tab):
    press(sit_down(tab, url), "Alt+ArrowDown")
    go_to(tab, "raises")
    for line, text in [(2, "A needless copy."), (3, "Why *zero*?")]:
        tab.click(f".written .line[data-line='{line}']", position={"x": 10, "y": 5})
        tab.keyboard.type(text)
    enter(tab)
    assert not manual_marks(live, "double-test")
    go_to(tab, "raises")
    assert tab.inner_text(".written [data-line='3'] + .at-line").strip() == "Why zero?"

    def pinned():
        notes = feedback(live, "raises").select(".answer .at-line")
        return {words(each.find_previous(class_="line")): words(each) for each in notes}

    assert pinned() == {"y = x": "A needless copy.", "return y / 0": "Why zero?"}
    again = {"double": "\ndef double(x):\n    z = 1\n    return y / 0"}
    courses.submit(live, "raises", courses.answered(live, courses.ANSWERS | again))
    courses.autograde(live, student="raises")
    page = feedback(live, "raises")
    assert pinned() == {"return y / 0": "Why zero?"} and page.select("[data-line='4'] + .at-line")
    assert "Line 2 (y = x): A needless copy." in words(page.select_one(".answer > .notice"))


def test_a_mark_is_changed_with_a_reason_on_the_page_of_the_whole_work(live, url, tab):
    go_to(sit_down(tab, url), "raises")
    enter(tab, "0 Too short.")
    go_to(tab, "raises")
    tab.goto(tab.locator("#whole-work").evaluate("link => link.href"))
    assert tab.inner_text("#score") == "3 of 7" and fits(tab)
    test, _, written = tab.locator(".question").all()
    test.locator("[name=note]").fill("Only a slip.")
    mark(live, "raises", 0.5)
    written.locator("[name=note]").fill("It is honest.")
    for typed, outcome in [("1", "0.5 from Formgrader"), ("3", "from 0 to 2"), ("1,5", "Saved.")]:
        written.locator("[name=plain]").fill(typed)
        written.locator("button").click()
        expect(written.locator("[role=status]")).to_contain_text(outcome)
    test.locator("[name=plain]").fill("1")
    tab.keyboard.press("Enter")
    expect(tab.locator("#score")).to_have_text("5.5 of 7")
    assert "first regraded: 0.5 → 1.5" in written.inner_text()
    assert comments(live) == {"raises": "Too short.\n\nIt is honest."}
    assert "Only a slip." in words(feedback(live, "raises").select_one("#lost-double-test"))


def test_pasted_pictures_and_those_beside_the_notebook_are_shown(live, url, tab):
    imsave(picture := io.BytesIO(), [[n**3 % 251 for n in range(m, m + 400)] for m in range(400)])
    padded = picture.getvalue() + bytes(30_000)
    pasted = f"data:image/png;base64,{base64.b64encode(padded).decode()}"
    answer = f"**See** ![a]({pasted}) <img src='{pasted}' width=50> ![b](My%20Plot.PNG)"
    path = courses.submit(live, "raises", courses.answered(live, {"why": answer}))
    path.with_name("My Plot.PNG").write_bytes(padded)
    courses.autograde(live, student="raises")
    widths = "pictures => pictures.map(each => each.naturalWidth)"
    go_to(sit_down(tab, url), "raises")
    assert tab.locator(".written img").evaluate_all(widths) == [400] * 3
    feedback(live, "raises")
    tab.goto(page_path(live, "raises").as_uri())
    assert tab.locator(".answer img").evaluate_all(widths) == [400] * 3
    assert "base64" not in tab.inner_text("main")


def test_a_ta_writes_what_a_missing_item_tells_the_student(live, url, tab):
    student = shown(sit_down(tab, url))
    press(tab, "0")
    enter(tab)
    tab.click("#rubric .edit")
    tab.fill("#item-missing", "Say which rows.")
    press(tab, "Control+Enter")
    assert "and 0 marks will change" in tab.inner_text("#item-notice")
    press(tab, "Enter")
    assert comments(live)[student] == "Say which rows."
    tab.click("#rubric .edit")
    assert tab.input_value("#item-missing") == "Say which rows."

"""`holdout review` in a real browser."""

import asyncio
import base64
import contextlib
import io
import shutil
import socket
import sqlite3
from urllib.parse import urlsplit

import courses
import psutil
import pytest
import requests
from active import MARKUP
from courses import LAB
from matplotlib.image import imsave
from nbformat.v4 import new_markdown_cell
from pages.gradebooks import add_copies, comments, manual_marks
from pages.reading import feedback, fits, page_path, words
from playwright.sync_api import expect
from processes import serving
from rounds import holdout, mark, source_cells

from holdout.errors import HoldoutError
from holdout.review.server import serve

JUPYTER = ["jupyter-server", "--ip=127.0.0.1", "--port=0", "--allow-root"]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def served(graded, tmp_path_factory):
    """Ten written answers that await marking: three of them identical."""
    start = courses.copy_course(graded, tmp_path_factory.mktemp("served") / "start")
    add_copies(start, "all-right", {f"copy-{n}": f"Answer number {n}." for n in range(5)})
    course = courses.copy_course(start, start.root.with_name("course"))
    with serving(course, "holdout", "review", LAB, "--no-browser", "--marker", "first") as url:
        yield start, course, url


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


def press(tab, *keys):
    for key in keys:
        tab.wait_for_selector("#paper[aria-busy=false]")
        tab.keyboard.press(key)
    tab.wait_for_selector("#paper[aria-busy=false]")


def sit_down(tab, url, name=None):
    tab.goto(url)
    press(tab)
    tab.check("#names")
    if name:
        tab.fill("#marker", name)
        press(tab, "Enter")
    press(tab)
    return tab


def go_to(tab, student):
    press(tab, "/")
    tab.fill("#student", student)
    press(tab, "Enter", "Escape")
    assert shown(tab) == student


def shown(tab):
    return tab.inner_text("#who").split(" · ")[0]


def slow_down(tab):
    link = {"offline": False, "latency": 300, "downloadThroughput": -1, "uploadThroughput": -1}
    devtools = tab.context.new_cdp_session(tab)
    devtools.send("Network.enable")
    devtools.send("Network.emulateNetworkConditions", link)


def test_a_taken_port_and_an_ungraded_lab_are_explained(tmp_path):
    course = courses.make_course(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for port, cause in [(taken.getsockname()[1], "cannot be used"), (0, "nothing to mark")]:
            with pytest.raises(HoldoutError, match=cause):
                asyncio.run(serve(course, LAB, port, browser=False, marker="first"))


def test_only_this_machines_page_with_the_token_is_served(url):
    base = url.partition("?")[0]
    with requests.Session() as session:
        session.trust_env = False
        for path in ("questions", "script/main.js", "?token=wrong"):
            assert session.get(base + path).status_code == 403
        assert session.get(url).status_code == session.get(base + "questions").status_code == 200
        for headers in (
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Host": "course.example"},
            {"Sec-Fetch-Site": "same-site"},
            {"Host": "hub.example", "X-Forwarded-Context": "/", "Origin": "https://far.example"},
        ):
            assert session.get(url, headers=headers).status_code == 403
            assert session.post(base + "leave", headers=headers).status_code == 403
        hub = {"Host": "hub.example", "X-Forwarded-Context": "/", "Origin": "https://hub.example"}
        assert session.get(url, headers=hub).status_code == 200
        question = session.get(base + "questions").json()["questions"][0]["id"]
        for body in ("[", "[]", '{"act": 1}'):
            assert session.post(f"{base}questions/{question}/marks", data=body).status_code == 400
    port = urlsplit(url).port
    listening = [c.laddr for c in psutil.net_connections() if c.status == "LISTEN"]
    assert [address.ip for address in listening if address.port == port] == ["127.0.0.1"]


def test_ten_answers_take_ten_keys_behind_jupyters_proxy_and_show_in_formgrader(live, url, tab):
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
        assert tab.url.startswith(f"{proxied}#") and fits(tab)
        tab.reload()
        press(tab, "n")
        given = {}
        for number in range(10):
            given[shown(tab)] = number % 3
            press(tab, str(number % 3))
        assert "Everything is marked" in tab.inner_text("#status")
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
    press(sit_down(tab, url), "+")
    tab.fill("#item-points", "-0.5")
    tab.fill("#item-comment", f"No $x^2$ in {MARKUP}")
    press(tab, "Control+Enter")
    assert tab.locator("#rubric msup").count() == 1 and MARKUP in tab.inner_text("#rubric")
    given = {}
    for keys, points in [("q", 2), ("w Enter", 1.5), ("w q", 1.5), ("w Enter", 1.5)]:
        given[shown(tab)] = points
        press(tab, *keys.split())
    assert manual_marks(live) == given and len(given) == 4

    tab.click("#rubric .edit >> nth=1")
    tab.fill("#item-points", "-1")
    press(tab, "Enter")
    assert "on 3 answers, and 3 marks" in tab.inner_text("#item-notice")
    assert manual_marks(live) == given
    press(tab, "Enter")
    assert sorted(manual_marks(live).values()) == [1, 1, 1, 2]
    press(tab, "u")
    assert manual_marks(live) == given and "for 3 answers" in tab.inner_text("#status")

    press(tab, "/")
    rows = tab.locator("#found button")
    for menu, index, count in [("marker", 1, 4), ("item", 1, 2), ("item", 2, 3), ("mark", 2, 3)]:
        tab.select_option(f"#by-{menu}", index=index)
        press(tab)
        assert rows.count() == count
    for _ in range(3):
        assert given[shown(tab)] == 1.5
        given[shown(tab)] = 0
        press(tab, "0")
    assert manual_marks(live) == given and rows.count() == 3
    assert "first marked: 1.5 → 0" in tab.inner_text("#events li >> nth=0")
    press(tab, "Escape", "/")
    tab.keyboard.type("UNSEEN truth")
    press(tab)
    assert rows.count() == 3


def test_two_tas_get_different_answers_and_see_each_others_mean(live, url, tab):
    tabs = {2: sit_down(tab, url), 0: sit_down(tab.context.new_page(), url, "hard")}
    given = {}
    for _ in range(5):
        for points, each in tabs.items():
            if shown(each) not in given:
                given[shown(each)] = points
                press(each, str(points))
            assert "Not saved" not in each.inner_text("#controls")
    assert manual_marks(live) == given and len(given) >= 8
    tab.click("#show-team")
    press(tab)
    assert "2.00" in tab.inner_text("#team tbody") and "−2.00" in tab.inner_text("#team tfoot")


def test_a_second_equal_mark_is_refused_so_its_undo_erases_nothing(live, url, tab):
    other = sit_down(tab.context.new_page(), sit_down(tab, url).url, "second")
    student = shown(tab)
    assert shown(other) == student and "first is about to mark" in other.inner_text("#taken")
    press(tab, "1")
    other.fill("#comment", "Mine.")
    press(other, "Escape", "1", "u")
    assert "the mark 1 from first" in other.inner_text("#failures")
    other.get_by_role("button", name="Show it").click()
    press(other)
    assert other.input_value("#comment") == "Mine."
    press(other, "j")
    assert manual_marks(live) == {student: 1} and not comments(live)


def test_an_answer_that_was_marked_elsewhere_meanwhile_is_passed_over(live, url, tab):
    press(sit_down(tab, url), "/")
    tab.select_option("#by-state", "To mark")
    press(tab)
    first, second, third = tab.locator("#found span:first-child").all_inner_texts()[:3]
    press(tab, "Escape")
    mark(live, second, 2)
    press(tab, "1")
    assert shown(tab) == third and manual_marks(live) == {first: 1, second: 2}


def test_a_decimal_is_for_the_answer_on_the_screen(live, url, tab):
    go_to(sit_down(tab, url), "constant")
    assert "2 other identical answers" in tab.inner_text("#group")
    press(tab, "g")
    tab.keyboard.type("0.5\n")
    press(tab)
    given = dict.fromkeys(["all-right", "constant", "earlier-cell"], 0.5)
    assert manual_marks(live) == given and shown(tab) not in given

    given[shown(tab)] = 1
    press(tab, "1")
    given[shown(tab)] = 0.5
    tab.wait_for_timeout(400)
    tab.keyboard.type(".5\n")
    press(tab)
    assert manual_marks(live) == given

    given[shown(tab)] = 1  # With no pause, it is not clear whose the decimals are.
    tab.evaluate(
        """for (const key of "1.")
            paper.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}))"""
    )
    tab.keyboard.type("5\n")
    press(tab)
    assert manual_marks(live) == given and "The 1 went to answer" in tab.inner_text("#problem")


def test_words_typed_without_c_become_a_comment_and_change_no_mark(live, url, tab):
    given = {shown(sit_down(tab, url)): 1}
    press(tab, "1")
    student = shown(tab)
    for text in ["unclear, 2 of 3", "full of errors", "Just fine", "quite fun", "more", "put 1"]:
        tab.keyboard.type(text)
        press(tab, "Escape")
        assert (shown(tab), tab.input_value("#comment")) == (student, text)
        tab.fill("#comment", "")
        press(tab, "Escape")
    assert manual_marks(live) == given and not comments(live) and len(tab.context.pages) == 1
    press(tab, "u")
    assert [shown(tab)] == list(given) and "from 1 back to no mark" in tab.inner_text("#status")


@pytest.mark.parametrize(("text", "pause"), [("2 slips", 0), ("fine", 700)])
def test_a_mark_from_what_may_be_a_comments_first_key_is_pointed_out(live, url, tab, text, pause):
    student = shown(sit_down(tab, url))
    tab.keyboard.type(text, delay=pause)
    press(tab)
    assert manual_marks(live) == {student: 2}
    assert "just before this comment" in tab.inner_text("#problem")
    tab.fill("#comment", "")
    press(tab, "Escape", "u")
    assert shown(tab) == student and not manual_marks(live) and not comments(live)


def test_on_a_slow_connection_a_comment_stays_whole_and_is_saved(live, url, tab):
    slow_down(sit_down(tab, url))
    first, text = shown(tab), "A comment of some length, for 1 student."
    tab.keyboard.type(f"1c{text}", delay=20)
    second = shown(tab)
    tab.keyboard.press("Escape")
    tab.keyboard.press("j")
    press(tab)
    assert manual_marks(live) == {first: 1} and comments(live) == {second: text} and first != second

    # Faster than answers can arrive: a key with no answer on the screen does nothing.
    seen = tab.evaluate("""[...Array(8)].map(() => {
        const name = heading.hidden ? null : who.textContent.split(" · ")[0];
        paper.dispatchEvent(new KeyboardEvent("keydown", {key: "2", bubbles: true}));
        return name;
    })""")
    press(tab)
    assert None in seen
    assert manual_marks(live) == {first: 1} | dict.fromkeys(filter(None, seen), 2)


def test_a_refused_or_interrupted_save_is_shown_and_loses_nothing(live, url, tab):
    go_to(sit_down(tab, url), "markup")
    tab.fill("#comment", MARKUP)
    press(tab, "Escape", "7")
    assert "must be a number from 0 to 2" in tab.inner_text("#problem")
    tab.route("**/marks", lambda route: (route.fetch(), route.abort()), times=1)
    tab.keyboard.press("1")
    expect(tab.locator("#problem")).to_contain_text("Not saved yet. The server does not answer.")
    press(tab)
    assert manual_marks(live) == {"markup": 1} and comments(live) == {"markup": MARKUP}
    assert "Not saved" not in tab.inner_text("#controls") and tab.title() == "Marking lab"
    stopped_at = shown(tab)
    tab.goto("about:blank")
    assert shown(sit_down(tab, url)) == stopped_at


def test_an_override_needs_a_reason_which_goes_with_it(live, url, tab):
    press(sit_down(tab, url), "]")
    go_to(tab, "raises")
    press(tab, "1")
    assert "Give a reason" in tab.inner_text("#problem")
    tab.keyboard.type("Only a slip.")
    press(tab, "Escape", "1")
    assert manual_marks(live, "double-test") == {"raises": 1}
    go_to(tab, "raises")
    tab.reload()
    with tab.expect_popup() as opened:
        press(tab, "p")
    assert "Only a slip." in opened.value.inner_text("#lost-double-test")
    assert "raises" not in opened.value.inner_text("header")
    press(tab, "m", "Delete", "Enter")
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
            press(tab, "Enter")
        else:
            assert "Repair to confirm" in tab.inner_text(".repair")
            press(tab, "Enter")
            assert "Repair confirmed" in tab.inner_text(".repair")
            press(tab, "2")
    assert "Everything is marked" in tab.inner_text("#status")
    assert words(feedback(live, "raises").select_one("#score")) == "6 of 7 points"


def test_a_reweighted_question_and_its_long_scheme_show_at_once(live, url, tab):
    tab.set_viewport_size({"width": 1280, "height": 800})
    student = shown(sit_down(tab, url))
    with source_cells(live) as cells:
        text = f"{'A long model answer. ' * 80}\n\n**Mark scheme.** {'1 for a fair point. ' * 20}"
        cells["why"].source = courses.solution(text)
        cells["why"].metadata.nbgrader.points = 4
    holdout(live, "release", LAB)
    press(tab, "f")
    assert manual_marks(live) == {student: 4} and tab.inner_text("#marks").split()[-1] == "4"
    expect(tab.locator("#stale")).to_contain_text("the lab changed")
    tab.reload()
    press(tab)
    for part in ("#scheme p", "#keys", "#comment", "#undo"):
        expect(tab.locator(part)).to_be_in_viewport(ratio=1)
    assert {"F", "[", "]"} <= set(tab.locator("#keys kbd").all_inner_texts())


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

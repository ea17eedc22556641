"""One server for all the staff: who gets in, shares, second looks, and a restart."""

import contextlib
import re
import shutil
import socket
from urllib.parse import urlsplit

import courses
import psutil
import pytest
import requests
from courses import LAB
from pages.gradebooks import add_copies, comments, manual_marks
from pages.marker import Marker
from pages.marking_page import click, enter, go_to, press, shown, sit_down
from pages.reading import feedback
from playwright.sync_api import expect
from processes import free_port, installed, output_of, serving, started, until
from rounds import configure, exported_scores, holdout, invoke, write

from holdout.course import Hold, read_standings
from holdout.course.marking import Staff
from holdout.errors import HoldoutError
from holdout.review.address import remember_address
from holdout.review.routes import ROUTES

REVIEW = ("holdout", "review", "--no-browser", "--marker", "instructor")


def link_for(course, name):
    return invoke(course, "staff", "add", name).stdout.strip()


def owner_of(course, link):
    with contextlib.closing(Staff(course)) as staff:
        return staff.owner_of(link.rpartition("=")[2])


@pytest.fixture
def web():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def test_what_cannot_be_served_safely_is_explained(tmp_path):
    course = courses.make_course(tmp_path)
    pem = write(course, "not.pem", "Not a certificate.")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, cause in [
            (["--port", taken.getsockname()[1]], "cannot be used"),
            ([LAB, "--port", 0], "nothing to mark"),
            (["--host", "0.0.0.0"], "unencrypted"),
            (["--host", ""], "unencrypted"),
            (["--url", "http://marks.example/"], "must be like https"),
            (["--certfile", pem], "in PEM"),
            (["--port", 0, "--marker", " "], "A name has"),
        ]:
            assert cause in holdout(course, "review", "--no-browser", *options, status=1)


def test_a_missing_or_withdrawn_link_gets_nothing_from_any_address(course, web):
    ta = Marker(course)
    parts = {"lab": LAB, "cell": ta.asked.cell.id, "answer": ta.states["raises"]["id"]}
    parts |= {"name": "main.js", "step": "edit"}
    paths = [re.sub(r"\(\?P<(\w+)>.*?\)", lambda m: parts[m[1]], path) for path, _ in ROUTES]
    with serving(course, *REVIEW, "--port", 0) as own:
        link, base = link_for(course, "Leaver"), own.partition("/?")[0]
        assert link.startswith(f"{base}/?token=") and web.get(link).url == f"{base}/home"
        assert link.rpartition("=")[2].encode() not in (course.root / "gradebook.db").read_bytes()
        asked = {"lab": LAB, "student": "raises"}
        assert {web.get(base + path, params=asked).status_code for path in paths} == {200, 405}
        marks = f"{base}/labs/{LAB}/questions/{parts['cell']}/marks"
        for body in ("[", "[]", '{"act": 1}'):
            assert web.post(marks, data=body).status_code == 400
        assert "Leaver’s link" in web.post(marks, json={"marker": "another"}).text
        for headers in (
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Host": "course.example"},
            {"Sec-Fetch-Site": "same-site"},
            {"Host": "hub.example", "X-Forwarded-Context": "/", "Origin": "https://far.example"},
        ):
            assert web.get(link, headers=headers, allow_redirects=False).status_code == 403
        hub = {"Host": "hub.example", "X-Forwarded-Context": "/", "Origin": "https://hub.example"}
        assert web.get(link, headers=hub, allow_redirects=False).status_code == 302

        holdout(course, "staff", "remove", "leaver")
        replies = set()
        for token in ({}, {"token": link.rpartition("=")[2]}, {"token": ""}, {}):
            for path in [*paths, "/no/such/page"]:
                for ask in (web.get, web.post):
                    reply = ask(base + path, params=asked | token)
                    replies.add((reply.status_code, reply.text))
            web.cookies.clear()
        assert replies == {
            (403, "Open your personal link. If it was withdrawn, ask for a new one.")
        }
        listening = [c.laddr for c in psutil.net_connections() if c.status == "LISTEN"]
        assert [each.ip for each in listening if each.port == urlsplit(own).port] == ["127.0.0.1"]


def test_with_a_certificate_it_speaks_tls_and_links_follow_the_address(course, web, tmp_path):
    openssl, pem, port = (
        installed(shutil.which("openssl"), "OpenSSL"),
        tmp_path / "pem",
        free_port(),
    )
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    output_of(
        openssl,
        "req",
        "-x509",
        "-newkey",
        "ed25519",
        "-nodes",
        *subject,
        "-keyout",
        pem,
        "-out",
        f"{pem}.crt",
    )
    options = ("--port", port, "--certfile", f"{pem}.crt", "--keyfile", pem)
    with serving(course, *REVIEW, *options):
        link = link_for(course, "first")
        assert link.startswith(f"https://127.0.0.1:{port}/?token=")
        assert LAB in web.get(link, verify=f"{pem}.crt").text
        assert [cookie.secure for cookie in web.cookies] == [True]
        with pytest.raises(requests.ConnectionError):
            web.get(link.replace("https", "http"))
    with started(course, *REVIEW, "--port", port, "--url", "https://marks.example/ml"):
        until(lambda: link_for(course, "second").startswith("https://marks.example/ml/?token="))
        proxy = {"Host": "marks.example", "Origin": "https://marks.example"}
        reply = web.get(link.replace("https", "http"), headers=proxy, allow_redirects=False)
        assert reply.headers["Location"] == "home"


def test_links_outlast_a_restore_and_a_term_and_withdrawn_ones_stay_so(course, tmp_path):
    remember_address(course, "https://marks.example/", for_all_labs=True)
    replaced, withdrawn = link_for(course, "Stays"), link_for(course, "Leaves")
    earlier = holdout(course, "restore", "--list").splitlines()[-1]
    lasting = link_for(course, " stays ")
    holdout(course, "staff", "remove", "Leaves")
    for command in (["restore", earlier], ["restore"], ["new-term", "--to", tmp_path / "archive"]):
        if command == ["restore"]:
            (course.root / "gradebook.db").unlink()
        holdout(course, *command)
        owners = [owner_of(course, link) for link in (replaced, withdrawn, lasting)]
        assert owners == [None, None, "Stays"]
    assert link_for(course, "Joins").startswith("https://marks.example/?token=")
    assert "has no link" in holdout(course, "staff", "remove", "Leaves", status=1)


def test_a_share_steers_the_others_away_until_its_ta_leaves(course):
    for name in ("first", "second"):
        link_for(course, name)
    roster = write(course, "roster.csv", "login,Section\nraises,A\nMarkup, A\nconstant,B\n")
    assert "A: 2 students" in holdout(course, "staff", "sections", roster)
    ta, other = Marker(course), Marker(course, "second")
    ta.service.give("section", "A", "second")
    theirs = {ta.states[student]["id"] for student in ("raises", "markup")}
    assert set(other.claim()["own"]) == theirs
    other.service.release("second")
    assert ta.claim(5)["taken"] == dict.fromkeys(theirs, "second") and ta.progress()["mine"] == 3
    ta.service.give("question", ta.asked.cell.id, "first")
    assert len(ta.claim(5)["own"]) == 5 and not other.progress()["mine"]
    holdout(course, "staff", "remove", "first")
    assert other.progress()["mine"] == 5
    with pytest.raises(HoldoutError, match="no longer on the staff"):
        ta.service.give("section", "B", "first")


def test_a_second_look_holds_the_mark_and_its_note_reaches_no_student(course):
    ta = Marker(course)
    ta.give("raises", "1", staffNote="Copied, I think.")
    asking = ta.give("raises", action="commented", staffNote="Copied, I think.", secondLook=True)
    assert read_standings(course, LAB)["raises"].holds == [Hold.SECOND_LOOK]
    courses.autograde(course, student="raises", force=True)
    assert ta.look()["raises"]["secondLook"] == "first"
    assert "Copied" not in str(feedback(course, "raises")) and not comments(course)
    ta.undo(asking)
    assert read_standings(course, LAB)["raises"].final
    assert ta.states["raises"]["staffNote"] == "Copied, I think."


def test_four_tas_mark_through_a_restart_and_a_resubmission(course, chromium):
    add_copies(course, "all-right", {f"copy-{n}": f"Answer number {n}." for n in range(15)})
    port, points, given = free_port(), {"half": 0.5, "one": 1, "head": 1.5, "two": 2}, {}

    def mark_one(name, wait=True):
        assert (student := shown(tabs[name])) not in given
        given[student] = name
        tabs[name].keyboard.type(f"{points[name]} By {name}.\n")
        if wait:
            press(tabs[name])

    with contextlib.ExitStack() as browsers:
        tabs = {name: browsers.enter_context(chromium.new_context()).new_page() for name in points}
        with serving(course, *REVIEW, "--port", port):
            for name, tab in tabs.items():
                tab.goto(link_for(course, name))
                sit_down(tab, tab.locator("a[href^=mark]").first.evaluate("link => link.href"))
            for name in tabs:
                mark_one(name)
        for name, tab in tabs.items():
            mark_one(name, wait=False)
            expect(tab.locator("#offline")).to_contain_text("The server does not answer")
        assert len(manual_marks(course)) == 4

        with serving(course, *REVIEW, "--port", port):
            for tab in tabs.values():
                press(tab)
            assert manual_marks(course) == {who: points[name] for who, name in given.items()}

            again = shown(late := tabs["one"])
            courses.submit(
                course, again, courses.answered(course, courses.ANSWERS | {"why": "New."})
            )
            courses.autograde(course, student=again)
            configure(course, "# An edit of the settings.")
            enter(late, 1)
            assert again not in manual_marks(course)
            if late.is_visible("#unsaved"):  # Unless the page had noticed by itself.
                click(late, "text=Show it")
            assert shown(late) == again and "New." in late.inner_text(".written")
            late.keyboard.press("Control+z")
            mark_one("one")

            doubtful = shown(tabs["half"])
            tabs["half"].check("#second-look")
            tabs["half"].keyboard.type("Is this enough?")
            tabs["half"].keyboard.press("Tab")
            mark_one("half")
            while len(given) < 20:
                for name, tab in tabs.items():
                    if tab.is_visible("#end"):
                        enter(tab)
                    if tab.is_visible("#heading") and shown(tab) not in given:
                        mark_one(name)
            assert manual_marks(course) == {who: points[name] for who, name in given.items()}
            assert comments(course) == {who: f"By {name}." for who, name in given.items()}
            states = Marker(course).states
            assert {who: states[who]["marker"] for who in given} == given
            assert not exported_scores(course)[doubtful]

            head = tabs["head"]
            click(head, "#show-team")
            assert "−1." in head.inner_text("#team tfoot")
            head.select_option("#team tbody select >> nth=0", "two")
            press(head, "Escape")
            assert Marker(course).progress()["owner"] == "two"
            head.click("#queue")
            assert "half\tIs this enough?" in head.inner_text("tbody")
            head.click("tbody a")
            enter(head)
            assert (
                "End of the list" in head.inner_text("#end") and exported_scores(course)[doubtful]
            )
            press(head, "Escape")
            click(head, "#names")
            go_to(head, doubtful)
            assert "head settled the second look" in head.inner_text(".history")

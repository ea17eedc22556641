"""Rounds with Canvas itself, against a server on the loopback interface."""

import logging
import shutil
from datetime import datetime

import pytest
from canvas_server import TOKEN, Canvas, Fault
from courses import LAB, WRONG_TOTAL
from disk import snapshot
from downloads import run_import
from pages.reading import page_path
from rounds import configure, exported, handed_in, holdout, mark, work

from holdout.course.standing import read_standings
from holdout.course.submissions.deadlines import last_deadline
from holdout.errors import HoldoutError
from holdout.lms.canvas.connection import Address

LATE = "2027-03-04T12:00:00Z"


@pytest.fixture
def canvas(course, monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    configure(course, "c.Canvas.wait_seconds = 0", "c.Deadlines.percent_per_day = 10")
    with Canvas().running() as server:
        yield server
    assert not any(token for _, _, token in server.storage_requests)
    assert not any(TOKEN.encode() in content for content, _ in snapshot(course.root).values())


def fetch(course, canvas, *options, status=0):
    return holdout(course, "import", LAB, "--canvas", canvas.url, *options, status=status)


def grade_and_mark(course):
    holdout(course, "grade", LAB)
    for student, standing in read_standings(course, LAB).items():
        if standing.is_author and standing.unmarked:
            mark(course, student, 2)


def post(course, *options, status=0):
    return holdout(course, "export", LAB, "--canvas", "--yes", *options, status=status)


def answer(course, text, status=0):
    return holdout(course, "export", LAB, "--canvas", typed=text, status=status)


@pytest.fixture
def ready(course, canvas):
    """`a` and `b` have final marks, which are 14 in Canvas."""
    for student in "ab":
        canvas.hand_in(student, work(course))
    fetch(course, canvas)
    grade_and_mark(course)
    return course


def test_a_round(course, canvas, caplog):
    caplog.set_level(logging.DEBUG, "canvasapi")
    canvas.hand_in("right", work(course, **WRONG_TOTAL))
    canvas.hand_in("right", work(course), name="lab-1.ipynb")
    for student in ("late", "extended", "forgiven", "unmarked"):
        canvas.hand_in(student, work(course), at=LATE)
    canvas.student("extended")["cached_due_date"] = "2027-03-05T16:00:00Z"
    canvas.student("forgiven")["late_policy_status"] = "none"
    canvas.student("excused")["excused"] = True
    canvas.student("absent")["cached_due_date"] = "2027-03-09T16:00:00Z"

    before = snapshot(course.root)
    assert "5 new" in fetch(course, canvas, "--dry-run") and snapshot(course.root) == before
    assert "Excused (1): excused\nNo work (1): absent\n" in fetch(course, canvas)
    assert handed_in(course)["late"]["timestamp.txt"] == "2027-03-04 12:00:00.000000 UTC"
    assert last_deadline(course, LAB) == datetime(2027, 3, 9, 16)
    assert "Downloaded 0 files" in holdout(course, "import", LAB, "--canvas")
    grade_and_mark(course)
    mark(course, "unmarked", None)

    assert "late: no mark -> 12.60" in answer(course, "n\n", status=1)
    assert not any(request.startswith(("PUT", "POST")) for request in canvas.requests)
    assert "Posted 4 of 4 marks" in answer(course, "y\n")
    marks = {"right": 14, "late": 12.6, "extended": 14, "forgiven": 14}
    assert canvas.scores() == marks | dict.fromkeys(["unmarked", "excused", "absent"])
    page = page_path(course, "late").read_text()
    assert canvas.pages("late") == [("lab-feedback.html", page)]

    shutil.rmtree(course.root / "feedback")
    assert "nothing to post" in post(course)
    mark(course, "right", 1)
    assert "To post (1):\n  right: 14.00 -> 12.00" in post(course)
    assert (canvas.scores()["right"], len(canvas.pages("right"))) == (12, 2)
    assert "Request:" in caplog.text and TOKEN not in caplog.text


def test_a_mark_that_was_changed_in_canvas_stays(ready, canvas):
    canvas.grade("a", 3)
    canvas.comment("a", "[Holdout: 3.00 points, abc]", author=canvas.student("a")["user_id"])
    assert "a (14.00): someone has set 3.00" in post(ready)
    canvas.grade("b", None)
    assert "b (14.00): someone has set no mark" in post(ready)
    assert canvas.scores() == {"a": 3, "b": None}
    post(ready, "--overwrite", "a")
    assert canvas.scores() == {"a": 14, "b": None}


def test_canvas_is_read_again_after_the_question(ready, canvas, monkeypatch):
    def meanwhile(*_, **__):
        canvas.grade("a", 3)
        canvas.hand_in("b", work(ready, **WRONG_TOTAL), at="2027-03-03T13:00:00Z")

    monkeypatch.setattr("click.confirm", meanwhile)
    said = holdout(ready, "export", LAB, "--canvas")
    assert "Posted 0 of 2" in said and "b (14.00): Canvas has another attempt" in said
    assert "Downloaded 1 file " in fetch(ready, canvas)
    grade_and_mark(ready)
    post(ready)
    assert canvas.scores() == {"a": 3, "b": 8}


def test_canvas_alone_deducts_where_it_has_a_late_policy(course, canvas):
    canvas.student("late")["entered_score"] = 0  # Its policy for missing work.
    canvas.hand_in("late", work(course), at=LATE)
    fetch(course, canvas)
    grade_and_mark(course)
    canvas.late_percent = 50
    post(course)
    assert canvas.scores() == {"late": 7} and "nothing to post" in post(course)
    assert exported(course)["late"]["late penalty"] == "0"


def test_groups(course, canvas):
    canvas.set_groups(Red=["a", "b", "excused"], Blue=["c", "d"])
    canvas.hand_in("b", work(course))
    canvas.hand_in("c", work(course, **WRONG_TOTAL), at="2027-03-03T13:00:00Z")
    canvas.student("excused")["excused"] = True
    assert "Downloaded 2 files" in fetch(course, canvas)
    grade_and_mark(course)
    assert course.students("autograded", LAB) == ["a", "c"]

    canvas.set_groups(Red=["a", "b", "excused", "c", "joined"], Blue=["d"])
    fetch(course, canvas)
    holdout(course, "grade", LAB)
    post(course)
    assert canvas.scores() == {"a": 14, "b": 14, "c": 14, "joined": 14, "d": 8, "excused": None}


def test_a_group_whose_members_share_one_mark_in_canvas(course, canvas):
    canvas.set_groups(Red=["a", "b"])
    canvas.hand_in("b", work(course))
    fetch(course, canvas)
    grade_and_mark(course)
    for points, score, pages in [(2, 14, 1), (1, 12, 2)]:
        mark(course, "a", points)
        post(course)
        assert canvas.scores() == {"a": score, "b": score}
        assert len(canvas.pages("a")) == len(canvas.pages("b")) == pages
    canvas.student("b")["entered_score"] = 5
    mark(course, "a", 2)
    assert "Not posted (2)" in post(course)
    configure(course, "c.CourseDirectory.student_id_exclude = 'b'")
    assert "Canvas would give the same mark to b" in post(course, "--overwrite", "a")


@pytest.mark.parametrize("zip_first", [True, False])
def test_canvas_and_its_zips_mix(course, canvas, zip_first):
    old, new = work(course, **WRONG_TOTAL), work(course)
    earlier = {canvas.hand_in("a", old): old}
    later = {canvas.hand_in("a", new, at=LATE, name="lab-1.ipynb"): new}
    if zip_first:
        run_import(course, later)
    fetch(course, canvas)
    before = snapshot(course.root / "submitted" / ("101" if zip_first else "a"))
    for files in (later, earlier):
        run_import(course, files)
    [(student, files)] = handed_in(course).items()
    assert files == {"lab.ipynb": new, "timestamp.txt": "2027-03-04 12:00:00.000000 UTC"}
    assert snapshot(course.root / "submitted" / student) == before


def test_work_from_the_zip_alone_can_be_posted(course, canvas):
    content = work(course)
    run_import(course, {canvas.hand_in(student, content): content for student in "ab"})
    grade_and_mark(course)
    canvas.hand_in("b", content)
    assert "Pass --canvas ASSIGNMENT_URL" in post(course, status=1)
    holdout(course, "export", LAB, "--canvas", canvas.url, "--yes")
    assert canvas.scores() == {"a": 14, "b": None}


def test_a_last_attempt_without_a_notebook_does_not_count(course, canvas):
    canvas.hand_in("a", "notebook")
    canvas.hand_in("a", "%PDF", at=LATE, name="lab.ipynb - Colab.pdf")
    assert "an earlier one counts (1): a" in fetch(course, canvas)
    assert handed_in(course)["a"]["timestamp.txt"].startswith("2027-03-03")


@pytest.mark.parametrize("kind", [429, 403, 503, "cut", "silence"])
def test_an_import_outlasts_a_fault_or_is_finished_by_the_next(course, canvas, kind):
    if kind == "silence":
        configure(course, "c.Canvas.timeout_seconds = 1", "c.Canvas.tries = 2")
    for student in "abc":
        canvas.hand_in(student, student)
    canvas.faults = [Fault("page=2", kind), Fault("/stored/9003", kind, times=99)]
    said = fetch(course, canvas, status=1)
    assert "Run the same command again" in said and "signed" not in said
    canvas.faults = []
    assert "Downloaded 1 file " in fetch(course, canvas)
    assert [files["lab.ipynb"] for files in handed_in(course).values()] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("status", "said"), [(404, "does not have their file"), (401, "access"), (400, "is unusable")]
)
def test_a_file_that_is_refused_leaves_out_one_student(course, canvas, status, said):
    for student in "ab":
        canvas.hand_in(student, student)
    canvas.faults = [Fault("/stored/9001", status)]
    output = fetch(course, canvas)
    assert said in output and "signed" not in output
    assert list(handed_in(course)) == ["b"]


def test_an_export_posts_once_whatever_is_cut(ready, canvas):
    canvas.faults = [
        Fault("PUT .*/101", 429),
        Fault("POST /up", "lost"),
        Fault("PUT .*/101", "lost"),
        Fault("PUT .*/102", 502, times=99),
    ]
    said = post(ready, status=1)
    assert "Posted 1 of 2" in said and "error 502. Run the same command again" in said
    canvas.faults = [Fault("PUT", 401)]
    assert "b: Canvas does not give this token access" in post(ready, status=1)
    assert "Posted 1 of 1" in post(ready)
    assert canvas.scores() == {"a": 14, "b": 14}
    assert len(canvas.pages("a")) == len(canvas.pages("b")) == 1


@pytest.mark.parametrize(
    ("token", "words"),
    [("", "Put your access token"), ("7~two\nlines", "Put your"), ("7~expired", "does not accept")],
)
def test_a_bad_token_is_named_and_not_shown(course, canvas, monkeypatch, token, words):
    monkeypatch.setenv("CANVAS_TOKEN", token)
    said = fetch(course, canvas, status=1)
    assert words in said and "7~" not in said


def test_a_page_on_another_host_is_not_followed(course, canvas):
    for student in "abc":
        canvas.student(student)
    canvas.calls_itself = canvas.storage
    assert "no other host" in fetch(course, canvas, status=1)
    assert not canvas.storage_requests


def test_a_wrong_address_is_named(course, canvas):
    assert "does not have" in holdout(course, "import", LAB, "--canvas", canvas.url + "9", status=1)
    assert not (course.root / "submitted").exists()


@pytest.mark.parametrize("end", ["assignments/8/", "gradebook/speed_grader?assignment_id=8&x=1"])
def test_addresses_as_a_browser_shows_them(end):
    url = f"https://Canvas.example.edu/courses/5/{end}"
    assert Address.parse(url) == Address("https://canvas.example.edu", 5, 8)
    with pytest.raises(HoldoutError):
        Address.parse(url.replace("https", "http"))

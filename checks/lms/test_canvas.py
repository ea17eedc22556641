"""Rounds with Canvas itself, against a server on the loopback interface."""

import logging
import shutil
from datetime import datetime
from types import SimpleNamespace

import pytest
from canvas_server import TOKEN, Canvas, Fault
from courses import LAB, WRONG_TOTAL
from disk import snapshot
from downloads import run_import
from pages.reading import page_path
from rounds import configure, exported, handed_in, holdout, mark, work

from holdout.course import last_deadline, read_standings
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


def test_only_the_assignment_says_that_work_is_in_groups(course, canvas):
    canvas.hand_in("a", work(course))
    canvas.hand_in("b", work(course, **WRONG_TOTAL), at="2027-03-03T13:00:00Z")
    for student in "ab":
        canvas.student(student)["group"] = {"id": 77, "name": "Study circle"}
    fetch(course, canvas)
    grade_and_mark(course)
    post(course)
    assert canvas.scores() == {"a": 14, "b": 8}


def whose_work_counts(course):
    """For each student, the text of the notebook that is graded, or None if that is in doubt."""
    files = handed_in(course)
    return {
        student: None if each.dispute else files[each.author]["lab.ipynb"]
        for student, each in read_standings(course, LAB).items()
    }


@pytest.mark.parametrize(
    ("red", "commented", "counts"),
    [
        ("am", "m", {"a": "red", "m": "blue", "c": "blue"}),
        ("am", "amc", {"a": "red", "m": "blue", "c": "blue"}),
        ("m", "m", {"m": "blue", "c": "blue"}),
    ],
)
def test_a_student_who_moves_brings_no_work_along(course, canvas, red, commented, counts):
    canvas.set_groups(Red=[*red], Blue=["c"])
    canvas.hand_in("c", "blue")
    canvas.hand_in("m", "red", at="2027-03-03T13:00:00Z")
    canvas.set_groups(Red=[*red[:-1]], Blue=["c", "m"])
    for students in (commented, counts):  # Later on, everybody has a comment.
        for student in students:
            canvas.comment(student, "Noted.")
        fetch(course, canvas)
        assert whose_work_counts(course) == counts


def test_where_nothing_tells_whose_work_is_whose_the_marks_are_held(course, canvas):
    canvas.set_groups(Red=["a", "b"], Blue=["c", "d"])
    canvas.hand_in("a", "red")
    canvas.hand_in("c", "blue", at="2027-03-03T13:00:00Z")
    canvas.set_groups(Red=["a", "d"], Blue=["c", "b"])
    for student in "ac":
        canvas.comment(student, "You have swapped.", to_group=True)
    fetch(course, canvas)
    assert whose_work_counts(course) == dict.fromkeys("abcd")


@pytest.mark.parametrize(("percent", "scores"), [(None, (14, 12.6, 9.8)), (50, (14, 7, 7))])
def test_the_same_files_count_from_their_first_attempt(course, canvas, percent, scores):
    content, canvas.late_percent = work(course), percent
    first = {"same": content, "late": content, "changed": content.replace("total", "tota1", 1)}
    for student, earlier in first.items():
        canvas.hand_in(student, earlier, at=LATE if student == "late" else "2027-03-03T12:00:00Z")
        canvas.hand_in(student, content, at="2027-03-06T12:00:00Z", name="lab-1.ipynb")
    fetch(course, canvas)
    grade_and_mark(course)
    post(course)
    assert canvas.scores() == dict(zip(first, scores, strict=True))
    if percent:
        assert canvas.student("late")["seconds_late_override"] == 20 * 3600
    assert "nothing to post" in post(course)


def test_one_comment_goes_to_members_with_different_attempts(course, canvas):
    canvas.set_groups(Red=["a"])
    for _ in range(2):
        canvas.hand_in("a", work(course))
    canvas.set_groups(Red=["a", "joined"])
    fetch(course, canvas)
    grade_and_mark(course)
    assert "Posted 2 of 2" in post(course) and "nothing to post" in post(course)
    assert len(canvas.pages("a")) == 1 and canvas.pages("a") == canvas.pages("joined")


def test_the_teacher_sets_the_lateness(course, canvas):
    hours = {"hour": 1, "day": 24, "longer": 100, "unset": 0}
    for student in hours:
        canvas.hand_in(student, work(course), at="2027-03-07T11:59:00Z")
        canvas.set_lateness(student, "late", hours[student] * 3600 or None)
    canvas.hand_in("on-time", work(course), at="2027-03-03T15:00:00Z")
    fetch(course, canvas)
    grade_and_mark(course)
    post(course)
    assert canvas.scores() == {"hour": 12.6, "day": 12.6, "longer": 7, "unset": 14, "on-time": 14}
    assert read_standings(course, LAB)["hour"].lateness == "1 h 0 min late"


def test_one_students_date_is_not_that_of_a_class_without_one(course, canvas):
    canvas.assignment["due_at"] = None
    canvas.hand_in("a", work(course))
    canvas.set_lateness("a", "late", 60)
    canvas.hand_in("b", work(course), at=LATE)
    fetch(course, canvas)
    grade_and_mark(course)
    assert not read_standings(course, LAB)["b"].lateness


def test_the_test_student_is_left_out_and_an_inactive_one_is_named(course, canvas):
    for student in ("a", "paused"):
        canvas.hand_in(student, student)
    canvas.student("test")
    canvas.test_student, canvas.inactive = "test", {"paused"}
    said = fetch(course, canvas)
    assert "No work" not in said and "so not fetched (1): paused\n" in said
    assert list(handed_in(course)) == ["a"]
    canvas.faults = [Fault("/enrollments", 401, times=2)]  # A token may be limited.
    assert "1 unchanged" in fetch(course, canvas)


@pytest.mark.parametrize("upload_status", [303, 201])
def test_points_are_not_read_as_the_name_of_a_grade(ready, canvas, upload_status):
    canvas.assignment |= {"grading_type": "letter_grade", "points_possible": 4}
    canvas.scheme, canvas.upload_status = {"4.00": 0.95}, upload_status
    post(ready)
    assert canvas.scores() == {"a": 4, "b": 4} and len(canvas.pages("a")) == 1


def test_the_waits_outlast_the_longest_throttling(course, canvas, monkeypatch):
    def drain(seconds):
        canvas.bucket -= 10 * seconds

    configure(course, "del c.Canvas['wait_seconds']")
    monkeypatch.setattr("holdout.lms.canvas.connection.time", SimpleNamespace(sleep=drain))
    canvas.hand_in("a", "a")
    canvas.bucket = 800
    assert "1 new" in fetch(course, canvas)

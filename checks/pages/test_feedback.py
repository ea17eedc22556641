import asyncio
import stat
from datetime import datetime, timedelta

import courses
import pytest
from active import MARKUP
from courses import LAB, cell, hidden, solution
from nbformat.v4 import new_output
from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters import GenerateFeedback, NbGraderException
from pages.reading import feedback, fits, page_path, report, words
from processes import run
from rounds import configure, holdout, mark

from holdout.course.gradebook.failures import write_failure
from holdout.course.submissions.receipts import RECEIPT, Receipt, imports_folder
from holdout.files import replace_file
from holdout.pages.report.page import write_report

SECRETS = ("1234", "2468", "HIDDEN", "sum(map", "[::-1]", "x + x", "To see new rows", "2 for new")


def rows(page):
    return [[words(each) for each in row.select("th, td")] for row in page.select("#exercises tr")]


def test_the_top_gives_each_exercise_and_never_an_unmarked_zero(course):
    page = feedback(course, "constant")
    assert words(page.select_one("#score")) == "3 of 5 points marked so far"
    assert rows(page)[1:] == [
        ["Doubling", "✗ Wrong", "0 of 2"],
        ["Adding up", "✓ Right", "3 of 3"],
        ["Why hold out", "… Awaiting marking", "up to 2"],
    ]
    assert all(page.find(id=link["href"][1:]) for link in page.select("a[href^='#']"))
    assert "It fails on large numbers. What to try no table." in words(page.select_one(".lost"))
    assert [row[1] for row in rows(feedback(course, "untouched"))[1:]] == ["○ Not attempted"] * 3


def test_a_lost_point_shows_the_line_that_raised_and_the_earlier_cause(course):
    assert "Line 3: return y / 0" in words(feedback(course, "raises").select_one(".lost"))
    page = feedback(course, "earlier-cell")
    cause = page.select_one("#lost-total-test dd a")
    assert cause.text == "Doubling"
    assert "numbers[9]" in words(page.select_one(cause["href"]))


def test_a_limit_is_told_to_the_student_and_the_staff(course):
    course = configure(course, "c.Holdout.output_mb = 0.05")
    answers = courses.ANSWERS | {"total": "total = 42\nprint('line\\n' * 100_000)"}
    courses.submit(course, "noisy", courses.answered(course, answers))
    courses.autograde(course, student="noisy")
    page = feedback(course, "noisy")
    note = page.select_one("[aria-labelledby=notes] li")
    assert "Output was cut" in words(note) and note.a["href"] == "#cell-6"
    assert "more characters are left out" in words(page.select_one("#cell-6"))
    assert "<strong>Stopped by the grader</strong>" in write_report(course, LAB).read_text()


def test_nothing_secret_is_in_any_file(course):
    courses.convert(GenerateFeedback, course)
    files = [path for path in (course.root / "feedback").rglob("*") if path.is_file()]
    assert [path.name for path in files] == ["lab.html"] * 8
    for path in files:
        body = path.read_text().partition("<body>")[2]
        text = words(feedback(course, path.parent.parent.name))
        assert not [secret for secret in SECRETS if secret in body or secret in text]


def test_a_page_is_rewritten_when_a_mark_or_comment_changes_and_only_then(course):
    feedback(course, "all-right")
    path = page_path(course, "all-right")
    written = path.stat().st_mtime_ns
    mark(course, "raises", 0)
    feedback(course, "all-right")
    assert path.stat().st_mtime_ns == written
    mark(course, "all-right", 1.5)
    assert words(feedback(course, "all-right").select_one("#score")) == "6.5 of 7 points"
    mark(course, "all-right", 1.5, "Say which rows.")
    assert "Say which rows." in words(feedback(course, "all-right").select_one("#cell-9"))


def test_an_override_is_explained(course):
    mark(course, "constant", 1, "Half right.", cell="double-test")
    card = words(feedback(course, "constant").select_one("#lost-double-test"))
    assert (
        "Partly right" in card and "replaced the automatic mark" in card and "Half right." in card
    )


def test_work_that_became_unreadable_keeps_no_old_page(course):
    feedback(course, "all-right")
    with course.gradebook() as gradebook:
        write_failure(gradebook.db, LAB, "all-right", "The file is <b>empty</b>.")
        gradebook.db.commit()
    page = feedback(course, "all-right")
    assert "Not graded: The file is <b>empty</b>." in words(page)
    assert not page.select("#score")


def hand_in(course, student, late_by, extension=None):
    due = datetime(2020, 1, 1)
    with course.gradebook() as gradebook:
        gradebook.find_assignment(LAB).duedate = due
        submission = gradebook.find_submission(LAB, student)
        submission.timestamp, submission.extension = due + late_by, extension
        gradebook.db.commit()


def test_the_late_penalty_follows_later_marks(course):
    course = configure(course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    hand_in(course, "all-right", timedelta(hours=26))
    mark(course, "all-right", 2)
    page = feedback(course, "all-right")
    assert words(page.select_one("#score")) == "0 of 7 points"
    assert words(page.select_one("#late")) == (
        "Handed in 1 day 2 hours late. You earned 7 points, and a late penalty of 7 was taken off."
    )


def test_model_answers_wait_for_the_last_extension_and_leave_out_the_scheme(course):
    course = configure(course, "c.FeedbackPage.model_answers = 'written'")
    assert not feedback(course, "constant").select(".model")
    hand_in(course, "raises", timedelta(), extension=timedelta(days=100_000))
    assert not feedback(course, "constant").select(".model")
    hand_in(course, "raises", timedelta())
    shown = [words(model) for model in feedback(course, "constant").select(".model")]
    assert shown == ["Model answer To see new rows."]
    course = configure(course, "c.FeedbackPage.model_answers = 'all'")
    assert "return x + x" in words(feedback(course, "constant").select_one(".model"))


def test_globs_exclusions_permissions_hooks_and_exchange_files(course):
    course = configure(course, "c.CourseDirectory.student_id_exclude = 'constant-too'")
    (course.folder("autograded", LAB, "constant") / "submission_secret.txt").write_text("abc")
    calls = []
    options = {
        "student": "const*",
        "permissions": 440,
        "pre_convert_hook": lambda **_: mark(course, "constant", 2),
        "post_convert_hook": lambda notebooks, **_: calls.append(notebooks),
    }
    for force in (False, False, True):
        courses.convert(GenerateFeedback, course, force=force, **options)
    assert calls == [[str(course.folder("autograded", LAB, "constant") / "lab.ipynb")]] * 2
    assert course.students("feedback", LAB) == ["constant"]
    path = page_path(course, "constant")
    assert stat.S_IMODE(path.stat().st_mode) == 0o440
    assert "<strong>5</strong> of 7" in path.read_text()
    assert (path.parent / "submission_secret.txt").read_text() == "abc"
    with pytest.raises(NbGraderException, match="No notebooks were matched"):
        courses.convert(GenerateFeedback, course, lab="lob")


def test_one_broken_notebook_fails_the_command_but_not_the_others(course):
    feedback(course, "constant")
    broken = course.folder("autograded", LAB, "constant") / "lab.ipynb"
    broken.unlink()
    broken.write_text("{")
    result = run(course, "nbgrader", "generate_feedback", LAB)
    assert result.returncode == 1
    assert "cannot be read as a notebook" in result.stderr and "Traceback" not in result.stderr
    assert page_path(course, "raises").exists() and not page_path(course, "constant").exists()


def test_formgraders_call_works_inside_an_event_loop(course):
    async def press_button():
        api = NbGraderAPI(course.directory, config=course.config)
        return api.generate_feedback(LAB, "all-right")

    assert asyncio.run(press_button())["success"]
    assert "holdout-stamp" in page_path(course, "all-right").read_text()


def test_stocks_page_can_be_had(course):
    course = configure(course, "c.FeedbackPage.enabled = False")
    assert "HIDDEN TESTS" in words(feedback(course, "all-right"))


def test_markup_stays_text_and_formulas_render_in_a_browser(course, tab):
    mark(course, "markup", 1, MARKUP)
    feedback(course, "markup")
    tab.goto(page_path(course, "markup").as_uri())
    assert tab.title() == "Feedback: A small lab"
    for place in ("#cell-6 pre.output", "#cell-9 .prose", "#cell-9 .notice", "#lost-why"):
        assert "<script>document.title" in tab.inner_text(place)
    assert "<b>copy<b>.ipynb" in tab.text_content("#routine")
    assert tab.locator("script, [onerror], b[style], a[href^=javascript]").count() == 0
    base, power = (part.bounding_box() for part in tab.locator("msup > *").all())
    assert power["y"] < base["y"]
    assert fits(tab)


def test_an_output_that_was_saved_says_so(tmp_path):
    shown = courses.illustration("shown", "print(numbers)")
    course = courses.make_course(tmp_path, [*courses.small_lab(), shown, cell("run", "print(1)")])
    notebook = courses.answered(course)
    courses.by_id(notebook)["shown"].outputs = [new_output("stream", text="<i>mine</i>")]
    courses.submit(course, "one", notebook)
    courses.autograde(course)
    [note] = feedback(course, "one").select(".saved-output")
    assert "<i>mine</i>" in words(note.parent) and "saved in the notebook" in note.text


def test_a_scheme_in_tested_code_stays_out_of_the_model_answer(tmp_path):
    code = solution("total = 42\n# Mark scheme: 1 for a plain number")
    cells = [
        cell("total", code, solution=True, points=1),
        cell("total-test", hidden("assert total == 42"), points=1),
    ]
    course = courses.make_course(tmp_path, cells)
    courses.submit(course, "one", courses.answered(course))
    courses.autograde(course)
    lines = ("c.FeedbackPage.model_answers = 'all'", "c.Deadlines.due = {'lab': '2001-01-01 UTC'}")
    [model] = feedback(configure(course, *lines), "one").select(".model")
    assert words(model) == "Model answer total = 42"


@pytest.mark.parametrize(
    ("flagged", "handed_in", "late"),
    [(True, datetime(2020, 1, 2), False), (True, None, True), (False, None, False)],
)
def test_the_lms_flag_is_late_only_where_no_time_tells(course, flagged, handed_in, late):
    receipt = Receipt("Moodle", "1", "", "20200102T000000", flagged, "")
    replace_file(imports_folder(course, LAB) / "all-right" / RECEIPT, receipt.to_json())
    with course.gradebook() as gradebook:
        gradebook.find_assignment(LAB).duedate = datetime(2020, 1, 1)
        submission = gradebook.find_submission(LAB, "all-right")
        submission.timestamp, submission.extension = handed_in, timedelta(days=2)
        gradebook.db.commit()
    assert bool(feedback(course, "all-right").select("#late")) == late
    assert ("Late" in report(course).select_one("#students tbody tr").text) == late


def test_a_picture_of_the_labs_is_shown_in_its_text(tmp_path):
    cells = [cell("figure", "![A fold](fold.png)", markdown=True), *courses.small_lab()]
    course = courses.make_course(tmp_path, cells)
    (course.folder("source", LAB) / "fold.png").write_bytes(b"\0")
    holdout(course, "release", LAB)
    courses.submit(course, "one", courses.answered(course))
    courses.autograde(course)
    assert feedback(course, "one").select_one("#cell-0 img")["src"] == "data:image/png;base64,AA=="

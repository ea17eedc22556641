"""Hand-ins go through the real grader, and are then opened in real Formgrader in Chromium."""

import os
import secrets

import courses
import nbformat
import pytest
from active import ACTIVE_MARKDOWN, ACTIVE_OUTPUTS, ACTIVE_SVG, PNG, RUN
from damage import index, new_cell, strip, twin
from nbformat.v4 import new_output
from nbgrader.converters.base import NbGraderException
from processes import free_port, started, until

from holdout.course import Hold, read_standings
from holdout.notebook.record import read_repairs

HONEST = [{"text/html": "<table><tr><td>4.25</td></tr></table>"}, {"image/png": PNG}]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = courses.make_course(tmp_path_factory.mktemp("course"))

    copied = courses.answered(course)
    copied.cells += [twin(cell) for cell in copied.cells]
    courses.submit(course, "copied", copied)

    for student, answers in (("stripped", courses.ANSWERS), ("untouched", {})):
        notebook = courses.answered(course, answers)
        del notebook.cells[index(notebook.cells, "setup")]
        strip(notebook.cells)
        courses.submit(course, student, notebook, "work/Copy of lab (1).ipynb")

    retyped = courses.answered(course, {})
    retyped.cells += [new_cell(answer) for answer in courses.ANSWERS.values()]
    courses.submit(course, "retyped", retyped)

    path = courses.submit(course, "truncated", courses.answered(course))
    path.write_bytes(path.read_bytes()[:999])

    active = courses.answered(course, {**courses.ANSWERS, "why": f"`a < b` <script>{RUN}</script>"})
    active.cells += [new_cell(text, "markdown") for text in ACTIVE_MARKDOWN]
    active.cells += [new_cell(f"<script>{RUN}</script>", "raw")]
    active.cells += [new_cell(f"display({data!r}, raw=True)") for data in HONEST + ACTIVE_OUTPUTS]
    active.cells += [new_cell(f"print(m := '<script>{RUN}</script>')\nraise ValueError(m)")]
    folder = courses.submit(course, "active", active).parent
    for name in ("page.html", "drawing.svg", "notes.txt"):
        (folder / name).write_text(ACTIVE_SVG)

    with pytest.raises(NbGraderException):
        courses.autograde(course)
    return course


@pytest.mark.parametrize("student", ["copied", "stripped", "retyped"])
def test_damaged_right_work_earns_full_marks(course, student):
    assert courses.marks(course, student) == courses.FULL_MARKS
    assert read_repairs(courses.graded_notebook(course, student))


def test_untouched_work_earns_nothing(course):
    assert courses.marks(course, "untouched") == dict.fromkeys(courses.FULL_MARKS, 0)


def test_unreadable_work_is_not_graded(course):
    assert not courses.graded_path(course, "truncated").exists()


@pytest.fixture(scope="module")
def formgrader(course, chromium, tmp_path_factory):
    """A function that opens a student's page, and returns the tab and the response."""
    home, token, port = tmp_path_factory.mktemp("home"), secrets.token_hex(), free_port()
    origin = f"http://127.0.0.1:{port}"
    options = ["--allow-root", "--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0"]
    own = {"HOME": str(home), "JUPYTER_RUNTIME_DIR": str(home), "JUPYTER_TOKEN": token}
    with (
        started(course, "jupyter-server", *options, env=os.environ | own) as server,
        chromium.new_context(extra_http_headers={"Authorization": f"token {token}"}) as context,
    ):
        until(lambda: server.poll() is not None or any(home.rglob("jpserver-*.json")), seconds=180)
        assert server.poll() is None
        context.set_default_timeout(120_000)
        context.route(lambda url: not url.startswith(origin), lambda route: route.abort())

        def visit(student, file=""):
            with course.gradebook() as gradebook:
                submission = gradebook.find_submission_notebook("lab", courses.LAB, student).id
            tab = context.new_page()
            url = f"{origin}/formgrader/submissions/{submission}/{file}"
            return tab, tab.goto(url)

        visit.press = lambda path: context.request.post(f"{origin}/formgrader/api/{path}").json()
        yield visit


def test_the_autograde_button_names_the_cause_with_no_traceback(formgrader):
    reply = formgrader.press("submission/lab/truncated/autograde")
    assert not reply["success"] and "Not graded: truncated" in reply["log"]
    assert "Traceback" not in str(reply)


def test_nothing_runs_and_tables_and_plots_show(formgrader):
    tab, response = formgrader("active")
    assert response.ok
    notebook = tab.locator("#notebook")
    assert tab.evaluate("window.ran") is None
    assert (
        notebook.locator("script, iframe, svg, [onerror], [ontoggle], p.full-credit").count() == 0
    )
    schemes = notebook.locator("a[href]").evaluate_all("links => links.map(a => a.protocol)")
    assert set(schemes) == {"http:"}
    assert notebook.locator(".output_html td").inner_text() == "4.25"
    assert notebook.locator(".nbgrader_cell .rendered_html code").inner_text() == "a < b"
    for kind, width in (("png", 1), ("svg", 9)):
        assert notebook.locator(f".output_{kind} img").evaluate("i => i.naturalWidth") == width


def test_active_files_are_not_served(formgrader):
    assert formgrader("active", "page.html")[1].status == 404
    assert formgrader("active", "drawing.svg")[1].status == 404
    tab, response = formgrader("active", "notes.txt")
    assert response.ok and tab.evaluate("window.ran") is None


def test_the_same_output_does_run_when_it_is_not_cleaned(course, formgrader):
    notebook = nbformat.read(path := courses.graded_path(course, "untouched"), 4)
    notebook.cells[1].outputs = [new_output("display_data", ACTIVE_OUTPUTS[0])]
    path.unlink()
    nbformat.write(notebook, path)
    assert formgrader("untouched")[0].evaluate("window.ran") == 1


def test_a_mark_is_for_the_answer_that_the_page_showed(course, formgrader):
    def hand_in(why):
        courses.submit(course, "again", courses.answered(course, {**courses.ANSWERS, "why": why}))
        courses.autograde(course, student="again")

    def give(tab, points):
        with tab.expect_response(lambda reply: reply.request.method == "PUT") as saved:
            tab.fill("input#why", points)
            tab.press("input#why", "Tab")
        standing = read_standings(course, courses.LAB)["again"]
        return saved.value.json()["needs_manual_grade"], standing.holds, standing.score

    hand_in("The first answer.")
    tab, _ = formgrader("again")
    tab.wait_for_selector("input#why.needs_manual_grade")
    assert give(tab, "1") == (False, [], 6)

    hand_in("Another answer.")
    assert give(tab, "2") == (True, [Hold.TO_CONFIRM], 5)
    tab.reload()
    tab.wait_for_selector("input#why.needs_manual_grade")
    assert give(tab, "1.5") == (False, [], 6.5)

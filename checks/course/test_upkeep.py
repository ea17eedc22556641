"""Hand marks cannot be made again, so git, a slip or a new term must not lose them."""

import contextlib
import re
import shutil
import subprocess

import nbformat
import pytest
import requests
from courses import HOLDOUT_ON, LAB, answered, autograde, copy_course, make_course, marks, submit
from disk import replace_in
from nbformat.v4 import new_markdown_cell, new_notebook
from processes import free_port, git, run, serving, started, until
from requests.adapters import HTTPAdapter, Retry
from rounds import configure, exported, holdout, mark, source_cells

from holdout.course import Course
from holdout.course.gradebook import tables
from holdout.course.gradebook.stored_cells import stored_cells
from holdout.course.marking import Act
from holdout.course.students import read_students
from holdout.course.upkeep import backups, terms
from holdout.files import remove, write_files

WHO = "all-right"


@pytest.fixture
def clones(course, tmp_path):
    """A colleague's clone, and the live one with a marked student."""
    (course.root / ".gitignore").write_text(
        "/submitted\n/autograded\n/feedback\n/reports\n.holdout\n"
    )
    git(course.root, "init", "-qb", "main")
    git(course.root, "add", "-A")
    git(course.root, "commit", "-qm", "Start")
    git(tmp_path, "clone", "-q", course.root, "live")
    live = Course.load(tmp_path / "live")
    for setting in (["user.name", "staff"], ["user.email", "staff@example.org"]):
        git(live.root, "config", *setting)
    submit(live, WHO, answered(live))
    autograde(live)
    mark(live, WHO, 2, "Well put.")
    assert exported(live)[WHO]["score"] == "7"
    return course, live


def push_a_fix(course):
    with source_cells(course) as cells:
        cells["total-test"].metadata.nbgrader.points = 4
    holdout(course, "release")
    git(course.root, "commit", "-qam", "Reweight")


@pytest.mark.parametrize("own_commit", [False, True])
def test_a_pull_leaves_the_live_gradebook(clones, own_commit):
    colleague, live = clones
    push_a_fix(colleague)
    if own_commit:
        git(live.root, "commit", "-qm", "Mine", "--allow-empty")
    assert "went from 3 to 4 points" in holdout(live, "pull")
    assert "nothing new" in holdout(live, "pull")
    holdout(live, "grade", LAB)
    assert exported(live)[WHO]["score"] == "8"
    assert git(live.root, "status", "--short") == ""


def add_lab(course, name, *changes):
    source = course.folder("source", name)
    if not source.exists():
        shutil.copytree(course.folder("source", LAB), source)
    for old, new in changes:
        replace_in(source / "lab.ipynb", old, new)


def commit(course):
    holdout(course, "release")
    git(course.root, "add", "-A")
    git(course.root, "commit", "-qm", "Edit")


def rubrics(course):
    with course.gradebook() as gradebook:
        return [row.notebook for row in gradebook.db.execute(tables.RUBRICS.select())]


def add_rubric(course):
    row = {"lab": LAB, "notebook": LAB, "cell": "why", "number": 1, "content": []}
    with course.gradebook() as gradebook:
        gradebook.db.execute(tables.RUBRICS.insert(), row | Act("edit", "ta").columns)
        gradebook.db.commit()


@pytest.mark.parametrize("committed", [True, False])
def test_generated_files_never_conflict(clones, tmp_path, committed):
    upstream, _ = clones
    add_lab(upstream, "other")
    with source_cells(upstream) as cells:
        cells["setup"].source += "\nimport tests"
    (upstream.root / "tests.py").write_text("A = 1\n# %% Lab: none\n\n\n# %% Lab: lab\nB = 1\n")
    commit(upstream)
    git(tmp_path, "clone", "-q", upstream.root, "fork")
    fork = Course.load(tmp_path / "fork")
    for setting in (["user.name", "staff"], ["user.email", "staff@example.org"]):
        git(fork.root, "config", *setting)
    replace_in(upstream.root / "tests.py", "A = 1", "A = 2")
    commit(upstream)
    add_lab(fork, "other", ("2468", "2 * 1234"))
    if committed:  # The lines are apart in tests.py, and next to each other in the lab's copy.
        replace_in(fork.root / "tests.py", "B = 1", "B = 2")
        commit(fork)
    else:
        holdout(fork, "release")
        (fork.folder("release", LAB) / "tests.py").write_text("stale")
        (fork.folder("release", LAB) / "data/numbers.txt").unlink()

    assert "Pulled." in holdout(fork, "pull")

    assert "A = 2" in (fork.folder("release", LAB) / "tests.py").read_text()
    assert "2 * 1234" in str(stored_cells(fork, "other"))
    assert holdout(fork, "release") == "lab: up to date\nother: up to date\n"
    if committed:
        assert git(fork.root, "status", "--short") == ""
        assert len(git(fork.root, "log", "-1", "--format=%p").split()) == 2
        git(tmp_path, "clone", "-q", fork.root, "third")
        assert ": released" not in holdout(tmp_path / "third", "release")


def test_a_conflict_in_a_source_is_named_and_changes_nothing(clones):
    for course, words in zip(clones, ["Sum", "Total"], strict=True):
        add_lab(course, LAB, ("Add up", words))
        commit(course)
    said = holdout(course, "pull", status=1)
    assert "conflict in:\n  source/lab/lab.ipynb\nMerge" in said
    assert git(course.root, "status", "--short") == ""


def test_a_pull_that_removes_a_marked_question_needs_consent(clones):
    colleague, live = clones
    with source_cells(colleague) as cells:
        del cells["why"]
    commit(colleague)
    head = git(live.root, "rev-parse", "HEAD")
    assert "run `holdout pull --drop why`" in holdout(live, "pull", status=1)
    assert git(live.root, "rev-parse", "HEAD") == head and exported(live)[WHO]["score"] == "7"
    assert "why was removed" in holdout(live, "pull", "--drop", "why")
    assert "lost" not in holdout(live, "grade", LAB)
    assert exported(live)[WHO]["score"] == "5"


@pytest.mark.parametrize("command", [["pull"], ["release", LAB]])
def test_a_renamed_notebook_keeps_its_marks_and_rubrics(clones, command):
    colleague, live = clones
    add_rubric(live)
    source = (colleague if command == ["pull"] else live).folder("source", LAB)
    (source / "lab.ipynb").rename(source / "week 1.ipynb")
    if command == ["pull"]:
        commit(colleague)
    said = holdout(live, *command, status=1)
    assert f"run `holdout {' '.join(command)} --rename lab 'week 1'`" in said
    assert "is now week 1.ipynb" in holdout(live, *command, "--rename", "lab", "week 1.ipynb")
    holdout(live, "grade", LAB)
    row = exported(live)[WHO]
    assert (row["score"], row["comments"], rubrics(live)) == ("7", "why: Well put.", ["week 1"])
    assert [path.name for path in live.folder("feedback", LAB, WHO).glob("*.html")] == [
        "week 1.html"
    ]


@pytest.mark.parametrize("committed", [False, True])
def test_rubrics_outlast_a_new_term_and_a_pull(clones, tmp_path, committed):
    colleague, live = clones
    add_rubric(live)
    holdout(live, "new-term", "--to", tmp_path / "spring")
    if committed:
        git(live.root, "commit", "-qm", "Rubrics", "gradebook.db")
    push_a_fix(colleague)
    assert "went from 3 to 4 points" in holdout(live, "pull")
    assert rubrics(live) == [LAB]


@pytest.mark.parametrize("words", [["release"], ["restore"], ["pull"], ["new-term"]])
def test_a_command_waits_for_the_labs_turn(clones, words):
    colleague, live = clones
    push_a_fix(colleague)
    with contextlib.ExitStack() as stack:
        with live.changing(LAB):
            waiting = stack.enter_context(started(live, "holdout", *words, stderr=subprocess.PIPE))
            assert b"Waiting for another command" in waiting.stderr.readline()
        assert waiting.wait() == 0


def test_a_pull_that_git_refuses_changes_nothing(clones):
    colleague, live = clones
    push_a_fix(colleague)
    path = live.folder("source", LAB) / "lab.ipynb"
    path.write_text(path.read_text() + "\n")
    assert "the gradebook is as it was" in holdout(live, "pull", status=1)
    assert git(live.root, "status", "--short") == " M source/lab/lab.ipynb\n"
    assert exported(live)[WHO]["score"] == "7"


@pytest.mark.parametrize(
    "slip",
    [
        "git update-index --no-skip-worktree gradebook.db && git checkout -q origin/main -- .",
        "git rm -q --sparse --cached gradebook.db && git clean -qfdx -e submitted",
        "echo student,score > gradebook.db",
    ],
)
def test_lost_marks_are_named_and_restored(clones, slip):
    _, live = clones
    subprocess.run(slip, shell=True, cwd=live.root, check=True)
    said = run(live, "holdout", "grade", LAB)
    assert "has lost 2 of the marks" in said.stderr and "Traceback" not in said.stderr
    assert "it replaced is kept" in holdout(live, "restore")
    assert "lost" not in holdout(live, "grade", LAB)
    row = exported(live)[WHO]
    assert (row["score"], row["comments"]) == ("7", "why: Well put.")


def test_a_mark_that_is_cleared_or_dismissed_is_no_loss(graded):
    unmarked = (graded.root / "gradebook.db").read_bytes()
    for points in (2, None, 1):
        mark(graded, WHO, points)
        assert "lost" not in holdout(graded, "release")
    (graded.root / "gradebook.db").write_bytes(unmarked)
    for _ in range(backups.KEPT + 3):
        backups.back_up(graded)
    assert "has lost 1" in holdout(graded, "release")
    holdout(graded, "restore", "--dismiss")
    assert "lost" not in holdout(graded, "release")
    *recent, dismissed = holdout(graded, "restore", "--list").split()
    assert len(recent) == backups.KEPT
    holdout(graded, "restore", dismissed)
    assert exported(graded)[WHO]["score"] == "6"


def test_no_mark_goes_out_of_a_gradebook_with_an_older_value(graded):
    mark(graded, WHO, 0)
    older = (graded.root / "gradebook.db").read_bytes()
    mark(graded, WHO, 2)
    assert exported(graded)[WHO]["score"] == "7"
    (graded.root / "gradebook.db").write_bytes(older)
    assert "No mark can go out yet" in holdout(graded, "export", LAB, "-o", "new.csv", status=1)
    assert "has lost 1" in run(graded, "nbgrader", "export", "--to", "new.csv").stderr
    assert not (graded.root / "new.csv").exists()
    holdout(graded, "restore")
    assert exported(graded)[WHO]["score"] == "7"


@pytest.mark.parametrize(
    ("url", "said"), [("gradebook.db", "a database's URL"), ("mysql://", "needs a driver")]
)
def test_a_wrong_address_of_the_gradebook_is_named(course, url, said):
    configure(course, f"c.CourseDirectory.db_url = {url!r}")
    assert said in holdout(course, "release", status=1)


def test_the_archive_of_a_course_with_a_header_can_export(tmp_path, monkeypatch):
    (source := tmp_path / "course" / "source").mkdir(parents=True)
    nbformat.write(new_notebook(cells=[new_markdown_cell("Rules")]), source / "header.ipynb")
    monkeypatch.chdir(source.parent)
    header = "c.IncludeHeaderFooter.header = 'source/header.ipynb'\n"
    course = make_course(source.parent, config=HOLDOUT_ON + header)
    notebook = nbformat.read(course.folder("release", LAB) / "lab.ipynb", 4)
    submit(course, WHO, notebook)
    autograde(course)
    mark(course, WHO, 2)
    holdout(course, "new-term", "--to", tmp_path / "spring")
    assert exported(Course.load(tmp_path / "spring"))[WHO]["score"] == "2"


def test_the_archive_needs_nothing_of_the_live_course(course, tmp_path):
    for name in ("course/shared", "course/more", "outside"):
        write_files(tmp_path / name, {"rows.txt": name.encode()})
    (course.root / "minutes.txt").write_text("1")
    nbformat.write(new_notebook(cells=[new_markdown_cell("Rules")]), tmp_path / "header.ipynb")
    course = configure(
        course,
        "here = __import__('pathlib').Path(__file__).parent",
        "c.Holdout.cell_seconds = 60 * int((here / 'minutes.txt').read_text())",
        "c.Holdout.read_only = ['shared', str(here / 'more'), '../outside']",
        "c.Holdout.environment = {'ROWS': str(here / 'more')}",
        f"c.CourseDirectory.submitted_directory = {str(tmp_path / 'inbox')!r}",
    )
    words = ["generate_assignment", LAB, "-f", "--IncludeHeaderFooter.header=../header.ipynb"]
    assert run(course, "nbgrader", *words).returncode == 0
    submit(course, WHO, nbformat.read(course.folder("release", LAB) / "lab.ipynb", 4))
    autograde(course)
    mark(course, WHO, 2)
    holdout(course, "new-term", "--to", tmp_path / "terms/spring")
    remove(course.root, tmp_path / "header.ipynb", tmp_path / "inbox")
    archive = Course.load(tmp_path / "terms/spring")
    assert exported(archive)[WHO]["score"] == "2"
    autograde(archive, force=True)
    assert exported(archive)[WHO]["score"] == "2"


@pytest.mark.parametrize("step", ["copy_term", "remove", "_empty_gradebook", "_wipe"])
def test_an_interrupted_new_term_finishes_when_run_again(graded, tmp_path, monkeypatch, step):
    mark(graded, WHO, 2)
    real = getattr(terms, step)

    def interrupt(*words):
        if step == "remove":
            real(*words)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(terms, step, interrupt)
        holdout(graded, "new-term", "--to", tmp_path / "spring", status=1)
    if step != "copy_term":
        assert "Run it again" in holdout(graded, "grade", LAB, status=1)
    holdout(graded, "new-term", "--to", tmp_path / "spring")
    assert not read_students(graded) and not graded.students("submitted", LAB)
    assert holdout(graded, "release") == "lab: up to date\n"
    assert exported(Course.load(tmp_path / "spring"))[WHO]["score"] == "7"


def test_backups_follow_a_course_that_is_moved_but_not_its_copy(clones, tmp_path):
    _, live = clones
    copy = copy_course(live, tmp_path / "copy")
    holdout(copy, "new-term")
    moved = Course.load(shutil.move(live.root, tmp_path / "renamed"))
    (moved.root / "gradebook.db").unlink()
    shutil.rmtree(moved.state)
    assert holdout(copy, "restore", "--list") == ""
    holdout(moved, "restore")
    assert exported(moved)[WHO]["score"] == "7"


def test_a_new_term_is_no_loss_to_a_colleague_with_backups_of_the_old(graded, tmp_path):
    mark(graded, WHO, 2)
    theirs = shutil.copytree(backups.back_up(graded).parent, tmp_path / "theirs")
    holdout(graded, "new-term", "--to", tmp_path / "spring")
    shutil.copytree(theirs, backups.backups_folder(graded))
    assert backups.lost_marks(graded) is None


def test_marking_in_formgrader_is_followed_by_a_backup(graded):
    with graded.gradebook() as gradebook:
        grade = gradebook.find_grade("why", LAB, LAB, WHO).id
    words = ["jupyter", "server", "--allow-root", "--ip=127.0.0.1", "--no-browser"]
    words.append(f"--port={free_port()}")
    with serving(graded, *words) as url, requests.Session() as session:
        # It prints its address just before it listens.
        session.mount("http://", HTTPAdapter(max_retries=Retry(connect=8, backoff_factor=0.1)))
        address, token = re.fullmatch(r"(http://[^/]+).*token=(\w+)", url).groups()
        headers = {"Authorization": f"token {token}"}
        url = f"{address}/formgrader/api/grade/{grade}"
        session.put(url, json={"manual_score": 2}, headers=headers).raise_for_status()
        until(lambda: any(backups.backups_folder(graded).glob("*.db")), seconds=60)
    (graded.root / "gradebook.db").unlink()
    holdout(graded, "restore")
    assert exported(graded)[WHO]["score"] == "7"


@pytest.mark.parametrize(
    "words",
    [
        ["-o", "gradebook.db"],
        ["-o", "link.csv"],
        ["--feedback", "gradebook.db"],
        ["-o", "nbgrader_config.py"],
        ["-o", "source/lab/data/numbers.txt"],
    ],
)
def test_export_overwrites_nothing_of_the_courses(graded, words):
    (graded.root / "link.csv").symlink_to("gradebook.db")
    assert "belongs to the course" in holdout(graded, "export", LAB, *words, status=1)
    assert marks(graded, WHO)["total-test"] == 3


def test_a_new_term_archives_the_old_one_whole(clones, tmp_path):
    _, live = clones
    (live.state / "lab.seed").write_text("1")
    holdout(live, "new-term", "--to", tmp_path / "spring")

    assert read_students(live) == {} and not (live.state / "lab.seed").exists()
    files = [path for path in live.root.rglob("*") if not path.name.startswith("marks")]
    assert not [
        p for p in files if WHO in p.name or (p.is_file() and WHO.encode() in p.read_bytes())
    ]
    assert holdout(live, "release") == "lab: up to date\n"
    archive = Course.load(shutil.move(tmp_path / "spring", tmp_path / "moved"))
    assert exported(archive)[WHO]["score"] == "7" and (archive.state / "lab.seed").exists()
    submit(live, WHO, answered(live))
    assert "Still to mark (1)" in holdout(live, "grade", LAB)
    assert "new folder" in holdout(live, "new-term", "--to", archive.root, status=1)

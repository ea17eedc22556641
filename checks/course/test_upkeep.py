"""Hand marks cannot be made again, so git, a slip or a new term must not lose them."""

import re
import shutil
import subprocess

import nbformat
import pytest
import requests
from courses import HOLDOUT_ON, LAB, answered, autograde, make_course, marks, submit
from nbformat.v4 import new_markdown_cell, new_notebook
from processes import free_port, git, run, serving, until
from requests.adapters import HTTPAdapter, Retry
from rounds import configure, exported, holdout, mark, source_cells

from holdout.course import Course
from holdout.course.students import read_students
from holdout.course.upkeep import backups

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

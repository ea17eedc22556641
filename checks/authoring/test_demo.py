import re
import shutil
from pathlib import Path
from urllib.request import url2pathname

import pytest
from courses import HOLDOUT_ON, LAB, answered, autograde, make_course, submit
from disk import contents, snapshot
from processes import git
from rounds import configure, holdout


def test_a_new_course_passes_its_check_and_its_demo(tmp_path):
    root = tmp_path / "my course (é)"
    git(tmp_path, "init", "-q", root)
    (root / ".gitignore").write_text("/mine")
    holdout(tmp_path, "init", root)
    assert (root / ".gitignore").read_text().startswith("/mine\n")
    git(root, "add", "-A")
    tracked = git(root, "ls-files")
    assert "gradebook.db" not in tracked

    assert "✓ temperatures" in holdout(root, "check", "--thorough")
    output = holdout(root, "demo")

    scores = dict(re.findall(r"^  (\S+) +(\d+) / 8", output, re.MULTILINE))
    assert scores == {"all-right": "8", "untouched": "0"} | {f"mistake-{n}": "7" for n in (1, 2, 3)}
    assert "all-right" in Path(url2pathname(output.split("file://")[-1].strip())).read_text()
    [feedback] = (root / "demo" / "feedback" / "mistake-1").rglob("*.html")
    assert "subtract before you scale" in feedback.read_text()
    assert "Mark scheme" not in feedback.read_text()
    git(root, "add", "-A")
    assert git(root, "ls-files") == tracked


def test_the_demo_keeps_away_from_all_that_the_config_points_at(tmp_path):
    config = f"""{HOLDOUT_ON}
c.CourseDirectory.root = {str(tmp_path)!r}
c.CourseDirectory.db_url = "sqlite:///{tmp_path}/marks.db"
c.CourseDirectory.submitted_directory = "handed-in"
c.GenerateFeedback.post_convert_hook = lambda **_: open("{tmp_path}/mailed", "w").close()
"""
    course = make_course(tmp_path, config=config)
    submit(course, "all-right", answered(course, {}))
    autograde(course)
    before = contents(tmp_path)

    assert re.search(r"all-right +5 / 5", holdout(tmp_path, "demo", LAB))

    assert contents(tmp_path) == before


def test_a_demo_folder_of_the_users_own_is_not_replaced(tmp_path):
    make_course(tmp_path)
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "slides.txt").write_text("mine")
    assert "was not made by `holdout demo`" in holdout(tmp_path, "demo", status=1)
    assert (tmp_path / "demo" / "slides.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "message"), [("nbgrader_config.py", "switch_on"), ("source", "already has source")]
)
def test_init_overwrites_nothing(tmp_path, name, message):
    (tmp_path / name).write_text("mine")
    assert message in holdout(tmp_path, "init", ".", status=1)
    assert contents(tmp_path) == {tmp_path / name: b"mine"}


@pytest.mark.parametrize(
    "setting",
    [
        "c.Deadlines.due = {'lab': '2027-03-03 23:59 UTC', 'other': '2027-03-10 23:59 UTC'}",
        "c.Deadlines.extensions = {'other': {'late': '2027-03-12 23:59 UTC'}}",
        "c.Autograde.create_student = False",
    ],
)
def test_the_demo_of_one_lab_works_in_a_running_course(course, setting):
    course.folder("source", "other").mkdir()
    assert re.search(r"all-right +5 / 5", holdout(configure(course, setting), "demo", LAB))


def test_a_copy_of_the_demo_keeps_to_itself(course, tmp_path):
    (course.root / "shared").mkdir()
    holdout(configure(course, "c.Holdout.read_only = ['shared']"), "demo", LAB)
    before = snapshot(course.root)
    copy = shutil.copytree(course.root / "demo", tmp_path / "copy")
    holdout(copy, "new-term")
    assert snapshot(course.root) == before and not list(copy.glob("submitted/*"))
    holdout(course.root.rename(tmp_path / "renamed") / "demo", "grade", LAB)
    assert not course.root.exists()

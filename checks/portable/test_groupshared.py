"""Two Unix users of one group take turns in one course."""

import contextlib
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from courses import LAB, REPOSITORY, make_course
from disk import make_zip
from rounds import configure, source_cells, work

STAFF, FIRST, SECOND = 61000, 61001, 61002
CONFIG = """\
c.CourseDirectory.groupshared = True
c.Holdout.container = False
def seed(root):
    from holdout.course import Course, secret_seed

    kept = secret_seed(Course.load(root), "lab")
    return {"seed.txt": str(kept).encode()}
c.Holdout.judge_files = {"lab": seed}
"""
HOLDOUT = ["-c", "from holdout.cli import main; main()"]
REVIEW = f"""
import sys
sys.path += ["{REPOSITORY}/checks", "{REPOSITORY}/checks/pages"]
from holdout.course import Course
from marker import Marker
Marker(Course.load(), sys.argv[1]).give("all-right", sys.argv[1])
"""


def as_user(user, words, **options):
    """Their own group comes first, as on most machines."""
    who = {"user": user, "group": user, "extra_groups": [STAFF], "umask": 0o022}
    return subprocess.run(words, **who, capture_output=True, text=True, **options)


@pytest.fixture
def machine():
    """A folder that both can reach, with a Python that both can run."""
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("only root can be two users")
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)
        version = f"python{sysconfig.get_python_version()}"
        libraries = [sysconfig.get_path("purelib"), REPOSITORY / "src", REPOSITORY / "checks"]
        reads = ["-c", "import os, sys; [*map(os.listdir, sys.argv[1:])]", *libraries]
        for python in (sys.executable, f"/usr/bin/{version}"):
            with contextlib.suppress(OSError):
                if not as_user(FIRST, [python, *reads]).returncode:
                    break
        else:
            pytest.skip("other users cannot read this Python or its libraries")
        subprocess.run([python, "-m", "venv", "--without-pip", folder / "venv"], check=True)
        (packages := folder / "venv" / "lib" / version / "site-packages").rmdir()
        packages.symlink_to(libraries[0])
        for user in (FIRST, SECOND):
            (folder / str(user)).mkdir(0o700)
            os.chown(folder / str(user), user, user)
        yield folder


def test_each_can_go_on_from_the_other(machine):
    course = make_course(machine / "course")
    configure(course, CONFIG)
    (course.root / "staff").mkdir()
    for script in (REPOSITORY / "staff").glob("*.py"):
        shutil.copy(script, course.root / "staff")
    shutil.rmtree(course.state)
    # As docs/sharing.md says.
    setup = "chmod -R g+rwX,o= . && find . -type d -exec chmod g+s {} +"
    subprocess.run(["chown", "-R", f"{FIRST}:{STAFF}", course.root], check=True)
    subprocess.run(setup, shell=True, cwd=course.root, check=True)

    def do(user, *words):
        home = {"HOME": str(machine / str(user)), "PATH": os.defpath, "LANG": "C.UTF-8"}
        done = as_user(user, [machine / "venv/bin/python", *words], cwd=course.root, env=home)
        said = done.stdout + done.stderr
        assert not done.returncode and "ermission denied" not in said, said
        assert "not permitted" not in said, said

    def hand_in(user, **answers):
        make_zip(machine / "in.zip", {"all-right.ipynb": work(course, **answers)})
        do(user, *HOLDOUT, "import", LAB, machine / "in.zip")

    def exported(user):
        do(user, *HOLDOUT, "export", LAB, "-o", "marks.csv")
        return (course.root / "marks.csv").read_text().splitlines()[1].split(",")

    hand_in(SECOND, total="total = 41")
    do(FIRST, "-m", "nbgrader", "autograde", LAB)
    do(SECOND, "-c", REVIEW, "1")
    assert "3" in exported(FIRST)
    with source_cells(course) as cells:
        cells["intro"].source += " Again."
    hand_in(FIRST)
    do(SECOND, *HOLDOUT, "grade", LAB)  # It releases, too.
    do(FIRST, "-c", REVIEW, "2")
    assert "7" in exported(SECOND)
    do(FIRST, "-m", "nbgrader", "generate_assignment", LAB, "--force")
    assert "7" in exported(FIRST)
    do(SECOND, *HOLDOUT, "restore")
    do(FIRST, *HOLDOUT, "new-term")

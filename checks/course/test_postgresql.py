"""A whole round with the gradebook on a real PostgreSQL server."""

import glob
import os
import shutil
import subprocess
import tempfile

import pytest
from courses import HOLDOUT_ON, LAB, STOCK, cell, make_course
from downloads import run_import
from pages.marker import Marker
from processes import installed, run
from rounds import exported, exported_scores, holdout, mark, nbgraders_export, source_cells, work
from sqlalchemy import text

POLICY = "c.Deadlines.update(timezone='UTC', due={'lab': '2020-03-03'}, percent_per_day=10)\n"


@pytest.fixture(scope="module")
def url():
    """The server listens only on a socket in its own folder."""
    debians = max(glob.glob("/usr/lib/postgresql/*/bin/pg_ctl"), default=None)
    program = installed(shutil.which("pg_ctl") or debians, "PostgreSQL")
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*words):
            subprocess.run([program, "-sD", "data", *words], cwd=folder, user=user, check=True)

        control("init", "-o", "--no-sync -U holdout -A trust -E UTF8")
        control("start", "-l", "log", "-o", f"-F -k {folder} -h ''")
        yield f"postgresql+psycopg://holdout@/postgres?host={folder}"
        control("stop", "-m", "immediate")


def test_a_round(url, tmp_path):
    database = f"c.CourseDirectory.db_url = {url!r}\n"
    course = make_course(tmp_path / "course", config=HOLDOUT_ON + database + POLICY)

    def hand_in(day, **works):
        files = {
            f"Lab_{who}_attempt_2020-03-0{day}-10-00-00_lab.ipynb": works[who] for who in works
        }
        run_import(course, files)
        return holdout(course, "grade", LAB)

    hand_in(1, rewrites=work(course))
    assert "Still to mark (2)" in hand_in(4, late=work(course, why="A NUL: \0."))
    mark(course, "late", 2, "Well put.")
    mark(course, "rewrites", 1)
    assert exported_scores(course) == {"late": "6.3", "rewrites": "6"}

    with source_cells(course) as cells:
        cells["extra"] = cell("extra", "assert total", points=5)
        del cells["double-test"]
    assert "late: 6.3 -> 9" in hand_in(2, rewrites=work(course, why="Other."))
    assert exported_scores(course) == {"late": "9", "rewrites": ""}
    ta = Marker(course)
    assert ta.progress()["left"] == len(ta.claim()["own"]) == 1
    ta.undo(ta.give("rewrites", action="confirmed"))
    ta.give("rewrites", items=[0])
    edit = ta.edit(0, "1.5", "A NUL: \0.")
    assert exported_scores(course) == {"late": "9", "rewrites": "9.5"}
    ta.undo(edit)
    assert sorted(each["marker"] for each in ta.progress()["markers"]) == ["Formgrader", "first"]
    ta.service.close()
    assert exported_scores(course) == {"late": "9", "rewrites": "10"}

    with course.gradebook() as gradebook:
        gradebook.db.execute(text("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
        gradebook.db.commit()
    assert "has lost 3" in holdout(course, "release")
    holdout(course, "restore")
    assert exported_scores(course) == {"late": "9", "rewrites": "10"}
    ta = Marker(course)
    assert ta.states["rewrites"]["items"] and "first" in ta.sheet("rewrites")["html"]
    ta.service.close()

    config = course.root / "nbgrader_config.py"
    ours = config.read_text()
    config.write_text(STOCK + database)
    assert nbgraders_export(course)[0] == {"late": "9.0", "rewrites": "10.0"}
    assert run(course, "nbgrader", "db", "student", "remove", "late", "--force").returncode == 0
    config.write_text(ours)
    holdout(course, "new-term", "--to", tmp_path / "archive")
    assert "no work" in holdout(course, "export", LAB, status=1)
    assert exported(course.load(tmp_path / "archive"))["rewrites"]["score"] == "10"
    assert not (course.root / "gradebook.db").exists()

"""A package that was installed with `pip install -e` reads its own data, and no more."""

import subprocess
import sysconfig
import venv
from pathlib import Path

from courses import HOLDOUT_ON, answered, cell, make_course, marks, solution, submit

READS = """from pathlib import Path
def rows(): return (Path(__file__).parent / 'rows.txt').read_text()
"""
PEEKS = """import os, rowkit
rows = rowkit.rows()
try: private = open(os.path.dirname(rowkit.__file__) + '/../private.txt').read()
except OSError: private = None"""


def test_its_folder_is_readable_and_its_project_is_not(tmp_path):
    (package := tmp_path / "project" / "rowkit").mkdir(parents=True)
    (package / "__init__.py").write_text(READS)
    (package / "rows.txt").write_text("rows")
    (package.parent / "private.txt").write_text("private")
    # The files that pip writes for it (PEPs 610 and 660), in a Python that has all else as well.
    venv.create(python := tmp_path / "python")
    site = Path(sysconfig.get_path("purelib", vars={"base": str(python)}))
    libraries = sysconfig.get_path("purelib")
    (site / "libraries.pth").write_text(f"import site; site.addsitedir({libraries!r})")
    (site / "rowkit.pth").write_text(str(package.parent))
    (about := site / "rowkit-1.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: rowkit\nVersion: 1\n")
    origin = f'{{"url": "{package.parent.as_uri()}", "dir_info": {{"editable": true}}}}'
    (about / "direct_url.json").write_text(origin)
    cells = [
        cell("read", solution(PEEKS), solution=True),
        cell("own", "import rowkit\nassert rows == rowkit.rows() == 'rows'", points=1),
        cell("other", "assert private is None", points=1),
    ]
    course = make_course(
        tmp_path / "course",
        cells,
        f"{HOLDOUT_ON}c.Holdout.read_only = [{libraries!r}]\n",
        judge=None,
    )
    submit(course, "reads", answered(course, {"read": PEEKS}))
    words = [python / "bin" / "python", "-m", "nbgrader", "autograde", "lab"]
    subprocess.run(words, cwd=course.root, check=True)
    assert marks(course, "reads") == {"own": 1, "other": 1}

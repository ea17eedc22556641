"""The copy of a course in which `holdout demo` grades its sample class."""

import shutil

from holdout.course import (
    BESIDE_THE_LABS,
    CONFIG_FILE,
    Course,
    Deadlines,
    backups_folder,
    copy_release_options,
    shared_folder,
)
from holdout.errors import HoldoutError
from holdout.files import remove
from holdout.grading.trial_run import confines

_IGNORE_ALL = "# `holdout demo` makes this folder anew each time.\n*\n"
_CONFIG = """\
# The course's own settings, less all that could reach its real work, marks or students.
from pathlib import Path

import holdout

c = get_config()
demo = Path(__file__).resolve().parent
course = demo.parent if (demo.parent / {config!r}).exists() else Path({course!r})
load_subconfig({config!r}, path=str(course))
holdout.switch_on(c)

c.CourseDirectory.root = str(demo)
c.CourseDirectory.db_url = f"sqlite:///{{demo}}/gradebook.db"
c.CourseDirectory.directory_structure = "{{nbgrader_step}}/{{student_id}}/{{assignment_id}}"
for step in ("source", "release", "solution", "submitted", "autograded", "feedback"):
    c.CourseDirectory[step + "_directory"] = step
c.CourseDirectory.student_id = c.CourseDirectory.notebook_id = "*"
c.Autograde.create_student = True
c.Deadlines.due, c.Deadlines.extensions = {due!r}, {{}}
c.Exchange.root = str(demo / "exchange")
for converter in ("BaseConverter", "GenerateAssignment", "Autograde", "GenerateFeedback"):
    c[converter].pop("pre_convert_hook", None)
    c[converter].pop("post_convert_hook", None)
c.Holdout.read_only = [str(course / name) for name in {shared!r}]
c.Holdout.confine = {confine!r}
"""


def copy_course(course: Course, labs: list[str]) -> Course:
    root = course.root / "demo"
    ignore = root / ".gitignore"
    if root.exists():
        if not (ignore.is_file() and ignore.read_bytes() == _IGNORE_ALL.encode()):
            raise HoldoutError(f"{root} was not made by `holdout demo`. Move it out of the way.")
        remove(root)
    root.mkdir()
    ignore.write_bytes(_IGNORE_ALL.encode())
    for lab in labs:
        shutil.copytree(course.folder("source", lab), root / "source" / lab)
    for name in BESIDE_THE_LABS:
        if (path := course.root / name).exists():
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, root / name)
    (root / CONFIG_FILE).write_text(_config(course, labs), encoding="utf-8")
    demo = Course.load(root)
    copy_release_options(course, demo)
    remove(backups_folder(demo))  # Marks given in the last demo are no loss.
    return demo


def _config(course: Course, labs: list[str]) -> str:
    shared = (shared_folder(course.config, name) for name in course.settings.read_only)
    return _CONFIG.format(
        config=CONFIG_FILE,
        course=str(course.root),
        due={lab: str(date) for lab, date in Deadlines.of(course).due.items() if lab in labs},
        confine=confines(course),
        shared=[
            str(path.relative_to(course.root) if path.is_relative_to(course.root) else path)
            for path in shared
        ],
    )

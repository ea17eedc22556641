"""`holdout init`: a new course, from the files in `template/`."""

import re
from pathlib import Path

from holdout.course import CONFIG_FILE, Course
from holdout.errors import HoldoutError
from holdout.files import replace_file
from holdout.grading.expected import release_lab

# Files that git or Python tools would act on where they lie carry the extra suffix `.in`.
_TEMPLATE = Path(__file__).with_name("template")


def start_course(root: Path) -> Course:
    root = root.resolve()
    if (root / CONFIG_FILE).exists():
        raise HoldoutError(
            f"{root} is a course already. To switch Holdout on, add two lines to its "
            f"{CONFIG_FILE}, below `c = get_config()`:\n  import holdout\n  holdout.switch_on(c)"
        )
    if taken := [name for name in ("source", "release", "staff") if (root / name).exists()]:
        raise HoldoutError(f"{root} already has {' and '.join(taken)}. Choose a new folder.")
    course_id = "-".join(re.findall(r"\w+", root.name)) or "course"
    for template in filter(Path.is_file, _TEMPLATE.rglob("*")):
        path = root / str(template.relative_to(_TEMPLATE)).removesuffix(".in")
        # A new repository may have its own README.md and .gitignore: add to them.
        before = path.read_bytes() + b"\n" if path.exists() else b""
        replace_file(path, before + template.read_bytes().replace(b"$COURSE", course_id.encode()))
    course = Course.load(root)
    for lab in course.labs():
        release_lab(course, lab)
    return course

"""`holdout init` and `holdout new-lab`: a new course or lab, from the files in `template/`."""

import re
from pathlib import Path

from holdout.course import CONFIG_FILE, Course
from holdout.errors import HoldoutError
from holdout.files import allowed_name, replace_file
from holdout.grading.expected import release_lab

# Files that git or Python tools would act on where they lie carry the extra suffix `.in`.
_TEMPLATE = Path(__file__).with_name("template")
_EXAMPLE = "temperatures"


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
    for template in _TEMPLATE.glob("*.in"):
        path = root / template.name.removesuffix(".in")
        # A new repository may have its own README.md and .gitignore: add to them.
        before = path.read_bytes() + b"\n" if path.exists() else b""
        replace_file(path, before + template.read_bytes().replace(b"$COURSE", course_id.encode()))
    course = Course.load(root)
    start_lab(course, _EXAMPLE)
    return course


def start_lab(course: Course, name: str) -> Path:
    """Returns its notebook."""
    if not re.fullmatch(r"[^\W_][\w.-]{0,63}(?<!\.)", name) or allowed_name(name) != name:
        raise HoldoutError(f"A lab cannot be called {name!r}. Use letters, digits and hyphens.")
    folder, bank = course.folder("source", name), course.root / "staff" / "bank" / f"{name}.toml"
    if taken := [path for path in (folder, course.folder("release", name), bank) if path.exists()]:
        raise HoldoutError(f"{taken[0]} is there already. Choose another name.")
    notebook = folder / f"{name}.ipynb"
    replace_file(notebook, (_TEMPLATE / "lab" / "lab.ipynb").read_bytes())
    replace_file(
        folder / "data" / "readings.csv", (_TEMPLATE / "lab" / "readings.csv").read_bytes()
    )
    replace_file(bank, (_TEMPLATE / "lab" / "bank.toml").read_bytes())
    release_lab(course, name)
    return notebook

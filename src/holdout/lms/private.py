"""Keeps rosters, downloads and marks out of git, wherever in a repository they were saved."""

import re
import shutil
import subprocess
from pathlib import Path

from holdout.course import Course


def keep_out_of_git(course: Course, *paths: Path | None) -> None:
    """Add the course's own results, and these paths, to the repository's private ignore list."""

    def git(*words: str) -> list[str]:
        run = subprocess.run(["git", "-C", course.root, *words], capture_output=True, text=True)
        return run.stdout.splitlines()

    found = shutil.which("git") and git(
        "rev-parse", "--show-toplevel", "--git-path", "info/exclude"
    )
    if not found:
        return
    top, exclude = Path(found[0]).resolve(), course.root / found[1]
    steps = [course.folder(step, ".") for step in ("submitted", "autograded", "feedback")]
    rules = []
    for path in filter(None, [*paths, *steps, course.root / "reports", course.root / ".holdout"]):
        path = path.resolve()
        inside = path.is_relative_to(top) and not course.root.is_relative_to(path)
        if inside and git("ls-files", "--others", "--exclude-standard", "--", f":(literal){path}"):
            rules.append("/" + re.sub(r"([\\*?\[ ])", r"\\\1", path.relative_to(top).as_posix()))
    if rules:
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a", encoding="utf-8") as file:
            file.write("\n".join(["", *rules, ""]))

"""Keeps students out of git: a gradebook that holds any, and their work, rosters and marks."""

import functools
import logging
import os
import re
import shutil
import subprocess
from pathlib import Path

from nbgrader.api import Student
from sqlalchemy import event
from sqlalchemy.engine import URL, make_url
from sqlalchemy.exc import ArgumentError

from holdout.course.folders import Course


def gradebook_file(url: str | URL) -> Path | None:
    """None for a gradebook on a server."""
    try:
        url = make_url(url)
    except ArgumentError:
        return None  # `Course.gradebook` reports it.
    in_a_file = url.get_backend_name() == "sqlite" and url.database
    return Path(url.database or "").resolve() if in_a_file else None


def git(
    folder: Path, *words: str | Path, index: Path | None = None
) -> subprocess.CompletedProcess[str]:
    command = ["git", "--literal-pathspecs", "-C", folder, *words]
    if not shutil.which("git"):
        return subprocess.CompletedProcess(command, 1, "", "git is not installed.")
    variables = os.environ | ({"GIT_INDEX_FILE": str(index)} if index else {})
    return subprocess.run(
        command, env=variables, capture_output=True, encoding="utf-8", errors="replace"
    )


def guard_gradebook(url: str | URL) -> None:
    """Call this before a student enters it."""
    if not (path := gradebook_file(url)):
        return
    if git(path.parent, "ls-files", "-t", path).stdout.startswith("H"):  # Tracked.
        failure = git(path.parent, "update-index", "--skip-worktree", path).stderr
        outcome = f"git could not be told: {failure}" if failure else "git will leave it alone."
    elif _exclude(path.parent, [path]):
        outcome = "git will ignore it."
    else:
        return
    logging.getLogger(__name__).warning("%s now holds students; %s", path.name, outcome)


def keep_out_of_git(course: Course, *paths: Path | None) -> None:
    """The course's own results, and these paths, wherever in the repository they were saved."""
    found = [path.resolve() for path in [*paths, *course.result_folders] if path]
    _exclude(course.root, [path for path in found if not course.root.is_relative_to(path)])


def _exclude(folder: Path, paths: list[Path]) -> bool:
    """Add those that git would offer to commit to its private ignore list. Tells if any was."""
    found = git(folder, "rev-parse", "--show-toplevel", "--git-path", "info/exclude")
    if found.returncode:
        return False
    top, exclude = (Path(folder, line).resolve() for line in found.stdout.splitlines())
    rules = [
        "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path.relative_to(top).as_posix())
        for path in paths
        if path.is_relative_to(top)
        and git(folder, "ls-files", "--others", "--exclude-standard", "--", path).stdout
    ]
    if rules:
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a", encoding="utf-8") as file:
            file.write("\n".join(["", *rules, ""]))
    return bool(rules)


def guard_every_gradebook() -> None:
    """Covers `nbgrader db student add`, Formgrader and whatever else adds a student."""
    once = functools.cache(guard_gradebook)
    event.listen(Student, "before_insert", lambda _, connection, __: once(connection.engine.url))

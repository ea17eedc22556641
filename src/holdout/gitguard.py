"""Keeps a gradebook that holds students out of git."""

import logging
import shutil
import subprocess
from pathlib import Path

from sqlalchemy.engine import URL, make_url

from holdout.course import Course


def guard(course: Course) -> None:
    """Call this before a student enters the gradebook."""
    guard_database(make_url(course.directory.db_url))


def guard_database(url: URL) -> None:
    if url.get_backend_name() != "sqlite" or not url.database or not shutil.which("git"):
        return
    path = Path(url.database).resolve()

    def git(*words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", "-C", path.parent, *words], capture_output=True, text=True)

    listed = git("ls-files", "-t", "--cached", "--others", "--exclude-standard", path.name).stdout
    if listed.startswith("H"):  # Tracked.
        failure = git("update-index", "--skip-worktree", path.name).stderr
        outcome = f"git could not be told: {failure}" if failure else "git will leave it alone."
    elif listed.startswith("?"):  # Neither tracked nor ignored.
        exclude = path.parent / git("rev-parse", "--git-path", "info/exclude").stdout.strip()
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a") as rules:
            rules.write(f"\n{path.name}\n")
        outcome = "git will ignore it."
    else:
        return
    logging.getLogger(__name__).warning("%s now holds students; %s", path.name, outcome)

"""Where a course's backups are: outside it, so that no git command can remove them.

Their folder is named after the course's place. The course lists the places that it has had, so
that the backups follow when it is moved, but not into a copy while the original is still there.
"""

import contextlib
import json
from pathlib import Path

from platformdirs import user_data_path

from holdout.course.folders import Course
from holdout.course.upkeep.git import gradebook_file
from holdout.files import digest, move, replace_file

PLACES = "holdout-places.json"


def data_folder() -> Path:
    """This user's, for all their courses."""
    return user_data_path("holdout", appauthor=False)


def backups_folder(course: Course) -> Path:
    where = gradebook_file(course.directory.db_url) or course.root
    folder = data_folder() / "backups" / f"{course.root.name}-{digest({'': bytes(where)})[:12]}"
    with contextlib.suppress(OSError):  # Another command moved them first, or the disk is full.
        _follow(course, folder)
    return folder


def _follow(course: Course, folder: Path) -> None:
    git = course.root / ".git"  # There it outlasts `git clean`.
    file = (git if git.is_dir() else course.root / ".holdout") / PLACES
    places: dict[str, str] = {}  # The course's folder, by the name of its backups'.
    with contextlib.suppress(FileNotFoundError, ValueError):
        places = json.loads(file.read_bytes())
    # They stay listed, since each colleague has backups of their own to move.
    left = {name: root for name, root in places.items() if not Path(root).exists()}
    for earlier in (folder.with_name(name) for name in reversed(left)):
        if earlier.exists() and not folder.exists():
            move(earlier, folder)
    now = left | ({folder.name: str(course.root)} if folder.exists() else {})
    if now != places:  # A copy forgets the original's place, or it would follow that later.
        replace_file(file, json.dumps(now).encode())

"""Where a course's backups are: outside it, so that no git command can remove them."""

from pathlib import Path

from platformdirs import user_data_path

from holdout.course.folders import Course
from holdout.course.upkeep.git import gradebook_file
from holdout.files import digest


def backups_folder(course: Course) -> Path:
    where = gradebook_file(course.directory.db_url) or course.root
    name = f"{course.root.name}-{digest({'': bytes(where)})[:12]}"
    return user_data_path("holdout", appauthor=False) / "backups" / name

"""Ends a term: its students, work and marks go into an archive, and the labs stay."""

import contextlib
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

from nbgrader import api
from sqlalchemy import delete, text, update

from holdout.course.folders import CONFIG_FILE, Course
from holdout.course.gradebook import tables
from holdout.course.labs.selfchecks import BESIDE_THE_LABS
from holdout.course.submissions.receipts import IMPORTS
from holdout.course.upkeep.backup_folder import backups_folder
from holdout.course.upkeep.backups import copy_gradebook, copy_name
from holdout.course.upkeep.git import git, gradebook_file
from holdout.errors import HoldoutError
from holdout.files import remove, replacing

_OF_THE_LABS = ("data", "master-*", "*lock")  # In the state folder. All else is of the term.


def start_new_term(course: Course, archive: Path | None) -> Path:
    """Returns the archive, which is a course of its own. Nothing is removed until it is whole."""
    name = f"{course.root.name}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    archive = (archive or backups_folder(course).parents[1] / "terms" / name).resolve()
    if archive.is_relative_to(course.root) or (archive.exists() and any(archive.iterdir())):
        raise HoldoutError(f"Choose a new folder outside the course, which {archive} is not.")
    with course.lock():
        leaving = _of_the_term(course)
        with replacing(archive) as (draft, put_in_place):
            draft.mkdir(mode=0o700, parents=True)
            labs = [
                course.folder(step, lab) for step in ("source", "release") for lab in course.labs()
            ]
            frame = filter(None, map(course.config.IncludeHeaderFooter.get, ("header", "footer")))
            names = (*BESIDE_THE_LABS, CONFIG_FILE, *frame)
            beside = [course.root / name for name in names]
            for path in filter(Path.exists, [*labs, *beside, *leaving]):
                _copy(course, path, draft)
            if backups_folder(course).exists():
                shutil.copytree(backups_folder(course), draft / "backups")
            copy_gradebook(course, draft / "gradebook.db")
            _point_at_itself(draft / CONFIG_FILE)
            put_in_place()
        remove(backups_folder(course))
        _empty_gradebook(course)
        for path in leaving:
            remove(path)
            with contextlib.suppress(OSError):
                path.parent.rmdir()  # The student's own folder, once it is empty.
    return archive


def _of_the_term(course: Course) -> list[Path]:
    results = [
        course.folder(step, lab, student)
        for step in ("submitted", "autograded", "feedback")
        for students in ("*", IMPORTS)
        for lab, student in course.find(step, "*", students)
    ]
    state = [path for path in course.state.iterdir() if not any(map(path.match, _OF_THE_LABS))]
    return [*results, *state, *course.root.glob("reports/*")]


def _copy(course: Course, path: Path, archive: Path) -> None:
    inside = path.is_relative_to(course.root)
    copy = archive / (path.relative_to(course.root) if inside else Path(*path.parts[-3:]))
    copy.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() and not path.is_symlink():
        shutil.copytree(path, copy, symlinks=True)
    elif not os.path.lexists(copy):  # A header may have come with its folder.
        shutil.copy2(path, copy, follow_symlinks=False)


def _point_at_itself(config: Path) -> None:
    """Or a command in the archive could reach the live course."""
    with config.open("a", encoding="utf-8") as file:
        file.write(
            "\n# Added by `holdout new-term`.\n"
            "c.CourseDirectory.root = __import__('os').path.dirname(__file__)\n"
            "c.CourseDirectory.db_url = f'sqlite:///{c.CourseDirectory.root}/gradebook.db'\n"
        )


def _empty_gradebook(course: Course) -> None:
    people = (api.Grade, api.Comment, api.SubmittedNotebook, api.SubmittedAssignment, api.Student)
    with course.gradebook() as gradebook:
        for table in reversed(tables.METADATA.sorted_tables):
            if table not in (tables.STATE, tables.RUBRICS):
                gradebook.db.execute(table.delete())
        key = tables.STATE.c.key
        gradebook.db.execute(tables.STATE.delete().where(key != "format", key.not_like("files:%")))
        # Or a colleague's own backups would show the old term's marks as lost.
        tables.write_state(gradebook.db, "backup", copy_name())
        for rows in people:
            gradebook.db.execute(delete(rows))
        gradebook.db.execute(update(api.Assignment).values(duedate=None))
        gradebook.db.commit()
        if path := gradebook_file(course.directory.db_url):
            gradebook.db.execute(text("VACUUM"))  # Or the file would still hold what was deleted.
            git(path.parent, "update-index", "--no-skip-worktree", path)

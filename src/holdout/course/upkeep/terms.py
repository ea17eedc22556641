"""Ends a term: its students, work and marks go into an archive, and the labs stay.

The gradebook notes the archive while this is under way, and is emptied last. So the same command
finishes what was interrupted, and takes along whatever came in meanwhile.
"""

import contextlib
from datetime import UTC, datetime
from pathlib import Path

from nbgrader import api
from sqlalchemy import delete, text, update

from holdout.course.folders import Course
from holdout.course.gradebook import tables
from holdout.course.students import read_students
from holdout.course.upkeep.archive import copy_labs, copy_term, term_files
from holdout.course.upkeep.backup_folder import backups_folder, data_folder
from holdout.course.upkeep.backups import copy_name
from holdout.course.upkeep.git import git, gradebook_file
from holdout.errors import HoldoutError
from holdout.files import remove, replacing

_UNDER_WAY = "new-term"


def start_new_term(course: Course, to: Path | None) -> Path:
    """Returns the archive, which is a course of its own. Nothing is removed until it is whole."""
    with course.changing(*course.labs()), course.lock():
        begun = _under_way(course)
        name = f"{course.root.name}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
        archive = (to or Path(begun.get("archive") or data_folder() / "terms" / name)).resolve()
        if begun and str(archive) != begun["archive"]:
            raise HoldoutError(
                f"A part of the term is in {begun['archive']} already. "
                "To move the rest there too, run `holdout new-term` without --to."
            )
        if not begun:
            begun = _begin(course, archive)
        elif not begun["emptied"]:
            copy_term(course, archive).write_fact(_UNDER_WAY, None)
        if not begun["emptied"]:
            for path in term_files(course):
                remove(path)
                with contextlib.suppress(OSError):
                    path.parent.rmdir()  # The student's own folder, once it is empty.
            remove(backups_folder(course))
            _empty_gradebook(course, begun | {"emptied": True})
        _wipe(course)
        course.write_fact(_UNDER_WAY, None)
    return archive


def unfinished_term(course: Course) -> str | None:
    """What to tell the user, if a new term was interrupted."""
    if not _under_way(course):
        return None
    return "`holdout new-term` was interrupted. Run it again before anything else."


def _under_way(course: Course) -> dict:
    begun = course.read_fact(_UNDER_WAY)
    if not begun or begun["root"] != str(course.root):  # A copy of the course has its own terms.
        return {}
    if begun["emptied"]:
        return {} if read_students(course) or term_files(course) else begun
    return begun if Path(begun["archive"], "gradebook.db").exists() else {}


def _begin(course: Course, archive: Path) -> dict:
    if archive.is_relative_to(course.root) or (archive.exists() and any(archive.iterdir())):
        raise HoldoutError(f"Choose a new folder outside the course, which {archive} is not.")
    begun = {"root": str(course.root), "archive": str(archive), "emptied": False}
    with replacing(archive) as (draft, put_in_place):
        draft.mkdir(mode=0o700, parents=True)
        copy_labs(course, draft)
        copy_term(course, draft).write_fact(_UNDER_WAY, None)
        course.write_fact(_UNDER_WAY, begun)
        put_in_place()
    return begun


def _empty_gradebook(course: Course, under_way: dict) -> None:
    """But for the rubrics, and tables that have `info={"outlasts_term": True}`."""
    people = (api.Grade, api.Comment, api.SubmittedNotebook, api.SubmittedAssignment, api.Student)
    with course.gradebook() as gradebook:
        for table in reversed(tables.METADATA.sorted_tables):
            if table not in (tables.STATE, tables.RUBRICS) and not table.info.get("outlasts_term"):
                gradebook.db.execute(table.delete())
        key = tables.STATE.c.key
        lasting = (key == "format") | key.like("files:%") | key.like("server:%")
        gradebook.db.execute(tables.STATE.delete().where(~lasting))
        # Or a colleague's own backups would show the old term's marks as lost.
        tables.write_state(gradebook.db, "backup", copy_name())
        tables.write_state(gradebook.db, _UNDER_WAY, under_way)
        for rows in people:
            gradebook.db.execute(delete(rows))
        gradebook.db.execute(update(api.Assignment).values(duedate=None))
        gradebook.db.commit()


def _wipe(course: Course) -> None:
    """Or the file would still hold what was deleted when git takes it up again."""
    if path := gradebook_file(course.directory.db_url):
        with course.gradebook() as gradebook:
            gradebook.db.execute(text("VACUUM"))
        git(path.parent, "update-index", "--no-skip-worktree", path)

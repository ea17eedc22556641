"""Copies of the gradebook, kept outside the course so that no git command can remove them.

The gradebook notes the name of its latest copy. One that notes another, and lacks what the
staff gave as the copy has it, was replaced or emptied. A mark that a TA clears is no loss.
"""

import contextlib
import logging
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from nbgrader import api
from sqlalchemy import Connection, column, create_engine, func, inspect, select, table, text
from sqlalchemy.exc import DatabaseError

from holdout.course.folders import Course
from holdout.course.gradebook import locks, tables
from holdout.course.gradebook.provenance import BY_HAND
from holdout.course.upkeep.backup_folder import backups_folder
from holdout.course.upkeep.git import gradebook_file, guard_gradebook
from holdout.errors import HoldoutError
from holdout.files import digest, move, replace_file

KEPT = 20
_SITTING = timedelta(minutes=15)  # While marking goes on, one copy is kept for each.
_DELAY_SECONDS = 3
_waiting: set[Path] = set()
_TIME = "%Y%m%d-%H%M%S-%f"
_LOST = "lost.db"  # The copy with marks that the gradebook lacks. It is never rotated away.
_SMALL_TABLES = (api.Student, api.Assignment, api.SubmittedAssignment, api.SubmittedNotebook)
_ALEMBIC = table("alembic_version", column("version_num"))


def copy_name() -> str:
    """For one made now. Later names sort after it."""
    return f"{datetime.now(UTC):{_TIME}}.db"


def back_up(course: Course) -> Path:
    with _locked(course) as folder:
        _pin_loss(course)
        path = folder / copy_name()
        draft = path.with_suffix(".draft")
        try:
            # Noted first, so that an interruption cannot look like a loss.
            with course.gradebook() as gradebook:
                tables.write_state(gradebook.db, "backup", path.name)
                tables.write_state(gradebook.db, "backup of", _contents(gradebook.db.connection()))
                gradebook.db.commit()
            copy_gradebook(course, draft)
            move(draft, path)
        finally:
            draft.unlink(missing_ok=True)
        _rotate(_copies(course))
    return path


def back_up_new_marks(course: Course) -> None:
    """Unless the latest copy has every fact, or there is none about a student."""
    with course.gradebook() as gradebook:
        live = gradebook.db.connection()
        if not live.scalar(select(api.Student.id).limit(1)):
            return
        noted, copies = tables.read_state(gradebook.db, "backup") or "", _copies(course)
        same = tables.read_state(gradebook.db, "backup of") == _contents(live)
    if not (same and copies and copies[-1].name == noted):
        back_up(course)


def back_up_soon(course: Course) -> None:
    """For after each mark. It does not keep the TA waiting, and the process waits for it."""

    def run() -> None:
        _waiting.discard(course.root)
        try:
            back_up_new_marks(course)
        except (OSError, DatabaseError) as error:
            logging.getLogger(__name__).warning("The gradebook was not backed up: %s", error)

    if course.root not in _waiting:
        _waiting.add(course.root)
        threading.Timer(_DELAY_SECONDS, run).start()


def lost_marks(course: Course) -> str | None:
    """What to tell the user, if the gradebook has lost something that grading cannot give back."""
    if not backups_folder(course).exists():
        return None
    with _locked(course) as folder:
        _pin_loss(course)
        if not (lost := folder / _LOST).exists():
            return None
        if missing := _missing(course, lost):
            return (
                f"The gradebook has lost {missing} of the marks and comments that were given by "
                "hand, and of the groups, extensions and decisions. `holdout restore` brings back "
                "its backup. If they are meant to be gone, run `holdout restore --dismiss`."
            )
        lost.unlink()
    return None


def require_no_loss(course: Course) -> None:
    """Before marks go out. Beneath a lost override lies an automatic mark that looks final."""
    if loss := lost_marks(course):
        raise HoldoutError(f"No mark can go out yet. {loss}")


def restore_backup(course: Course, chosen: Path | None = None) -> tuple[Path, Path | None]:
    """Returns the copy that was brought back, and where the gradebook that it replaced is."""
    with _locked(course) as folder:
        _pin_loss(course)
        links = _present_links(course)
        found = [path for path in [*_copies(course), folder / _LOST] if path.exists()]
        if not (backup := chosen or next(reversed(found), None)):
            raise HoldoutError(f"There is no backup of this course in {folder}.")
        _saved_marks(backup)  # Fails for a file that is no gradebook.
        replaced = folder / f"replaced-{copy_name()}"
        if not (live := gradebook_file(course.directory.db_url)):
            copy_gradebook(course, replaced)
            with _opened(backup) as saved, course.gradebook() as gradebook:
                _copy_tables(saved, gradebook.db.connection())
                gradebook.db.commit()
        else:
            with locks.turn(live.parent, live.name) or contextlib.nullcontext():
                if live.exists():
                    shutil.copyfile(live, replaced)
                live.with_name(f"{live.name}-journal").unlink(missing_ok=True)
                replace_file(live, backup.read_bytes())
            guard_gradebook(course.directory.db_url)
        if links is not None:  # Or a link that was withdrawn would work again.
            with course.gradebook() as gradebook:
                gradebook.db.execute(tables.LINKS.delete())
                for link in links:
                    gradebook.db.execute(tables.LINKS.insert(), link)
                gradebook.db.commit()
        dismiss_loss(course)
    return backup, replaced if replaced.exists() else None


def _present_links(course: Course) -> list[dict] | None:
    """None if the gradebook was lost, and with it the staff's links."""
    with contextlib.suppress(DatabaseError), course.gradebook() as gradebook:
        if tables.read_state(gradebook.db, "backup"):
            return list(map(dict, gradebook.db.execute(tables.LINKS.select()).mappings()))
    return None


def dismiss_loss(course: Course) -> None:
    """Take the gradebook as it is. The copy with the lost marks stays, under another name."""
    with _locked(course) as folder:
        back_up(course)
        if (lost := folder / _LOST).exists():
            if _missing(course, lost):
                shutil.copyfile(lost, folder / f"dismissed-{copy_name()}")
            lost.unlink()


def copy_gradebook(course: Course, path: Path) -> None:
    """As an SQLite file that nbgrader can open, also from a database server."""
    with course.gradebook() as gradebook:
        if gradebook_file(course.directory.db_url):
            with contextlib.closing(sqlite3.connect(path)) as copy:
                gradebook.db.connection().connection.driver_connection.backup(copy)
            return
        live = gradebook.db.connection(execution_options={"isolation_level": "REPEATABLE READ"})
        with _opened(path) as saved:
            for metadata in (api.Base.metadata, tables.METADATA):
                metadata.create_all(saved)
            saved.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)"))
            _copy_tables(live, saved)


def _copy_tables(source: Connection, target: Connection) -> None:
    tables.add_missing(source)  # The copy may be in an earlier format.
    tables.add_missing_columns(source)
    everything: list[Any] = [
        *api.Base.metadata.sorted_tables,
        *tables.METADATA.sorted_tables,
        _ALEMBIC,
    ]
    for each in reversed(everything):
        target.execute(each.delete())
    for each in everything:
        if rows := source.execute(each.select()).mappings().all():
            target.execute(each.insert(), list(map(dict, rows)))


def _pin_loss(course: Course) -> None:
    latest, lost = _copies(course)[-1:], backups_folder(course) / _LOST
    if not latest or lost.exists():
        return
    with contextlib.suppress(DatabaseError), course.gradebook() as gradebook:
        if (tables.read_state(gradebook.db, "backup") or "") >= latest[0].name:
            return
    if _missing(course, latest[0]):
        replace_file(lost, latest[0].read_bytes())


def _missing(course: Course, backup: Path) -> int:
    try:
        live = _live_marks(course)
    except DatabaseError as error:
        if not _is_damage(error):
            raise
        live = set()
    return len(_saved_marks(backup) - live)


def _is_damage(error: DatabaseError) -> bool:
    return getattr(error.orig, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT")


def _live_marks(course: Course) -> set[str]:
    with course.gradebook() as gradebook:
        return _given_by_staff(gradebook.db.connection())


def _saved_marks(backup: Path) -> set[str]:
    with _opened(backup) as saved:
        return _given_by_staff(saved)


def _given_by_staff(connection: Connection) -> set[str]:
    grade, comment, state = api.Grade, api.Comment, tables.STATE.c
    queries: list[Any] = [
        select(grade.id, grade.manual_score, grade.extra_credit).where(BY_HAND),
        select(comment.id, comment.manual_comment).where(comment.manual_comment != ""),
    ]
    if inspect(connection).has_table(tables.DECISIONS.name):
        queries += [select(tables.ENROLMENTS), select(tables.DECISIONS)]
        queries += [select(tables.STATE).where(state.key.like("seed:%"))]
    return {ascii(tuple(row)) for query in queries for row in connection.execute(query)}


def _contents(connection: Connection) -> str:
    """A digest. The bulky tables are left out, since they change only with one of the others."""
    left_out = (tables.STATE, tables.ANSWERS, tables.HISTORY, tables.FINDINGS, tables.CLAIMS)
    queries: list[Any] = [
        *(each.select() for each in tables.METADATA.sorted_tables if each not in left_out),
        tables.STATE.select().where(tables.STATE.c.key.not_like("backup%")),
        *(each.__table__.select() for each in _SMALL_TABLES),
        select(api.Grade.id).where(api.Grade.needs_manual_grade),
        select(func.count(), func.max(tables.HISTORY.c.time)),  # Its rows never change.
    ]
    rows = {ascii(tuple(row)) for query in queries for row in connection.execute(query)}
    return digest({"": "".join(sorted(rows | _given_by_staff(connection))).encode()})


def _copies(course: Course) -> list[Path]:
    return sorted(backups_folder(course).glob("[0-9]*.db"))


def _rotate(copies: list[Path]) -> None:
    """A busy hour must not push out last week's copy, so near neighbours go first."""
    while len(copies) > KEPT:
        times = [datetime.strptime(path.stem, _TIME) for path in copies]
        crowded = [n for n in range(1, len(copies) - 5) if times[n] - times[n - 1] < _SITTING]
        copies.pop(crowded[0] if crowded else 0).unlink()


@contextlib.contextmanager
def _locked(course: Course) -> Iterator[Path]:
    folder = backups_folder(course)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with course.lock():
        yield folder


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Connection]:
    engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(path))
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()

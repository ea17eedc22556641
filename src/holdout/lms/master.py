"""Keeps a lab's release and master cells in step with its source, also once work is graded."""

import hashlib
import shutil
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.api import Assignment, Gradebook
from nbgrader.converters import GenerateAssignment, NbGraderException

from holdout.course import CONFIG_FILE, Course
from holdout.errors import HoldoutError
from holdout.lms import cells
from holdout.lms.draft import draft_release

SELF_CHECKS = "tests.py"


@dataclass(frozen=True)
class MasterUpdate:
    changes: list[str]  # "total-test went from 3 to 4 points"
    backup: Path | None  # Of the gradebook, when it held work for this lab.


def update_master(course: Course, lab: str) -> MasterUpdate | None:
    """Release the lab again if its source has changed. No mark given by hand is ever lost."""
    _copy_self_checks(course, lab)
    update = None
    if masters := _changed_masters(course, lab):
        update = _make_room(course, lab, masters)
        try:
            course.convert(GenerateAssignment, lab, force=True)
        except NbGraderException as error:
            raise HoldoutError(f"`nbgrader generate_assignment {lab}` fails: {error}") from error
    _stamp_file(course, lab).write_text(_stamp(course, lab))
    return update


def master_changed(course: Course, lab: str) -> bool:
    """Whether `update_master` has work to do."""
    return _self_checks_differ(course, lab) or bool(_changed_masters(course, lab))


def regrade_note(course: Course, lab: str) -> Path:
    """Exists from a change of master until the regrade, and names the backup from before it."""
    return course.state / f"regrade-{lab}.txt"


def _changed_masters(course: Course, lab: str) -> dict[str, NotebookNode]:
    stamp = _stamp_file(course, lab)
    if stamp.exists() and stamp.read_text() == _stamp(course, lab):
        return {}
    with tempfile.TemporaryDirectory() as scratch, course.gradebook() as gradebook:
        draft = Path(scratch, lab)
        masters = draft_release(course, lab, draft)
        same_files = _digests(course, draft) == _digests(course, course.folder("release", lab))
        same_cells = cells.wanted_cells(masters) == cells.stored_cells(_find(gradebook, lab))
    return {} if same_files and same_cells else masters


def _make_room(course: Course, lab: str, masters: dict[str, NotebookNode]) -> MasterUpdate:
    with course.gradebook() as gradebook:
        assignment = _find(gradebook, lab)
        if assignment is None or not assignment.notebooks:
            return MasterUpdate([], None)
        new = cells.wanted_cells(masters)
        changes = cells.describe(cells.stored_cells(assignment), new)
        if not assignment.submissions:
            return MasterUpdate(changes, None)
        if endangered := cells.endangered_marks(assignment, new):
            raise HoldoutError(
                f"The source of {lab} no longer fits what was marked by hand:\n"
                + "".join(f"  {line}\n" for line in endangered)
                + "The release and the gradebook are as they were. "
                "Change or clear these marks, or undo the edit."
            )
        backup = _back_up(course, lab, gradebook)
        if not regrade_note(course, lab).exists():
            regrade_note(course, lab).write_text(str(backup.relative_to(course.root)))
        cells.reshape(gradebook.db, assignment, masters)
        return MasterUpdate(changes, backup)


def _back_up(course: Course, lab: str, gradebook: Gradebook) -> Path:
    path = course.state / "backups" / f"gradebook-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{lab}.db"
    path.parent.mkdir(exist_ok=True)
    # Table by table, so that a gradebook on a database server gets its backup too.
    with Gradebook(f"sqlite:///{path}", "") as backup:
        for table in Assignment.metadata.sorted_tables:
            if rows := gradebook.db.execute(table.select()).mappings().all():
                backup.db.execute(table.insert(), rows)
        backup.db.commit()
    return path


def _self_checks_differ(course: Course, lab: str) -> bool:
    """Whether this is a Holdout lab that uses the course's self-checks, and its copy is stale."""
    shared, source = course.root / SELF_CHECKS, course.folder("source", lab)
    copy = source / SELF_CHECKS
    if not shared.exists() or (copy.exists() and copy.read_bytes() == shared.read_bytes()):
        return False
    notebooks = (path.read_bytes() for path in source.glob("*.ipynb"))
    return any(b'"holdout"' in text and b"import tests" in text for text in notebooks)


def _copy_self_checks(course: Course, lab: str) -> None:
    if _self_checks_differ(course, lab):
        shared, copy = course.root / SELF_CHECKS, course.folder("source", lab) / SELF_CHECKS
        if copy.exists() and copy.stat().st_mtime > shared.stat().st_mtime:
            raise HoldoutError(
                f"{copy} was edited, but it is only a copy of {shared}. "
                "Make the change there, or delete the copy."
            )
        shutil.copy2(shared, copy)


def _stamp(course: Course, lab: str) -> str:
    """Of all that goes into a release and comes out. It spares the draft, which takes a second."""
    frame = course.config.IncludeHeaderFooter
    extras = [CONFIG_FILE, "autotests.yml", frame.get("header", ""), frame.get("footer", "")]
    with course.gradebook() as gradebook:
        stored = sorted(map(repr, cells.stored_cells(_find(gradebook, lab)).items()))
    parts = [
        *(_digests(course, course.folder(step, lab)) for step in ("source", "release")),
        [path.read_bytes() for name in extras if (path := course.root / name).is_file()],
        stored,
    ]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _stamp_file(course: Course, lab: str) -> Path:
    return course.state / f"master-{lab}.sha256"


def _digests(course: Course, folder: Path) -> dict[str, bytes]:
    return {name: hashlib.sha256(data).digest() for name, data in course.files(folder).items()}


def _find(gradebook: Gradebook, lab: str) -> Assignment | None:
    return gradebook.db.query(Assignment).filter_by(name=lab).one_or_none()

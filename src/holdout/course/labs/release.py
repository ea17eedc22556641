"""Keeps a lab's release and master cells in step with its source, also once work is graded."""

import contextlib
import shutil
from dataclasses import dataclass
from pathlib import Path

from nbgrader import api
from nbgrader.converters import GenerateAssignment

from holdout.course.folders import CONFIG_FILE, Course
from holdout.course.gradebook import stored_cells as cells
from holdout.course.gradebook.marks import note_scores
from holdout.course.labs.lab import Lab, read_lab
from holdout.course.labs.leaks import note_files
from holdout.course.labs.removals import NO_CONSENT, Consent, Removal
from holdout.course.labs.selfchecks import copy_self_checks, self_checks
from holdout.course.labs.stray_notebooks import refuse_stray_notebooks
from holdout.course.labs.trial_release import (
    TrialRelease,
    note_options,
    release_config,
    trial_release,
)
from holdout.course.upkeep.backups import back_up
from holdout.errors import HoldoutError
from holdout.files import digest, remove, replace_file, replacing
from holdout.version import own_version


@dataclass(frozen=True)
class Update:
    changes: dict[str, str]  # {"total-test": "went from 3 to 4 points"}
    backup: Path | None  # Of the gradebook, when it held work for this lab.
    notices: list[str]  # On the files that were left out.


def update_release(
    course: Course, lab: str, *, unasked: bool = False, consent: Consent = NO_CONSENT
) -> Update | None:
    """Release the lab again if its source has changed. `unasked`: on the way to grading."""
    with course.changing(lab):
        copy_self_checks(course, lab)
        if _is_stamped(course, lab):
            return None
        with trial_release(course, lab) as trial:
            if _stamp_if_released(trial):
                return None
        return _release(course.converter(GenerateAssignment, lab), lab, unasked, consent)


def release(converter: GenerateAssignment, lab: str) -> Update:
    """With the converter's own settings, whether anything has changed or not."""
    with Course.of(converter).changing(lab):
        note_options(Course.of(converter), lab)
        return _release(converter, lab, unasked=False, consent=NO_CONSENT)


def _release(converter: GenerateAssignment, lab: str, unasked: bool, consent: Consent) -> Update:
    """Whole or not at all."""
    course, pattern = Course.of(converter), converter.coursedir.notebook_id
    folder = course.folder("release", lab)
    converter.notebooks = sorted(map(str, course.folder("source", lab).glob(f"{pattern}.ipynb")))
    converter.run_pre_convert_hook()
    copy_self_checks(course, lab)
    with trial_release(course, lab, pattern) as trial, course.lock():
        old = cells.stored_cells(course, lab)
        kept = {name: old[name] for name in old.keys() - trial.masters.keys() if pattern != "*"}
        refuse_stray_notebooks(course, lab, trial.masters, known=old.keys() if unasked else None)
        backup, renames = None, dict[str, str]()
        with replacing(folder) as (draft, put_in_place):
            if pattern != "*" and folder.exists():
                shutil.copytree(folder, draft, copy_function=shutil.copyfile)  # Not read-only.
            shutil.copytree(trial.folder, draft, dirs_exist_ok=True)
            if not converter.no_database:
                backup, renames = _store(trial, old, kept, converter.create_assignment, consent)
                note_files(course, lab)
            put_in_place()
        for name in old.keys() - kept.keys() - trial.masters.keys() if backup else ():
            students = course.students("feedback", lab)  # Their old pages would still go out.
            remove(*(course.folder("feedback", lab, who) / f"{name}.html" for who in students))
    converter.set_permissions(lab, ".")
    converter.run_post_convert_hook()
    if pattern == "*" and not converter.no_database:
        replace_file(_stamp_file(course, lab), _stamp(course, lab).encode())
    notices = [f"{name} is not released: it {why}." for name, why in trial.withheld.items()]
    if any(why.startswith(("seems", "may", "is named")) for why in trial.withheld.values()):
        notices.append(
            f"To release such a file, list it: c.Holdout.public_files = {{{lab!r}: ['FILE']}}"
        )
    changes = {f"{was}.ipynb": f"is now {now}.ipynb" for was, now in renames.items()}
    old = {renames.get(name, name): rows for name, rows in old.items()}
    changes |= cells.describe_changes(old, kept | trial.cells) if old else {}
    return Update(changes, backup, notices)


def is_released(course: Course, lab: str) -> bool:
    """Whether release/ and the gradebook hold what the source would give."""
    if _is_stamped(course, lab):
        return True
    with trial_release(course, lab) as trial:
        return _is_as_released(trial)


def catch_up_with_release(course: Course, lab: str) -> str | None:
    """Give the gradebook the source's tests, if the release is the source's. Returns a notice.

    Git leaves a live gradebook alone, so a fix arrives in a clone with an older one.
    """
    if not any(course.folder("source", lab).glob("*.ipynb")) or _is_stamped(course, lab):
        return None
    changed = f"The source of {lab} has changed since its release. Run `holdout grade {lab}`."
    with contextlib.ExitStack() as stack:
        stack.enter_context(course.changing(lab))
        try:
            trial = stack.enter_context(trial_release(course, lab))
        except HoldoutError as error:
            return f"{error}\nThese marks are withheld until it can be released."
        if _stamp_if_released(trial):
            return None
        if course.files(trial.folder) != course.files(course.folder("release", lab)):
            return changed
        with course.lock():
            _store(trial, cells.stored_cells(course, lab), {}, create=True)
        return f"The gradebook had other tests for {lab} than its source. It has the source's now."


def last_lab(course: Course, lab: str) -> Lab:
    """As it was last released or, where release/ was tidied away, as it would be now."""
    if course.folder("release", lab).exists() or not cells.stored_cells(course, lab):
        return read_lab(course, lab)
    with trial_release(course, lab) as trial:
        return trial.lab()


def present_lab(course: Course, released: Lab) -> Lab:
    """The lab as its source stands now, whether that has been released or not."""
    lab = released.name
    if not any(course.folder("source", lab).glob("*.ipynb")) or _is_stamped(course, lab):
        return released
    with trial_release(course, lab) as trial:
        return released if _is_as_released(trial) else trial.lab()


def _is_as_released(trial: TrialRelease) -> bool:
    course, lab = trial.course, trial.name
    copied = course.files(course.folder("source", lab)).items() >= self_checks(course, lab).items()
    same_files = course.files(trial.folder) == course.files(course.folder("release", lab))
    return copied and same_files and trial.cells == cells.stored_cells(course, lab)


def _stamp_if_released(trial: TrialRelease) -> bool:
    course, lab = trial.course, trial.name
    if same := _is_as_released(trial):
        if trial.withheld:
            note_files(course, lab)
        replace_file(_stamp_file(course, lab), _stamp(course, lab).encode())
    return same


def _store(
    trial: TrialRelease,
    old: dict[str, cells.Rows],
    kept: dict[str, cells.Rows],
    create: bool,
    consent: Consent = NO_CONSENT,
) -> tuple[Path | None, dict[str, str]]:
    """`kept` are the notebooks that this release leaves alone. Returns any backup and new names."""
    course, lab, new = trial.course, trial.name, kept | trial.cells
    if new == old:
        return None, {}
    backup = None
    with course.gradebook() as gradebook:
        if not (assignment := cells.find_lab(gradebook.db, lab)):
            if not create:
                raise HoldoutError(f"No assignment called '{lab}' exists in the database.")
            assignment = api.Assignment(name=lab, course_id=gradebook.course_id)
            gradebook.db.add(assignment)
        removal = Removal(assignment, old, new, consent)
        if assignment.submissions:
            if refusal := removal.refusal("holdout", "release", lab):
                raise HoldoutError(
                    f"{lab} was not released, since its source no longer fits what was marked by "
                    f"hand:\n{refusal}\nOr undo the edit."
                )
            backup = back_up(course)
            note_scores(gradebook, lab)
        removal.rename_notebooks(gradebook.db)
        cells.store_cells(gradebook.db, assignment, trial.masters, leave=kept.keys())
        gradebook.db.commit()
    return backup, removal.renames


def _is_stamped(course: Course, lab: str) -> bool:
    stamp = _stamp_file(course, lab)
    return stamp.exists() and stamp.read_bytes() == _stamp(course, lab).encode()


def _stamp(course: Course, lab: str) -> str:
    """Of all that goes into a release and comes out. It spares the trial, which takes a second."""
    frame = release_config(course, lab).IncludeHeaderFooter
    extras = [CONFIG_FILE, "autotests.yml", frame.get("header", ""), frame.get("footer", "")]
    stored = cells.stored_cells(course, lab).items()
    parts = [
        own_version(),  # A later one may leave out more.
        *(digest(course.files(course.folder(step, lab))) for step in ("source", "release")),
        digest(
            {name: path.read_bytes() for name in extras if (path := course.root / name).is_file()}
        ),
        digest(self_checks(course, lab)),
        sorted(repr((name, *row)) for name, rows in stored for row in rows.items()),
    ]
    return digest({"": repr(parts).encode()})


def _stamp_file(course: Course, lab: str) -> Path:
    return course.state / f"master-{lab}.sha256"

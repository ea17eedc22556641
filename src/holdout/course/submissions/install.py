"""Puts an imported attempt into `submitted/` whole, with its time and receipt, or not at all.

It is made ready aside, and one rename says that it has arrived. Whoever looks next finishes the
moves that an interruption left.
"""

from collections.abc import Mapping
from datetime import datetime
from itertools import count
from pathlib import Path

from holdout.course.folders import Course
from holdout.course.gradebook.failures import write_failure
from holdout.course.submissions.receipts import RECEIPT, Receipt, imports_folder, read_receipt
from holdout.files import move, remove, write_files


def install(
    course: Course,
    lab: str,
    student: str,
    receipt: Receipt,
    time: datetime | None,
    files: Mapping[str, bytes] | None,
) -> None:
    """With no `files`, only the time and the receipt of the work that is there change."""
    stamp = {"timestamp.txt": f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()} if time else {}
    ready = {RECEIPT: receipt.to_json(), **stamp}
    ready |= {f"work/{name}": data for name, data in (files or {}).items()}
    _write_whole(course, lab, _arriving(course, lab) / student, ready)
    finish_installs(course, lab)


def keep_attempt(
    course: Course, lab: str, student: str, name: str, files: Mapping[str, bytes]
) -> None:
    """One that does not count."""
    _write_whole(course, lab, imports_folder(course, lab) / student / name, files)


def finish_installs(course: Course, lab: str) -> None:
    if _arriving(course, lab).exists():
        with course.lock():
            for arrival in sorted(_arriving(course, lab).glob("*")):
                _move_in(course, lab, arrival)
            remove(_arriving(course, lab))


def being_installed(course: Course, lab: str) -> set[str]:
    """The students whose new attempt an interruption left on its way."""
    return {path.name for path in _arriving(course, lab).glob("*")}


def _move_in(course: Course, lab: str, arrival: Path) -> None:
    """Each step is a rename that takes away its own cause, so this can be run again."""
    student, work, stamp = arrival.name, arrival / "work", arrival / "timestamp.txt"
    folder, kept = course.folder("submitted", lab, student), imports_folder(course, lab) / student
    kept.mkdir(exist_ok=True)
    if stamp.exists():
        move(stamp, (work if work.exists() else folder) / stamp.name)
    if work.exists():
        remove(course.folder("feedback", lab, student))
        if folder.exists():
            with course.gradebook() as gradebook:
                write_failure(gradebook.db, lab, student, None)
                gradebook.db.commit()
            receipt = read_receipt(course, lab, student)
            move(folder, _unused(kept / (receipt.attempt if receipt else "not-imported")))
        folder.parent.mkdir(parents=True, exist_ok=True)
        move(work, folder)
    if (arrival / RECEIPT).exists():
        move(arrival / RECEIPT, kept / RECEIPT)


def _write_whole(course: Course, lab: str, place: Path, files: Mapping[str, bytes]) -> None:
    draft = imports_folder(course, lab) / ".unpacking"
    with course.lock():
        try:
            remove(draft)
            write_files(draft, files)
            place.parent.mkdir(exist_ok=True)
            move(draft, place)
        finally:
            remove(draft)


def _arriving(course: Course, lab: str) -> Path:
    return imports_folder(course, lab) / ".arriving"


def _unused(place: Path) -> Path:
    others = (place.with_name(f"{place.name}-{number}") for number in count(2))
    return next(path for path in others if not path.exists()) if place.exists() else place

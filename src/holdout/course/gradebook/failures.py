"""Why a submission is not graded, kept until it is."""

from pathlib import Path

from holdout.course.folders import Course
from holdout.files import replace_file


def read_problems(course: Course, lab: str) -> dict[str, str]:
    """The cause for each student whose latest work is not graded."""
    return {
        path.stem: cause
        for path in sorted(_folder(course, lab).glob("*.txt"))
        if course.folder("submitted", lab, path.stem).exists() and (cause := _read(path))
    }


def note_problem(course: Course, lab: str, student: str, cause: str | None) -> None:
    path = _folder(course, lab) / f"{student}.txt"
    if cause is None:
        path.unlink(missing_ok=True)
    else:
        replace_file(path, cause.encode(errors="replace"))


def _read(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8") or "grading was cut short"
    except FileNotFoundError:  # It was graded meanwhile.
        return None


def _folder(course: Course, lab: str) -> Path:
    return course.state / "problems" / lab

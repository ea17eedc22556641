"""Why a submission is not graded, kept until it is."""

from pathlib import Path

from holdout.course import Course


def read_problems(course: Course, lab: str) -> dict[str, str]:
    """The cause for each student whose latest work is not graded."""
    return {
        path.stem: path.read_text(encoding="utf-8")
        for path in sorted(_folder(course, lab).glob("*.txt"))
        if course.folder("submitted", lab, path.stem).exists()
    }


def note_problem(course: Course, lab: str, student: str, cause: str | None) -> None:
    path = _folder(course, lab) / f"{student}.txt"
    if cause is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(cause, encoding="utf-8", errors="replace")


def _folder(course: Course, lab: str) -> Path:
    return course.state / "problems" / lab

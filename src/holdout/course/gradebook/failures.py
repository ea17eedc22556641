"""Why a submission is not graded, kept until it is."""

from sqlalchemy import select
from sqlalchemy.orm import scoped_session

from holdout.course.folders import Course
from holdout.course.gradebook.provenance import storable
from holdout.course.gradebook.tables import FAILURES


def read_failures(course: Course, lab: str) -> dict[str, str]:
    """The cause for each student whose latest work is not graded."""
    query = select(FAILURES.c.student, FAILURES.c.cause).filter_by(lab=lab)
    with course.gradebook() as gradebook:
        found = sorted(map(tuple, gradebook.db.execute(query)))
    return {who: cause for who, cause in found if course.folder("submitted", lab, who).exists()}


def write_failure(db: scoped_session, lab: str, student: str, cause: str | None) -> None:
    db.execute(FAILURES.delete().filter_by(lab=lab, student=student))
    if cause is not None:
        db.execute(FAILURES.insert().values(lab=lab, student=student, cause=storable(cause)))

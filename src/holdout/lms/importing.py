"""Carries out an import's plan. All is unpacked aside first, so a failure leaves no half."""

import shutil
import tempfile
from itertools import count
from pathlib import Path

from nbgrader.api import Assignment, Grade, Student, SubmittedAssignment, SubmittedNotebook
from nbgrader.utils import rmtree

from holdout.course import Course
from holdout.gitguard import guard
from holdout.lateness.receipts import imports_folder, read_receipt, time_handed_in, write_receipt
from holdout.lms.attempts import Attempt
from holdout.lms.delivery import Delivery, Outcome
from holdout.lms.people import usable_id
from holdout.lms.plan import Plan
from holdout.lms.roster import Person


def carry_out(course: Course, lab: str, plan: Plan) -> list[str]:
    """Returns the students whose new attempt replaced work that had been marked by hand."""
    with tempfile.TemporaryDirectory(dir=course.state, prefix="unpacking-") as scratch:
        moves: list[tuple[Path, Path]] = []
        for student, delivery in plan.deliveries.items():
            for attempt, place in _places(course, lab, student, delivery):
                moves.append((Path(scratch, str(len(moves))), place))
                _unpack(attempt, moves[-1][0])

        guard(course)
        marked = _update_gradebook(course, lab, plan)
        for student, delivery in plan.deliveries.items():
            if delivery.outcome is Outcome.NEWER:
                _set_aside(course, lab, student)
        for unpacked, place in moves:
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(unpacked, _unused(place))
    for student, delivery in plan.deliveries.items():
        if delivery.outcome is not Outcome.OLDER:
            _record(course, lab, student, delivery)
    return marked


def _places(
    course: Course, lab: str, student: str, delivery: Delivery
) -> list[tuple[Attempt, Path]]:
    """Where each attempt goes that is not here yet."""
    earlier, places = list(delivery.attempts), []
    if delivery.outcome in (Outcome.NEW, Outcome.NEWER):
        places.append((earlier.pop(), course.folder("submitted", lab, student)))
    elif delivery.outcome is Outcome.SAME:
        earlier.pop()
    here = delivery.outcome is Outcome.NEWER and read_receipt(course, lab, student)
    for attempt in earlier:
        place = imports_folder(course, lab) / student / _name(attempt.order, attempt.digest)
        if not place.exists() and not (here and place.name == _name(here.order, here.digest)):
            places.append((attempt, place))
    return places


def _unpack(attempt: Attempt, folder: Path) -> None:
    for name, upload in attempt.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(upload.entry.read())


def _set_aside(course: Course, lab: str, student: str) -> None:
    receipt = read_receipt(course, lab, student)
    name = _name(receipt.order, receipt.digest) if receipt else "not-imported"
    place = imports_folder(course, lab) / student / name
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(course.folder("submitted", lab, student), _unused(place))


def _record(course: Course, lab: str, student: str, delivery: Delivery) -> None:
    if delivery.outcome is not Outcome.SAME:
        # Without times to compare, nbgrader would take the old results for the new work's.
        for step in ("autograded", "feedback"):
            if (stale := course.folder(step, lab, student)).exists():
                rmtree(str(stale))
    if delivery.handed_in not in (None, time_handed_in(course, lab, student)):
        path = course.folder("submitted", lab, student) / "timestamp.txt"
        path.write_text(f"{delivery.handed_in:%Y-%m-%d %H:%M:%S.%f} UTC")
    if read_receipt(course, lab, student) != delivery.receipt:
        write_receipt(course, lab, student, delivery.receipt)


def _update_gradebook(course: Course, lab: str, plan: Plan) -> list[str]:
    replaced = {}  # Students, by the id of their submission.
    with course.gradebook() as gradebook:
        session = gradebook.db
        students = {student.id: student for student in session.query(Student)}
        submissions = session.query(SubmittedAssignment).join(Assignment).filter_by(name=lab)
        for submission in submissions.all():
            delivery = plan.deliveries.get(submission.student_id)
            if delivery and delivery.outcome in (Outcome.NEW, Outcome.NEWER):
                submission.timestamp = delivery.handed_in
                replaced[submission.id] = submission.student_id
            elif delivery and delivery.outcome is Outcome.SAME:
                submission.timestamp = delivery.handed_in or submission.timestamp
        by_hand = (
            session.query(SubmittedNotebook).join(Grade).filter(Grade.manual_score.is_not(None))
        )
        marked = [notebook for notebook in by_hand if notebook.assignment_id in replaced]
        for notebook in marked:
            notebook.flagged = True
        flagged = sorted({replaced[notebook.assignment_id] for notebook in marked})
        for student, person in plan.people.items():
            if usable_id(student):
                session.add(_described(students.get(student) or Student(id=student), person))
        session.commit()
    return flagged


def _described(student: Student, person: Person) -> Student:
    if person.name:
        student.first_name, student.last_name = person.first or None, person.last or None
    student.email = person.email or student.email
    student.lms_user_id = person.lms_id or student.lms_user_id
    return student


def _name(order: str, digest: str) -> str:
    return "-".join(filter(None, [order.lstrip("0"), digest]))


def _unused(place: Path) -> Path:
    others = (place.with_name(f"{place.name}-{number}") for number in count(2))
    return next(path for path in others if not path.exists()) if place.exists() else place

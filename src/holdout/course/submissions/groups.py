"""Whose hand-in counts for a group, and keeping the group's one set of marks with it.

Work stays in the folder of whoever it came from, so nothing is lost when a group changes. The
member whose folder counts is the group's author, and only the author is graded.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from nbgrader import api
from sqlalchemy import select

from holdout.course.folders import Course
from holdout.course.gradebook.failures import write_failure
from holdout.course.gradebook.provenance import BY_HAND, forget_removed
from holdout.course.submissions.enrolment import Enrolments
from holdout.course.submissions.reading import EXCHANGE_FILES, read_work, time_handed_in
from holdout.course.submissions.receipts import read_receipt
from holdout.errors import Unreadable
from holdout.files import digest, remove
from holdout.notebook.files import is_notebook, reads_as_notebook


@dataclass(frozen=True)
class GroupWork:
    author: str
    others: tuple[str, ...] = ()  # Members whose different work does not count.
    certain: bool = True  # Not so if nothing tells whether theirs is earlier.


@dataclass(frozen=True)
class _HandIn:
    student: str
    content: str  # Equal for copies.
    fitness: tuple[bool, ...]  # A higher one counts, even if it is earlier.
    time: datetime | None
    sent: datetime | None  # For the last time. To send work again is to choose it over a partner's.
    order: tuple[str, str] | None  # The LMS, and the place that it gives the attempt.
    imported: str


class Groups:
    def __init__(self, course: Course, lab: str, enrolments: Enrolments) -> None:
        self._course, self._lab, self._enrolments = course, lab, enrolments
        self._receipt = cache(lambda student: read_receipt(course, lab, student))
        self.choice = cache(self._choose)

    def has_left(self, student: str) -> bool:
        """Whether the work in their folder belongs to a group that goes on without them."""
        return self._owner(student) != self._enrolments[student].group

    def gather_marks(self) -> None:
        """Move each group's marks to its author. Grading then keeps those whose answer stands."""
        if not self._enrolments.groups:
            return
        with self._course.lock(), self._course.gradebook() as gradebook:
            by_group = defaultdict(list)
            marked = _hand_marked(gradebook, self._lab)
            for student in sorted(marked):
                by_group[self._owner(student)].append(student)
            for group, students in by_group.items():
                if group and (choice := self.choice(group)) and students != [choice.author]:
                    self._gather(gradebook, choice.author, {who: marked[who] for who in students})

    def _gather(self, gradebook: api.Gradebook, author: str, marked: dict[str, bool]) -> None:
        """What a TA has marked is never removed; the rest can be graded again."""
        kept = max(marked, key=lambda student: (marked[student], student == author))
        for student in marked:
            if student != kept and not marked[student]:
                self._drop_results(gradebook, student)
                gradebook.remove_submission(self._lab, student)
        if kept != author:
            self._drop_results(gradebook, kept)
            self._drop_results(gradebook, author)
            gradebook.update_or_create_student(author)
            submission = gradebook.find_submission(self._lab, kept)
            submission.student_id = author
            if self.has_left(kept):
                submission.extension = None
        forget_removed(gradebook.db)
        gradebook.db.commit()

    def _drop_results(self, gradebook: api.Gradebook, student: str) -> None:
        course, lab = self._course, self._lab
        remove(course.folder("autograded", lab, student), course.folder("feedback", lab, student))
        write_failure(gradebook.db, lab, student, None)

    def _owner(self, student: str) -> str:
        """The group that this student's work is for."""
        named = self._handed_in_for(student)
        return named if named in self._enrolments.groups else self._enrolments[student].group

    def _handed_in_for(self, student: str) -> str:
        receipt = self._receipt(student)
        return receipt.group if receipt else ""

    def _choose(self, group: str) -> GroupWork | None:
        """The latest hand-in counts, as of when it first came. None if there is none."""
        course, lab = self._course, self._lab
        members = [
            student
            for student in self._enrolments.groups.get(group, [])
            if student not in course.excluded_students and not self.has_left(student)
            if course.folder("submitted", lab, student).exists()
        ]
        if len(members) < 2:
            return GroupWork(members[0]) if members else None
        # Among equals, whoever is graded already stays the author.
        members.sort(key=lambda student: not course.folder("autograded", lab, student).exists())
        found = [self._hand_in(student, group) for student in members]
        best = max(each.fitness for each in found)
        first: dict[str, _HandIn] = {}
        for each in sorted(found, key=lambda each: each.time or datetime.max):
            if each.fitness == best:
                copy = first.setdefault(each.content, each)
                first[each.content] = replace(copy, imported=min(copy.imported, each.imported))
        rivals = list(first.values())
        latest = next((one for one in rivals if all(_is_later(one, o) for o in rivals)), None)
        chosen = latest or rivals[0]
        others = sorted(each.student for each in found if each.content != chosen.content)
        # Of two works that were handed in for other groups, the later has no better claim.
        certain = latest is not None and (len(rivals) == 1 or best[0])
        return GroupWork(chosen.student, tuple(others), certain)

    def _hand_in(self, student: str, group: str) -> _HandIn:
        course, lab, receipt = self._course, self._lab, self._receipt(student)
        # Reading every member's copy of what an LMS gave the whole group would be slow.
        content, has_notebook = (
            (receipt.digest, True) if receipt and receipt.group else self._look_at(student)
        )
        fitness = (
            self._handed_in_for(student) in ("", group),
            has_notebook,
            not (receipt and receipt.held_as_draft),
        )
        order = (receipt.lms, receipt.order) if receipt and receipt.order else None
        time = time_handed_in(course, lab, student)
        sent = time + receipt.sent_again_after if time and receipt else time
        imported = receipt.imported if receipt else ""
        return _HandIn(student, content, fitness, time, sent, order, imported)

    def _look_at(self, student: str) -> tuple[str, bool]:
        try:
            files = read_work(self._course, self._lab, student).files
        except (Unreadable, OSError):
            return student, True  # If it counts, grading will name the cause.
        contents = {
            digest({"": data}) for name, data in files.items() if name not in EXCHANGE_FILES
        }
        found = any(is_notebook(name) or reads_as_notebook(data) for name, data in files.items())
        return "".join(sorted(contents)), found


def _is_later(one: _HandIn, other: _HandIn) -> bool:
    """With no better sign, what was imported later is later, as for a student alone."""
    if one.sent and other.sent and one.sent != other.sent:
        return one.sent > other.sent
    if one.order and other.order and one.order[0] == other.order[0] and one.order != other.order:
        return one.order > other.order
    return one is other or "" < other.imported < one.imported


def _hand_marked(gradebook: api.Gradebook, lab: str) -> dict[str, bool]:
    """For each student who has marks, whether any mark or comment was given by hand."""
    submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    everyone = select(submission.student_id).join(submission.assignment)
    everyone = everyone.where(api.Assignment.name == lab)
    theirs = everyone.join(notebook, submission.notebooks)
    marks = theirs.join(api.Grade, notebook.grades).where(BY_HAND)
    comments = theirs.join(api.Comment, notebook.comments).where(api.Comment.manual_comment != "")
    by_hand = set(gradebook.db.scalars(marks.union(comments)))
    return {student: student in by_hand for student in gradebook.db.scalars(everyone)}

"""Decides what Canvas should get for each student, and posts it.

The comment that goes with a mark names that mark and its pages. So Canvas itself holds the record
of what was posted, for any machine and after any interruption.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from holdout.course import Course, Standing, read_receipt, time_handed_in, to_utc, two_decimals
from holdout.errors import HoldoutError
from holdout.files import digest
from holdout.lms.canvas.assignment import Assignment, asking
from holdout.lms.canvas.connection import Json, Unanswered
from holdout.lms.canvas.memory import Memory
from holdout.lms.exporting import pages_of, share_of

_COMMENT = "Your feedback is attached; download it to read it. [Holdout: {mark} points, {pages}]"
_RECORD = re.compile(r"\[Holdout: (?P<mark>[\d.]+) points, (?P<pages>\w+)\]")


@dataclass(frozen=True)
class Posting:
    """For one student. With neither `obstacle` nor `is_needed`, Canvas is up to date."""

    student: str
    mark: str
    in_canvas: str | None  # Before Canvas's own late penalty.
    new_pages: bool
    obstacle: str | None = None
    seconds_late: int | None = None  # Set where Canvas would deduct for a later attempt.

    @property
    def is_needed(self) -> bool:
        changes = self.mark != self.in_canvas or self.new_pages or self.seconds_late is not None
        return not self.obstacle and changes


class Poster:
    def __init__(
        self,
        course: Course,
        assignment: Assignment,
        memory: Memory,
        standings: dict[str, Standing],
        overwrite: Collection[str],
    ) -> None:
        """`overwrite` names those whose mark is to replace one that was changed in Canvas."""
        self._course, self._lab, self._assignment = course, assignment.people.lab, assignment
        self._memory, self._standings = memory, standings
        self._submissions, remote = dict(assignment.submissions), assignment.remote
        self.out_of = remote.get("points_possible") or 0
        in_points = remote.get("grading_type") in (None, "points", "percent", "letter_grade")
        if not self.out_of or not in_points or remote.get("moderated_grading"):
            raise HoldoutError(
                f"{assignment.name!r} takes no points from Holdout. In Canvas, give it points, "
                "have it show points, a percentage or a letter, and turn moderated grading off."
            )
        self._student_users = {each["user_id"] for each in self._submissions.values()}
        # Canvas gives one member's mark to the whole group, unless the assignment says otherwise.
        groups: dict[str, list[str]] = defaultdict(list)
        self._linked: dict[str, list[str]] = {}
        alone = remote.get("grade_group_students_individually")
        self._grades_groups = bool(remote.get("group_category_id") and not alone)
        for student, each in self._submissions.items():
            group = not alone and assignment.groups.present.get(each["user_id"])
            self._linked[student] = groups[group] if group else []
            self._linked[student].append(student)
        self._overwritten = {
            member: _mark_in(self._submissions[member])
            for student in overwrite
            for member in self._linked[student]
        }

    def plan(self) -> list[Posting]:
        final = (student for student, standing in self._standings.items() if standing.final)
        return [self._step(student) for student in final if student in self._submissions]

    def post(self, student: str) -> Posting:
        """Looks again first, since Canvas may have changed, or have acted without answering."""
        settings, failures = self._assignment.settings, 0
        while True:
            for each in self._concerned(student):
                again = self._assignment.read_again(self._submissions[each])
                self._submissions[each] = again
            try:
                if (step := self._step(student)).is_needed:
                    self._send(step)
                return step
            except Unanswered:
                failures += 1
                if failures >= settings.tries:
                    raise
                settings.wait(failures)

    def _concerned(self, student: str) -> list[str]:
        members = {*self._standings[student].partners, *self._linked[student]}
        return sorted(members & self._submissions.keys())

    def _step(self, student: str) -> Posting:
        mark, submission = self._mark(student), self._submissions[student]
        record = self._record(student)
        posted = record and record.group("mark", "pages")
        new_pages = posted != (mark, digest(self._pages(student)))
        late = self._assignment.true_lateness(submission, self._standings[student].timing.handed_in)
        obstacle = self._obstacle(student, mark)
        return Posting(student, mark, _mark_in(submission), new_pages, obstacle, late)

    def _obstacle(self, student: str, mark: str) -> str | None:
        if self._submissions[student].get("excused"):
            return "excused in Canvas"
        if not self._pages(student):
            return "their feedback page is missing"
        if not all(map(self._is_imported, self._concerned(student))):
            return "Canvas has another attempt than the graded one; import again"
        for member in self._linked[student]:
            submission = self._submissions[member]
            if submission.get("excused"):
                continue
            standing = self._standings.get(member)
            if not standing or not standing.final or self._mark(member) != mark:
                return f"Canvas would give the same mark to {member}"
            if self._was_changed(member, mark):
                theirs = _mark_in(submission) or "no mark"
                return f"someone has set {theirs} in Canvas; see --overwrite"
        return None

    def _is_imported(self, student: str) -> bool:
        submission = self._submissions[student]
        if self._memory.is_imported(student, submission):
            return True
        # Work from Canvas's zip is known by the number of its last file.
        members = self._concerned(student)
        receipts = {who: read_receipt(self._course, self._lab, who) for who in members}
        here = {who: int(r.order or 0) for who, r in receipts.items() if r and r.lms == "Canvas"}
        if not submission.get("submitted_at"):
            return student not in here
        latest = max((file["id"] for file in submission.get("attachments", [])), default=None)
        here_since = time_handed_in(self._course, self._lab, student)
        handed_in = to_utc(datetime.fromisoformat(submission["submitted_at"]))
        return latest in here.values() and here_since in (None, handed_in)

    def _was_changed(self, student: str, mark: str) -> bool:
        submission = self._submissions[student]
        now = _mark_in(submission)
        if now == mark or (student in self._overwritten and self._overwritten[student] == now):
            return False
        records = filter(None, map(self._record, self._linked[student]))
        if posted := {record["mark"] for record in records}:
            return now not in posted and not (now is None and not self._record(student))
        # Canvas's policy for missing work gives a mark with no grader, before the work comes.
        outdated = submission.get("grade_matches_current_submission") is False
        return now is not None and not (outdated and not submission.get("grader_id"))

    def _record(self, student: str) -> re.Match[str] | None:
        """Of the latest post. A student's own comment is no record."""
        comments = self._submissions[student].get("submission_comments") or []
        found = [
            match
            for each in sorted(comments, key=lambda comment: comment["id"])
            if each.get("author_id") not in self._student_users
            if (match := _RECORD.search(each.get("comment") or ""))
        ]
        return found[-1] if found else None

    def _mark(self, student: str) -> str:
        return two_decimals(share_of(self._standings[student]) * self.out_of)

    def _pages(self, student: str) -> dict[str, bytes]:
        """A group that is graded as one gets one comment, and so one member's pages."""
        members = (self._standings.get(member) for member in self._linked[student])
        first = next((each.student for each in members if each and each.final), student)
        return {name: page.read_bytes() for name, page in pages_of(self._course, self._lab, first)}

    def _send(self, step: Posting) -> None:
        """One request carries both the mark and the comment."""
        submission, pages = self._submissions[step.student], self._pages(step.student)
        canvas, path = self._assignment.canvas, self._assignment.path_of(submission)
        with asking("their submission"):
            files = [canvas.upload(f"{path}/comments/files", *page) for page in pages.items()]
            comment = {
                "text_comment": _COMMENT.format(mark=step.mark, pages=digest(pages)),
                "file_ids": files,
                "group_comment": self._grades_groups,  # Canvas shows such a group no other kind.
            }
            if submission.get(
                "attempt"
            ):  # Canvas refuses an attempt that a member has not reached.
                members = (self._submissions[each] for each in self._linked[step.student])
                comment["attempt"] = min(each.get("attempt") or 1 for each in members)
            grade: Json = {"posted_grade": step.mark}
            if step.seconds_late is not None:
                grade["late_policy_status"] = "late" if step.seconds_late else "none"
                grade["seconds_late_override"] = step.seconds_late
            # Or a letter scheme would take 4.00 for the name of a grade.
            canvas.request(
                "PUT", path, submission=grade, comment=comment, prefer_points_over_scheme=True
            )


def _mark_in(submission: Json) -> str | None:
    score = submission.get("entered_score")
    if score is None and submission.get("score") is not None:
        score = submission["score"] + (submission.get("points_deducted") or 0)
    return None if score is None else two_decimals(score)

"""Which student a file or a roster's row stands for. Between two people it never guesses."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from holdout.course import Course, Enrolled, read_receipts, read_students
from holdout.errors import HoldoutError
from holdout.files import allowed_name
from holdout.lms.roster import Person, Roster, split_name
from holdout.lms.sheet import exactly, squash
from holdout.lms.uploads import Sender
from holdout.lms.worksheet import participant_word

# An id becomes a folder's name and part of nbgrader's glob patterns.
_USABLE_ID = re.compile(r"\w[\w.@+' -]{0,99}(?<![. ])")

Index = dict[str, list[str]]  # Students by one of their keys.


class Unmatched(Exception):
    """Why a file was given to nobody."""


def usable_id(student: str) -> bool:
    fits = len(student.encode(errors="replace")) < 250 and allowed_name(student) == student
    return fits and bool(_USABLE_ID.fullmatch(student))


class People:
    """The class by student id: the roster's people, or without one the gradebook's."""

    def __init__(self, course: Course, lab: str, roster: Roster | None) -> None:
        self.lab, self.roster, self.excluded = lab, roster, course.excluded_students
        known = {who: _as_person(each) for who, each in read_students(course).items()}
        self._has_work = set(course.students("submitted", lab))
        known = {student: Person(login=student) for student in self._has_work} | known
        self._known_ids = _index(known, lambda person: [person.login])
        self._known_lms_ids = _index(known, lambda person: [person.lms_id])
        self._known_emails = _index(known, lambda person: [person.email])
        self._receipts = {s: r for s, r in read_receipts(course, lab).items() if r.lms == "Moodle"}
        self.in_moodles_groups = any(receipt.group for receipt in self._receipts.values())
        self._known_participants = {r.sender: student for student, r in self._receipts.items()}

        self.by_id = {} if roster else known
        self.rows: dict[int, str] = {}  # The student in each row of the roster.
        listed = roster.people if roster else []
        logins = {person.login.casefold() for person in listed}
        for person in listed:
            student = self.rows[person.row] = self._id_of(person, logins)
            learnt = known.get(student, person).lms_id
            self._add(student, replace(person, lms_id=person.lms_id or learnt))
        self.lms_ids = _index(self.by_id, lambda person: [person.lms_id])
        self._participants = _index(self.by_id, lambda person: [person.participant])
        self._logins = _index(self.by_id, lambda person: [person.login])
        self._other_ids = _index(self.by_id, lambda p: [p.number, p.lms_id, p.email])
        self._names = _index(self.by_id, lambda person: map(squash, person.spellings))
        self._groups = _index(self.by_id, lambda p: [p.participant and exactly(p.group or "")])
        self._blind = {"participant"}
        if roster and roster.kind == "Moodle":
            identifier = roster.sheet.text(listed[0].row, roster.sheet.column("identifier"))
            self._blind.add(participant_word(identifier))

    def require_this_labs_worksheet(self) -> None:
        listed, known = self._participants.keys(), self._known_participants.keys()
        if self.roster and listed and known and listed.isdisjoint(known):
            raise HoldoutError(
                f"{self.roster.sheet.path} is another assignment's worksheet: it has none of "
                f"the participant numbers that the work on {self.lab} came with."
            )

    def group_named(self, sender: Sender) -> list[str]:
        """The members, if this is the folder of a group in Moodle's worksheet."""
        members = self._groups.get(exactly(sender.name), []) if sender.participant else []
        if len(names := {self.by_id[student].group or "" for student in members}) > 1:
            raise Unmatched(f"it could be from the group {' or '.join(sorted(names))}")
        return members

    def is_named_exactly(self, student: str, sender: Sender) -> bool:
        return student in self.by_id and exactly(sender.name) in self.by_id[student].spellings

    def find(self, sender: Sender) -> tuple[str, Person]:
        found = self._candidates(sender)
        if len(found) > 1:
            raise Unmatched(f"it could be from {' or '.join(found)}")
        if found:
            student, person = found[0], self.by_id[found[0]]
        elif sender.anonymous:
            student, person = f"{self.lab}-anon-{sender.anonymous}", Person()
        elif self.roster:
            raise Unmatched(self._why_not_on_roster(sender))
        elif len(sender.logins) > 1:
            raise Unmatched(f"its login could be {' or '.join(sender.logins)}; pass --roster")
        else:
            student = sender.logins[0] if sender.logins else sender.lms_id
            first, last = split_name(sender.name if " " in sender.name else "")
            person = Person(first=first, last=last)
        if not usable_id(student):
            raise Unmatched(f"{student!r} cannot be a student's id")
        return student, replace(person, lms_id=person.lms_id or sender.lms_id)

    def _candidates(self, sender: Sender) -> list[str]:
        named = self._names.get(squash(sender.name), []) if self.roster else []
        if sender.participant and self._participants:
            # A group's folder carries the group's number, which may also be a participant's.
            numbered = self._participants.get(sender.participant, [])
            return [s for s in numbered if s in named or self._may_go_by(s, sender.name)]
        named = [s for s in named if self.is_named_exactly(s, sender)] or named
        if sender.participant:
            return [s for s in named if not self._has_another_number(s, sender)]
        for index in (self._logins, self._other_ids):
            if found := {s for login in sender.logins for s in index.get(login.casefold(), [])}:
                return sorted(found)
        if sender.lms_id:
            if sender.lms_id in self.lms_ids:
                return self.lms_ids[sender.lms_id]
            # A simple list's "id" may or may not be the LMS's number, so the name must agree.
            listed = self._other_ids.get(sender.lms_id) or self._logins.get(sender.lms_id, [])
            agreeing = [s for s in listed if s in named or not self.by_id[s].name]
            return [s for s in agreeing or named if not self.by_id[s].lms_id]
        # Blackboard's login is certain, so a namesake on the roster is someone else.
        return named if not sender.logins or sender.logins == (sender.name,) else []

    def _may_go_by(self, student: str, name: str) -> bool:
        person = self.by_id[student]
        return not person.name or squash(name) in self._blind or person.goes_by_group(name)

    def _has_another_number(self, student: str, sender: Sender) -> bool:
        """Moodle has one number a person. An earlier sender yields only to a better name."""
        receipt = self._receipts.get(student)
        if not receipt or receipt.sender == sender.participant or student not in self._has_work:
            return False
        earlier = Sender(receipt.feedback_prefix.partition("_")[0])
        return self.is_named_exactly(student, earlier) or not self.is_named_exactly(student, sender)

    def _why_not_on_roster(self, sender: Sender) -> str:
        if sender.key.isdigit():
            for login in self._logins:
                if login != sender.key and login.lstrip("0") == sender.key.lstrip("0"):
                    return f"the roster has {login}, not {sender.key}; were leading zeros lost?"
        if sender.participant and self._participants:
            return "nobody in the worksheet has its name and number; is it this lab's worksheet?"
        if sender.participant and (named := self._names.get(squash(sender.name))):
            return f"the work of {named[0]} came with another participant number"
        return "nobody on the roster has its name or id"

    def _id_of(self, person: Person, logins: set[str]) -> str:
        """The id that this person already has in the course, or else their most lasting one."""
        emails = [] if person.login else self._known_emails.get(person.email, [])
        for_this_lab = person.participant and f"{self.lab}-participant-{person.participant}"
        new = [person.login, person.email, person.lms_id, person.number, for_this_lab]
        others = [person.email, person.lms_id, person.number.casefold()]
        others = [key for key in others if key not in logins]  # Or it would be that person's.
        earlier = [
            *self._known_ids.get(person.login.casefold(), []),
            *self._known_lms_ids.get(person.lms_id, []),
            *(emails if len(emails) == 1 else []),
            *(student for key in others for student in self._known_ids.get(key, [])),
            *filter(None, [self._known_participants.get(person.participant)]),
        ]
        earlier.sort(key=lambda student: student not in self._has_work)
        return next(filter(None, [*earlier, *new]), "")

    def _add(self, student: str, person: Person) -> None:
        other = self.by_id.setdefault(student, person)
        if self.roster and replace(other, row=person.row) != person:
            raise HoldoutError(
                f"{self.roster.sheet.path}: rows {other.row + 1} and {person.row + 1} differ, "
                f"but both stand for {student!r}. Give each student one row and their own login."
            )


def _as_person(student: Enrolled) -> Person:
    first, last = student.first, student.last
    return Person(student.id, lms_id=student.lms_id, email=student.email, first=first, last=last)


def _index(people: dict[str, Person], keys: Callable[[Person], Iterable[str]]) -> Index:
    index = defaultdict(list)
    for student, person in people.items():
        for key in {key.casefold() for key in keys(person) if key}:
            index[key].append(student)
    return dict(index)

"""What an import would do. Making the plan changes nothing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from holdout.course import EXCHANGE_FILES, Course, read_enrolments
from holdout.errors import HoldoutError
from holdout.files import as_compared
from holdout.lms.arranging import Told, is_outdated, merged
from holdout.lms.attempts import Attempt, sort_into_attempts
from holdout.lms.dates import LmsTimes
from holdout.lms.delivery import Delivery, DeliveryPlanner
from holdout.lms.formats import PLAIN
from holdout.lms.people import People, Unmatched
from holdout.lms.roster import Person
from holdout.lms.unpacking import ImportLimits, stays_inside, unzip
from holdout.lms.uploads import Download, Sender, Upload
from holdout.notebook.files import is_notebook

_MOST_VERSIONS = 4  # Of one group's work, from different members.


class ImportPlan:
    def __init__(
        self,
        course: Course,
        lab: str,
        download: Download,
        people: People,
        told: Told,
        limits: ImportLimits,
    ) -> None:
        self.lms, self.students = download.lms, dict(people.by_id)
        self.deliveries: dict[str, Delivery] = {}
        self.left_out = list(download.left_out)
        self.arranged_before = read_enrolments(course, lab)
        self.enrolments = merged(self.arranged_before, told)
        self.sheet_is_outdated = is_outdated(told, self.arranged_before) and bool(told.facts)
        self._source = course.folder("source", lab)
        self._lab_files = {path.name for path in self._source.rglob("*")}
        self._limits, self._max_mb = limits, course.settings.submission_mb
        self._people, self._clock = people, LmsTimes(course, lab)

        if self.lms == "Moodle" and download.uploads and not people.roster:
            raise HoldoutError(
                "Moodle's file names carry no lasting id. Pass the lab's grading worksheet, "
                "or a list of logins and names, with --roster."
            )
        planner = DeliveryPlanner(course, lab, self.lms, self._clock, self.enrolments)
        for student, senders in self._by_student(download.uploads).items():
            self._plan_for(student, senders, planner)
        self._refuse_tutorial_groups(told)
        # One student who hands in the wrong notebook does not make a download the wrong one.
        at_least = 2 if self.lms == PLAIN or download.live else 1
        planner.belonging.refuse_another_labs(
            (each.attempt for each in self.deliveries.values()), at_least
        )
        have_work = {*self.deliveries, *course.students("submitted", lab)}
        in_any_lab = {student for _, student in course.find("submitted", "*", "*")}
        _refuse_one_folder_for_two(have_work | in_any_lab)
        self.no_work = [
            student
            for student in sorted(people.by_id)
            if have_work.isdisjoint(self.enrolments.together(student))
            and not self.enrolments[student].excused
        ]

    def _by_student(self, uploads: list[Upload]) -> dict[str, dict[Sender, list[Upload]]]:
        found: dict[str, dict[Sender, list[Upload]]] = defaultdict(lambda: defaultdict(list))
        for upload in uploads:
            try:
                if not stays_inside(upload.file):
                    raise Unmatched("its path is not safe")
                if _is_reserved(upload.file):
                    raise Unmatched("only nbgrader may write a file of this name")
                if self.lms == PLAIN and upload.file in self._lab_files:
                    raise Unmatched("it has the lab's name, not a student's")
                for student, theirs in self._recipients(upload):
                    found[student][theirs.sender].append(theirs)
            except Unmatched as cause:
                self.left_out.append((upload.entry.name, str(cause)))
        return found

    def _recipients(self, upload: Upload) -> Iterator[tuple[str, Upload]]:
        """Each member gets a copy of a group's folder, so that any of them can leave."""
        members = self._people.group_named(upload.sender)
        for student in members:
            person = self._people.by_id[student]
            sender = Sender(person.name, participant=person.participant)
            yield student, replace(upload, sender=sender, group=person.group or "")
        if not members:
            student, person = self._people.find(upload.sender)
            if person.goes_by_group(upload.sender.name):
                upload = replace(upload, group=person.group or "")
            yield student, upload

    def _plan_for(
        self, student: str, senders: dict[Sender, list[Upload]], planner: DeliveryPlanner
    ) -> None:
        exact = [sender for sender in senders if self._people.is_named_exactly(student, sender)]
        chosen = exact if len(exact) == 1 else list(senders)
        for sender, theirs in senders.items():
            try:
                if chosen != [sender]:
                    raise Unmatched(f"{len(senders)} different senders look like {student}")
                person = self._people.find(sender)[1]
                attempts = self._attempts(theirs, person)
            except Unmatched as cause:
                self.left_out += [(upload.entry.name, str(cause)) for upload in theirs]
            else:
                self.students[student] = person
                group = attempts[-1].main.group
                self.deliveries[student] = planner.plan(student, sender.key, group, attempts)

    def _attempts(self, uploads: list[Upload], person: Person) -> list[Attempt]:
        if self.lms == PLAIN and len(notebooks := list(self._source.glob("*.ipynb"))) == 1:
            uploads = [replace(upload, file=notebooks[0].name) for upload in uploads]
        if any(upload.entry.size > self._max_mb << 20 for upload in uploads):
            raise Unmatched(f"the work is larger than c.Holdout.submission_mb, {self._max_mb} MB")
        uploads = list(map(self._with_time, uploads))
        attempts = sort_into_attempts(list(self._unzipped(uploads)), self._lab_files)
        roster = self._people.roster
        if self.lms != "Moodle" or not roster:
            return attempts
        time, status = None, person.status
        if person.handed_in == "-" and self._clock.has_due_date:
            raise Unmatched("the worksheet has no time for it; download the worksheet again")
        if roster.sheet.column("lastmodifiedsubmission") is not None:
            time = self._clock.read(
                person.handed_in, roster.sheet.place(person.row), roster.day_first
            )
        return [replace(each, time=time, late=status.late, draft=status.draft) for each in attempts]

    def _with_time(self, upload: Upload) -> Upload:
        if not upload.dated:
            return upload
        return replace(upload, time=self._clock.read(upload.dated, upload.entry.name))

    def _unzipped(self, uploads: list[Upload]) -> Iterator[Upload]:
        """A zip stands for its files, unless a notebook was handed in beside it."""
        with_notebook = {upload.batch for upload in uploads if is_notebook(upload.file)}
        for upload in uploads:
            inner = []
            if upload.file.lower().endswith(".zip") and upload.batch not in with_notebook:
                inner = unzip(upload.entry, self._limits, self._max_mb << 20)
            if notebooks := [each.name for each in inner if is_notebook(each.name)]:
                top = min(notebooks, key=lambda name: name.count("/")).rpartition("/")[0] + "/"
                for each in inner:
                    if not _is_reserved(file := each.name.removeprefix(top)):
                        yield replace(upload, entry=each, file=file)
            else:
                yield upload

    def _refuse_tutorial_groups(self, told: Told) -> None:
        """A class list's `group` may be no team, and then one mark must not go to them all."""
        for group, members in self.enrolments.groups.items():
            versions = {self.deliveries[m].receipt.digest for m in members if m in self.deliveries}
            if len(versions) > _MOST_VERSIONS and "group" in told.facts.get(members[0], {}):
                raise HoldoutError(
                    f"Nothing was imported: {len(versions)} members of the group {group!r} handed "
                    "in different work, but a group gets one mark. If the roster's groups do not "
                    "work together, give that column another heading."
                )


def _refuse_one_folder_for_two(students: set[str]) -> None:
    seen: dict[str, str] = {}
    for student in sorted(students):
        if (other := seen.setdefault(as_compared(student), student)) != student:
            raise HoldoutError(
                f"Nothing was imported: on this system, {other!r} and {student!r} would share a "
                "folder. Give them one spelling, or if they are two students, different ids."
            )


def _is_reserved(file: str) -> bool:
    return file.partition("/")[0].lower() in EXCHANGE_FILES

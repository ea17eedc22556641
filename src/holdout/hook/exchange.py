"""nbgrader's exchange, for work that is sent twice or comes in more ways than one."""

import contextlib
from collections import defaultdict
from pathlib import Path
from typing import Any

from nbgrader.exchange.default import ExchangeCollect, ExchangeReleaseFeedback

from holdout.course import EXCHANGE_FILES, Course, read_submission
from holdout.errors import Unreadable

Record = dict[str, Any]


class Collect(ExchangeCollect):
    """Files that are sent again unchanged count from when they first came."""

    def init_src(self) -> None:
        super().init_src()
        paths = Path(self.inbound_path).glob(f"*+{self.coursedir.assignment_id}+*")
        records = (self._path_to_record(str(path)) for path in paths)
        earlier = defaultdict(list)
        for record in self._sort_by_timestamp(records):
            earlier[record["username"]].append(record)
        self.src_records: list[Record] = [
            self._first_copy(each, earlier[each["username"]]) for each in self.src_records
        ]

    def _first_copy(self, record: Record, latest_first: list[Record]) -> Record:
        with contextlib.suppress(Unreadable):  # Grading names the cause.
            for other in latest_first:
                if other["timestamp"] < record["timestamp"]:
                    if self._files(other) != self._files(record):
                        break
                    record = other
        return record

    def _files(self, record: Record) -> dict[str, bytes]:
        limit = Course(self.coursedir, self.config).settings.submission_mb
        folder = Path(self.inbound_path, record["filename"])
        return read_submission(folder, limit, [*self.coursedir.ignore, *EXCHANGE_FILES])


class ReleaseFeedback(ExchangeReleaseFeedback):
    """Stock stops at the first student without the secret that the exchange gives each hand-in."""

    def copy_files(self) -> None:
        directory, course = self.coursedir, Course(self.coursedir, self.config)
        excluded = directory.student_id_exclude
        elsewhere = [
            student
            for lab, student in course.find(
                "feedback", directory.assignment_id, directory.student_id or "*"
            )
            if not all(
                (course.folder("feedback", lab, student) / name).exists() for name in EXCHANGE_FILES
            )
        ]
        if elsewhere:
            self.log.warning(
                "Not through the exchange, so return their feedback with `holdout export`: %s",
                ", ".join(elsewhere),
            )
        directory.student_id_exclude = ",".join(filter(None, [excluded, *elsewhere]))
        try:
            super().copy_files()
        finally:
            directory.student_id_exclude = excluded

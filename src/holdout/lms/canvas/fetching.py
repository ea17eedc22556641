"""Canvas's latest attempts, as the same uploads that its zip would give, but with their times."""

import io
import re
import unicodedata
from datetime import datetime
from functools import partial
from itertools import takewhile
from typing import IO

from holdout.archives import ListedFile
from holdout.files import replace_file
from holdout.lms.canvas.assignment import Assignment, Refused, asking
from holdout.lms.canvas.connection import Json
from holdout.lms.canvas.memory import Memory
from holdout.lms.unpacking import ImportLimits
from holdout.lms.uploads import Download, Sender, Upload
from holdout.notebook.files import is_notebook

_UNFIT_FOR_ZIP = re.compile(r'[\0/\\:*?"<>|]+')


class Fetcher:
    def __init__(
        self, assignment: Assignment, memory: Memory, limits: ImportLimits, max_mb: int, keep: bool
    ) -> None:
        """With `keep`, no file is downloaded again by a later command."""
        self.downloaded = 0
        self.without_files: list[str] = []
        self._assignment, self._memory, self._limits = assignment, memory, limits
        self._max_mb, self._keep = max_mb, keep
        self._unsaved: dict[int, bytes] = {}

    def fetch(self) -> Download:
        download, wanted = Download("Canvas", live=True), {}
        for student, submission in self._assignment.submissions.items():
            if submission.get("submitted_at"):
                wanted[student] = self._uploads(submission)
                if not wanted[student]:
                    self.without_files.append(student)
                    download.left_out.append((student, "they handed in text or a link, not a file"))
        for student, uploads in wanted.items():
            try:
                for upload, url in uploads:
                    self._download(upload, url)
            except Refused as cause:
                download.left_out.append((student, str(cause)))
            else:
                download.uploads.extend(upload for upload, _ in uploads)
        return download

    def _uploads(self, submission: Json) -> list[tuple[Upload, str]]:
        """Of the latest attempt, of the latest with a notebook, and of what may be its copies."""
        history = submission.get("submission_history") or []
        # Canvas also makes a version of the submission for each grade.
        times = {
            each["submitted_at"]: each for each in [*history, submission] if each.get("attachments")
        }
        attempts = [times[time] for time in sorted(filter(None, times), reverse=True)]
        fit = [each for each in attempts if _has_notebook(each["attachments"])] or attempts
        wanted = list(takewhile(lambda each: _sizes(each) == _sizes(fit[0]), fit))
        if submission not in wanted:
            with_notebook = [each for each in wanted if _has_notebook(each["attachments"])]
            wanted = [submission, *with_notebook]
        return [
            (self._upload(submission, attempt, file), file.get("url", ""))
            for attempt in wanted
            for file in attempt.get("attachments", [])
        ]

    def _upload(self, submission: Json, attempt: Json, file: Json) -> Upload:
        name = unicodedata.normalize("NFC", _UNFIT_FOR_ZIP.sub("_", file["display_name"]))
        prefix = f"student_{submission['user_id']}_{file['id']}_"
        entry = ListedFile(prefix + name, file["size"], partial(self._open, file["id"]))
        self._limits.count(entry)
        return Upload(
            entry,
            Sender(lms_id=str(submission["user_id"])),
            name,
            prefix,
            serial=file["id"],
            time=datetime.fromisoformat(attempt["submitted_at"]),
            late=bool(attempt.get("late")),
            group=self._assignment.groups.handed_in_for.get(submission["user_id"], ""),
        )

    def _download(self, upload: Upload, url: str) -> None:
        """The plan leaves out a file that is too large, without opening it."""
        path, too_large = self._memory.file(upload.serial), upload.entry.size > self._max_mb << 20
        if too_large or path.exists() or upload.serial in self._unsaved:
            return
        with asking(f"their file {upload.file}"):
            content = self._assignment.canvas.download(url)
        if len(content) != upload.entry.size:
            raise Refused(f"{upload.file} did not arrive whole; import again")
        self.downloaded += 1
        if self._keep:
            replace_file(path, content)
        else:
            self._unsaved[upload.serial] = content

    def _open(self, attachment: int) -> IO[bytes]:
        if attachment in self._unsaved:
            return io.BytesIO(self._unsaved[attachment])
        return self._memory.file(attachment).open("rb")


def _sizes(attempt: Json) -> list[int]:
    return sorted(file["size"] for file in attempt["attachments"])


def _has_notebook(files: list[Json]) -> bool:
    return any(is_notebook(file["display_name"]) for file in files)

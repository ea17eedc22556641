"""The files of a download, each with what the LMS tells about it."""

from dataclasses import dataclass, field
from datetime import datetime

from holdout.archives import ListedFile


@dataclass(frozen=True)
class Sender:
    """Who a file is from, as far as its name tells."""

    name: str = field(default="", compare=False)
    lms_id: str = ""
    participant: str = ""
    anonymous: str = ""
    logins: tuple[str, ...] = ()  # Several where the name can be cut in several places.

    @property
    def key(self) -> str:
        return self.lms_id or self.participant or self.anonymous or "|".join(self.logins)


@dataclass(frozen=True)
class Upload:
    entry: ListedFile
    sender: Sender
    file: str  # The student's own name for it; empty for what the LMS adds.
    feedback_prefix: str = ""
    serial: int = 0  # Canvas numbers uploads in the order they came.
    time: datetime | None = None  # On the LMS's clock, unless it has a zone.
    dated: str = ""  # The time in words, where it is yet to be read.
    late: bool = False
    group: str = ""  # The one that the LMS says it was handed in for.
    download: str = ""  # Set for an LMS that puts only the latest attempt in each.

    @property
    def batch(self) -> tuple[datetime | None, str]:
        """Equal for the files of one attempt."""
        return self.time, self.download


@dataclass(frozen=True)
class Download:
    lms: str
    uploads: list[Upload] = field(default_factory=list)
    left_out: list[tuple[str, str]] = field(default_factory=list)  # File and cause.
    live: bool = False  # It comes from the LMS itself.

"""One thing that a member of staff did, which may change many rows and is undone as a whole."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from holdout.errors import HoldoutError


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


@dataclass(frozen=True)
class Act:
    id: str  # Chosen by the page, so that a request which is sent again is done once.
    marker: str
    time: datetime = field(default_factory=now)

    @property
    def columns(self) -> dict[str, object]:
        return {"act": self.id, "marker": self.marker, "time": self.time}


class Conflict(HoldoutError):
    """Something changed after the TA last saw it, so nothing was saved."""

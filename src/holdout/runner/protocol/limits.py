"""What a submission may use, and the words for passing it."""

from dataclasses import dataclass

MB = 2**20
OPEN_FILES = 1024
OUTPUT_IN_CELLS = 5  # A notebook may show this many cells' worth.


@dataclass(frozen=True)
class Limits:
    cell_seconds: float
    notebook_seconds: float
    memory_mb: int
    processes: int
    disk_mb: int
    output_mb: float

    def passed(self, setting: str) -> "Cutoff":
        return Cutoff(_SENTENCES[setting].format(getattr(self, setting)), setting)


@dataclass(frozen=True)
class Cutoff:
    """Why a cell, or its output, was cut short."""

    sentence: str
    setting: str | None = None  # The field of `Limits`, unless the process was lost otherwise.

    def __str__(self) -> str:
        return self.sentence


_SENTENCES = {
    "cell_seconds": "Stopped at the time limit of {:g} seconds for a cell.",
    "notebook_seconds": "Stopped at the time limit of {:g} seconds for the whole notebook.",
    "memory_mb": "Stopped at the memory limit of {} MB.",
    "processes": "Stopped at the limit of {} processes and threads.",
    "disk_mb": "Stopped at the disk limit of {} MB.",
    "output_mb": "Output was cut at the limit of {:g} MB for a cell, or five times that in all.",
}

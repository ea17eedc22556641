"""The solution's recorded calls, as the judge holds them."""

import contextlib
import io
from typing import Literal

from holdout.runner.protocol.plan import Plan

Side = Literal["judge", "student"]  # Kept apart: the judge unpickles only what a judge recorded.


class RecordedCalls:
    def __init__(self, plan: Plan) -> None:
        self.new: dict[str, bytes] = {}
        self._folder = plan.recorded_calls

    def look_up(self, side: Side, key: str) -> bytes | None:
        if key.isalnum() and self._folder:  # A student's process may have chosen it.
            with contextlib.suppress(OSError), io.FileIO(f"{self._folder}/{side}-{key}") as file:
                return file.readall()
        return self.new.get(f"{side}-{key}")

    def keep(self, side: Side, key: str, record: bytes) -> None:
        if key.isalnum():
            self.new[f"{side}-{key}"] = record

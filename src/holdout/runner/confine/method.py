"""The methods of confining a process. A probe chooses one, and a server keeps to it."""

import json
import os
from dataclasses import asdict, dataclass
from typing import Literal

from holdout.runner.protocol.limits import Limits

VARIABLE = "HOLDOUT_CONFINEMENT"
SIGNALS_SCOPED_SINCE, RENAMES_ALLOWED_SINCE = 6, 2  # Landlock's ABIs in Linux 6.12 and 5.19.


@dataclass(frozen=True)
class Method:
    """Landlock; or else a user of its own, in a root folder made of mounts or of a mirror."""

    kind: Literal["landlock", "mounts", "mirror"]
    abi: int = 0  # As much of Landlock as is used.
    store: str = "/var/cache/holdout"  # Where mirrors are kept.

    @property
    def own_user(self) -> bool:
        return self.kind != "landlock"

    def __str__(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def read(cls, text: str) -> "Method":
        return cls(**json.loads(text))

    @classmethod
    def of_this_server(cls) -> "Method | None":
        return cls.read(os.environ[VARIABLE]) if VARIABLE in os.environ else None


@dataclass(frozen=True)
class Confinement:
    """Where a student's process is shut in, and how."""

    folder: str  # All that it may write.
    secrets: tuple[str, ...]  # Unreadable even where they lie inside a system folder.
    limits: Limits
    method: Method
    read_only: tuple[str, ...] = ()
    user: int | None = None
    mirror: str = ""  # Its root folder, if that is one.

    @property
    def outer_folder(self) -> str:
        """`folder`, as other processes find it."""
        return self.mirror + self.folder

"""What a confined process needs from outside: a place, perhaps a user id, and a watchdog."""

import dataclasses

from holdout.runner.confine import roots, users
from holdout.runner.confine.method import Confinement
from holdout.runner.confine.watchdog import Watchdog


class Supervisor:
    def __init__(self, where: Confinement, home: str) -> None:
        """`home` is the server's folder. In a mirror, the process gets another folder."""
        self._watchdog: Watchdog | None = None
        self._reservation = None
        if where.method.own_user:
            user, self._reservation = users.claim()
            where = dataclasses.replace(where, user=user)
            if where.method.kind == "mirror":
                mirror, folder = roots.folder_in_mirror(home, user)
                where = dataclasses.replace(where, mirror=mirror, folder=folder)
        self.where = where

    def watch(self, group: int, requests: list[int]) -> Watchdog:
        """With the descriptors that `confine` returned."""
        if not (requests or self.where.method.own_user):
            raise OSError("a confined process's requests cannot be received")
        self._watchdog = Watchdog(group, requests[0] if requests else None, self.where)
        self._watchdog.start()
        return self._watchdog

    def release(self) -> None:
        """Once the process has ended."""
        if self._watchdog:
            self._watchdog.stop()
        if self._reservation:
            self._reservation.close()

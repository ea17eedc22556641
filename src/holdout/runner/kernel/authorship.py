"""Tells a test's own words on stderr, by which it may fail an answer, from all else there."""

import os
import sys
import traceback
from collections.abc import Callable

_WARNS = ("warnings", "_py_warnings", "tqdm")
_STARTS_A_PROGRAM = ("subprocess.Popen", "os.system")


class Authorship:
    def __init__(self, is_test: Callable[[str], bool | None]) -> None:
        """`is_test` takes the file of some code: False for a student's, None for anyone else's."""
        self._is_test = is_test
        self._watching = self._started_program = False

    def begin_cell(self, is_test: bool) -> None:
        self._started_program = False
        if is_test and not self._watching:
            sys.addaudithook(self._notice)
            self._watching = True

    def test_is_speaking(self) -> bool:
        """The innermost test or answer on the stack decides. A program's output has neither."""
        logged = False
        for frame, _ in traceback.walk_stack(sys._getframe()):
            file, package = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
            package = package.partition(".")[0]
            if (verdict := self._is_test(file)) is not None:
                return verdict
            if package in _WARNS or (logged and f"{os.sep}site-packages{os.sep}" in file):
                return False
            logged = package == "logging"
        return self._started_program

    def _notice(self, event: str, _: tuple[object, ...]) -> None:
        if event in _STARTS_A_PROGRAM:
            self._started_program = self.test_is_speaking()

"""The global names of the tests in the judge: their own, then Python's, then the student's."""

import builtins
import importlib.abc
import importlib.util
import os
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterator, KeysView
from types import ModuleType
from typing import Any

from holdout.runner.judge.remote import TEST_FILE, Ask
from holdout.runner.judge.student import Student
from holdout.runner.protocol.plan import Step

_BUILTINS = vars(builtins)
_IN_QUERY = re.compile(r"@(\w+)")  # As pandas names a variable.


class Namespace(dict[str, Any]):
    """What a test defines stays for later tests. What it fetched does not."""

    def __init__(self) -> None:
        super().__init__(__name__="__main__", __builtins__=builtins)
        self._student: Student
        self._fetched: dict[str, Any] = {}
        self._as_of: dict[str, int] = {}  # For what a call may change, the count of calls then.
        self._deleted: set[str] = set()
        self._in_queries: set[str] = set()

    def begin_test(self, student: Student, step: Step) -> None:
        self._student = student
        self._in_queries = set(_IN_QUERY.findall(step.source))
        for name in step.rebound:
            super().pop(name, None)

    def end_test(self) -> None:
        self._fetched, self._as_of, self._deleted = {}, {}, set()

    def __missing__(self, name: str) -> Any:
        if name in _BUILTINS:
            raise KeyError(name)
        student = self._student
        stale = self._as_of.get(name, student.calls) != student.calls
        if name not in self._fetched or (stale and student.ask("has_changed", name)):
            self._fetched[name], stale = student.ask("look_up", name)
        if stale:
            self._as_of[name] = student.calls
        return self._fetched[name]

    def __setitem__(self, name: str, value: Any) -> None:
        """To replace a student's function, or put one back, reaches the code that calls it."""
        replaces = callable(value) and callable(self._fetched.get(name))
        if replaces or name in self._deleted:
            self._student.ask("bind", name, value)
            self._fetched[name] = value
            self._deleted.discard(name)
        else:
            super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        if super().__contains__(name):
            return super().__delitem__(name)
        self._student.ask("unbind", name)
        self._fetched.pop(name, None)
        self._deleted.add(name)

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in self._theirs()

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed())

    def keys(self) -> Any:
        return self._listed()

    def items(self) -> Any:
        return {name: self[name] for name in self._listed()}.items()

    def values(self) -> Any:
        return [self[name] for name in self._listed()]

    def _listed(self) -> KeysView[str]:
        """A library that copies its caller's names, as pandas does, must not fetch every one."""
        asks_itself = sys._getframe(2).f_code.co_filename.startswith(TEST_FILE)
        theirs = [name for name in self._theirs() if asks_itself or name in self._in_queries]
        return dict.fromkeys([*super().keys(), *theirs]).keys()

    def _theirs(self) -> list[str]:
        names = self._student.ask("names")
        return [name for name in names if type(name) is str and name not in _BUILTINS]

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except (KeyError, NameError):
            return default

    def own(self) -> dict[str, Any]:
        return dict(super().items())

    def stand_for_main(self) -> None:
        """Make `__main__` these names, and a student's module a reference to it."""
        main = sys.modules["__main__"] = ModuleType("__main__")
        vars(main).update(__getattr__=self._attribute, __dir__=self._public)
        sys.meta_path.append(self)

    def _public(self) -> list[str]:
        return [name for name in self.own() if not name.startswith("__")]

    def _attribute(self, name: str) -> Any:
        if name.startswith("__") or self.get(name, self) is self:
            raise AttributeError(name)
        return self[name]

    def find_spec(self, name: str, *_: Any, **__: Any) -> Any:
        """For the tests alone: a library must not take it for an optional package."""
        if name.partition(".")[0] not in self._student.files.modules:
            return None
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next((file for file in files if "importlib" not in file), "")
        if not importer.startswith((TEST_FILE, os.getcwd() + os.sep, pkgutil.__file__)):
            return None
        loader = _Loader(lambda *question: self._student.ask(*question))
        return importlib.util.spec_from_loader(name, loader, is_package=True)


class _Loader(importlib.abc.Loader):
    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    def exec_module(self, module: ModuleType) -> None:
        def attribute(name: str) -> Any:
            theirs = self._ask("module", module.__name__)
            if name == "__all__":
                return [each for each in self._ask("names", theirs) if not each.startswith("_")]
            return getattr(theirs, name)

        self._ask("module", module.__name__)
        vars(module)["__getattr__"] = attribute

"""The global names of the tests in the judge: their own, the lab's, Python's and the student's."""

import builtins
import contextlib
import importlib.abc
import importlib.util
import os
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterable, Iterator, KeysView
from types import FunctionType, ModuleType
from typing import Any

from holdout.runner.judge.compiling import compile_test
from holdout.runner.judge.gaps import TEST_FILE
from holdout.runner.judge.remote import Ask, is_reference, same
from holdout.runner.judge.student import Student
from holdout.runner.protocol import changes
from holdout.runner.protocol.plan import Scope, Step

_BUILTINS = vars(builtins)
_IN_QUERY = re.compile(r"@(\w+)")  # As pandas names a variable.


class Namespace(dict[str, Any]):
    """What a test defines stays for later tests. What it fetched does not."""

    def __init__(self) -> None:
        super().__init__(__name__="__main__", __builtins__=_Builtins(self))
        self._student: Student
        self._fetched: dict[str, Any] = {}
        self._as_of: dict[str, int] = {}  # For what a call may change, the count of calls then.
        self._deleted: set[str] = set()
        self._in_queries: set[str] = set()
        self._scope = Scope()
        self._made: dict[str, dict[str, Any]] = {}  # What each given statement has defined here.
        self._handed_over: dict[str, Any] = {}

    def begin_test(self, student: Student, step: Step) -> None:
        self._student, self._scope = student, step.scope
        self._in_queries = set(_IN_QUERY.findall(step.source))
        for name in step.rebound:
            super().pop(name, None)

    def end_test(self) -> None:
        for name, value in self._handed_over.items():
            if super().get(name) is value:
                super().__delitem__(name)
        self._fetched, self._as_of, self._deleted, self._handed_over = {}, {}, set(), {}

    def hand_over(self, names: Iterable[str]) -> None:
        """Later answers may use these. One that the solution may change is then the student's."""
        for name in names:
            value = super().get(name, sys)
            if (is_reference(value) or not callable(value)) and self._bind(name, value):
                changeable = not is_reference(value) and changes.contents(value) is not None
                if changeable and name in self._scope.mentioned:
                    self._handed_over[name] = value

    def _bind(self, name: str, value: Any) -> bool:
        if type(value) is not ModuleType:
            with contextlib.suppress(Exception):  # Most such values are not needed there.
                self._student.ask("bind", name, value)
                return True
        return False

    def _given(self, name: str) -> Any:
        """The judge's own, or else `self`."""
        scope = self._scope
        if not (source := scope.given.get(name) or self._starred(name)):
            return self
        if source not in self._made:
            made = self._made[source] = {}
            with contextlib.suppress(Exception):  # The student's process may be able to.
                exec(compile_test(source, f"{TEST_FILE} given>").hidden, self, made)
        value = self._made[source].get(name, self)
        if value is not self and name in scope.imported:
            theirs = self._student.ask("look_up", name)[0]
            return value if type(value) is ModuleType or same(value, theirs) else self
        if type(value) is FunctionType and value.__globals__ is self:
            self._student.pair(value, name)
        return value

    def _starred(self, name: str) -> str | None:
        return None if name in self._scope.theirs else self._scope.given.get("*")

    def __missing__(self, name: str) -> Any:
        student = self._student
        if name not in self._fetched:
            if name not in self._deleted and (given := self._given(name)) is not self:
                return self._fetched.setdefault(name, given)
            if name in _BUILTINS and not (
                name in self._scope.theirs and name in student.ask("names")
            ):
                raise KeyError(name)
        stale = self._as_of.get(name, student.calls) != student.calls
        if name not in self._fetched or (stale and student.ask("has_changed", name)):
            self._fetched[name], stale = student.ask("look_up", name)
            if name in self._scope.classes and is_reference(self._fetched[name]):
                self._fetched[name]._holdout.under_test = True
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
            if name not in self._scope.given:
                return
        elif name in self._scope.inputs and (is_reference(value) or not callable(value)):
            self._bind(name, value)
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


class _Builtins(dict[str, Any]):
    """The body of a class passes over `Namespace.__missing__`, and comes here."""

    def __init__(self, names: Namespace) -> None:
        # CPython looks these up directly.
        direct = ("__import__", "getattr", "iter", "reversed")
        super().__init__({name: _BUILTINS[name] for name in direct})
        self._names = names

    def __missing__(self, name: str) -> Any:
        return _BUILTINS[name] if name in _BUILTINS else self._names[name]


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

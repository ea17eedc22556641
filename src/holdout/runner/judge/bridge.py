"""Makes Python's own tools for testing reach from the judge into the student's process."""

import builtins
import contextlib
import doctest
import functools
import inspect
import os
import random
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np

from holdout.runner.judge import gaps
from holdout.runner.judge.compiling import SeeThrough
from holdout.runner.judge.names import Namespace
from holdout.runner.judge.remote import is_reference
from holdout.runner.judge.student import Student
from holdout.runner.kernel.shell import NotebookShell
from holdout.runner.protocol import options

_CONSOLE = ("input", "print")
_FORWARDED = (("sys", "stdout"), ("sys", "stderr"))  # Their output comes to the judge's streams.
# When a test calls one of these, it runs among the student's figures, files and limits.
_THEIRS = {
    "matplotlib.pyplot": "gca gcf gci sca figure subplot subplots axes close clf cla get_fignums "
    "fignum_exists xlim ylim xticks yticks",
    subprocess.__name__: "run call",
    os.__name__: "system",
}


class Bridge:
    def __init__(self, names: Namespace) -> None:
        self._names = names
        self._student: Student
        self._console = {name: vars(builtins)[name] for name in _CONSOLE}
        self._active: list[tuple[Any, Any]] = []  # Each of mock's patches, and its new value.
        self._patched = False
        self._show_warning = vars(warnings)["_showwarnmsg_impl"]
        self._options = options.current()  # Those that no test has set.
        self._seeded: set[ModuleType] = set()
        _wrap(mock._patch, "__enter__", self._enter_patch)
        _wrap(mock._patch, "__exit__", self._exit_patch)
        for module in (random, np.random):
            _wrap(module, "seed", functools.partial(self._seed, module))
        _wrap(inspect, "getsource", self._source)
        _wrap(doctest, "testmod", self._testmod)
        _wrap(doctest, "run_docstring_examples", self._run_examples)
        _wrap(doctest.DocTestFinder, "find", _find_own_examples)
        for owner in _THEIRS.keys() & sys.modules.keys():
            for name in _THEIRS[owner].split():
                _wrap(sys.modules[owner], name, functools.partial(self._call_there, owner, name))
        self._connect_magics(NotebookShell.instance())

    def _connect_magics(self, shell: NotebookShell) -> None:
        vars(builtins)["get_ipython"] = shell.get_ipython
        shell.user_ns, shell.displayhook.cache_size = self._names, 0
        type(shell).user_global_ns = self._names  # type: ignore[assignment]
        shell.ast_transformers.append(SeeThrough())
        for name in ("system", "getoutput"):
            setattr(shell, name, functools.partial(self._run_command, shell, name))

    def _run_command(self, shell: NotebookShell, method: str, command: str, **named: Any) -> Any:
        theirs = self._student.ask("look_up", "get_ipython")[0]()
        return getattr(theirs, method)(shell.var_expand(command, depth=1), **named)

    def _call_there(self, module: str, name: str, here: Any, /, *args: Any, **named: Any) -> Any:
        caller: Any = sys._getframe(2)
        while caller.f_globals is vars(subprocess):
            caller = caller.f_back
        if not gaps.is_authors(caller.f_code.co_filename):
            return here(*args, **named)
        return getattr(self._student.ask("module", module), name)(*args, **named)

    def begin_test(self, student: Student, settings: Iterable[str]) -> None:
        """`settings` are lines by which the lab has set options, as the test expects."""
        self._student, student.before_call = student, self.before_call
        before = options.current()
        for code in settings:
            with contextlib.suppress(Exception):  # It uses a variable of the notebook's.
                exec(code, {})
        self._options |= options.changed_since(before)

    def before_call(self, earlier_too: bool = True) -> None:
        """Give the student's process the files, seeds and patches that the test has made."""
        ask = self._student.ask
        if written := self._student.files.take_written(earlier_too):
            ask("write", written)
        if seeded := self._seeded:
            self._seeded = set()
            ask(
                "seed",
                random in seeded and random.getstate(),
                np.random in seeded and np.random.get_state(),
            )
        patches, changed = self._patches(), options.changed_since(self._options)
        if patches or changed or self._patched:
            ask("patch", patches, changed)
            self._patched = bool(patches or changed)

    def _patches(self) -> dict[tuple[str, str], Any]:
        found = {}
        for name, usual in self._console.items():
            if callable(now := dict.get(self._names, name, vars(builtins)[name])) and now != usual:
                found["builtins", name] = now
        if vars(warnings)["_showwarnmsg_impl"] is not self._show_warning:  # A test records them.
            found["warnings", "filters"] = [("always", None, Warning, None, 0)]
            found["warnings", "showwarning"] = lambda message, kind, *_: _warn(str(message), kind)
        for patch, new in self._active:
            if isinstance(patch.target, ModuleType):
                found[patch.target.__name__, patch.attribute] = new
        return {place: new for place, new in found.items() if place not in _FORWARDED}

    def _enter_patch(self, enter: Callable[..., Any], patch: Any) -> Any:
        entered = enter(patch)
        self._active.append((patch, getattr(patch.target, patch.attribute)))
        return entered

    def _exit_patch(self, leave: Callable[..., Any], patch: Any, *error: Any) -> Any:
        self._active = [each for each in self._active if each[0] is not patch]
        return leave(patch, *error)

    def _seed(self, module: ModuleType, seed: Callable[..., Any], *args: Any, **named: Any) -> None:
        self._seeded.add(module)
        seed(*args, **named)

    def _source(self, getsource: Callable[..., str], target: Any) -> str:
        return self._student.ask("source", target) if is_reference(target) else getsource(target)

    def _testmod(self, testmod: Callable[..., Any], m: Any = None, *args: Any, **named: Any) -> Any:
        """A student's examples are code of theirs, so they run in their process."""
        if m in (None, sys.modules["__main__"]):
            own = ModuleType("__main__")
            vars(own)["__test__"] = {
                name: value.__doc__
                for name, value in self._names.own().items()
                if not is_reference(value) and inspect.isfunction(value) and value.__doc__
                if value.__globals__ is self._names
            }
            ours = testmod(own, *args, **{**named, "globs": _Examples(self._names)})
            named.pop("globs", None)
            theirs = self._student.ask("doctest", "testmod", (None, *args), named)
            return doctest.TestResults(ours.failed + theirs[0], ours.attempted + theirs[1])
        if is_reference(m) or m.__name__.partition(".")[0] in self._student.files.modules:
            module = m if is_reference(m) else self._student.ask("module", m.__name__)
            return doctest.TestResults(
                *self._student.ask("doctest", "testmod", (module, *args), named)
            )
        return testmod(m, *args, **named)

    def _run_examples(
        self, run: Callable[..., Any], f: Any, globs: Any, *args: Any, **named: Any
    ) -> Any:
        if is_reference(f):
            return self._student.ask("doctest", "run_docstring_examples", (f, *args), named)
        return run(f, _Examples(globs) if globs is self._names else globs, *args, **named)


class _Examples(dict[str, Any]):
    """Names for a test's own examples, which doctest may copy and clear."""

    def __init__(self, names: Namespace) -> None:
        self._names = names

    def __missing__(self, name: str) -> Any:
        return self._names[name]

    def copy(self) -> "_Examples":
        return _Examples(self._names)


def _warn(message: str, kind: Any) -> None:
    real = (each for each in kind.__mro__ if type(each) is type and issubclass(each, Warning))
    warnings.warn(message, next(real), stacklevel=1)


def _find_own_examples(
    find: Callable[..., Any], finder: Any, obj: Any, *args: Any, **named: Any
) -> Any:
    if is_reference(obj) or obj is sys.modules["__main__"]:
        raise TypeError("in the judge, run a student's examples with doctest.testmod()")
    return find(finder, obj, *args, **named)


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """`wrapper` gets the original as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, wrapped)

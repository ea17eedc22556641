"""What the student's process does for a test in the judge."""

import contextlib
import dis
import functools
import importlib
import inspect
import itertools
import os
import random
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from holdout.files import write_files
from holdout.runner.kernel.shell import NotebookShell
from holdout.runner.protocol import changes, options
from holdout.runner.protocol.objects import PROTOCOLS, describe
from holdout.runner.protocol.seeds import seed_entropy

_MISSING = object()


class Replies:
    """The judge calls the public methods by name."""

    def __init__(self, shell: NotebookShell, send: Callable[..., None], seed: int) -> None:
        self.referred: dict[int, Any] = {}
        self._shell, self._send, self._names = shell, send, shell.user_ns
        self._folder, self._seed = Path.cwd(), seed
        self._numbers: dict[int, int] = {}  # By `id`.
        self._unused = itertools.count(os.getpid() << 32)  # Not those of an earlier process.
        self._sent: dict[str, tuple[Any, object]] = {}
        self._patches: dict[tuple[str, str], Any] = {}
        self._options: options.Options = {}
        self._may_have_drawn = False

    def refer(self, value: Any) -> tuple[Any, ...]:
        if self._numbers.get(id(value)) not in self.referred:
            self._numbers[id(value)] = next(self._unused)
        self.referred[number := self._numbers[id(value)]] = value
        return number, *describe(value)

    def forget_all_but(self, numbers: list[int]) -> None:
        self.referred = {n: self.referred[n] for n in numbers if n in self.referred}
        self._sent.clear()

    def begin_step(self, index: int) -> None:
        """A cell's unseeded generators do not depend on which cells ran before it."""
        seed_entropy(f"{self._seed} {index}")
        if self._may_have_drawn and (pyplot := sys.modules.get("matplotlib.pyplot")):
            pyplot.close("all")  # As Jupyter does after a cell.
        self._may_have_drawn = False

    def begin_test(self, imports: str, index: int) -> None:
        self.begin_step(index)
        exec(imports, self._names)

    def names(self, target: Any = None) -> list[str]:
        return list(self._names) if target is None else dir(target)

    def look_up(self, name: str) -> tuple[Any, bool]:
        """Its value, and whether one of the notebook's functions could change it."""
        if name not in self._names:
            raise NameError(f"name {name!r} is not defined")
        value = self._names[name]
        if shared := not callable(value) and name in self._used_by_functions():
            self._sent[name] = value, changes.fingerprint(value)
        return value, shared

    def has_changed(self, name: str) -> bool:
        value, fingerprint = self._sent[name]
        return self._names.get(name) is not value or changes.fingerprint(value) != fingerprint

    def bind(self, name: str, value: Any) -> None:
        self._names[name] = value

    def unbind(self, name: str) -> None:
        self.look_up(name)
        del self._names[name]

    def module(self, name: str) -> Any:
        return importlib.import_module(name)

    def attribute(self, target: Any, name: str) -> Any:
        return getattr(target, name)

    def signature(self, function: Any) -> tuple[Any, ...]:
        found = inspect.signature(function)
        parts = [(p.name, int(p.kind), p.default, p.annotation) for p in found.parameters.values()]
        return parts, found.return_annotation

    def source(self, target: Any) -> str:
        return inspect.getsource(target)

    def doctest(self, function: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        import doctest

        vars(doctest)["master"] = None
        if function == "testmod":
            return doctest.testmod(*args, **kwargs)
        return doctest.run_docstring_examples(args[0], self._names, *args[1:], **kwargs)

    def write(self, files: dict[str, bytes]) -> None:
        write_files(self._folder, files)

    def seed(self, python: Any, numpy: Any) -> None:
        if python:
            random.setstate(python)
        if numpy:
            np.random.set_state(numpy)

    def patch(self, patches: dict[tuple[str, str], Any], changed: options.Options) -> None:
        """Until the next call of this, each (module, name) has that value while a test calls."""
        self._patches, self._options = patches, changed

    def apply(self, protocol: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        copies = {
            place: (value, before)
            for place, value in enumerate((*args, *kwargs.values()))
            if self._numbers.get(id(value)) not in self.referred
            if (before := changes.fingerprint(value)) is not None
        }
        try:
            with self._no_plots(), self._patched(), options.applied(self._options):
                result = PROTOCOLS[protocol](*args, **kwargs)
        finally:
            for place, (value, before) in copies.items():
                if changes.fingerprint(value) != before:
                    self._send("changed", place, changes.contents(value))
        for place, (value, _) in copies.items():
            if result is value:
                return self._send("is argument", place)
        return result

    @contextlib.contextmanager
    def _patched(self) -> Iterator[None]:
        with contextlib.ExitStack() as undo:
            for (module, name), value in self._patches.items():
                if module in sys.modules:
                    names = vars(sys.modules[module])
                    old = names.get(name, _MISSING)
                    undo.callback(names.pop if old is _MISSING else names.__setitem__, name, old)
                    names[name] = value
            if self._patches:
                vars(warnings)["_filters_mutated"]()  # Or a warning that came before stays silent.
            yield

    @contextlib.contextmanager
    def _no_plots(self) -> Iterator[None]:
        """What a function draws for a test is not shown, so it is not rendered."""
        formatter = vars(self._shell.display_formatter)
        formatter["format"] = lambda *_, **__: ({}, {})
        try:
            yield
        finally:
            formatter.pop("format", None)
            self._may_have_drawn = True

    def _used_by_functions(self) -> set[str]:
        found = list(self._names.values())
        classes = [each for each in found if type(each) is type and each.__module__ == "__main__"]
        found += [member for each in classes for member in vars(each).values()]
        own = [f for f in found if type(f) is FunctionType and f.__globals__ is self._names]
        return {name for function in own for name in _globals_of(function.__code__)}


@functools.cache
def _globals_of(code: CodeType) -> set[str]:
    """The global names that it, or a function inside it, reads or sets."""
    own = {step.argval for step in dis.get_instructions(code) if "_GLOBAL" in step.opname}
    return own.union(*(_globals_of(each) for each in code.co_consts if isinstance(each, CodeType)))

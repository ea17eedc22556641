"""Given cells that use the student's answers, or only show something."""

import contextlib
import copy
import decimal
import functools
import gc
import os
import random
import re
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np
from IPython import get_ipython

from holdout.selfcheck.cells import _has_gaps, _notebook_frame, _source, own
from holdout.selfcheck.files import _LAB_FOLDER
from holdout.selfcheck.hints import _hint, _imported_over, _students_line


def _origins(exercises: Mapping[str, int | str]) -> str:
    names: dict[int | str, list[str]] = {}
    for name, exercise in exercises.items():
        names.setdefault(exercise, []).append(f"`{name}`")
    return " and ".join(f"{', '.join(names[each])} from Exercise {each}" for each in names)


@contextlib.contextmanager
def needs(**exercises: int | str) -> Iterator[None]:
    """For a given cell that uses answers: `with t.needs(mykfold=2):` names Exercise 2's.

    If the cell fails, this says why in a few lines, and the cells below it still run.
    """
    try:
        yield
    except Exception as error:
        values = {name: own(name) for name in exercises}
        if waiting := [n for n, value in values.items() if value is None or _has_gaps(value)]:
            listed = _origins({name: exercises[name] for name in waiting})
            print(f"○ This cell needs {listed}. Finish that, then run this cell again.")
            return
        place = _students_line(error)
        usual = "run the self-check there, and see that no later cell reuses a name."
        advice = [*_imported_over(values), _hint(error, place) or usual][0]
        print(
            f"✗ This cell stopped with {type(error).__name__}: {error}",
            *([f"That was at `{place.line}`."] if place else []),
            f"It uses {_origins(exercises)}.",
            f"Try: {advice}",
            sep="\n",
            file=sys.stderr,
        )


@contextlib.contextmanager
def illustration(**exercises: int | str) -> Iterator[None]:
    """For a given cell that only shows something. It runs on copies, so it changes nothing.

    The arguments name the answers that it uses, as for `needs`.
    """
    explained = needs(**exercises) if exercises else contextlib.nullcontext()
    with explained, _settings_kept(), _on_copies(_notebook_frame()), _files_kept():
        yield


@contextlib.contextmanager
def _on_copies(cell: FrameType) -> Iterator[None]:
    """Lend the cell copies of the values that it or a function names, and hide the others."""
    notebook, modules = cell.f_globals, list(sys.modules.values())
    beside = [each for each in modules if type(each) is ModuleType and _is_students(each)]
    spaces = [notebook, *map(vars, beside)]
    functions = [each for each in gc.get_referrers(*spaces) if type(each) is FunctionType]
    named = set(re.findall(r"\w+", _source(cell)))
    named.update(*map(_names_in, [cell.f_code, *(each.__code__ for each in functions)]))
    jupyters = getattr(get_ipython(), "user_ns_hidden", {})
    copies: dict[int, Any] = {id(each): each for each in modules}
    uncopied: dict[str | None, str] = {}

    def copied(values: Mapping[str, Any]) -> dict[str, Any]:
        lent = {}
        for name, value in list(values.items()):
            if name.startswith("__") or jupyters.get(name, jupyters) is value:
                lent[name] = value
            elif type(value) is type(functools.cache(len)):
                lent[name] = functools.lru_cache(**value.cache_parameters())(value.__wrapped__)
            elif name in named:
                known = len(copies)
                try:
                    lent[name] = copy.deepcopy(value, copies)
                except Exception:  # It may be a generator or an open file.
                    uncopied[name] = type(value).__name__
                    while len(copies) > known:
                        copies.popitem()
        return lent

    with contextlib.ExitStack() as undo:
        for space in spaces:
            undo.callback(_refill, space, dict(space))
            _refill(space, copied(space))
        for holder, name in _memories(functions, spaces):
            with contextlib.suppress(Exception):  # It is empty, read-only or has no copy.
                value = getattr(holder, name)
                setattr(holder, name, copy.deepcopy(value, copies))
                undo.callback(setattr, holder, name, value)
        try:
            yield
        except NameError as error:
            if error.name not in uncopied:
                raise
            kind = uncopied[error.name]
            raise TypeError(f"this cell runs on copies, and `{error.name}` is a {kind}") from None


def _is_students(module: ModuleType) -> bool:
    file = vars(module).get("__file__") or ""
    return os.path.dirname(file) in (str(_LAB_FOLDER), os.getcwd()) and file != __file__


def _names_in(code: CodeType) -> set[str]:
    """Also the words of its strings, which may be a formula or a query."""
    words = re.findall(r"\w+", " ".join(each for each in code.co_consts if type(each) is str))
    inner = (_names_in(each) for each in code.co_consts if type(each) is CodeType)
    return {*code.co_names, *words}.union(*inner)


def _memories(functions: list[Any], spaces: list[dict[str, Any]]) -> Iterator[tuple[Any, str]]:
    """The attributes in which the notebook's functions and classes can keep a value."""
    for function in functions:
        yield from ((function, name) for name in ("__defaults__", "__kwdefaults__", "__dict__"))
        yield from ((cell, "cell_contents") for cell in function.__closure__ or ())
    modules = {space["__name__"] for space in spaces}
    for kind in [value for space in spaces for value in space.values()]:
        if isinstance(kind, type) and kind.__module__ in modules:
            for name, value in list(vars(kind).items()):
                if not name.startswith(("__", "_abc_")) and not hasattr(value, "__get__"):
                    yield kind, name


def _refill(space: Any, values: dict[str, Any]) -> None:
    space.update(values)
    for name in space.keys() - values.keys():
        del space[name]


@contextlib.contextmanager
def _settings_kept() -> Iterator[None]:
    """The global random generators, the current folder, and the libraries' options."""
    with contextlib.ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        undo.callback(os.chdir, os.getcwd())
        undo.callback(_refill, os.environ, dict(os.environ))
        undo.enter_context(warnings.catch_warnings())
        undo.enter_context(decimal.localcontext())
        undo.enter_context(np.errstate(**np.geterr()))
        undo.enter_context(np.printoptions())
        if sklearn := sys.modules.get("sklearn"):
            undo.enter_context(sklearn.config_context())
        if pandas := sys.modules.get("pandas"):
            options = vars(pandas.options)["d"]
            undo.callback(_refill, options, copy.deepcopy(options))
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.draw_if_interactive()  # Loads Jupyter's backend, whose settings must last.
            undo.enter_context(pyplot.rc_context())
        yield


_kept_folders: dict[int, str | None] = {}  # By thread, while it runs an illustration.


@contextlib.contextmanager
def _files_kept() -> Iterator[None]:
    if not _kept_folders:
        sys.addaudithook(_refuse_changes_to_files)
    _kept_folders[threading.get_ident()] = os.path.join(os.getcwd(), "")
    try:
        yield
    finally:
        _kept_folders[threading.get_ident()] = None


def _refuse_changes_to_files(event: str, arguments: tuple) -> None:
    if event == "open":
        paths = arguments[:1] if arguments[2] & (os.O_WRONLY | os.O_RDWR) else ()
    elif event in ("os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate"):
        paths = arguments[:2]
    else:
        return
    if folder := _kept_folders.get(threading.get_ident()):
        for path in (os.path.abspath(os.fsdecode(p)) for p in paths if not isinstance(p, int)):
            name = path.removeprefix(folder)
            if name != path and not name.startswith(".") and "__pycache__" not in name:
                raise PermissionError(f"this cell only shows something, and may not change {name}")

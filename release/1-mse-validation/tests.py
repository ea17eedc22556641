"""Self-checks for the labs. In a notebook: `import tests as t`, then `t.check_something()`.

A check says "not attempted", "right", or what is probably wrong. It holds no answers.

Staff: edit the file at the top of the course. `holdout release` gives each lab the shared helpers
and the section that names it.
"""

import ast
import builtins
import contextlib
import copy
import dataclasses
import decimal
import difflib
import dis
import functools
import gc
import hashlib
import inspect
import io
import linecache
import logging
import os
import random
import re
import sys
import textwrap
import threading
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np
from IPython import get_ipython
from IPython.display import display

_LAB_FOLDER = Path(__file__).resolve().parent


def _wrapped(message: str) -> str:
    """JupyterLab would break a long line in the middle of a word."""
    return "\n".join(
        textwrap.fill(line, 88, break_on_hyphens=False) for line in message.split("\n")
    )


class _Brief(Exception):
    """IPython shows one of these as its message alone, with no traceback."""

    heading: str

    def _render_traceback_(self) -> list[str]:
        return [_wrapped(f"{self.heading} {self}")]


class NotAttempted(_Brief, NotImplementedError):
    heading = "○ Not attempted."


class NotRight(_Brief, AssertionError):
    heading = "✗ Not right yet."


class NotFinished(NotRight):
    heading = "○ Not finished."


def same_for_everyone(function: Callable) -> Callable:
    """Does nothing: a test's own function runs for every student."""
    return function


def data_path(name: str) -> Path:
    """Where one of this lab's data files is, whatever the current folder."""
    return _LAB_FOLDER / "data" / name


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Hide the prints, warnings and plots of the code under test, so that they cost nothing."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        if pyplot:
            stack.callback(pyplot.close, "all")
            stack.callback(setattr, pyplot, "show", pyplot.show)
            pyplot.show = lambda *args, **kwargs: None
        yield


# The notebook's names


def _notebook_frame() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__") != "__main__":
        frame = frame.f_back
    return frame


def _look_up(name: str) -> Any:
    try:
        return _notebook_frame().f_globals[name]
    except KeyError:
        raise NameError(f"name {name!r} is not defined") from None


def own(name: str) -> Any:
    """The student's value of this name, or None if it has none yet."""
    try:
        value = _look_up(name)
    except NameError:
        return None
    return None if value is ... or _is_empty(value) else value


def _is_empty(function: Any) -> bool:
    """Whether it is a function that holds only a docstring, comments and `return ...`."""
    if not inspect.isfunction(function):
        return False
    steps = dis.get_instructions(function)
    return all(
        step.opname.startswith(("RESUME", "NOP", "RETURN_VALUE"))
        or (step.opname.endswith("_CONST") and step.argval in (None, ...))
        for step in steps
    )


def _has_gaps(function: Any) -> bool:
    """Whether it is a skeleton in which some step is still `...`."""
    return inspect.isfunction(function) and any(c is ... for c in function.__code__.co_consts)


# Hints for mistakes in Python itself

_BRACKETS = "put each comparison in brackets, as in `(a == 1) & (b == 1)`: `&` and `|` act first."
_CALL = "call the method, with brackets: `values.mean()` and not `values.mean`."
# Patterns for an error and for the line that raised it. The first pair that fits gives the hint.
_HINTS = [
    (
        r"ellipsis|Ellipsis",
        "",
        "fill in each `...`, here or in the earlier exercise that this uses.",
    ),
    (
        r"truth value|'r?(and|or)_'|bitwise_(and|or)|for [&|]:",
        r"[=<>][^()&|]*[&|] *[^ (~]",
        _BRACKETS,
    ),
    (
        r"truth value of",
        r"\b(and|or|not)\b",
        "`and`, `or` and `not` take single values. On arrays use `&`, `|` and `~`, with each "
        "comparison in brackets.",
    ),
    (
        r"truth value of",
        r"\b(if|while)\b",
        "`if` takes one True or False, and this is a whole array of them. Compare the arrays and "
        "count with `.sum()`, or choose with `np.where`.",
    ),
    (r"xor|for \^", r"\^", "write a power as `x ** 2`. In Python, `^` means something else."),
    (
        r"(operand|not supported|argument must|passed to).*\b(builtin_function_or_)?method\b",
        "",
        _CALL,
    ),
    (r"'(builtin_function_or_method|method|function)' object (is not|has no)", "", _CALL),
    (
        r"'(numpy\.\w+|float|int|list|Series|DataFrame)' object is not callable",
        "",
        "a value is called like a function. If a line such as `score = score(...)` overwrote the "
        "function, rename that variable and run the function's cell again. To index, use `[]`.",
    ),
    (
        r"'NoneType'",
        "",
        "something here is None. Look for a function with no `return`, or for a line that keeps "
        "the result of `print`, `shuffle`, `append` or `inplace=True`.",
    ),
    (
        r"Expected (a )?2.*(1D array|Series)",
        "",
        "scikit-learn wants a table of inputs, even for one column: `table[[name]]`, or "
        "`values.reshape(-1, 1)`.",
    ),
    (
        r"slice indices must be integers|'float' object cannot be interpreted as an integer",
        "",
        "`/` always gives a float. For a whole number, divide with `//`.",
    ),
    (
        r"only integer scalar arrays",
        "",
        "an array cannot pick from a list: use `np.array(...)` on it.",
    ),
    (
        r"ndarray' object has no attribute",
        r"\.(index|count|append)\(",
        "that is a method of lists, and this is an array. Use `list(...)` on it first.",
    ),
    (
        r"ndarray' object has no attribute '(unique|i?loc|values|value_counts|index|columns)'",
        "",
        "this is a NumPy array, and that belongs to pandas. Wrap it in `pd.Series`.",
    ),
    (
        r"Generator' object has no attribute 'rand",
        "",
        "a Generator has `integers`, `random` and `normal`.",
    ),
    (
        r"local variable '\w+'",
        r"^(\w+) = .*\b\1\(",
        "a variable has the name of the function that it calls. Give it another name.",
    ),
    (r"operand.*'function'", "", "call the function, with its arguments in brackets."),
    (
        r"'Series' object has no attribute 'nonzero'",
        "",
        "a sparse matrix takes an array as its mask: add `.to_numpy()`.",
    ),
    (
        r"could not convert string to float",
        "",
        "numbers are needed here, and this input holds text.",
    ),
    (r"too many positional arguments", "", "pass scikit-learn's settings by name, as in `cv=5`."),
]


def _hint(error: BaseException, place: traceback.FrameSummary | None) -> str | None:
    if missing := isinstance(error, NameError) and re.search(r"name '(\w+)' is not", str(error)):
        if place and re.search(r"= *[a-e] *(#|$)", place.line or ""):
            return f'if you mean the option, put it in quotes: "{missing[1]}".'
        shell = get_ipython()
        names = [name for name in (shell.user_ns if shell else ()) if not name.startswith("_")]
        if alike := difflib.get_close_matches(missing[1], names, 1, cutoff=0.8):
            return f"check the spelling. There is no `{missing[1]}`, but there is `{alike[0]}`."
        return f"check the spelling of `{missing[1]}`, and run the cell that defines it."
    fitting = (
        hint
        for message, code, hint in _HINTS
        if re.search(message, str(error), re.DOTALL) and re.search(code, place and place.line or "")
    )
    return next(fitting, None)


def _students_line(error: BaseException, test_file: str = "") -> traceback.FrameSummary | None:
    """The deepest line of a notebook's cell that the error passed, outside the test's own cell."""
    # IPython names its cells' code after the kernel's folder or the input's number.
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if re.search(r"ipykernel_\d|^<ipython", frame.filename) and frame.filename != test_file
    ]
    return frames[-1] if frames else None


def _explain(error: BaseException, test_file: str = "") -> str:
    """What happened and what to try. With a `test_file`, it quotes no value of that test."""
    problem, place = f"{type(error).__name__}: {error}", _students_line(error, test_file)
    hint = _hint(error, place)
    if place:
        where = f"line {place.lineno} of its cell, `{place.line}`"
        if hint:
            return f"Your code raised {problem}\nThat was at {where}.\nTry: {hint}"
        return f"Your code raised {problem}\nTry: look at {where}."
    if isinstance(error, NameError):
        return f"The check met {problem}.\nTry: {hint}"
    if test_file and not isinstance(error, AttributeError | TypeError):
        problem = type(error).__name__
    advice = hint or "compare its type and shape with what the task asks for."
    return f"The check could not use your answer ({problem}).\nTry: {advice}"


def _names_worked_out(cell: str) -> tuple[set[str], list[str]]:
    """The names that a cell works out, and those of them that it sets to `...` further down."""
    worked_out, lost = set(), {}
    with contextlib.suppress(SyntaxError):
        for statement in ast.parse(cell).body:
            names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
            stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
            blank = isinstance(statement, ast.Assign) and not ast.unparse(statement.value).strip(
                "(., )"
            )
            if blank:
                lost |= dict.fromkeys(stored & worked_out)
            elif not isinstance(statement, ast.FunctionDef):
                worked_out |= stored
                lost = {name: None for name in lost if name not in stored}
    return worked_out, list(lost)


_tried: set[str] = set()  # Names that may be `...` although the student has written an answer.


def _advise(result: Any) -> None:
    """After each of the notebook's cells, add a hint below a well-known mistake."""
    error, cell = result.error_in_exec, result.info.raw_cell if result.info else ""
    if error and not isinstance(error, _Brief):
        _tried.update(_names_worked_out(cell)[0])
        place = _students_line(error)
        if hint := _hint(error, place):
            print(_wrapped(f"Try: {hint}"))
    elif "..." in cell:
        for name in _names_worked_out(cell)[1]:
            _tried.add(name)
            print(f"Try: delete the line `{name} = ...`. It overwrites your answer above it.")


if get_ipython():
    get_ipython().events.register("post_run_cell", _advise)


def _imported_over(values: Mapping[str, Any]) -> list[str]:
    return [
        f"`{name}` is now scikit-learn's function, since an import replaced yours. Import theirs "
        "under another name, with `as`, and run your own cell again."
        for name, value in values.items()
        if inspect.isfunction(value) and value.__module__.startswith("sklearn.")
    ]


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


# Illustrations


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
    uncopied = {}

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


def _refill(space: dict[str, Any], values: dict[str, Any]) -> None:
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


# Self-checks

_passed: dict[str, Any] = {}  # Each answer, as it was when its check passed.
_SLOW_SECONDS = 30
_ENDLESS = "look for a loop that never ends, such as a `while` whose condition never changes."


def self_check(check: Callable[..., None]) -> Callable[..., None]:
    """Make `check` a self-check: quiet, with one short answer whatever happens.

    A parameter that the call leaves out gets the notebook's value of that name. In a cell that
    ends with `points()`, the check decides nothing: it runs only to explain lost points.
    """

    @functools.wraps(check)
    def run(*args: Any, **kwargs: Any) -> None:
        caller = sys._getframe(1)
        if caller.f_code.co_name != "<module>":  # A part or another check builds on this one.
            _check(check, args, kwargs)
        elif re.search(r"^\w+\.points\(\)", _source(caller), re.MULTILINE):
            _marking(caller).self_checks.append(lambda: _check(check, args, kwargs))
        else:
            with _watching_for_endless_loops():
                _passed.update(_check(check, args, kwargs))
            print("✓ Right. Grading also tries other inputs.")

    return run


def _check(check: Callable[..., None], args: tuple, kwargs: dict[str, Any]) -> dict[str, Any]:
    """Run a check, and return the answers that it passed."""
    signature = inspect.signature(check)
    call = signature.bind_partial(*args, **kwargs)
    answers = call.arguments
    try:
        for name, parameter in signature.parameters.items():
            if name not in answers and parameter.default is parameter.empty:
                answers[name] = _look_up(name)
        with quietly():
            check(*call.args, **call.kwargs)
    except NotAttempted:
        raise
    except NotImplementedError:
        raise NotAttempted("Fill in the TODO above and run its cell.") from None
    except (Exception, SystemExit) as error:
        cause = error.__cause__ if isinstance(error, _Brief) else error
        if gaps := [name for name, value in answers.items() if _has_gaps(value)]:
            raise NotFinished(
                f"`{gaps[0]}` has steps that are still `...`.\nTry: fill them in, and run its cell."
            ) from None
        kind, message = (
            (type(error), str(error)) if isinstance(error, _Brief) else (NotRight, _explain(error))
        )
        notes = _imported_over(answers) or _carets(answers) or _reassigned(answers)
        raise kind("\n".join([message, *notes])) from cause
    return answers


def _carets(answers: Mapping[str, Any]) -> list[str]:
    """On whole numbers, `^` raises no error."""
    return [
        f"`{name}` uses `^`. In Python, `^` is no power: write `x ** 2`."
        for name, value in answers.items()
        if inspect.isfunction(value) and any(op.argrepr == "^" for op in dis.Bytecode(value))
    ]


def _reassigned(answers: Mapping[str, Any]) -> list[str]:
    names = get_ipython().user_ns if get_ipython() else {}
    return [
        f"`{name}` has been set again since it passed a check. If a later cell reuses the name, "
        "choose another name there, and run the first cell again."
        for name, value in answers.items()
        if names.get(name) is value and _passed.get(name, value) is not value
    ]


@contextlib.contextmanager
def _watching_for_endless_loops() -> Iterator[None]:
    notice = "Still checking. If this takes minutes, interrupt the kernel to see where it is.\n"
    timer = threading.Timer(_SLOW_SECONDS, sys.stdout.write, [notice])
    timer.start()
    try:
        yield
    except KeyboardInterrupt as error:
        place = _students_line(error)
        if place is None:
            raise
        raise NotRight(
            f"Your code was interrupted at line {place.lineno} of its cell, `{place.line}`.\n"
            f"Try: {_ENDLESS}"
        ) from error
    finally:
        timer.cancel()


# Part marks


@dataclasses.dataclass(eq=False)
class _Part:
    test: Callable[[], None]
    points: float
    needs: tuple["_Part", ...]

    @property
    def title(self) -> str:
        return " ".join((self.test.__doc__ or self.test.__name__).split())


@dataclasses.dataclass
class _Marking:
    """What a test cell has declared so far."""

    parts: dict[str, _Part] = dataclasses.field(default_factory=dict)
    shadowed: dict[str, Any] = dataclasses.field(default_factory=dict)
    self_checks: list[Callable[[], Any]] = dataclasses.field(default_factory=list)


_markings: dict[
    str, _Marking
] = {}  # By the cell's text, so that one that broke off harms no other.


def _source(frame: FrameType) -> str:
    return "".join(linecache.getlines(frame.f_code.co_filename))


def _marking(frame: FrameType) -> _Marking:
    return _markings.setdefault(_source(frame), _Marking())


def worth(points: float, needs: _Part | Iterable[_Part] = ()) -> Callable[[Callable], _Part]:
    """Make a function one part of a hidden test. Its docstring is what the student reads.

    The part earns its points unless it raises, or a part that it `needs` has failed.
    """
    marking = _marking(sys._getframe(1))

    def declare(test: Callable[[], None]) -> _Part:
        name = test.__name__
        if name in dict.keys(test.__globals__) and name not in marking.parts:
            marking.shadowed[name] = test.__globals__[name]
        earlier = (needs,) if isinstance(needs, _Part) else tuple(needs)
        marking.parts[name] = _Part(test, points, earlier)
        return marking.parts[name]

    return declare


def points() -> float:
    """Run the cell's parts and show how each went. As a cell's last line, this is its mark."""
    cell = sys._getframe(1)
    marking = _markings.pop(_source(cell), _Marking())
    for name in marking.parts:  # Without the judge, these names are among the student's.
        dict.pop(cell.f_globals, name, None)
    dict.update(cell.f_globals, marking.shadowed)

    file = cell.f_code.co_filename
    bind = _with_pythons_own_names(cell)
    failures: dict[_Part, dict[str, Any]] = {}
    for part in marking.parts.values():
        if unmet := [other for other in part.needs if other in failures]:
            message = f"Not tried, since it builds on “{unmet[0].title.rstrip('.')}”."
            failures[part] = {"message": message, "tried": False}
        elif failure := _failure(bind(part.test), file):
            failures[part] = failure
    explanations = (_failure(check, file) for check in marking.self_checks if failures)
    report = {
        "parts": [
            {"title": part.title, "points": part.points, "failure": failures.get(part)}
            for part in marking.parts.values()
        ],
        "self_check": next(filter(None, explanations), None),
    }
    display({"application/vnd.holdout.parts+json": report, "text/plain": _text(report)}, raw=True)
    return round(sum(part.points for part in marking.parts.values() if part not in failures), 6)


def _with_pythons_own_names(cell: FrameType) -> Callable[[Any], Any]:
    """Rebinds the cell's functions so that, as in the judge, a student's `sum = 0` misses them."""
    if type(cell.f_globals) is not dict:  # The judge's.
        return lambda value: value
    names = {name: value for name, value in cell.f_globals.items() if not hasattr(builtins, name)}
    names["__name__"] = "__main__"

    def bind(value: Any) -> Any:
        if type(value) is type(functools.cache(len)):
            inner = bind(value.__wrapped__)
            return value if inner is value.__wrapped__ else functools.cache(inner)
        if type(value) is not FunctionType or value.__code__.co_filename != cell.f_code.co_filename:
            return value
        bound = FunctionType(value.__code__, names, None, value.__defaults__, value.__closure__)
        bound.__kwdefaults__ = value.__kwdefaults__
        return bound

    names.update({name: bind(value) for name, value in names.items()})
    return bind


def _failure(test: Callable[[], Any], file: str) -> dict[str, Any] | None:
    """Why a test failed, in words that quote none of its code, or None if it passed."""
    try:
        with quietly():
            test()
    except (Exception, SystemExit) as error:
        raiser = traceback.extract_tb(error.__traceback__)[-1].filename
        meant = isinstance(error, AssertionError | _Brief) and raiser in (file, __file__)
        cause = error.__cause__ if meant else error
        failure = {"message": str(error) or "A check failed." if meant else _explain(error, file)}
        if cause and (place := _students_line(cause, file)):
            problem = f"{type(cause).__name__}: {cause}"
            failure |= {"error": problem, "line_number": place.lineno, "line": place.line}
        return {key: v[:2000] if isinstance(v, str) else v for key, v in failure.items()}
    return None


def _text(report: dict[str, Any]) -> str:
    lines = []
    for part in report["parts"]:
        mark, earned = ("✗", 0) if part["failure"] else ("✓", part["points"])
        score = f"{earned:g} of {part['points']:g}: " if part["points"] else ""
        lines.append(f"{mark} {score}{part['title']}")
        if part["failure"]:
            lines += [f"    {line}" for line in part["failure"]["message"].splitlines()]
    if report["self_check"]:
        lines.append(f"The self-check says: {report['self_check']['message']}")
    return "\n".join(lines)


# What checks are made of


def require(holds: Any, problem: str, advice: str) -> None:
    """Stop with what is wrong and what to try, unless `holds` is true."""
    if not holds:
        raise NotRight(f"{problem}\nTry: {advice}")


def attempted(**answers: Any) -> None:
    """Stop if a named value, or a value in it, is still `...`, is None or is an uncalled method."""
    held = {name: _members(value) for name, value in answers.items()}
    blank = [name for name, members in held.items() if any(each is ... for each in members)]
    if blank:
        untouched = all(each is ... for members in held.values() for each in members)
        kind = NotAttempted if untouched and _tried.isdisjoint(blank) else NotFinished
        state = "is still" if answers[blank[0]] is ... else "still holds a"
        raise kind(
            f"`{blank[0]}` {state} `...`.\n"
            "Try: put your answer in place of the `...`, and see that its cell runs to the end."
        )
    for name, value in answers.items():
        require(
            not any(each is None for each in held[name]),
            f"`{name}` {'is' if value is None else 'holds'} None.",
            "`print`, `shuffle`, `append`, `inplace=True` and a function with no `return` all give "
            "None. Keep the value itself.",
        )
        require(not _is_method(value), f"`{name}` is a method that was never called.", _CALL)


def _members(value: Any) -> list[Any]:
    members = value.values() if isinstance(value, dict) else value
    return list(members) if isinstance(value, dict | list | tuple | set) and value else [value]


def _is_method(value: Any) -> bool:
    return type(value).__name__ in ("method", "builtin_function_or_method")


def _spare(value: Any) -> Any:
    """A copy of an array or table, so that a function which changes it cannot mislead the check."""
    return value.copy() if type(value).__name__ in ("ndarray", "Series", "DataFrame") else value


def returned(function: Any, *args: Any, **kwargs: Any) -> Any:
    """Call the student's function on copies of any arrays, and stop unless it returns something."""
    if function is ... or _is_empty(function):
        raise NotAttempted("The function is still empty.\nTry: fill in its TODO, and run its cell.")
    require(
        callable(function),
        f"The function's name now holds a {type(function).__name__}.",
        "look for a line such as `score = score(...)`, which overwrites a function with its "
        "result. Give the result another name, and run the function's cell again.",
    )
    result = function(*map(_spare, args), **{key: _spare(value) for key, value in kwargs.items()})
    require(
        result is not None,
        "The function returns nothing.",
        "end it with `return` and the result. `print` only shows a value.",
    )
    require(result is not ..., "The function returns `...`.", "put your result in its place.")
    require(not _is_method(result), "The function returns a method that was never called.", _CALL)
    return result


def number(name: str, value: Any) -> float:
    """The answer called `name` as a float. Stop unless it is a single number."""
    attempted(**{name: value})
    require(not isinstance(value, str), f"`{name}` is text.", "give a number, with no quotes.")
    try:
        return np.asarray(value, dtype=float).item()
    except (TypeError, ValueError):
        raise NotRight(
            f"`{name}` is not a single number.\nTry: print it, and compare it with the task."
        ) from None


def require_no_memory(function: Any, arguments: tuple, others: tuple) -> None:
    """Stop if a call with `others` changes the length of list, or the number, for `arguments`."""

    def summary() -> float:
        result = returned(function, *arguments)
        if isinstance(result, float):
            return np.nan_to_num(result)
        return len(result) if isinstance(result, list | tuple | dict | np.ndarray) else 0

    before = summary()
    returned(function, *others)
    require(
        close(summary(), before),
        "The function gives another result when it is called again with the same arguments.",
        "look for a list that is made outside the function, and so keeps what earlier calls added. "
        "Start it inside.",
    )


def require_own_work(function: Any, arguments: tuple, complaint: str, advice: str) -> None:
    """Stop if `function` refuses `arguments` with `complaint`, which is scikit-learn's wording."""
    try:
        function(*arguments)
    except Exception as error:
        require(
            complaint not in str(error), "The function leaves the work to scikit-learn.", advice
        )


def require_own_splitter(function: Any) -> None:
    """Stop if a function of (rows, folds) has scikit-learn make its folds."""
    advice = "shuffle and cut the row numbers yourself. `KFold` comes in a later exercise."
    require_own_work(function, (2, 1), "k-fold cross-validation requires", advice)


def close(actual: Any, expected: Any, rtol: float = 1e-6, atol: float = 1e-9) -> bool:
    """Whether two numbers, lists, arrays or Series hold the same values in the same order."""
    try:
        actual = np.squeeze(np.asarray(actual, dtype=float))
    except (TypeError, ValueError):
        return False
    expected = np.squeeze(np.asarray(expected, dtype=float))
    return actual.shape == expected.shape and bool(np.allclose(actual, expected, rtol, atol))


def digest(question: str, answer: Any) -> str:
    """A fingerprint of an answer, so that the answer is not written here."""
    text = str(answer).strip().strip("().").lower()
    return hashlib.sha256(f"{question}:{text}".encode()).hexdigest()[:12]


def digest_near(question: str, value: float, step: float) -> str:
    """A fingerprint of a number, for `near`."""
    return digest(question, round(value / step))


def near(question: str, value: float, step: float, *fingerprints: str) -> bool:
    """True within one `step` of a number that has one of the fingerprints, and never beyond two."""
    return bool(np.isfinite(value)) and any(
        digest_near(question, value + shift, step) in fingerprints for shift in (-step, 0, step)
    )


def choice(name: str, answer: Any, options: Iterable[str] | Mapping[str, Iterable[str]]) -> str:
    """The option that `answer` means, however it is spelt. A dict gives each one's other names."""

    def letters(text: Any) -> str:
        return re.sub(r"^option|score$", "", re.sub(r"[\W_]", "", str(text).lower()))

    attempted(**{name: answer})
    others = options if isinstance(options, Mapping) else dict.fromkeys(options, ())
    meanings = {letters(word): option for option in others for word in (option, *others[option])}
    listed = ", ".join(f'"{option}"' for option in others)
    require(
        letters(answer) in meanings,
        f"`{name}` is {answer!r:.60}, which is not one of the options.",
        f"give one of {listed}, in quotes.",
    )
    return meanings[letters(answer)]


def require_choice(
    name: str, answer: Any, fingerprint: str, advice: str, options: Any = "abcd"
) -> None:
    """Stop unless `answer` means the option whose `digest(name, option)` is `fingerprint`."""
    chosen = choice(name, answer, options)
    require(digest(name, chosen) == fingerprint, f"`{name}` is not the right option.", advice)



_INSURANCE_INPUTS = [
    *["smoker_yes", "age", "bmi", "children", "sex_male"],
    *["region_northwest", "region_southeast", "region_southwest"],
]


# The stand-ins' charges are rounded to so many decimals. That is near enough for every later
# exercise, and too far off to pass the one that they stand in for.
_INSURANCE_DECIMALS = {"insurance": 2, "insurance_new": 1}
_INSURANCE_LINES = {  # Fingerprints of each intercept and slope.
    "nonsmoker_line": ("891a4335bf59", "5a52beaf3f69"),
    "smoker_line": ("4d6eb258f348", "f8c7ce6908bc"),
    "nonsmoker_alone": ("be0c529aa5e2", "6a4b41e456d0"),
    "smoker_alone": ("52568e8a5cfe", "9f0bb109db6e"),
}


@functools.cache
def _insurance_file() -> np.ndarray:
    path = data_path("insurance.csv")
    rows = np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")
    rows["charges"] = rows["charges"].round(_INSURANCE_DECIMALS["insurance"])
    return rows


def _insurance_column(name: str) -> np.ndarray:
    """A column of the file, or a dummy such as `smoker_yes`."""
    source, _, category = name.partition("_")
    values = _insurance_file()[source]
    return (values == category).astype(int) if category else values


def _insurance_columns(*names: str) -> np.ndarray:
    return np.column_stack([_insurance_column(name) for name in names]).astype(float)


def _insurance_fits(predictions: Any, inputs: Any, target: Any, new: Any = None) -> bool:
    """Whether these are what least squares predicts for `new`, or else for `inputs`."""
    centre = inputs.mean(axis=0)
    slopes = np.linalg.pinv(inputs - centre) @ (target - target.mean())
    offsets = (inputs if new is None else new) - centre
    return close(predictions, target.mean() + offsets @ slopes, atol=0.1)


def _insurance_stand_in_mse(actual: Any, predicted: Any) -> float:
    from sklearn.metrics import mean_squared_error

    return mean_squared_error(actual, predicted)


def insurance_checkpoint(name: str, notebook: dict[str, Any]) -> None:
    """Replace the notebook's `name` with a stand-in, unless it is right. That earns no points."""
    import pandas as pd

    def table(*columns: str) -> pd.DataFrame:
        frame = pd.DataFrame({column: _insurance_column(column) for column in columns})
        return frame.round({"charges": _INSURANCE_DECIMALS[name]})

    check, stand_in = {
        "insurance": (check_insurance, lambda: table(*_insurance_file().dtype.names)),
        "insurance_new": (_insurance_check_dummies, lambda: table(*_INSURANCE_INPUTS, "charges")),
        "compute_mse": (check_compute_mse, lambda: _insurance_stand_in_mse),
    }[name]
    try:
        check(notebook.get(name, ...))
    except _Brief:
        notebook[name] = stand_in()
        print(f"`{name}` is not right yet, so the rest of the lab will use a stand-in.")
    else:
        print(f"Carrying on with your own `{name}`.")


def _insurance_check_table(name: str, table: Any, columns: list[str], advice: str) -> None:
    import pandas as pd

    attempted(**{name: table})
    require(
        isinstance(table, pd.DataFrame),
        f"`{name}` is a {type(table).__name__} and not a DataFrame.",
        "store the table that pandas returns.",
    )
    missing = [column for column in columns if column not in table]
    require(not missing, f"`{name}` lacks the columns {missing}.", advice)
    extra = [each for each in table if each not in columns or list(table).count(each) > 1]
    require(not extra, f"`{name}` should not have the columns {extra}.", advice)
    rows = len(_insurance_file())
    require(len(table) == rows, f"`{name}` has {len(table)} rows and not {rows}.", "keep them all.")
    for column in columns:
        found, values = table[column], _insurance_column(column)
        require(
            found.tolist() == values.tolist()
            if values.dtype.kind == "U"
            else close(found, values, atol=0.06 if column == "charges" else 0),
            f"The values in the column `{column}` do not match the file.",
            "compare a few rows with the file, and keep the rows in their order.",
        )
    charges = table["charges"].to_numpy(dtype=float)
    require(
        not close(charges, charges.round(_INSURANCE_DECIMALS[name]), rtol=0),
        f"The charges in `{name}` are rounded, as they are in the checkpoint's stand-in.",
        "run your own cell again, then this one.",
    )


@self_check
def check_insurance(insurance: Any) -> None:
    advice = "read the file with the default settings. Its first line holds the column names."
    _insurance_check_table("insurance", insurance, list(_insurance_file().dtype.names), advice)


def _insurance_check_dummies(insurance_new: Any) -> None:
    advice = "replace all three text columns, drop the first category of each, and keep the rest."
    _insurance_check_table("insurance_new", insurance_new, [*_INSURANCE_INPUTS, "charges"], advice)


def insurance_require_unchanged(insurance: Any) -> None:
    """The checkpoint has made sure that `insurance` was right before Exercise 2."""
    names = _insurance_file().dtype.names
    require(
        sorted(getattr(insurance, "columns", ())) == sorted(names)
        and all(
            list(insurance[name]) == _insurance_column(name).tolist()
            for name in ("sex", "smoker", "region")
        ),
        "`insurance` has been changed, and later exercises need it as it was.",
        "assign only to `insurance_new`. A plain `insurance_new = insurance` makes no copy: "
        "`.copy()` does. Then run Exercise 1 again, and this one.",
    )


@self_check
def check_insurance_new(insurance_new: Any, insurance: Any) -> None:
    _insurance_check_dummies(insurance_new)
    insurance_require_unchanged(insurance)


def insurance_axes(name: str, plot: Any) -> Any:
    """The Axes of a plot, given as Axes, a Figure, a seaborn grid or what `.set(...)` returns."""
    for part in plot if isinstance(plot, list | tuple) else [plot]:
        if hasattr(part, "get_xlabel"):
            return part
        if hasattr(part, "figure") and len(part.figure.axes):
            return part.figure.axes[0]
    if not isinstance(plot, list):
        attempted(**{name: plot})
    raise NotRight(
        f"`{name}` is not a plot.\n"
        "Try: store what the plotting function returns, and adjust the plot on the next line."
    )


def insurance_points(axes: Any) -> tuple[np.ndarray, np.ndarray]:
    """A scatter plot's points, sorted by x and then y, and a number for each point's colour."""
    rows = [np.empty((0, 5))]
    for dots in axes.collections:
        if type(dots).__name__ == "PathCollection":
            points = np.reshape(dots.get_offsets().tolist(), (-1, 2))
            colours = dots.get_facecolors() if len(dots.get_facecolors()) else dots.get_edgecolors()
            rows.append(np.hstack([points, np.resize(colours[:, :3], (len(points), 3))]))
    table = np.vstack(rows)
    table = table[np.lexsort((table[:, 1], table[:, 0]))]
    return table[:, :2], np.round(table[:, 2:] * 255) @ [256**2, 256, 1]


@self_check
def check_charges_plot(charges_plot: Any) -> None:
    axes = insurance_axes("charges_plot", charges_plot)
    points, colours = insurance_points(axes)
    expected = _insurance_columns("age", "charges", "smoker_yes")
    expected = expected[np.lexsort((expected[:, 1], expected[:, 0]))]
    require(
        len(points) == len(expected),
        f"The plot has {len(points)} points, for {len(expected)} customers.",
        "draw one scatter plot of the whole of `insurance`.",
    )
    require(
        close(points, expected[:, :2], atol=0.1),
        "The plot does not have `age` across and `charges` up.",
        "check `x` and `y`.",
    )
    smokes = expected[:, 2] == 1
    require(
        not np.isin(colours[smokes], colours[~smokes]).any(),
        "Some smokers and non-smokers share a colour.",
        "set `hue` to the column that tells them apart.",
    )
    require(axes.get_xlabel() and axes.get_ylabel(), "An axis has no label.", "label both.")


def _insurance_check_fit(name: str, result: Any, inputs: np.ndarray, terms: str) -> None:
    require(
        hasattr(result, "fittedvalues"),
        f"`{name}` is not a fitted statsmodels result.",
        "make the model with `smf.ols` or `sm.OLS`, and store what its `.fit()` returns.",
    )
    charges, fitted = _insurance_column("charges"), np.asarray(result.fittedvalues, dtype=float)
    require(
        len(fitted) == len(charges),
        f"`{name}` was fitted to {len(fitted)} rows.",
        f"use all {len(charges)}.",
    )
    require(
        not close(fitted, inputs @ np.linalg.pinv(inputs).dot(charges), atol=0.1),
        f"`{name}` has no intercept.",
        "wrap the inputs in `sm.add_constant`. `sm.OLS` adds none by itself.",
    )
    require(
        _insurance_fits(fitted, inputs, charges),
        f"`{name}` is not the model that the task describes.",
        f"look at its `params`. It should predict `charges` from an intercept, {terms}.",
    )


@self_check
def check_lm(lm: Any) -> None:
    attempted(lm=lm)
    inputs = _insurance_columns("age", "smoker_yes")
    _insurance_check_fit("lm", lm, inputs, "`age` and `smoker_yes`")


def insurance_is_result(model: Any) -> bool:
    """Whether it is a fitted statsmodels result, right or wrong, that a later step can build on."""
    return "Results" in type(model).__name__ and np.ptp(np.asarray(model.fittedvalues)) > 0


def insurance_pair(name: str, line: Any) -> np.ndarray:
    """A line as two floats. scikit-learn's `coef_` is an array, even for one column."""
    attempted(**{name: line})
    with contextlib.suppress(TypeError, ValueError):
        pair = np.concatenate([np.ravel(each) for each in line]).astype(float)
        if len(pair) == 2:
            return pair
    raise NotRight(f"`{name}` is not a pair of numbers.\nTry: give (intercept, slope).")


def insurance_same_line(line: Any, other: Any) -> bool:
    """It allows for figures that were copied from a summary."""
    return bool(np.all(np.abs(np.subtract(line, other)) <= [20, 1]))


def insurance_follows_from_first_lm(line: np.ndarray, smoker: int) -> bool:
    """Whether the line is right for the model of Exercise 4, so that a wrong one costs once."""
    if not insurance_is_result(lm := own("first_lm")):
        return False
    params = lm.params
    if hasattr(params, "index"):
        patterns = "(?i)intercept|const", "^age$", "smoker"
        terms = [params.filter(regex=pattern).sum() for pattern in patterns]
    else:  # Fitted to plain arrays: assume the equation's order.
        terms = [0, 0, *params][-3:]
    return any(terms[1:]) and insurance_same_line(line, (terms[0] + smoker * terms[2], terms[1]))


def _insurance_known_terms(name: str, line: np.ndarray) -> list[bool]:
    """Whether the intercept, and the slope, have the fingerprints of the line called `name`."""
    terms = zip(line, (10, 0.5), _INSURANCE_LINES[name], strict=True)
    return [near(name, *term) for term in terms]


def _insurance_check_line(name: str, line: np.ndarray, advice: str) -> None:
    require(
        not all(_insurance_known_terms(name, line[::-1])),
        f"`{name}` has the slope first.",
        "give (intercept, slope).",
    )
    for term, right in zip(("intercept", "slope"), _insurance_known_terms(name, line), strict=True):
        require(right, f"The {term} of `{name}` is wrong.", advice)


@self_check
def check_lines(nonsmoker_line: Any, smoker_line: Any) -> None:
    lines = {"nonsmoker_line": nonsmoker_line, "smoker_line": smoker_line}
    attempted(**lines)
    for smoker, name in enumerate(lines):
        line = insurance_pair(name, lines[name])
        if not insurance_follows_from_first_lm(line, smoker):
            advice = f"put smoker = {smoker} into the equation, and see which terms multiply age."
            _insurance_check_line(name, line, advice)


def insurance_drawn_lines(axes: Any) -> list[np.ndarray]:
    """The (intercept, slope) of each straight line on a plot."""
    found = []
    for line in axes.lines:
        # By way of the screen, since `axline` keeps its points in other coordinates.
        screen = line.get_transform().transform(line.get_xydata())
        x, y = np.transpose(axes.transData.inverted().transform(screen))
        if len(x) > 1 and np.ptp(x) > 1e-6:
            fit = np.polyfit(x, y, 1)
            if close(np.polyval(fit, x), y, atol=0.01):
                found.append(fit[::-1])
    return found


def insurance_is_own_line(name: str, line: np.ndarray) -> bool:
    """Whether it is what the notebook has under `name`, right or wrong."""
    with contextlib.suppress(_Brief):
        return insurance_same_line(line, insurance_pair(name, own(name)))
    return False


@self_check
def check_lines_plot(lines_plot: Any) -> None:
    axes = insurance_axes("lines_plot", lines_plot)
    if not any(len(line.get_xydata()) for line in axes.lines):
        raise NotAttempted(
            "`lines_plot` has no line yet.\nTry: finish Exercise 5, then fill in the TODO above."
        )
    drawn = insurance_drawn_lines(axes)
    require(drawn, "The plot has no straight line.", "give `plot` the ages, then their heights.")
    require(len(drawn) > 1, "The plot has only one straight line.", "draw one for each group.")
    for name in ("nonsmoker_line", "smoker_line"):
        require(
            any(
                insurance_is_own_line(name, line) or all(_insurance_known_terms(name, line))
                for line in drawn
            ),
            f"`{name}` is not on the plot.",
            "a line's height is its intercept plus its slope times the age.",
        )


@self_check
def check_separate_fits(nonsmoker_alone: Any, smoker_alone: Any) -> None:
    lines = {"nonsmoker_alone": nonsmoker_alone, "smoker_alone": smoker_alone}
    attempted(**lines)
    for smoker, (name, line) in enumerate(lines.items()):
        advice = f"fit a new model, with an intercept, to the rows where `smoker_yes` is {smoker}."
        _insurance_check_line(name, insurance_pair(name, line), advice)


def _insurance_check_mse(name: str, value: Any, errors: np.ndarray, advice: str) -> None:
    """Pass if `value` is the MSE of `errors`. Otherwise name the mistake that would give it."""
    require(np.size(value) == 1, f"{name} is not a single number.", "take the mean.")
    mse = np.linalg.norm(errors) ** 2 / len(errors)
    if close(value, mse, rtol=1e-5):
        return
    for wrong, problem, remedy in [
        (mse * len(errors), "is the sum of the squares", "divide by how many there are."),
        (np.sqrt(mse), "is the square root of the MSE", "leave the root out."),
        (np.abs(errors).mean(), "is the mean absolute error", "square the errors."),
        (errors.mean(), "is the mean of the plain errors", "square them first."),
        (errors.mean() ** 2, "is the square of the mean error", "square first, then average."),
    ]:
        require(not close(value, wrong, atol=1e-6), f"{name} {problem}.", remedy)
    divisor = mse * len(errors) / float(np.ravel(value)[0] or np.nan)
    require(
        not (0 < round(len(errors) - divisor, 6) < 10 and close(divisor, round(divisor))),
        f"{name} divides by less than the number of rows.",
        "divide by n. Neither n - 1 nor statsmodels' `mse_resid` gives the plain mean.",
    )
    require(False, f"{name} is not the MSE that the task asks for.", advice)


def insurance_are_errors_of(model: Any, errors: Any) -> bool:
    """Whether these are the errors of a model, right or wrong."""
    if not insurance_is_result(model):
        return False
    charges, fitted = _insurance_column("charges"), np.asarray(model.fittedvalues)
    return close(errors, model.resid, atol=0.1) or (
        len(fitted) == len(charges) and close(errors, charges - fitted, atol=0.1)
    )


@self_check
def check_mse_steps(errors: Any, squared_errors: Any, mse_lm: Any, lm: Any) -> None:
    attempted(errors=errors, squared_errors=squared_errors, mse_lm=mse_lm)
    inputs, charges = _insurance_columns("age", "smoker_yes"), _insurance_column("charges")
    errors = np.ravel(np.asarray(errors, dtype=float))

    def fit(values: np.ndarray) -> bool:
        return insurance_are_errors_of(own("first_lm"), values) or (
            len(values) == len(charges) and _insurance_fits(charges - values, inputs, charges)
        )

    if not fit(errors):
        require(
            not fit(-errors),
            "`errors` has the wrong sign.",
            "subtract the prediction from the actual value.",
        )
        require(
            own("first_lm") is None or not insurance_is_result(lm) or fit(np.asarray(lm.resid)),
            "`lm` is no longer the model of Exercise 4.",
            "give later models names of their own, then run Exercise 4 and this one again.",
        )
        raise NotRight(
            "`errors` does not hold each customer's error under `lm`.\n"
            "Try: subtract `lm`'s predictions from the `charges` column, and keep the signs."
        )
    require(
        close(squared_errors, np.square(errors), rtol=1e-4, atol=1),
        "`squared_errors` does not hold the square of each error.",
        "raise `errors` to the power 2, with `**`.",
    )
    _insurance_check_mse("`mse_lm`", mse_lm, errors, "average `squared_errors`.")


def insurance_own_arithmetic(compute_mse: Any) -> None:
    """Require that `compute_mse` does without `sklearn.metrics`."""
    advice = "write the arithmetic yourself, as in the last exercise."
    require_own_work(compute_mse, (np.array([np.nan]), np.ones(1)), "Input contains NaN", advice)


@self_check
def check_compute_mse(compute_mse: Any) -> None:
    import pandas as pd

    require(
        compute_mse is not _insurance_stand_in_mse,
        "`compute_mse` is now the checkpoint's stand-in, and not your answer.",
        "run your own cell again, then this one.",
    )
    for kind, actual, predicted in [
        (np.array, [3.0, 5.0, 10.0, 2.0], [1.0, 6.0, 6.0, 2.0]),
        (pd.Series, [0.5, -1.0, 4.0], [2.0, 1.5, 3.25]),
    ]:
        value = returned(compute_mse, kind(actual), kind(predicted))
        name = f"For {actual} and {predicted}, your result"
        advice = "use the arguments, not the notebook's variables. Subtract, square, then average."
        _insurance_check_mse(name, value, np.subtract(actual, predicted), advice)
    insurance_own_arithmetic(compute_mse)


@self_check
def check_lm_full(lm_full: Any, mse_full: Any) -> None:
    attempted(lm_full=lm_full, mse_full=mse_full)
    inputs = _insurance_columns(*_INSURANCE_INPUTS)
    _insurance_check_fit("lm_full", lm_full, inputs, "and all eight columns of `X`")
    advice = "compare `y` with the fitted values of `lm_full`."
    _insurance_check_mse("`mse_full`", mse_full, np.asarray(lm_full.resid), advice)


@self_check
def check_backward_eliminate(backward_eliminate: Any) -> None:
    import pandas as pd

    # Only `a` really matters. Its near twin `b` hides that until `b` is gone.
    random = np.random.RandomState(14)
    values = random.normal(size=(30, 5))
    values[:, 1] = values[:, 0] + 0.2 * values[:, 1]
    target = values[:, 0] + 0.3 * values[:, 2] + random.normal(size=30) + 3
    values[:, 3] += 3

    def dropped(alpha: float, shift: float = 0) -> list[str]:
        X = pd.DataFrame(values.copy(), columns=list("abcde"))
        names = returned(backward_eliminate, X, pd.Series(target + shift, name="charges"), alpha)
        require(
            np.ndim(names) == 1 and all(isinstance(name, str) for name in names),
            "The result is not a list of column names.",
            "return the names of the dropped columns, and nothing else.",
        )
        require(
            not {"const", "Intercept"} & set(names),
            "The intercept was dropped.",
            "leave it out when you look for the largest p-value.",
        )
        require(
            set(names) <= set("abcde"),
            f"The check's table has the columns a to e, but you returned {list(names)}.",
            "use the function's arguments, not the notebook's variables.",
        )
        return list(names)

    require(
        len(dropped(0.05)) == len(dropped(0.05)),
        "The result grows when the function is called again.",
        "start the list inside the function. One that is made outside keeps earlier calls' names.",
    )
    found, refit = dropped(0.05), "drop only the worst column, then fit again for new p-values."
    for wrong, problem, advice in [
        (found == ["a"], "You return the columns that are kept.", "return the dropped ones."),
        (found == ["b"], "Only one column is dropped.", "go on until no p-value is above alpha."),
        (found == ["b", "c", "e"], "Your fits have no intercept.", "use `sm.add_constant`."),
        (sorted(found) == list("abcde"), "All the p-values come from the first fit.", refit),
    ]:
        require(not wrong, problem, advice)
    require(
        found == ["b", "d", "c", "e"],
        f"On the check's table, b, d, c and e should go, in that order. You returned {found}.",
        refit,
    )
    require(dropped(0.3) == ["b", "d"], "The result is wrong for alpha = 0.3.", "use `alpha`.")
    require(
        dropped(0.05, shift=-3) == found,
        "The result changes when the intercept is near zero.",
        "keep the intercept in every fit, and ignore its p-value.",
    )


def insurance_check_parts(X_train: Any, X_test: Any, y_train: Any, y_test: Any) -> None:
    """Require an 80/20 split of the customers, by any seed."""
    attempted(X_train=X_train, X_test=X_test, y_train=y_train, y_test=y_test)
    require(
        np.ndim(X_test) == 2 and len(X_train) == len(y_train) and len(X_test) == len(y_test),
        "The four parts are in the wrong order.",
        "both parts of X come first, and then both parts of y.",
    )
    whole = _insurance_columns(*_INSURANCE_INPUTS, "charges")
    require(
        len(y_train) + len(y_test) == len(whole) and abs(len(y_test) - len(whole) / 5) < 1,
        f"You have {len(y_train)} training rows and {len(y_test)} test rows.",
        "split all the rows, and put 20% of them in the test set.",
    )
    require(
        np.shape(X_train)[1] == np.shape(X_test)[1] == len(_INSURANCE_INPUTS),
        f"The inputs have {np.shape(X_test)[1]} columns and not 8.",
        "split `X` as it is given. It must not hold `charges`.",
    )
    # Adding up each row accepts the columns in any order.
    totals = np.vstack([X_train, X_test]).astype(float).sum(axis=1) + np.append(y_train, y_test)
    require(
        close(np.sort(totals), np.sort(whole.sum(axis=1)), atol=0.1),
        "The inputs do not belong to the same customers as the targets.",
        "split `X` and `y` together, in one call.",
    )


@self_check
def check_split(X_train: Any, X_test: Any, y_train: Any, y_test: Any) -> None:
    insurance_check_parts(X_train, X_test, y_train, y_test)
    for part, fingerprint in [(y_train, "52f107b9960e"), (y_test, "60a983662595")]:
        require(
            near("split", np.average(np.ravel(part), weights=range(len(part))), 1, fingerprint),
            "The sizes are right, but these are other rows.",
            "pass `random_state=0`, and leave the shuffling on.",
        )


def _insurance_are_charges(values: np.ndarray) -> bool:
    """Whether each is some customer's, give or take 0.1."""
    charges = np.sort(_insurance_column("charges"))
    below, above = np.searchsorted(charges, [values - 0.1, values + 0.1])
    return bool((below < above).all())


def insurance_own_split() -> list[np.ndarray]:
    """The notebook's split as arrays, right or wrong, so that a wrong one costs only once."""
    names = ("X_train", "X_test", "y_train", "y_test")
    with contextlib.suppress(TypeError, ValueError):
        X_train, X_test, y_train, y_test = (np.asarray(own(name), dtype=float) for name in names)
        if all(
            inputs.ndim == 2
            and len(inputs) == target.size
            and len(np.unique(target)) > 10
            and _insurance_are_charges(target.ravel())
            for inputs, target in [(X_train, y_train), (X_test, y_test)]
        ):
            return [X_train, X_test, y_train.ravel(), y_test.ravel()]
    raise NotRight(
        "`X_train`, `X_test`, `y_train` and `y_test` are not a split of the customers.\n"
        "Try: finish Exercise 14 first, and see that no later cell reuses those names."
    )


def _insurance_check_r2(name: str, value: Any, actual: Any, predicted: Any, atol: float) -> None:
    unexplained = np.linalg.norm(actual - predicted) / np.linalg.norm(actual - actual.mean())
    require(
        close(value, 1 - unexplained**2, atol=atol),
        f"`{name}` is not the R² of those predictions on the test set.",
        "give `r2_score` the actual values first, and the predictions second. The order matters.",
    )


def insurance_require_held_out(predictions: Any) -> None:
    """Require one prediction for each test row, by a model that was not fitted on them."""
    attempted(test_predictions=predictions)
    X_train, X_test, y_train, y_test = insurance_own_split()
    require(
        np.size(predictions) == len(y_test),
        f"There are {np.size(predictions)} predictions for {len(y_test)} test rows.",
        "predict for `X_test`.",
    )
    everything = np.vstack([X_train, X_test]), np.concatenate([y_train, y_test])
    require(
        _insurance_fits(predictions, X_train, y_train, X_test)
        or not (
            close(predictions, y_test)
            or _insurance_fits(predictions, X_test, y_test)
            or _insurance_fits(predictions, *everything, X_test)
        ),
        "The model saw the test rows when it was fitted.",
        "fit on `X_train` and `y_train` only.",
    )


@self_check
def check_test_scores(test_predictions: Any, test_mse: Any, test_r2: Any) -> None:
    attempted(test_predictions=test_predictions, test_mse=test_mse, test_r2=test_r2)
    insurance_require_held_out(test_predictions)
    X_train, X_test, y_train, y_test = insurance_own_split()
    require(
        _insurance_fits(test_predictions, X_train, y_train, X_test),
        "These are not a linear regression's predictions for the test set.",
        "fit a `LinearRegression`, with its default settings, on `X_train` and `y_train`.",
    )
    advice = "compare `y_test` with `test_predictions`."
    _insurance_check_mse("`test_mse`", test_mse, y_test - np.ravel(test_predictions), advice)
    _insurance_check_r2("test_r2", test_r2, y_test, np.ravel(test_predictions), 1e-3)


def _insurance_toy() -> tuple[np.ndarray, np.ndarray]:
    values = np.random.RandomState(0).normal(size=(20, 4))
    return values[:, :3].copy(), 3 + values @ [2, 1, 0, 1]


@self_check
def check_split_mses(split_mses: Any) -> None:
    (X, y), seeds = _insurance_toy(), [7, 2, 9]
    require_no_memory(split_mses, (X.copy(), y.copy(), 0.25, [1]), (X.copy(), y.copy(), 0.25, [2]))
    found = returned(split_mses, X.copy(), y.copy(), 0.25, list(seeds))
    require(
        np.size(found) == 3,
        f"For 3 seeds there should be 3 MSEs, and you return {np.size(found)}.",
        "collect one for each seed, and return the list after the loop.",
    )
    require(
        np.ptp(np.asarray(found, dtype=float)) > 0,
        "Every seed gives the same MSE.",
        "split inside the loop, with that seed as `random_state`, and use the new parts.",
    )
    right = [0.61736, 1.47153, 0.39051]  # Worked out in advance for this small table.
    if close(found, right, atol=1e-4):
        return
    for wrong, problem, advice in [
        (
            [0.91505, 0.6214, 1.02541],
            "These are MSEs on the training rows.",
            "score on the test rows.",
        ),
        ([0.47284, 1.34848, 0.12629], "The model saw the test rows.", "fit on the training rows."),
        ([0.03428, 0.05668, 0.03983], "The model saw the test rows.", "fit on the training rows."),
        ([0.6442, 1.83854, 0.394], "The test size is always 0.2.", "pass `test_size` on."),
        (
            [12.28826, 7.22771, 1.24927],
            "The two parts have each other's size.",
            "pass it on as `test_size`.",
        ),
        (np.sqrt(right), "These are square roots of MSEs.", "leave the root out."),
    ]:
        require(not close(found, wrong, atol=1e-4), problem, advice)
    require(
        False,
        "These are not the test MSEs for the check's data and seeds.",
        "use all four arguments, and none of the notebook's variables. Pass each seed itself.",
    )


@self_check
def check_interaction(lm_interaction: Any, nonsmoker_slope: Any, smoker_slope: Any) -> None:
    attempted(
        lm_interaction=lm_interaction, nonsmoker_slope=nonsmoker_slope, smoker_slope=smoker_slope
    )
    age, smokes = _insurance_column("age"), _insurance_column("smoker_yes")
    inputs, terms = (
        np.column_stack([age, smokes, age * smokes]),
        "`age`, `smoker_yes` and their product",
    )
    _insurance_check_fit("lm_interaction", lm_interaction, inputs, terms)
    fitted = np.asarray(lm_interaction.fittedvalues)
    for name, slope, dummy in [
        ("nonsmoker_slope", nonsmoker_slope, 0),
        ("smoker_slope", smoker_slope, 1),
    ]:
        require(
            close(slope, np.ptp(fitted[smokes == dummy]) / np.ptp(age[smokes == dummy]), rtol=1e-3),
            f"`{name}` is not what a year of age adds in that group.",
            f"put smoker = {dummy} into the equation, and collect everything that multiplies age.",
        )


@self_check
def check_mean_baseline(baseline_mse: Any, baseline_r2: Any) -> None:
    attempted(baseline_mse=baseline_mse, baseline_r2=baseline_r2)
    _, _, y_train, y_test = insurance_own_split()

    def is_mse_of(guess: float) -> bool:
        return close(baseline_mse, y_test.var() + (y_test.mean() - guess) ** 2, rtol=1e-5)

    require(
        is_mse_of(y_train.mean())
        or not (is_mse_of(y_test.mean()) or is_mse_of(np.append(y_train, y_test).mean())),
        "Your mean was computed with the test rows.",
        "take the mean from `y_train` only. A baseline is a model too.",
    )
    advice = "predict the mean of `y_train` for each test row, and compare with `y_test`."
    _insurance_check_mse("`baseline_mse`", baseline_mse, y_test - y_train.mean(), advice)
    _insurance_check_r2("baseline_r2", baseline_r2, y_test, y_train.mean(), 1e-4)


@self_check
def check_growth_curves(growth_curves: Any) -> None:
    X, y = _insurance_toy()
    parts = X[:12], X[12:], y[:12], y[12:]
    curves = returned(growth_curves, *parts)
    require(
        hasattr(curves, "__len__") and len(curves) == 2 and all(np.ndim(c) == 1 for c in curves),
        "The result is not a pair of lists.",
        "end with `return train_mses, test_mses`, after the loop.",
    )
    require(
        len(curves[0]) == len(returned(growth_curves, *parts)[0]),
        "The lists grow when the function is called again.",
        "start them inside the function. One that is made outside keeps earlier calls' values.",
    )
    require(
        len(curves[0]) == len(curves[1]) == 3,
        f"For 3 columns, your lists have lengths {len(curves[0])} and {len(curves[1])}.",
        "go from 1 column up to all the columns of the argument. `range` stops before its end.",
    )
    # Worked out in advance for this small table.
    train, test = [1.91577, 0.92249, 0.83861], [1.42707, 0.87378, 1.06784]
    require(
        not close(curves, [test, train], atol=1e-4),
        "The two lists are swapped.",
        "return the training MSEs first.",
    )
    require(
        close(curves[0], train, atol=1e-4),
        "The training MSEs are wrong.",
        "fit on the first 1, 2, 3, ... columns of the argument `X_train`, and score on the same.",
    )
    require(
        close(curves[1], test, atol=1e-4),
        "The test MSEs are wrong.",
        "do not fit again. Score the model from the training set on those columns of `X_test`.",
    )


@self_check
def check_best_size(best_size: Any) -> None:
    advice = "ask which curve tells you about customers that the model has not seen."
    require_choice("best_size", best_size, "ef40767be0cb", advice)


@self_check
def check_residual_plot(residual_plot: Any, band_edge: Any, smoker_residuals: Any) -> None:
    if residual_plot is ...:
        attempted(residual_plot=residual_plot, band_edge=band_edge)
    points, _ = insurance_points(insurance_axes("residual_plot", residual_plot))
    require(
        len(points) == len(smoker_residuals),
        f"The plot has {len(points)} points, for {len(smoker_residuals)} smokers.",
        "draw one scatter plot of `smoker_residuals`. Remove those that you tried before.",
    )
    require(
        close(np.sort(points[:, 1]), np.sort(smoker_residuals["residual"]), atol=0.1),
        "The plot does not have `residual` up.",
        "check `x` and `y`.",
    )
    across, above = points[:, 0], points[:, 1] > 0
    require(
        any(
            close(np.sort(across), np.sort(smoker_residuals[name]))
            for name in ("age", "children", "bmi")
        ),
        "The column across is not one of the three that the task names.",
        "check `x`. Only an input can help to predict a new customer's charges.",
    )
    require(
        max(np.mean((across >= edge) == above) for edge in across) > 0.9,
        "The column across does not separate the two bands.",
        "try another. You want the lower band on the left and the upper band on the right.",
    )
    attempted(residual_plot=points, band_edge=band_edge)
    require(
        near("band_edge", number("band_edge", band_edge), 1, "fb8505603d4f"),
        "`band_edge` is not where the residuals jump.",
        "read it off the horizontal axis, to the nearest whole number.",
    )


@self_check
def check_in_upper_band(in_upper_band: Any) -> None:
    import pandas as pd

    customers = pd.DataFrame(
        {"age": 40, "bmi": [20.0, 35.0, 20.0, 35.0, 25.0, 27.0], "smoker_yes": [0, 0, 1, 1, 1, 1]}
    )
    found = returned(in_upper_band, customers, 25)
    require(
        np.shape(found) == (6,),
        f"For 6 customers there should be 6 values, and the result's shape is {np.shape(found)}.",
        "return one column, with a value for each row of the argument `customers`.",
    )
    for wrong, problem, advice in [
        ([0, 1, 0, 1, 1, 1], "Non-smokers are in the band too.", "require both conditions."),
        ([0, 1, 1, 1, 1, 1], "One of the conditions is enough.", "`|` is or, and `&` is and."),
        ([0, 0, 0, 1, 0, 1], "A smoker right at the edge is left out.", "compare with `>=`."),
        ([0, 0, 0, 1, 0, 0], "The result is wrong for an edge of 25.", "use the argument `edge`."),
    ]:
        require(not close(found, wrong), problem, advice)
    require(
        close(found, [0, 0, 0, 1, 1, 1]),
        f"With an edge of 25, the last three of these are in the band. You return "
        f"{np.asarray(found).tolist()}.\n{customers}",
        "give 1 or True where the customer smokes and `bmi` is at least `edge`.",
    )

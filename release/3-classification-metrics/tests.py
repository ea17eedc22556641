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



# Each name, and the other ways in which students write it.
SMS_MODELS = {
    "naive bayes": ["nb", "naïve bayes", "MultinomialNB"],
    "bagging": ["bag", "bag_mod", "BaggingClassifier"],
    "random forest": ["rf", "rf_mod", "forest", "RandomForestClassifier"],
    "adaboost": ["ada", "ada_mod", "AdaBoostClassifier"],
    "svm": ["svm_mod", "svc", "support vector machine"],
    "eager forest": ["eager", "eager random forest"],
}
SMS_METRICS = {
    "accuracy": [],
    "precision": [],
    "recall": ["sensitivity"],
    "f1": ["f", "f-measure", "f1-measure"],
}
SMS_THRESHOLDS = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 0.9999)

_SMS_DATA_NAMES = ("X_train", "X_test", "y_train", "y_test", "training_data", "testing_data")


@functools.cache
def sms_data() -> Any:
    """The lab's splits and word counts, made afresh from the data file."""
    import csv
    from types import SimpleNamespace

    import pandas as pd
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.model_selection import train_test_split

    path = data_path("SMSSpamCollection")
    sms = pd.read_csv(path, sep="\t", names=["label", "message"], quoting=csv.QUOTE_NONE)
    parts = train_test_split(sms["message"], (sms["label"] == "spam").astype(int), random_state=1)
    vectorizer = CountVectorizer()
    parts += [vectorizer.fit_transform(parts[0]), vectorizer.transform(parts[1])]
    data = SimpleNamespace(**dict(zip(_SMS_DATA_NAMES, parts, strict=True)))
    data.fit_counts, data.val_counts, data.y_fit, data.y_val = train_test_split(
        data.training_data, data.y_train, stratify=data.y_train, random_state=2
    )
    return data


def sms_forms(actual: Any, preds: Any, *settings: float) -> list[tuple]:
    """A function's arguments as arrays, as Series, and like `(y_test, preds_nb)`."""
    import pandas as pd

    shuffled = 3 * np.random.default_rng(0).permutation(len(actual)) + 1
    return [
        (np.array(actual), np.array(preds), *settings),
        (pd.Series(np.array(actual)), pd.Series(np.array(preds)), *settings),
        (pd.Series(np.array(actual), index=shuffled), np.array(preds), *settings),
    ]


def sms_cases(counts: Any) -> list[list[tuple]]:
    """Made-up `(actual, preds)` in each form, for each row of TN, FP, FN and TP."""
    rng = np.random.default_rng(1)
    labels = (np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], row, axis=1) for row in counts)
    return [sms_forms(*rng.permutation(pairs, axis=1)) for pairs in labels]


def sms_toy_problem(seed: int, training: int, testing: int) -> tuple:
    """Arguments for `build_roc_auc`: a quick fitted model, made-up word counts and labels."""
    import pandas as pd
    from scipy.sparse import csr_matrix
    from sklearn.naive_bayes import MultinomialNB

    rng, size = np.random.default_rng(seed), training + testing
    y = pd.Series((rng.random(size) < 0.3).astype(int), index=rng.permutation(size))
    X = csr_matrix(rng.poisson(rng.uniform(0.6, 1.4, (2, 12))[y]))
    X_train, y_train = X[:training], y.iloc[:training]
    return MultinomialNB().fit(X_train, y_train), X_train, X[training:], y_train, y.iloc[training:]


def sms_result(function: Any, *args: Any) -> float:
    """The number that a function of the student's gives, or NaN if it is missing or fails."""
    try:
        return number("result", function(*(a.copy() if hasattr(a, "copy") else a for a in args)))
    except Exception:
        return np.nan


def sms_results(function: Any, cases: Any) -> Any:
    """`sms_result` with a row for each form, and a column for each case."""
    return np.transpose([[sms_result(function, *form) for form in case] for case in cases])


def sms_own_score(name: str, actual: Any, preds: Any, *settings: float) -> float:
    """What the student's earlier function gives, so that its mistake is not charged again.

    It is NaN if the function takes no notice of the predictions.
    """
    score = sms_result(own(name), actual, preds, *settings)
    return np.nan if score == sms_result(own(name), actual, 1 - preds, *settings) else score


def sms_calls_sklearn(function: Any) -> bool:
    """Whether a metric hands its labels to scikit-learn, which alone refuses `dtype=object`."""
    try:
        function(*(labels.astype(object) for labels in sms_cases([(4, 3, 2, 1)])[0][0]))
    except Exception as error:
        return "unknown" in str(error) and isinstance(error, ValueError)
    return False


def sms_flags(name: str, value: Any, part: str = "test") -> Any:
    """One 0 or 1 for each message of the test or the training set, as an array."""
    attempted(**{name: value})
    flags = np.squeeze(np.asarray(value))
    count = len(sms_data().y_test if part == "test" else sms_data().y_train)
    require(
        flags.shape == (count,),
        f"`{name}` has shape {flags.shape}, but there are {count} {part} messages.",
        f"give one value for each message of the {part} set.",
    )
    require(
        np.isin(flags, (0, 1)).all(),
        f"`{name}` holds values other than 0 and 1.",
        "give a yes or no for each message, not a probability or a word.",
    )
    return flags.astype(int)


def _sms_require_earlier(exercise: str, **answers: Any) -> None:
    for name, value in answers.items():
        require(
            value is not ...,
            f"This exercise builds on `{name}`, which is still `...`.",
            f"finish Exercise {exercise} first.",
        )


def _sms_label(label: Any) -> Any:
    """The lab's own spelling of a model's or a metric's name."""
    try:
        return choice("label", label, SMS_MODELS | SMS_METRICS)
    except NotRight:
        return label


def sms_entries(name: str, answer: Any, keys: Any) -> dict[str, Any]:
    """The answer's entries for these keys. A gap under another key is not their fault."""
    entries = {_sms_label(key): answer[key] for key in getattr(answer, "keys", list)()}
    attempted(**{name: {key: entries[key] for key in keys if key in entries} or answer})
    require(
        entries.keys() >= set(keys),
        f"`{name}` is not a dict with the keys {', '.join(map(repr, keys))}.",
        "keep the keys as they were given, and replace only each `...`.",
    )
    return {key: entries[key] for key in keys}


def sms_choices(name: str, answer: Any, keys: Any, options: Any) -> dict[str, str]:
    entries = sms_entries(name, answer, keys)
    return {key: choice(f"{name}[{key!r}]", value, options) for key, value in entries.items()}


def _sms_diagnose(
    value: Any, fits: Callable[[Any, float], bool], problem: str, advice: str, slips: Any = None
) -> None:
    """Stop unless `fits(value, tolerance)`. `slips` says, by its advice, which mistake was made."""
    if fits(value, 1e-6):
        return
    usual = {
        "give a fraction between 0 and 1, not a percentage.": fits(value / 100, 1e-4),
        "do not round the result.": any(
            close(value, np.round(value, digits), rtol=0) and fits(value, 0.51 * 10**-digits)
            for digits in range(2, 6)
        ),
    }
    made = [text for text, shown in ((slips or {}) | usual).items() if shown]
    require(False, problem, made[0] if made else advice)


def _sms_fits(
    metric: str, actual: Any, flags: Any, beta: float = 1
) -> Callable[[float, float], bool]:
    """A test of whether a number, spread over the messages that the metric counts, adds up."""
    actual = np.asarray(actual)
    weights = {
        "accuracy": np.ones(len(actual)),
        "precision": flags,
        "recall": actual,
        "f1": flags + beta**2 * actual,
    }[metric]
    return lambda value, tolerance: bool(
        abs(weights @ (value - (actual == flags))) <= tolerance * weights.sum()
    )


def _sms_lab_sized(actual: Any, preds: Any, *settings: float) -> list[tuple]:
    """The same arguments, repeated to the length of the test and of the validation set."""
    sizes = (len(sms_data().y_test), len(sms_data().y_val))
    return [(np.resize(actual, size), np.resize(preds, size), *settings) for size in sizes]


def _sms_check_function(
    name: str, function: Any, cases: Any, lab_sized: Any, judge: Callable[[Any], None]
) -> None:
    """Have `judge` look at a function's results, and explain a failure by where it does work."""
    results = sms_results(function, cases)
    works = np.isfinite(results).all(axis=1)
    require(
        np.isfinite(results[0]).any()
        or not any(np.isfinite(sms_result(function, *args)) for args in lab_sized),
        f"`{name}` works only on data of the same shape as the lab's own.",
        "use only the function's arguments, not the notebook's variables or their sizes.",
    )
    if not works.any():
        for case in cases:
            number(f"{name}(...)", returned(function, *case[0]))
    first = results[works.argmax()]
    require(
        np.isfinite(first).any(),
        f"`{name}` gives {first[0]}.",
        "look for a division by zero. The labels are the numbers 0 and 1, not words.",
    )
    causes = {
        0: "divide with `/`, since `//` rounds down. And print your counts: is one of them 0?",
        1: "print your counts. `len` of a comparison counts False too, and `sum` only True.",
    }
    require(
        len(set(first)) > 1,
        f"`{name}` gives {first[0]:.6g} whatever it is asked.",
        causes.get(first[0], "use only its arguments, not the notebook's variables or a constant."),
    )
    try:
        judge(first)
    except NotRight:
        if works[0]:
            require_no_memory(function, cases[0][0], cases[1][0])
        raise
    require(
        works[0],
        f"`{name}` works on Series, but fails on arrays.",
        "arrays have no `.values` or `.iloc`. `np.asarray` makes an array of either kind.",
    )
    require(
        all(close(row, first) for row in results),
        f"`{name}` works on arrays, but not on a Series like `y_test`.",
        "a Series is indexed by label, not by position. `np.asarray` makes it an array.",
    )


def _sms_rows_learned(model: Any) -> float:
    if hasattr(model, "estimators_"):
        tree = model.estimators_[0].tree_
        return max(tree.n_node_samples[0], tree.weighted_n_node_samples[0])
    return model.shape_fit_[0] if hasattr(model, "shape_fit_") else model.class_count_.sum()


def sms_require_fitted(name: str, model: Any, sizes: Any = None, advice: str = "") -> None:
    """Stop unless the model has learned what spam is, from one of `sizes` training messages."""
    data = sms_data()
    require(hasattr(model, "classes_"), f"`{name}` is not fitted.", "call its `fit` method.")
    require(
        any(hasattr(model, part) for part in ("shape_fit_", "class_count_"))
        or len(getattr(model, "estimators_", ())),
        f"The fit of `{name}` was interrupted.",
        "run the cell again, and let it finish.",
    )
    rows = _sms_rows_learned(model)
    require(
        rows in (sizes or [len(data.y_train)]),
        f"`{name}` learned from {rows:.0f} messages. The training set has {len(data.y_train)}.",
        advice or "fit on the whole training set, and keep the test set unseen.",
    )
    # A few trees tell as much as all of them, and sooner.
    voters = model.estimators_[:3] if hasattr(model, "estimators_") else [model]
    votes = np.mean([voter.predict(data.training_data[:300]) == 1 for voter in voters], axis=0)
    is_spam = data.y_train.to_numpy()[:300] == 1
    require(
        votes[is_spam].mean() > votes[~is_spam].mean() + 0.1,
        f"`{name}` cannot tell spam from ham, even in the training set.",
        "pass the labels as 0s and 1s, in the same order as the rows.",
    )


@self_check
def check_fitted(naive_bayes: Any, bag_mod: Any, rf_mod: Any, ada_mod: Any, svm_mod: Any) -> None:
    models = dict(locals())
    if not any(hasattr(model, "classes_") for model in models.values()):
        error = getattr(
            getattr(get_ipython(), "last_execution_result", None), "error_in_exec", None
        )
        require(
            not isinstance(error, ValueError | TypeError | NameError | AttributeError),
            "No model is fitted, and the last cell stopped with an error.",
            "give `fit` the features and then the labels. Models need numbers, not raw text.",
        )
        raise NotAttempted(
            "No model is fitted yet.\nTry: fill in the TODO, and run its cell to the end."
        )
    for name, model in models.items():
        sms_require_fitted(name, model)


def _sms_check_names(question: str, names: Any, right: str, slips: dict[str, str]) -> None:
    attempted(**{question: names})
    require(
        isinstance(names, set | frozenset | list | tuple)
        and all(isinstance(name, str) and name in _SMS_DATA_NAMES for name in names),
        f"`{question}` is not a set of names in quotes.",
        f"put one or more of these in braces: {', '.join(map(repr, _SMS_DATA_NAMES))}.",
    )
    given = digest(question, sorted(set(names)))
    wrong = [slips[key] for name in sorted(names) if (key := digest(question, name)) in slips]
    advice = wrong[0] if wrong else "name everything that you passed in the call, and no more."
    require(given == right, f"`{question}` does not name what the models were given.", advice)


@self_check
def test_one(models_fit_on: Any) -> None:
    unseen = "a model that has learned from the test set can no longer be tested on it."
    slips = {
        "97645e34daca": "these models need numbers, and cannot read raw text.",
        "9464a51d347a": unseen,
        "117564be1ac6": unseen,
        "961df520c0cf": unseen,
    }
    _sms_check_names("models_fit_on", models_fit_on, "ae0556f2b5e8", slips)


def sms_require_predicted(name: str, preds: Any, model_name: str) -> None:
    flags, data, model = sms_flags(name, preds), sms_data(), own(model_name)
    require(hasattr(model, "classes_"), f"`{model_name}` is not fitted.", "finish Exercise 1a.")
    # Predicting everything again is slow. A mix-up shows on the spam and on the flags.
    rows = np.union1d(np.flatnonzero(flags | data.y_test), np.arange(0, len(flags), 10))
    require(
        close(flags[rows], model.predict(data.testing_data[rows])),
        f"`{name}` is not what `{model_name}` predicts.",
        "check which model each line calls. If you fitted again, predict again.",
    )


@self_check
def check_predictions(
    preds_nb: Any, preds_bag: Any, preds_rf: Any, preds_ada: Any, preds_svm: Any
) -> None:
    answers = dict(locals())
    attempted(**answers)
    models = ("naive_bayes", "bag_mod", "rf_mod", "ada_mod", "svm_mod")
    for (name, preds), model_name in zip(answers.items(), models, strict=True):
        sms_require_predicted(name, preds, model_name)


@self_check
def test_two(models_predict_on: Any) -> None:
    seen = "a fair test uses messages that the model has not seen."
    slips = {
        "275c2d93fa83": "these models need numbers, and cannot read raw text.",
        "d9d94ac4e520": "a model that is handed the labels has nothing to predict.",
        "d2a3d93c4445": seen,
        "06f3af82e91e": seen,
        "3d80b3a1bb82": seen,
    }
    _sms_check_names("models_predict_on", models_predict_on, "3aabcfbff843", slips)


# A mistake is named only if it explains all three, since two mistakes can agree on one case.
_SMS_COUNTS = ((10, 2, 5, 3), (2, 1, 4, 6), (7, 9, 3, 13))


def _sms_check_metric(name: str, function: Any, reminder: str) -> None:
    tn, fp, fn, tp = np.transpose(_SMS_COUNTS)
    total, spam, flagged = tn + fp + fn + tp, tp + fn, tp + fp
    p, r, y_test = tp / flagged, tp / spam, sms_data().y_test
    meanings = {
        "accuracy": (tn + tp) / total,
        "precision": p,
        "recall": r,
        "f1": 2 * tp / (spam + flagged),
        "the share of mistakes": (fp + fn) / total,
        "the share of spam, whatever is predicted": spam / total,
        "the share of all messages that are flagged": flagged / total,
        "the caught spam as a share of all the messages": tp / total,
        "a count of the right predictions": tn + tp,
        "a count of the caught spam": tp,
        "divided by the size of the test set, not of the arguments": (tn + tp) / len(y_test),
        "the precision of ham, but the positive class is spam": tn / (tn + fn),
        "the recall of ham, but the positive class is spam": tn / (tn + fp),
        "the F1 of ham, but the positive class is spam": 2 * tn / (2 * tn + fp + fn),
        "every right prediction, ham too, over the flags": (tn + tp) / flagged,
        "every right prediction, ham too, over the spam": (tn + tp) / spam,
        "the share of false alarms among the flags": fp / flagged,
        "the share of the spam that is missed": fn / spam,
        "every flag, right or wrong, over the spam": flagged / spam,
        "all the spam, caught or not, over the flags": spam / flagged,
        "TP / TP + FP, with no brackets round the denominator": 1 + fp,
        "TP / TP + FN, with no brackets round the denominator": 1 + fn,
        "2 P R / P + R, with no brackets round the denominator": 3 * r,
        "the ordinary mean of P and R": (p + r) / 2,
        "the geometric mean of P and R": np.sqrt(p * r),
        "half of F1, without the factor 2": tp / (spam + flagged),
    }

    def judge(values: Any) -> None:
        right = meanings[name]
        at = np.isclose(values, right, rtol=0, atol=1e-6).argmin()
        _sms_diagnose(
            values,
            lambda value, tolerance: close(value, right, atol=tolerance),
            f"With TN = {tn[at]}, FP = {fp[at]}, FN = {fn[at]} and TP = {tp[at]}, "
            f"`{name}` gives {values[at]:.6g}, not {right[at]:.6g}.",
            f"work this case out on paper. {reminder}",
            {
                f"that is {meaning}. {reminder}": close(values, results, atol=1e-5)
                for meaning, results in meanings.items()
            },
        )

    cases = sms_cases(_SMS_COUNTS)
    _sms_check_function(name, function, cases, _sms_lab_sized(*cases[0][0]), judge)


def sms_require_by_hand(name: str, function: Any) -> None:
    """Stop if a metric calls scikit-learn, unless it is `f1` and that is charged already."""
    excused = name == "f1" and any(sms_calls_sklearn(own(part)) for part in ("precision", "recall"))
    require(
        excused or not sms_calls_sklearn(function),
        f"`{name}` leaves the work to `sklearn.metrics`.",
        "count the messages yourself. You compare with scikit-learn in Exercise 6b.",
    )


@self_check
def check_accuracy(accuracy: Any) -> None:
    reminder = "Accuracy is the share of all predictions that are right, ham and spam alike."
    _sms_check_metric("accuracy", accuracy, reminder)
    sms_require_by_hand("accuracy", accuracy)


@self_check
def check_always_ham(baseline_preds: Any, baseline_accuracy: Any) -> None:
    attempted(baseline_preds=baseline_preds, baseline_accuracy=baseline_accuracy)
    flags, actual = sms_flags("baseline_preds", baseline_preds), sms_data().y_test
    require(not flags.any(), "`baseline_preds` flags messages as spam.", "which number means ham?")
    value = number("baseline_accuracy", baseline_accuracy)
    if not close(value, sms_own_score("accuracy", actual, flags)):
        _sms_diagnose(
            value,
            _sms_fits("accuracy", actual, flags),
            "`baseline_accuracy` is not the accuracy of `baseline_preds`.",
            "score them against the labels of the test set.",
        )


@self_check
def check_confusion(tn: Any, fp: Any, fn: Any, tp: Any, preds_ada: Any) -> None:
    attempted(tn=tn, fp=fp, fn=fn, tp=tp)
    _sms_require_earlier("2a", preds_ada=preds_ada)
    tn, fp, fn, tp = map(number, ("tn", "fp", "fn", "tp"), (tn, fp, fn, tp))
    flags, actual = sms_flags("preds_ada", preds_ada), sms_data().y_test
    layout = "mind the layout: rows are the truth, columns the prediction, and ham comes first."
    model = "use `preds_ada`, and the labels of the test set."
    sums = [
        ("tn + fp + fn + tp", tn + fp + fn + tp, len(actual), "messages in the test set", model),
        ("fn + tp", fn + tp, actual.sum(), "spam messages in the test set", layout),
        ("fp + tp", fp + tp, flags.sum(), "messages that AdaBoost flags", model),
        ("fp + fn", fp + fn, np.abs(actual - flags).sum(), "AdaBoost's mistakes", model),
    ]
    rearranged = actual.sum() in (tn + fp, tn + fn, tn + tp, fp + fn, fp + tp, fn + tp)
    for terms, total, count, meaning, advice in sums:
        require(
            total == count,
            f"`{terms}` is {total:g}, which is not the number of {meaning}.",
            advice if rearranged else model,
        )


@self_check
def check_precision(precision: Any) -> None:
    reminder = "Precision asks what share of the flagged messages really is spam."
    _sms_check_metric("precision", precision, reminder)
    sms_require_by_hand("precision", precision)


@self_check
def check_recall(recall: Any) -> None:
    _sms_check_metric("recall", recall, "Recall asks what share of the real spam was flagged.")
    sms_require_by_hand("recall", recall)


def sms_f1_follows(f1: Any, cases: Any) -> bool:
    """Whether `f1` rightly combines the student's own precision and recall, right or wrong."""
    f, p, r = (sms_results(each, cases) for each in (f1, own("precision"), own("recall")))
    given = np.isfinite(p + r)  # Where one of those fails, its own exercise is charged.
    f, p, r = f[given], p[given], r[given]
    return len(set(f)) > 1 and close(p * (f - r), r * (p - f), atol=1e-6)


@self_check
def check_f1(f1: Any) -> None:
    cases = sms_cases(_SMS_COUNTS)
    if not sms_f1_follows(f1, cases):
        try:
            _sms_check_metric("f1", f1, "F1 is the harmonic mean of precision and recall.")
        except NotAttempted:
            raise
        except Exception:
            for name, exercise in (("precision", "5a"), ("recall", "5b")):
                require(
                    np.isfinite([sms_result(each, *cases[0][0]) for each in (f1, own(name))]).any(),
                    f"`f1` gives no number, and neither does `{name}`.",
                    f"finish Exercise {exercise} first, or run its cell again.",
                )
            raise
    sms_require_by_hand("f1", f1)


@self_check
def check_sklearn_scores(sklearn_scores: Any, preds_nb: Any) -> None:
    scores = sms_entries("sklearn_scores", sklearn_scores, SMS_METRICS)
    _sms_require_earlier("2a", preds_nb=preds_nb)
    flags, actual = sms_flags("preds_nb", preds_nb), sms_data().y_test.to_numpy()
    for metric, score in scores.items():
        value = number(f"sklearn_scores[{metric!r}]", score)
        swapped = _sms_fits(metric, flags, actual)(value, 1e-6)
        _sms_diagnose(
            value,
            _sms_fits(metric, actual, flags),
            f"That is not the {metric} of naive Bayes on the test set.",
            "call the function of that name on the test labels and `preds_nb`.",
            {"precision and recall have changed places: the truth comes first.": swapped},
        )


@self_check
def sol_seven(seven_sol: Any) -> None:
    fits = {
        "shredder": "866251b52038",
        "sorter": "fb28fe789ced",
        "contest": "178dc071d31a",
        "fraud": "80dfbd270744",
        "misleading": "3a2547283804",
    }
    for situation, metric in sms_choices("seven_sol", seven_sol, fits, SMS_METRICS).items():
        require(
            digest(situation, metric) == fits[situation],
            f"Another metric fits {situation!r} better than {metric}.",
            "put TP = 0 into each formula, and see which can still be large."
            if situation == "misleading"
            else "ask which of TN, FP, FN and TP matter there, and find the formula made of those.",
        )


def sms_table(score_table: Any) -> Any:
    """The student's scores by the lab's own labels, with a row for each model that they scored."""
    import pandas as pd

    attempted(score_table=score_table)
    advice = "use the keys of `val_predictions` for rows, and the four metrics' names for columns."
    require(isinstance(score_table, pd.DataFrame | dict), "`score_table` is not a table.", advice)
    table = pd.DataFrame(score_table).rename(index=_sms_label, columns=_sms_label)
    table = table.T if table.index.isin(SMS_METRICS).any() else table
    for column in table.columns.difference(list(SMS_METRICS), sort=False):
        if (labels := table[column].map(_sms_label)).isin(SMS_MODELS).any():
            table = table.set_axis(labels)
    for axis, names in enumerate((SMS_MODELS, SMS_METRICS)):
        if list(table.axes[axis]) == list(range(len(names))):  # No labels: take the lab's order.
            table = table.set_axis(list(names), axis=axis)
    table = table[table.index.isin(SMS_MODELS) & ~table.index.duplicated(keep="last")]
    require(len(table) > 1, "The rows of `score_table` are not named after the models.", advice)
    table = table.reindex(columns=list(SMS_METRICS)).apply(pd.to_numeric, errors="coerce")
    require(
        table.notna().any(axis=None),
        "`score_table` has no numbers under the metrics' names.",
        "name the columns as the task does, and call each metric on labels and predictions.",
    )
    require(
        table.nunique().max() > 1,
        "Every model has the same scores in `score_table`.",
        "score each row with that model's own predictions.",
    )
    return table


def sms_require_layout(score_table: Any) -> None:
    require(
        not isinstance(score_table, dict),
        "`score_table` is a dict.",
        "make a table of it with `pd.DataFrame`.",
    )
    rows = set(map(_sms_label, score_table.index))
    require(
        rows.isdisjoint(SMS_METRICS),
        "`score_table` has the metrics as rows and the models as columns.",
        "turn it round with `.T`.",
    )
    for model in SMS_MODELS:
        require(
            model in rows,
            f"`score_table` has no row labelled {model!r}.",
            "index it by all the keys of `val_predictions`. `set_index` can move a column there.",
        )
    require(
        not set(map(_sms_label, score_table.columns)).isdisjoint(SMS_METRICS),
        "The columns of `score_table` have no names.",
        "name them after the four metrics.",
    )


@self_check
def check_score_table(score_table: Any, val_predictions: Any) -> None:
    table, actual = sms_table(score_table), sms_data().y_val
    for model, metric in ((model, metric) for model in table.index for metric in SMS_METRICS):
        value, flags = table.loc[model, metric], np.asarray(val_predictions[model])
        require(
            not np.isnan(value),
            f"`score_table` has no {metric} for {model}.",
            f"check that there is a column of that name, and that `{metric}` returns a number.",
        )
        swapped = _sms_fits(metric, flags, actual.to_numpy())(value, 5e-4)
        require(
            _sms_fits(metric, actual, flags)(value, 5e-4)
            or close(value, sms_result(own(metric), actual, flags), atol=5e-4),
            f"{value:.4g} is not the {metric} of {model} on the validation set.",
            "precision and recall have changed places: the truth comes first."
            if swapped
            else "score that row's `val_predictions` against `y_val`, unrounded. If you changed "
            "a function, run the cell that makes `metric_functions` again.",
        )
    sms_require_layout(score_table)


@self_check
def sol_eight(eight_sol: Any, score_table: Any) -> None:
    fits = {
        "bank": "fcc18be5e2e8",
        "archive": "4b93d59975d8",
        "helpline": "11615ff85b21",
        "magazine": "d5683326dd62",
    }
    choices = sms_choices("eight_sol", eight_sol, fits, SMS_MODELS)
    _sms_require_earlier("8a", score_table=score_table)
    table = sms_table(score_table)
    for situation, model in choices.items():
        metric = next(name for name in SMS_METRICS if digest(situation, name) == fits[situation])
        require(table[metric].notna().any(), "Your table lacks a metric.", "finish Exercise 8a.")
        require(
            close(table[metric].get(model), table[metric].max()),
            f"By your table, another model serves {situation!r} better than {model}.",
            "decide which one metric fits the situation, then find the top of that column.",
        )


@self_check
def check_fbeta(f1_again: Any, f_half: Any, f_two: Any, preds_rf: Any) -> None:
    answers = {"f_half": f_half, "f1_again": f1_again, "f_two": f_two}
    attempted(**answers)
    _sms_require_earlier("2a", preds_rf=preds_rf)
    flags, actual = sms_flags("preds_rf", preds_rf), sms_data().y_test
    mirrored = "the truth comes first. If it does, see whether your two betas have changed places."
    for power, (name, answer) in enumerate(answers.items(), start=-1):
        value = number(name, answer)
        _sms_diagnose(
            value,
            _sms_fits("f1", actual, flags, 2.0**power),
            f"`{name}` is not the score that the task asks for.",
            "score `preds_rf` against the test labels, and check `beta` against the formula.",
            {mirrored: _sms_fits("f1", actual, flags, 2.0**-power)(value, 1e-6)},
        )


@self_check
def check_large_beta(large_beta: Any) -> None:
    advice = "score `preds_rf` with `beta=100`, and compare that with its other scores."
    require_choice("large_beta", large_beta, "7bc4cd396ae2", advice)


def _sms_ranks_as(value: float, actual: Any, scores: Any, tolerance: float = 1e-6) -> bool:
    """Whether spam outscores ham in that share of their pairs, with a tie as a half."""
    is_spam = np.asarray(actual) == 1
    lead = np.sign(scores[is_spam, None] - scores[~is_spam]).mean()
    return close(2 * value - 1, lead, atol=2 * tolerance)


@self_check
def check_roc_auc(build_roc_auc: Any, auc_rf: Any, auc_other: Any) -> None:
    from sklearn.naive_bayes import MultinomialNB

    problems, data = [sms_toy_problem(0, 150, 250), sms_toy_problem(1, 210, 170)], sms_data()

    def judge(values: Any) -> None:
        def fits(areas: Any, tolerance: float = 1e-6, digits: int = 20, part: int = 2) -> bool:
            return all(
                _sms_ranks_as(
                    area,
                    problem[part + 2],
                    problem[0].predict_proba(problem[part])[:, -1].round(digits),
                    tolerance,
                )
                for area, problem in zip(areas, problems, strict=True)
            )

        _sms_diagnose(
            values,
            fits,
            "On a small made-up problem, `build_roc_auc` does not return the AUC.",
            "use only its arguments, and let the model learn from the training part alone.",
            {
                "a curve needs scores, not 0/1 predictions.": fits(values, digits=0),
                "rounded scores tie. Use them unrounded.": any(
                    fits(values, digits=digits) for digits in range(1, 5)
                ),
                "the curve is upside down. Which column is the probability of spam?": fits(
                    1 - values
                ),
                "that is the AUC on the training set.": fits(values, part=1),
            },
        )

    split = (data.training_data, data.testing_data, data.y_train, data.y_test)
    lab_sized = [(MultinomialNB().fit(data.training_data, data.y_train), *split)]
    cases = [[problem] for problem in problems]
    _sms_check_function("build_roc_auc", build_roc_auc, cases, lab_sized, judge)

    require(
        auc_rf is not ... and auc_other is not ...,
        "`build_roc_auc` works, but `auc_rf` or `auc_other` is still `...`.",
        "call your function for the two models, at the end of its cell.",
    )

    def belongs_to(*names: str) -> Callable[[float, float], bool]:
        return lambda value, tolerance: any(
            _sms_ranks_as(value, data.y_test, scores_of(name), max(tolerance, 1e-4))
            for name in names
            if hasattr(own(name), "classes_")
        )

    @functools.cache
    def scores_of(name: str) -> Any:
        if hasattr(own(name), "predict_proba"):
            return own(name).predict_proba(data.testing_data)[:, -1]
        return own(name).decision_function(data.testing_data)

    _sms_diagnose(
        number("auc_rf", auc_rf),
        belongs_to("rf_mod"),
        "`build_roc_auc` works, but `auc_rf` is not the forest's AUC on the test set.",
        "call it with `rf_mod`, the word counts and the labels, in the order of its signature.",
    )
    require(
        belongs_to("naive_bayes", "ada_mod", "bag_mod", "svm_mod")(
            number("auc_other", auc_other), 0
        ),
        "`auc_other` is not the test AUC of any of the other four models.",
        "call `build_roc_auc` as for the forest, with another of the lab's models. Do not round.",
    )


@self_check
def check_pr_curve(
    pr_precisions: Any, pr_recalls: Any, average_precision: Any, naive_bayes: Any
) -> None:
    attempted(
        pr_precisions=pr_precisions, pr_recalls=pr_recalls, average_precision=average_precision
    )
    require(
        not any(np.ndim(each) for each in (*pr_precisions, *pr_recalls)),
        "`pr_precisions` or `pr_recalls` holds several arrays.",
        "`precision_recall_curve` gives three results. Unpack them: `a, b, c = ...`.",
    )
    data = sms_data()
    require(hasattr(naive_bayes, "classes_"), "`naive_bayes` is not fitted.", "finish Exercise 1a.")
    scores = naive_bayes.predict_proba(data.testing_data)[:, -1]
    precisions, recalls, is_spam = np.ravel(pr_precisions), np.ravel(pr_recalls), data.y_test == 1
    require(
        len(precisions) == len(recalls),
        f"The curve has {len(precisions)} precisions but {len(recalls)} recalls.",
        "check the order in which the results come back. The thresholds are one shorter.",
    )
    require(
        len(recalls) > 3,
        f"The curve has only {len(recalls)} points.",
        "it needs one for each threshold, so start from scores, not from 0/1 predictions.",
    )

    def is_ordered(values: Any) -> bool:
        return np.diff(values).max() <= 0 or np.diff(values).min() >= 0

    require(
        is_ordered(recalls),
        "`pr_recalls` goes both up and down, but recall can only fall as the threshold rises.",
        "check the order in which the results come back.",
    )
    # Each spam message adds one step of recall, at the precision of its own score.
    area = np.mean([is_spam.to_numpy()[scores >= score].mean() for score in scores[is_spam]])
    order = np.lexsort((-precisions, recalls))
    require(
        close(np.diff(recalls[order], prepend=0) @ precisions[order], area),
        "That is not the curve of naive Bayes on the test set.",
        "use `naive_bayes`, and its unrounded probability of spam. Which column is that?",
    )
    _sms_diagnose(
        number("average_precision", average_precision),
        lambda value, tolerance: close(value, area, atol=tolerance),
        "The curve is right, but `average_precision` does not belong to it.",
        "give `average_precision_score` the same labels and scores as the curve.",
    )


@self_check
def check_total_cost(total_cost: Any) -> None:
    actual, scores = [0, 1, 0, 1, 1, 0, 1], [0.1, 0.2, 0.7, 0.3, 0.9, 0.4, 0.8]
    settings = [(0.6, 10, 1), (0.35, 10, 1), (0.25, 7, 3), (0.7, 7, 3), (0.8, 2, 5)]
    right = np.array([12, 22, 17, 13, 10])
    slips = {
        "the costs have changed places. A false positive is a blocked ham.": [21, 22, 13, 17, 4],
        "weigh each kind of mistake by its cost.": [3, 4, 3, 3, 2],
        "use `threshold`, not a fixed cut at 0.5.": [12, 12, 13, 13, 12],
        "use the costs that are passed in, not fixed ones.": [12, 22, 21, 12, 2],
        "a score that equals the threshold is flagged too.": [12, 22, 17, 6, 15],
        "give the total, not the mean for a message.": right / len(actual),
    }

    def judge(values: Any) -> None:
        at = np.isclose(values, right).argmin()
        threshold, fp_cost, fn_cost = settings[at]
        made = [advice for advice, results in slips.items() if close(values, results)]
        require(
            close(values, right),
            f"With labels {actual}, scores {scores}, threshold {threshold}, and costs {fp_cost} "
            f"and {fn_cost}, `total_cost` gives {values[at]:g}, not {right[at]}.",
            made[0]
            if made
            else "mark the flagged messages on paper, and price the mistakes alone.",
        )

    cases = [sms_forms(actual, scores, *each) for each in settings]
    _sms_check_function("total_cost", total_cost, cases, _sms_lab_sized(*cases[0][0]), judge)


@self_check
def check_threshold(best_threshold: Any, test_cost: Any, val_scores: Any, test_scores: Any) -> None:
    attempted(best_threshold=best_threshold, test_cost=test_cost)
    chosen = np.isclose(SMS_THRESHOLDS, number("best_threshold", best_threshold))
    require(
        chosen.any(),
        "`best_threshold` is not one of the nine `thresholds`.",
        "give the threshold itself, not its position or its cost. If another cell has set "
        "`thresholds` since, run the cell that lists them again.",
    )

    def bills(actual: Any, scores: Any, prices: Any = (10, 1)) -> list[Any]:
        """The cost of each threshold, and what the student's own function makes of it."""
        ham, spam = (np.sort(scores[np.asarray(actual) == label]) for label in (0, 1))
        mistakes = [len(ham) - ham.searchsorted(SMS_THRESHOLDS), spam.searchsorted(SMS_THRESHOLDS)]
        theirs = [sms_own_score("total_cost", actual, scores, c, *prices) for c in SMS_THRESHOLDS]
        return [np.dot(prices, mistakes), np.array(theirs)]

    def is_cheapest(*part: Any) -> bool:
        return any(costs[chosen][0] == costs.min() for costs in bills(*part))

    validation, test = (sms_data().y_val, val_scores), (sms_data().y_test, test_scores)
    require(
        is_cheapest(*validation),
        "Another threshold is cheaper on the validation set.",
        "yours is the cheapest on the test set, which must have no say in the choice."
        if is_cheapest(*test)
        else "take the lowest cost on `y_val` and `val_scores`, with `fp_cost` 10 and `fn_cost` 1.",
    )
    require(
        any(close(number("test_cost", test_cost), costs[chosen]) for costs in bills(*test)),
        "`best_threshold` is right, but `test_cost` is not what it costs on the test set.",
        "price that one threshold again, with the test set's labels and scores.",
    )


def _sms_check_recall(name: str, answer: Any, flags: Any, rows: Any, advice: str) -> None:
    value, actual = number(name, answer), sms_data().y_test[rows]
    if not close(value, sms_own_score("recall", actual, flags[rows])):
        problem = f"`{name}` is not that forest's recall on those messages."
        _sms_diagnose(value, _sms_fits("recall", actual, flags[rows]), problem, advice)


@self_check
def check_repeats(seen_before: Any, recall_seen: Any, recall_new: Any, preds_rf: Any) -> None:
    attempted(seen_before=seen_before, recall_seen=recall_seen, recall_new=recall_new)
    seen = sms_flags("seen_before", seen_before) == 1
    require(
        seen.any(),
        "`seen_before` is False for every message.",
        "compare the texts. `in` on a Series searches its index, not its values.",
    )
    texts, known = sms_data().X_test, set(sms_data().X_train)
    require(
        known.issuperset(texts[seen]) and known.isdisjoint(texts[~seen]),
        "`seen_before` is wrong for some test messages.",
        "it is True where a message of `X_test` has its exact text in `X_train`.",
    )
    _sms_require_earlier("2a", preds_rf=preds_rf)
    flags = sms_flags("preds_rf", preds_rf)
    advice = "select the same rows of the labels and of `preds_rf`. `~` turns a mask round."
    _sms_check_recall("recall_seen", recall_seen, flags, seen, advice)
    _sms_check_recall("recall_new", recall_new, flags, ~seen, advice)


def sms_require_forest_kept() -> None:
    forest = own("rf_mod")
    require(
        not hasattr(forest, "classes_")
        or _sms_rows_learned(forest) != _sms_rows_learned(own("clean_forest")),
        "`rf_mod` has been fitted again, so the first forest is lost.",
        "fit `clean_forest` alone, and run Exercise 1a again.",
    )


@self_check
def check_without_copies(
    keep: Any, clean_forest: Any, recall_seen_clean: Any, seen_before: Any
) -> None:
    attempted(keep=keep, recall_seen_clean=recall_seen_clean)
    kept, data = sms_flags("keep", keep, "training") == 1, sms_data()
    tested = set(data.X_test)
    require(
        tested.isdisjoint(data.X_train[kept]),
        "`keep` keeps messages whose text is in the test set.",
        "`~` turns a mask round."
        if tested.issuperset(data.X_train[kept])
        else "compare the texts, with `isin`. `in` on a Series searches its index.",
    )
    require(
        tested.issuperset(data.X_train[~kept]),
        "`keep` drops messages whose text is not in the test set.",
        "drop only the copies of test messages.",
    )
    advice = "fit it on the rows that `keep` marks, and no others."
    sms_require_fitted("clean_forest", clean_forest, [kept.sum()], advice)
    sms_require_forest_kept()
    _sms_require_earlier("13a", seen_before=seen_before)
    _sms_check_recall(
        "recall_seen_clean",
        recall_seen_clean,
        clean_forest.predict(data.testing_data),
        sms_flags("seen_before", seen_before) == 1,
        "predict with `clean_forest`, and score the test messages that `seen_before` marks.",
    )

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



@functools.cache
def rand_rows() -> Any:
    """The notebook's split of the RAND data, made afresh so that no check needs your variables."""
    from sklearn.model_selection import GroupShuffleSplit
    from sklearn.utils import Bunch
    from statsmodels.datasets import randhie

    X = randhie.load_pandas().data
    visits = X.pop("mdvis").to_numpy()
    groups = X.groupby(list(X.columns)).ngroup().to_numpy()
    train, test = next(GroupShuffleSplit(1, test_size=0.4, random_state=0).split(X, None, groups))
    return Bunch(
        X_train=X.iloc[train],
        X_test=X.iloc[test],
        y_train=(visits[train] >= 5).astype(int),
        level_train=np.digitize(visits[train], [1, 10]),
        groups_train=groups[train],
    )


def on_arrays(function: Any, *arguments: Any) -> Any:
    """Call the student's function with an array in place of each list."""
    arrays = (np.array(each) if isinstance(each, list) else each for each in arguments)
    return returned(function, *arrays)


def require_own_metric(function: Any, *settings: Any) -> None:
    """Stop if a function of two arrays has scikit-learn do its work."""
    uneven = (np.array([0, 1, 1]), np.array([0, 1]), *settings)
    advice = "work it out with NumPy or plain Python."
    require_own_work(function, uneven, "inconsistent numbers of samples", advice)


def _require_written(name: str, beside: str) -> None:
    """Stop if an exercise has two functions, and only the other one is written."""
    if own(name) is None and own(beside) is not None:
        raise NotFinished(f"`{name}` is still empty.\nTry: write it too, and run its cell.")


def _require_result(
    what: str, value: Any, right: Any, slips: list[tuple[Any, str, str]], advice: str
) -> None:
    """Stop unless `value` is right. Each known slip is a (result, problem, remedy)."""
    if close(value, right, rtol=1e-4):
        return
    for wrong, problem, remedy in slips:
        require(not close(value, wrong, rtol=1e-4), f"{what} {problem}.", remedy)
    require(False, f"{what} should be {right}, and yours is {value!s:.150}.", advice)


@self_check
def check_share_positive(share_positive: Any) -> None:
    actual, probs = [1, 0, 1, 0, 1, 1, 1, 1], [0.9, 0.8, 0.7, 0.75, 0.65, 0.6, 0.2, 0.55]
    _require_result(
        f"For the classes {actual} and the probabilities {probs}, the share above 0.6",
        on_arrays(share_positive, actual, probs, 0.6),
        0.6,
        [
            (3, "comes out as a count", "divide by the number of rows above the cut-off."),
            (60, "comes out as a percentage", "return a number from 0 to 1."),
            (3 / 8, "is divided by all the rows", "divide by the rows above the cut-off."),
            (3 / 6, "is divided by all the positives", "divide by the rows above the cut-off."),
            (5 / 8, "ignores the true classes", "look at `actual` in the rows that you pick."),
            (0.76, "is a mean of probabilities", "average `actual` in the rows that you pick."),
            (4 / 6, "counts a row that is exactly at the cut-off", "compare with `>`."),
        ],
        "use all three arguments, and none of the notebook's variables.",
    )


@self_check
def check_reliability(reliability: Any) -> None:
    def result(*arguments: Any) -> Any:
        pair = on_arrays(reliability, *arguments)
        require(
            hasattr(pair, "__len__") and len(pair) == 2 and all(np.ndim(p) == 1 for p in pair),
            "`reliability` does not return two lists or arrays.",
            "end with `return observed, predicted`, after the loop.",
        )
        return [np.asarray(each, dtype=float).round(6).tolist() for each in pair]

    actual, probs = [1, 0, 0, 1, 0, 0], [0.7, 0.1, 0.3, 0.45, 0.35, 0.6]
    result(actual, probs, 2)  # So that a list which is kept outside the function shows.
    _require_result(
        f"For the classes {actual}, the probabilities {probs} and 2 bins, the result",
        result(actual, probs, 2),
        [[0.25, 0.5], [0.3, 0.65]],
        [
            ([[0.3, 0.65], [0.25, 0.5]], "is in the wrong order", "return `observed` first."),
            ([[1, 1], [0.3, 0.65]], "counts the positives", "give their share of the bin."),
            ([[0.5, 0.25], [0.65, 0.3]], "starts at the highest bin", "sort the bin numbers."),
            ([[0.25, 0.5], [0.25, 0.75]], "holds the bins' middles", "average their `probs`."),
            (
                [[0, 2 / 3], [0.25, 7 / 12]],
                "has bins that depend on the data",
                "cut the whole range from 0 to 1 into equal widths.",
            ),
        ],
        "round down to make `n_bins` bins, and start both lists inside the function.",
    )
    _require_result(
        "With empty bins (classes [0, 1], probabilities [0.1, 0.9], 4 bins), the result",
        result([0, 1], [0.1, 0.9], 4),
        [[0, 1], [0.1, 0.9]],
        [],
        "leave out the bins that have no rows.",
    )
    _require_result(
        "For the classes [0, 1, 0, 1], the probabilities [0, 0.2, 0.8, 1] and 2 bins, the result",
        result([0, 1, 0, 1], [0, 0.2, 0.8, 1], 2),
        [[0.5, 0.5], [0.1, 0.9]],
        [],
        "see that a probability of exactly 0 lands in the first bin, and exactly 1 in the last.",
    )
    require_own_metric(reliability, 2)


@self_check
def check_proper_scores(brier: Any, logloss: Any) -> None:
    _require_written("brier", beside="logloss")
    actual, probs = [1, 0, 1, 0], [0.8, 0.4, 0.3, 0.1]
    case = f"For the classes {actual} and the probabilities {probs},"
    _require_result(
        f"{case} `brier`",
        on_arrays(brier, actual, probs),
        0.175,
        [
            (0.7, "gives a sum", "divide by the number of rows."),
            (0.35, "averages the absolute differences", "square them."),
            (0.01, "squares the mean difference", "square each difference, and then average."),
            (0.41833, "takes a square root", "leave the root out."),
            (0.25, "rounds the probabilities to 0 or 1", "use them as they are."),
        ],
        "follow the formula, using only the function's arguments.",
    )
    require_own_metric(brier)
    _require_written("logloss", beside="brier")
    _require_result(
        f"{case} `logloss`",
        on_arrays(logloss, actual, probs),
        0.51083,
        [
            (-0.51083, "has the wrong sign", "put the minus in front of the mean."),
            (2.0433, "gives a sum", "divide by the number of rows."),
            (0.35678, "leaves out the rows of class 0", "add the formula's second term."),
            (0.73697, "uses logarithms to base 2", "use `np.log`."),
            (0.22185, "uses logarithms to base 10", "use `np.log`."),
        ],
        "follow the formula, and check its brackets.",
    )
    for certain in (0.0, 1.0):
        require(
            close(on_arrays(logloss, [1, 0], [certain, certain]), 17.27, atol=0.01),
            f"`logloss` goes wrong for a probability of exactly {certain:g}.",
            "clip at both ends as the task says, and keep what `np.clip` returns.",
        )
    require_own_metric(logloss)


@self_check
def check_divided_by_ten(divided_by_ten: Any) -> None:
    advice = "ask what each score looks at: the order of the rows, or the numbers themselves?"
    require_choice("divided_by_ten", divided_by_ten, "c19b955ae270", advice)


def require_wrapped_bayes(name: str, model: Any, kind: type) -> None:
    """Stop unless `model` is a `kind` around a GaussianNB, fitted on the training rows."""
    from sklearn.naive_bayes import GaussianNB

    attempted(**{name: model})
    require(
        isinstance(model, kind),
        f"`{name}` is not a {kind.__name__}.",
        "store the whole wrapper, and not its predictions or the model inside it.",
    )
    require(
        isinstance(model.estimator, GaussianNB),
        f"The model inside `{name}` is not a GaussianNB.",
        "pass `GaussianNB()`, with its brackets, as the first argument.",
    )
    if hasattr(model, "calibrated_classifiers_"):
        fits = [each.estimator for each in model.calibrated_classifiers_]
    else:
        fits = [model.estimator_] if hasattr(model, "best_threshold_") else []
    require(fits, f"`{name}` has not been fitted.", "call its `fit` on the training rows.")
    # Each of k rounds trains on all the folds but one, so together they see each row k - 1 times.
    counts = sum(np.asarray(fit.class_count_) for fit in fits) / max(len(fits) - 1, 1)
    require(
        close(counts, np.bincount(rand_rows().y_train)),
        f"`{name}` was not fitted on the training rows.",
        "fit it on `X_train` and `y_train`. If you reused those names, run their cell again.",
    )


def require_group_folds(name: str, cv: Any) -> None:
    """Stop unless `cv` keeps each group of the training rows on one side of every round."""
    from sklearn.model_selection import GroupKFold

    groups = rand_rows().groups_train
    rounds = cv if isinstance(cv, list | tuple) else []
    apart = [set(groups[train]).isdisjoint(groups[test]) for train, test in rounds]
    require(
        isinstance(cv, GroupKFold) or (apart and all(apart)),
        f"The folds of `{name}` can put one person on both sides of a round.",
        "pass the notebook's `group_folds` as `cv`.",
    )


def require_test_probabilities(model: Any, probs: Any) -> None:
    """Stop unless `probs` is what `model` gives the test rows for class 1."""
    attempted(p_calibrated=probs)
    both = np.asarray(model.predict_proba(rand_rows().X_test))
    for holds, problem, advice in [
        (np.shape(probs) != both.shape, "has two columns", "keep only the one for class 1."),
        (np.size(probs) == len(both), "has not one number for each test row", "use `X_test`."),
        (len(np.unique(probs)) > 2, "holds classes and not probabilities", "use `predict_proba`."),
        (not close(probs, both[:, 0]), "is the probability of class 0", "take the other column."),
        (close(probs, both[:, 1]), "does not come from `calibrated_bayes`", "predict with it."),
    ]:
        require(holds, f"`p_calibrated` {problem}.", advice)


@self_check
def check_calibrated_bayes(calibrated_bayes: Any, p_calibrated: Any) -> None:
    from sklearn.calibration import CalibratedClassifierCV

    attempted(calibrated_bayes=calibrated_bayes, p_calibrated=p_calibrated)
    require_wrapped_bayes("calibrated_bayes", calibrated_bayes, CalibratedClassifierCV)
    require(
        calibrated_bayes.method == "isotonic",
        f"The calibrator's method is {calibrated_bayes.method!r}.",
        "set `method` as the task says.",
    )
    require_group_folds("calibrated_bayes", calibrated_bayes.cv)
    require_test_probabilities(calibrated_bayes, p_calibrated)


@self_check
def check_cost_threshold(cost_threshold: Any) -> None:
    def threshold(false_alarm: float, miss: float) -> float:
        return number(
            f"cost_threshold({false_alarm}, {miss})", returned(cost_threshold, false_alarm, miss)
        )

    require(
        not close(threshold(1, 9), threshold(9, 1)),
        "The threshold stays the same when the two costs change places.",
        "use both arguments, and not the clinic's numbers.",
    )
    require(
        close(threshold(7, 7), 0.5),
        f"For equal costs, the threshold should be 0.5, and yours is {threshold(7, 7):.3g}.",
        "p stands on both sides of your equation. Collect its terms on one side, and then divide.",
    )
    require(
        threshold(1, 9) < 0.5,
        "Your threshold rises when a miss gets dearer, so that even more people are missed.",
        "check which cost goes with p, and which with 1 - p.",
    )
    require(
        close(threshold(3, 13), 0.1875),
        f"At your threshold of {threshold(3, 13):.4g} for costs of 3 and 13, the two choices do "
        "not cost the same.",
        "put it into both expected costs and compare them. Do not round.",
    )


def probe_scorer(scorer: Any) -> float:
    """What a scorer gives a model that makes two false alarms and one miss on five people."""
    from sklearn.naive_bayes import GaussianNB

    model = GaussianNB().fit([[0], [2], [1], [3]], [0, 0, 1, 1])
    return float(scorer(model, np.array([[3], [2], [0], [3], [1]]), np.array([0, 0, 1, 1, 0])))


def require_cost_scorer(scorer: Any) -> None:
    """Stop unless `scorer` gives minus the clinic's mean cost."""
    attempted(cost_scorer=scorer)
    require(
        callable(scorer) and not hasattr(scorer, "__name__"),
        "`cost_scorer` is not a scorer.",
        "hand `mean_cost` itself, without calling it, to `make_scorer`, and keep the result.",
    )
    _require_result(
        "For two false alarms and one miss among five people, the score",
        probe_scorer(scorer),
        -28,
        [(28, "rises with the cost", "tell `make_scorer` that greater is not better.")],
        "make the scorer from `mean_cost`, and let it judge the classes that `predict` gives.",
    )


def require_tuned_by_cost(model: Any) -> None:
    """Stop unless the tuner's scorer is the right one, or the student's own `cost_scorer`."""
    require(
        callable(model.scoring)
        and (
            close(probe_scorer(model.scoring), -28)
            or close(probe_scorer(model.scoring), probe_scorer(own("cost_scorer")))
        ),
        "`tuned_bayes` does not search by the clinic's costs.",
        "pass `cost_scorer` as its `scoring`.",
    )


@self_check
def check_tuned_bayes(cost_scorer: Any, tuned_bayes: Any) -> None:
    from sklearn.model_selection import TunedThresholdClassifierCV

    attempted(cost_scorer=cost_scorer, tuned_bayes=tuned_bayes)
    require_cost_scorer(cost_scorer)
    require_wrapped_bayes("tuned_bayes", tuned_bayes, TunedThresholdClassifierCV)
    require_tuned_by_cost(tuned_bayes)
    require_group_folds("tuned_bayes", tuned_bayes.cv)


def resampled(function: Any, *data: Any, n_resamples: int = 700) -> np.ndarray:
    """What a bootstrap function returns for this data. Stop unless it is a number a resample."""
    result = on_arrays(function, *data, n_resamples, np.random.default_rng(n_resamples))
    require(
        np.shape(result) == (n_resamples,),
        f"For {n_resamples} resamples, the result has shape {np.shape(result)}.",
        "collect one number for each of the `n_resamples` in a list that starts inside the "
        "function, and return it after the loop.",
    )
    return np.asarray(result, dtype=float)


def require_draws(means: np.ndarray, units: list[list[float]], case: str, advice: str) -> None:
    """Stop unless `means` are those of all the ways to draw three of three units, and no others."""
    from itertools import combinations_with_replacement

    require(
        not np.ptp(means) < 1e-9,
        "Every resample has the same mean.",
        "draw with replacement, afresh for each resample, and do not seed inside the loop.",
    )
    # The rarest way has a chance of 1 in 27, so 700 resamples miss one less than once in 10^10.
    possible = [np.concatenate(way).mean() for way in combinations_with_replacement(units, 3)]
    matches = np.isclose(means[:, None], possible)
    require(
        matches.any(axis=1).all(),
        f"{case}, no resample can have a mean of {means[matches.any(axis=1).argmin()]:.4g}.",
        advice,
    )
    require(
        matches.any(axis=0).all(),
        f"{case}, a resample can have a mean of {possible[matches.any(axis=0).argmin()]:.4g}, "
        "and none of yours does.",
        advice,
    )


@self_check
def check_bootstrap_means(bootstrap_means: Any, middle_95: Any) -> None:
    _require_written("bootstrap_means", beside="middle_95")
    resampled(bootstrap_means, [2.0, 5.0], n_resamples=4)
    require_draws(
        resampled(bootstrap_means, [0.0, 3.0, 30.0]),
        [[0], [3], [30]],
        "From the values [0, 3, 30]",
        "draw as many values as there are, from all of them, and take their mean.",
    )
    _require_written("middle_95", beside="bootstrap_means")
    interval = on_arrays(middle_95, np.random.default_rng(0).permutation(1001).astype(float))
    require(np.size(interval) == 2, "`middle_95` does not return two numbers.", "give both ends.")
    for wrong, problem, advice in [
        ([50, 950], "keeps only 90% of the scores", "share the other 5% between the two ends."),
        ([975, 25], "gives the high end first", "return `(low, high)`."),
        ([0.25, 9.75], "gives two very low scores", "`np.percentile` counts from 0 to 100."),
    ]:
        require(not close(interval, wrong, atol=1.5), f"`middle_95` {problem}.", advice)
    require(
        close(interval, [25, 975], atol=1.5),
        f"For the scores 0 to 1000 in a random order, `middle_95` gives {interval}.",
        "use percentiles of `scores`, so that 25 of these lie below and 25 above.",
    )


@self_check
def check_group_bootstrap_means(group_bootstrap_means: Any) -> None:
    resampled(group_bootstrap_means, [2.0, 5.0], [0, 1], n_resamples=4)
    for values, groups, advice in [
        (
            [0, 2, 3, 5, 30, 32],
            [0, 0, 1, 1, 2, 2],
            "draw as many whole groups as there are groups. One that is drawn twice counts twice, "
            "which `np.isin` would forget.",
        ),
        (
            [1, 3, 5, 30, 32, 34],
            [0, 1, 1, 2, 2, 2],
            "divide the drawn groups' total by their number of rows. That number changes from one "
            "resample to the next, and a mean of the groups' means ignores it.",
        ),
        (
            [30, 0, 3, 2, 32, 5],
            [9, 2, 5, 2, 9, 5],
            "allow for group numbers that have gaps and come in any order.",
        ),
    ]:
        values, labels = np.array(values, dtype=float), np.array(groups)
        require_draws(
            resampled(group_bootstrap_means, values, labels),
            [values[labels == label] for label in set(groups)],
            f"From the values {values.tolist()} in the groups {groups}",
            advice,
        )


def judge_gaps(paired_gaps: Any, n_groups: int, size: int) -> dict[str, bool]:
    """Which of "paired", "direction" and "groups" a `paired_gaps` gets right.

    It may agree with the truth or with the student's own `group_bootstrap_means`.
    """
    random = np.random.RandomState(n_groups)
    gap = random.permutation(np.linspace(-0.03, 0.07, n_groups))
    losses_b = random.uniform(0.1, 0.9, n_groups)
    groups = np.repeat(np.arange(n_groups), size)
    data = (losses_b + gap)[groups], losses_b[groups], groups
    earlier = own("group_bootstrap_means")
    try:
        gaps = resampled(paired_gaps, *data)
    except (NotRight, TypeError):
        advice = "if you call it here, finish Exercise 10 first."
        require(earlier, "`paired_gaps` fails, and `group_bootstrap_means` is still empty.", advice)
        raise
    targets = [(gap.mean(), gap.std() / np.sqrt(n_groups))]
    with contextlib.suppress(Exception):  # A fault in Exercise 10 is charged there.
        ahead, behind = (resampled(earlier, sign * gap[groups], groups) for sign in (1, -1))
        if ahead.mean() > 0 > behind.mean():
            targets.append((ahead.mean(), ahead.std()))
    centre, spread = gaps.mean(), gaps.std()
    return {
        "paired": any(
            close(abs(centre), mean, atol=0.4 * sd + 1e-9)
            and sd / 6 - 1e-9 < spread < 2 * sd + 1e-9
            for mean, sd in targets
        ),
        "direction": centre > 0,
        "groups": any(close(spread, sd, rtol=0.25) for _, sd in targets),
    }


@self_check
def check_paired_gaps(paired_gaps: Any) -> None:
    right = judge_gaps(paired_gaps, 30, 6)
    require(
        right["paired"],
        "The gaps are not those of two models that are scored on the same resample.",
        "draw once for both, and keep the sign of each difference. Two calls to a bootstrap "
        "function draw different people.",
    )
    require(right["direction"], "The gaps have the wrong sign.", "subtract B's loss from A's.")
    require(
        right["groups"],
        "The gaps do not vary as much as they would over resamples of whole groups.",
        "resample groups and not rows, as in Exercise 10.",
    )


def brier_tables(train_briers: Any, valid_briers: Any) -> tuple[np.ndarray, np.ndarray]:
    """The two tables as arrays. Stop unless they are 8 by 5 and could come from growing trees."""
    attempted(train_briers=train_briers, valid_briers=valid_briers)
    for name, table in [("train_briers", train_briers), ("valid_briers", valid_briers)]:
        require(
            np.shape(table) == (8, 5),
            f"`{name}` has shape {np.shape(table)} and not (8, 5).",
            "keep a row for each depth, with all five rounds' scores in it.",
        )
    tables = np.asarray(train_briers, dtype=float), np.asarray(valid_briers, dtype=float)
    require(
        any(abs(np.sign(np.diff(table.mean(axis=1))).sum()) == 7 for table in tables),
        "The training score does not get better with each step in depth.",
        "let `validation_curve` vary `max_depth` over `depths`.",
    )
    return tables


@self_check
def check_depth_curve(train_briers: Any, valid_briers: Any, best_depth: Any) -> None:
    attempted(train_briers=train_briers, valid_briers=valid_briers, best_depth=best_depth)
    train, valid = brier_tables(train_briers, valid_briers)
    require(abs(train).max() < 0.5, "These are not Brier scores.", "pass the task's `scoring`.")
    require(
        min(train.min(), valid.min()) > 0, "A Brier score is never negative.", "undo the `neg`."
    )
    require(
        train[-1].mean() < valid[-1].mean(),
        "The deepest tree does better on held-out rows than on its own.",
        "check the order of the two tables that `validation_curve` returns.",
    )
    require(
        near("stump", valid[0].max(), 5e-4, "0a839f49c594"),
        "These are not the scores from `group_folds` on the training rows.",
        "pass `X_train`, `y_train` and `cv=group_folds`. Other folds put a person on both sides.",
    )
    require(
        number("best_depth", best_depth) == [1, 2, 3, 4, 6, 8, 12, 20][valid.mean(axis=1).argmin()],
        f"Depth {best_depth} does not have the lowest mean score on the held-out rows.",
        "find the position of the lowest mean of `valid_briers`, and look it up in `depths`.",
    )


@self_check
def check_learning_scores(learning_scores: Any) -> None:
    from sklearn.dummy import DummyClassifier
    from sklearn.model_selection import KFold

    y = [1, 1, 1, 0, 0, 1, 0, 0, 0, 0, 1, 0]
    model = DummyClassifier(strategy="constant", constant=1)
    folds = KFold(3)
    result = returned(learning_scores, model, np.zeros((12, 1)), np.array(y), [3, 8], folds)
    require(
        hasattr(result, "__len__") and len(result) == 2,
        "`learning_scores` does not return two things.",
        "return the training means and the held-out means, without the sizes.",
    )
    for scores in result:
        require(
            np.shape(scores) == (2,),
            f"For 2 sizes and 3 rounds, one of the results has shape {np.shape(scores)}.",
            "pass `sizes` as `train_sizes`, and average each row of the tables, with `axis=1`.",
        )
    _require_result(
        "For a model that always says 1, on 12 rows in 3 folds, the result",
        [np.asarray(scores, dtype=float).round(5).tolist() for scores in result],
        [[0.77778, 0.41667], [0.41667, 0.41667]],
        [([[5 / 12, 5 / 12], [7 / 9, 5 / 12]], "is in the wrong order", "return `train` first.")],
        "pass on all five arguments, with `folds` as `cv`, and set nothing else.",
    )


@self_check
def check_remedies(remedy_a: Any, remedy_b: Any) -> None:
    attempted(remedy_a=remedy_a, remedy_b=remedy_b)
    advice = "look at model {}'s training score, and at the slope of its held-out curve."
    require_choice("remedy_a", remedy_a, "ddbd9daa5bb7", advice.format("A"))
    require_choice("remedy_b", remedy_b, "cb3d8057e163", advice.format("B"))


@self_check
def check_averages(macro_recall: Any, micro_recall: Any) -> None:
    _require_written("macro_recall", beside="micro_recall")
    actual, preds = [0, 0, 0, 0, 0, 1, 1, 2], [0, 0, 0, 1, 2, 0, 1, 2]
    case = f"For the classes {actual} and the predictions {preds},"
    _require_result(
        f"{case} `macro_recall`",
        on_arrays(macro_recall, actual, preds),
        0.7,
        [
            (0.625, "gives each row a vote", "work out each class's recall, and average those."),
            (7 / 12, "averages precisions", "divide by the rows that truly belong to the class."),
            (2.1, "adds the recalls up", "divide by the number of classes."),
            (0.6, "stops after the first class", "return after the loop."),
        ],
        "work out each class's recall from the arguments, and take the mean of those.",
    )
    _require_result(
        "For the classes [3, 3, 8, 8] and the predictions [3, 5, 5, 6], `macro_recall`",
        on_arrays(macro_recall, [3, 3, 8, 8], [3, 5, 5, 6]),
        0.25,
        [],
        "take the classes from the values that occur in `actual`, whatever they are.",
    )
    require_own_metric(macro_recall)
    _require_written("micro_recall", beside="macro_recall")
    _require_result(
        f"{case} `micro_recall`",
        on_arrays(micro_recall, actual, preds),
        0.625,
        [
            (0.7, "gives each class a vote", "add up the counts first, and divide once."),
            (5, "gives a count", "divide by the number of rows."),
        ],
        "count the rows that are found, in all classes together, and divide by all the rows.",
    )
    require_own_metric(micro_recall)


@self_check
def check_weighted_model(weighted_model: Any) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import Pipeline

    attempted(weighted_model=weighted_model)
    last = weighted_model.steps[-1][1] if isinstance(weighted_model, Pipeline) else weighted_model
    require(
        isinstance(last, LogisticRegression),
        "`weighted_model` is not a pipeline that ends in a logistic regression.",
        "build it as `plain_model` was built. Store the pipeline, and not its predictions.",
    )
    require(
        hasattr(weighted_model, "classes_"), "The model has not been fitted.", "call its `fit`."
    )
    rows = rand_rows()
    probs = np.asarray(weighted_model.predict_proba(rows.X_train))
    require(
        probs.shape[1] == 3,
        f"The model knows {probs.shape[1]} classes and not 3.",
        "fit it on `level_train`.",
    )
    # A logistic regression's mean probabilities match the shares that it was fitted on.
    require(
        not close(probs.mean(axis=0), np.bincount(rows.level_train) / len(probs), atol=0.01),
        "The model still gives every row the same weight.",
        "set `class_weight` inside `LogisticRegression(...)`, before you fit.",
    )
    by_class = [probs[rows.level_train == level].mean(axis=0) for level in range(3)]
    require(
        close(np.mean(by_class, axis=0), [1 / 3] * 3, atol=1e-3),
        "The three classes do not have the same total weight in the training rows.",
        "read which word `class_weight` takes, and fit on `X_train` and `level_train`.",
    )


def subgroup_column(table: Any, column: str, names: list[str]) -> list[float]:
    """One column of what `subgroup_rates` returned, in the order of `names`."""
    import pandas as pd

    require(
        isinstance(table, pd.DataFrame),
        f"`subgroup_rates` returns a {type(table).__name__} and not a DataFrame.",
        "hand your results to `pd.DataFrame`.",
    )
    require(
        column in table.columns,
        f"The table has no column {column!r}. Its columns are {list(table.columns)}.",
        "check the spelling. If the rows and columns have changed places, `.T` swaps them.",
    )
    require(
        sorted(map(str, table.index)) == sorted(names),
        f"The table's index is {list(table.index)}, and not the names of the subgroups.",
        "make one row for each value in `subgroup`, and label it with that value.",
    )
    return table.loc[names, column].tolist()


@self_check
def check_subgroup_rates(subgroup_rates: Any) -> None:
    actual = [1, 1, 0, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0]
    flagged = [1, 0, 1, 1, 0, 0, 0, 1, 1, 1, 0, 1, 1]
    table = on_arrays(subgroup_rates, actual, flagged, ["south"] * 7 + ["north"] * 6)
    case = f"For the classes {actual} and the flags {flagged} (7 rows south, then 6 north),"
    within = "divide by the subgroup's rows that are truly {}."
    _require_result(
        f"{case} the recall",
        subgroup_column(table, "recall", ["south", "north"]),
        [0.5, 0.75],
        [
            ([1 / 3, 3 / 5], "is a precision", within.format(1)),
            ([1 / 7, 3 / 6], "is divided by the whole subgroup", within.format(1)),
            ([4 / 6, 4 / 6], "is the same for everyone", "pick out each subgroup's rows first."),
            ([0.75, 0.5], "stands under the wrong names", "keep names and rates in one order."),
        ],
        "pick out each subgroup's rows that are truly 1, and take the mean of their flags.",
    )
    _require_result(
        f"{case} the false alarm rate",
        subgroup_column(table, "false_alarm_rate", ["south", "north"]),
        [0.4, 1.0],
        [
            ([2 / 3, 2 / 5], "is divided by the flagged rows", within.format(0)),
            ([2 / 7, 2 / 6], "is divided by the whole subgroup", within.format(0)),
            ([0.6, 0], "is the specificity", "count the rows that are flagged."),
            ([0.5, 0.25], "is the share of misses", "look at the rows that are truly 0."),
        ],
        "pick out each subgroup's rows that are truly 0, and take the mean of their flags.",
    )


@self_check
def check_shift_probs(shift_probs: Any) -> None:
    _require_result(
        "When the rate goes from 0.2 to 0.5, the result for the probabilities [0.2, 0.5, 0.6]",
        on_arrays(shift_probs, [0.2, 0.5, 0.6], 0.2, 0.5),
        [0.5, 0.8, 0.85714],
        [
            ([1, 4, 6], "is still in odds", "turn the new odds back into probabilities."),
            ([1 / 17, 0.2, 3 / 11], "moves the wrong way", "put the new rate's odds on top."),
            ([0.5, 1.25, 1.5], "scales the probabilities themselves", "scale their odds."),
            ([0.5, 0.8, 0.9], "adds the change in the rate", "multiply the odds."),
            ([5 / 13, 5 / 7, 15 / 19], "uses the ratio of the rates", "take each rate's odds."),
        ],
        "go from probabilities to odds, multiply, and go back. Check the brackets in each step.",
    )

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



def lecture_line() -> tuple[np.ndarray, np.ndarray]:
    """The notebook's 300 points, made afresh so that no test depends on your variables."""
    random = np.random.RandomState(42)
    x = random.uniform(0, 5, size=300)
    return x, -3 * x + 2 + random.normal(0, 2, size=300)


def lecture_wave() -> tuple[np.ndarray, np.ndarray]:
    """The notebook's 50 sorted points."""
    random = np.random.RandomState(2)
    x = np.sort(random.uniform(0, 5, size=50))
    return x, 3 * np.sin(1.5 * x) + random.normal(0, 1, size=50)


# Fingerprints of each right answer, then of what `_LECTURE_LEAKS` would give.
_LECTURE_FINGERPRINTS = {
    "fold_mses": ["148801e86397", "e353153a788a", "4ce3cfd189c8"],
    "scores": ["b5c68b716a21"],
    "mse_5": ["e22b2e999027"],
    "mse_10": ["13dab604cba0"],
    "mse_in_order": ["cad2907de9a6"],
    "mse_shuffled": ["e071955bf38c"],
    "degree_mses": ["592b107f06ba", "869d416a4a6e", "1d848b16fb71"],
}
_LECTURE_LEAKS = [
    ("is scored on the training rows", "score on the test rows."),
    ("comes from a model that saw the test rows", "fit a new model on each round's training rows."),
]
_LECTURE_SIGN = "undo scikit-learn's `neg`. An MSE is never negative."


def _lecture_is(name: str, values: Any, fingerprint: str) -> bool:
    flat = np.ravel(np.asarray(values, dtype=float))
    return near(name, np.average(flat, weights=np.arange(flat.size) + 1), 1e-3, fingerprint)


def _lecture_judge(name: str, value: Any, advice: str) -> None:
    """Pass if `value` is the held-out MSE. Otherwise name the mistake that would give it."""
    right, *leaks = _LECTURE_FINGERPRINTS[name]
    values = np.asarray(value, dtype=float)
    if _lecture_is(name, values, right):
        return
    require(not _lecture_is(name, -values, right), f"`{name}` has the wrong sign.", _LECTURE_SIGN)
    require(
        not _lecture_is(name, values**2, right),
        f"`{name}` is a square root of the MSE.",
        "leave the root out.",
    )
    for leak, (problem, remedy) in zip(leaks, _LECTURE_LEAKS, strict=False):
        require(not _lecture_is(name, values, leak), f"`{name}` {problem}.", remedy)
    require(False, f"`{name}` is not the MSE that the task asks for.", advice)


@self_check
def check_fold_size(fold_size: Any, train_size: Any) -> None:
    attempted(fold_size=fold_size, train_size=train_size)
    require(
        digest("fold_size", number("fold_size", fold_size)) == "10707df575c8",
        f"Four folds of {fold_size} do not make 12 points.",
        "share the points equally among the folds.",
    )
    require(
        digest("train_size", number("train_size", train_size)) == "9f6cd736ed0e",
        f"A round does not train on {train_size} points.",
        "count the points in all the folds but one.",
    )


def lecture_rounds(mykfold: Any, n: int, k: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training and test rows of `mykfold(n, k)`, if they have the right form and size."""
    call, rounds = f"mykfold({n}, {k})", returned(mykfold, n, k)
    require(
        isinstance(rounds, list | tuple),
        f"{call} returned a {type(rounds).__name__} and not a list.",
        "collect the rounds in a list, and return it after the loop.",
    )
    require(
        len(rounds) == k,
        f"{call} returned a list of {len(rounds)}, but there are {k} rounds.",
        "start the list inside the function, loop k times, and return only after the loop.",
    )
    require(
        all(isinstance(rows, dict) and {"train", "test"} <= rows.keys() for rows in rounds),
        f"In {call}, a round is not a dict with the keys 'train' and 'test'.",
        "give each round the form shown in the example.",
    )
    pairs = [(np.asarray(rows["train"]), np.asarray(rows["test"])) for rows in rounds]
    for train, test in pairs:
        require(
            all(r.ndim == 1 and (r.dtype.kind in "iu" or not r.size) for r in (train, test)),
            f"In {call}, 'train' and 'test' are not both flat lists or arrays of integers.",
            "give row numbers. Sets, floats, True/False masks and lists of lists will not do.",
        )
        require(
            len(test) == n // k,
            f"In {call}, a test fold has {len(test)} rows and not {n // k}.",
            "'train' and 'test' look swapped."
            if len(train) == n // k
            else "work the size out from the arguments n and k, and check where each slice ends.",
        )
    return pairs


def _lecture_check_round(call: str, train: np.ndarray, test: np.ndarray, n: int) -> None:
    rows = np.concatenate([train, test]).astype(int)
    if (outside := rows[(rows < 0) | (rows >= n)]).size:
        problem = f"In {call}, there is no row {outside[0]}."
        require(False, problem, "number the rows from 0 to n - 1, using the argument n.")
    require(
        all(len(np.unique(part)) == len(part) for part in (train, test)),
        f"In {call}, a 'train' or a 'test' holds the same row twice.",
        "shuffle the rows, rather than drawing them with replacement.",
    )
    if (both := np.intersect1d(train, test)).size:
        problem = f"In {call}, row {both[0]} is in both 'train' and 'test' of one round."
        require(False, problem, "take the test rows out of 'train', by value and not by position.")
    uses = np.bincount(rows, minlength=n)
    require(
        uses.min() == 1,
        f"In {call}, row {uses.argmin()} is in neither 'train' nor 'test' of one round.",
        "train on the rows before the test slice and on those after it.",
    )


@self_check
def check_mykfold(mykfold: Any) -> None:
    for n, k in [(12, 4), (300, 5)]:
        call, fold_of_row = f"mykfold({n}, {k})", np.full(n, -1)
        for fold, (train, test) in enumerate(lecture_rounds(mykfold, n, k)):
            _lecture_check_round(call, train, test, n)
            fold_of_row[test] = fold
        require(
            fold_of_row.min() >= 0,
            f"In {call}, row {fold_of_row.argmin()} is in no test fold, and another is in several.",
            "shuffle once, before the loop, and take a different slice in each round.",
        )
    # After a shuffle, about 59 of these 299 pairs of neighbours share a fold, give or take 7.
    together = np.count_nonzero(fold_of_row[1:] == fold_of_row[:-1])
    require(
        10 < together < 130,
        "The rows are dealt into folds in their original order.",
        "shuffle all the row numbers before you cut, and slice the shuffled ones.",
    )
    require_own_splitter(mykfold)


@self_check
def check_cv_mse(cv_mse: Any) -> None:
    X = np.array([[0.0], [0.5], [1.0], [2.0], [2.5], [3.0], [4.0], [4.5], [5.0]])
    y = np.array([1.0, 4.0, 2.0, 7.0, 3.0, 9.0, 5.0, 14.0, 8.0])
    tests = [np.array(rows) for rows in ([0, 4, 7], [1, 5, 6], [2, 3, 8])]

    rounds = [{"train": np.delete(np.arange(9), test), "test": test} for test in tests]
    require_no_memory(cv_mse, (X, y, rounds), (X, 10 * y, rounds))
    value = returned(cv_mse, X, y, rounds)
    mses = np.array([17.72872, 8.34957, 4.65886])  # Of these three rounds, and of no others.
    if close(value, mses.mean(), atol=1e-4):
        return
    require(np.size(value) == 1, "`cv_mse` returned several numbers.", "return their mean.")
    for wrong, problem, advice in [
        (mses.sum(), "adds the rounds' MSEs up", "take their mean."),
        (mses[0], "scores only the first round", "return after the loop, not inside it."),
        (mses[-1], "scores only the last round", "keep every round's MSE, and average them."),
        (mses[-1] / 3, "keeps only the last round's MSE", "add each round's MSE to the total."),
        (mses.sum() / 5, "always divides by 5", "count the rounds that are passed in."),
        (np.sqrt(mses).mean(), "takes a square root of each MSE", "leave the root out."),
        (np.sqrt(mses.mean()), "takes a square root", "leave the root out."),
        (-mses.mean(), "has the wrong sign", _LECTURE_SIGN),
        (6.02295, *_LECTURE_LEAKS[0]),
        (6.70879, *_LECTURE_LEAKS[1]),
    ]:
        require(not close(value, wrong, atol=1e-4), f"`cv_mse` {problem}.", advice)
    require(
        not close(value, returned(cv_mse, X, 10 * y, rounds)),
        "`cv_mse` gives the same result when `y` changes.",
        "use the function's arguments, not the notebook's variables.",
    )
    advice = "use the `rounds` that are passed in. Fit on each 'train', and score on its 'test'."
    require(False, "The result of `cv_mse` is not the MSE that the task asks for.", advice)


@self_check
def check_default_tests(default_tests: Any) -> None:
    attempted(default_tests=default_tests)
    require(
        hasattr(default_tests, "__len__") and len(default_tests) == 5,
        "`default_tests` is not a list of five arrays.",
        "loop over the splitter's `split`, and collect one array from each round.",
    )
    require(
        all(len(test) == 2 and np.ndim(test[0]) == 0 for test in default_tests),
        "Each test fold should be one array of two row numbers.",
        "`split` gives (train, test) pairs. Keep only the second of each pair.",
    )
    rows = np.concatenate([np.asarray(test) for test in default_tests])
    require(
        rows.max() < 10,
        "These are the points' values, not their row numbers.",
        "keep what `split` gives, without looking it up in `ten_points`.",
    )
    require(
        digest("default_tests", rows.astype(int).tolist()) == "8849dba8df3e",
        "These are not the folds of a default `KFold`.",
        "set `n_splits` and nothing else.",
    )


@self_check
def check_default_problem(default_problem: Any) -> None:
    advice = "hold each statement against the folds that you printed in Exercise 4."
    require_choice("default_problem", default_problem, "4679759979ff", advice)


@self_check
def check_shuffled_kfold(shuffled_kfold: Any) -> None:
    from sklearn.model_selection import KFold

    attempted(shuffled_kfold=shuffled_kfold)
    require(
        isinstance(shuffled_kfold, KFold),
        f"`shuffled_kfold` is a {type(shuffled_kfold).__name__} and not a KFold.",
        "store the splitter itself, without calling its `split`.",
    )
    rounds = shuffled_kfold.get_n_splits()
    require(rounds == 5, f"It makes {rounds} folds and not 5.", "set `n_splits`.")
    require(
        shuffled_kfold.shuffle,
        "It still keeps the rows in their original order.",
        "run `KFold?` in a new cell, and read about its settings.",
    )


@self_check
def check_split_grid(split_grid: Any) -> None:
    from sklearn.model_selection import KFold

    grid = np.asarray(returned(split_grid, KFold(3, shuffle=True, random_state=0), 6), dtype=float)
    expected = np.array([[0, 0, 1, 0, 0, 1], [0, 1, 0, 1, 0, 0], [1, 0, 0, 0, 1, 0]])
    require(
        grid.shape == (3, 6),
        f"For 3 rounds and 6 points, the grid has shape {grid.shape} and not (3, 6).",
        "make a row for each of the splitter's rounds, and a column for each of the n points.",
    )
    require(not close(grid, 1 - expected), "The ones mark the training points.", "mark `test`.")
    require(
        close(grid, expected),
        f"The rounds test [2, 5], [1, 3] and [0, 4], but your grid is {grid.tolist()}.",
        "split with the `splitter` argument, and put each round's ones in that round's row.",
    )


@self_check
def check_fold_mses(fold_mses: Any, mean_mse: Any) -> None:
    attempted(fold_mses=fold_mses, mean_mse=mean_mse)
    require(
        np.size(fold_mses) == 5,
        f"`fold_mses` should hold 5 numbers, and it holds {np.size(fold_mses)}.",
        "start an empty list just before the loop, and append to it in each round.",
    )
    advice = "split with `five_folds`, fit on the training rows, and score on the test rows."
    _lecture_judge("fold_mses", fold_mses, advice)
    require(
        close(number("mean_mse", mean_mse), np.mean(fold_mses), atol=1e-3),
        "`mean_mse` is not the mean of `fold_mses`.",
        "average all five, after the loop.",
    )


@self_check
def check_n_splits_n(n_splits_n: Any) -> None:
    advice = "redo Exercise 1 with 12 points and 12 folds."
    require_choice("n_splits_n", n_splits_n, "be2cf513464c", advice)


@self_check
def check_cross_val(scores: Any, mse_5: Any, mse_10: Any) -> None:
    attempted(scores=scores, mse_5=mse_5, mse_10=mse_10)
    [right] = _LECTURE_FINGERPRINTS["scores"]
    require(np.size(scores) == 5, "`scores` does not hold five scores.", "do not average them.")
    require(
        not _lecture_is("scores", np.negative(scores), right),
        "The sign of `scores` has been changed.",
        "keep `scores` as `cross_val_score` returns it, and change the sign in `mse_5`.",
    )
    require(
        np.all(np.asarray(scores) < 0),
        "`scores` does not hold negated MSEs.",
        "pass `scoring`. Without it, you get R².",
    )
    require(
        _lecture_is("scores", scores, right),
        "`scores` does not hold the five scores from the folds of `five_folds`.",
        "pass `cv=five_folds` and the task's `scoring`. A plain `cv=5` does not shuffle.",
    )
    _lecture_judge("mse_5", number("mse_5", mse_5), "start from the mean of `scores`.")
    advice = "make a new `KFold` with 10 shuffled folds and `random_state=0`. Do not round."
    _lecture_judge("mse_10", number("mse_10", mse_10), advice)


@self_check
def check_why_runs_differ(why_runs_differ: Any) -> None:
    advice = "compare this splitter with `five_folds`, which made Exercises 8 and 10 agree."
    require_choice("why_runs_differ", why_runs_differ, "58c1e59d8d87", advice)


@self_check
def check_sorted_rows(mse_in_order: Any, mse_shuffled: Any) -> None:
    attempted(mse_in_order=mse_in_order, mse_shuffled=mse_shuffled)
    for name, value, cv in [
        ("mse_in_order", mse_in_order, "5"),
        ("mse_shuffled", mse_shuffled, "five_folds"),
    ]:
        require(np.size(value) == 1, f"`{name}` holds several numbers.", "take their mean.")
        advice = f"use `powers(x_wave, 4)`, `cv={cv}` and the `scoring` of Exercise 10."
        _lecture_judge(name, number(name, value), advice)


_LECTURE_DEGREES = [1, 2, 3, 4, 6, 9, 12]


@self_check
def check_choose_degree(degree_mses: Any, best_degree: Any) -> None:
    attempted(degree_mses=degree_mses, best_degree=best_degree)
    require(
        np.shape(degree_mses) == (7, 5),
        f"`degree_mses` has shape {np.shape(degree_mses)} and not (7, 5).",
        "make a row for each degree, and keep all five of its MSEs.",
    )
    advice = "use `powers(x_wave, degree)`, `five_folds` and the `scoring` of Exercise 10."
    _lecture_judge("degree_mses", degree_mses, advice)
    means = dict(zip(_LECTURE_DEGREES, np.mean(np.asarray(degree_mses), axis=1), strict=True))
    require(
        means.get(number("best_degree", best_degree)) == min(means.values()),
        f"Degree {best_degree} does not have the lowest mean MSE.",
        "find the position of the lowest mean, then look that position up in `degrees`.",
    )


@self_check
def check_degree_gaps(gaps_3: Any, gaps_6: Any) -> None:
    attempted(gaps_3=gaps_3, gaps_6=gaps_6)
    table = own("degree_mses")
    require(np.shape(table) == (7, 5), "This needs your `degree_mses`.", "finish Exercise 14.")
    rows = dict(zip(_LECTURE_DEGREES, np.asarray(table), strict=True))
    for degree, gaps in [(3, gaps_3), (6, gaps_6)]:
        name = f"`gaps_{degree}`"
        require(np.size(gaps) == 5, f"{name} is not five numbers.", "keep one for each round.")
        require(
            not close(rows[degree] + np.ravel(gaps), rows[4], atol=1e-3),
            f"{name} has the wrong sign.",
            "subtract degree 4 from the other degree, so that a positive gap means that 4 won.",
        )
        require(
            close(rows[4] + np.ravel(gaps), rows[degree], atol=1e-3),
            f"{name} is not the difference between those two degrees in each round.",
            "find each degree's row by its position in `degrees`, and subtract the whole rows.",
        )

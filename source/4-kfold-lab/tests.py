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



# Where a check lists two fingerprints, one is for the simulated articles and one for the real ones.

NEWS_MEASURES = {
    "MSE": ["mean squared error"],
    "MAE": ["mean absolute error"],
    "R2": ["R²", "R squared"],
}
NEWS_SHORTLIST = [
    "nb_words_title",
    "nb_links",
    "nb_images",
    "nb_avea_maxk",
    "nb_avea_avek",
    "nb_ave_linked",
]


@functools.cache
def _news_labelled() -> tuple[Any, np.ndarray]:
    import pandas as pd

    lines = data_path("features.txt").read_text(encoding="utf-8").splitlines()
    rows = np.loadtxt(data_path("train.csv"))[:, 1:]
    table = pd.DataFrame(rows, columns=[line.split()[0] for line in lines])
    shares = pd.read_csv(data_path("train-targets.csv"))["Prediction"].to_numpy()
    return table.astype({"weekday": int, "category": int}), shares


def news_articles() -> Any:
    """A fresh copy of the labelled articles' features."""
    return _news_labelled()[0].copy()


def news_shares() -> np.ndarray:
    """How often each labelled article was shared."""
    return _news_labelled()[1].copy()


def news_baseline() -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The design matrix, labels and column names that the lab's models start from."""
    table = news_articles()
    days = np.eye(7)[table.pop("weekday")]
    names = [*table.columns, *(f"weekday_{day}" for day in range(7))]
    return np.hstack([table, days]), np.digitize(news_shares(), [1800]), names


def news_noise() -> tuple[np.ndarray, np.ndarray]:
    """100 rows of 2,000 random numbers, and labels that have nothing to do with them."""
    return np.random.RandomState(0).standard_normal((100, 2000)), np.arange(100) % 2


def news_cv() -> Any:
    """A fresh copy of the notebook's `cv`."""
    from sklearn.model_selection import StratifiedKFold

    return StratifiedKFold(5, shuffle=True, random_state=91)


def _news_round(number: int) -> tuple[np.ndarray, np.ndarray]:
    labels = news_baseline()[1]
    return list(news_cv().split(labels, labels))[number]


def _news_is(name: str, answer: Any, *fingerprints: str) -> bool:
    """Whether the answer has the fingerprint that belongs to the articles in `data/`."""
    return digest(f"{name} {news_baseline()[1].sum()}", answer) in fingerprints


def _news_are_scores(scores: Any, *fingerprints: str) -> bool:
    weighted = np.ravel(scores) @ np.arange(1, 6)
    return near("scores", weighted, 0.001, *fingerprints)


def _news_five_scores(name: str, scores: Any) -> None:
    attempted(**{name: scores})
    require(
        np.size(scores) == 5,
        f"`{name}` should hold five scores, and it holds {np.size(scores)}.",
        "pass `cv=cv`, and keep each fold's score, not their mean.",
    )


def _news_both_begun(**answers: Any) -> None:
    """Stop if one of an exercise's answers is there and the other is not."""
    waiting = [name for name in answers if own(name) is None]
    if len(waiting) == 1 and answers[waiting[0]] is not None:
        raise NotFinished(f"`{waiting[0]}` has no answer yet.\nTry: fill in its TODO too.")


def news_pairs(folds: Any) -> list[tuple[np.ndarray, np.ndarray]]:
    """`folds` as pairs of integer arrays, or a message that says why they are not."""
    require(
        isinstance(folds, list | tuple),
        "The pairs should be in a list.",
        "collect them with `list(...)`. A generator is empty after one pass.",
    )
    require(
        all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in folds),
        "Each item of the list should be a pair.",
        "give each round as `(train, test)`.",
    )
    require(
        not any(isinstance(part, set | tuple) for pair in folds for part in pair),
        "`train` and `test` should be lists or arrays: a set or a tuple cannot pick rows.",
        "turn each into a list.",
    )
    pairs = [(np.array(list(train)), np.array(list(test))) for train, test in folds]
    for part in (part for pair in pairs for part in pair):
        require(
            part.size,
            "One of the pairs has an empty part.",
            "print the sizes for 15 rows in 10 folds. Rounding the fold size up, or to the "
            "nearest, can leave nothing for the last folds.",
        )
        require(
            part.ndim == 1 and part.dtype.kind in "iu",
            "`train` and `test` should each be a flat sequence of whole row numbers.",
            "print one pair. Joining an empty list to an array turns its integers into floats.",
        )
    return pairs


def news_partition(folds: Any, n: int, k: int) -> np.ndarray:
    """Require k folds that test each of n rows once. Gives the number of each row's fold."""
    pairs = news_pairs(folds)
    require(
        len(pairs) == k,
        f"There should be {k} folds of the {n} rows, and there are {len(pairs)}.",
        "make exactly as many pairs as were asked for.",
    )
    require(
        k < 3 or any(len(train) >= len(test) for train, test in pairs),
        "In every pair, the first part is the smaller one.",
        "mind the order: `(train, test)`.",
    )
    tested = np.concatenate([test for _, test in pairs])
    require(
        tested.min() >= 0 and tested.max() < n,
        f"Row numbers should run from 0 to {n - 1}, and yours run from {tested.min()} to "
        f"{tested.max()}.",
        "count from 0, up to the number of rows that you were given.",
    )
    times = np.bincount(tested.astype(int), minlength=n)
    require(
        times.max() == 1,
        f"Row {times.argmax()} of {n} is in {times.max()} test folds.",
        "shuffle once, and cut that one order into pieces that do not overlap.",
    )
    require(
        times.min() == 1,
        f"Row {times.argmin()} of {n} is in no test fold.",
        f"{n} rows do not divide into {k} equal folds: what happens to the remainder?"
        if n % k
        else "check where each piece starts and ends.",
    )
    fold_of = np.empty(n, dtype=int)
    for number, (train, test) in enumerate(pairs):
        fold_of[test] = number
        require(
            not np.isin(test, train).any(),
            f"Round {number} trains on some of its own test rows.",
            "leave the test rows out of `train`. Mind that positions are not row numbers.",
        )
        require(
            np.array_equal(np.sort(np.concatenate([train, test])), np.arange(n)),
            f"Round {number} does not train on every other row exactly once.",
            "put every row that is not in `test` into `train`.",
        )
    return fold_of


def news_even_partition(folds: Any, n: int, k: int) -> None:
    sizes = np.bincount(news_partition(folds, n, k))
    require(
        sizes.min() >= n // k,
        f"With {n} rows and {k} folds, a test fold has only {sizes.min()} rows.",
        "round the fold size down, not up. Otherwise the last fold is short, or even empty.",
    )


def news_shuffled(folds: Any, n: int, k: int) -> None:
    # A shuffle puts about 1 in k neighbours in the same fold. With 1,000 rows and up to 5 folds,
    # these limits lie more than ten standard deviations from that.
    fold_of = news_partition(folds, n, k)
    require(
        0.3 / k < np.mean(fold_of[1:] == fold_of[:-1]) < 0.8,
        "The rows were dealt to the folds in their original order.",
        "shuffle the row numbers before you cut them into folds.",
    )


def news_swaps_pairs() -> bool:
    """Whether the student's `make_Kfolds` gives (test, train)."""
    with contextlib.suppress(Exception):
        return {len(first) < len(second) for first, second in own("make_Kfolds")(12, 3)} == {True}
    return False


def news_own_folds(folds: Any, n: int, k: int) -> bool:
    """Require right pairs (True), or ones that only repeat the fault of `make_Kfolds` (False).

    That fault has been charged for already.
    """

    def wording(error: NotRight) -> str:
        return "".join(letter for letter in str(error) if letter.isalpha())

    attempted(folds=folds)
    try:
        news_partition(folds, n, k)
    except NotRight as fault:
        with contextlib.suppress(Exception):
            make_Kfolds = own("make_Kfolds")
            made = returned(make_Kfolds, n, k)
            makes_rounds = len(list(make_Kfolds(20, 5))) == 5  # A constant excuses nothing.
            try:
                news_partition(made, n, k)
            except NotRight as earlier:
                if (
                    makes_rounds
                    and wording(earlier) == wording(fault)
                    and hasattr(folds, "__iter__")
                ):
                    return False
        raise fault from None
    return True


def news_areas(ax: Any) -> list[float]:
    """The area under each curve on `ax`."""
    lines = [np.asarray(line.get_xydata()) for line in ax.lines]
    return [abs(np.trapezoid(xy[:, 1], xy[:, 0])) for xy in lines if len(xy) > 2]


def news_curves(ax: Any, *aucs: float) -> None:
    """Require a ROC curve on `ax` for each of the areas."""
    areas = news_areas(ax)
    require(
        len(areas) >= len(aucs),
        f"The cell's axes show {len(areas)} of the {len(aucs)} ROC curves that the task asks for.",
        "pass them to `RocCurveDisplay` as `ax=`. Without that, it makes a figure of its own.",
    )
    require(
        all(any(abs(area - auc) < 0.002 for area in areas) for auc in aucs),
        "The area under a curve in the plot is not the AUC.",
        "draw it from the probabilities of class 1, with the false positive rate on the x axis.",
    )


@self_check
def check_new_articles(new_articles: Any) -> None:
    attempted(new_articles=new_articles)
    require(
        list(getattr(new_articles, "columns", [])) == list(news_articles().columns),
        "`new_articles` should be a DataFrame with the same columns as `articles`.",
        "mind the separator, the column names, and the id that becomes the index.",
    )
    require(
        not new_articles.isna().all(axis=None),
        "The table is empty: each line of the file was read as one value.",
        "tell `read_csv` what separates the values.",
    )
    require(
        close(new_articles.reset_index(), np.loadtxt(data_path("test-val.csv"))),
        f"These {len(new_articles):,} rows are not the rows of test-val.csv.",
        "check the file's name, and that its first line is not taken for a header.",
    )


@self_check
def check_shares_histogram(log_shares: Any, shares_ax: Any) -> None:
    attempted(log_shares=log_shares)
    require(
        close(10.0 ** np.asarray(log_shares), news_shares()),
        "10 to the power of `log_shares` does not give the shares back.",
        "take the logarithm to base 10, with nothing added.",
    )
    require(shares_ax.has_data(), "Nothing is drawn on `shares_ax`.", "use its `hist` method.")
    left, right = shares_ax.dataLim.x0, shares_ax.dataLim.x1
    low, high = np.quantile(log_shares, [0.05, 0.95])
    require(
        -1 < left < low and high < right < 10,
        f"The plot runs from {left:.3g} to {right:.3g}, which is not the range of `log_shares`.",
        "draw a histogram of `log_shares`, not of the raw counts or another column.",
    )


def news_majority(majority_accuracy: Any) -> None:
    import pandas as pd

    given, labellings = number("majority_accuracy", majority_accuracy), [news_baseline()[1]]
    with contextlib.suppress(Exception):  # A wrong threshold has been charged for already.
        labellings.append(np.ravel(own("is_popular")(pd.Series(news_shares()))).astype(bool))
    require(
        0.5 <= given < 1
        and any(close(abs(given - 0.5), abs(each.mean() - 0.5), atol=1e-4) for each in labellings),
        "`majority_accuracy` is not the accuracy of always naming the commoner class.",
        "find which class is commoner, and give its share of the rows, between 0 and 1.",
    )


@self_check
def check_popular(is_popular: Any, majority_accuracy: Any) -> None:
    import pandas as pd

    _news_both_begun(is_popular=is_popular, majority_accuracy=majority_accuracy)
    counts = pd.Series([90, 1799, 1800, 7000], index=range(5, 9))
    flags = np.ravel(returned(is_popular, counts))
    require(
        len(flags) == 4 and set(flags.tolist()) <= {0, 1},
        "The result should hold a 0 or 1 (or False or True) for each of the `counts`.",
        "compare the whole of `counts`, not `shares`, with the threshold.",
    )
    for count, flag, expected in zip(counts, flags, [0, 0, 1, 1], strict=True):
        require(
            flag == expected,
            f"An article with {count:,} shares gets the wrong label.",
            "read the definition again. Which side does the threshold itself belong to?",
        )
    news_majority(majority_accuracy)


@self_check
def check_fold_counts(times_tested: Any, times_trained: Any) -> None:
    attempted(times_tested=times_tested, times_trained=times_trained)
    for name, value, right in [
        ("times_tested", times_tested, "781a7fcb0645"),
        ("times_trained", times_trained, "7dccd58d3cec"),
    ]:
        require(
            digest(name, f"{number(name, value):g}") == right,
            f"`{name}` is not {value}.",
            "follow one fold down the table, then imagine the table with ten folds.",
        )


@self_check
def check_make_Kfolds(make_Kfolds: Any) -> None:
    require_no_memory(make_Kfolds, (1000, 5), (10, 5))
    news_even_partition(returned(make_Kfolds, 1001, 5), 1001, 5)
    require(
        len(news_pairs(returned(make_Kfolds, 1000, 4))[0][1]) != 200,
        "Asked for 4 folds of 1,000 rows, the function still makes folds of 200.",
        "cut the rows into `n_folds` pieces, not always into five.",
    )
    for n, k in [(11, 4), (15, 10), (6, 6)]:
        news_even_partition(returned(make_Kfolds, n, k), n, k)
    news_shuffled(returned(make_Kfolds, 1000, 5), 1000, 5)
    require_own_splitter(make_Kfolds)


@self_check
def check_empty_second_time(why_empty: Any) -> None:
    advice = "print `type(lazy_folds)`, and look up what a second loop over such an object does."
    require_choice("why_empty", why_empty, "cbfb73397581", advice)


def news_stratified_splitter(skf: Any) -> None:
    from sklearn.model_selection import StratifiedKFold

    attempted(skf=skf)
    require(
        isinstance(skf, StratifiedKFold) and skf.get_n_splits() == 10,
        "`skf` should be a stratified splitter with 10 folds.",
        "check its class and its `n_splits`.",
    )


def news_stratified(folds: Any, k: int) -> None:
    attempted(sk_folds=folds)
    labels = news_baseline()[1]
    require(
        np.ptp(np.bincount(news_partition(folds, len(labels), k), weights=labels)) <= 1,
        "The test folds hold different numbers of popular articles.",
        "make them with `skf`, and give it the labels `y`.",
    )


@self_check
def check_stratified_folds(skf: Any, sk_folds: Any) -> None:
    attempted(skf=skf, sk_folds=sk_folds)
    news_stratified_splitter(skf)
    news_stratified(sk_folds, 10)


def news_own_loop(cross_validate: Any) -> None:
    """Require that `cross_validate` does without `cross_val_predict`."""
    # With no classifier, a loop of the student's own stops before it fits anything.
    arguments = np.eye(3), np.array([0, 1, 0]), None, [(np.arange(2), np.array([2]))]
    advice = "write the loop yourself. `cross_val_predict` comes in Part 3."
    require_own_work(cross_validate, arguments, "cross_val_predict", advice)


@self_check
def check_cross_validate(cross_validate: Any) -> None:
    from sklearn.dummy import DummyClassifier
    from sklearn.neighbors import KNeighborsClassifier

    labels = np.array([0, 0, 1, 1, 0, 0, 1, 0, 0, 1, 0, 0])
    tests = np.array([[8, 1, 11, 6], [0, 10, 5, 3], [7, 2, 9, 4]])
    folds = [(np.setdiff1d(range(12), test), test) for test in tests]
    swapped = [pair[::-1] for pair in folds]

    def run(classifier: Any, pairs: list, quiet: float = 0) -> np.ndarray:
        features = np.column_stack([np.arange(12) ** 2.1, quiet * (np.arange(12) % 2)])
        return np.asarray(returned(cross_validate, features, labels, classifier, pairs))

    arguments = np.eye(12), labels, DummyClassifier(), folds
    require_no_memory(cross_validate, arguments, arguments)

    # This classifier answers with the share of positives among the rows that it was fitted on.
    expected = np.array([3, 3, 2, 3, 2, 3, 3, 2, 3, 2, 3, 3]) / 8
    probs = run(DummyClassifier(), folds)
    if not close(probs, expected) and close(run(DummyClassifier(), swapped), expected):
        require(
            news_swaps_pairs(),
            "Your function fits on the test rows and predicts the training rows.",
            "unpack each pair as `(train, test)`.",
        )
        folds, probs = swapped, expected
    require(
        np.squeeze(probs).shape == (12,),
        f"For 12 rows the result should be 12 numbers, and it has shape {probs.shape}.",
        "keep one probability a row, and use the function's arguments, not `X` and `y`.",
    )
    probs = np.ravel(probs)
    require(
        not np.isin(probs, [0, 1]).all(),
        "The result holds only zeros and ones.",
        "use `predict_proba`, not `predict`, and store its values in an array of floats.",
    )
    require(
        not close(probs, 1 - expected),
        "These are the probabilities of class 0.",
        "take the other column.",
    )
    require(
        not close(probs, np.full(12, labels.mean())),
        "The classifier was fitted on all the rows, the test rows included.",
        "fit it inside the loop, on that round's training rows alone.",
    )
    require(
        close(probs, expected) or not close(np.sort(probs), np.sort(expected)),
        "The right numbers come back in the folds' order, not in the rows' order.",
        "write each fold's probabilities at the positions of its test rows.",
    )
    require(
        close(probs, expected),
        "On a small example, these are not the out-of-fold probabilities.",
        "fit the `classifier` that is passed in, once for every pair in `cv_folds`.",
    )
    expected = np.array([1, 2, 1, 1, 1, 2, 0, 1, 1, 0, 1, 1]) / 3
    require(
        close(run(KNeighborsClassifier(3), folds), expected),
        "With a classifier that looks at the features, some rows get another row's probability.",
        "fit the `classifier` that is passed in, and keep features, labels and results in step.",
    )
    require(
        close(run(KNeighborsClassifier(3), folds, quiet=0.001), expected),
        "A column of tiny numbers changes which rows are nearest, so the features were rescaled.",
        "give the classifier the features as they are. Scaling is the caller's choice.",
    )
    news_own_loop(cross_validate)


@self_check
def check_loo_folds(loo_folds: Any, loo_fits: Any) -> None:
    attempted(loo_folds=loo_folds, loo_fits=loo_fits)
    news_own_folds(loo_folds, 30, 30)
    require(
        digest("loo_fits", f"{number('loo_fits', loo_fits):g}") == "1ccd4e7e12fb",
        "`loo_fits` is not the number of models that leave-one-out would fit on all of `X`.",
        "one model is fitted for each fold. How many folds would there be?",
    )


@self_check
def check_loo_variance(why_variable: Any) -> None:
    advice = "the first and the last line average the same rounds. What differs between them?"
    require_choice("why_variable", why_variable, "273461334bbd", advice)


def news_fitted_bayes(nb_model: Any) -> None:
    attempted(nb_model=nb_model)
    features, labels, _ = news_baseline()
    require(
        hasattr(nb_model, "theta_"),
        "`nb_model` is not a fitted `GaussianNB`.",
        "create one, then call its `fit` method.",
    )
    require(
        close(nb_model.theta_, [features[labels == label].mean(axis=0) for label in (0, 1)]),
        "`nb_model` was not fitted on all of `X` and `y`.",
        "fit it on every row and column, unchanged.",
    )


@self_check
def check_naive_bayes_parameters(nb_model: Any, n_parameters: Any) -> None:
    attempted(nb_model=nb_model, n_parameters=n_parameters)
    news_fitted_bayes(nb_model)
    each, rest = divmod(number("n_parameters", n_parameters), news_baseline()[0].shape[1])
    require(
        digest("per column", int(each)) == "d54d436a8246",
        f"The model does not learn {n_parameters} numbers.",
        "count what describes one bell curve, then how many bell curves `X` needs.",
    )
    require(
        rest in (1, 2),
        "That is close, but the count of the priors is off.",
        "look at `nb_model.class_prior_`.",
    )


@self_check
def check_class_probability(class_probability: Any) -> None:
    from sklearn.dummy import DummyClassifier

    # This classifier gives every row the share of each class among its training labels.
    for labels in (["popular"] + ["unpopular"] * 3, [5, 2, 2, 9, 9, 9]):
        model = DummyClassifier().fit(np.zeros((len(labels), 1)), labels)
        for label in sorted(set(labels)):
            probs = returned(class_probability, model, np.zeros((7, 1)), label)
            require(
                np.size(probs) == 7,
                f"For 7 rows the result should be 7 numbers, and it has shape {np.shape(probs)}.",
                "keep all the rows and one column: `table[:, column]`.",
            )
            require(
                close(probs, [labels.count(label) / len(labels)] * 7),
                f"With the classes {sorted(set(labels))}, this is not the column of {label!r}.",
                "find where `label` stands in `model.classes_`.",
            )


@self_check
def check_regression_scores(regression_scores: Any) -> None:
    scores = returned(regression_scores, np.array([1.0, 3, 5, 11]), np.array([2.0, 3, 3, 6]))
    require(
        np.shape(scores) == (3,),
        "The function should return three numbers.",
        "end with `return mse, mae, r2`.",
    )
    mse, mae, r2 = scores
    for score, expected, name, advice in [
        (mse, 7.5, "MSE", "square the errors, then take their mean, with no root."),
        (mae, 2, "MAE", "drop the errors' signs before you take their mean."),
        (r2, 13 / 28, "R²", "compare with the spread of `actual`, not of `predicted`."),
    ]:
        require(
            close(score, expected),
            f"For actual [1, 3, 5, 11] and predicted [2, 3, 3, 6], the {name} is not {score:.4g}.",
            advice,
        )


@self_check
def check_error_measures(measure_for: Any) -> None:
    attempted(measure_for=measure_for)
    for situation, right, advice in [
        ("big_misses", "411bf36b2396", "see which measure grows fastest with one large error."),
        ("average_miss", "b31520427b8a", "work out the unit of each measure."),
        ("across_sites", "f93a5bef803a", "see which one survives multiplying by 1,000."),
    ]:
        require(
            situation in measure_for,
            f'`measure_for` has no key "{situation}".',
            "make the three situations the keys, spelt as in the task.",
        )
        require_choice(situation, measure_for[situation], right, advice, NEWS_MEASURES)


@self_check
def check_sensitivity_specificity(sensitivity: Any, specificity: Any) -> None:
    _news_both_begun(sensitivity=sensitivity, specificity=specificity)
    actual, predicted = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [3, 1, 2, 5], axis=1)
    for name, function, expected, rows in [
        ("sensitivity", sensitivity, 3 / 4, "positive"),
        ("specificity", specificity, 5 / 7, "negative"),
    ]:
        value = returned(function, actual, predicted)
        require(
            close(value, expected),
            f"With TP = 3, FN = 1, FP = 2 and TN = 5, the {name} is not {value}.",
            f"among the rows that really are {rows}, find the share that is predicted {rows}.",
        )


@self_check
def check_training_scores(
    train_accuracy: Any, train_auc: Any, train_ax: Any, nb_model: Any
) -> None:
    attempted(train_accuracy=train_accuracy, train_auc=train_auc)
    attempted(nb_model=nb_model)
    features, labels, _ = news_baseline()
    require(
        close(
            number("train_accuracy", train_accuracy), nb_model.score(features, labels), atol=1e-4
        ),
        "`train_accuracy` is not the share of the rows of `X` that `nb_model` classifies rightly.",
        "compare the model's predicted classes with `y`.",
    )
    probs = np.asarray(nb_model.predict_proba(features))[:, -1]
    require(
        _news_is_auc(number("train_auc", train_auc), probs),
        "`train_auc` is not the AUC of `nb_model` on `X`.",
        "score the probabilities of class 1, not the predicted classes.",
    )
    news_curves(train_ax, train_auc)


def _news_is_auc(auc: float, scores: Any) -> bool:
    """Whether `auc` is the share of (popular, unpopular) pairs that the scores put in order."""
    scores, labels = np.ravel(scores).astype(float), news_baseline()[1]
    negatives, positives = np.sort(scores[labels == 0]), scores[labels == 1]
    beaten = sum(np.searchsorted(negatives, positives, side).mean() for side in ("left", "right"))
    return close(auc, beaten / 2 / len(negatives), atol=1e-4)


def news_auc_of(name: str, auc: Any, probs: Any) -> None:
    require(
        _news_is_auc(number(f"{name}_auc", auc), probs) and np.ptp(probs) > 0,
        f"`{name}_auc` is not the AUC of `{name}_probs`.",
        "score all the probabilities at once against `y`, with no averaging over folds.",
    )


def _news_run(name: str, folds: Any, probs: Any, sound: bool) -> None:
    """Require probabilities that follow from the pairs, if those are `sound`."""
    from sklearn.naive_bayes import GaussianNB

    features, labels, _ = news_baseline()
    require(
        np.size(probs) == len(labels) and np.ptp(probs) > 0,
        f"`{name}_probs` should hold a probability of its own for every article.",
        "get them from your `cross_validate`.",
    )
    if not sound:
        return
    known, held = news_pairs(folds)[-1]
    logs = GaussianNB().fit(features[known], labels[known]).predict_log_proba(features[held])
    # A mistake inside the student's cross_validate has been charged for already.
    validate = own("cross_validate")
    require(
        close(np.ravel(probs)[held], np.exp(logs.T[-1]))
        or (validate and close(probs, validate(features, labels, GaussianNB(), folds))),
        f"`{name}_probs` are not naive Bayes's out-of-fold probabilities for `{name}_folds`.",
        f"pass `{name}_folds` and a `GaussianNB()` to your `cross_validate`.",
    )


def news_own_run(folds: Any, probs: Any) -> None:
    attempted(own_folds=folds, own_probs=probs)
    require(
        own("make_Kfolds"), "This builds on `make_Kfolds`, which is empty.", "finish that first."
    )
    _news_run("own", folds, probs, news_own_folds(folds, len(news_shares()), 5))


def news_kfold_run(folds: Any, probs: Any) -> None:
    attempted(kfold_folds=folds, kfold_probs=probs)
    news_partition(folds, len(news_shares()), 5)
    _news_run("kfold", folds, probs, sound=True)
    require(
        all(np.ptp(test) >= len(test) for _, test in news_pairs(folds)),
        "`kfold_folds` keeps the rows in their original order.",
        "tell `KFold` to shuffle.",
    )


def news_two_shuffles(own_folds: Any, kfold_folds: Any) -> None:
    with contextlib.suppress(TypeError, LookupError):  # A fault in `own_folds` is charged there.
        require(
            not close(own_folds[0][1], kfold_folds[0][1]),
            "`own_folds` and `kfold_folds` are the same pairs.",
            "make one list with `make_Kfolds` and one with `KFold`, with different seeds if any.",
        )


@self_check
def check_two_splitters(
    own_folds: Any,
    own_probs: Any,
    own_auc: Any,
    kfold_folds: Any,
    kfold_probs: Any,
    kfold_auc: Any,
    cv_ax: Any,
) -> None:
    attempted(
        own_folds=own_folds,
        own_probs=own_probs,
        own_auc=own_auc,
        kfold_folds=kfold_folds,
        kfold_probs=kfold_probs,
        kfold_auc=kfold_auc,
    )
    news_own_run(own_folds, own_probs)
    news_auc_of("own", own_auc, own_probs)
    news_kfold_run(kfold_folds, kfold_probs)
    news_two_shuffles(own_folds, kfold_folds)
    news_auc_of("kfold", kfold_auc, kfold_probs)
    news_curves(cv_ax, own_auc, kfold_auc)


_NEWS_PLAIN_AUCS = "692a65a52b45", "a52a699f9456"


@self_check
def check_fold_aucs(fold_aucs: Any, mean_auc: Any) -> None:
    attempted(fold_aucs=fold_aucs, mean_auc=mean_auc)
    _news_five_scores("fold_aucs", fold_aucs)
    require(
        not _news_are_scores(fold_aucs, "01053c0acdb7", "64d30adca7cc"),
        "These are accuracies, which is what a classifier is scored by unless you say otherwise.",
        "pass a `scoring` argument.",
    )
    require(
        _news_are_scores(fold_aucs, *_NEWS_PLAIN_AUCS),
        "These are not naive Bayes's AUCs on the folds of `cv`.",
        "pass `cv=cv`: a bare `cv=5` makes other folds. Check `scoring` too.",
    )
    require(
        close(number("mean_auc", mean_auc), np.mean(fold_aucs), atol=1e-4),
        "`mean_auc` is not the mean of `fold_aucs`.",
        "average the five scores.",
    )


@self_check
def check_smoothing(n_swamped: Any, exact_aucs: Any) -> None:
    attempted(n_swamped=n_swamped, exact_aucs=exact_aucs)
    require(
        _news_is(
            "n_swamped", f"{number('n_swamped', n_swamped):g}", "d551d0ee9d13", "5aedd593a8b5"
        ),
        f"The number of swamped columns is not {n_swamped}.",
        "count the columns whose variance, not standard deviation, is below the fitted `epsilon_`.",
    )
    _news_five_scores("exact_aucs", exact_aucs)
    require(
        not _news_are_scores(exact_aucs, *_NEWS_PLAIN_AUCS),
        "These are the AUCs with the default smoothing.",
        "pass `var_smoothing` when you make the model.",
    )
    require(
        _news_are_scores(exact_aucs, "39bebcaadef8", "425d5371e46e"),
        "These are not the AUCs with no smoothing.",
        "use `X` as it is, pass `cv=cv`, and score by AUC.",
    )


@self_check
def check_pooled_auc(pooled_probs: Any, pooled_auc: Any, pooled_accuracy: Any) -> None:
    attempted(pooled_probs=pooled_probs, pooled_auc=pooled_auc, pooled_accuracy=pooled_accuracy)
    labels, probs = news_baseline()[1], np.ravel(pooled_probs)
    require(
        len(probs) == len(labels),
        f"`pooled_probs` should be one number a row, and has shape {np.shape(pooled_probs)}.",
        "keep only the column of class 1.",
    )
    require(
        not np.isin(probs, [0, 1]).all(),
        "`pooled_probs` holds classes, not probabilities.",
        "look at the `method` argument.",
    )
    require(
        near("pooled_probs", probs @ labels, 0.01, "0633a70a77fc", "479525276685"),
        "These are not naive Bayes's out-of-fold probabilities of class 1 for the folds of `cv`.",
        "use a plain `GaussianNB()`, pass `cv=cv`, and check which column you keep.",
    )
    news_auc_of("pooled", pooled_auc, probs)
    require(
        close(
            number("pooled_accuracy", pooled_accuracy), np.mean(probs.round() == labels), atol=1e-4
        ),
        "`pooled_accuracy` is not the accuracy of `pooled_probs` at a threshold of 0.5.",
        "turn the probabilities into classes, and find the share of them that agree with `y`.",
    )


@self_check
def check_why_pooled(why_pooled: Any) -> None:
    advice = "see which test fold gets the lowest probability. Who is it ranked against?"
    require_choice("why_pooled", why_pooled, "eba03b801dd9", advice)


@self_check
def check_when_to_stratify(stratify_when: Any) -> None:
    advice = "compare the two halves of the table. In which could a fold's AUC not be computed?"
    require_choice("stratify_when", stratify_when, "701cafdc7d8d", advice)


_NEWS_CODES = ["weekday", "category"]


def _news_encoded(one_hot: Any, known: Any, new: Any) -> Any:
    result = returned(one_hot, known, new)
    require(
        isinstance(result, list | tuple) and [hasattr(x, "columns") for x in result] == [True] * 2,
        "The function should return two DataFrames.",
        "return the encoded `known` and the encoded `new`, in that order.",
    )
    # A ColumnTransformer puts this before the names of the columns that it passes through.
    result = [
        table.rename(columns=lambda x: str(x).removeprefix("remainder__")) for table in result
    ]
    require(
        [len(table) for table in result] == [len(known), len(new)],
        f"Tables of {len(known)} and {len(new)} rows came back with {len(result[0])} and "
        f"{len(result[1])}.",
        "use the function's arguments, and mind that `pd.concat` aligns rows by their index.",
    )
    require(
        list(result[0].columns) == list(result[1].columns),
        "The two tables do not have the same columns in the same order.",
        "take the columns from `known`, even those for values that never occur in `new`.",
    )
    return result


def _news_indicators(tables: Any, known: Any) -> np.ndarray:
    added = [table.drop(columns=known.columns, errors="ignore") for table in tables]
    return np.vstack([table.to_numpy(dtype=float) for table in added])


def _news_tells(marks: np.ndarray, known: Any, new: Any, code: str) -> bool:
    """Whether the indicator columns say which value of `code` each row has, in both tables."""
    values = np.concatenate([known[code], new[code]])
    agree = [np.equal(np.nan_to_num(marks).T, values == value) for value in set(known[code])]
    in_both = sum(rows.all(axis=1).any() for rows in agree)
    in_known = sum(rows[:, : len(known)].all(axis=1).any() for rows in agree)
    return in_both == in_known >= len(agree) - 1  # One value may be left out as the reference.


def news_lined_up(one_hot: Any, known: Any, new: Any) -> None:
    marks = _news_indicators(_news_encoded(one_hot, known, new), known)
    require(
        any(_news_tells(marks, known, new, code) for code in _NEWS_CODES),
        "No new columns say which `weekday` or `category` each row has.",
        "give each value a column that means the same in both tables.",
    )


def news_complete(one_hot: Any, known: Any, new: Any) -> None:
    tables = _news_encoded(one_hot, known, new)
    marks = _news_indicators(tables, known)
    for code in _NEWS_CODES:
        require(
            code not in tables[0],
            f"The column `{code}` is still there.",
            "replace both `weekday` and `category` by their indicator columns.",
        )
        require(
            _news_tells(marks, known, new, code),
            f"The new columns do not say which `{code}` each row has.",
            "give each value a column that means the same in both tables.",
        )
    for table, original in zip(tables, (known, new), strict=True):
        news_columns_kept(original.drop(columns=_NEWS_CODES), table)
    require(
        np.isin(marks, [0, 1]).all(),
        "The new columns hold values other than 0 and 1, such as NaN.",
        "fill a column with 0 where its value never occurs.",
    )


def news_only_known(one_hot: Any, known: Any, new: Any) -> None:
    alone, beside = _news_encoded(one_hot, known, known), _news_encoded(one_hot, known, new)
    require(
        list(alone[0].columns) == list(beside[0].columns),
        "The columns change when `new` has a value that `known` lacks.",
        "take the list of columns from `known` alone, not from both tables joined.",
    )


def news_columns_kept(original: Any, result: Any) -> None:
    names = list(original.columns)
    require(
        set(names) <= set(result.columns) and close(result[names], original),
        "Some of the other columns were lost or changed.",
        "keep them as they are, under their own names.",
    )


@self_check
def check_one_hot(one_hot: Any) -> None:
    table = news_articles()
    known = table[:42].assign(weekday=np.arange(42) % 7, category=np.arange(42) % 6)
    new = table[50:53].assign(weekday=[6, 2, 2], category=[1, 4, 5])
    news_lined_up(one_hot, known, new)
    news_complete(one_hot, known, new)
    news_only_known(one_hot, known[known["category"] != 4], new)


@self_check
def check_add_features(add_features: Any) -> None:
    # As in `articles`, the rows' labels do not start at 0.
    table = news_articles()[4:8].assign(
        nb_videos=[0, 1, 2, 9],
        weekday=[0, 4, 5, 6],
        nb_links=[5, 1, 0, 3],
        nb_words_content=[250, 8, 0, 0],
        subj=[0.5, 0.1, 0, 0.3],
        polar=[-0.4, 0.5, 0.2, 0.1],
    )
    result = returned(add_features, table)
    require(
        hasattr(result, "columns") and len(result) == len(table),
        "The result should be a DataFrame with the rows of `table`.",
        "return the whole copy, and compute it from `table`, not from `articles`.",
    )
    turn = "make the angle, in radians, a full turn in seven days."
    for name, sources, expected, advice in [
        ("has_video", ["nb_videos"], [0, 1, 1, 1], "mind that a single video is enough."),
        ("is_weekend", ["weekday"], [0, 0, 1, 1], "mind that the days count from 0."),
        ("day_sin", ["weekday"], [0, -0.43388, -0.97493, -0.78183], turn),
        ("day_cos", ["weekday"], [1, -0.90097, -0.22252, 0.62349], turn),
        (
            "link_density",
            ["nb_links", "nb_words_content"],
            [2, 12.5, 0, 0],
            "count links for every 100 words. With no words, 0 / 0 gives NaN and 3 / 0 gives "
            "infinity, and both should become 0.",
        ),
        ("subj_squared", ["subj"], [0.25, 0.01, 0, 0.09], "multiply `subj` by itself."),
        ("subj_polar", ["subj", "polar"], [-0.2, 0.05, 0, 0.03], "multiply the two, row by row."),
    ]:
        if name not in result:
            raise NotFinished(f"There is no column `{name}` yet.\nTry: add it, spelt like that.")
        inputs = " and ".join(f"`{source}` {table[source].tolist()}" for source in sources)
        require(
            close(result[name], expected, atol=1e-4),
            f"For {inputs}, `{name}` is not {result[name].round(3).tolist()}.",
            advice,
        )
    news_columns_kept(table, result)
    lent = table.copy()
    add_features(lent)
    require(
        lent.equals(table),
        "The function changes the table that it is given, and would change `articles`.",
        "add the columns to `table.copy()`.",
    )


@self_check
def check_fill_and_scale(fill_gaps: Any, standardise: Any) -> None:
    if own("fill_gaps"):
        _news_fills_gaps(fill_gaps)
    _news_both_begun(fill_gaps=fill_gaps, standardise=standardise)
    _news_standardises(standardise)


def _news_fills_gaps(fill_gaps: Any) -> None:
    known = np.array([[1, 10], [2, np.nan], [9, 30], [np.nan, 80]])
    filled = returned(fill_gaps, known, np.array([[np.nan, 5], [100, np.nan], [200, 7]]))
    require(
        np.shape(filled) == (3, 2),
        "The result of `fill_gaps` should have the shape of `new`.",
        "return the filled `new` alone.",
    )
    require(
        not np.isnan(np.asarray(filled, dtype=float)).any(),
        "The result still has gaps.",
        "mind that `known` has gaps too, and that `x == np.nan` is never true.",
    )
    require(
        not close(filled, [[4, 5], [100, 40], [200, 7]]),
        "The gaps were filled with means.",
        "use medians, which an outlier cannot drag away.",
    )
    require(
        close(filled, [[2, 5], [100, 30], [200, 7]]),
        "The gaps do not hold the medians of `known`, or other values have changed.",
        "take one median for each column, from `known` alone.",
    )


def _news_standardises(standardise: Any) -> None:
    known = np.array([[1.0, 100], [1, 300], [5, 100], [5, 300]])
    scaled = returned(standardise, known, np.array([[3.0, 500], [7, 200], [9, 100]]))
    require(
        np.shape(scaled) == (3, 2),
        "The result of `standardise` should have the shape of `new`.",
        "return the standardised `new` alone.",
    )
    require(
        not close(np.mean(scaled, axis=0), [0, 0]),
        "`new` was centred on its own mean.",
        "take the mean and the standard deviation from `known`.",
    )
    expected = np.array([[0, 3], [2, 0], [3, -1]])
    require(
        close(scaled, expected) or close(scaled, expected * 0.75**0.5),  # Either ddof will do.
        "The values are not the distances from the means of `known`, in standard deviations.",
        "work column by column (`axis=0`), and divide by the standard deviation of `known`.",
    )


@self_check
def check_principal_components(explained: Any, n_components: Any) -> None:
    attempted(explained=explained, n_components=n_components)
    fractions, width = np.ravel(explained), news_baseline()[0].shape[1]
    require(
        len(fractions) == width and close(fractions.sum(), 1, atol=1e-4),
        "`explained` should hold a fraction for every component, and they should add up to 1.",
        "keep all the components, and take the ratios, not the variances or their running sum.",
    )
    require(
        near(
            "explained", fractions @ np.arange(1, width + 1), 0.01, "94f80962e1ac", "f63c8132e7ab"
        ),
        "These are not the fractions for the standardised `X`.",
        "standardise the columns first, or the largest units take over.",
    )
    count = int(number("n_components", n_components))
    require(
        fractions[: count - 1].sum() < 0.9 <= fractions[:count].sum(),
        f"{count} is not the smallest number of components that explain 90%.",
        "mind that position 0 of the running sum stands for one component.",
    )


def news_names(name: str, answer: Any) -> list[str]:
    """The columns of the shortlist that `answer` names, sorted."""
    attempted(**{name: answer})
    require(
        hasattr(answer, "__iter__"),
        f"`{name}` should be a list of names.",
        "keep the names of the chosen columns, not the fitted selector or model.",
    )
    names = sorted(str(each) for each in answer)
    require(
        set(names) <= set(NEWS_SHORTLIST),
        f"`{name}` should hold names of columns of `shortlist`.",
        "fit on `shortlist`, and turn column numbers, or a mask, into names.",
    )
    return names


@self_check
def check_best_features(best_features: Any, forward_features: Any, lasso_features: Any) -> None:
    attempted(
        best_features=best_features,
        forward_features=forward_features,
        lasso_features=lasso_features,
    )
    for name, answer, fingerprints, advice in [
        (
            "best_features",
            best_features,
            ["ae31c90995c8", "c660b592608e"],
            "keep the two largest statistics. `np.argsort` puts the smallest first.",
        ),
        (
            "forward_features",
            forward_features,
            ["1cb98e59b371", "f9a476813d75"],
            "set `n_features_to_select`, and pass `cv` and `scoring` to the selector.",
        ),
        (
            "lasso_features",
            lasso_features,
            ["234f1f5c5349", "8417359558a7"],
            "check `alpha`, and keep every weight that is not 0, whatever its sign.",
        ),
    ]:
        require(
            _news_is(name, "+".join(news_names(name, answer)), *fingerprints),
            f"`{name}` does not name the columns that its method keeps.",
            advice,
        )


def news_toy(names: list[str], n_rows: int, seed: int) -> tuple[Any, np.ndarray]:
    """A table of a code, a count and a column of tiny numbers, and labels that follow all three."""
    import pandas as pd

    random = np.random.RandomState(seed)
    code, size, tiny = np.arange(n_rows) % 4, random.exponential(2, n_rows), random.randn(n_rows)
    labels = 3 * (code % 2) + size + tiny + random.logistic(size=n_rows) > 3.5
    columns = [code, np.sinh(np.minimum(size, 8)), tiny / 10_000]
    return pd.DataFrame(dict(zip(names, columns, strict=True))), labels.astype(int)


def _news_toy_model(make_model: Any, table: Any, labels: np.ndarray) -> Any:
    model = returned(make_model, [table.columns[0]], [table.columns[1]])
    require(
        hasattr(model, "fit") and hasattr(model, "predict_proba"),
        "The result is not a model that gives probabilities.",
        "return the whole pipeline. `make_pipeline` takes the steps one by one, not in a list.",
    )
    try:
        return model.fit(table, labels)
    except (KeyError, TypeError, ValueError) as error:
        advice = (
            "put the `ColumnTransformer` first, and give it the arguments `codes` and `counts` as "
            "they are, not the notebook's lists."
            if re.search("column|unhashable", str(error))
            else "make each step an object, with brackets, and give the `ColumnTransformer` a list "
            "of `(name, step, columns)`. A function becomes a step through `FunctionTransformer`."
        )
        raise NotRight(
            f"The pipeline cannot be fitted on a table with the columns {list(table.columns)}: "
            f"{str(error).strip().splitlines()[0]}\nTry: {advice}"
        ) from None


def _news_sums(model: Any, table: Any, column: int, values: Any) -> np.ndarray:
    """The model's weighted sum for an ordinary row, as one column takes each of the values."""
    rows = table.iloc[[0] * len(values)].assign(**{table.columns[1]: 2.0, table.columns[2]: 0.0})
    probs = np.asarray(model.predict_proba(rows.assign(**{table.columns[column]: values})))
    return np.log(probs[:, 1] / probs[:, 0])


def _news_or_error(compute: Callable[[], np.ndarray], problem: str, advice: str) -> np.ndarray:
    try:
        return compute()
    except ValueError:
        raise NotRight(f"{problem}\nTry: {advice}") from None


def news_model_encodes(make_model: Any, table: Any, labels: np.ndarray) -> None:
    model = _news_toy_model(make_model, table, labels)
    require(
        np.array_equal(np.sign(np.diff(_news_sums(model, table, 0, range(4)))), [1, -1, 1]),
        "The model cannot follow labels that go up, down and up again along a code.",
        "one-hot encode the columns in `codes`.",
    )
    _news_or_error(
        lambda: _news_sums(model, table, 0, [9]),
        "A code that the model has never seen raises an error.",
        "look up `OneHotEncoder`'s argument `handle_unknown`.",
    )


def news_model_tames(make_model: Any, table: Any, labels: np.ndarray) -> None:
    model = _news_toy_model(make_model, table, labels)
    steps = np.diff(_news_sums(model, table, 1, np.sinh([0, 1, 2, 3])))
    require(
        steps[0] > 0.1 and close(steps, [steps[0]] * 3, rtol=1e-3),
        "The model's weighted sum is not a straight line in the `np.arcsinh` of a count.",
        "apply `np.arcsinh` to the columns in `counts`, before anything else changes them.",
    )


def news_model_fills(make_model: Any, table: Any, labels: np.ndarray) -> None:
    model = _news_toy_model(make_model, table, labels)
    gap, median, other = _news_or_error(
        lambda: _news_sums(model, table, 1, [np.nan, table.iloc[:, 1].median(), 0]),
        "A row with a gap raises an error.",
        "put an imputer into the pipeline.",
    )
    require(
        close(gap, median) and not close(gap, other),
        "A gap is not filled with the training rows' median.",
        "look up `SimpleImputer`'s argument `strategy`.",
    )


def news_model_keeps(make_model: Any, table: Any, labels: np.ndarray) -> None:
    low, high = _news_sums(_news_toy_model(make_model, table, labels), table, 2, [0, 1e-4])
    require(
        not close(low, high, 0, 1e-12),
        "A column that is in neither list has no effect on the model.",
        "look up `ColumnTransformer`'s argument `remainder`.",
    )
    require(
        high - low > 0.1,
        "A useful column is all but ignored, because its numbers are tiny.",
        "standardise every column just before the logistic regression.",
    )


@self_check
def check_make_model(make_model: Any) -> None:
    toy = news_toy(["colour", "visits", "rate"], n_rows=301, seed=0)
    for require_step in (news_model_encodes, news_model_tames, news_model_fills, news_model_keeps):
        require_step(make_model, *toy)


def _news_own_model(with_codes: bool, with_counts: bool) -> Any:
    """What the student's `make_model` makes: a mistake in it has been charged for already."""
    make_model = own("make_model")
    require(make_model, "This builds on `make_model`, which is empty.", "finish that first.")
    counts = [name for name in news_articles() if name.startswith("nb_")]
    return returned(make_model, _NEWS_CODES * with_codes, counts * with_counts)


def news_step(step_aucs: Any, step: str, fold: int) -> None:
    """Require that one fold's score for `step` is that of the student's own functions."""
    from sklearn.metrics import roc_auc_score

    require(
        step in step_aucs, f'`step_aucs` has no key "{step}".', "spell the keys as in the task."
    )
    _news_five_scores(f'step_aucs["{step}"]', step_aucs[step])
    table, labels, scores = news_articles(), news_baseline()[1], np.ravel(step_aucs[step])
    if step == "new features":
        add_features = own("add_features")
        require(
            add_features, "This builds on `add_features`, which is empty.", "finish that first."
        )
        table = returned(add_features, table)
    known, held = _news_round(fold)
    model = _news_own_model(step != "plain", step not in ("plain", "one-hot"))
    probs = np.asarray(model.fit(table.iloc[known], labels[known]).predict_proba(table.iloc[held]))
    require(
        close(scores[fold], roc_auc_score(labels[held], probs.T[-1]), atol=5e-5) and np.ptp(scores),
        f'The scores under "{step}" are not the AUCs of that model on the folds of `cv`.',
        "check its two lists and its table, pass `cv=cv`, and score by AUC. If you have changed "
        "`make_model` or `add_features`, run this cell again.",
    )


@self_check
def check_step_aucs(step_aucs: Any) -> None:
    attempted(step_aucs=step_aucs)
    for step in ("plain", "one-hot", "arcsinh", "new features"):
        news_step(step_aucs, step, 0)


def news_search_fitted(search: Any) -> None:
    attempted(search=search)
    require(
        isinstance(getattr(search, "best_params_", None), dict),
        "`search` is not a fitted search.",
        "make a `GridSearchCV`, call its `fit` method, and keep the search itself.",
    )


def news_search_grid(search: Any) -> None:
    settings = list(search.cv_results_["params"])
    tried = sorted({each[name] for each in settings for name in each if name.endswith("__C")})
    require(
        close(tried, [0.001, 0.01, 0.1, 1]),
        f"The search tries {np.array(tried).tolist()} for `C`.",
        "give it the four values in the task.",
    )
    table, labels = news_articles(), news_baseline()[1]
    winner = _news_own_model(True, True).set_params(**search.best_params_).fit(table, labels)
    require(
        list(getattr(search, "feature_names_in_", [])) == list(table.columns)
        and close(search.predict_proba(table[:50]), winner.predict_proba(table[:50]), atol=1e-3),
        "The winner is not the task's pipeline, fitted on all of `articles`.",
        "search over `make_model(code_columns, count_columns)`, and fit on `articles` as it was "
        "loaded.",
    )


def _news_as_searched(search: Any, table: Any) -> Any:
    """A search on the table with the new features is charged for once, by `news_search_grid`."""
    widened = "has_video" in list(getattr(search, "feature_names_in_", []))
    return returned(own("add_features"), table) if widened else table


def news_search_judges(search: Any) -> None:
    table, labels = news_articles(), news_baseline()[1]
    splitter = search.cv
    pairs = splitter.split(labels, labels) if hasattr(splitter, "split") else splitter
    require(
        hasattr(pairs, "__iter__")
        # A generator of pairs was used up by the search, and can tell nothing.
        and all(close(test, _news_round(0)[1]) for _, test in list(pairs)[:1]),
        "The search does not use the folds of `cv`.",
        "pass `cv=cv`: a bare `cv=5` makes other folds.",
    )
    table = _news_as_searched(search, table)
    require(
        _news_is_auc(search.score(table, labels), np.asarray(search.predict_proba(table)).T[-1]),
        "The search does not judge by AUC.",
        "pass it a `scoring` argument.",
    )


def news_search_predicts(search: Any, new_probs: Any) -> None:
    import pandas as pd

    attempted(new_probs=new_probs)
    rows = pd.DataFrame(
        np.loadtxt(data_path("test-val.csv"))[:, 1:], columns=news_articles().columns
    )
    loaded = own("new_articles")
    if np.shape(loaded) == rows[1:].shape and np.size(new_probs) == len(loaded):
        rows = rows[1:]  # A first line that was taken for a header has been charged for already.
    require(
        np.size(new_probs) == len(rows),
        f"`new_probs` should be one number an article, and has shape {np.shape(new_probs)}.",
        "predict `new_articles`, and keep one column.",
    )
    rows = _news_as_searched(search, rows)
    require(
        close(new_probs, np.asarray(search.predict_proba(rows)).T[-1]) and np.ptp(new_probs),
        "`new_probs` are not the search's probabilities of class 1 for `new_articles`.",
        "use its `predict_proba`, and check which column you keep.",
    )


@self_check
def check_search(search: Any, new_probs: Any) -> None:
    attempted(search=search, new_probs=new_probs)
    news_search_fitted(search)
    news_search_grid(search)
    news_search_judges(search)
    news_search_predicts(search, new_probs)


@self_check
def check_honest_scores(honest_scores: Any) -> None:
    _news_five_scores("honest_scores", honest_scores)
    require(
        np.mean(honest_scores) < 0.7,
        "The model still seems to predict pure noise, so the test labels still leak.",
        "cross-validate the whole pipeline on `noise_X`, not on columns chosen beforehand.",
    )
    require(
        _news_are_scores(honest_scores, "b5ab4510fb0a"),
        "These are not the accuracies of the pipeline that the task describes.",
        "keep 20 features, end with `GaussianNB()`, pass `cv=cv`, and score by accuracy.",
    )


@self_check
def check_nested_scores(nested_scores: Any) -> None:
    from sklearn.dummy import DummyClassifier
    from sklearn.model_selection import KFold

    # The only setting is which class to name. The best one differs between the outer folds.
    labels = np.concatenate([np.arange(8) < positives for positives in (7, 5, 2)]).astype(int)
    model, grid = DummyClassifier(strategy="constant", constant=0), {"constant": [0, 1]}
    scores = returned(nested_scores, model, grid, np.zeros((24, 1)), labels, KFold(2), KFold(3))
    require(
        np.size(scores) == 3,
        f"With 3 outer folds there should be 3 scores, not {np.size(scores)}.",
        "return one accuracy for each fold of `outer_cv`. The search uses `inner_cv`.",
    )
    require(
        not close(scores, np.array([7, 5, 2]) / 8),
        "The setting was chosen once, with all the rows in view.",
        "cross-validate the search itself, not its `best_estimator_`.",
    )
    require(
        close(scores, np.array([1, 5, 2]) / 8),
        "These are not the tuned model's accuracies on the outer test folds.",
        "search `grid` on each outer training set, then score the winner on the outer test fold.",
    )


@self_check
def check_group_folds(group_folds: Any) -> None:
    attempted(group_folds=group_folds)
    copies = news_partition(group_folds, 300, 5).reshape(100, 3)
    divided = np.flatnonzero(np.ptp(copies, axis=1))
    require(
        not divided.size,
        f"{divided.size} of the 100 stories have copies in both the training and the test rows.",
        "use a splitter that knows about groups, and pass it `groups=story`.",
    )


@self_check
def check_time_folds(time_folds: Any) -> None:
    attempted(time_folds=time_folds)
    pairs = news_pairs(time_folds)
    require(len(pairs) == 5, f"There are {len(pairs)} pairs.", "make five.")
    for number, (train, test) in enumerate(pairs):
        require(
            0 <= train.min() <= train.max() < test.min(),
            f"Round {number} trains on day {train.max()} and is tested on day {test.min()}.",
            "train only on days that come before all the test days.",
        )
    tested = np.concatenate([test for _, test in pairs])
    require(
        len(set(tested)) == len(tested) and tested.max() < 120,
        "Some days are tested twice, or lie beyond the 120 days.",
        "split `days`, and move the test fold forward from round to round.",
    )


@self_check
def check_compare_models(compare_models: Any) -> None:
    result = returned(compare_models, np.array([0.7, 0.6, 0.9]), np.array([0.6, 0.4, 0.6]))
    require(np.shape(result) == (2,), "There should be two numbers.", "return `gain, error`.")
    gain, error = result
    require(
        close(gain, 0.2),
        f"The first model wins three folds by 0.1, 0.2 and 0.3, and your gain is {gain:.3g}.",
        "average `scores_a` minus `scores_b`.",
    )
    require(
        not close(error, 0.057735, atol=1e-5),
        "That is the plain standard error, which takes the folds to be independent.",
        "add the second term in the brackets.",
    )
    require(
        close(error, 0.091287, atol=1e-5),
        f"For differences of 0.1, 0.2 and 0.3, the corrected error is not {error:.4g}.",
        "take the variance of the differences with `ddof=1`, and K from the number of scores.",
    )

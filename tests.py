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


# %% Lab: 1-mse-validation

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


# %% Lab: 2-kfold-lecture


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


# %% Lab: 3-classification-metrics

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


# %% Lab: 4-kfold-lab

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


# %% Lab: 5-challenge

CHALLENGE_SECONDS = 15  # To fit and predict. Grading allows twice as long, for a slower machine.
CHALLENGE_ROWS = 42_000
CHALLENGE_TOLERANCE, CHALLENGE_NEAR = 0.05, 0.06  # For all of the estimate's points, and for some.

_challenge_memory: dict[tuple[str, str], tuple[Any, Any]] = {}


def challenge_data() -> tuple[Any, Any]:
    """Fresh copies of the training articles, a DataFrame, and their shares, a Series."""
    import pandas as pd

    lines = data_path("features.txt").read_text(encoding="utf-8").splitlines()
    names = ["id", *(line.split()[0] for line in lines)]
    articles = pd.read_csv(data_path("train.csv"), sep=" ", names=names).drop(columns="id")
    return articles, pd.read_csv(data_path("train-targets.csv"))["Prediction"].rename("shares")


@self_check
def check_team_name(team_name: Any) -> None:
    attempted(team_name=team_name)
    require(
        isinstance(team_name, str) and 0 < len(team_name.strip()) <= 40,
        "`team_name` is not a text of 1 to 40 characters.",
        'something like `team_name = "The Outliers"`. It will be on the leaderboard.',
    )


@self_check
def check_challenge_model(build_model: Any) -> None:
    """Check the predictions' form and the time that they take, but not how good they are."""
    import os

    if "NBGRADER_EXECUTION" not in os.environ:  # A function that it calls may have been edited.
        _challenge_memory.clear()
    _challenge_rehearsed(build_model)


@self_check
def check_challenge_estimate(estimated_error: Any) -> None:
    """Check that it could be an RMSLE, but not how near the truth it is."""
    challenge_estimate(estimated_error)


def challenge_estimate(estimated_error: Any) -> float:
    attempted(estimated_error=estimated_error)
    require(
        np.size(estimated_error) == 1,
        "`estimated_error` is not a single number.",
        "if you have a score for each fold, take their mean.",
    )
    estimate = number("estimated_error", estimated_error)
    require(
        np.isfinite(estimate),
        f"`estimated_error` is {estimate}.",
        'pass `error_score="raise"` to `cross_val_score`, to see why a fold failed.',
    )
    require(
        estimate >= 0,
        "`estimated_error` is negative, and an error cannot be.",
        "scikit-learn's `neg_...` scores are errors with the sign turned. Turn it back.",
    )
    require(
        estimate < 10,
        "`estimated_error` is far too large for an RMSLE.",
        "take differences of log(1 + shares), not of shares.",
    )
    return estimate


def challenge_say_if_no_private_rows() -> None:
    if _challenge_private_rows() is None:
        print(
            "There are no private rows here, so the model and the estimate are marked by "
            "cross-validation on the training rows. Staff: see docs/challenge.md."
        )


def challenge_errors(build_model: Any, otherwise: Callable[[Any], float]) -> dict[str, float]:
    """For grading: the RMSLE of your "model" and of each baseline, on the final rows.

    Where there are none, the grader's own function `otherwise` scores each model.
    """
    _challenge_rehearsed(build_model)
    rows = _challenge_private_rows()
    if rows is None:
        return _challenge_once(_challenge_scored, build_model, otherwise)
    losses = _challenge_losses(build_model, rows)
    return {name: float(np.sqrt(loss[~rows["public"]].mean())) for name, loss in losses.items()}


def challenge_findings(build_model: Any) -> dict[str, Any]:
    """For grading: what the leaderboard needs to know of the model."""
    rows = _challenge_private_rows()
    if rows is None:
        return {}
    parts = {"public": rows["public"], "final": ~rows["public"]}
    blocks = {
        name: {
            part: loss[chosen].reshape(100, -1).mean(axis=1).round(6).tolist()
            for part, chosen in parts.items()
        }
        for name, loss in _challenge_losses(build_model, rows).items()
    }
    return {
        "losses": blocks.pop("model"),
        "contest": {
            "id": hashlib.sha256(rows["shares"].tobytes()).hexdigest()[:12],
            "metric": "RMSLE",
            "root": True,
            "rows": {part: int(chosen.sum()) for part, chosen in parts.items()},
            "baselines": blocks,
            "tolerance": CHALLENGE_TOLERANCE,
            "team_size": 2,
        },
    }


def challenge_is_training_error(build_model: Any, estimate: float) -> bool:
    """For grading: whether it is the RMSLE on the very rows that the model was fitted on."""
    losses = _challenge_loss(_challenge_rehearsed(build_model)["training"], challenge_data()[1])
    return close(estimate, np.sqrt(losses.mean()))


@functools.cache
def _challenge_private_rows() -> dict[str, np.ndarray] | None:
    """Only the judge has this file."""
    if not data_path("private.npz").exists():
        return None
    with np.load(data_path("private.npz")) as arrays:
        return dict(arrays)


def _challenge_loss(predictions: Any, shares: Any) -> np.ndarray:
    return (np.log1p(predictions) - np.log1p(np.asarray(shares))) ** 2


def _challenge_losses(build_model: Any, rows: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    predictions = {name: rows[name] for name in ("constant", "linear", "reference")}
    predictions["model"] = _challenge_rehearsed(build_model)["new"]
    return {name: _challenge_loss(each, rows["shares"]) for name, each in predictions.items()}


def _challenge_once(work: Callable[..., Any], build_model: Any, *arguments: Any) -> Any:
    """All of the test cells judge one fit, and none waits again for a model that failed."""
    # The judge gets a new reference to the function in each cell, but the repr stays the same.
    # Keeping the function stops a later one from getting its address, and so its repr.
    key = work.__name__, repr(build_model)
    if key not in _challenge_memory:
        outcome = NotRight("Your model was stopped before it finished.\nTry: a faster model.")
        try:
            with quietly():
                outcome = work(build_model, *arguments)
        except Exception as error:
            outcome = error
        finally:
            _challenge_memory[key] = build_model, outcome
    _, outcome = _challenge_memory[key]
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _challenge_rehearsed(build_model: Any) -> dict[str, np.ndarray]:
    return _challenge_once(_challenge_rehearsal, build_model)


def _challenge_rehearsal(build_model: Any) -> dict[str, np.ndarray]:
    """Predictions for the training rows, and for the private rows or as many stand-ins."""
    import pandas as pd

    articles, shares = challenge_data()
    if rows := _challenge_private_rows():
        new = pd.DataFrame({name: rows[name] for name in articles})
    else:
        new = articles.iloc[np.arange(CHALLENGE_ROWS) % len(articles)].reset_index(drop=True)
        # New articles also have counts that no training article has.
        for row, name in enumerate(["nb_words_title", "nb_images", "nb_videos", "ave_word_length"]):
            new.loc[row, name] = articles[name].max() + 1
    with _challenge_clock(build_model):
        model = _challenge_fit(build_model, articles.copy(), shares)
        predictions = _challenge_predict(model, new)
    return {"new": predictions, "training": _challenge_predict(model, articles)}


def _challenge_scored(build_model: Any, score: Callable[[Any], float]) -> dict[str, float]:
    from sklearn.base import BaseEstimator
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.dummy import DummyRegressor
    from sklearn.linear_model import LinearRegression

    class Entry(BaseEstimator):
        """Any model that `build_model` returns, in a form that scikit-learn can clone."""

        def fit(self, articles: Any, shares: Any) -> "Entry":
            known = (each.reset_index(drop=True) for each in (articles, shares))
            self.model_ = _challenge_fit(build_model, *known)
            return self

        def predict(self, articles: Any) -> np.ndarray:
            return _challenge_predict(self.model_, articles.reset_index(drop=True))

    errors = {"model": float(score(Entry()))}
    for name, regressor in [("constant", DummyRegressor()), ("linear", LinearRegression())]:
        model = TransformedTargetRegressor(regressor, func=np.log1p, inverse_func=np.expm1)
        errors[name] = float(score(model))
    require(
        errors["model"] > errors["constant"] / 4,
        "Your model does better than is possible, so it has seen the labels of held-out rows.",
        "let it learn only from the arguments of `fit`, never from the notebook's `X` and `y`.",
    )
    return errors


def _challenge_fit(build_model: Any, articles: Any, shares: Any) -> Any:
    require(
        not hasattr(build_model, "fit") or callable(build_model),
        "`build_model` is a model, and not a function.",
        "keep `def build_model():`, and return the model from it.",
    )
    with _challenge_calling("build_model()"):
        model = returned(build_model)
    require(
        hasattr(model, "fit") and hasattr(model, "predict") and not hasattr(model, "mro"),
        "`build_model()` does not return a model, with `fit` and `predict` methods.",
        "return the estimator itself, such as `Ridge()`: not its class, score or predictions.",
    )
    with _challenge_calling("build_model().fit(X, y)"):
        model.fit(articles, shares)
    return model


def _challenge_predict(model: Any, articles: Any) -> np.ndarray:
    with _challenge_calling("build_model().fit(X, y).predict(new_articles)"):
        result = model.predict(articles)
    try:
        predictions = np.squeeze(np.asarray(result, dtype=float))
    except (TypeError, ValueError):
        predictions = np.empty(())
    require(
        predictions.shape == (len(articles),),
        f"`predict` gave {f'shape {predictions.shape}' if predictions.ndim else 'no array'} "
        f"for {len(articles):,} articles.",
        "return one number for each row that `predict` is given, in the same order.",
    )
    require(
        np.isfinite(predictions).all(),
        "Some predictions are NaN or infinite.",
        "look for a division by zero, or the log of 0 or less: some columns hold 0 and -1.",
    )
    require(
        predictions.min() >= 0,
        "Some predictions are negative, and the RMSLE has no value for those.",
        "learn log(1 + shares), as `constant_model` does, or clip the predictions at 0.",
    )
    require(
        not 5 < np.median(predictions) < 10,
        "The predictions look like logarithms: a typical article has about 1,000 shares.",
        "turn them back into shares with `np.expm1`.",
    )
    return predictions


@contextlib.contextmanager
def _challenge_calling(call: str) -> Iterator[None]:
    try:
        yield
    except (_Brief, NotImplementedError, NameError):  # The shared hints explain these.
        raise
    except Exception as error:
        raise NotRight(
            f"`{call}` raised {type(error).__name__}: {str(error)[:300]}\n"
            "Try: run it in a new cell, to see where. The model gets lab 4's 43 raw columns, so "
            "all preparation belongs inside it, and must allow for values that `X` lacks."
        ) from error


class _ChallengeTimeIsUp(BaseException):
    """Not an Exception, so that the model's own `except` does not swallow it."""


@contextlib.contextmanager
def _challenge_clock(build_model: Any) -> Iterator[None]:
    """Limit processor time, so that it does not matter how busy the machine is."""
    import builtins
    import os
    import time

    limit = CHALLENGE_SECONDS * (2 if os.environ.get("NBGRADER_EXECUTION") == "autograde" else 1)
    # The judge holds only a reference to the function, and has a clock for the student's process.
    here = type(build_model) is type(_challenge_fit)
    clock = getattr(builtins, "holdout_clock", time.process_time)
    start, in_time = clock(), False
    with (
        contextlib.suppress(_ChallengeTimeIsUp),
        _challenge_one_core(limit) if here else contextlib.nullcontext(),
    ):
        yield
        in_time = clock() - start < limit
    require(
        in_time,
        f"Your model is too slow: to fit and to predict {CHALLENGE_ROWS:,} rows took more than "
        f"{limit} seconds of processor time.",
        "use a smaller model, predict all rows in one call, and tune outside `build_model`.",
    )


@contextlib.contextmanager
def _challenge_one_core(seconds: float) -> Iterator[None]:
    """Use one core, as the grader does, and stop after `seconds` of work where the system can."""
    import signal

    from joblib import parallel_config
    from threadpoolctl import threadpool_limits

    def stop(*_: Any) -> None:
        raise _ChallengeTimeIsUp

    with contextlib.ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        stack.enter_context(parallel_config("sequential"))
        # Windows has no such timer, and only a main thread gets signals.
        with contextlib.suppress(AttributeError, ValueError):
            stack.callback(signal.signal, signal.SIGPROF, signal.signal(signal.SIGPROF, stop))
            stack.callback(signal.setitimer, signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_PROF, seconds)
        yield


# %% Lab: 6-calibration-and-intervals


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

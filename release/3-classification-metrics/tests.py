# `holdout release` writes this file. Staff: edit the notebook. Checksum: aa8024ac41ba8612ada7efa2
"""Self-checks for this lab. In its notebook: `import tests as t`.

A check says "not attempted", "right", or what is probably wrong. It holds no answers.
"""

import sys

t = sys.modules[__name__]


# %% What a check says, and how that looks in a notebook.

import dataclasses
import html
import re
import textwrap
from typing import Any

_COLOURS = {"✓": "46, 160, 67", "○": "128, 128, 128"}  # Translucent, for light and dark themes.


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


def require(holds: Any, problem: str, advice: str) -> None:
    """Stop with what is wrong and what to try, unless `holds` is true."""
    if not holds:
        raise NotRight(f"{problem}\nTry: {advice}")


def _box(message: str) -> str:
    colour = _COLOURS[message[0]]
    style = (
        f"border-left: 4px solid rgb({colour}); background: rgba({colour}, 0.12); "
        "padding: 0.4em 0.8em; white-space: pre-wrap"
    )
    text = re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(message))
    return f'<div style="{style}">{text}</div>'


@dataclasses.dataclass
class _NoPoints:
    """As a cell's value, it shows a message that is no error, and nbgrader reads it as 0."""

    message: str

    def __repr__(self) -> str:
        return "0"

    def _repr_html_(self) -> str:
        return _box(self.message)


# %% The notebook that is running: its cells, and the student's names.

import contextlib
import dis
import inspect
import io
import linecache
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from types import FrameType
from typing import Any


def _is_grading() -> bool:
    """Also under `nbgrader validate`."""
    return "NBGRADER_EXECUTION" in os.environ


def _is_cell(frame: FrameType) -> bool:
    """Whether it is a cell's own code. Colab's IPython names that `<cell line: 1>`."""
    return frame.f_code.co_name.startswith(("<module>", "<cell line"))


def _source(frame: FrameType) -> str:
    return "".join(linecache.getlines(frame.f_code.co_filename))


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


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Hide the prints, warnings and plots of the code under test, so that they cost nothing."""
    pyplot: Any = sys.modules.get("matplotlib.pyplot")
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


# %% Which variant of a lab's data a student's id picks. Grading and releasing use this too.

import hashlib
import itertools

ID_USED = "application/vnd.holdout.student-id"  # An output by which a test tells the grader.


def plain_id(student_id: object) -> str:
    """Case and spaces do not matter."""
    return "".join(str(student_id).split()).casefold()


def variant_of(student_id: object, variants: int) -> int:
    hashed = hashlib.sha256(plain_id(student_id).encode(errors="replace"))
    return int.from_bytes(hashed.digest(), "big") % variants


def an_id_for(variant: int, variants: int) -> str:
    """For the staff, who try every variant."""
    ids = (f"staff-{number}" for number in itertools.count())
    return next(each for each in ids if variant_of(each, variants) == variant)


# %% Where a lab's files are, for a student, for the grader and for the lab's author.

import glob
import os
from pathlib import Path
from typing import Any

from IPython.display import display


_LAB_FOLDER = Path(__file__).resolve().parent
_RELEASE: dict[str, Any] = {}  # The end of a lab's tests.py fills it in.


def data_path(name: str) -> Path:
    """Where one of this lab's data files is, whatever the current folder."""
    return _LAB_FOLDER / "data" / name


def private_path(name: str) -> Path:
    """For hidden tests: where a file of `staff/private/LAB/` is. Students do not have those."""
    # Holdout gives its judge a copy. nbgrader alone grades in a folder inside the course.
    staffs = (parent / "staff" / "private" / _RELEASE["lab"] for parent in _LAB_FOLDER.parents)
    own = _LAB_FOLDER / "private"
    return next((each / name for each in [own, *staffs] if os.path.exists(each / name)), own / name)


def _is_authors_copy() -> bool:
    return not _is_grading() and _LAB_FOLDER.match(glob.escape(_RELEASE["source"]))


def variant() -> int:
    """The number of the variant that the notebook's `student_id` picks."""
    student_id = own("student_id")
    if student_id is None or not str(student_id).strip():
        raise NotAttempted(
            "`student_id` is not set, and it picks your data.\n"
            "Try: set it to your own id, in quotes, and run its cell."
        )
    if not _RELEASE["variants"]:
        raise LookupError("this lab has no variants. Staff: run `holdout reseed`")
    typed = str(student_id)[:200]  # Once, so that the id which is reported is the one which picks.
    if _is_grading():
        display({ID_USED: typed}, raw=True)
    return variant_of(typed, _RELEASE["variants"])


def variant_path(name: str, private: bool = False) -> Path:
    """Where a file of the student's own variant is. Only hidden tests find a `private` one."""
    return (private_path if private else data_path)(f"variants/{variant()}/{name}")


# %% Hints for mistakes in Python itself.

import ast
import contextlib
import difflib
import functools
import inspect
import re
import traceback
import warnings
from collections.abc import Mapping
from typing import Any

from IPython import get_ipython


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
_tried: set[str] = set()  # Names that may be `...` although the student has written an answer.
_stopped: dict[str, str] = {}  # By each name that a cell sets, the error that ended that cell.
_slips: dict[str, str] = {}  # By name, a hint on the brackets in the code that sets it.


def _hint(error: BaseException, place: traceback.FrameSummary | None) -> str | None:
    if missing := isinstance(error, NameError) and re.search(r"name '(\w+)' is not", str(error)):
        if place and re.search(r"= *[a-e] *(#|$)", place.line or ""):
            return f'if you mean the option, put it in quotes: "{missing[1]}".'
        if missing[1] in _stopped:
            return f"mend the cell that sets `{missing[1]}`. It stopped with {_stopped[missing[1]]}"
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
        if re.search(r"ipykernel_\d|ipython-input-", frame.filename) and frame.filename != test_file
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


@functools.lru_cache(1)
def _statements(cell: str) -> list[ast.stmt]:
    with contextlib.suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python has warned of them already.
        return ast.parse(cell).body
    return []


def _set_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _names_set(cell: str) -> set[str]:
    return {name for statement in _statements(cell) for name in _set_by(statement)}


def _names_worked_out(cell: str) -> tuple[set[str], list[str]]:
    """The names that a cell works out, and those of them that it sets to `...` further down."""
    worked_out: set[str] = set()
    lost: dict[str, None] = {}
    for statement in _statements(cell):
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


def _slips_in_brackets(cell: str) -> dict[str, str]:
    """Such as `tp / tp + fp` and `2 * p * r / p + r`, which divide a term by itself."""
    found: dict[str, str] = {}
    for statement in _statements(cell):
        for node in ast.walk(statement):
            match node:
                case ast.BinOp(ast.BinOp(above, ast.Div(), below), ast.Add(), added):
                    plain = isinstance(below, ast.Constant) or isinstance(added, ast.Constant)
                    if not plain and ast.dump(below) in _terms(above):
                        hint = f"check the brackets in `{ast.unparse(node)}`: `/` acts before `+`."
                        found |= dict.fromkeys(_set_by(statement), hint)
    return found


def _terms(node: ast.expr) -> list[str]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult):
        return [*_terms(node.left), *_terms(node.right)]
    return [ast.dump(node)]


def _advise(result: Any) -> None:
    """After each of the notebook's cells, add a hint below a well-known mistake."""
    error, cell = result.error_in_exec, result.info.raw_cell if result.info else ""
    worked_out, overwritten = _names_worked_out(cell)
    for name in _names_set(cell):
        _stopped.pop(name, None)
        _slips.pop(name, None)
    if error and not isinstance(error, _Brief):
        _tried.update(worked_out)
        if hint := _hint(error, _students_line(error)):
            print(_wrapped(f"Try: {hint}"))
        problem = f"{type(error).__name__}: {error}".partition("\n")[0][:300]
        _stopped.update(dict.fromkeys(_names_set(cell), problem))
    elif overwritten:
        for name in overwritten:
            _tried.add(name)
            print(f"Try: delete the line `{name} = ...`. It overwrites your answer above it.")
    elif slips := _slips_in_brackets(cell):
        _slips.update(slips)
        print(_wrapped(f"Try: {next(iter(slips.values()))}"))


def _imported_over(values: Mapping[str, Any]) -> list[str]:
    return [
        f"`{name}` is now scikit-learn's function, since an import replaced yours. Import theirs "
        "under another name, with `as`, and run your own cell again."
        for name, value in values.items()
        if inspect.isfunction(value) and value.__module__.startswith("sklearn.")
    ]


# %% Given cells that use the student's answers, or only show something.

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


# %% What checks are made of: calls, numbers and choices.

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np


_ROUNDED = "The value has been rounded.\nTry: keep all of its digits, and round only to print."
_near_misses: list[str] = []  # What the comparisons of the running check have noticed.


def attempted(**answers: Any) -> None:
    """Stop if a named value, or a value in it, is still `...`, is None or is an uncalled method."""
    held = {name: _members(value) for name, value in answers.items()}
    blank = [name for name, members in held.items() if any(each is ... for each in members)]
    if blank:
        untouched = all(each is ... for members in held.values() for each in members)
        kind = NotAttempted if untouched and _tried.isdisjoint(blank) else NotFinished
        if blank[0] in _stopped and blank[0] in _tried:
            raise NotFinished(
                f"`{blank[0]}` is still `...`, since its cell stopped with {_stopped[blank[0]]}\n"
                "Try: mend that error, and run the cell again."
            )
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


def close(actual: Any, expected: Any, rtol: float = 1e-6, atol: float = 1e-9) -> bool:
    """Whether two numbers, lists, arrays or Series hold the same values in the same order."""
    try:
        actual = np.squeeze(np.asarray(actual, dtype=float))
    except (TypeError, ValueError):
        return False
    expected = np.squeeze(np.asarray(expected, dtype=float))
    if actual.shape != expected.shape:
        return False
    if np.allclose(actual, expected, rtol, atol):
        _near_misses.clear()  # If this names a mistake, then that is the cause.
        return True
    if _is_rounding_of(actual, expected):
        _near_misses.append(_ROUNDED)
    return False


def _is_rounding_of(actual: np.ndarray, expected: np.ndarray) -> bool:
    """To two digits or more, since a single one may agree by chance."""
    with np.errstate(all="ignore"):
        return (
            bool(actual.size)
            and np.array_equal(actual, actual.round(6))
            and any(
                np.array_equal(actual, expected.round(decimals))
                for decimals in range(7)
                if np.abs(expected).max() * 10**decimals >= 10
            )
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


# %% The named parts of a hidden test, and the points that they earn.

import builtins
import dataclasses
import functools
import re
import sys
import traceback
from collections.abc import Callable, Iterable
from types import FrameType, FunctionType
from typing import Any

from IPython.display import display


_HAS_PARTS = re.compile(r"^\w+\.(points|like_solution)\(", re.MULTILINE)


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


# By the cell's text, so that one that broke off harms no other.
_markings: dict[str, _Marking] = {}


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
    return _points(sys._getframe(1))


def _points(cell: FrameType) -> float:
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
    explanation = next(filter(None, explanations), None)
    for failure in failures.values() if explanation else ():
        # The self-check knows the likely cause, which a part's general advice might contradict.
        failure["message"] = failure["message"].partition("\nTry: ")[0]
    report = {
        "parts": [
            {"title": part.title, "points": part.points, "failure": failures.get(part)}
            for part in marking.parts.values()
        ],
        "self_check": explanation,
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
    _near_misses.clear()
    try:
        with quietly():
            test()
    except (Exception, SystemExit) as error:
        raiser = traceback.extract_tb(error.__traceback__)[-1].filename
        meant = isinstance(error, AssertionError | _Brief) and raiser in (file, __file__)
        cause = error.__cause__ if meant else error
        said = str(error) or "A check failed." if meant else _explain(error, file)
        failure: dict[str, Any] = {"message": _near_misses[0] if meant and _near_misses else said}
        if cause and (place := _students_line(cause, file)):
            problem = f"{type(cause).__name__}: {cause}"
            failure |= {"error": problem, "line_number": place.lineno, "line": place.line}
        return {key: v[:2000] if isinstance(v, str) else v for key, v in failure.items()}
    return None


def _text(report: dict[str, Any]) -> str:
    lines = []
    for part in report["parts"]:
        mark, earned = ("✗", 0) if part["failure"] else ("✓", part["points"])
        if part["failure"] and not part["failure"].get("tried", True):
            mark = "○"
        score = f"{earned:g} of {part['points']:g}: " if part["points"] else ""
        lines.append(f"{mark} {score}{part['title']}")
        if part["failure"]:
            lines += [f"    {line}" for line in part["failure"]["message"].splitlines()]
    if report["self_check"]:
        lines.append(f"The self-check says: {report['self_check']['message']}")
    return "\n".join(lines)


# %% Self-checks, which a student runs below each answer.

import ast
import contextlib
import dis
import functools
import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any

from IPython import get_ipython
from IPython.display import display


_passed: dict[str, Any] = {}  # Each answer, as it was when its check passed.


_SLOW_SECONDS = 30


_ENDLESS = "look for a loop that never ends, such as a `while` whose condition never changes."
_LIBRARIES = ("numpy", "pandas", "sklearn", "scipy", "statsmodels", "matplotlib", "seaborn")
_RIGHT = "✓ Right. Grading also tries other inputs."
_WELL_FORMED = "○ Answered. Only its form is checked here: grading tells whether it is right."


def self_check(check: Any = None, *, form_only: bool = False) -> Any:
    """Make `check` a self-check: quiet, with one short answer whatever happens.

    A parameter that the call leaves out gets the notebook's value of that name. In a cell with
    hidden parts, the check decides nothing: it runs only to explain lost points.
    """
    if check is None:
        return functools.partial(self_check, form_only=form_only)
    if check.__module__ == "__main__":
        return shared(check)

    @functools.wraps(check)
    def run(*args: Any, **kwargs: Any) -> Any:
        return _run(sys._getframe(1), lambda: _check(check, args, kwargs), form_only)

    return run


def shared(value: Any) -> Any:
    """Mark a function or a constant of a test cell that self-checks use. Students can read it."""
    if callable(value) and getattr(value, "__module__", None) == "__main__":
        return globals().get(value.__name__, value)  # The copy that the release has put here.
    return value


def _run(caller: FrameType, check: Callable[[], dict[str, Any]], form_only: bool) -> Any:
    if not _is_cell(caller):  # A part or another check builds on this one.
        check()
        return None
    if _HAS_PARTS.search(_source(caller)):
        _marking(caller).self_checks.append(check)
        return None
    try:
        with _watching_for_endless_loops():
            _passed.update(check())
    except NotAttempted as error:
        if _is_grading() or not _is_last_line(caller):
            raise
        return _NoPoints(f"{error.heading} {error}")
    message = _WELL_FORMED if form_only else _RIGHT
    if _is_grading():
        print(message)
    else:
        noted = f"{message}\nChecked with {_versions()}."
        display({"text/plain": noted, "text/html": _box(message)}, raw=True)
    return None


def _is_last_line(cell: FrameType) -> bool:
    match _statements(_source(cell)):
        case [*_, ast.Expr(ast.Call()) as last]:
            return last.lineno <= cell.f_lineno and not _source(cell).rstrip().endswith(";")
    return False


def _versions() -> str:
    """A saved notebook thus tells the grader what the student worked with."""
    loaded = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    versions = {"python": sys.version.split()[0], **loaded}
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def _check(check: Callable[..., None], args: tuple, kwargs: dict[str, Any]) -> dict[str, Any]:
    """Run a check, and return the answers that it passed."""
    signature = inspect.signature(check)
    call = signature.bind_partial(*args, **kwargs)
    answers = call.arguments
    _near_misses.clear()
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
        if slipped := next(filter(_slips.get, answers), None):
            message = f"`{slipped}` is wrong.\nTry: {_slips[slipped]}"
        elif _near_misses and isinstance(error, NotRight):
            message = _near_misses[0]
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


# %% Checks of arrays, frames, fitted models and plots, which name what differs.

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


_LEARNED = (
    *("coef_", "dual_coef_", "intercept_", "theta_", "var_", "feature_log_prob_", "mean_"),
    *("scale_", "cluster_centers_", "explained_variance_", "best_score_"),
)
_FREE_SETTINGS = ("n_jobs", "verbose", "copy", "copy_X")  # They do not change what is learned.


def require_array(name: str, value: Any, shape: Sequence[int]) -> np.ndarray:
    """The answer as an array of floats. A list, a Series or a single column will do as well."""
    attempted(**{name: value})
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        raise NotRight(
            f"`{name}` is not an array of numbers.\n"
            "Try: print it. Look for text, and for rows of different lengths."
        ) from None
    found, wanted = array.squeeze().shape, tuple(size for size in shape if size != 1)
    if len(wanted) == 1 and len(found) <= 1:
        problem = f"`{name}` should hold {wanted[0]} numbers, and it holds {array.size}."
    else:
        problem = f"`{name}` has shape {array.shape} and not {tuple(shape)}."
    swapped = found == wanted[::-1]
    advice = "swap its rows and columns, with `.T`." if swapped else "compare it with the task."
    require(found == wanted, problem, advice)
    return array.reshape(shape)


def require_frame(name: str, value: Any, columns: Sequence[str], rows: int | None = None) -> Any:
    """The answer's columns in the order of `columns`, if it is a DataFrame with just those."""
    import pandas as pd

    attempted(**{name: value})
    require(
        isinstance(value, pd.DataFrame),
        f"`{name}` is a {type(value).__name__} and not a DataFrame.",
        "store the whole table. `.to_frame()` makes one of a Series.",
    )
    found, wanted = list(map(str, value.columns)), list(map(str, columns))
    if missing := [column for column in wanted if column not in found]:
        in_index = missing[0] in value.index.names
        advice = "it is in the index: use `.reset_index()`." if in_index else "check the spelling."
        raise NotRight(f"`{name}` lacks the columns {missing}.\nTry: {advice}")
    extra = [column for column in found if column not in wanted or found.count(column) > 1]
    require(not extra, f"`{name}` should not have the columns {extra}.", "leave them out.")
    require(
        rows in (None, len(value)),
        f"`{name}` has {len(value)} rows and not {rows}.",
        "see which rows the task asks for.",
    )
    return value.iloc[:, [found.index(column) for column in wanted]]


def require_fitted(name: str, model: Any, kind: str | None = None) -> None:
    """Stop unless it is a fitted scikit-learn model and, if given, of the class called `kind`."""
    attempted(**{name: model})
    require(
        not hasattr(model, "mro"),
        f"`{name}` is a class and not a model.",
        "make a model by calling the class, with brackets.",
    )
    require(
        hasattr(model, "fit") and kind in (None, type(model).__name__),
        f"`{name}` is a {type(model).__name__} and not a {kind or 'model'}.",
        "store the model itself, not its predictions or its score.",
    )
    last = _last_step(model)
    learned = (each for each in dir(last) if each.endswith("_") and not each.startswith("_"))
    require(
        any(hasattr(last, each) for each in learned),
        f"`{name}` has not been fitted.",
        "call its `fit` method.",
    )


def _last_step(model: Any) -> Any:
    return _last_step(model.steps[-1][1]) if hasattr(model, "steps") else model


def _settings(model: Any) -> dict[str, str]:
    """Those that are plain values, also of a pipeline's steps."""
    return {
        name: repr(float(value) if isinstance(value, int | float | np.number) else value)
        for key, value in sorted(model.get_params().items())
        if (name := key.rpartition("__")[2]) not in _FREE_SETTINGS
        if value is None or isinstance(value, int | float | np.number | str)
    }


def _learned(model: Any) -> list[float]:
    last = _last_step(model)
    found = [getattr(last, name, None) for name in _LEARNED]
    if hasattr(last, "tree_"):
        found += [last.tree_.feature, last.tree_.threshold, last.tree_.value]
    elif np.size(importances := getattr(last, "feature_importances_", ())) > 1:
        found.append(importances)
    return [float(each) for values in found if values is not None for each in np.ravel(values)]


def axes_of(name: str, plot: Any) -> Any:
    """The Axes of a plot, given as Axes, a Figure, a seaborn grid or what `plt.plot` returns."""
    for part in plot if isinstance(plot, list | tuple) else [plot]:
        if hasattr(part, "get_xlabel"):
            return part
        if hasattr(getattr(part, "axes", None), "get_xlabel"):
            return part.axes
        if hasattr(part, "ax_"):  # One of scikit-learn's displays.
            return part.ax_
        if hasattr(part, "figure") and len(part.figure.axes):
            return part.figure.axes[0]
    if not isinstance(plot, list):
        attempted(**{name: plot})
    raise NotRight(
        f"`{name}` is not a plot.\nTry: store the Axes, as in `fig, ax = plt.subplots()`."
    )


def plotted_points(axes: Any) -> np.ndarray:
    """The distinct (x, y) of a plot's dots and lines, sorted. `axhline` and its like give none."""
    dots = (each for each in axes.collections if type(each).__name__ == "PathCollection")
    lines = (each for each in axes.lines if each.get_transform() == axes.transData)
    found = [each.get_offsets().tolist() for each in dots] + [each.get_xydata() for each in lines]
    points = np.vstack([np.empty((0, 2)), *(np.reshape(each, (-1, 2)) for each in found)])
    return np.unique(points[np.isfinite(points).all(axis=1)].astype(np.float32), axis=0)


def _bars(axes: Any) -> list[float]:
    sizes = (size for each in axes.containers for size in getattr(each, "datavalues", ()))
    return sorted(map(float, sizes))


def _form_of(value: Any) -> dict[str, Any]:
    """What a student may know of the solution's value: its kind and size."""
    kind = type(value).__name__
    if isinstance(value, str):
        return {"kind": "text"}
    if kind == "DataFrame":
        named = value.index.dtype.kind not in "iu"
        columns = list(map(str, value.columns))
        return {"kind": "frame", "columns": columns, "rows": len(value), "named": named}
    if isinstance(value, dict):
        return {"kind": "dict", "items": {str(key): _form_of(each) for key, each in value.items()}}
    if isinstance(value, set | frozenset):
        return {"kind": "set"}
    if hasattr(value, "get_params"):
        if not _learned(value):
            raise TypeError(f"this {kind} shows nothing that it has learned. Give `inputs` for it")
        return {"kind": "model", "class": kind}
    if hasattr(value, "get_xlabel") or hasattr(value, "savefig"):
        axes = axes_of("", value)
        labels = [side for side in "xy" if getattr(axes, f"get_{side}label")()]
        drawn = {"points": len(plotted_points(axes)), "bars": len(_bars(axes))}
        return {"kind": "plot", "labels": labels, **drawn}
    sequence = isinstance(value, list | tuple | np.ndarray) or kind in ("Series", "Index")
    if sequence and any(isinstance(each, str) for each in value):
        return {"kind": "list", "length": len(value)}
    with contextlib.suppress(TypeError, ValueError):
        if value is not None and value is not ...:
            shape = np.asarray(value, dtype=float).shape
            return {"kind": "array", "shape": list(shape)} if shape else {"kind": "number"}
    if sequence:
        return {"kind": "tuple", "items": list(map(_form_of, value))}
    raise TypeError(f"a {kind} cannot be compared with the solution's. Write a part for it")


def _flat(values: Any) -> list[Any]:
    """Floats and text. A missing value is text, so that it equals another."""

    def plain(value: Any) -> Any:
        if isinstance(value, int | float | np.number | np.bool_):
            return float(value) if math.isfinite(value) else str(value)
        return "nan" if value is None or str(value) in ("<NA>", "NaT") else str(value).strip()

    return list(map(plain, np.ravel(np.asarray(values, dtype=object)).tolist()))


def _contents(name: str, value: Any, form: Mapping[str, Any]) -> dict[str, list[Any]]:
    """What there is to compare in an answer, by what to call it. Stop if its form is another."""
    attempted(**{name: value})
    called = f"`{name}`"
    if form["kind"] in ("set", "list", "tuple"):
        many = hasattr(value, "__iter__") and not isinstance(value, str)
        problem = f"{called} is a {type(value).__name__} and not a {form['kind']}."
        require(many, problem, "compare it with the task.")
        value = list(value)
    match form["kind"]:
        case "number":
            return {called: _flat(number(name, value))}
        case "choice":
            return {called: [choice(name, value, form["options"])]}
        case "text":
            require(isinstance(value, str), f"{called} is not text.", "put it in quotes.")
            return {called: _flat(value)}
        case "array":
            return {called: _flat(require_array(name, value, form["shape"]))}
        case "set":
            return {called: sorted(set(_flat(value)), key=str)}
        case "list":
            _require_count(called, len(value), form["length"], "items")
            return {called: _flat(value)}
        case "tuple":
            _require_count(called, len(value), len(form["items"]), "items")
            return _members_contents(name, dict(enumerate(value)), dict(enumerate(form["items"])))
        case "dict":
            require(hasattr(value, "keys"), f"{called} is not a dict.", "give it the task's keys.")
            members = {str(key): value[key] for key in list(value.keys())}
            problem = f"{called} has the keys {list(members)} and not {list(form['items'])}."
            require(members.keys() == form["items"].keys(), problem, "spell them as the task does.")
            return _members_contents(name, members, form["items"])
        case "frame":
            frame = require_frame(name, value, form["columns"], form["rows"])
            columns = {f"The column `{key}` of {called}": each for key, each in frame.items()}
            index = {f"The index of {called}": frame.index} if form["named"] else {}
            return {key: _flat(list(each)) for key, each in (index | columns).items()}
        case "model":
            require_fitted(name, value, form["class"])
            return {f"What {called} has learned": _flat(_learned(value))}
    axes = axes_of(name, value)
    points, bars = plotted_points(axes), _bars(axes)
    if not len(points) and not bars:
        raise NotAttempted(f"{called} is still empty.\nTry: draw on it, and run its cell.")
    _require_count(called, len(bars), form["bars"], "bars")
    _require_count(called, len(points), form["points"], "different points")
    for side in form["labels"]:
        label = getattr(axes, f"get_{side}label")()
        require(label, f"The {side} axis of {called} has no label.", f"use `set_{side}label`.")
    along = {
        f"What {called} has along its {side} axis": points[:, n] for n, side in enumerate("xy")
    }
    return {
        key: _flat(each)
        for key, each in (along | {f"What the bars of {called} show": bars}).items()
    }


def _members_contents(name: str, members: Any, forms: Any) -> dict[str, list[Any]]:
    found = (_contents(f"{name}[{key!r}]", members[key], form) for key, form in forms.items())
    return {label: values for each in found for label, values in each.items()}


def _require_count(called: str, found: int, wanted: int, things: str) -> None:
    problem = f"{called} has {found} {things} and not {wanted}."
    require(found == wanted, problem, "compare it with the task.")


# %% Compares answers with the solution's values, which the release has stored.

import functools
import hashlib
import inspect
import json
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from IPython.display import display


# Hidden tests read the values themselves, from a private file. Self-checks have only fingerprints.
_EXPECTED = "expected.json"
_RECORDED = "application/vnd.holdout.expected+json"
_ZERO = 1e-9  # Smaller differences are floating-point noise.
_SLOW_ROUNDS = 30_000  # Of the hash of a single number, which could be found by a search.
_FEW_DIGITS = (
    "has fewer digits than the right one, as if it were rounded or typed in.\n"
    "Try: store what your code works out, with all of its digits."
)
_recorded: dict[tuple[str, str], Any] = {}  # While the solution runs.


@functools.cache
def _stored() -> dict[str, Any]:
    path = private_path(_EXPECTED)
    return json.loads(path.read_bytes())["private"] if path.exists() else {}


def _is_solution() -> bool:
    return _is_authors_copy() or "" in _stored()  # The release's own run stores that key alone.


def _entry(entries: Mapping[str, Any], key: str) -> Any:
    """One that differs between variants is listed for each."""
    if key not in entries:
        raise KeyError(f"the release has stored no {key!r}. Staff: run `holdout release`")
    return entries[key][variant()] if isinstance(entries[key], list) else entries[key]


def _private(key: str) -> dict[str, Any]:
    return _recorded["private", key] if _is_solution() else _entry(_stored(), key)


def _public(key: str) -> dict[str, Any]:
    return _recorded.get(("public", key)) or _entry(_RELEASE["public"], key)


def _record(side: str, key: str, entry: dict[str, Any]) -> None:
    _recorded[side, key] = entry
    if not _is_authors_copy():
        display({_RECORDED: {"side": side, "key": key, "entry": json.dumps(entry)}}, raw=True)


def _solutions(key: str, compute: Any) -> Any:
    with quietly():
        return _look_up(key) if compute is None else compute() if callable(compute) else compute


def _to_json(value: Any) -> Any:
    kind = type(value).__name__
    if kind == "DataFrame":
        return {"frame": value.to_dict("split")}
    if kind == "Series":
        return {
            "series": {"data": value.tolist(), "index": value.index.tolist(), "name": value.name}
        }
    if isinstance(value, np.ndarray) or kind == "Index":
        return {"array": value.tolist()}
    if isinstance(value, dict):
        return {"dict": [_to_json(list(item)) for item in value.items()]}
    if isinstance(value, set | frozenset):
        return {"set": sorted(map(_to_json, value), key=str)}
    if isinstance(value, tuple):
        return {"tuple": _to_json(list(value))}
    if isinstance(value, list):
        return list(map(_to_json, value))
    return value.item() if isinstance(value, np.generic) else value


def _from_json(value: Any) -> Any:
    match value:
        case {"frame": parts} | {"series": parts}:
            import pandas as pd

            return (pd.DataFrame if "frame" in value else pd.Series)(**parts)
        case dict():
            [(kind, members)] = value.items()
            kinds: dict[str, Any] = {"array": np.array, "dict": dict, "set": set, "tuple": tuple}
            return kinds[kind](_from_json(members))
        case list():
            return list(map(_from_json, value))
    return value


def remember(key: str, compute: Any = None) -> None:
    """Have the release store what `compute` gives for the solution, or else the variable `key`."""
    if _is_solution():
        _record("private", key, {"value": _to_json(_solutions(key, compute))})


def expected(key: str) -> Any:
    """For hidden tests: the value that `remember` stored."""
    return _from_json(_private(key)["value"])


def fingerprint(key: str, compute: Any = None, rtol: float = 1e-6, atol: float = 0) -> None:
    """As `remember`, but for self-checks, which can only ask whether a value `matches` it."""
    if _is_solution():
        values = _flat(_solutions(key, compute))
        right, long = next(_fingerprints(key, values, rtol, atol)), not (atol or _is_short(values))
        _record("public", key, {"right": right, "rtol": rtol, "atol": atol, "long": long})


def matches(key: str, value: Any) -> bool:
    """Whether a number, text or array is the one whose `fingerprint` is called `key`."""
    known, values = _public(key), _flat(value)
    if known["right"] in _fingerprints(key, values, known["rtol"], known["atol"]):
        _near_misses.clear()
        return True
    if known["long"] and _is_short(values):
        _near_misses.append(f"The value {_FEW_DIGITS}")
    return False


def _fingerprints(key: str, values: list[Any], rtol: float, atol: float = 0) -> Iterator[str]:
    """Of the values, then of their neighbours: one of these fits within a tolerance of them."""
    numbers = np.array([each for each in values if isinstance(each, float)])
    words = [each if isinstance(each, str) else 0 for each in values]
    weights = 1 + (np.arange(len(numbers)) * 0.618034) % 1  # Uneven, so that the order counts.
    if atol:
        step = float(numbers @ weights / max(weights.sum(), 1)) / atol
    else:  # Each term is positive, so that a relative error in each is one in their sum.
        size = float((np.abs(numbers) + numbers / math.e) @ weights)
        step = math.log(size + _ZERO / rtol) / rtol
    sign = bool(len(values) == len(numbers) == 1 and not atol and numbers[0] < -_ZERO)
    for shift in (0, -1, 1) if len(numbers) else (0,):
        text = repr((words, sign, round(step) + shift if math.isfinite(step) else None))
        yield _hash(key, text, _SLOW_ROUNDS if len(values) == len(numbers) == 1 else 1)


@functools.cache
def _hash(key: str, text: str, rounds: int = 1) -> str:
    return hashlib.pbkdf2_hmac("sha256", text.encode(), key.encode(), rounds).hex()[:12]


def claim(text: str, holds: Callable[[], Any]) -> None:
    """State what the lab's text says of its data. No data that breaks it is released."""
    if _is_solution():
        _record_claim(text, bool(_solutions(text, holds)))


def _record_claim(text: str, holds: bool) -> None:
    if not holds:
        _record("false claim", text, {})
        if _is_authors_copy():
            print(f"✗ This claim is false: {text}")


def like_solution(
    name: str,
    points: float,
    *,
    mistakes: Mapping[str, Callable[..., Any]] | None = None,
    inputs: Sequence[tuple] | Callable[[], Sequence[tuple]] = (),
    options: Any = None,
    form_only: bool | None = None,
    rtol: float = 1e-6,
    hint: str = "compare each step with the task.",
    title: str | None = None,
) -> float | None:
    """A part that `name` earns by being what it is in the solution. Its self-check is `check`.

    `mistakes` gives a message for each wrong value. A function, or a model's `predict`, is called
    on each of `inputs`.
    """
    cell, mistakes = sys._getframe(1), mistakes or {}
    if _is_solution():
        form_only = bool(options) if form_only is None else form_only
        _record_answer(name, mistakes, _solutions(name, inputs), options, form_only, rtol, hint)
    elif name not in _stored():
        _private(name)  # Its error is for the staff, so no part may catch it.

    def test() -> None:
        answer, cases = _look_up(name), _private(name)["cases"]
        for place, case in enumerate(cases):
            called, value = _result(name, answer, case["arguments"], shown=not place)
            _compare(called, value, case, list(mistakes), hint, functools.partial(_equals, rtol))

    test.__doc__ = title or f"`{name}` is right."
    _marking(cell).parts[f"{name} like the solution"] = _Part(test, points, ())
    later = "".join(_source(cell).splitlines(keepends=True)[cell.f_lineno :])
    return None if _HAS_PARTS.search(later) else _points(cell)


def check(*names: str) -> Any:
    """The self-check of answers whose hidden test is `like_solution`."""

    def compare(**answers: Any) -> None:
        attempted(**answers)
        for name, answer in answers.items():
            known = _public(name)
            called, value = _result(name, answer, known["arguments"], shown=True)
            if "right" not in known:
                _contents(called, value, known["form"])
                continue
            agree = functools.partial(_has_fingerprint, name, known["rtol"])
            _compare(called, value, known, known["messages"], known["hint"], agree)

    parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
    vars(compare)["__signature__"] = inspect.Signature(parameters)
    entries = (_RELEASE["public"].get(name, {}) for name in names)
    form_only = not all("right" in (e[0] if isinstance(e, list) else e) for e in entries)
    return _run(sys._getframe(1), lambda: _check(compare, (), {}), form_only)


def _result(name: str, answer: Any, stored: Any, shown: bool) -> tuple[str, Any]:
    """What to call the value that is compared, and the value. `stored` are a call's arguments."""
    if (arguments := _from_json(stored)) is None:
        return name, answer
    if hasattr(answer, "fit"):
        require_fitted(name, answer)
        return f"{name}.predict(…)", answer.predict(*arguments)
    listed = ", ".join(map(repr, arguments))
    brief = shown and len(listed) < 60 and "\n" not in listed
    return f"{name}({listed if brief else '…'})", returned(answer, *arguments)


def _record_answer(
    name: str,
    mistakes: Mapping[str, Callable[..., Any]],
    inputs: Sequence[tuple],
    options: Any,
    form_only: bool,
    rtol: float,
    hint: str,
) -> None:
    cases: list[dict[str, Any]] = []
    if not all(isinstance(each, tuple) for each in inputs):
        raise TypeError("each of `inputs` must be a tuple of arguments, as in `[(1,), (2,)]`")
    for arguments in [json.loads(json.dumps(_to_json(each))) for each in inputs] or [None]:
        with quietly():
            value = _result(name, _look_up(name), arguments, shown=True)[1]
            made = [each(*_from_json(arguments) or ()) for each in mistakes.values()]
        form = {"kind": "choice", "options": options} if options else _form_of(value)
        right = list(_contents(name, value, form).values())
        wrong = [list(_contents(name, each, form).values()) for each in made]
        settings = _settings(value) if form["kind"] == "model" else {}
        hashed = {key: _hash(key, setting) for key, setting in settings.items()}
        cases.append({"form": form, "right": right, "wrong": wrong, "settings": hashed})
        cases[-1]["arguments"] = arguments
    for number, message in enumerate(mistakes):
        pairs = (zip(case["wrong"][number], case["right"], strict=True) for case in cases)
        same = all(_equals(rtol, *pair) for each in pairs for pair in each)
        _record_claim(f"The mistake “{message}” changes `{name}`.", not same)
    for case in cases:
        case["sorted"] = [_in_order(each) for each in case["right"]]
    _record("private", name, {"cases": cases})

    def marks(contents: list[list[Any]]) -> list[str]:
        return [next(_fingerprints(name, each, rtol / 2)) for each in contents]

    first = cases[0]
    public = {"form": first["form"], "arguments": first["arguments"]}
    if not form_only:
        public |= {side: marks(first[side]) for side in ("right", "sorted")}
        public |= {"wrong": list(map(marks, first["wrong"])), "settings": first["settings"]}
        public |= {"messages": list(mistakes), "hint": hint, "rtol": rtol / 2}
        public["long"] = [not _is_short(each) for each in first["right"]]
    _record("public", name, public)


def _in_order(values: list[Any]) -> list[Any]:
    return sorted(values, key=lambda each: (isinstance(each, str), each))


def _is_short(values: list[Any]) -> bool:
    return all(isinstance(each, str) or each == round(each, 6) for each in values)


def _equals(rtol: float, values: list[Any], known: list[Any]) -> bool:
    def split(members: list[Any]) -> tuple[list[Any], list[float]]:
        words = [each if isinstance(each, str) else 0 for each in members]
        return words, [each for each in members if not isinstance(each, str)]

    (words, numbers), (known_words, known_numbers) = split(values), split(known)
    return words == known_words and close(numbers, known_numbers, rtol, _ZERO)


def _has_fingerprint(key: str, rtol: float, values: list[Any], known: str) -> bool:
    return known in _fingerprints(key, values, rtol)


def _compare(
    name: str,
    value: Any,
    known: Mapping[str, Any],
    messages: list[str],
    hint: str,
    agree: Callable[[list[Any], Any], bool],
) -> None:
    """Stop with the likeliest cause, unless `value` agrees with what is `known` to be right."""
    contents = _contents(name, value, known["form"])
    found = list(contents.values())
    differing = [n for n, each in enumerate(found) if not agree(each, known["right"][n])]
    if not differing:
        return
    rounded, first = bool(_near_misses), differing[0]
    _near_misses.clear()
    for message, wrong in zip(messages, known["wrong"], strict=True):
        if all(map(agree, found, wrong)):
            raise NotRight(message)
    label, values = list(contents)[first], found[first]
    if known["form"]["kind"] == "model":
        theirs = _settings(value).items()
        other = [
            key
            for key, each in theirs
            if known["settings"].get(key) not in (None, _hash(key, each))
        ]
        # The task may leave the seed free.
        other = [key for key in other if key != "random_state"] or other
        hint = f"check its settings {other}." if other else "check the rows that it is fitted on."
    elif known["form"]["kind"] != "plot":
        reordered = all(agree(_in_order(found[n]), known["sorted"][n]) for n in differing)
        require(
            not reordered,
            f"{label} has the right values in another order.",
            "sort as the task says.",
        )
        negated = [each if isinstance(each, str) else -each for each in values]
        require(not agree(negated, known["right"][first]), f"{label} has the wrong sign.", hint)
    _near_misses.clear()
    require(not rounded, f"{label} has been rounded.", "keep all of its digits.")
    if known.get("long", [False] * len(found))[first] and _is_short(values):
        raise NotRight(f"{label} {_FEW_DIGITS}")
    right = "the right option" if known["form"]["kind"] == "choice" else "right"
    raise NotRight(f"{label} is not {right}.\nTry: {hint}")


# %% Moves a student's answers into a corrected release of the lab.

import hashlib
import itertools
import json
from pathlib import Path
from typing import Any



def take_answers(old: str | Path, new: str | Path | None = None) -> None:
    """Write a copy of the `new` notebook with the answers of the `old` one. Neither changes.

    Without `new`, it is the one other version of that notebook in the lab's folder.
    """
    theirs = _read_notebook(old)
    path = Path(new) if new else _new_version(Path(old), theirs)
    notebook = _read_notebook(path)
    answers = {_grade_id(cell): cell for cell in notebook["cells"] if _is_answer(cell)}
    written = [cell for cell in theirs["cells"] if _is_answer(cell) and not _is_stub(cell)]
    require(written, f"{old} holds no answers.", "save it, and name it first.")
    changed, gone = [], []
    for cell in written:
        target = answers.get(name := _grade_id(cell))
        if not target or target["cell_type"] != cell["cell_type"]:
            gone.append(name)
            continue
        if _marking_of(cell).get("checksum") != _marking_of(target).get("checksum"):
            changed.append(name)
        target |= {key: cell[key] for key in ("source", "attachments") if key in cell}
    notebook["cells"] = _with_own_cells(notebook["cells"], theirs["cells"])
    names = (f"{path.stem}-with-answers{f'-{n}' * (n > 1)}.ipynb" for n in itertools.count(1))
    result = next(path.with_name(name) for name in names if not path.with_name(name).exists())
    result.write_text(json.dumps(notebook, indent=1), encoding="utf-8")
    print(f"Open {result.name}, run all of its cells, and hand that file in.")
    if changed:
        print(f"These answer cells have changed, so compare yours with the new ones: {changed}")
    if gone:
        print(f"These answers have no place in the new lab, and are only in {old}: {gone}")


def _read_notebook(path: str | Path) -> dict[str, Any]:
    try:
        notebook = json.loads(Path(path).read_bytes())
        return notebook | {"cells": list(notebook["cells"])}
    except (OSError, ValueError, LookupError, TypeError):
        raise NotRight(
            f"{path} cannot be read as a notebook.\nTry: check its name and its folder."
        ) from None


def _new_version(old: Path, theirs: dict[str, Any]) -> Path:
    """The one whose answers are untouched, and are for some of the same cells."""
    ids, found = {_grade_id(cell) for cell in theirs["cells"] if _is_answer(cell)}, []
    for path in _LAB_FOLDER.glob("[!.]*.ipynb"):
        answers = list(filter(_is_answer, _read_notebook(path)["cells"]))
        if not path.samefile(old) and ids & set(map(_grade_id, answers)):
            found += [path] * all(map(_is_stub, answers))
    advice = "name both files, as in `t.take_answers('old.ipynb', 'new.ipynb')`."
    require(len(found) == 1, "It is not clear which notebook is the new one.", advice)
    return found[0]


def _with_own_cells(new: list[Any], old: list[Any]) -> list[Any]:
    """Each cell that the student added goes below the cell that it followed."""

    def key(cell: Any) -> str:
        return _grade_id(cell) or cell.get("id") or "".join(cell["source"])

    places, place = {key(cell): n for n, cell in enumerate(new)}, 0
    given = {"".join(cell["source"]) for cell in new}
    groups = [[cell] if "take_answers(" not in "".join(cell["source"]) else [] for cell in new]
    for cell in old:
        place, text = places.get(key(cell), place), "".join(cell["source"])
        theirs = not _grade_id(cell) and key(cell) not in places and text not in given
        if theirs and text.strip() and "take_answers(" not in text and "_unpack_the" not in text:
            groups[place].append(cell)
    return [cell for group in groups for cell in group]


def _marking_of(cell: Any) -> dict[str, Any]:
    return cell.get("metadata", {}).get("nbgrader", {})


def _grade_id(cell: Any) -> str:
    return _marking_of(cell).get("grade_id", "")


def _is_answer(cell: Any) -> bool:
    return bool(_marking_of(cell).get("solution"))


def _is_stub(answer: Any) -> bool:
    """Whether it has the checksum that nbgrader gave it."""
    marking = _marking_of(answer)
    graded = bool(marking.get("grade"))
    parts = ["".join(answer["source"]), answer["cell_type"], graded, True, False, _grade_id(answer)]
    text = "".join(map(str, [*parts, *[float(marking.get("points") or 0)] * graded]))
    checksum = hashlib.md5(text.encode(errors="replace"), usedforsecurity=False)
    return checksum.hexdigest() == marking.get("checksum")


# %% Finds the code of a test cell that belongs in the lab's tests.py. Releasing uses this too.

import ast
import re
from typing import Any

_LIFTED = re.compile(r"^(@t\.(self_check|shared)\b|\w+(:.*)? = t\.shared\()", re.MULTILINE)


def lifted(cell: str) -> dict[str, str]:
    """The text of each self-check, and of each function and constant that is marked as shared."""
    found, lines = {}, cell.split("\n")
    for statement in ast.parse(cell).body if _LIFTED.search(cell) else ():
        start = min(each.lineno for each in [statement, *getattr(statement, "decorator_list", ())])
        text = "\n".join(lines[start - 1 : statement.end_lineno])
        if _LIFTED.search(text):
            target: Any = getattr(statement, "targets", [getattr(statement, "target", None)])[0]
            found[getattr(statement, "name", None) or target.id] = text
    return found


# %% The last step of importing a lab's tests.py.

import contextlib
import sys
from types import ModuleType
from typing import Any

from IPython import get_ipython



def _start(release: dict[str, Any]) -> None:
    _RELEASE.update(release)
    if shell := get_ipython():
        shell.events.register("post_run_cell", _advise)
        if _is_authors_copy():
            shell.events.register("pre_run_cell", _take_edits)


def _take_edits(cell: Any) -> None:
    """An author's self-check works as soon as it is written, with no release."""
    with contextlib.suppress(SyntaxError):  # Running the cell will report it.
        if code := "\n".join(lifted(cell.raw_cell).values()):
            for name, value in vars(sys.modules["__main__"]).items():
                if (
                    isinstance(value, ModuleType)
                    or getattr(value, "__module__", "__main__") != "__main__"
                ):
                    globals().setdefault(name, value)  # As a release adds the notebook's imports.
            exec(compile(code, __file__, "exec"), globals())


# %% What this course's labs share.
"""What several of this course's exercises share. `holdout release` puts it into each lab's file.

A lab gets the start of this file, and the sections that name it. Nothing here may give an answer.
"""

import contextlib
import functools
import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np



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


SMS_DATA_NAMES = ("X_train", "X_test", "y_train", "y_test", "training_data", "testing_data")


@functools.cache
def sms_data() -> Any:
    """The lab's splits and word counts, made afresh from the data file."""
    import csv
    from types import SimpleNamespace

    import pandas as pd
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.model_selection import train_test_split

    path = t.data_path("SMSSpamCollection")
    sms = pd.read_csv(path, sep="\t", names=["label", "message"], quoting=csv.QUOTE_NONE)
    parts = train_test_split(sms["message"], (sms["label"] == "spam").astype(int), random_state=1)
    vectorizer = CountVectorizer()
    parts += [vectorizer.fit_transform(parts[0]), vectorizer.transform(parts[1])]
    data = SimpleNamespace(**dict(zip(SMS_DATA_NAMES, parts, strict=True)))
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


def sms_result(function: Any, *args: Any) -> float:
    """The number that a function of the student's gives, or NaN if it is missing or fails."""
    try:
        return t.number("result", function(*(a.copy() if hasattr(a, "copy") else a for a in args)))
    except Exception:
        return np.nan


def sms_results(function: Any, cases: Any) -> Any:
    """`sms_result` with a row for each form, and a column for each case."""
    return np.transpose([[sms_result(function, *form) for form in case] for case in cases])


def sms_own_score(name: str, actual: Any, preds: Any, *settings: float) -> float:
    """What the student's earlier function gives, so that its mistake is not charged again.

    It is NaN if the function takes no notice of the predictions.
    """
    score = sms_result(t.own(name), actual, preds, *settings)
    return np.nan if score == sms_result(t.own(name), actual, 1 - preds, *settings) else score


def sms_calls_sklearn(function: Any) -> bool:
    """Whether a metric hands its labels to scikit-learn, which alone refuses `dtype=object`."""
    try:
        function(*(labels.astype(object) for labels in sms_cases([(4, 3, 2, 1)])[0][0]))
    except Exception as error:
        return "unknown" in str(error) and isinstance(error, ValueError)
    return False


def sms_flags(name: str, value: Any, part: str = "test") -> Any:
    """One 0 or 1 for each message of the test or the training set, as an array."""
    t.attempted(**{name: value})
    flags = np.squeeze(np.asarray(value))
    count = len(sms_data().y_test if part == "test" else sms_data().y_train)
    t.require(
        flags.shape == (count,),
        f"`{name}` has shape {flags.shape}, but there are {count} {part} messages.",
        f"give one value for each message of the {part} set.",
    )
    t.require(
        np.isin(flags, (0, 1)).all(),
        f"`{name}` holds values other than 0 and 1.",
        "give a yes or no for each message, not a probability or a word.",
    )
    return flags.astype(int)


def sms_require_earlier(exercise: str, **answers: Any) -> None:
    for name, value in answers.items():
        t.require(
            value is not ...,
            f"This exercise builds on `{name}`, which is still `...`.",
            f"finish Exercise {exercise} first.",
        )


def sms_label(label: Any) -> Any:
    """The lab's own spelling of a model's or a metric's name."""
    try:
        return t.choice("label", label, SMS_MODELS | SMS_METRICS)
    except t.NotRight:
        return label


def sms_entries(name: str, answer: Any, keys: Any) -> dict[str, Any]:
    """The answer's entries for these keys. A gap under another key is not their fault."""
    entries = {sms_label(key): answer[key] for key in getattr(answer, "keys", list)()}
    t.attempted(**{name: {key: entries[key] for key in keys if key in entries} or answer})
    t.require(
        entries.keys() >= set(keys),
        f"`{name}` is not a dict with the keys {', '.join(map(repr, keys))}.",
        "keep the keys as they were given, and replace only each `...`.",
    )
    return {key: entries[key] for key in keys}


def sms_choices(name: str, answer: Any, keys: Any, options: Any) -> dict[str, str]:
    entries = sms_entries(name, answer, keys)
    return {key: t.choice(f"{name}[{key!r}]", value, options) for key, value in entries.items()}


def sms_diagnose(
    value: Any, fits: Callable[[Any, float], bool], problem: str, advice: str, slips: Any = None
) -> None:
    """Stop unless `fits(value, tolerance)`. `slips` says, by its advice, which mistake was made."""
    if fits(value, 1e-6):
        return
    usual = {
        "give a fraction between 0 and 1, not a percentage.": fits(value / 100, 1e-4),
        "do not round the result.": any(
            t.close(value, np.round(value, digits), rtol=0) and fits(value, 0.51 * 10**-digits)
            for digits in range(2, 6)
        ),
    }
    made = [text for text, shown in ((slips or {}) | usual).items() if shown]
    t.require(False, problem, made[0] if made else advice)


def sms_fits(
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


def sms_lab_sized(actual: Any, preds: Any, *settings: float) -> list[tuple]:
    """The same arguments, repeated to the length of the test and of the validation set."""
    sizes = (len(sms_data().y_test), len(sms_data().y_val))
    return [(np.resize(actual, size), np.resize(preds, size), *settings) for size in sizes]


def sms_check_function(
    name: str, function: Any, cases: Any, lab_sized: Any, judge: Callable[[Any], None]
) -> None:
    """Have `judge` look at a function's results, and explain a failure by where it does work."""
    results = sms_results(function, cases)
    works = np.isfinite(results).all(axis=1)
    t.require(
        np.isfinite(results[0]).any()
        or not any(np.isfinite(sms_result(function, *args)) for args in lab_sized),
        f"`{name}` works only on data of the same shape as the lab's own.",
        "use only the function's arguments, not the notebook's variables or their sizes.",
    )
    if not works.any():
        for case in cases:
            t.number(f"{name}(...)", t.returned(function, *case[0]))
    first = results[works.argmax()]
    t.require(
        np.isfinite(first).any(),
        f"`{name}` gives {first[0]}.",
        "look for a division by zero. The labels are the numbers 0 and 1, not words.",
    )
    causes = {
        0: "divide with `/`, since `//` rounds down. And print your counts: is one of them 0?",
        1: "print your counts. `len` of a comparison counts False too, and `sum` only True.",
    }
    t.require(
        len(set(first)) > 1,
        f"`{name}` gives {first[0]:.6g} whatever it is asked.",
        causes.get(first[0], "use only its arguments, not the notebook's variables or a constant."),
    )
    try:
        judge(first)
    except t.NotRight:
        if works[0]:
            t.require_no_memory(function, cases[0][0], cases[1][0])
        raise
    t.require(
        works[0],
        f"`{name}` works on Series, but fails on arrays.",
        "arrays have no `.values` or `.iloc`. `np.asarray` makes an array of either kind.",
    )
    t.require(
        all(t.close(row, first) for row in results),
        f"`{name}` works on arrays, but not on a Series like `y_test`.",
        "a Series is indexed by label, not by position. `np.asarray` makes it an array.",
    )


def sms_check_names(question: str, names: Any, slips: list[str]) -> None:
    t.attempted(**{question: names})
    t.require(
        isinstance(names, set | frozenset | list | tuple)
        and all(isinstance(name, str) and name in SMS_DATA_NAMES for name in names),
        f"`{question}` is not a set of names in quotes.",
        f"put one or more of these in braces: {', '.join(map(repr, SMS_DATA_NAMES))}.",
    )
    wrong = [
        slip
        for name in sorted(names)
        for place, slip in enumerate(slips)
        if t.matches(f"{question}_slip_{place}", name)
    ]
    advice = wrong[0] if wrong else "name everything that you passed in the call, and no more."
    right = t.matches(question, sorted(set(names)))
    t.require(right, f"`{question}` does not name what the models were given.", advice)


@t.self_check
def test_one(models_fit_on: Any) -> None:
    unseen = "a model that has learned from the test set can no longer be tested on it."
    slips = ["these models need numbers, and cannot read raw text.", unseen, unseen, unseen]
    sms_check_names("models_fit_on", models_fit_on, slips)


@t.self_check
def test_two(models_predict_on: Any) -> None:
    seen = "a fair test uses messages that the model has not seen."
    slips = [
        "these models need numbers, and cannot read raw text.",
        "a model that is handed the labels has nothing to predict.",
        *[seen] * 3,
    ]
    sms_check_names("models_predict_on", models_predict_on, slips)


# A mistake is named only if it explains all three, since two mistakes can agree on one case.
SMS_COUNTS = ((10, 2, 5, 3), (2, 1, 4, 6), (7, 9, 3, 13))


def sms_check_metric(name: str, function: Any, reminder: str) -> None:
    tn, fp, fn, tp = np.transpose(SMS_COUNTS)
    total, spam, flagged = tn + fp + fn + tp, tp + fn, tp + fp
    p, r, y_test = tp / flagged, tp / spam, sms_data().y_test
    meanings = {
        "accuracy": (tn + tp) / total,
        "precision": p,
        "recall": r,
        "f1": 2 * tp / (spam + flagged),
        "the fraction of mistakes": (fp + fn) / total,
        "the fraction of spam, whatever is predicted": spam / total,
        "the fraction of all messages that are flagged": flagged / total,
        "the caught spam as a fraction of all the messages": tp / total,
        "a count of the right predictions": tn + tp,
        "a count of the caught spam": tp,
        "divided by the size of the test set, not of the arguments": (tn + tp) / len(y_test),
        "the precision of ham, but the positive class is spam": tn / (tn + fn),
        "the recall of ham, but the positive class is spam": tn / (tn + fp),
        "the F1 of ham, but the positive class is spam": 2 * tn / (2 * tn + fp + fn),
        "every right prediction, ham too, over the flags": (tn + tp) / flagged,
        "every right prediction, ham too, over the spam": (tn + tp) / spam,
        "the fraction of false alarms among the flags": fp / flagged,
        "the fraction of the spam that is missed": fn / spam,
        "every flag, right or wrong, over the spam": flagged / spam,
        "all the spam, caught or not, over the flags": spam / flagged,
        "TP / TP + FP, with no brackets around the denominator": 1 + fp,
        "TP / TP + FN, with no brackets around the denominator": 1 + fn,
        "2 P R / P + R, with no brackets around the denominator": 3 * r,
        "the ordinary mean of P and R": (p + r) / 2,
        "the geometric mean of P and R": np.sqrt(p * r),
        "half of F1, without the factor 2": tp / (spam + flagged),
    }

    def judge(values: Any) -> None:
        right = meanings[name]
        at = np.isclose(values, right, rtol=0, atol=1e-6).argmin()
        sms_diagnose(
            values,
            lambda value, tolerance: t.close(value, right, atol=tolerance),
            f"With TN = {tn[at]}, FP = {fp[at]}, FN = {fn[at]} and TP = {tp[at]}, "
            f"`{name}` gives {values[at]:.6g}, not {right[at]:.6g}.",
            f"work this case out on paper. {reminder}",
            {
                f"that is {meaning}. {reminder}": t.close(values, results, atol=1e-5)
                for meaning, results in meanings.items()
            },
        )

    cases = sms_cases(SMS_COUNTS)
    sms_check_function(name, function, cases, sms_lab_sized(*cases[0][0]), judge)


def sms_require_by_hand(name: str, function: Any) -> None:
    """Stop if a metric calls scikit-learn, unless it is `f1` and that is charged already."""
    excused = name == "f1" and any(
        sms_calls_sklearn(t.own(part)) for part in ("precision", "recall")
    )
    t.require(
        excused or not sms_calls_sklearn(function),
        f"`{name}` leaves the work to `sklearn.metrics`.",
        "count the messages yourself. You compare with scikit-learn in Exercise 6b.",
    )


@t.self_check
def sol_seven(seven_sol: Any) -> None:
    fits = ["shredder", "sorter", "contest", "fraud", "misleading"]
    for situation, metric in sms_choices("seven_sol", seven_sol, fits, SMS_METRICS).items():
        t.require(
            t.matches(situation, metric),
            f"Another metric fits {situation!r} better than {metric}.",
            "put TP = 0 into each formula, and see which can still be large."
            if situation == "misleading"
            else "ask which of TN, FP, FN and TP matter there, and find the formula made of those.",
        )


def sms_table(score_table: Any) -> Any:
    """The student's scores by the lab's own labels, with a row for each model that they scored."""
    import pandas as pd

    t.attempted(score_table=score_table)
    advice = "use the keys of `val_predictions` for rows, and the four metrics' names for columns."
    t.require(isinstance(score_table, pd.DataFrame | dict), "`score_table` is not a table.", advice)
    table = pd.DataFrame(score_table).rename(index=sms_label, columns=sms_label)
    table = table.T if table.index.isin(SMS_METRICS).any() else table
    for column in table.columns.difference(list(SMS_METRICS), sort=False):
        if (labels := table[column].map(sms_label)).isin(SMS_MODELS).any():
            table = table.set_axis(labels)
    for axis, names in enumerate((SMS_MODELS, SMS_METRICS)):
        if list(table.axes[axis]) == list(range(len(names))):  # No labels: take the lab's order.
            table = table.set_axis(list(names), axis=axis)
    table = table[table.index.isin(SMS_MODELS) & ~table.index.duplicated(keep="last")]
    t.require(len(table) > 1, "The rows of `score_table` are not named after the models.", advice)
    table = table.reindex(columns=list(SMS_METRICS)).apply(pd.to_numeric, errors="coerce")
    t.require(
        table.notna().any(axis=None),
        "`score_table` has no numbers under the metrics' names.",
        "name the columns as the task does, and call each metric on labels and predictions.",
    )
    t.require(
        table.nunique().max() > 1,
        "Every model has the same scores in `score_table`.",
        "score each row with that model's own predictions.",
    )
    return table


@t.self_check
def sol_eight(eight_sol: Any, score_table: Any) -> None:
    fits = ["bank", "archive", "helpline", "magazine"]
    choices = sms_choices("eight_sol", eight_sol, fits, SMS_MODELS)
    sms_require_earlier("8a", score_table=score_table)
    table = sms_table(score_table)
    for situation, model in choices.items():
        metric = next(name for name in SMS_METRICS if t.matches(situation, name))
        t.require(table[metric].notna().any(), "Your table lacks a metric.", "finish Exercise 8a.")
        t.require(
            t.close(table[metric].get(model), table[metric].max()),
            f"By your table, another model serves {situation!r} better than {model}.",
            "decide which one metric fits the situation, then find its highest score.",
        )


# %% This lab's own.



@t.shared
def sms_rows_learned(model):
    if hasattr(model, "estimators_"):
        tree = model.estimators_[0].tree_
        return max(tree.n_node_samples[0], tree.weighted_n_node_samples[0])
    return model.shape_fit_[0] if hasattr(model, "shape_fit_") else model.class_count_.sum()


@t.shared
def sms_require_fitted(name, model, sizes=None, advice=""):
    """Stop unless the model has learned what spam is, from one of `sizes` training messages."""
    data = t.sms_data()
    t.require(hasattr(model, "classes_"), f"`{name}` is not fitted.", "call its `fit` method.")
    t.require(
        any(hasattr(model, part) for part in ("shape_fit_", "class_count_"))
        or len(getattr(model, "estimators_", ())),
        f"The fit of `{name}` was interrupted.",
        "run the cell again, and let it finish.",
    )
    rows = t.sms_rows_learned(model)
    t.require(
        rows in (sizes or [len(data.y_train)]),
        f"`{name}` learned from {rows:.0f} messages. The training set has {len(data.y_train)}.",
        advice or "fit on the whole training set, and keep the test set unseen.",
    )
    # A few trees tell as much as all of them, and sooner.
    voters = model.estimators_[:3] if hasattr(model, "estimators_") else [model]
    votes = np.mean([voter.predict(data.training_data[:300]) == 1 for voter in voters], axis=0)
    is_spam = data.y_train.to_numpy()[:300] == 1
    t.require(
        votes[is_spam].mean() > votes[~is_spam].mean() + 0.1,
        f"`{name}` cannot tell spam from ham, even in the training set.",
        "pass the labels as 0s and 1s, in the same order as the rows.",
    )


@t.self_check
def check_fitted(naive_bayes, bag_mod, rf_mod, ada_mod, svm_mod):
    models = dict(locals())
    if not any(hasattr(model, "classes_") for model in models.values()):
        error = getattr(
            getattr(get_ipython(), "last_execution_result", None), "error_in_exec", None
        )
        t.require(
            not isinstance(error, ValueError | TypeError | NameError | AttributeError),
            "No model is fitted, and the last cell stopped with an error.",
            "give `fit` the features and then the labels. Models need numbers, not raw text.",
        )
        raise t.NotAttempted(
            "No model is fitted yet.\nTry: fill in the TODO, and run its cell to the end."
        )
    for name, model in models.items():
        t.sms_require_fitted(name, model)


@t.shared
def sms_require_predicted(name, preds, model_name):
    flags, data, model = t.sms_flags(name, preds), t.sms_data(), t.own(model_name)
    t.require(hasattr(model, "classes_"), f"`{model_name}` is not fitted.", "finish Exercise 1a.")
    # Predicting everything again is slow. A mix-up shows on the spam and on the flags.
    rows = np.union1d(np.flatnonzero(flags | data.y_test), np.arange(0, len(flags), 10))
    t.require(
        t.close(flags[rows], model.predict(data.testing_data[rows])),
        f"`{name}` is not what `{model_name}` predicts.",
        "check which model each line calls. If you fitted again, predict again.",
    )


@t.self_check
def check_predictions(preds_nb, preds_bag, preds_rf, preds_ada, preds_svm):
    answers = dict(locals())
    t.attempted(**answers)
    models = ("naive_bayes", "bag_mod", "rf_mod", "ada_mod", "svm_mod")
    for (name, preds), model_name in zip(answers.items(), models, strict=True):
        t.sms_require_predicted(name, preds, model_name)


@t.self_check
def check_accuracy(accuracy):
    reminder = "Accuracy is the fraction of all predictions that are right, ham and spam alike."
    t.sms_check_metric("accuracy", accuracy, reminder)
    t.sms_require_by_hand("accuracy", accuracy)


@t.self_check
def check_always_ham(baseline_preds, baseline_accuracy):
    t.attempted(baseline_preds=baseline_preds, baseline_accuracy=baseline_accuracy)
    flags, actual = t.sms_flags("baseline_preds", baseline_preds), t.sms_data().y_test
    t.require(
        not flags.any(), "`baseline_preds` flags messages as spam.", "which number means ham?"
    )
    value = t.number("baseline_accuracy", baseline_accuracy)
    if not t.close(value, t.sms_own_score("accuracy", actual, flags)):
        t.sms_diagnose(
            value,
            t.sms_fits("accuracy", actual, flags),
            "`baseline_accuracy` is not the accuracy of `baseline_preds`.",
            "score them against the labels of the test set.",
        )


@t.self_check
def check_confusion(tn, fp, fn, tp, preds_ada):
    t.attempted(tn=tn, fp=fp, fn=fn, tp=tp)
    t.sms_require_earlier("2a", preds_ada=preds_ada)
    tn, fp, fn, tp = map(t.number, ("tn", "fp", "fn", "tp"), (tn, fp, fn, tp))
    flags, actual = t.sms_flags("preds_ada", preds_ada), t.sms_data().y_test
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
        t.require(
            total == count,
            f"`{terms}` is {total:g}, which is not the number of {meaning}.",
            advice if rearranged else model,
        )


@t.self_check
def check_precision(precision):
    reminder = "Precision asks what fraction of the flagged messages really is spam."
    t.sms_check_metric("precision", precision, reminder)
    t.sms_require_by_hand("precision", precision)


@t.self_check
def check_recall(recall):
    t.sms_check_metric("recall", recall, "Recall asks what fraction of the real spam was flagged.")
    t.sms_require_by_hand("recall", recall)


@t.shared
def sms_f1_follows(f1, cases):
    """Whether `f1` rightly combines the student's own precision and recall, right or wrong."""
    f, p, r = (t.sms_results(each, cases) for each in (f1, t.own("precision"), t.own("recall")))
    given = np.isfinite(p + r)  # Where one of those fails, its own exercise is charged.
    f, p, r = f[given], p[given], r[given]
    return len(set(f)) > 1 and t.close(p * (f - r), r * (p - f), atol=1e-6)


@t.self_check
def check_f1(f1):
    cases = t.sms_cases(t.SMS_COUNTS)
    if not t.sms_f1_follows(f1, cases):
        try:
            t.sms_check_metric("f1", f1, "F1 is the harmonic mean of precision and recall.")
        except t.NotAttempted:
            raise
        except Exception:
            for name, exercise in (("precision", "5a"), ("recall", "5b")):
                t.require(
                    np.isfinite(
                        [t.sms_result(each, *cases[0][0]) for each in (f1, t.own(name))]
                    ).any(),
                    f"`f1` gives no number, and neither does `{name}`.",
                    f"finish Exercise {exercise} first, or run its cell again.",
                )
            raise
    t.sms_require_by_hand("f1", f1)


@t.self_check
def check_sklearn_scores(sklearn_scores, preds_nb):
    scores = t.sms_entries("sklearn_scores", sklearn_scores, t.SMS_METRICS)
    t.sms_require_earlier("2a", preds_nb=preds_nb)
    flags, actual = t.sms_flags("preds_nb", preds_nb), t.sms_data().y_test.to_numpy()
    for metric, score in scores.items():
        value = t.number(f"sklearn_scores[{metric!r}]", score)
        swapped = t.sms_fits(metric, flags, actual)(value, 1e-6)
        t.sms_diagnose(
            value,
            t.sms_fits(metric, actual, flags),
            f"That is not the {metric} of naive Bayes on the test set.",
            "call the function of that name on the test labels and `preds_nb`.",
            {"precision and recall are swapped: the truth comes first.": swapped},
        )


@t.shared
def sms_require_layout(score_table):
    t.require(
        not isinstance(score_table, dict),
        "`score_table` is a dict.",
        "make a table of it with `pd.DataFrame`.",
    )
    rows = set(map(t.sms_label, score_table.index))
    t.require(
        rows.isdisjoint(t.SMS_METRICS),
        "`score_table` has the metrics as rows and the models as columns.",
        "transpose it with `.T`.",
    )
    for model in t.SMS_MODELS:
        t.require(
            model in rows,
            f"`score_table` has no row labelled {model!r}.",
            "index it by all the keys of `val_predictions`. `set_index` can move a column there.",
        )
    t.require(
        not set(map(t.sms_label, score_table.columns)).isdisjoint(t.SMS_METRICS),
        "The columns of `score_table` have no names.",
        "name them after the four metrics.",
    )


@t.self_check
def check_score_table(score_table, val_predictions):
    table, actual = t.sms_table(score_table), t.sms_data().y_val
    for model, metric in ((model, metric) for model in table.index for metric in t.SMS_METRICS):
        value, flags = table.loc[model, metric], np.asarray(val_predictions[model])
        t.require(
            not np.isnan(value),
            f"`score_table` has no {metric} for {model}.",
            f"check that there is a column of that name, and that `{metric}` returns a number.",
        )
        swapped = t.sms_fits(metric, flags, actual.to_numpy())(value, 5e-4)
        t.require(
            t.sms_fits(metric, actual, flags)(value, 5e-4)
            or t.close(value, t.sms_result(t.own(metric), actual, flags), atol=5e-4),
            f"{value:.4g} is not the {metric} of {model} on the validation set.",
            "precision and recall are swapped: the truth comes first."
            if swapped
            else "score that row's `val_predictions` against `y_val`, unrounded. If you changed "
            "a function, run the cell that makes `metric_functions` again.",
        )
    t.sms_require_layout(score_table)


@t.self_check
def check_fbeta(f1_again, f_half, f_two, preds_rf):
    answers = {"f_half": f_half, "f1_again": f1_again, "f_two": f_two}
    t.attempted(**answers)
    t.sms_require_earlier("2a", preds_rf=preds_rf)
    flags, actual = t.sms_flags("preds_rf", preds_rf), t.sms_data().y_test
    mirrored = "the truth comes first. If it does, see whether your two betas are swapped."
    for power, (name, answer) in enumerate(answers.items(), start=-1):
        value = t.number(name, answer)
        t.sms_diagnose(
            value,
            t.sms_fits("f1", actual, flags, 2.0**power),
            f"`{name}` is not the score that the task asks for.",
            "score `preds_rf` against the test labels, and check `beta` against the formula.",
            {mirrored: t.sms_fits("f1", actual, flags, 2.0**-power)(value, 1e-6)},
        )


@t.shared
def sms_toy_problem(seed, training, testing):
    """Arguments for `build_roc_auc`: a quick fitted model, made-up word counts and labels."""
    import pandas as pd
    from scipy.sparse import csr_matrix
    from sklearn.naive_bayes import MultinomialNB

    rng, size = np.random.default_rng(seed), training + testing
    y = pd.Series((rng.random(size) < 0.3).astype(int), index=rng.permutation(size))
    X = csr_matrix(rng.poisson(rng.uniform(0.6, 1.4, (2, 12))[y]))
    X_train, y_train = X[:training], y.iloc[:training]
    return MultinomialNB().fit(X_train, y_train), X_train, X[training:], y_train, y.iloc[training:]


@t.shared
def sms_ranks_as(value, actual, scores, tolerance=1e-6):
    """Whether spam outscores ham in that fraction of their pairs, with a tie as a half."""
    is_spam = np.asarray(actual) == 1
    lead = np.sign(scores[is_spam, None] - scores[~is_spam]).mean()
    return t.close(2 * value - 1, lead, atol=2 * tolerance)


@t.self_check
def check_roc_auc(build_roc_auc, auc_rf, auc_other):
    from sklearn.naive_bayes import MultinomialNB

    problems, data = [t.sms_toy_problem(0, 150, 250), t.sms_toy_problem(1, 210, 170)], t.sms_data()

    def judge(values):
        def fits(areas, tolerance=1e-6, digits=20, part=2):
            return all(
                t.sms_ranks_as(
                    area,
                    problem[part + 2],
                    problem[0].predict_proba(problem[part])[:, -1].round(digits),
                    tolerance,
                )
                for area, problem in zip(areas, problems, strict=True)
            )

        t.sms_diagnose(
            values,
            fits,
            "On a small made-up problem, `build_roc_auc` does not return the AUC.",
            "use only its arguments, and let the model learn from the training part alone.",
            {
                "a curve needs scores, not 0/1 predictions.": fits(values, digits=0),
                "rounded scores tie. Use them unrounded.": any(
                    fits(values, digits=digits) for digits in range(1, 5)
                ),
                "the ranking is reversed. Which column is the probability of spam?": fits(
                    1 - values
                ),
                "that is the AUC on the training set.": fits(values, part=1),
            },
        )

    split = (data.training_data, data.testing_data, data.y_train, data.y_test)
    lab_sized = [(MultinomialNB().fit(data.training_data, data.y_train), *split)]
    cases = [[problem] for problem in problems]
    t.sms_check_function("build_roc_auc", build_roc_auc, cases, lab_sized, judge)

    t.require(
        auc_rf is not ... and auc_other is not ...,
        "`build_roc_auc` works, but `auc_rf` or `auc_other` is still `...`.",
        "call your function for the two models, at the end of its cell.",
    )

    def belongs_to(*names):
        return lambda value, tolerance: any(
            t.sms_ranks_as(value, data.y_test, scores_of(name), max(tolerance, 1e-4))
            for name in names
            if hasattr(t.own(name), "classes_")
        )

    @functools.cache
    def scores_of(name):
        if hasattr(t.own(name), "predict_proba"):
            return t.own(name).predict_proba(data.testing_data)[:, -1]
        return t.own(name).decision_function(data.testing_data)

    t.sms_diagnose(
        t.number("auc_rf", auc_rf),
        belongs_to("rf_mod"),
        "`build_roc_auc` works, but `auc_rf` is not the forest's AUC on the test set.",
        "call it with `rf_mod`, the word counts and the labels, in the order of its signature.",
    )
    t.require(
        belongs_to("naive_bayes", "ada_mod", "bag_mod", "svm_mod")(
            t.number("auc_other", auc_other), 0
        ),
        "`auc_other` is not the test AUC of any of the other four models.",
        "call `build_roc_auc` as for the forest, with another of the lab's models. Do not round.",
    )


@t.self_check
def check_pr_curve(pr_precisions, pr_recalls, average_precision, naive_bayes):
    t.attempted(
        pr_precisions=pr_precisions, pr_recalls=pr_recalls, average_precision=average_precision
    )
    t.require(
        not any(np.ndim(each) for each in (*pr_precisions, *pr_recalls)),
        "`pr_precisions` or `pr_recalls` holds several arrays.",
        "`precision_recall_curve` gives three results. Unpack them: `a, b, c = ...`.",
    )
    data = t.sms_data()
    t.require(
        hasattr(naive_bayes, "classes_"), "`naive_bayes` is not fitted.", "finish Exercise 1a."
    )
    scores = naive_bayes.predict_proba(data.testing_data)[:, -1]
    precisions, recalls, is_spam = np.ravel(pr_precisions), np.ravel(pr_recalls), data.y_test == 1
    t.require(
        len(precisions) == len(recalls),
        f"The curve has {len(precisions)} precisions but {len(recalls)} recalls.",
        "check the order in which the results come back. The thresholds are one shorter.",
    )
    t.require(
        len(recalls) > 3,
        f"The curve has only {len(recalls)} points.",
        "it needs one for each threshold, so start from scores, not from 0/1 predictions.",
    )

    def is_ordered(values):
        return np.diff(values).max() <= 0 or np.diff(values).min() >= 0

    t.require(
        is_ordered(recalls),
        "`pr_recalls` goes both up and down, but recall can only fall as the threshold rises.",
        "check the order in which the results come back.",
    )
    # Each spam message adds one step of recall, at the precision of its own score.
    area = np.mean([is_spam.to_numpy()[scores >= score].mean() for score in scores[is_spam]])
    order = np.lexsort((-precisions, recalls))
    t.require(
        t.close(np.diff(recalls[order], prepend=0) @ precisions[order], area),
        "That is not the curve of naive Bayes on the test set.",
        "use `naive_bayes`, and its unrounded probability of spam. Which column is that?",
    )
    t.sms_diagnose(
        t.number("average_precision", average_precision),
        lambda value, tolerance: t.close(value, area, atol=tolerance),
        "The curve is right, but `average_precision` does not belong to it.",
        "give `average_precision_score` the same labels and scores as the curve.",
    )


@t.self_check
def check_total_cost(total_cost):
    actual, scores = [0, 1, 0, 1, 1, 0, 1], [0.1, 0.2, 0.7, 0.3, 0.9, 0.4, 0.8]
    settings = [(0.6, 10, 1), (0.35, 10, 1), (0.25, 7, 3), (0.7, 7, 3), (0.8, 2, 5)]
    right = np.array([12, 22, 17, 13, 10])
    slips = {
        "the costs are swapped. A false positive is a blocked ham.": [21, 22, 13, 17, 4],
        "weigh each kind of mistake by its cost.": [3, 4, 3, 3, 2],
        "use `threshold`, not a fixed threshold of 0.5.": [12, 12, 13, 13, 12],
        "use the costs that are passed in, not fixed ones.": [12, 22, 21, 12, 2],
        "a score that equals the threshold is flagged too.": [12, 22, 17, 6, 15],
        "give the total, not the mean for a message.": right / len(actual),
    }

    def judge(values):
        at = np.isclose(values, right).argmin()
        threshold, fp_cost, fn_cost = settings[at]
        made = [advice for advice, results in slips.items() if t.close(values, results)]
        t.require(
            t.close(values, right),
            f"With labels {actual}, scores {scores}, threshold {threshold}, and costs {fp_cost} "
            f"and {fn_cost}, `total_cost` gives {values[at]:g}, not {right[at]}.",
            made[0]
            if made
            else "mark the flagged messages on paper, and add up the costs of the errors.",
        )

    cases = [t.sms_forms(actual, scores, *each) for each in settings]
    t.sms_check_function("total_cost", total_cost, cases, t.sms_lab_sized(*cases[0][0]), judge)


SMS_THRESHOLDS = t.shared((0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 0.9999))


@t.self_check
def check_threshold(best_threshold, test_cost, val_scores, test_scores):
    t.attempted(best_threshold=best_threshold, test_cost=test_cost)
    chosen = np.isclose(t.SMS_THRESHOLDS, t.number("best_threshold", best_threshold))
    t.require(
        chosen.any(),
        "`best_threshold` is not one of the nine `thresholds`.",
        "give the threshold itself, not its index or its cost. If another cell has set "
        "`thresholds` since, run the cell that lists them again.",
    )

    def bills(actual, scores, prices=(10, 1)):
        """The cost of each threshold, and what the student's own function makes of it."""
        ham, spam = (np.sort(scores[np.asarray(actual) == label]) for label in (0, 1))
        mistakes = [
            len(ham) - ham.searchsorted(t.SMS_THRESHOLDS),
            spam.searchsorted(t.SMS_THRESHOLDS),
        ]
        theirs = [
            t.sms_own_score("total_cost", actual, scores, c, *prices) for c in t.SMS_THRESHOLDS
        ]
        return [np.dot(prices, mistakes), np.array(theirs)]

    def is_cheapest(*part):
        return any(costs[chosen][0] == costs.min() for costs in bills(*part))

    validation, test = (t.sms_data().y_val, val_scores), (t.sms_data().y_test, test_scores)
    t.require(
        is_cheapest(*validation),
        "Another threshold is cheaper on the validation set.",
        "yours is the cheapest on the test set, which must not influence the choice."
        if is_cheapest(*test)
        else "take the lowest cost on `y_val` and `val_scores`, with `fp_cost` 10 and `fn_cost` 1.",
    )
    t.require(
        any(t.close(t.number("test_cost", test_cost), costs[chosen]) for costs in bills(*test)),
        "`best_threshold` is right, but `test_cost` is not what it costs on the test set.",
        "compute the cost of that one threshold, with the test set's labels and scores.",
    )


@t.shared
def sms_check_recall(name, answer, flags, rows, advice):
    value, actual = t.number(name, answer), t.sms_data().y_test[rows]
    if not t.close(value, t.sms_own_score("recall", actual, flags[rows])):
        problem = f"`{name}` is not that forest's recall on those messages."
        t.sms_diagnose(value, t.sms_fits("recall", actual, flags[rows]), problem, advice)


@t.self_check
def check_repeats(seen_before, recall_seen, recall_new, preds_rf):
    t.attempted(seen_before=seen_before, recall_seen=recall_seen, recall_new=recall_new)
    seen = t.sms_flags("seen_before", seen_before) == 1
    t.require(
        seen.any(),
        "`seen_before` is False for every message.",
        "compare the texts. `in` on a Series searches its index, not its values.",
    )
    texts, known = t.sms_data().X_test, set(t.sms_data().X_train)
    t.require(
        known.issuperset(texts[seen]) and known.isdisjoint(texts[~seen]),
        "`seen_before` is wrong for some test messages.",
        "it is True where a message of `X_test` has its exact text in `X_train`.",
    )
    t.sms_require_earlier("2a", preds_rf=preds_rf)
    flags = t.sms_flags("preds_rf", preds_rf)
    advice = "select the same rows of the labels and of `preds_rf`. `~` inverts a mask."
    t.sms_check_recall("recall_seen", recall_seen, flags, seen, advice)
    t.sms_check_recall("recall_new", recall_new, flags, ~seen, advice)


@t.shared
def sms_require_forest_kept():
    forest = t.own("rf_mod")
    t.require(
        not hasattr(forest, "classes_")
        or t.sms_rows_learned(forest) != t.sms_rows_learned(t.own("clean_forest")),
        "`rf_mod` has been fitted again, so the first forest is lost.",
        "fit `clean_forest` alone, and run Exercise 1a again.",
    )


@t.self_check
def check_without_copies(keep, clean_forest, recall_seen_clean, seen_before):
    t.attempted(keep=keep, recall_seen_clean=recall_seen_clean)
    kept, data = t.sms_flags("keep", keep, "training") == 1, t.sms_data()
    tested = set(data.X_test)
    t.require(
        tested.isdisjoint(data.X_train[kept]),
        "`keep` keeps messages whose text is in the test set.",
        "`~` inverts a mask."
        if tested.issuperset(data.X_train[kept])
        else "compare the texts, with `isin`. `in` on a Series searches its index.",
    )
    t.require(
        tested.issuperset(data.X_train[~kept]),
        "`keep` drops messages whose text is not in the test set.",
        "drop only the copies of test messages.",
    )
    advice = "fit it on the rows that `keep` marks, and no others."
    t.sms_require_fitted("clean_forest", clean_forest, [kept.sum()], advice)
    t.sms_require_forest_kept()
    t.sms_require_earlier("13a", seen_before=seen_before)
    t.sms_check_recall(
        "recall_seen_clean",
        recall_seen_clean,
        clean_forest.predict(data.testing_data),
        t.sms_flags("seen_before", seen_before) == 1,
        "predict with `clean_forest`, and score the test messages that `seen_before` marks.",
    )


_start({'lab': '3-classification-metrics',
 'source': 'source/3-classification-metrics',
 'variants': 0,
 'public': {'models_fit_on': {'right': '9f0eecae559f', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'models_fit_on_slip_0': {'right': '158efa7c9aab',
                                     'rtol': 1e-06,
                                     'atol': 0,
                                     'long': False},
            'models_fit_on_slip_1': {'right': 'b580bff7e3da',
                                     'rtol': 1e-06,
                                     'atol': 0,
                                     'long': False},
            'models_fit_on_slip_2': {'right': '0a10c4922e46',
                                     'rtol': 1e-06,
                                     'atol': 0,
                                     'long': False},
            'models_fit_on_slip_3': {'right': '3c733512fed9',
                                     'rtol': 1e-06,
                                     'atol': 0,
                                     'long': False},
            'models_predict_on': {'right': 'f999a752ed89', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'models_predict_on_slip_0': {'right': 'a24ecd024397',
                                         'rtol': 1e-06,
                                         'atol': 0,
                                         'long': False},
            'models_predict_on_slip_1': {'right': '17c04b349dd6',
                                         'rtol': 1e-06,
                                         'atol': 0,
                                         'long': False},
            'models_predict_on_slip_2': {'right': 'a64068430707',
                                         'rtol': 1e-06,
                                         'atol': 0,
                                         'long': False},
            'models_predict_on_slip_3': {'right': 'ee4d44f1071d',
                                         'rtol': 1e-06,
                                         'atol': 0,
                                         'long': False},
            'models_predict_on_slip_4': {'right': '3b9b6265bbd4',
                                         'rtol': 1e-06,
                                         'atol': 0,
                                         'long': False},
            'shredder': {'right': 'de2f7dbc61bf', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'sorter': {'right': '338b47c995ea', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'contest': {'right': '01c9a1ca22a8', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'fraud': {'right': '77a68eac9a35', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'misleading': {'right': '0c0909c5e0da', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'bank': {'right': '25eb1a0742b6', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'archive': {'right': 'd33102f6dee0', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'helpline': {'right': '3c6eb0376acf', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'magazine': {'right': 'f21c6b26a136', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'large_beta': {'form': {'kind': 'choice', 'options': 'abcd'}, 'arguments': None}}})

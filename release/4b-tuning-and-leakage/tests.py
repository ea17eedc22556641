# `holdout release` writes this file. Staff: edit the notebook. Checksum: 5fcc41c9fc951f50e3791c94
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



@functools.cache
def news_labelled() -> tuple[Any, np.ndarray]:
    import pandas as pd

    lines = t.data_path("features.txt").read_text(encoding="utf-8").splitlines()
    rows = np.loadtxt(t.data_path("train.csv"))[:, 1:]
    table = pd.DataFrame(rows, columns=[line.split()[0] for line in lines])
    shares = pd.read_csv(t.data_path("train-targets.csv"))["Prediction"].to_numpy()
    return table.astype({"weekday": int, "category": int}), shares


def news_articles() -> Any:
    """A fresh copy of the labelled articles' features."""
    return news_labelled()[0].copy()


def news_shares() -> np.ndarray:
    """How often each labelled article was shared."""
    return news_labelled()[1].copy()


def news_baseline() -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The design matrix, labels and column names that the lab's models start from."""
    table = news_articles()
    days = np.eye(7)[table.pop("weekday")]
    names = [*table.columns, *(f"weekday_{day}" for day in range(7))]
    return np.hstack([table, days]), np.digitize(news_shares(), [1800]), names


def news_cv() -> Any:
    """A fresh copy of the notebook's `cv`."""
    from sklearn.model_selection import StratifiedKFold

    return StratifiedKFold(5, shuffle=True, random_state=91)


def news_five_scores(name: str, scores: Any) -> None:
    t.attempted(**{name: scores})
    t.require(
        np.size(scores) == 5,
        f"`{name}` should hold five scores, and it holds {np.size(scores)}.",
        "pass `cv=cv`, and keep each fold's score, not their mean.",
    )


def news_both_begun(**answers: Any) -> None:
    """Stop if one of an exercise's answers is there and the other is not."""
    waiting = [name for name in answers if t.own(name) is None]
    if len(waiting) == 1 and answers[waiting[0]] is not None:
        raise t.NotFinished(f"`{waiting[0]}` has no answer yet.\nTry: fill in its TODO too.")


def news_pairs(folds: Any) -> list[tuple[np.ndarray, np.ndarray]]:
    """`folds` as pairs of integer arrays, or a message that says why they are not."""
    t.require(
        isinstance(folds, list | tuple),
        "The pairs should be in a list.",
        "collect them with `list(...)`. A generator is empty after one pass.",
    )
    t.require(
        all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in folds),
        "Each item of the list should be a pair.",
        "give each round as `(train, test)`.",
    )
    t.require(
        not any(isinstance(part, set | tuple) for pair in folds for part in pair),
        "`train` and `test` should be lists or arrays: a set or a tuple cannot select rows.",
        "turn each into a list.",
    )
    pairs = [(np.array(list(train)), np.array(list(test))) for train, test in folds]
    for part in (part for pair in pairs for part in pair):
        t.require(
            part.size,
            "One of the pairs has an empty part.",
            "print the sizes for 15 rows in 10 folds. Rounding the fold size up, or to the "
            "nearest, can leave nothing for the last folds.",
        )
        t.require(
            part.ndim == 1 and part.dtype.kind in "iu",
            "`train` and `test` should each be a flat sequence of whole row indices.",
            "print one pair. Joining an empty list to an array turns its integers into floats.",
        )
    return pairs


def news_partition(folds: Any, n: int, k: int) -> np.ndarray:
    """Require k folds that test each of n rows once. Gives the index of each row's fold."""
    pairs = news_pairs(folds)
    t.require(
        len(pairs) == k,
        f"There should be {k} folds of the {n} rows, and there are {len(pairs)}.",
        "make exactly as many pairs as were asked for.",
    )
    t.require(
        k < 3 or any(len(train) >= len(test) for train, test in pairs),
        "In every pair, the first part is the smaller one.",
        "check the order: `(train, test)`.",
    )
    tested = np.concatenate([test for _, test in pairs])
    t.require(
        tested.min() >= 0 and tested.max() < n,
        f"Row indices should run from 0 to {n - 1}, and yours run from {tested.min()} to "
        f"{tested.max()}.",
        "count from 0, up to the number of rows that you were given.",
    )
    times = np.bincount(tested.astype(int), minlength=n)
    t.require(
        times.max() == 1,
        f"Row {times.argmax()} of {n} is in {times.max()} test folds.",
        "shuffle once, and cut that one order into pieces that do not overlap.",
    )
    t.require(
        times.min() == 1,
        f"Row {times.argmin()} of {n} is in no test fold.",
        f"{n} rows do not divide into {k} equal folds: what happens to the remainder?"
        if n % k
        else "check where each piece starts and ends.",
    )
    fold_of = np.empty(n, dtype=int)
    for number, (train, test) in enumerate(pairs):
        fold_of[test] = number
        t.require(
            not np.isin(test, train).any(),
            f"Round {number + 1} trains on some of its own test rows.",
            "leave the test rows out of `train`. Note that a position is not a row index.",
        )
        t.require(
            np.array_equal(np.sort(np.concatenate([train, test])), np.arange(n)),
            f"Round {number + 1} does not train on every other row exactly once.",
            "put every row that is not in `test` into `train`.",
        )
    return fold_of


def news_is_auc(auc: float, scores: Any) -> bool:
    """Whether `auc` is the fraction of (popular, unpopular) pairs that the scores put in order."""
    scores, labels = np.ravel(scores).astype(float), news_baseline()[1]
    negatives, positives = np.sort(scores[labels == 0]), scores[labels == 1]
    beaten = sum(np.searchsorted(negatives, positives, side).mean() for side in ("left", "right"))
    return t.close(auc, beaten / 2 / len(negatives), atol=1e-4)



NEWS_CODES = ["weekday", "category"]


def news_noise() -> tuple[np.ndarray, np.ndarray]:
    """100 rows of 2,000 random numbers, and labels that have nothing to do with them."""
    return np.random.RandomState(0).standard_normal((100, 2000)), np.arange(100) % 2


# %% This lab's own.



@t.shared
def news_with_missing(table):
    """The table with NaN for each unknown count, as the notebook loads it."""
    counts = [name for name in table if name.startswith("nb_")]
    return table.assign(**{name: table[name].where(table[name] != -1) for name in counts})


@t.shared
def news_unlabelled():
    import pandas as pd

    rows = np.loadtxt(t.data_path("test-val.csv"))
    table = pd.DataFrame(rows[:, 1:], index=rows[:, 0], columns=t.news_articles().columns)
    return t.news_with_missing(table)


@t.shared
def news_rows_loaded(new_articles):
    t.attempted(new_articles=new_articles)
    t.require(
        list(getattr(new_articles, "columns", [])) == list(t.news_articles().columns),
        "`new_articles` should be a DataFrame with the same columns as `articles`.",
        "check the separator, the column names, and the id that becomes the index.",
    )
    t.require(
        not new_articles.isna().all(axis=None),
        "The table is empty: each line of the file was read as one value.",
        "tell `read_csv` what separates the values.",
    )
    t.require(
        t.close(new_articles.fillna(-1).reset_index(), np.loadtxt(t.data_path("test-val.csv"))),
        f"These {len(new_articles):,} rows are not the rows of test-val.csv.",
        "check the file's name, and that its first line is not taken for a header.",
    )


@t.shared
def news_missing_marked(new_articles):
    t.attempted(new_articles=new_articles)
    # Only the last rows are compared: a lost first line is charged for by the other part.
    expected = t.news_unlabelled().isna()[-1000:]
    t.require(
        set(expected) <= set(getattr(new_articles, "columns", []))
        and np.array_equal(new_articles[list(expected)].isna()[-1000:], expected),
        "The missing values are not the unknown counts.",
        "pass `na_values` for the counts only. In the other columns, −1 is a real value.",
    )


@t.self_check
def check_new_articles(new_articles):
    t.news_rows_loaded(new_articles)
    t.news_missing_marked(new_articles)


@t.shared
def news_encoded(one_hot, known, new):
    result = t.returned(one_hot, known, new)
    t.require(
        isinstance(result, list | tuple) and [hasattr(x, "columns") for x in result] == [True] * 2,
        "The function should return two DataFrames.",
        "return the encoded `known` and the encoded `new`, in that order.",
    )
    # A ColumnTransformer puts this before the names of the columns that it passes through.
    result = [
        table.rename(columns=lambda x: str(x).removeprefix("remainder__")) for table in result
    ]
    t.require(
        [len(table) for table in result] == [len(known), len(new)],
        f"Tables of {len(known)} and {len(new)} rows came back with {len(result[0])} and "
        f"{len(result[1])}.",
        "use the function's arguments, and note that `pd.concat` aligns rows by their index.",
    )
    t.require(
        list(result[0].columns) == list(result[1].columns),
        "The two tables do not have the same columns in the same order.",
        "take the columns from `known`, even those for values that never occur in `new`.",
    )
    return result


@t.shared
def news_indicators(tables, known):
    added = [table.drop(columns=known.columns, errors="ignore") for table in tables]
    return np.vstack([table.to_numpy(dtype=float) for table in added])


@t.shared
def news_tells(marks, known, new, code):
    """Whether the indicator columns say which value of `code` each row has, in both tables."""
    values = np.concatenate([known[code], new[code]])
    agree = [np.equal(np.nan_to_num(marks).T, values == value) for value in set(known[code])]
    in_both = sum(rows.all(axis=1).any() for rows in agree)
    in_known = sum(rows[:, : len(known)].all(axis=1).any() for rows in agree)
    return in_both == in_known >= len(agree) - 1  # One value may be left out as the reference.


@t.shared
def news_lined_up(one_hot, known, new):
    marks = t.news_indicators(t.news_encoded(one_hot, known, new), known)
    t.require(
        any(t.news_tells(marks, known, new, code) for code in t.NEWS_CODES),
        "No new columns say which `weekday` or `category` each row has.",
        "give each value a column that means the same in both tables.",
    )


@t.shared
def news_complete(one_hot, known, new):
    tables = t.news_encoded(one_hot, known, new)
    marks = t.news_indicators(tables, known)
    for code in t.NEWS_CODES:
        t.require(
            code not in tables[0],
            f"The column `{code}` is still there.",
            "replace both `weekday` and `category` by their indicator columns.",
        )
        t.require(
            t.news_tells(marks, known, new, code),
            f"The new columns do not say which `{code}` each row has.",
            "give each value a column that means the same in both tables.",
        )
    for table, original in zip(tables, (known, new), strict=True):
        t.news_columns_kept(original.drop(columns=t.NEWS_CODES), table)
    t.require(
        np.isin(marks, [0, 1]).all(),
        "The new columns hold values other than 0 and 1, such as NaN.",
        "fill a column with 0 where its value never occurs.",
    )


@t.shared
def news_only_known(one_hot, known, new):
    alone, beside = t.news_encoded(one_hot, known, known), t.news_encoded(one_hot, known, new)
    t.require(
        list(alone[0].columns) == list(beside[0].columns),
        "The columns change when `new` has a value that `known` lacks.",
        "take the list of columns from `known` alone, not from both tables joined.",
    )


@t.shared
def news_columns_kept(original, result):
    names = list(original.columns)
    t.require(
        set(names) <= set(result.columns) and t.close(result[names], original),
        "Some of the other columns were lost or changed.",
        "keep them as they are, under their own names.",
    )


@t.self_check
def check_one_hot(one_hot):
    table = t.news_articles()
    known = table[:42].assign(weekday=np.arange(42) % 7, category=np.arange(42) % 6)
    new = table[50:53].assign(weekday=[6, 2, 2], category=[1, 4, 5])
    t.news_lined_up(one_hot, known, new)
    t.news_complete(one_hot, known, new)
    t.news_only_known(one_hot, known[known["category"] != 4], new)


@t.self_check
def check_add_features(add_features):
    # As in `articles`, the rows' labels do not start at 0.
    table = t.news_articles()[4:8].assign(
        nb_videos=[0, 1, 2, 9],
        weekday=[0, 4, 5, 6],
        nb_links=[5, 1, 0, 3],
        nb_words_content=[250, 8, 0, 0],
        subj=[0.5, 0.1, 0, 0.3],
        polar=[-0.4, 0.5, 0.2, 0.1],
    )
    result = t.returned(add_features, table)
    t.require(
        hasattr(result, "columns") and len(result) == len(table),
        "The result should be a DataFrame with the rows of `table`.",
        "return the whole copy, and compute it from `table`, not from `articles`.",
    )
    turn = "make the angle, in radians, a full turn in seven days."
    for name, sources, expected, advice in [
        ("has_video", ["nb_videos"], [0, 1, 1, 1], "note that a single video is enough."),
        ("is_weekend", ["weekday"], [0, 0, 1, 1], "note that the days count from 0."),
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
            raise t.NotFinished(f"There is no column `{name}` yet.\nTry: add it, spelt like that.")
        inputs = " and ".join(f"`{source}` {table[source].tolist()}" for source in sources)
        t.require(
            t.close(result[name], expected, atol=1e-4),
            f"For {inputs}, `{name}` is not {result[name].round(3).tolist()}.",
            advice,
        )
    t.news_columns_kept(table, result)
    lent = table.copy()
    add_features(lent)
    t.require(
        lent.equals(table),
        "The function changes the table that it is given, and would change `articles`.",
        "add the columns to `table.copy()`.",
    )


@t.self_check
def check_fill_and_scale(fill_gaps, standardise):
    if t.own("fill_gaps"):
        t.news_fills_gaps(fill_gaps)
    t.news_both_begun(fill_gaps=fill_gaps, standardise=standardise)
    t.news_standardises(standardise)


@t.shared
def news_fills_gaps(fill_gaps):
    known = np.array([[1, 10], [2, np.nan], [9, 30], [np.nan, 80]])
    filled = t.returned(fill_gaps, known, np.array([[np.nan, 5], [100, np.nan], [200, 7]]))
    t.require(
        np.shape(filled) == (3, 2),
        "The result of `fill_gaps` should have the shape of `new`.",
        "return the filled `new` alone.",
    )
    t.require(
        not np.isnan(np.asarray(filled, dtype=float)).any(),
        "The result still has missing values.",
        "note that `known` has some too, and that `x == np.nan` is never true.",
    )
    t.require(
        not t.close(filled, [[4, 5], [100, 40], [200, 7]]),
        "The missing values were filled with means.",
        "use medians, which outliers affect less.",
    )
    t.require(
        t.close(filled, [[2, 5], [100, 30], [200, 7]]),
        "The filled values are not the medians of `known`, or other values have changed.",
        "take one median for each column, from `known` alone.",
    )


@t.shared
def news_standardises(standardise):
    known = np.array([[1.0, 100], [1, 300], [5, 100], [5, 300]])
    scaled = t.returned(standardise, known, np.array([[3.0, 500], [7, 200], [9, 100]]))
    t.require(
        np.shape(scaled) == (3, 2),
        "The result of `standardise` should have the shape of `new`.",
        "return the standardised `new` alone.",
    )
    t.require(
        not t.close(np.mean(scaled, axis=0), [0, 0]),
        "`new` was centred on its own mean.",
        "take the mean and the standard deviation from `known`.",
    )
    expected = np.array([[0, 3], [2, 0], [3, -1]])
    t.require(
        t.close(scaled, expected) or t.close(scaled, expected * 0.75**0.5),  # Either ddof will do.
        "The values are not the distances from the means of `known`, in standard deviations.",
        "work column by column (`axis=0`), and divide by the standard deviation of `known`.",
    )


@t.self_check
def check_principal_components(explained, n_components):
    t.attempted(explained=explained, n_components=n_components)
    fractions, width = np.ravel(explained), t.news_baseline()[0].shape[1]
    t.require(
        len(fractions) == width and t.close(fractions.sum(), 1, atol=1e-4),
        "`explained` should hold a fraction for every component, and they should add up to 1.",
        "keep all the components, and take the ratios, not the variances or their cumulative sum.",
    )
    t.require(
        t.matches("explained", fractions @ np.arange(1, width + 1)),
        "These are not the fractions for the standardised `X`.",
        "standardise the columns first, or those with large values dominate.",
    )
    count = int(t.number("n_components", n_components))
    t.require(
        fractions[: count - 1].sum() < 0.9 <= fractions[:count].sum(),
        f"{count} is not the smallest number of components that explain 90%.",
        "note that index 0 of the cumulative sum means one component.",
    )


NEWS_SHORTLIST = t.shared(
    [
        "nb_words_title",
        "nb_links",
        "nb_images",
        "nb_avea_maxk",
        "nb_avea_avek",
        "nb_ave_linked",
    ]
)


@t.shared
def news_names(name, answer):
    """The columns of the shortlist that `answer` names, sorted."""
    t.attempted(**{name: answer})
    t.require(
        hasattr(answer, "__iter__"),
        f"`{name}` should be a list of names.",
        "keep the names of the chosen columns, not the fitted selector or model.",
    )
    names = sorted(str(each) for each in answer)
    t.require(
        set(names) <= set(t.NEWS_SHORTLIST),
        f"`{name}` should hold names of columns of `shortlist`.",
        "fit on `shortlist`, and turn column indices, or a mask, into names.",
    )
    return names


@t.self_check
def check_best_features(best_features, forward_features, lasso_features):
    t.attempted(
        best_features=best_features,
        forward_features=forward_features,
        lasso_features=lasso_features,
    )
    for name, answer, advice in [
        (
            "best_features",
            best_features,
            "keep the two largest statistics. `np.argsort` puts the smallest first.",
        ),
        (
            "forward_features",
            forward_features,
            "set `n_features_to_select`, and pass `cv` and `scoring` to the selector.",
        ),
        (
            "lasso_features",
            lasso_features,
            "check `alpha`, and keep every weight that is not 0, whatever its sign.",
        ),
    ]:
        t.require(
            t.matches(name, t.news_names(name, answer)),
            f"`{name}` does not name the columns that its method keeps.",
            advice,
        )


@t.shared
def news_forest_fitted(forest):
    t.attempted(forest=forest)
    t.require_fitted("forest", forest, "RandomForestClassifier")
    t.require(
        forest.n_features_in_ == t.news_articles().shape[1] + 1
        and t.close(forest.classes_, [0, 1]),
        "`forest` was not fitted on the columns of `with_noise` and the labels `y`.",
        "use the table that has the column `noise`.",
    )


@t.shared
def news_importances_named(forest, importances):
    t.attempted(forest=forest, importances=importances)
    t.require_fitted("forest", forest, "RandomForestClassifier")
    names = list(getattr(forest, "feature_names_in_", [*t.news_articles(), "noise"]))
    t.require(
        hasattr(importances, "keys") and set(importances.keys()) == set(names),
        "`importances` should be a Series with the names of all the columns as its index.",
        "pass the table's columns as `index`.",
    )
    t.require(
        t.close([importances[name] for name in names], forest.feature_importances_),
        "The values in `importances` are not the forest's importances of those columns.",
        "attach the names first, and sort afterwards if you want to.",
    )


@t.self_check
def check_importances(forest, importances):
    t.attempted(forest=forest, importances=importances)
    t.news_forest_fitted(forest)
    t.news_importances_named(forest, importances)


@t.shared
def news_toy(names, n_rows, seed):
    """A table of a code, a count and a column of tiny numbers, and labels that follow all three."""
    import pandas as pd

    random = np.random.RandomState(seed)
    code, size, tiny = np.arange(n_rows) % 4, random.exponential(2, n_rows), random.randn(n_rows)
    labels = 3 * (code % 2) + size + tiny + random.logistic(size=n_rows) > 3.5
    columns = [code, np.sinh(np.minimum(size, 8)), tiny / 10_000]
    return pd.DataFrame(dict(zip(names, columns, strict=True))), labels.astype(int)


@t.shared
def news_toy_model(make_model, table, labels):
    model = t.returned(make_model, [table.columns[0]], [table.columns[1]])
    t.require(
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
        raise t.NotRight(
            f"The pipeline cannot be fitted on a table with the columns {list(table.columns)}: "
            f"{str(error).strip().splitlines()[0]}\nTry: {advice}"
        ) from None


@t.shared
def news_sums(model, table, column, values):
    """The model's weighted sum for an ordinary row, as one column takes each of the values."""
    rows = table.iloc[[0] * len(values)].assign(**{table.columns[1]: 2.0, table.columns[2]: 0.0})
    probs = np.asarray(model.predict_proba(rows.assign(**{table.columns[column]: values})))
    return np.log(probs[:, 1] / probs[:, 0])


@t.shared
def news_or_error(compute, problem, advice):
    try:
        return compute()
    except ValueError:
        raise t.NotRight(f"{problem}\nTry: {advice}") from None


@t.shared
def news_model_encodes(make_model, table, labels):
    model = t.news_toy_model(make_model, table, labels)
    t.require(
        np.array_equal(np.sign(np.diff(t.news_sums(model, table, 0, range(4)))), [1, -1, 1]),
        "The model cannot follow labels that go up, down and up again along the categories.",
        "one-hot encode the columns in `codes`.",
    )
    t.news_or_error(
        lambda: t.news_sums(model, table, 0, [9]),
        "A category that the model has never seen raises an error.",
        "look up `OneHotEncoder`'s argument `handle_unknown`.",
    )


@t.shared
def news_model_transforms(make_model, table, labels):
    model = t.news_toy_model(make_model, table, labels)
    steps = np.diff(t.news_sums(model, table, 1, np.sinh([0, 1, 2, 3])))
    t.require(
        steps[0] > 0.1 and t.close(steps, [steps[0]] * 3, rtol=1e-3),
        "The model's weighted sum is not a straight line in the `np.arcsinh` of a count.",
        "apply `np.arcsinh` to the columns in `counts`, before anything else changes them.",
    )


@t.shared
def news_model_fills(make_model, table, labels):
    model = t.news_toy_model(make_model, table, labels)
    gap, median, other = t.news_or_error(
        lambda: t.news_sums(model, table, 1, [np.nan, table.iloc[:, 1].median(), 0]),
        "A row with a missing value raises an error.",
        "put an imputer into the pipeline.",
    )
    t.require(
        t.close(gap, median) and not t.close(gap, other),
        "A missing value is not filled with the training rows' median.",
        "look up `SimpleImputer`'s argument `strategy`.",
    )


@t.shared
def news_model_keeps(make_model, table, labels):
    low, high = t.news_sums(t.news_toy_model(make_model, table, labels), table, 2, [0, 1e-4])
    t.require(
        not t.close(low, high, 0, 1e-12),
        "A column that is in neither list has no effect on the model.",
        "look up `ColumnTransformer`'s argument `remainder`.",
    )
    t.require(
        high - low > 0.1,
        "A useful column has almost no effect, because its values are very small.",
        "standardise every column just before the logistic regression.",
    )


@t.self_check
def check_make_model(make_model):
    toy = t.news_toy(["colour", "visits", "rate"], n_rows=301, seed=0)
    for require_step in (
        t.news_model_encodes,
        t.news_model_transforms,
        t.news_model_fills,
        t.news_model_keeps,
    ):
        require_step(make_model, *toy)


@t.shared
def news_round(number):
    labels = t.news_baseline()[1]
    return list(t.news_cv().split(labels, labels))[number]


@t.shared
def news_own_model(with_codes, with_counts):
    """What the student's `make_model` makes: a mistake in it has been charged for already."""
    make_model = t.own("make_model")
    t.require(make_model, "This builds on `make_model`, which is empty.", "finish that first.")
    counts = [name for name in t.news_articles() if name.startswith("nb_")]
    return t.returned(make_model, t.NEWS_CODES * with_codes, counts * with_counts)


@t.shared
def news_step(step_aucs, step, fold):
    """Require that one fold's score for `step` is that of the student's own functions."""
    from sklearn.metrics import roc_auc_score

    t.require(
        step in step_aucs, f'`step_aucs` has no key "{step}".', "spell the keys as in the task."
    )
    t.news_five_scores(f'step_aucs["{step}"]', step_aucs[step])
    table, labels = t.news_with_missing(t.news_articles()), t.news_baseline()[1]
    scores = np.ravel(step_aucs[step])
    if step == "new features":
        add_features = t.own("add_features")
        t.require(
            add_features, "This builds on `add_features`, which is empty.", "finish that first."
        )
        table = t.returned(add_features, table)
    known, held = t.news_round(fold)
    model = t.news_own_model(step != "plain", step not in ("plain", "one-hot"))
    probs = np.asarray(model.fit(table.iloc[known], labels[known]).predict_proba(table.iloc[held]))
    t.require(
        t.close(scores[fold], roc_auc_score(labels[held], probs.T[-1]), atol=5e-5)
        and np.ptp(scores),
        f'The scores under "{step}" are not the AUCs of that model on the folds of `cv`.',
        "check its two lists and its table, pass `cv=cv`, and score by AUC. If you have changed "
        "`make_model` or `add_features`, run this cell again.",
    )


@t.self_check
def check_step_aucs(step_aucs):
    t.attempted(step_aucs=step_aucs)
    for step in ("plain", "one-hot", "arcsinh", "new features"):
        t.news_step(step_aucs, step, 0)


@t.self_check
def check_compare_models(compare_models):
    result = t.returned(compare_models, np.array([0.7, 0.6, 0.9]), np.array([0.6, 0.4, 0.6]))
    t.require(np.shape(result) == (2,), "There should be two numbers.", "return `gain, error`.")
    gain, error = result
    t.require(
        t.close(gain, 0.2),
        f"The first model leads three folds by 0.1, 0.2 and 0.3, and your gain is {gain:.3g}.",
        "average `scores_a` minus `scores_b`.",
    )
    t.require(
        not t.close(error, 0.057735, atol=1e-5),
        "That is the plain standard error, which assumes that the folds are independent.",
        "add the second term in the brackets.",
    )
    t.require(
        t.close(error, 0.091287, atol=1e-5),
        f"For differences of 0.1, 0.2 and 0.3, the corrected error is not {error:.4g}.",
        "take the variance of the differences with `ddof=1`, and K from the number of scores.",
    )


@t.shared
def news_search_fitted(search):
    t.attempted(search=search)
    t.require(
        isinstance(getattr(search, "best_params_", None), dict),
        "`search` is not a fitted search.",
        "make a `GridSearchCV`, call its `fit` method, and keep the search itself.",
    )


@t.shared
def news_search_grid(search):
    settings = [item for each in search.cv_results_["params"] for item in each.items()]
    # scikit-learn 1.10 replaces C with alpha, which is 1 / C. Either is right.
    tried = {
        name: sorted({float(value) for key, value in settings if key.endswith(f"__{name}")})
        for name in ("alpha", "C")
    }
    name = "alpha" if tried["alpha"] else "C"
    t.require(
        t.close(tried["alpha"], [1, 10, 100, 1000]) or t.close(tried["C"], [0.001, 0.01, 0.1, 1]),
        f"The search tries {tried[name]} for `{name}`."
        if tried[name]
        else "The search does not vary the regularisation strength.",
        "give it the four values in `penalty_values`, for the hyperparameter `penalty_name`.",
    )
    table, labels = t.news_with_missing(t.news_articles()), t.news_baseline()[1]
    best = t.news_own_model(True, True).set_params(**search.best_params_).fit(table, labels)
    t.require(
        list(getattr(search, "feature_names_in_", [])) == list(table.columns)
        and t.close(search.predict_proba(table[:50]), best.predict_proba(table[:50]), atol=1e-3),
        "The best model is not the task's pipeline, fitted on all of `articles`.",
        "search over `make_model(code_columns, count_columns)`, and fit on `articles` as it was "
        "loaded.",
    )


@t.shared
def news_as_searched(search, table):
    """A search on the table with the new features is charged for once, by `news_search_grid`."""
    widened = "has_video" in list(getattr(search, "feature_names_in_", []))
    return t.returned(t.own("add_features"), table) if widened else table


@t.shared
def news_search_judges(search):
    table, labels = t.news_with_missing(t.news_articles()), t.news_baseline()[1]
    splitter = search.cv
    pairs = splitter.split(labels, labels) if hasattr(splitter, "split") else splitter
    t.require(
        hasattr(pairs, "__iter__")
        # A generator of pairs was used up by the search, and can tell nothing.
        and all(t.close(test, t.news_round(0)[1]) for _, test in list(pairs)[:1]),
        "The search does not use the folds of `cv`.",
        "pass `cv=cv`: a bare `cv=5` makes other folds.",
    )
    table = t.news_as_searched(search, table)
    t.require(
        t.news_is_auc(search.score(table, labels), np.asarray(search.predict_proba(table)).T[-1]),
        "The search does not compare by AUC.",
        "pass it a `scoring` argument.",
    )


@t.shared
def news_search_predicts(search, new_probs):
    t.attempted(new_probs=new_probs)
    tables, loaded = [t.news_unlabelled()], t.own("new_articles")
    if (
        list(getattr(loaded, "columns", [])) == list(tables[0])
        and 0 <= len(tables[0]) - len(loaded) <= 1
    ):
        tables.append(loaded)  # A slip in loading them has been charged for already.
    t.require(
        np.size(new_probs) in [len(table) for table in tables],
        f"`new_probs` should be one number for each article, and has shape {np.shape(new_probs)}.",
        "predict `new_articles`, and keep one column.",
    )
    options = (search.predict_proba(t.news_as_searched(search, table)) for table in tables)
    t.require(
        any(t.close(new_probs, np.asarray(each).T[-1]) for each in options) and np.ptp(new_probs),
        "`new_probs` are not the search's probabilities of class 1 for `new_articles`.",
        "use its `predict_proba`, and check which column you keep.",
    )


@t.self_check
def check_search(search, new_probs):
    t.attempted(search=search, new_probs=new_probs)
    t.news_search_fitted(search)
    t.news_search_grid(search)
    t.news_search_judges(search)
    t.news_search_predicts(search, new_probs)


@t.self_check
def check_honest_scores(honest_scores):
    t.news_five_scores("honest_scores", honest_scores)
    t.require(
        np.mean(honest_scores) < 0.7,
        "The model still seems to predict pure noise, so the test labels still leak.",
        "cross-validate the whole pipeline on `noise_X`, not on columns chosen beforehand.",
    )
    t.require(
        t.matches("honest_scores", honest_scores),
        "These are not the accuracies of the pipeline that the task describes.",
        "keep 20 features, end with `GaussianNB()`, pass `cv=cv`, and score by accuracy.",
    )


@t.self_check
def check_nested_scores(nested_scores):
    from sklearn.dummy import DummyClassifier
    from sklearn.model_selection import KFold

    # The only setting is which class to name. The best one differs between the outer folds.
    labels = np.concatenate([np.arange(8) < positives for positives in (7, 5, 2)]).astype(int)
    model, grid = DummyClassifier(strategy="constant", constant=0), {"constant": [0, 1]}
    scores = t.returned(nested_scores, model, grid, np.zeros((24, 1)), labels, KFold(2), KFold(3))
    t.require(
        np.size(scores) == 3,
        f"With 3 outer folds there should be 3 scores, not {np.size(scores)}.",
        "return one accuracy for each fold of `outer_cv`. The search uses `inner_cv`.",
    )
    t.require(
        not t.close(scores, np.array([7, 5, 2]) / 8),
        "The hyperparameter was chosen once, using all the rows.",
        "cross-validate the search itself, not its `best_estimator_`.",
    )
    t.require(
        t.close(scores, np.array([1, 5, 2]) / 8),
        "These are not the tuned model's accuracies on the outer test folds.",
        "search `grid` on each outer training set, then score its choice on the outer test fold.",
    )


@t.self_check
def check_group_folds(group_folds):
    t.attempted(group_folds=group_folds)
    copies = t.news_partition(group_folds, 300, 5).reshape(100, 3)
    divided = np.flatnonzero(np.ptp(copies, axis=1))
    t.require(
        not divided.size,
        f"{divided.size} of the 100 stories have copies in both the training and the test rows.",
        "use a splitter that knows about groups, and pass it `groups=story`.",
    )


@t.self_check
def check_time_folds(time_folds):
    t.attempted(time_folds=time_folds)
    pairs = t.news_pairs(time_folds)
    t.require(len(pairs) == 5, f"There are {len(pairs)} pairs.", "make five.")
    for number, (train, test) in enumerate(pairs, start=1):
        t.require(
            0 <= train.min() <= train.max() < test.min(),
            f"Round {number} trains on day {train.max()} and is tested on day {test.min()}.",
            "train only on days that come before all the test days.",
        )
    tested = np.concatenate([test for _, test in pairs])
    t.require(
        len(set(tested)) == len(tested) and tested.max() < 120,
        "Some days are tested twice, or lie beyond the 120 days.",
        "split `days`, and move the test fold forward from round to round.",
    )


_start({'lab': '4b-tuning-and-leakage',
 'source': 'source/4b-tuning-and-leakage',
 'variants': 0,
 'public': {'explained': {'right': 'cb313d616d31', 'rtol': 1e-06, 'atol': 0.01, 'long': False},
            'best_features': {'right': '0199b2939f29', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'forward_features': {'right': '14507103d203', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'lasso_features': {'right': '55002efcdeb6', 'rtol': 1e-06, 'atol': 0, 'long': False},
            'honest_scores': {'right': 'ef93ffc39683',
                              'rtol': 1e-06,
                              'atol': 0.0001,
                              'long': False}}})

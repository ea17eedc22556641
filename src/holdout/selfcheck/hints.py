"""Hints for mistakes in Python itself."""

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

from holdout.selfcheck.messages import _Brief, _wrapped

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

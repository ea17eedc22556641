"""A test cell's points, from its outputs.

A right answer earns no less than under nbgrader, and a wrong one no more. Where the outputs could
mean either, those of the solution decide.
"""

import ast
import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from nbformat import NotebookNode
from nbgrader.utils import determine_grade

from holdout.notebook.cells import first_error, is_test, worth
from holdout.notebook.imports import parse_cell
from holdout.notebook.record import add_notes, notes

# numpy shows 0.5 as np.float64(0.5), and False as np.False_.
_NUMPY_SCALAR = re.compile(r"np\.\w+\((.*)\)|np\.(\w+)_|array\(([^\[\]]*)\)")
_NO = re.compile(r"False|<NA>|TestResults\(failed=[1-9].*")
_WARNING = re.compile(r"(?m)^\S.*:\d+: \w*Warning: .*\n?(?:  .*\n?)?")
_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d+:\d\d:\d\d(?:[.,]\d+)?|\d[\d.e-]* ?(?:[mµn]?s|sec\w*)\b")


@dataclass(frozen=True)
class Shown:
    """What a test that raised nothing has to say."""

    value: str = ""  # Of its last line.
    complaint: str = ""  # Its own words on stderr.


def has_error(cell: NotebookNode) -> bool:
    return first_error(cell) is not None


def score(cell: NotebookNode) -> float | None:
    """None where a person has to mark it."""
    if not is_test(cell):
        return determine_grade(cell)[0]
    if has_error(cell):
        return 0.0
    return notes(cell).get("credit", _at_face_value(_value(cell), worth(cell)))


def shown(cell: NotebookNode, complaint: str | None, ignored: str) -> Shown:
    """With no `complaint` to go by, all on stderr but Python's warnings is taken for the test's."""
    if complaint is None:
        texts = (output.text for output in cell.outputs if output.get("name") == "stderr")
        complaint = _WARNING.sub("", "".join(texts))
    return Shown(_value(cell), "" if ignored and re.search(ignored, complaint) else complaint)


def settle(cell: NotebookNode, own: Shown, solution: Callable[[], Shown | None]) -> bool:
    """Note the points of a test, where `score` could not tell. Returns whether it complained."""
    if has_error(cell):
        return False
    complains = bool(own.complaint) and not _says_the_same(own, solution())
    points = 0.0 if complains else _credit(cell, own.value, solution)
    if points != score(cell):
        add_notes(cell, credit=points)
    return complains


def _says_the_same(own: Shown, right: Shown | None) -> bool:
    """Some tools, such as unittest, report success on stderr too."""
    return right is not None and _TIME.sub("", own.complaint) == _TIME.sub("", right.complaint)


def _credit(cell: NotebookNode, value: str, solution: Callable[[], Shown | None]) -> float:
    most, number = worth(cell), _number(value)
    if number == most or (number is None and not _NO.fullmatch(_plain(value))):
        return most
    stocks, asserted = _under_stock(value, most), _asserts_its_value(cell.source)
    if number is not None and stocks == number and not asserted:
        return number
    if (right := solution()) is None:
        return stocks
    expected = _number(right.value)
    if number is None:
        return most if _plain(right.value) == _plain(value) else 0.0
    if expected == most:  # The value is the points, unless it is only what the test examined.
        return stocks if asserted else _at_face_value(value, most)
    if expected is None:
        return stocks
    # A count or a score that falls short of the solution's is no measurement that passed.
    counts = expected.is_integer() and 0 <= expected < most
    passed = math.isclose(number, expected) or (not counts and (asserted or expected > most))
    return most if passed else stocks


def _under_stock(value: str, most: float) -> float:
    """nbgrader fails the whole submission for a number that is too large."""
    number = _number(value) if _plain(value) == value else None
    if number is None or not number >= 0:
        return most
    return number if number <= most else 0.0


def _at_face_value(value: str, most: float) -> float:
    if (number := _number(value)) is None:
        return 0.0 if _NO.fullmatch(_plain(value)) else most
    return number if 0 <= number <= most else 0.0


def _asserts_its_value(source: str) -> bool:
    """Whether the last line only shows something that an assertion has examined."""
    *before, last = parse_cell(source).body or [ast.Pass()]
    if not isinstance(last, ast.Expr):
        return False
    value = last.value
    while (
        isinstance(value, ast.Call) and value.args and ast.unparse(value.func) in ("round", "float")
    ):
        value = value.args[0]
    checks = [
        node.test if isinstance(node, ast.Assert) else node
        for statement in before
        for node in ast.walk(statement)
        if isinstance(node, ast.Assert)
        or (isinstance(node, ast.Call) and "assert" in ast.unparse(node.func))
    ]
    return ast.dump(value) in {ast.dump(node) for check in checks for node in ast.walk(check)}


def _value(cell: NotebookNode) -> str:
    results = (output for output in cell.outputs if output.output_type == "execute_result")
    return next(("".join(result.data.get("text/plain", "")) for result in results), "")


def _plain(value: str) -> str:
    scalar = _NUMPY_SCALAR.fullmatch(value)
    return "".join(filter(None, scalar.groups())) if scalar else value


def _number(value: str) -> float | None:
    try:
        return float(_plain(value))
    except ValueError:
        return None

"""The named parts of a hidden test, and the points that they earn."""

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

from holdout.selfcheck.answers import _near_misses
from holdout.selfcheck.cells import _source, quietly
from holdout.selfcheck.hints import _explain, _students_line
from holdout.selfcheck.messages import _Brief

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

"""Compares answers with the solution's values, which the release has stored."""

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

from holdout.selfcheck.answers import _near_misses, attempted, close, returned
from holdout.selfcheck.cells import _look_up, _source, quietly
from holdout.selfcheck.checks import _check, _run
from holdout.selfcheck.files import _RELEASE, _is_authors_copy, private_path, variant
from holdout.selfcheck.forms import _contents, _flat, _form_of, _settings, require_fitted
from holdout.selfcheck.messages import NotRight, require
from holdout.selfcheck.parts import _HAS_PARTS, _marking, _Part, _points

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

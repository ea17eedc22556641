"""What checks are made of: calls, numbers and choices."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from holdout.selfcheck.cells import _is_empty
from holdout.selfcheck.hints import _CALL, _stopped, _tried
from holdout.selfcheck.messages import NotAttempted, NotFinished, NotRight, require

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

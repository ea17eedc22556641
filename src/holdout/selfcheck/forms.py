"""Checks of arrays, frames, fitted models and plots, which name what differs."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from holdout.selfcheck.answers import attempted, choice, number
from holdout.selfcheck.messages import NotAttempted, NotRight, require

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

"""The options of `decimal` and NumPy that a test may set around its call of a student's code."""

import contextlib
import decimal
from collections.abc import Iterator
from typing import Any

import numpy as np

Options = dict[tuple[str, str], Any]  # By group and name.


def current() -> Options:
    context = decimal.getcontext()
    groups: dict[str, Any] = {
        "decimal": {"prec": context.prec, "rounding": context.rounding},
        "errors": np.geterr(),
        "printing": np.get_printoptions(),
    }
    return {(group, name): value for group in groups for name, value in groups[group].items()}


def changed_since(earlier: Options) -> Options:
    return {option: value for option, value in current().items() if value != earlier[option]}


@contextlib.contextmanager
def applied(options: Options) -> Iterator[None]:
    setters: dict[str, Any] = {
        "decimal": decimal.localcontext,
        "errors": np.errstate,
        "printing": np.printoptions,
    }
    with contextlib.ExitStack() as stack:
        for (group, name), value in options.items():
            stack.enter_context(setters[group](**{name: value}))
        yield

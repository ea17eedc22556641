"""Values cross unchanged, and no message builds anything but data."""

import collections
import datetime
import inspect
import itertools
import random
import warnings
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PosixPath

import msgpack
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from seeded import seeded

from holdout.runner.judge.remote import is_reference, make_reference
from holdout.runner.protocol import wire
from holdout.runner.protocol.channel import Malformed
from holdout.runner.protocol.objects import describe

pytestmark = pytest.mark.quick

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
FRAME = pd.DataFrame(
    {
        "number": [1.5, np.nan],
        "flag": [True, False],
        "text": ["a", None],
        "objects": pd.Series(["a", "b"], dtype=object),
        "nullable": pd.array([1, None]),
        "category": pd.Categorical(["x", "y"]),
        "bins": pd.cut([1, 9], 2),
        "date": pd.to_datetime(["2020-01-01", None]),
    }
)
OTHERS = [
    *({1: 2}.keys(), {1: 2}.values(), {1: 2}.items(), collections.deque([1], 3), bytearray(b"a")),
    *(datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 3), datetime.timedelta(1, 2)),
    *(Path("a/b"), np.dtype("f4"), np.dtype(object), pd.Timedelta(1)),
    *(
        pd.Period("2020-01"),
        pd.RangeIndex(3),
        pd.date_range("2020", periods=2),
        np.ma.array([1, 2], mask=[0, 1]),
    ),
    *(np.eye(2).view(np.matrix), np.rec.fromarrays([[1], [0.5]], names="a,b").view(np.ndarray)),
]


def crossed(value):
    return wire.unpack(wire.pack(value, repr), str)


@seeded(300)
@given(
    st.recursive(
        SCALARS, lambda s: st.lists(s) | st.tuples(s, s) | st.dictionaries(SCALARS, s), max_leaves=8
    )
)
def test_plain_values_cross_unchanged(value):
    assert repr(crossed(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        ...,
        range(2, 9, 3),
        {1, 2},
        1j,
        *OTHERS,
        Fraction(1, 3),
        Decimal("0.1"),
        np.float32(0.5),
        np.True_,
        list(np.arange(3)),
        [np.float32(1), np.float64(2)],
        np.str_("a"),
        np.str_(""),
        np.arange(6).reshape(2, 3).T,
        np.array([[1, "a"], [None, [2]]], dtype=object),
        np.array([], dtype=int),
        FRAME["category"],
        FRAME.groupby(["flag", "objects"])["number"].mean(),
    ],
    ids=repr,
)
def test_library_values_cross_unchanged(value):
    assert repr(crossed(value)) == repr(value)


@pytest.mark.parametrize("frame", [FRAME, FRAME.iloc[[0, 0], [0, 0, 3]], FRAME.iloc[:0], FRAME[[]]])
def test_frames_cross_unchanged(frame):
    pd.testing.assert_frame_equal(crossed(frame), frame)


def test_sparse_matrices_cross_unchanged():
    matrix = scipy.sparse.random(5, 4, density=0.5, format="csr", random_state=0)
    assert (crossed(matrix) != matrix).nnz == 0


# Between them, these reach every builder.
REAL = [
    *(..., int, 2**70, 1j, Fraction(1, 3), Decimal("0.1"), range(2, 9, 3)),
    *({1}, frozenset("a"), {"a": (1, None)}, type("Text", (str,), {})("a"), object()),
    *(np.eye(2), np.float32(0.5), list(np.arange(2)), np.array([1, "a"], dtype=object)),
    *(scipy.sparse.csr_matrix(np.eye(2)), scipy.sparse.csr_array(np.eye(2))),
    *(FRAME, FRAME["number"], pd.MultiIndex.from_arrays([[1, 2]]), pd.Timestamp(0)),
    *OTHERS,
]
MESSAGES = [wire.pack(each, lambda value: (1, *describe(value))) for each in REAL]
# A number here is small or impossible, so that no builder can fill the memory.
WRONG_PARTS = [
    *(None, True, 0, 1, -1, 2**62, 0.5, float("nan"), b"", bytes(8), bytes(32), "", "x", "1"),
    *("|O", "O", "|V8", "<i4,<i4", "<U2", "<M8[s]", "category", "period[D]", "Sparse[int]"),
    *("eval", "open", "type", "object", "__class__", "os.system"),
    *([], ["list"], ["tuple"], ["tuple", -1], ["tuple", 1, 1], ["list", "a", None], ["eval", "1"]),
    ["tuple", ["list", 0, 7], ["list", 0, -7]],  # Cells outside a sparse matrix.
    *({"a": 1}, msgpack.ExtType(1, b""), msgpack.Timestamp(0)),
]
ATOMS = {type(None), type(...), bool, int, float, complex, str, bytes, Fraction, Decimal}
ATOMS |= {bytearray, PosixPath, datetime.date, datetime.time, datetime.datetime, datetime.timedelta}
CONTAINERS = {list, tuple, set, frozenset, collections.deque, *map(type, OTHERS[:3])}
PANDAS_ATOMS = {pd.Timestamp, pd.Timedelta, pd.Period, pd.Interval, type(pd.NA), type(pd.NaT)}


def is_data(value):
    """Written apart from wire.py's own tables, so that a slip in those shows."""
    kind = type(value)
    if kind in ATOMS | PANDAS_ATOMS or is_reference(value):
        return True
    if kind in CONTAINERS:
        return all(map(is_data, value))
    if kind is dict:
        return is_data(list(value.items()))
    if isinstance(value, np.dtype):
        return value.kind in "biufcSUMmO"
    if kind is range:
        return len(value) <= 10**6
    if kind is type:
        return value in {*ATOMS, *CONTAINERS, dict, inspect.Parameter.empty}
    if value is np.ma.masked:
        return True
    if issubclass(kind, np.ndarray | np.void) and value.dtype.names:
        return all(is_data(value[name]) for name in value.dtype.names)
    if kind in (np.ndarray, np.matrix, np.ma.MaskedArray) or issubclass(kind, np.generic):
        return is_data(value.tolist()) if value.dtype == object else value.dtype.kind in "biufcSUMm"
    if kind in (scipy.sparse.csr_matrix, scipy.sparse.csr_array):
        return all(0 <= index < value.shape[-1] for index in value.indices) and is_data(value.data)
    if kind is pd.DataFrame:
        return is_data([value.index, value.columns, *(column for _, column in value.items())])
    if kind is pd.Series:
        return is_data([value.index, value.name, value.array])
    if issubclass(kind, pd.Index):
        return is_data([*value.names, *value])
    return issubclass(kind, pd.api.extensions.ExtensionArray) and is_data([*value])


def no_answer(*question):
    raise RuntimeError("the student's process raised")


def is_accepted(message):
    """Any outcome but data or Malformed fails the test."""
    try:
        with warnings.catch_warnings(record=True):
            value = wire.unpack(message, lambda description: make_reference(no_answer, description))
    except Malformed:
        return False
    assert is_data(value), msgpack.unpackb(message)
    return True


def nodes(tree):
    """Each [kind, *parts] in it."""
    if type(tree) is list and tree:
        yield tree
        for part in tree:
            yield from nodes(part)


NODES = [node for message in MESSAGES for node in nodes(msgpack.unpackb(message))]
ONE_OF_EACH = {node[0]: node for node in reversed(NODES)}
PARTS = [*WRONG_PARTS, *ONE_OF_EACH.values()]


@pytest.mark.parametrize("dtype", ["|O", "|V8", "<i4,<i4"])
def test_bytes_cannot_become_pointers(dtype):
    assert is_accepted(msgpack.packb(["array", "<i8", ["tuple", 1], b"\x01" * 8]))
    assert not is_accepted(msgpack.packb(["array", dtype, ["tuple", 1], b"\x01" * 8]))


@pytest.mark.parametrize("kind", [*wire._BUILDERS, "reference"])
def test_a_real_kind_with_a_wrong_part_is_refused_or_is_data(kind):
    node = ONE_OF_EACH[kind]
    assert is_accepted(msgpack.packb(node))
    places = itertools.product(range(1, len(node) + 1), PARTS)
    changed = ([*node[:at], part, *node[at + 1 :]] for at, part in places)
    assert False in {is_accepted(msgpack.packb(each)) for each in changed}


def with_wrong_parts(message, chance):
    tree = msgpack.unpackb(message)
    for node in chance.choices([*nodes(tree)], k=chance.randint(1, 3)):
        at = chance.randrange(len(node))
        node[at] = chance.choice(PARTS if at else [*ONE_OF_EACH])
    return msgpack.packb(tree)


def with_wrong_bytes(message, chance):
    damaged = bytearray(message)
    for at in chance.choices(range(len(message)), k=chance.randint(1, 3)):
        damaged[at] = chance.choice([chance.randrange(256), damaged[at] ^ 1])
    return bytes(damaged)


@pytest.mark.parametrize("damage", [with_wrong_parts, with_wrong_bytes])
def test_a_damaged_message_is_refused_or_is_data(damage):
    chance = random.Random(0)
    accepted = [is_accepted(damage(message, chance)) for message in MESSAGES * 200]
    assert 0.05 < np.mean(accepted) < 0.95, "the damage is too heavy or too light to show anything"

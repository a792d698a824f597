"""join and a Bloom filter agree with a serial model on keys of two different types."""

import itertools
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

FLOATS = [0.1, 0.5, -0.0, 1.255, 2**-30, 0.1 + 0.2, 2.0**63, 1e23, 1e30, math.nan, math.inf]
NUMBERS = {
    "float64": np.array(FLOATS),
    "float32": np.float32(FLOATS),
    "uint64": np.uint64([0, 1, 2**63, 9223372036854776000]),
    "floats and long integers": [*FLOATS, 2**53 + 1, None],
    "cents": [*map(Decimal, ["0.10", "0.50", "1.25", "0.00", "0.30"]), None],
    "whole": [*map(Decimal, [0, 2**53 + 1, 2**63, 9223372036854776000, 10**23, 1e23, 1e30])],
    "long": [*map(Decimal, [2**-30, repr(2**-30), "0.30000000000000004", "0.10000000000000001"])],
}


def matches(a, b):
    if isinstance(b, Decimal):
        a, b = b, a
    if isinstance(a, Decimal) and isinstance(b, float) and math.isfinite(b) and b % 1:
        return Fraction(a) in (Fraction(b), Fraction(repr(b)))
    return a is not None and (a == b or (a != a and b != b))


def pairs_of(*sides):
    lists = [side if isinstance(side, list) else side.tolist() for side in sides]
    rows = itertools.product(*map(enumerate, lists))
    return [(i, j) for (i, a), (j, b) in rows if matches(a, b)]


@pytest.mark.parametrize("right", NUMBERS)
def test_join_matches_decimals_and_other_numbers(satom, right):
    for name, left in NUMBERS.items():
        found = zip(*satom.join(left, NUMBERS[right]), strict=True)
        assert list(found) == pairs_of(left, NUMBERS[right]), name


@pytest.mark.parametrize("right", NUMBERS)
def test_a_filter_keeps_every_row_that_joins(satom, right):
    known = satom.BloomFilter(100, 1e-9)
    known.add(NUMBERS[right])
    for name, left in NUMBERS.items():
        joined = {row for row, _ in pairs_of(left, NUMBERS[right])}
        nans = {row for row, key in enumerate(left) if key != key}
        assert joined <= set(np.flatnonzero(known.contains(left))) <= joined | nans, name


def test_floats_among_long_integers_are_not_cut_to_decimals(satom):
    with pytest.raises(TypeError, match="holds float64, which cannot be taken as decimal"):
        satom.BloomFilter(10, key_dtype="decimal(18, 2)").add([1.255, 2**53 + 1])


@pytest.mark.parametrize("other", [[1], [0.5], [2**70], [Decimal(1)], np.array([1], "m8[s]")])
def test_times_against_another_kind_name_both_sides(satom, other):
    times = np.array([1], "M8[s]")
    with pytest.raises(TypeError, match=r"`left` holds datetime64\[s\], and `right` (numb|timed)"):
        satom.join(times, other)


@pytest.mark.frameworks
@pytest.mark.parametrize("is_sorted", [False, True])
def test_unique_of_dictionaries_that_pyarrow_cannot_unify(satom, is_sorted):
    import pyarrow as pa

    with_nulls = [["b", None, "a"], [], [None, "c", "b"]]
    too_many = [[str(n) for n in range(start, 200, 2)] for start in (0, 1)]
    for chunks in (with_nulls, too_many):
        column = pa.chunked_array(
            pa.DictionaryArray.from_arrays(np.arange(len(c), dtype="i1"), pa.array(c, "str"))
            for c in chunks
        )
        expected = list(dict.fromkeys(column.to_pylist()))
        if is_sorted:
            expected.sort(key=lambda word: (word is None, word))
        found = satom.unique(column, sorted=is_sorted)
        assert (found.type, found.to_pylist()) == (column.type, expected)

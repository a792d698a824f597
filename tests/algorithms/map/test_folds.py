"""Apply: every fold on every type of value."""

import numpy as np
import pytest
from algorithms.map.inputs import UNSIGNED, any_values, distinct_keys, drawn, highest
from algorithms.map.reference import bits_of, numbers, same, with_one_nan
from support.libsatom import FLOATS, INTEGERS
from support.maps import FOLDS, bits_type

NAN, INF = np.nan, np.inf

# A key's values, then their sum, least and greatest.
SPECIAL = [
    ([-0.0, -0.0], -0.0, -0.0, -0.0),
    ([0.0, -0.0], 0.0, -0.0, 0.0),
    ([-0.0, 0.0], 0.0, -0.0, 0.0),
    ([NAN, 3], NAN, 3, 3),
    ([-3, -NAN], NAN, -3, -3),
    ([NAN, -NAN], NAN, NAN, NAN),
    ([INF, -INF], NAN, -INF, INF),
    ([-INF, -INF], -INF, -INF, -INF),
    ([INF, INF], INF, INF, INF),
    ([-1, 64], 63, -1, 64),
    ([-7, -2], -9, -7, -2),
]


def exact_terms(rng, word, keys, pool):
    """Floats whose sums are exact in any order: under 100 for a key are not -0. Odd keys get
    subnormals."""
    sign = bits_of([-0.0], word)[0]
    terms = np.full(len(keys), sign)
    rows = rng.choice(len(keys), min(len(keys), 30 * len(pool)), replace=False)
    rows = rows[np.argsort(keys[rows], kind="stable")]
    rows = rows[np.arange(len(rows)) - np.searchsorted(keys[rows], keys[rows]) < 100]
    magnitudes = np.where(keys[rows] & 1, 1, bits_of([1.0], word)[0]).astype(bits_type(word))
    terms[rows] = magnitudes | sign * (rng.random(len(rows)) < 0.3)
    return terms


@pytest.mark.parametrize("how", FOLDS)
@pytest.mark.parametrize("word", INTEGERS + FLOATS)
def test_group_by(new_map, rng, word, how):
    """Random bits make integer sums wrap, and give NaNs of every kind."""
    cases = [(40, 500, "uniform"), (100, 70_000, "uniform"), (30_000, 70_000, "zipf")]
    for key_word, (groups, rows, pattern) in zip(rng.permutation(UNSIGNED), cases, strict=False):
        table, pool = new_map(key_word, word), distinct_keys(rng, key_word, groups)
        for _ in range(2):
            keys = drawn(rng, pool, rows, pattern)
            is_float_sum = word in FLOATS and how == "add"
            values = (
                exact_terms(rng, word, keys, pool) if is_float_sum else any_values(rng, word, rows)
            )
            table.run(how, keys, values)
        table.check()


@pytest.mark.parametrize("how", FOLDS)
@pytest.mark.parametrize("word", FLOATS)
@pytest.mark.parametrize("way", ["one batch", "two batches", "among many rows"])
def test_special_floats(new_map, word, how, way):
    table, keys = new_map("u32", word), np.arange(len(SPECIAL), dtype=np.uint32)
    first, second = (bits_of([case[0][i] for case in SPECIAL], word) for i in range(2))
    if way == "two batches":
        table.run(how, keys, first)
        table.run(how, keys, second)
    else:
        others = 0 if way == "one batch" else 70_000
        rows = np.concatenate([keys, np.full(others, 99), keys])
        table.run(how, rows, np.concatenate([first, np.zeros(others, first.dtype), second]))
    expected = bits_of([case[1 + list(FOLDS).index(how)] for case in SPECIAL], word)
    same(with_one_nan(table.find(keys)[0], word), with_one_nan(expected, word))


@pytest.mark.parametrize("word", INTEGERS)
@pytest.mark.parametrize("key_word", ["u8", "u32", "u64"])
def test_a_sum_wraps_within_its_type(new_map, key_word, word):
    """A carry must not stay in a field that is wider than the value, nor reach the next slot."""
    table, keys = new_map(key_word, word), np.arange(150)
    table.run("add", np.tile(keys, 2), np.full(300, highest(word), np.uint64))
    table.run("add", keys, np.full(150, 5))
    table.run("max", keys, np.full(150, 4))
    assert (numbers(table.values, word) == 4).all()
    table.check()

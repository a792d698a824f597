"""Indices from 1 must give what the same indices from 0 give, which test_scatter.py checks."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.arrays import as_type, keys
from support.libsatom import OPERATIONS, REPRODUCIBLE, SatomError, word_of


def scattered(device, op, out, index, values, **members):
    arrays = {"out": device.put(out), "index": device.put(index), "values": device.put(values)}
    arrays["positions"] = device.filled(out.size, 8, 0)
    shape = {"cells": len(out), "count": len(index), "width": out.size // len(out)}
    device.scatter(op, word_of(out), word_of(index), **shape, **arrays, **members)
    positions = device.get(arrays["positions"], out.size, np.int64)
    device.call("stream_wait")
    return device.get(arrays["out"], out.size, out.dtype), positions


@pytest.mark.parametrize(("op", "flags"), [*((op, 0) for op in OPERATIONS), ("add", REPRODUCIBLE)])
def test_every_operation(device, rng, op, flags):
    # Private copies, a partition, picking by owner, and steps that follow the index.
    shapes = [(70_001, 37, 1, "i32"), (70_001, 100_000, 1, "i64"), (9001, 5000, 8, "u32")]
    for count, cells, width, index_word in [*shapes, (5, 3000, 2, "u64")]:
        device.call("stream_set_threads", 8)
        index = as_type([0, cells - 1, *rng.integers(0, cells, count)], index_word)
        values = rng.choice([-1, 1], (len(index), width)).astype("f4")
        out = np.full((cells, width), 3, "f4")
        expected, positions = scattered(device, op, out, index, values, flags=flags)
        found = scattered(device, op, out, index + 1, values, flags=flags, index_base=1)
        assert_array_equal(found[0], expected)
        assert_array_equal(found[1], positions + op.startswith("arg"))


@pytest.mark.parametrize("width", [1, 2])
def test_heavy_cells_are_still_summed_in_f64(device, rng, width):
    """With no scratch, the cells of a long sum are found by a sample of the indices."""
    device.call("stream_set_scratch_limit", 0)
    index = np.where(rng.random(400_000) < 0.9, 70_000, keys(rng, "uniform", 400_000, 70_000) + 1)
    values = np.full((len(index), width), 0.1, "f4")
    found, _ = scattered(
        device, "add", np.zeros((70_000, width), "f4"), index, values, index_base=1
    )
    expected = np.repeat(np.bincount(index)[1:] * float(values[0, 0]), width)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_positions_need_no_out(device):
    positions = device.filled(2, 8, 0xFF)
    arrays = {"index": device.put(np.array([2, 2])), "values": device.put(np.array([3, 8]))}
    shape = {"cells": 2, "count": 2, "index_base": 1}
    device.scatter("argmax", "i64", "i64", positions=positions, **shape, **arrays)
    assert list(device.get(positions, 2, np.int64)) == [0, 2]


@pytest.mark.parametrize("op", ["add", "assign", "argmin"])
@pytest.mark.parametrize(
    ("index_word", "bad"), [("i32", 0), ("u32", 0), ("i32", -(2**31)), ("i64", 4), ("u64", 0)]
)
def test_a_bad_index_is_reported_from_1_and_skipped(device, op, index_word, bad):
    start = device.filled(5, 8, 0)
    arrays = {"out": start + 8, "positions": device.filled(3, 8, 0)}
    arrays["index"] = device.put(as_type([3, bad, 1], index_word))
    arrays["values"] = device.put(np.array([7, 8, 9]))
    with pytest.raises(SatomError, match=f"index {bad} at position 2 is out of range for 3 cells"):
        device.scatter(op, "i64", index_word, cells=3, count=3, index_base=1, **arrays)
        device.call("stream_wait")
    assert list(device.get(start, 5, np.int64)) == [0, 9, 0, 7, 0]


def test_the_least_i32_does_not_wrap_to_a_cell(device, zeros):
    out = zeros(2**31, np.zeros(2, np.uint8))
    arrays = {"out": out, "values": device.filled(2, 1, 5)}
    arrays["index"] = device.put(np.array([2**31 - 1, -(2**31)], np.int32))
    with pytest.raises(SatomError, match=f"index {-(2**31)} at position 2 "):
        device.scatter("add", "u8", "i32", cells=2**31, count=2, index_base=1, **arrays)
        device.call("stream_wait")
    assert list(device.get(out + 2**31 - 2, 2, np.uint8)) == [5, 0]

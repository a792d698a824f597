"""Threads whose calls have the same target lose nothing."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import libsatom
from support.maps import FOLDS, Map

THREADS, ROUNDS, COUNT = 4, 10, 1_000_000


def in_threads(work):
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(lambda number: [work(number) for _ in range(ROUNDS)], range(THREADS)))


@pytest.mark.parametrize("shift", [0, 7], ids=["the same cells", "cells that overlap"])
@pytest.mark.parametrize(("word", "flags"), [("i64", 0), ("f32", 0), ("f64", 1)])
def test_scatters(cpu, rng, word, flags, shift):
    cells, dtype = 100, libsatom.dtype_of(word)
    index, expected = rng.integers(0, cells, COUNT), np.zeros(cells + shift * THREADS, dtype)
    out = cpu.put(expected)
    rows = {"count": COUNT, "index": cpu.put(index), "values": cpu.put(np.ones(COUNT, dtype))}

    def work(number):
        start = out + number * shift * dtype.itemsize
        cpu.scatter("add", word, "i64", flags=flags, cells=cells, out=start, **rows)

    in_threads(work)
    for number in range(THREADS):
        expected[number * shift :][:cells] += ROUNDS * np.bincount(index)
    assert_array_equal(cpu.get(out, expected.size, dtype), expected)


def test_histograms_beside_scatters(cpu, rng):
    index, counts = rng.integers(0, 8, COUNT), cpu.filled(8, 8, 0)
    rows = {"count": COUNT, "index": cpu.put(index), "values": cpu.put(np.ones(COUNT, np.int64))}
    bins = cpu.even_bins("i64", 8, 0, 8)

    def work(number):
        if number % 2:
            cpu.call("histogram", bins, rows["index"], COUNT, counts, 1)
        else:
            cpu.scatter("add", "i64", "i64", cells=8, out=counts, **rows)

    in_threads(work)
    cpu.call("bins_destroy", bins)
    assert_array_equal(cpu.get(counts, 8, np.int64), THREADS * ROUNDS * np.bincount(index))


def test_a_map_that_grows_among_writers_and_readers(cpu):
    table, step = Map(cpu, "u64", "u64"), 20_000
    keys, ones = cpu.put(np.arange(step * ROUNDS)), cpu.put(np.ones(step, np.uint64))
    found = [cpu.filled(step, 1, 0) for _ in range(THREADS)]
    starts = [iter(range(0, step * ROUNDS, step)) for _ in range(THREADS)]

    def work(number):
        batch = keys + 8 * next(starts[number])
        table.call("apply", FOLDS["add"], batch, ones, step)
        table.call("contains", batch, step, found[number])
        assert cpu.get(found[number], step, bool).all()

    in_threads(work)
    assert_array_equal(table.entries()[1], np.full(step * ROUNDS, THREADS))
    table.destroy()

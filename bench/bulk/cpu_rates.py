"""cpu_rates.py LIBRARIES FILTER: the CPU paths beside NumPy and DataSketches."""

import os
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import datasketches  # type: ignore[import-untyped, unused-ignore]
import numpy as np
from bulk import libsatom
from numpy.typing import NDArray
from tables import Row, figure, print_table

COUNT = 2**25
THREADS = min(8, len(os.sched_getaffinity(0)))
Work = Callable[[], object]


def rate(work: Work, count: int = COUNT, runs: int = 5) -> float:
    """The median, in millions of items a second."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return count / float(np.median(seconds)) / 1e6


@cache
def keys(pattern: str, limit: int) -> NDArray[np.int64]:
    rng = np.random.default_rng(1)
    if pattern == "uniform":
        return rng.integers(0, limit, COUNT)
    weights = np.arange(1, limit + 1) ** -1.1
    drawn = np.repeat(rng.permutation(limit), rng.multinomial(COUNT, weights / weights.sum()))
    return rng.permutation(drawn)


def compare(stream: libsatom.Stream, ours: Work, peer_name: str, peer: float) -> list[str]:
    rates = []
    for threads in (1, THREADS):
        stream.call("stream_set_threads", threads)
        rates.append(rate(ours))
    return [peer_name, *map(figure, [peer, *rates]), f"{rates[1] / peer:.1f}"]


def histogram(stream: libsatom.Stream, word: str, bins: int, pattern: str) -> list[str]:
    drawn = keys(pattern, bins)
    samples = drawn.astype(libsatom.dtype_of(word))
    peer: Work
    name, peer = "bincount", partial(np.bincount, samples, minlength=bins)
    if word == "f32":
        samples += np.random.default_rng(2).random(COUNT, np.float32) / 2
        name, peer = "histogram", partial(np.histogram, samples, bins, (0, bins))
    made, counts = stream.even_bins(word, bins, 0, bins), np.empty(bins, np.int64)
    ours = partial(
        stream.call, "histogram", made, samples.ctypes.data, COUNT, counts.ctypes.data, 0
    )
    row = compare(stream, ours, name, rate(peer, runs=3))
    assert np.array_equal(counts, np.bincount(drawn, minlength=bins))
    stream.call("bins_destroy", made)
    return row


def given_edges(stream: libsatom.Stream, bins: int) -> list[str]:
    rng = np.random.default_rng(3)
    samples, edges = rng.standard_normal(COUNT, np.float32), np.sort(rng.standard_normal(bins + 1))
    made, counts = stream.given_bins("f32", edges), np.empty(bins, np.int64)
    ours = partial(
        stream.call, "histogram", made, samples.ctypes.data, COUNT, counts.ctypes.data, 0
    )
    row = compare(stream, ours, "histogram", rate(partial(np.histogram, samples, edges), runs=3))
    stream.call("bins_destroy", made)
    return row


def scatter(stream: libsatom.Stream, op: str, cells: int, pattern: str) -> list[str]:
    index, values = keys(pattern, cells), np.random.default_rng(4).random(COUNT, np.float32)
    out = np.zeros(cells, np.float32)
    arrays = {"out": out.ctypes.data, "index": index.ctypes.data, "values": values.ctypes.data}
    ours = partial(stream.scatter, op, "f32", "i64", cells=cells, count=COUNT, **arrays)
    ufunc = np.add if op == "add" else np.maximum
    peer = rate(partial(ufunc.at, out, index, values), runs=3)
    return compare(stream, ours, f"{ufunc.__name__}.at", peer)


def hll(stream: libsatom.Stream, profile: str, precision: int) -> list[str]:
    items = np.arange(COUNT)
    some, theirs = items[: 2**20].tolist(), datasketches.hll_sketch(precision, datasketches.HLL_8)
    peer = rate(lambda: list(map(theirs.update, some)), len(some), runs=3)
    sketch = stream.make("hll_create", libsatom.PROFILES[profile], precision)
    code = libsatom.code_of("i64")
    ours = partial(stream.call, "hll_add", sketch, code, items.ctypes.data, COUNT)
    row = compare(stream, ours, "DataSketches, from Python", peer)
    stream.call("hll_destroy", sketch)
    # The peer's rate is mostly the cost of a Python call for each item, so a ratio would mislead.
    return [*row[:-1], "-"]


def main(libraries: Path, wanted: str) -> None:
    stream = libsatom.Stream(libsatom.Library(libraries / "libsatom.so"), "cpu")
    histograms: list[tuple[Any, ...]] = [
        ("u8", 256, "uniform"),
        ("i64", 1000, "uniform"),
        ("i32", 10**6, "uniform"),
        ("i32", 10**6, "Zipf"),
        ("f32", 1000, "uniform"),
    ]
    scatters: list[tuple[Any, ...]] = [
        ("add", 1000, "uniform"),
        ("add", 10**6, "uniform"),
        ("add", 10**6, "Zipf"),
        ("add", 2**25, "uniform"),
        ("max", 1000, "uniform"),
    ]
    rows: list[Row] = [
        *(
            ("histogram, {}, {} bins, {}".format(*c), partial(histogram, stream, *c))
            for c in histograms
        ),
        ("histogram, f32, 1000 uneven bins", partial(given_edges, stream, 1000)),
        *(
            ("scatter {}, f32, {} cells, {}".format(*c), partial(scatter, stream, *c))
            for c in scatters
        ),
        *(
            (f"HyperLogLog, {p}, precision 14", partial(hll, stream, p, 14))
            for p in libsatom.PROFILES
        ),
    ]
    columns = ["Case", "Peer", "Its rate", "1 thread", f"{THREADS} threads", "Times the peer"]
    print_table(f"CPU, M items/s on 2^25 items, NumPy {np.__version__}", columns, rows, wanted)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])

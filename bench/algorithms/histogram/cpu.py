"""The histogram on the CPU, beside NumPy and PyTorch."""

from functools import partial
from typing import Any

import numpy as np
from datafile import Figures
from harness import on_cpu, rows
from harness.on_cpu import COUNT, Work, stream
from numpy.typing import NDArray
from support import libsatom


def our_rates(made: int, samples: NDArray[Any], expected: NDArray[Any]) -> Figures:
    counts = np.empty(len(expected), np.int64)
    work = partial(
        stream.call, "histogram", made, samples.ctypes.data, COUNT, counts.ctypes.data, 0
    )
    rates = on_cpu.our_rates(work, partial(np.array_equal, counts, expected))
    stream.call("bins_destroy", made)
    return rates


def even_bins(word: str, bins: int, pattern: str) -> Figures:
    drawn, torch = on_cpu.keys(pattern, bins), on_cpu.pytorch()
    samples = drawn.astype(libsatom.dtype_of(word))
    peers: dict[str, Work]
    if word == "f32":
        samples += np.random.default_rng(2).random(COUNT, np.float32) / 2
        peers = {"NumPy": partial(np.histogram, samples, bins, (0, bins))}
        if torch:
            peers["PyTorch"] = partial(torch.histc, torch.from_numpy(samples), bins, 0, bins)
    else:
        peers = {"NumPy": partial(np.bincount, samples, minlength=bins)}
        if torch:
            peers["PyTorch"] = partial(torch.bincount, torch.from_numpy(samples), minlength=bins)
    expected = np.bincount(drawn, minlength=bins)
    return our_rates(stream.even_bins(word, bins, 0, bins), samples, expected) | on_cpu.peer_rates(
        peers
    )


def given_edges(samples: NDArray[np.float32], edges: NDArray[np.float32]) -> Figures:
    theirs = partial(np.histogram, samples, edges)
    rates = our_rates(stream.given_bins("f32", edges), samples, theirs()[0])
    return rates | on_cpu.peer_rates({"NumPy": theirs})


def main() -> None:
    contenders = [*on_cpu.OURS, "NumPy", "PyTorch"]
    table = rows.Table("Histogram on the CPU", "M samples/s", contenders, on_cpu.software())
    for case in [
        ("u8", 256, "uniform"),
        ("i64", 1000, "uniform"),
        ("i32", 10**6, "uniform"),
        ("i32", 10**6, "Zipf"),
        ("f32", 1000, "uniform"),
    ]:
        table.row("{}, {} bins, {}".format(*case), "", partial(even_bins, *case))
    rng = np.random.default_rng(3)
    normal = rng.standard_normal(COUNT, np.float32)
    uneven = np.sort(rng.standard_normal(1001, np.float32))
    table.row("f32, 1000 uneven bins", "", partial(given_edges, normal, uneven))
    logarithmic = np.geomspace(1e-4, 1e4, 1001, dtype=np.float32)
    table.row(
        "f32, 1000 logarithmic bins", "", lambda: given_edges(np.exp(3 * normal), logarithmic)
    )
    rows.finish()


if __name__ == "__main__":
    main()

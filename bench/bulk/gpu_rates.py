"""gpu_rates.py LIBRARIES FILTER: the GPU kernels beside CUB and PyTorch, on PyTorch's arrays."""

import ctypes
import math
import statistics
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]
from bulk import libsatom
from tables import Row, figure, figures, print_table

PATTERNS = ["uniform", "Zipf", "sorted", "equal"]
SAMPLES, VALUES = 2**28, 2**26
DTYPES = {"u8": "uint8", "i32": "int32", "i64": "int64", "f16": "float16", "f32": "float32"}
DTYPES |= {"f64": "float64"}
Tensor = Any
Work = Callable[[], object]


def seconds(work: Work) -> float:
    """The median of 9 runs, or one run of over 4 ms, after a warm-up."""
    times: list[float] = []
    for runs in (1, 9):
        events = [torch.cuda.Event(enable_timing=True) for _ in range(runs + 1)]
        # A busy GPU lets the host queue every run ahead of time.
        torch.cuda._sleep(200_000 * runs)
        work()
        events[0].record()
        for event in events[1:]:
            work()
            event.record()
        events[-1].synchronize()
        times = [a.elapsed_time(b) / 1e3 for a, b in zip(events, events[1:], strict=False)]
        if times[0] > 0.004:
            break
    return statistics.median(times)


def rate(count: int, work: Work) -> float:
    """In 10^9 a second."""
    return count / seconds(work) / 1e9


@lru_cache(len(PATTERNS))
def keys(pattern: str, count: int, limit: int) -> Tensor:
    """Zipf has exponent 1.1, and its frequent keys lie anywhere in the range."""
    if pattern == "uniform":
        return torch.randint(limit, (count,))
    if pattern == "sorted":
        return torch.arange(count) * limit // count
    if pattern == "equal":
        return torch.full((count,), limit * 2 // 3)
    below = (torch.arange(1, limit + 1, dtype=torch.float64) ** -1.1).cumsum(0)
    ranks = torch.searchsorted(below, torch.rand(count, dtype=torch.float64) * below[-1])
    return torch.randperm(limit)[ranks]


def typed(tensor: Tensor, word: str) -> Tensor:
    return tensor.to(getattr(torch, DTYPES[word]))


class Bench:
    """Each case gives satom's rate, and then its peers' if they are wanted."""

    def __init__(self, libraries: Path):
        self.stream = libsatom.Stream(libsatom.Library(libraries / "libsatom.so"), "cuda:0", 0)
        self.peers = ctypes.CDLL(str(libraries / "libbulk-peers.so"))

    def read_bandwidth(self) -> float:
        data = torch.randint(1, 2**62, (SAMPLES,))
        arguments = ctypes.c_void_p(data.data_ptr()), ctypes.c_size_t(data.nbytes)
        return rate(data.nbytes, partial(self.peers.read_memory, *arguments))

    def cub_rate(self, word: str, samples: Tensor, bins: int) -> float:
        """0 where it cannot run: its scratch grows with the bins, and it indexes that by an int."""
        counts, size = torch.empty(bins, dtype=torch.int32), ctypes.c_size_t()
        arrays = [ctypes.c_void_p(tensor.data_ptr()) for tensor in (samples, counts)]
        arguments = ctypes.byref(size), arrays[0], len(samples), arrays[1], bins
        function = getattr(self.peers, f"cub_histogram_{word}")
        if function(None, *arguments) != 0 or size.value >= 2**33:
            return 0
        scratch = torch.empty(size.value, dtype=torch.uint8)
        return rate(
            len(samples), partial(function, ctypes.c_void_p(scratch.data_ptr()), *arguments)
        )

    def histogram(
        self, word: str, bins: int, pattern: str, peers: bool = True, count: int = SAMPLES
    ) -> list[float]:
        drawn = keys(pattern, count, bins)
        samples, counts = typed(drawn, word), torch.empty(bins, dtype=torch.int64)
        theirs = partial(torch.bincount, samples, minlength=bins)
        if word == "f32":
            samples += torch.rand(count) / 2
            theirs = partial(torch.histc, samples, bins, 0, bins)
        made = self.stream.even_bins(word, bins, 0, bins)
        arguments = made, samples.data_ptr(), count, counts.data_ptr(), 0
        ours = rate(count, partial(self.stream.call, "histogram", *arguments))
        self.stream.call("bins_destroy", made)
        assert counts.sum() == count and (counts * torch.arange(bins)).sum() == drawn.sum()
        return [ours, self.cub_rate(word, samples, bins), rate(count, theirs)] if peers else [ours]

    def scatter(
        self, op: str, word: str, cells: int, pattern: str, peers: bool = True, width: int = 1
    ) -> list[float]:
        index, row = keys(pattern, VALUES // width, cells), (width,) * (width > 1)
        values = typed(torch.randn(len(index), *row), word)
        out = typed(torch.zeros(cells, *row), word)
        arrays = {"out": out.data_ptr(), "index": index.data_ptr(), "values": values.data_ptr()}
        shape = {"cells": cells, "count": len(index), "width": width}
        reproducible = op == "reproducible add"
        call = partial(self.stream.scatter, op.split()[-1], word, "i64", **arrays, **shape)
        ours = partial(call, flags=int(reproducible))
        rates = [rate(values.numel(), ours)]
        if peers:
            # On hot cells, half and deterministic sums take PyTorch minutes for all the values.
            some = len(index) // (
                64 if pattern != "uniform" and (reproducible or word == "f16") else 1
            )
            theirs = partial(out.index_add_, 0, index[:some], values[:some])
            if op == "max":
                theirs = partial(out.scatter_reduce_, 0, index, values, "amax")
            torch.use_deterministic_algorithms(reproducible)
            rates.append(rate(some * width, theirs))
            torch.use_deterministic_algorithms(False)
        self.stream.call("stream_wait")
        return rates

    def hll(self, profile: str, word: str, precision: int, pattern: str) -> list[float]:
        """In GB/s, from an empty sketch each time. Uniform items are nearly all distinct."""
        items = typed(keys(pattern, SAMPLES, 2**31 - 1 if pattern == "uniform" else 2**24), word)
        sketch = self.stream.make("hll_create", libsatom.PROFILES[profile], precision)

        def work() -> None:
            self.stream.call("hll_clear", sketch)
            self.stream.call("hll_add", sketch, libsatom.code_of(word), items.data_ptr(), SAMPLES)

        ours = rate(items.nbytes, work)
        self.stream.call("hll_destroy", sketch)
        return [ours]


def by_pattern(case: Callable[[str], list[float]]) -> Callable[[], list[str]]:
    """A column for each contender, holding its rate on each pattern."""
    return lambda: [figures(rates) for rates in zip(*map(case, PATTERNS), strict=True)]


def sweep(case: Callable[[int, str, bool], list[float]], pattern: str) -> list[str]:
    """Sizes grow by 10% from 10 to 3e7. The peers, being slow, run at every sixth."""
    sizes = [round(10 * 1.1**step) for step in range(int(math.log(3e6, 1.1)) + 1)]
    runs = [case(size, pattern, step % 6 == 0) for step, size in enumerate(sizes)]
    drop, at = max((a[0] / b[0], s) for a, b, s in zip(runs, runs[1:], sizes[1:], strict=False))
    lead, where = min((r[0] / max(r[1:]), s) for r, s in zip(runs, sizes, strict=True) if r[1:])
    return [figures(run[0] for run in runs[::24]), f"{drop:.2f} at {at}", f"{lead:.2f} at {where}"]


def main(libraries: Path, wanted: str) -> None:
    torch.set_default_device("cuda")
    torch.manual_seed(1)
    b, patterns = Bench(libraries), " / ".join(PATTERNS)
    print(f"\n{torch.cuda.get_device_name()}, PyTorch {torch.__version__}.", end=" ")
    print(f"Memory reads at {figure(b.read_bandwidth())} GB/s.")

    histograms = [("u8", 256), *(("i32", 2**n) for n in (8, 12, 16, 20)), ("f32", 1000)]
    rows: list[Row] = [
        (f"{word}, {bins} bins", by_pattern(partial(b.histogram, word, bins)))
        for word, bins in histograms
    ]
    title = f"Histogram, G samples/s on 2^28 samples, {patterns}"
    print_table(title, ["Case", "satom", "CUB", "PyTorch"], rows, wanted)

    scatters = [("add", "f32"), ("reproducible add", "f32"), ("max", "f32"), ("add", "f16")]
    rows = [
        (f"{op}, {word}, {cells} cells", by_pattern(partial(b.scatter, op, word, cells)))
        for op, word in [*scatters, ("add", "f64"), ("reproducible add", "f64")]
        for cells in (1000, 10**6)
    ]
    of_rows = partial(b.scatter, "add", "f32", 100_000, width=64)
    rows.append(("add, f32, 100000 rows of 64", by_pattern(of_rows)))
    title = f"Scatter, G values/s on 2^26 values with i64 indices, {patterns}"
    print_table(title, ["Case", "satom", "PyTorch"], rows, wanted)

    sketches = [("spark", "i64", precision) for precision in (14, 16, 18, 21)]
    rows = [
        (f"{profile}, {word}, precision {p}", by_pattern(partial(b.hll, profile, word, p)))
        for profile, word, p in [*sketches, ("spark", "i32", 14), ("datasketches", "i64", 14)]
    ]
    print_table(f"HyperLogLog, GB/s on 2^28 items, {patterns}", ["Case", "satom"], rows, wanted)

    cases = {
        "histogram, i32": partial(b.histogram, "i32", count=VALUES),
        "scatter add, f32": partial(b.scatter, "add", "f32"),
    }
    rows = [
        (f"{name}, {p}", partial(sweep, case, p)) for name, case in cases.items() for p in PATTERNS
    ]
    columns = ["Case", "G/s near 10, 100 ... 1e7", "Worst cost of 10% more", "Least lead on a peer"]
    print_table("Sweep of bins or cells, on 2^26 items", columns, rows, wanted)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])

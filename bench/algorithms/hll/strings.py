"""HyperLogLog of Arrow's strings, from Python and on one thread, beside Polars'."""

import os
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import satom
from datafile import Figures
from harness import rows

os.environ["POLARS_MAX_THREADS"] = "1"
import polars as pl  # noqa: E402

COUNT, DISTINCT = 3_000_000, 200_000
rng = np.random.default_rng(1)


def letters(shortest: int, longest: int) -> list[str]:
    lengths = rng.integers(shortest, longest + 1, DISTINCT)
    return [rng.integers(ord("a"), ord("z"), n, np.uint8).tobytes().decode() for n in lengths]


VOCABULARIES: dict[str, Callable[[], list[str]]] = {
    "numbered ids": lambda: [f"user_{n}" for n in range(DISTINCT)],
    "2 to 16 bytes": partial(letters, 2, 16),
    "36 bytes": partial(letters, 36, 36),
    "20 to 100 bytes": partial(letters, 20, 100),
}


def rate(estimate: Callable[[], float], truth: int) -> float:
    seconds = []
    for _ in range(7):
        start = time.perf_counter()
        found = estimate()
        seconds.append(time.perf_counter() - start)
        assert abs(found / truth - 1) < 0.05  # six standard errors
    return COUNT / statistics.median(seconds) / 1e6


def sketched(column: object) -> float:
    sketch = satom.HyperLogLog()
    sketch.add(column)
    return sketch.estimate()


def measure(vocabulary: list[str], has_views: bool) -> Figures:
    # By way of offsets, so that the bytes lie in the rows' order.
    with_offsets = pl.Series(vocabulary).gather(rng.integers(0, DISTINCT, COUNT)).to_arrow()
    series = pl.Series(with_offsets)
    truth = series.n_unique()
    ours = {"satom": rate(partial(sketched, series if has_views else with_offsets), truth)}
    return ours | ({"Polars": rate(series.approx_n_unique, truth)} if rows.WITH_PEERS else {})


def main() -> None:
    satom.set_num_threads(1)
    title, software = "HyperLogLog of strings on the CPU", f"Polars {pl.__version__}"
    table = rows.Table(title, "M strings/s", ["satom", "Polars"], software)
    for case, make in VOCABULARIES.items():
        vocabulary = make()
        for layout in ("offsets", "views"):
            table.row(case, layout, partial(measure, vocabulary, layout == "views"))
    rows.finish()


if __name__ == "__main__":
    main()

"""unique and join on a GPU, called from Python, beside PyTorch."""

import statistics
import time
from functools import partial

import satom
import torch
from datafile import Figures
from harness import on_gpu, rows
from harness.on_gpu import Tensor, Work

ROWS = 10**8
# Odd, so that keys stay distinct. They then fill 64 bits, as ids and hashes do.
SPREAD = 0x1E3779B97F4A7C15


def seconds(work: Work) -> float:
    """The median by the host's clock, as every contender waits for a result's length."""
    times: list[float] = []
    while len(times) < 5 or (sum(times[1:]) < 0.02):
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def rates(count: int, ours: Work, peers: dict[str, Work]) -> Figures:
    ways = {"satom": ours} | (peers if rows.WITH_PEERS else {})
    return {name: count / seconds(work) / 1e9 for name, work in ways.items()}


def keys_of(pattern: str, count: int, limit: int) -> Tensor:
    if pattern == "hot key late":
        drawn = torch.randint(limit, (count,))
        drawn[count // 4 :] = limit
    else:
        drawn = (
            torch.randperm(count) if pattern == "distinct" else on_gpu.keys(pattern, count, limit)
        )
    return drawn * SPREAD


def unique(pattern: str, count: int, limit: int, **options: bool) -> Figures:
    keys = keys_of(pattern, count, limit)
    ours = partial(satom.unique, keys, True, **options)
    theirs = partial(torch.unique, keys, return_inverse=True, **options)
    (values, inverse, *counts), expected = ours(), theirs()
    ordered, order = values.sort()
    assert torch.equal(values[inverse], keys) and torch.equal(ordered, expected[0])
    assert not counts or torch.equal(counts[0][order], expected[2])
    return rates(count, ours, {"torch.unique": theirs})


def join_by_sorting(left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    """PyTorch has no join."""
    ordered, order = right.sort(stable=True)
    starts = torch.searchsorted(ordered, left)
    counts = torch.searchsorted(ordered, left, right=True) - starts
    lefts = torch.repeat_interleave(counts)
    shifts = starts - counts.cumsum(0) + counts
    return lefts, order[torch.arange(len(lefts)) + shifts[lefts]]


def join(left_count: int, right_count: int, pattern: str, limit: int) -> Figures:
    is_foreign_key = pattern == "distinct"
    left = keys_of("uniform" if is_foreign_key else "distinct", left_count, limit)
    right = keys_of(pattern, right_count, limit)
    ours, theirs = partial(satom.join, left, right), partial(join_by_sorting, left, right)
    assert all(map(torch.equal, ours(), theirs())), "the result is wrong"
    return rates(left_count + right_count, ours, {"sort and searchsorted": theirs})


def main() -> None:
    on_gpu.require_gpu()
    torch.set_default_device("cuda")
    torch.manual_seed(1)
    contenders = ["satom", "torch.unique"]
    table = rows.Table(
        "unique with inverse on a GPU, 100 M int64", "G rows/s", contenders, on_gpu.SOFTWARE
    )
    for limit in (300, 10**4, 10**6, 10**7):
        for pattern in ("uniform", "Zipf", "sorted"):
            table.row(f"{limit} keys", pattern, partial(unique, pattern, ROWS, limit))
    for pattern, limit in [("equal", 1), ("hot key late", 10**6), ("distinct", ROWS)]:
        table.row(f"{limit} keys", pattern, partial(unique, pattern, ROWS, limit))
    for option in ("return_counts", "sorted"):
        for pattern, limit in [("uniform", 10**6), ("distinct", ROWS)]:
            case = partial(unique, pattern, ROWS, limit, **{option: True})
            table.row(f"{limit} keys, {option}", pattern, case)

    table = rows.Table(
        "unique with inverse on a GPU, by size", "G rows/s", contenders, on_gpu.SOFTWARE
    )
    for count in (10**4, 10**5, 10**6, 10**7):
        for pattern, limit in [("uniform", 2), ("uniform", count // 10), ("distinct", count)]:
            table.row(
                f"{count} rows, {limit} keys", pattern, partial(unique, pattern, count, limit)
            )

    contenders = ["satom", "sort and searchsorted"]
    table = rows.Table("Inner join on a GPU, int64", "G rows/s", contenders, on_gpu.SOFTWARE)
    for left, right, pattern, limit in [
        (10**4, 10**4, "distinct", 10**4),
        (ROWS, 10**6, "distinct", 10**6),
        (ROWS, ROWS, "distinct", ROWS),
        (10**6, ROWS, "uniform", 10**6),
        (10**6, ROWS, "Zipf", 10**6),
    ]:
        table.row(f"{left} by {right} rows", pattern, partial(join, left, right, pattern, limit))
    rows.finish()


if __name__ == "__main__":
    main()

"""Small calls on a GPU from Python, beside PyTorch's own, by the host's clock."""

import statistics
import time
from functools import partial

import satom
import torch
from datafile import Figures
from harness import on_gpu, rows

BATCH, BATCHES, BINS = 20, 21, 20_000


def microseconds(call: on_gpu.Work) -> float:
    """A batch ends when the GPU has finished."""
    times = []
    for _ in range(BATCHES):
        start = time.perf_counter()
        for _ in range(BATCH):
            call()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times) / BATCH


def scatter(cells: int, count: int) -> Figures:
    index, values = torch.randint(cells, (count,)).cuda(), torch.randint(9, (count,)).float().cuda()
    out, expected = torch.zeros(cells).cuda(), torch.zeros(cells).cuda()
    ours = partial(satom.scatter, out, index, values)
    theirs = partial(expected.scatter_add_, 0, index, values)
    ours()
    theirs()
    assert torch.equal(out, expected), "the sums are wrong"
    return {"satom": microseconds(ours), "PyTorch": microseconds(theirs)}


def histogram(count: int) -> Figures:
    samples = torch.randint(BINS, (count,)).cuda() + 0.5
    ours = partial(satom.histogram, samples, BINS, (0, BINS))
    theirs = partial(torch.histc, samples, BINS, 0, BINS)
    assert torch.equal(ours(), theirs().long()), "the counts are wrong"
    return {"satom": microseconds(ours), "PyTorch": microseconds(theirs)}


def main() -> None:
    # A default device would add microseconds to each of PyTorch's calls.
    on_gpu.require_gpu()
    table = rows.Table(
        "Small calls from Python on a GPU", "µs", ["satom", "PyTorch"], on_gpu.SOFTWARE
    )
    for count in (1000, 100_000, 1_000_000):
        variant = f"{count} values"
        for cells in (1000, 100_000):
            table.row(f"scatter add, f32, {cells} cells", variant, partial(scatter, cells, count))
        table.row(f"histogram, f32, {BINS} bins", variant, partial(histogram, count))
    rows.finish()


if __name__ == "__main__":
    main()

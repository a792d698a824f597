"""The histogram on a GPU, beside CUB and PyTorch."""

import ctypes
from functools import partial

import torch
from datafile import Figures
from harness import on_gpu, rows
from harness.on_gpu import Tensor, rate

CONTENDERS = ["satom", "CUB", "PyTorch"]
stream = on_gpu.start()
cub = ctypes.CDLL("libcub-histogram.so")


def cub_rate(word: str, samples: Tensor, counts: Tensor) -> Figures:
    """Empty where it cannot run: its scratch grows with the bins, and it indexes that by an int."""
    size = ctypes.c_size_t()
    arrays = [ctypes.c_void_p(tensor.data_ptr()) for tensor in (samples, counts)]
    arguments = ctypes.byref(size), arrays[0], len(samples), arrays[1], len(counts)
    function = getattr(cub, f"cub_histogram_{word}")
    if function(None, *arguments) != 0 or size.value >= 2**33:
        return {}
    scratch = torch.empty(size.value, dtype=torch.uint8)
    work = partial(function, ctypes.c_void_p(scratch.data_ptr()), *arguments)
    return {"CUB": rate(len(samples), work)}


def histogram(word: str, bins: int, pattern: str, count: int) -> Figures:
    drawn = on_gpu.keys(pattern, count, bins)
    samples = drawn.to(on_gpu.DTYPES[word])
    counts, cub_counts = torch.empty(bins, dtype=torch.int64), torch.empty(bins, dtype=torch.int32)
    peers = [partial(torch.histc, samples, bins, 0, bins)] * (word != "u8")
    if word == "f32":
        samples += torch.rand(count) / 2
    else:
        peers.append(partial(torch.bincount, samples, minlength=bins))

    made = stream.even_bins(word, bins, 0, bins)
    arguments = made, samples.data_ptr(), count, counts.data_ptr(), 0
    rates = {"satom": rate(count, partial(stream.call, "histogram", *arguments))}
    stream.call("bins_destroy", made)
    assert torch.equal(counts, torch.bincount(drawn, minlength=bins)), "the counts are wrong"
    if not rows.WITH_PEERS:
        return rates
    theirs = cub_rate(word, samples, cub_counts)
    assert not theirs or torch.equal(cub_counts.long(), counts), "CUB's counts are wrong"
    return rates | theirs | {"PyTorch": max(rate(count, peer) for peer in peers)}


def main() -> None:
    table = rows.Table("Histogram on a GPU", "G samples/s", CONTENDERS, on_gpu.SOFTWARE)
    for word, bins in [("u8", 256), *(("i32", 2**n) for n in (8, 12, 16, 20)), ("f32", 1000)]:
        for pattern in on_gpu.PATTERNS:
            table.row(
                f"{word}, {bins} bins", pattern, partial(histogram, word, bins, pattern, 2**28)
            )

    table = rows.Table("Histogram on a GPU, by size", "G samples/s", CONTENDERS, on_gpu.SOFTWARE)
    for bins in on_gpu.SIZES:
        for pattern in on_gpu.PATTERNS[:2]:
            table.row(f"{bins} bins", pattern, partial(histogram, "i32", bins, pattern, 2**26))
    rows.finish()


if __name__ == "__main__":
    main()

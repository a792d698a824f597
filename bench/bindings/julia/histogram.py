"""The example's histogram kernel as each Julia compiles it, beside its twin in CUDA."""

import ctypes
import functools
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from datafile import Figures
from harness import rows
from support import arrays, compilers, cuda, julia, toolchain

BYTES, BLOCKS, THREADS, RUNS = 1 << 28, 1024, 512, 9


def modules(folder: Path) -> dict[str, Path]:
    sm = min(toolchain.gpu_sm(), 90)
    source = Path(__file__).with_name("with_header.cu").read_text()
    found = {
        f"satom, Julia {each}": julia.histogram_kernel(each).ptx(sm) for each in julia.VERSIONS
    }
    compiler = f"nvcc-{toolchain.cuda_for(sm)}"
    return found | {"the header": compilers.compile_ptx(compiler, sm, source, folder / "twin")}


def main() -> None:
    driver = cuda.Driver()
    stream = driver.stream()
    with tempfile.TemporaryDirectory() as folder:
        try:
            files = modules(Path(folder))
        except pytest.skip.Exception as missing:
            rows.leave_out(missing)
        launchers = {name: julia.launcher(driver, stream, ptx) for name, ptx in files.items()}
    start, end = (driver.make("EventCreate", 0) for _ in range(2))

    def milliseconds(work: Callable[[], None]) -> float:
        elapsed = ctypes.c_float()
        # The first launch keeps the GPU busy while the host queues the timed one.
        work()
        driver.call("EventRecord", start, stream.native)
        work()
        driver.call("EventRecord", end, stream.native)
        driver.call("EventSynchronize", end)
        driver.call("EventElapsedTime", ctypes.byref(elapsed), start, end)
        return elapsed.value

    def measure(pattern: str) -> Figures:
        block = arrays.keys(np.random.default_rng(1), pattern, 1 << 20, 256).astype(np.uint8)
        copies = BYTES // block.size
        data = stream.put(
            np.repeat(block, copies) if pattern == "sorted" else np.tile(block, copies)
        )
        figures: Figures = {}
        for name, launch in launchers.items():
            counts = stream.filled(256, 8, 0)
            work = functools.partial(launch, "count_bytes", BLOCKS, THREADS, counts, data, BYTES)
            work()
            expected = np.bincount(block, minlength=256) * copies
            assert (stream.get(counts, 256, np.int64) == expected).all(), f"{name} miscounts"
            figures[name] = BYTES / statistics.median(milliseconds(work) for _ in range(RUNS)) / 1e6
        stream.release()
        return figures

    table = rows.Table("A histogram kernel in Julia", "10^9 bytes/s", list(launchers))
    for pattern in "uniform", "zipf", "sorted", "equal":
        table.row("256 bins", pattern.replace("zipf", "Zipf"), functools.partial(measure, pattern))
    rows.finish()


if __name__ == "__main__":
    main()

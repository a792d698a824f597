"""overhead.py DEVICE: what a call takes from Python, and the same call from C.

It times the host alone, in batches too short to fill a GPU's queue. Batches from C and from Python
alternate in one process, and each side gets its median.
"""

import ctypes
import functools
import os
import statistics
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
import satom
from datafile import Figures
from harness import rows

ITEMS, BINS, BATCH, BATCHES = 256, 100, 20, 101
SOURCE = """
SATOM_KERNEL void scale(SATOM_GLOBAL_PTR(float) y, SATOM_GLOBAL_PTR(const float) x, float factor) {
    y[satom_global_index(0)] = factor * x[satom_global_index(0)];
}"""

# The module that each column needs, and how it takes a NumPy array to a device.
Put = Callable[[Any, Any, str], Any]
LIBRARIES: dict[str, tuple[str, Put]] = {
    "NumPy": ("numpy", lambda numpy, array, device: array),
    "PyTorch": ("torch", lambda torch, array, device: torch.from_numpy(array).to(device)),
    "CuPy": ("cupy", lambda cupy, array, device: cupy.asarray(array)),
    "JAX": ("jax", lambda jax, array, device: jax.device_put(array, jax.devices(device)[0])),
}
COLUMNS = {"cpu": ["NumPy", "PyTorch", "JAX"], "cuda": ["PyTorch", "CuPy", "JAX"]}


# Each row, and its name in baseline.c.
ROWS = {
    "histogram": "histogram",
    "scatter": "scatter",
    "HyperLogLog.add": "add",
    "Map.apply": "apply",
    "Map.find": "find",
    "Kernel": "kernel",
}
Call = Callable[[], object]


def in_c(baseline: ctypes.CDLL, name: str, argument: object) -> None:
    function = getattr(baseline, name)
    function.restype = ctypes.c_char_p
    if failure := function(argument):
        raise RuntimeError(failure.decode())


def microseconds(baseline: ctypes.CDLL, row: str, call: Call) -> tuple[float, float]:
    """For a call from C, and from Python. All of them are on the default stream."""

    def from_python() -> None:
        for _ in range(BATCH):
            call()

    def timed(batch: Call) -> float:
        in_c(baseline, "repeat_wait", 1)
        start = time.perf_counter()
        batch()
        return (time.perf_counter() - start) * 1e6 / BATCH

    from_c = functools.partial(in_c, baseline, f"repeat_{ROWS[row]}", BATCH)
    pairs = [(timed(from_c), timed(from_python)) for _ in range(BATCHES)]
    return statistics.median(c for c, _ in pairs), statistics.median(python for _, python in pairs)


@functools.cache
def calls_on(library: str, device: str, with_kernel: bool) -> dict[str, Call]:
    module_name, put = LIBRARIES[library]
    try:
        module = import_module(module_name)
    except ImportError:
        return {}
    if library == "JAX":
        module.config.update("jax_enable_x64", True)
    keys, values, sums = (
        put(module, np.arange(ITEMS, dtype=t), device) for t in ("i8", "f4", "f4")
    )
    sketch, sum_by_key = satom.HyperLogLog(device=device), satom.Map(int, "f4", 1 << 21, device)
    sum_by_key.insert(keys, values)
    calls: dict[str, Call] = {
        "histogram": lambda: satom.histogram(values, BINS, (0, ITEMS)),
        "HyperLogLog.add": lambda: sketch.add(keys),
        "Map.apply": lambda: sum_by_key.apply(keys, values),
        "Map.find": lambda: sum_by_key.find(keys),
    }
    if library != "JAX":
        calls["scatter"] = lambda: satom.scatter(sums, keys, values)
        if with_kernel:
            scale = satom.Kernel(SOURCE, "scale", device)
            calls["Kernel"] = lambda: scale(1, ITEMS, (sums, values, 2.0))
    return calls


def measure(baseline: ctypes.CDLL, row: str, device: str, with_kernel: bool) -> Figures:
    times = {}
    for library in COLUMNS[device]:
        if call := calls_on(library, device, with_kernel).get(row):
            from_c, times[f"satom, {library}"] = microseconds(baseline, row, call)
            times.setdefault("satom, C", from_c)
    return times


def main(device: str) -> None:
    # JAX would otherwise take most of the GPU's memory, even for the CPU's rows.
    os.environ |= {
        "JAX_PLATFORMS": "cpu" if device == "cpu" else "",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }
    baseline = ctypes.CDLL("libpython-baseline.so")
    contenders = [f"satom, {caller}" for caller in ["C", *COLUMNS[device]]]
    title = "Python calls on the CPU" if device == "cpu" else "Python calls on a GPU"
    table = rows.Table(title, "µs", contenders, f"Python {sys.version.split()[0]}")
    try:
        in_c(baseline, "prepare", device.encode())
    except RuntimeError as error:
        rows.leave_out(error)
    try:
        in_c(baseline, "define_kernel", SOURCE.encode())
        with_kernel = True
    except RuntimeError:  # the device has no compiler, which the jit's benchmark reports
        with_kernel = False
    for row in ROWS:
        if with_kernel or row != "Kernel":
            table.row(row, "", functools.partial(measure, baseline, row, device, with_kernel))
    rows.finish()


if __name__ == "__main__":
    main(sys.argv[1])

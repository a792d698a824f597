"""overhead.py PROGRAMS FILTER: what a call from Python takes beyond the same call from C.

Both sides time the host alone, in batches too short to fill a GPU's queue, and take the median.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import satom
from markdown_table import table

ITEMS, BINS, BATCH, BATCHES = 256, 100, 20, 201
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


def microseconds(call: Callable[[], object], wait: Callable[[], object]) -> float:
    times = []
    for _ in range(BATCHES):
        wait()
        start = time.perf_counter()
        for _ in range(BATCH):
            call()
        times.append((time.perf_counter() - start) * 1e6 / BATCH)
    return statistics.median(times)


def from_python(library: str, device: str, names: list[str]) -> dict[str, float]:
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
    calls: dict[str, Callable[[], object]] = {
        "histogram": lambda: satom.histogram(values, BINS, (0, ITEMS)),
        "HyperLogLog.add": lambda: sketch.add(keys),
        "Map.apply": lambda: sum_by_key.apply(keys, values),
        "Map.find": lambda: sum_by_key.find(keys),
    }
    if library != "JAX":
        calls["scatter"] = lambda: satom.scatter(sums, keys, values)
        if "Kernel" in names:
            scale = satom.Kernel(SOURCE, "scale", device)
            calls["Kernel"] = lambda: scale(1, ITEMS, (sums, values, 2.0))
    # Reading an element waits for the library's stream.
    return {n: microseconds(calls[n], lambda: keys[0].item()) for n in names if n in calls}


def report(programs: Path, device: str, wanted: str) -> None:
    command = [str(programs / "python-baseline"), device, SOURCE]
    baseline = subprocess.run(command, capture_output=True, text=True)
    if baseline.stderr:
        print(f"\nPython on {device}: {baseline.stderr.strip()}")
    rows = (line.split() for line in baseline.stdout.splitlines())
    in_c = {name: float(time) for name, time in rows if wanted.lower() in f"python {name}".lower()}
    if not in_c:
        return
    columns = [from_python(library, device, list(in_c)) for library in COLUMNS[device]]
    table(
        f"Python on {device}: microseconds for a C call on {ITEMS} items, and what Python adds",
        ["Call", "C", *COLUMNS[device]],
        (
            [name, f"{c:.1f}", *(f"{us[name] - c:+.1f}" if name in us else "" for us in columns)]
            for name, c in in_c.items()
        ),
    )


if __name__ == "__main__":
    for device in COLUMNS:
        report(Path(sys.argv[1]), device, sys.argv[2])

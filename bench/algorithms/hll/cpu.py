"""HyperLogLog on the CPU."""

from functools import partial

import numpy as np
from datafile import Figures
from harness import on_cpu, rows
from harness.on_cpu import COUNT, stream
from support import libsatom


def add(profile: str) -> Figures:
    items, sketch = np.arange(COUNT), stream.make("hll_create", libsatom.PROFILES[profile], 14)

    def work() -> None:
        stream.call("hll_clear", sketch)
        stream.call("hll_add", sketch, libsatom.code_of("i64"), items.ctypes.data, COUNT)

    # Six standard errors.
    rates = on_cpu.our_rates(work, lambda: abs(stream.estimate(sketch) / COUNT - 1) < 0.05)
    stream.call("hll_destroy", sketch)
    return rates


def main() -> None:
    table = rows.Table("HyperLogLog on the CPU", "M items/s", list(on_cpu.OURS))
    for profile in libsatom.PROFILES:
        table.row(f"{profile}, i64, precision 14", "", partial(add, profile))
    rows.finish()


if __name__ == "__main__":
    main()

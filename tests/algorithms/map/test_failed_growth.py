"""A map that cannot get the memory to grow. As a script, this is the CPU's test."""

import contextlib
import os
import resource
import sys
from pathlib import Path

import numpy as np
import pytest
from algorithms.map.inputs import distinct_keys
from algorithms.map.reference import CheckedMap
from support import arrays, libsatom, toolchain


@contextlib.contextmanager
def no_address_space(_):
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + 2**19, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


@contextlib.contextmanager
def no_gpu_memory(gpu):
    gpu.call("stream_wait")
    gpu.library.call("device_trim", gpu.device)
    taken = []
    for power in range(38, 22, -1):
        with contextlib.suppress(libsatom.SatomError):
            taken.append(gpu.library.make("buffer_alloc", gpu.device, 2**power))
    try:
        yield
    finally:
        for buffer in taken:
            gpu.library.call("buffer_free", gpu.device, buffer)


class StarvedMap(CheckedMap):
    shortage = None

    def call(self, name, *arguments):
        starves = self.shortage and name in ("insert", "apply", "erase", "reserve")
        with self.shortage(self.device) if starves else contextlib.nullcontext():
            super().call(name, *arguments)


def outgrow(device, capacity, shortage):
    rng = np.random.default_rng(6)
    table = StarvedMap(device, "u64", "u64")
    # Threads start and kernels load while there is still memory for them.
    table.run("add", distinct_keys(rng, "u64", capacity))
    table.clear()
    slots = table.info.slots
    keys = distinct_keys(rng, "u64", slots + 200)
    table.insert(keys[: slots // 2])

    table.shortage = shortage
    with pytest.raises(libsatom.SatomError, match="OUT_OF_MEMORY"):
        table.call("reserve", 2 * slots)
    table.insert(keys[: slots * 9 // 10])
    table.run("add", keys, fails="OUT_OF_MEMORY")
    table.insert(keys, fails="OUT_OF_MEMORY")
    table.check()
    # Had it tried every row, it would have filled the table, and each miss would search on and on.
    assert table.size() < slots and table.buckets_for_a_miss() < 50
    table.erase(keys[::4])
    table.check()
    assert table.info.slots == slots

    table.shortage = None
    table.run("add", keys)
    table.check()
    table.destroy()


def test_on_the_cpu():
    # The allocator must ask the system for each table, rather than reuse NumPy's freed arrays.
    settings = {"MALLOC_MMAP_THRESHOLD_": "65536", "PYTHONPATH": str(toolchain.ROOT / "tests")}
    toolchain.run(sys.executable, __file__, env=os.environ | settings)


@pytest.mark.gpu
@pytest.mark.whole_gpu
def test_on_a_gpu(gpu):
    outgrow(gpu, 2_000_000, no_gpu_memory)


if __name__ == "__main__":
    cpu = arrays.Device(libsatom.Library(toolchain.built("lib/libsatom.so")), "cpu")
    cpu.call("stream_set_threads", 2)
    outgrow(cpu, 70_000, no_address_space)

"""Launches on the CPU in which only some of a block's threads would reach a barrier."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import jit
from support.jit import Refusal

BLOCKS, THREADS = 9, 16
SOURCE = """
    SATOM_FUNCTION void wait(void) { satom_barrier(); }
    SATOM_KERNEL void k(SATOM_GLOBAL_PTR(int) out, float unused, int n) {
        const int t = satom_thread_index(0), i = satom_global_index(0);
        BODY
    }"""
RETURN = "if (%s) return; wait(); out[i] = 1;"

# Each has the threads that reach the barrier and write, or None if all reach it and `i < n` write.
CASES = {
    "bound": (RETURN % "i >= n", lambda t, i, n: i < n),
    "thread": (RETURN % "t >= n", lambda t, i, n: t < n),
    "wide": (RETURN % "satom_global_index(0) < (long)n", lambda t, i, n: (i >= n) & (n >= 0)),
    "uniform": (RETURN % "i / 16 * 3 - 7 > n", lambda t, i, n: i // 16 * 3 - 7 <= n),
    "scattered": (RETURN % "(t ^ 5) % (n | 1) == 10", lambda t, i, n: (t ^ 5) % abs(n | 1) != 10),
    "branch": ("if (i < n) { wait(); out[i] = 1; }", lambda t, i, n: i < n),
    "loop": (f"for (int j = 0; j < n; ++j) {{ {RETURN % 'i >= n'} }}", lambda t, i, n: i < n),
    "switch": (
        "switch (out[i]) { case 1: out[0] = 5; break; case 7: out[1] = 5; }" + RETURN % "i >= n",
        lambda t, i, n: i < n,
    ),
    "after": ("wait(); if (i >= n) return; out[i] = 1;", None),
    "around": ("if (i < n) out[i] = 1; wait();", None),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_launch_is_right_or_refused(cpu, case):
    body, stays = CASES[case]
    cpu.define("k", SOURCE.replace("BODY", body))
    i = np.arange(BLOCKS * THREADS).reshape(BLOCKS, THREADS)
    for n in (-3, 0, 1, 10, 16, 37, 64, 100, 143, 144, 1000):
        expected = stays(i % THREADS, i, n) if stays else i < n
        parted = np.flatnonzero(expected.any(1) != expected.all(1)) if stays else []
        out = cpu.put(np.zeros(i.size), "i4")
        arguments = "k", out, np.float32(0), np.int32(n)
        shape = {"grid": (BLOCKS, 1, 1), "block": (THREADS, 1, 1)}
        if len(parted) == 0:
            cpu.launch(*arguments, **shape)
            assert_array_equal(cpu.get(out), expected.ravel(), f"n is {n}")
        elif not jit.is_intel():
            with pytest.raises(Refusal, match="k: only one of threads 0 and") as refusal:
                cpu.launch(*arguments, **shape)
            assert int(re.search(r"of block (\d+)", str(refusal.value))[1]) in parted
            assert not cpu.get(out).any()

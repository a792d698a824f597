"""Barriers in branches on the CPU, which only some of a block's threads may reach."""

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
    "min": (RETURN % "i >= min(n, 100)", lambda t, i, n: i < min(n, 100)),
    "max": (RETURN % "i >= max(n + 0ul, 32ul)", lambda t, i, n: (i < max(n, 32)) | (n < 0)),
    "ternary": (RETURN % "i >= (n > 32 ? n : 32)", lambda t, i, n: i < max(n, 32)),
    "either arm": (
        "if (i >= n) return; if (unused) { wait(); out[0]++; } else { wait(); out[i] = 1; }",
        lambda t, i, n: i < n,
    ),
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


# None holds in the block that the bound cuts.
CHOICES = {
    "memory": "out[i] == 5",
    "float": "real > 1",
    "min": "min(16, n - (i - t)) == 16",
    "switch": "mode == 2",
}


@pytest.mark.slow
@pytest.mark.parametrize("choice", CHOICES)
def test_threads_may_return_where_none_takes_the_barrier(cpu, choice):
    source = f"""
        SATOM_KERNEL void k(SATOM_GLOBAL_PTR(int) out, float real, int n, int mode) {{
            const int t = satom_thread_index(0), i = satom_global_index(0);
            if (i >= n) return;
            if (mode == 0) out[i] = 7;
            else if (mode == 1) out[i] *= 3;
            else if ({CHOICES[choice]}) {{ out[i] = 2; satom_barrier(); out[i] -= 1; }}
            else out[i] += 1;
        }}"""
    cpu.define("k", source)
    out = cpu.put(np.zeros(64), "i4")
    arguments = "k", out, np.float32(0), np.int32(37)
    shape = {"grid": (4, 1, 1), "block": (16, 1, 1)}
    cpu.launch(*arguments, np.int32(3), **shape)
    assert_array_equal(cpu.get(out), np.arange(64) < 37)
    if choice == "switch" and not jit.is_intel():
        with pytest.raises(Refusal, match="threads 0 and 5 of block 2"):
            cpu.launch(*arguments, np.int32(2), **shape)


@pytest.mark.slow
def test_each_shape_is_judged_anew(cpu):
    bounds = "i >= n || satom_global_index(1) >= 12"
    cpu.define("k", SOURCE.replace("BODY", RETURN % bounds))
    arguments = "k", cpu.put(np.zeros(24), "i4"), np.float32(0), np.int32(24)
    for _ in range(2):
        cpu.launch(*arguments, grid=(1, 1, 1), block=(16, 1, 1))
        cpu.launch(*arguments, grid=(9, 7, 1), block=(8, 4, 1))
        for grid, block in [((9, 7, 1), (16, 1, 1)), ((9, 7, 1), (8, 5, 1))]:
            with pytest.raises(Refusal, match="only one of threads"):
                cpu.launch(*arguments, grid=grid, block=block)


@pytest.mark.slow
def test_a_barrier_may_stand_in_one_arm_of_a_switch(cpu):
    source = """
        SATOM_KERNEL void k(SATOM_GLOBAL_PTR(int) x, int mode) {
            SATOM_SHARED_ARRAY(int, tile[16]);
            const int t = satom_thread_index(0), i = satom_global_index(0);
            int v = x[i];
            switch (mode) {
            case 0: v++; break;
            case 1: v = -v; break;
            case 2: tile[t] = v; satom_barrier(); v = tile[t ^ 1];
            }
            x[i] = v;
        }"""
    cpu.define("k", source)
    given = np.arange(32)
    for mode, expected in enumerate([given + 1, -given, given ^ 1, given]):
        x = cpu.put(given, "i4")
        cpu.launch("k", x, np.int32(mode), grid=(2, 1, 1), block=(16, 1, 1))
        assert_array_equal(cpu.get(x), expected)


@pytest.mark.slow
@pytest.mark.opencl
def test_an_unrolled_reduction_is_defined_without_code_for_every_path():
    jit.need_pocl()
    script = """
import resource
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
STEP = "if (satom_block_size(0) > {0}) {{ if (t < {0}) s[t] += s[t + {0}]; satom_barrier(); }}"
SOURCE = '''
    typedef struct { int each; } term;
    SATOM_KERNEL void k(SATOM_GLOBAL_PTR(term) x) {
        SATOM_SHARED_ARRAY(int, s[4096]);
        const int t = satom_thread_index(0);
        s[t] = x->each;
        satom_barrier();
        %s
        if (t == 0) x->each = s[0];
    }'''
kernels, x = Kernels("cpu"), np.ones(1, "i4")
for steps in (12, 6, 6):  # the last comes from the cache
    kernels.define("k", SOURCE % "".join(STEP.format(1 << i) for i in reversed(range(steps))))
kernels.launch("k", Buffer(x.ctypes.data, x.dtype, 1), block=(32, 1, 1))
print(*x)"""
    assert jit.run_script(script) == ["32"]

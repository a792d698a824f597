"""satom.Kernel: on the CPU through OpenCL, and on a GPU through NVRTC."""

import numpy as np
import pytest
from bindings.python.kinds import gpu_kinds, mutable_kinds, only

SOURCE = """
#include <satom/atomic.h>
#include <stdint.h>

SATOM_KERNEL void weigh(SATOM_GLOBAL_PTR(float) sums, SATOM_GLOBAL_PTR(const int32_t) keys,
                        uint64_t count, float weight) {
    if (keys && satom_global_index(0) < count)
        satom_store_add(&sums[keys[satom_global_index(0)]], weight, SATOM_RELAXED, SATOM_DEVICE);
}

typedef struct { int32_t a, b; } pair;

SATOM_KERNEL void report(SATOM_GLOBAL_PTR(int64_t) out, pair p, int8_t small, satom_bf16 half_) {
    for (int axis = 0; axis < 3; ++axis)
        out[axis] = satom_grid_size(axis) * 10 + satom_block_size(axis);
    out[3] = p.a * p.b + small + (int)satom_from_bf16(half_) + BONUS;
}

SATOM_KERNEL void mark(SATOM_GLOBAL_PTR(int32_t) a, SATOM_GLOBAL_PTR(int32_t) b) {
    a[0] = 1;
    b[1] = 2;
}

SATOM_KERNEL void tally(SATOM_GLOBAL_PTR(int32_t) out, SATOM_GLOBAL_PTR(const bool) a,
                        SATOM_GLOBAL_PTR(bool) b) {
    for (int i = 0; i < 4; ++i) {
        out[0] += a[i];
        out[1] += b[i];
    }
}

SATOM_KERNEL void second(SATOM_GLOBAL_PTR(int32_t) out, SATOM_GLOBAL_PTR(const pair) pairs) {
    out[0] = pairs[0].b;
}
"""


@pytest.fixture
def compiled(kernel_from):
    return lambda name, device="cpu": kernel_from(SOURCE, name, device, "-DBONUS=1000")


@mutable_kinds
def test_arrays_lists_and_numbers_reach_their_parameters(compiled, kind):
    weigh = compiled("weigh", kind.device)
    keys = np.arange(1000) % 3
    whole = kind.put(np.zeros(6), "float32")
    for given in (kind.put(keys, "int32"), kind.put(keys, "int64"), keys.tolist(), None):
        assert weigh(4, 256, (whole[:3], given, 1000, 0.5)) is None
    weigh((4,), [256, 1], [whole[1::2], [2, 2], np.int8(2), kind.put(4, "float64")])
    assert kind.get(whole).tolist() == [501, 499.5, 499.5, 0, 0, 8]


@only("numpy", "cupy-cuda")
def test_shapes_structs_and_flags(compiled, kind):
    out, pair = kind.put(np.zeros(4), "int64"), np.array((6, 7), "i4,i4")
    for given in (pair, pair[()], pair.tobytes()):
        compiled("report", kind.device)((2, 3, 4), (5, 6), (out, given, -2, 100.1))
        assert kind.get(out).tolist() == [25, 36, 41, 1140]


def test_any_byte_but_zero_is_true(compiled):
    tally, raw = compiled("tally"), bytearray([0, 1, 2, 255])
    source = np.frombuffer(raw, bool)
    for target in (source.copy(), source.repeat(2)[::2]):
        out = np.zeros(2, "int32")
        tally(1, 1, (out, source, target))
        assert (out.tolist(), target.tolist()) == ([3, 3], [False, True, True, True])
    assert list(raw) == [0, 1, 2, 255]


def test_records_are_not_converted_for_a_struct(compiled):
    second, out = compiled("second"), np.zeros(1, "int32")
    records = np.array([(6, 7)], "u4,i4")
    with pytest.raises(TypeError, match=r"`args\[1\]` holds records"):
        second(1, 1, (out, records))
    second(1, 1, (out, records.view("uint8")))
    assert out[0] == 7


def test_wrong_arguments_are_named_and_run_nothing(compiled):
    weigh, report = compiled("weigh"), compiled("report")
    sums, out = np.zeros(3, "float32"), np.zeros(4, "int64")
    good = (sums, [0], 1, 1.0)
    for error, message, call in [
        (TypeError, "`args` has 3 items, and weigh takes 4", lambda: weigh(1, 1, good[:3])),
        (TypeError, "`args` is of type ndarray", lambda: weigh(1, 1, sums)),
        (
            TypeError,
            r"0\]` holds int64, and the kernel writes",
            lambda: weigh(1, 1, (out, *good[1:])),
        ),
        (TypeError, r"`args\[0\]` is of type list", lambda: weigh(1, 1, ([0.0], *good[1:]))),
        (ValueError, r"`args\[1\]` holds int64", lambda: weigh(1, 1, (sums, [2**31], 1, 1.0))),
        (TypeError, r"`args\[1\]` is a number", lambda: weigh(1, 1, (sums, 0, 1, 1.0))),
        (ValueError, r"`args\[2\]` holds int64", lambda: weigh(1, 1, (sums, [0], -1, 1.0))),
        (ValueError, r"`args\[2\]` holds float64", lambda: weigh(1, 1, (sums, [0], 1.5, 1.0))),
        (TypeError, r"`args\[3\]` is an array", lambda: weigh(1, 1, (sums, [0], 1, sums))),
        (ValueError, "`grid` is 0", lambda: weigh(0, 1, good)),
        (ValueError, "`block` has 4 sizes", lambda: weigh(1, (1, 1, 1, 1), good)),
        (ValueError, "block", lambda: weigh(1, 2**20, good)),
        (TypeError, r"`args\[1\]` is of type int", lambda: report(1, 1, (out, 5, 0, 0))),
        (ValueError, r"`args\[1\]` has 3 bytes", lambda: report(1, 1, (out, b"abc", 0, 0))),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert not sums.any() and not out.any()


@only("numpy", "cupy-cuda")
def test_the_compilers_errors_and_warnings_reach_the_caller(satom, compiled, kind):
    compiled("weigh", kind.device)
    with pytest.raises(ValueError, match=r"(?s)kernel\W+2\b.*misspelt"):
        satom.Kernel("SATOM_KERNEL void f(int x) {\n misspelt(x) = 1; }", "f", kind.device)
    with pytest.warns(UserWarning, match="take care"):
        satom.Kernel("#warning take care\nSATOM_KERNEL void f(int x) {}", "f", kind.device)
    with pytest.raises(ValueError, match="`source` holds a NUL"):
        satom.Kernel("\0", "f", kind.device)


@gpu_kinds
def test_plain_cuda_with_shared_memory(satom, kind):
    source = """__global__ void total(const int *x, int *sum) {
        extern __shared__ int staged[];
        staged[threadIdx.x] = x[threadIdx.x];
        __syncthreads();
        atomicAdd(sum, staged[31 - threadIdx.x]);
    }"""
    torch = pytest.importorskip("torch")
    total = torch.zeros(1, dtype=torch.int32, device="cuda")
    kernel = satom.Kernel(source, "total", "cuda")
    kernel(1, 32, (kind.put(range(32), "int32"), total), shared_bytes=128)
    assert total.item() == 496


@only("numpy", "cupy-cuda")
def test_a_strided_array_that_is_given_twice_keeps_both_writes(compiled, kind):
    whole = kind.put([0, 0, 0, 0], "int32")
    evens = whole[::2]
    compiled("mark", kind.device)(1, 1, (evens, evens))
    assert kind.get(whole).tolist() == [1, 0, 2, 0]

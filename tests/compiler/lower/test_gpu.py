"""Every route, on a GPU. build_modules.py makes the modules."""

import ctypes
import os
import re
import struct
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import toolchain

from compiler.lower import api, launch, tools

pytestmark = [pytest.mark.gpu, pytest.mark.slow]

GRID = {"blocks": 8, "threads": 125}
THREADS = 1000


def module(name):
    return toolchain.built(f"modules/lower/{name}.ptx")


def test_every_route_passes_the_value_and_contention_tests():
    harness = toolchain.built("bin/gpu-values")
    modules = sorted(toolchain.built("modules/lower/values").glob("*.ptx"), key=os.path.getsize)
    with ThreadPoolExecutor(toolchain.GPU_PROCESSES) as pool:
        results = list(pool.map(lambda path: toolchain.attempt(harness, path), reversed(modules)))
    report = "".join(result.stdout + result.stderr for result in results)
    print(report)
    assert [result.returncode for result in results] == [0] * len(modules), report
    assert len({re.sub("-.*", "", path.name) for path in modules}) == 7


@pytest.mark.parametrize("sm", [52, 61, 90])
def test_the_ordered_module_runs(sm):
    ptx, word = module(f"ordered-sm{sm}").read_text(), struct.pack("Q", 0x0123456789ABCDEF)
    for kernel in ("forward", "forward_to_host"):
        assert launch.launch(ptx, kernel, [word, bytes(8)], **GRID) == [word, word]
    assert launch.launch(ptx, "count", [bytes(4)], **GRID) == [struct.pack("f", THREADS)]


@pytest.mark.parametrize("sm", [52, 61, 90])
def test_operations_beyond_the_matrix(sm):
    ptx = module(f"beyond_matrix-sm{sm}").read_text()

    def outcome(kernel, layout, cell, operand, grid=GRID):
        buffers = [struct.pack(layout, *cell), struct.pack(layout, *operand)]
        return struct.unpack(layout, launch.launch(ptx, kernel, buffers, **grid)[0])

    assert outcome("usub_sat_i8", "4B", [250, 1, 2, 3], [2, 9, 9, 9], {"threads": 100}) == (
        50,
        1,
        2,
        3,
    )
    assert outcome("usub_sat_i8", "4B", [250, 1, 2, 3], [7, 9, 9, 9]) == (0, 1, 2, 3)
    assert outcome("usub_cond_i64", "Q", [2**40], [3]) == (2**40 - 3 * THREADS,)
    assert outcome("usub_cond_i64", "Q", [100], [7]) == (100 % 7,)
    assert outcome("fmax_v2f16", "2e", [1, float("nan")], [-2, -3]) == (1, -3)
    assert outcome("fminimum_v2f32", "2f", [1, -5], [-2, 3]) == (-2, -5)
    assert outcome("fadd_v4f16", "4e", [0, 1, 2, 3], [1, -1, 2, 0]) == (1000, -999, 2002, 3)
    assert outcome("fsub_f32", "I", [5000], [3]) == (5000 - 3 * THREADS,)  # subnormals, as bits
    assert outcome("pointers", "Q", [5], [2**40], {}) == (2**40 + 1,)
    assert outcome("local", "H", [65535], [3], {}) == (2,)
    assert outcome("local_by_call", "H", [65535], [3], {}) == (5,)


def test_a_signed_128_bit_min():
    cell, operand = (value.to_bytes(16, "little", signed=True) for value in (2**70, -(2**65)))
    ptx = module("wide").read_text()
    assert launch.launch(ptx, "min_i128", [cell, operand], **GRID) == [operand, operand]


@pytest.mark.parametrize("space", ["generic", "global", "shared"])
@pytest.mark.parametrize(("type_", "size"), [("u8", 1), ("u32", 4), ("u128", 16)])
def test_the_kernel_of_a_module(type_, size, space):
    ptx = tools.satom(
        *f"lower add {type_} --arch 90 --space {space} --emit module --name k".split()
    )
    one = {1: [ctypes.c_uint8(1)], 4: [ctypes.c_uint32(1)]}.get(size)
    value = one or [ctypes.c_uint64(1), ctypes.c_uint64(0)]
    cell, olds = launch.launch(ptx, "k", [bytes(size), *value, bytes(200 * size)], threads=200)
    numbers = [int.from_bytes(olds[i : i + size], "little") for i in range(0, len(olds), size)]
    assert (int.from_bytes(cell, "little"), sorted(numbers)) == (200, list(range(200)))


@pytest.mark.parametrize("form", ["llvm", "ptx"])
def test_a_call_that_cannot_be_served_prints_what_was_asked_and_traps(form):
    def printed(kernel, *arguments):
        command = [sys.executable, launch.__file__, module(f"refused-{form}"), kernel, *arguments]
        result = toolchain.attempt(*command)
        assert "LaunchFailed" in result.stderr
        return result.stdout

    seq_cst, release = (api.constant(api.ORDERS, word) for word in ("seq_cst", "release"))
    place = api.constant(api.SCOPES, "device") | api.constant(api.SPACES, "global")
    assert printed("wide_add", seq_cst, place) == (
        f"satom: satom_atomic_store_add_u128 on sm_60 cannot serve scope device ({place:#x}) "
        f"with order seq_cst ({seq_cst:#x})\n"
    )
    assert printed("cas", seq_cst, 0, release) == (
        "satom: satom_atomic_compare_exchange_u32 on sm_60 cannot serve scope ? (0x0) "
        f"with order seq_cst ({seq_cst:#x}) and failure order release ({release:#x})\n"
    )
    assert printed("cas", seq_cst, place, 0).endswith("and failure order ? (0x0)\n")

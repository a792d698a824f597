"""A wrong call's first error is ours, and it names the operation, the cause and the remedy."""

import re

import pytest
from support import compilers, toolchain

PRELUDE = """
#include <satom/atomic.h>
#define R SATOM_RELAXED
#define D SATOM_DEVICE
struct three { char bytes[3]; };
struct two_ints { int first, second; };
typedef long long loose __attribute__((aligned(4)));
#if defined(__CUDACC__) || defined(__CUDA__)
__global__
#endif
void misuse(int *a, float *f, const int *fixed, int order, int **p, void *any, long double *l,
            struct three *odd, struct two_ints *two, loose *packed, satom_f32x2 *z,
            satom_u128 *wide, int (*row)[2]) {
"""

# name: (call, cause, remedy)
MISUSES = {
    "value": ("satom_fetch_add(a[0], 1, R, D)", "a value, not a pointer", "&a[0]"),
    "float value": ("satom_load(f[0], R, D)", "a value, not a pointer", "&a[0]"),
    "odd struct": ("satom_load(odd, R, D)", "not supported", "use an integer"),
    "void": ("satom_store(any, 1, R, D)", "not supported", "use an integer"),
    "array": ("satom_load(row, R, D)", "not supported", "use an integer"),
    "long double": ("satom_fetch_add(l, 1, R, D)", "not supported", "double"),
    "under-aligned": ("satom_exchange(UNDER_ALIGNED, R, D)", "aligned to less", "alignas"),
    "and on float": ("satom_fetch_and(f, 1, R, D)", "floating-point", "use an integer"),
    "signed inc": ("satom_store_inc(a, 1, R, D)", "signed type", "use an unsigned"),
    "integer minimum": ("satom_fetch_minimum(a, 1, R, D)", "integer type", "min, max"),
    "vector mul": ("satom_fetch_mul(z, *z, R, D)", "only add and sub", "one component"),
    "pointer add": ("satom_fetch_add(p, a, R, D)", "no arithmetic", "satom_update"),
    "const": ("satom_store(fixed, 1, R, D)", "pointer is to const", "non-const"),
    "fraction": ("satom_fetch_add(a, 0.5, R, D)", "does not convert", "convert it first"),
    "pointer operand": ("satom_store(a, a, R, D)", "does not convert", "convert it first"),
    "update fraction": ("satom_update(a, order, order, 0.5, R, D)", "does not convert", "first"),
    "update variable": ("satom_update(a, order, *f, 1, R, D)", "variable", "declare one"),
    "expected value": ("satom_compare_exchange(a, order, 1, R, R, D)", "variable", "&expected"),
    "expected type": ("satom_compare_exchange(a, f, 1, R, R, D)", "the cell type", "&expected"),
    "load order": ("satom_load(a, SATOM_RELEASE, D)", "cannot release", "SATOM_ACQUIRE"),
    "store order": ("satom_store(a, 1, SATOM_ACQUIRE, D)", "cannot acquire", "SATOM_RELEASE"),
    "no-result order": ("satom_store_or(a, 1, SATOM_ACQ_REL, D)", "cannot acquire", "old value"),
    "failure order": (
        "satom_compare_exchange(a, &order, 1, R, SATOM_RELEASE, D)",
        "failure order",
        "SATOM_ACQUIRE",
    ),
    "swapped": ("satom_fetch_max(a, 1, D, R)", "swapped", "order first"),
    "swapped fence": ("satom_fence(D, SATOM_SEQ_CST)", "swapped", "order first"),
    "swapped update": ("satom_update(a, order, order, 1, D, R)", "swapped", "order first"),
    "variable order": ("satom_fetch_sub(a, 1, order, D)", "not a compile-time", "if or switch"),
    "variable scope": ("satom_fence(R, order)", "not a compile-time", "if or switch"),
    "C's order": ("satom_load(a, 5, D)", "order is unknown", "SATOM_SEQ_CST"),
    "joined orders": ("satom_fence(SATOM_ACQUIRE | SATOM_SEQ_CST, D)", "order is unknown", "use"),
    "space alone": ("satom_load(a, R, SATOM_SHARED)", "scope is unknown", "joined by |"),
}
# The device front ends share the C++ one, and are slower to start.
ON_DEVICE = ["value", "under-aligned", "and on float", "const", "swapped", "variable order"]


def source(call, is_c=False):
    cell = "packed, 1" if is_c else "two, *two"
    return f"{PRELUDE}    {call.replace('UNDER_ALIGNED', cell)};\n}}\n"


def assert_first_error(result, call, cause, remedy):
    assert result.returncode != 0
    first = re.search(r"^.*(error|fatal) *:.*$", result.stderr, re.MULTILINE)[0]
    for words in (call.partition("(")[0] + ": ", cause, remedy):
        assert words in first, result.stderr


def compile_for_gpu(front_end, sm, text, folder, flags=()):
    """Goes as far as the first step that fails."""
    file, ptx = folder / "misuse.cu", folder / "misuse.ptx"
    file.write_text(text)
    quiet = ["-w"]
    result = toolchain.attempt(*compilers.to_ptx(front_end, sm, file, ptx, [*quiet, *flags]))
    if result.returncode != 0:
        return result
    ptxas = toolchain.cuda_tool("ptxas", 13 if front_end.endswith("13") else 12)
    return toolchain.attempt(ptxas, f"-arch=sm_{sm}", "-w", ptx, "-o", folder / "misuse.cubin")


@pytest.mark.parametrize("front_end", ["gcc", "g++", "clang", "clang++"])
def test_misuse_on_the_host(front_end):
    command = [*compilers.host(front_end), "-Wno-unused-parameter", "-fsyntax-only", "-"]
    toolchain.run(*command, input=source("satom_fetch_add(a, 1, R, D)"))
    for call, cause, remedy in MISUSES.values():
        result = toolchain.attempt(*command, input=source(call, is_c="+" not in front_end))
        assert_first_error(result, call, cause, remedy)


@pytest.mark.parametrize("front_end", ["nvcc-13", "nvrtc-13"])
def test_misuse_on_the_device(front_end, tmp_path):
    for call, cause, remedy in (MISUSES[name] for name in ON_DEVICE):
        result = compile_for_gpu(front_end, 90, source(call), tmp_path)
        assert_first_error(result, call, cause, remedy)


@pytest.mark.full
@pytest.mark.parametrize("front_end", compilers.DEVICE)
def test_every_misuse_on_the_device(front_end, tmp_path):
    for call, cause, remedy in MISUSES.values():
        result = compile_for_gpu(front_end, 90, source(call), tmp_path)
        assert_first_error(result, call, cause, remedy)


# (sm, flags, call, cause, remedy)
REFUSALS = [
    (50, [], "satom_fetch_add(a, 1, R, SATOM_SYSTEM)", "system scope", "sm_60"),
    (60, [], "satom_load(wide, R, D)", "16-byte load", "sm_70"),
    (80, [], "satom_compare_exchange(wide, wide + 1, 1, R, R, D)", "16-byte read-", "sm_90"),
    (90, ["-DSATOM_PTX_VERSION=83"], "satom_store(wide, 1, R, SATOM_SYSTEM)", "system", "PTX 8.4"),
]


@pytest.mark.parametrize("front_end", ["nvcc-12", "nvrtc-12", "clang-cuda"])
def test_a_target_that_cannot(front_end, tmp_path):
    for sm, flags, call, cause, remedy in REFUSALS:
        result = compile_for_gpu(front_end, sm, source(call), tmp_path, flags)
        assert_first_error(result, call, cause, remedy)


@pytest.mark.parametrize("front_end", ["nvcc-12", "clang-cuda"])
def test_host_code_is_not_held_to_the_target(front_end, tmp_path):
    text = source("satom_fetch_add(wide, 1, R, SATOM_SYSTEM)").replace("__global__", "")
    result = compile_for_gpu(front_end, 50, text, tmp_path)
    assert result.returncode == 0, result.stderr

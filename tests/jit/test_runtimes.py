"""The other OpenCL runtimes, alone and together. The rest of the tests use the system's PoCL."""

import sys

import pytest
from support import jit, toolchain

RUNTIMES = ["pocl-5", "pocl-6", "pocl-7", "intel-opencl"]
BARRIER_TESTS = [
    "a_launch_is_right_or_refused[bound]",
    "a_barrier_may_stand_in_one_arm_of_a_switch",
    "an_unrolled_reduction_is_defined_without_code_for_every_path",
]
COUNT = """
    kernels = Kernels("cpu")
    kernels.define("k", '''#include <satom/atomic.h>
        SATOM_KERNEL void k(SATOM_GLOBAL_PTR(int) x) {
            satom_fetch_add(x, 1, SATOM_SEQ_CST, SATOM_DEVICE);
        }''')
    x = np.zeros(1, "i4")
    kernels.launch("k", Buffer(x.ctypes.data, x.dtype, 1), grid=(4, 1, 1), block=(64, 1, 1))
    print(*x)"""


@pytest.mark.slow
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_cpus_tests_pass(runtime, tmp_path):
    files = [f"tests/jit/test_{name}.py" for name in ("definitions", "launches", "hosts")]
    files += [f"tests/jit/test_barriers.py::test_{name}" for name in BARRIER_TESTS]
    files.append("tests/jit/test_hardships.py::test_any_limit_on_memory_is_met_or_named")
    options = ["-m", "opencl", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'inner'}"]
    variables = jit.environment(**jit.with_runtimes([runtime], tmp_path))
    toolchain.run(
        sys.executable, "-m", "pytest", *options, *files, cwd=toolchain.ROOT, env=variables
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "runtimes", [["fake", "system"], ["fake", "intel-opencl"], ["fake", "pocl-6", "intel-opencl"]]
)
def test_a_platform_that_takes_our_pointers_is_chosen(runtimes, tmp_path):
    assert jit.run_script(COUNT, **jit.with_runtimes(runtimes, tmp_path)) == ["256"]


def test_a_platform_that_cannot_is_named(tmp_path):
    jit.need_pocl()
    (said,) = jit.run_script(COUNT, **jit.with_runtimes(["fake"], tmp_path))
    assert said.startswith('3 the OpenCL runtime "Fake" cannot take the program\'s own pointers')

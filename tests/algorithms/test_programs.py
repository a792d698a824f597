"""The C programs: the exerciser under each sanitizer, and the examples."""

import pytest
from support import toolchain

DEVICES = ["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)]


@pytest.mark.parametrize("flavour", ["address", "thread"])
def test_several_host_threads(flavour):
    program = toolchain.built("bin/bulk-exercise", flavour)
    assert toolchain.run(program, "cpu") == "all results match\n"


@pytest.mark.gpu
def test_several_host_threads_on_a_gpu():
    assert toolchain.run(toolchain.built("bin/bulk-exercise"), "cuda") == "all results match\n"


@pytest.mark.slow
@pytest.mark.gpu
@pytest.mark.parametrize("tool", ["memcheck", "initcheck", "synccheck"])
def test_compute_sanitizer(tool):
    sanitizer = toolchain.system_tool("compute-sanitizer", "cuda-sanitizer")
    program = toolchain.built("bin/bulk-exercise")
    output = toolchain.run(sanitizer, "--tool", tool, "--error-exitcode", 1, program, "cuda")
    assert "all results match" in output


EXAMPLES = {
    "histogram": "[0, 2): 2\n[2, 4): 1\n[4, 6): 0\n[6, 8]: 2\n",
    "scatter": "1 0 4.5\nindex 3 at position 1 is out of range for 3 cells\n",
    "distinct": "about 101000 of 100000, saved in 16424 bytes\n",
}


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("device_name", DEVICES)
def test_example(name, device_name):
    assert toolchain.run(toolchain.built(f"bin/example-{name}"), device_name) == EXAMPLES[name]


@pytest.mark.slow
@pytest.mark.gpu
def test_example_with_its_own_kernel():
    output = toolchain.run(toolchain.built("bin/example-distinct-kernel"))
    assert output == "the kernel and the bulk call agree\n"

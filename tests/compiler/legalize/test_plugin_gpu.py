"""program.cu, as `make gpu-tests` builds it with clang and the plugin."""

import pytest
from support import toolchain

from compiler.legalize import plugin

pytestmark = [pytest.mark.gpu, pytest.mark.slow]


@pytest.mark.parametrize("name", plugin.BUILDS)
def test_a_cuda_program_gives_the_right_values(name):
    if plugin.BUILDS[name][0] == 90 and toolchain.gpu_sm() != 90:
        pytest.skip("this build has machine code for sm_90 alone")
    assert toolchain.run(toolchain.built(f"bin/plugin-{name}"), timeout=60) == "ok\n"

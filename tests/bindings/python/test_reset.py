"""After cudaDeviceReset, new objects work and older ones say why they cannot."""

import os
import sys

import pytest
from support import toolchain
from support.cuda import REAL, fake, with_fake_driver

PROGRAM = """if True:
    import ctypes, satom
    def use(sketch):
        sketch.add([1, 2])
        return sketch.estimate()
    old = satom.HyperLogLog(device="cuda")
    use(old)
    assert ctypes.CDLL("libcuda.so.1").cuDevicePrimaryCtxReset_v2(0) == 0
    use(satom.HyperLogLog(device="cuda"))
    try:
        use(old)
    except RuntimeError as error:
        print(error)
"""


@pytest.mark.parametrize("settings", [fake(), REAL])
def test_calls_work_again(package_folder, settings):
    toolchain.built("src/hll.fatbin")
    variables = os.environ | {"PYTHONPATH": str(package_folder)}
    variables |= {} if settings is None else with_fake_driver(**settings)
    said = toolchain.run(sys.executable, "-c", PROGRAM, env=variables)
    assert "`sketch` was made before cuda:0 was reset" in said

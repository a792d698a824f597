"""The package as the build laid it out, and the kinds of array to try it on."""

import functools
import importlib
import os
import sys

import pytest
from support import toolchain

from bindings.python import kinds

# JAX would otherwise take most of the GPU in each of pytest's workers.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "4")


@pytest.fixture(scope="session")
def package_folder():
    folder = toolchain.BUILD / "release/python"
    if not folder.exists():
        pytest.skip("the Python package was not built: install the packages python3-dev and g++")
    return folder


@pytest.fixture(scope="session")
def satom(package_folder):
    sys.path.insert(0, str(package_folder))
    return importlib.import_module("satom")


@pytest.fixture(scope="session")
def run_python(package_folder):
    """Runs a program that imports satom, and gives what it prints."""
    environment = os.environ | {"PYTHONPATH": str(package_folder)}
    return lambda *words, **variables: toolchain.run(
        sys.executable, *words, env=environment | variables, timeout=600
    )


@pytest.fixture(scope="session")
def kernel_from(satom, tmp_path_factory):
    """Compiles each kernel once, and keeps out of the user's cache."""

    @functools.cache
    def compile_once(source, name, device, *flags):
        try:
            return satom.Kernel(source, name, device, flags=flags)
        except RuntimeError as error:
            if device != "cpu":
                raise
            pytest.skip(f"{error}: install the package pocl-opencl-icd")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield compile_once


@pytest.fixture
def kind(request):
    made = kinds.KINDS[request.param]()
    with made.setting():
        yield made

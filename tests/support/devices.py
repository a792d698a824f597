"""Fixtures for tests of libsatom: the library, and a stream on each device."""

import numpy as np
import pytest

from support import arrays, libsatom, toolchain

ON_GPU = pytest.param("cuda:0", marks=pytest.mark.gpu)
slow_on_the_cpu = pytest.mark.parametrize(
    "device", [pytest.param("cpu", marks=pytest.mark.full), ON_GPU], indirect=True
)


@pytest.fixture(scope="session")
def library():
    return libsatom.Library(toolchain.built("lib/libsatom.so"))


def opened(library, name):
    device = arrays.Device(library, name)
    # Uneven shares, whatever the machine's number of cores.
    device.call("stream_set_threads", 3)
    yield device
    device.release()
    device.close()


@pytest.fixture(params=["cpu", ON_GPU])
def device(request, library):
    yield from opened(library, request.param)


@pytest.fixture
def cpu(library):
    yield from opened(library, "cpu")


@pytest.fixture
def gpu(library):
    yield from opened(library, "cuda:0")


@pytest.fixture
def rng():
    return np.random.default_rng(5)

import ctypes
import mmap

import pytest

MAP_NORESERVE = 0x4000


@pytest.fixture
def zeros(request, device):
    """Makes an array of zeros that ends in the given elements."""
    mappings = []

    def make(count, ending):
        if request.node.get_closest_marker("gpu"):
            address = device.filled(count, ending.itemsize, 0)
        else:
            flags = mmap.MAP_PRIVATE | MAP_NORESERVE
            mappings.append(mmap.mmap(-1, count * ending.itemsize, flags))
            address = ctypes.addressof(ctypes.c_char.from_buffer(mappings[-1]))
        end = address + count * ending.itemsize
        device.call("copy", end - ending.nbytes, ending.ctypes.data, ending.nbytes)
        return address

    return make

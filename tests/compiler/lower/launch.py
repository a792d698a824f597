"""Launches one kernel of a PTX module through the CUDA driver."""

import ctypes
import functools
import sys
from pathlib import Path


class LaunchFailed(Exception):
    """The kernel ran into a trap or a fault."""


@functools.cache
def driver():
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert cuda.cuInit(0) == 0
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    return cuda


def call(name, *arguments):
    assert (status := getattr(driver(), name)(*arguments)) == 0, f"{name} gave {status}"


def launch(ptx, name, arguments, blocks=1, threads=1, cooperative=False):
    """Each bytes argument becomes a buffer, whose last contents are given back. The others are
    ctypes values."""
    module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
    call("cuModuleLoadData", ctypes.byref(module), ptx.encode())
    call("cuModuleGetFunction", ctypes.byref(kernel), module, name.encode())
    values = [ctypes.c_void_p() if isinstance(given, bytes) else given for given in arguments]
    buffers = [(at, data) for at, data in zip(values, arguments, strict=True) if at is not data]
    for at, data in buffers:
        call("cuMemAlloc_v2", ctypes.byref(at), ctypes.c_size_t(max(len(data), 4)))
        call("cuMemcpyHtoD_v2", at, data, ctypes.c_size_t(len(data)))
    parameters = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    shape = blocks, 1, 1, threads, 1, 1
    if cooperative:
        call("cuLaunchCooperativeKernel", kernel, *shape, 0, None, parameters)
    else:
        call("cuLaunchKernel", kernel, *shape, 0, None, parameters, None)
    if status := driver().cuCtxSynchronize():
        raise LaunchFailed(status)
    results = []
    for at, data in buffers:
        copy = ctypes.create_string_buffer(len(data))
        call("cuMemcpyDtoH_v2", copy, at, ctypes.c_size_t(len(data)))
        call("cuMemFree_v2", at)
        results.append(copy.raw)
    call("cuModuleUnload", module)
    return results


if __name__ == "__main__":
    # launch.py FILE KERNEL INTEGER...: for a kernel that traps, which spoils its process's context.
    integers = b"".join(int(word, 0).to_bytes(4, "little") for word in sys.argv[3:])
    launch(Path(sys.argv[1]).read_text(), sys.argv[2], [bytes(16), integers])

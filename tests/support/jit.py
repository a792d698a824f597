"""<satom/kernel.h> through ctypes."""

import ctypes as c
import itertools
import os
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from support import libsatom, toolchain

BY_VALUE, BY_POINTER = 1, 2
OPS, TYPES, ORDERS, SCOPES, SPACES = range(5)
INVALID_ARGUMENT, UNAVAILABLE, DEVICE_ERROR, COMPILE_ERROR = 1, 3, 4, 7

raw = None


class Refusal(Exception):
    def __init__(self, status):
        super().__init__(raw.satom_error_message().decode(errors="replace"))
        self.status = status


class Sized(c.Structure):
    _fields_ = [("size", c.c_size_t)]

    def __init__(self, **members):
        super().__init__(**{"size": c.sizeof(self)} | members)


class Options(Sized):
    _fields_ = [
        ("file_name", c.c_char_p),
        ("flags", c.POINTER(c.c_char_p)),
        ("flag_count", c.c_size_t),
        ("no_cache", c.c_int),
    ]


class Info(Sized):
    _fields_ = [
        ("parameter_count", c.c_size_t),
        ("max_block_threads", c.c_uint64),
        ("shared_bytes", c.c_uint64),
        ("from_cache", c.c_int),
    ]


class Parameter(Sized):
    _fields_ = [(name, c.c_int) for name in ("is_pointer", "type", "is_const")]
    _fields_ += [("bytes", c.c_uint64)]


class Shape(Sized):
    _fields_ = [("grid", c.c_uint64 * 3), ("block", c.c_uint64 * 3), ("shared_bytes", c.c_uint64)]


class Request(Sized):
    _fields_ = [(n, c.c_int) for n in ("op", "type", "order", "failure", "scope", "no_result")]


class Argument(c.Structure):
    _fields_ = [("kind", c.c_int), ("type", c.c_int), ("data", c.c_void_p), ("bytes", c.c_uint64)]


def load():
    global raw
    library = libsatom.Library(toolchain.built("lib/libsatom.so"))
    raw = library.raw
    raw.satom_kernel_diagnostics.restype = raw.satom_kernel_word.restype = c.c_char_p
    return library


def call(name, *arguments):
    passed = [c.c_uint64(a) if isinstance(a, int) else a for a in arguments]
    if status := getattr(raw, f"satom_kernel_{name}")(*passed):
        raise Refusal(status)


def diagnostics():
    return raw.satom_kernel_diagnostics().decode(errors="replace")


def words(which):
    found, value = {}, c.c_int()
    for index in itertools.count():
        if not (word := raw.satom_kernel_word(which, c.c_size_t(index), c.byref(value))):
            return found
        found[word.decode()] = value.value


def encoded(text):
    return text.encode() if isinstance(text, str) else text


class Buffer(NamedTuple):
    address: int
    dtype: np.dtype
    count: int


def type_of(dtype):
    return 0 if dtype.kind == "V" else words(TYPES)[f"{dtype.kind}{8 * dtype.itemsize}"]


def argument(given):
    """From a Buffer, or from a NumPy scalar, which may be a struct."""
    if isinstance(given, Argument):
        return given
    if isinstance(given, Buffer):
        return Argument(BY_POINTER, type_of(given.dtype), given.address)
    value = np.array(given)
    made = Argument(BY_VALUE, type_of(value.dtype), value.ctypes.data, value.nbytes)
    made.value = value
    return made


class Kernels:
    """A set for a device's name, with a stream, or for an sm."""

    def __init__(self, target):
        self.library = load()
        self.target = target
        self.buffers = []
        if isinstance(target, int):
            self.stream = None
            self.handle = self.library.make("kernel_set_create_for_sm", target)
        else:
            self.stream = libsatom.Stream(self.library, target)
            self.handle = self.library.make("kernel_set_create", self.stream.device)

    def close(self):
        raw.satom_kernel_set_destroy(c.c_void_p(self.handle))
        for buffer in self.buffers:
            self.library.call("buffer_free", self.stream.device, buffer.address)
        if self.stream:
            self.stream.close()

    def define(self, name, source, flags=(), file_name=None, no_cache=False):
        listed = (c.c_char_p * len(flags))(*map(encoded, flags))
        options = Options(
            file_name=encoded(file_name), flags=listed, flag_count=len(flags), no_cache=no_cache
        )
        call("define", self.handle, encoded(name), encoded(source), c.byref(options))
        return self.describe(name)

    def describe(self, name):
        info = Info()
        call("describe", self.handle, encoded(name), c.byref(info))
        return info

    def signature(self, name):
        """Such as ["const f32*", "i32", "12 bytes", "void*"]."""
        type_words = {value: word for word, value in words(TYPES).items()}
        spelt = []
        for index in range(self.describe(name).parameter_count):
            found = Parameter()
            call("parameter", self.handle, encoded(name), index, c.byref(found))
            word = type_words.get(
                found.type, "void" if found.is_pointer else f"{found.bytes} bytes"
            )
            spelt.append("const " * found.is_const + word + "*" * found.is_pointer)
        return spelt

    def launch(self, name, *arguments, grid=(1, 1, 1), block=(1, 1, 1), shared_bytes=0):
        shape = Shape(grid=grid, block=block, shared_bytes=shared_bytes)
        kept = [argument(given) for given in arguments]
        listed = (Argument * len(kept))(*kept)
        stream = self.stream and self.stream.handle
        call("launch", self.handle, encoded(name), stream, c.byref(shape), listed, len(kept))

    def put(self, values, dtype=None):
        array = np.ascontiguousarray(values, dtype)
        address = self.library.make("buffer_alloc", self.stream.device, array.nbytes)
        self.stream.call("copy", address, array.ctypes.data, array.nbytes)
        self.buffers.append(Buffer(address, array.dtype, array.size))
        return self.buffers[-1]

    def get(self, buffer):
        array = np.empty(buffer.count, buffer.dtype)
        self.stream.call("copy", array.ctypes.data, buffer.address, array.nbytes)
        self.stream.call("stream_wait")
        return array


def need_pocl():
    if not any(Path("/etc/OpenCL/vendors").glob("pocl*")):
        pytest.skip("PoCL is missing: install the package pocl-opencl-icd")


def _library_of(runtime):
    if runtime == "fake":
        return toolchain.built("lib/libfake-opencl.so")
    if runtime == "system":
        need_pocl()
        return "libpocl.so.2"
    (listing,) = toolchain.fetched(f"{runtime}/etc/OpenCL/vendors").glob("*.icd")
    return listing.read_text().strip()


def with_runtimes(runtimes, folder):
    """The variables that give a process those OpenCL runtimes alone."""
    for runtime in runtimes:
        (folder / f"{runtime}.icd").write_text(f"{_library_of(runtime)}\n")
    variables = {"OCL_ICD_VENDORS": folder}
    if "intel-opencl" in runtimes:
        # NumPy would load the system's, which is too old for it.
        variables["LD_PRELOAD"] = toolchain.fetched("intel-opencl/lib/libstdc++.so.6")
    return variables


def is_intel():
    """Whether this process has Intel's OpenCL runtime, from test_runtimes.py."""
    return Path(os.environ.get("OCL_ICD_VENDORS", ""), "intel-opencl.icd").exists()


def fake_driver(flavour="release", **settings):
    """The variables that give a process tests/support/fake_driver/driver.c."""
    folder = toolchain.built("lib/fake-driver/libcuda.so.1", flavour).parent
    return {"LD_LIBRARY_PATH": folder} | {f"FAKE_{k}": v for k, v in settings.items()}


def environment(**variables):
    """A value of None removes a variable."""
    joined = os.environ | {"PYTHONPATH": toolchain.ROOT / "tests"} | variables
    return {name: str(value) for name, value in joined.items() if value is not None}


def run_script(script, **variables):
    """Gives the lines that a new process prints, the last of which is any refusal."""
    body = textwrap.indent(textwrap.dedent(script), " ")
    whole = f"from support.jit import *\ntry:\n{body}\nexcept Refusal as r:\n print(r.status, r)"
    return toolchain.run(
        sys.executable, "-c", whole, env=environment(**variables), timeout=300
    ).splitlines()

"""The CUDA driver as a program beside libsatom uses it, and tests that get a process to do so."""

import contextlib
import ctypes as c
import os
import sys
import time

import numpy as np
import pytest

from support import arrays, libsatom, toolchain

NON_BLOCKING, DEVICE_MAP, WRITE_COMBINED = 1, 2, 4
NOT_READY, PER_THREAD = 600, 2


def with_fake_driver(**settings):
    folder = toolchain.built("lib/fake-driver/libcuda.so.1").parent
    return {"LD_LIBRARY_PATH": str(folder)} | {f"FAKE_{k}": str(v) for k, v in settings.items()}


def fake(**settings):
    name = "-".join(["fake", *(f"{key.lower()}={value}" for key, value in settings.items())])
    return pytest.param(settings, id=name)


REAL = pytest.param(None, id="real", marks=pytest.mark.gpu)
EVERY_DRIVER = fake(), fake(POOLS=0), REAL


def run_apart(scenario, settings):
    """Calls scenario(Driver()) in a new process, and gives what that prints."""
    toolchain.built("src/histogram.fatbin")
    variables = os.environ | {"PYTHONPATH": str(toolchain.ROOT / "tests")}
    variables["OPENBLAS_NUM_THREADS"] = "1"
    if settings is not None:
        variables |= with_fake_driver(**settings)
        variables["SATOM_NVRTC"] = str(toolchain.fetched("cuda-13/lib"))
    module = "runtime." + scenario.__module__.rpartition(".")[2]
    script = f"from {module} import {scenario.__name__} as f; from support.cuda import Driver; "
    script += "import faulthandler; faulthandler.dump_traceback_later(40, exit=True); "
    script += "getattr(f, 'scenario', f)(Driver())"
    return toolchain.run(sys.executable, "-c", script, env=variables, timeout=120)


def with_drivers(*drivers):
    """Makes a test of a function that takes a Driver."""

    def decorate(scenario):
        @pytest.mark.slow
        @pytest.mark.parametrize("settings", drivers)
        def test(settings, tmp_path, monkeypatch):
            monkeypatch.setenv("SATOM_CACHE_DIR", str(tmp_path))
            run_apart(scenario, settings)

        test.scenario = scenario
        return test

    return decorate


def refused(why):
    return pytest.raises(libsatom.SatomError, match=why)


class Driver:
    """It starts with the primary context of the first GPU current."""

    def __init__(self):
        self.raw = c.CDLL("libcuda.so.1")
        self.is_fake = hasattr(self.raw, "fakeLiveAllocations")
        self.library = libsatom.Library(toolchain.built("lib/libsatom.so"))
        self.call("Init", 0)
        self.enter()

    def attempt(self, name, *arguments):
        passed = [c.c_uint64(a) if isinstance(a, int) else a for a in arguments]
        return getattr(self.raw, f"cu{name}")(*passed)

    def call(self, name, *arguments):
        result = self.attempt(name, *arguments)
        assert result == 0, f"cu{name} gave {result}"

    def make(self, name, *arguments):
        """Calls a function whose first parameter receives a pointer."""
        made = c.c_void_p()
        self.call(name, c.byref(made), *arguments)
        return made.value

    def enter(self, ordinal=0):
        self.call("CtxPushCurrent_v2", self.make("DevicePrimaryCtxRetain", ordinal))

    def reset(self):
        """As cudaDeviceReset does."""
        self.make("CtxPopCurrent_v2")
        self.call("DevicePrimaryCtxReset_v2", 0)

    def wrap(self, native):
        stream = arrays.Device(self.library, "cuda:0", native)
        stream.native = native
        return stream

    def stream(self, flags=NON_BLOCKING):
        return self.wrap(self.make("StreamCreate", flags))

    def pinned(self, count, dtype, flags=0):
        address = self.make("MemHostAlloc", count * np.dtype(dtype).itemsize, DEVICE_MAP | flags)
        return np.frombuffer(
            (c.c_char * (count * np.dtype(dtype).itemsize)).from_address(address), dtype
        )

    def follow(self, later, earlier):
        event = self.make("EventCreate", 0)
        self.call("EventRecord", event, earlier)
        self.call("StreamWaitEvent", later, event, 0)

    def stall(self, stream):
        """Gives a word that holds the stream up until it is set to 1."""
        gate = self.pinned(1, np.uint32)
        gate[0] = 0
        self.call("StreamWaitValue32_v2", stream.native, gate.ctypes.data, 1, 0)
        return gate

    def stays_busy(self, stream):
        deadline = time.monotonic() + (0 if self.is_fake else 0.3)
        while (result := self.attempt("StreamQuery", stream.native)) == NOT_READY:
            if time.monotonic() > deadline:
                return True
        assert result == 0
        return False

    @contextlib.contextmanager
    def capture(self, stream):
        """In the global mode, which forbids the most. It fails if the capture is invalidated."""
        graph = Graph(self)
        self.call("StreamBeginCapture_v2", stream.native, 0)
        yield graph
        captured = c.c_void_p()
        self.call("StreamEndCapture", stream.native, c.byref(captured))
        graph.executable = self.make("GraphInstantiateWithFlags", captured, 0)
        self.call("GraphDestroy", captured)

    def graph_bytes(self):
        reserved_at_most, found = 3, c.c_uint64()
        self.call("DeviceGetGraphMemAttribute", 0, reserved_at_most, c.byref(found))
        return found.value

    def is_allocated(self, address):
        device_pointer = 3
        return not self.attempt(
            "PointerGetAttribute", c.byref(c.c_void_p()), device_pointer, address
        )


class Graph:
    def __init__(self, driver):
        self.driver, self.executable = driver, None

    def launch(self, stream):
        self.driver.call("GraphLaunch", self.executable, stream.native)

    def destroy(self):
        self.driver.call("GraphExecDestroy", self.executable)


# Each way that a scatter works, as (op, type, flags).
SCATTER_MODES = [
    ("add", "i32", 0),
    ("add", "f16", 0),
    ("add", "f32", 1),
    ("mul", "f16", 0),
    ("max", "f64", 0),
    ("assign", "i32", 0),
    ("argmin", "f32", 0),
    ("argmax", "i8", 0),
]


class Scatter:
    """A request whose arrays stay on the device."""

    def __init__(self, stream, mode, cells, index, values):
        self.op, self.word, flags = mode
        self.dtype, self.cells = libsatom.dtype_of(self.word), cells
        self.members = {
            "flags": flags,
            "cells": cells,
            "count": len(index),
            "index": stream.put(np.asarray(index, np.int32)),
            "values": stream.put(np.asarray(values, self.dtype)),
            "out": stream.put(np.zeros(cells, self.dtype)),
            "positions": stream.filled(cells, 8, 0) if self.op.startswith("arg") else 0,
        }
        stream.call("stream_wait")

    def run(self, stream, **changes):
        stream.scatter(self.op, self.word, "i32", **self.members | changes)

    def out(self, stream):
        return stream.get(self.members["out"], self.cells, self.dtype)

    def positions(self, stream):
        return stream.get(self.members["positions"], self.cells, np.int64)

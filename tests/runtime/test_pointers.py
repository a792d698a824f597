"""A pointer that a GPU cannot use as it is never reaches a kernel."""

import ctypes as c
import os

import numpy as np
import pytest
from support import arrays
from support.cuda import DEVICE_MAP, REAL, WRITE_COMBINED, fake, refused, with_drivers
from support.jit import Buffer, Kernels, Refusal
from support.libsatom import code_of
from support.maps import Map

DEVICE_POINTER = 3


class Users:
    """Each kind of call that hands a pointer to the GPU. It points to 8 zeros of 8 bytes."""

    def __init__(self, driver):
        self.stream = stream = driver.stream()
        good, bins = stream.filled(16, 8, 0), stream.even_bins("i64", 8, 0, 8)
        sketch, table = stream.sketch("spark", 4), Map(stream, "i64", "i64")
        arrays = {"out": good, "index": good + 64, "values": good + 64, "cells": 8, "count": 8}
        self.bulk_calls = [
            *(
                lambda p, name=name: stream.scatter("add", "i64", "i64", **arrays | {name: p})
                for name in ("out", "index", "values")
            ),
            lambda p: stream.call("histogram", bins, p, 8, good, 0),
            lambda p: stream.call("hll_add", sketch, code_of("i64"), p, 8),
            lambda p: table.call("insert", p, good + 64, 8, 0),
            lambda p: table.call("find", good, 8, p, 0),
            lambda p: stream.call("histogram", bins, good + 64, 8, p, 0),
            lambda p: stream.call("fill", p, 5, 8),
        ]
        self.kernels = Kernels("cuda:0")
        self.kernels.define("k", "__global__ void k(long *p) { p[1] = 7; }")

    def launch(self, pointer):
        self.kernels.launch("k", Buffer(pointer, np.dtype("i8"), 8))
        self.kernels.stream.call("stream_wait")

    def accept(self, pointer):
        for call in self.bulk_calls:
            call(pointer)
        self.stream.call("stream_wait")
        self.launch(pointer)

    def refuse_in_bulk(self, pointer, why):
        for call in self.bulk_calls:
            with refused(f"INVALID_ARGUMENT: `\\w+` {why}"):
                call(pointer)

    def refuse(self, pointer, why):
        self.refuse_in_bulk(pointer, why)
        with pytest.raises(Refusal, match=f"k: argument 1 {why}"):
            self.launch(pointer)


@with_drivers(fake(), fake(ALIASES=1), fake(ALIASES=1, PAGEABLE=1), REAL)
def test_pinned_memory_is_used_at_its_device_address(driver):
    users, registered = Users(driver), np.zeros(4096, np.int64)
    driver.call("MemHostRegister_v2", registered.ctypes.data, registered.nbytes, DEVICE_MAP)
    for array in registered[8:], driver.pinned(8, "i8"), driver.pinned(8, "i8", WRITE_COMBINED):
        array[:] = 0
        on_host = array.ctypes.data
        on_gpu = driver.make("PointerGetAttribute", DEVICE_POINTER, on_host)
        assert (on_gpu != on_host) == ("FAKE_ALIASES" in os.environ) or not driver.is_fake
        if on_gpu != on_host:
            users.refuse(on_host, "is host memory that has another address on cuda:0")
        users.accept(on_gpu)
        assert array[0] == 0x0505050505050505 and (driver.is_fake or array[1] == 7)

        copy = users.stream.reserve(1, 8)
        users.stream.call("copy", copy, on_host, 8)
        assert users.stream.get(copy, 1, np.int64) == array[0]


@with_drivers(fake(GPUS=2), fake(GPUS=2, PAGEABLE=1), fake(GPUS=2, PEERS=1))
def test_memory_of_another_gpu(driver):
    users, second = Users(driver), arrays.Device(driver.library, "cuda:1")
    plain, pooled = second.filled(8, 8, 1), second.view(second.sketch("spark", 4)).registers
    why = "is in the memory of cuda:1, but the stream is on cuda:0"
    users.refuse(pooled, why)
    if "FAKE_PEERS" in os.environ:
        users.refuse_in_bulk(plain, why)
        users.launch(plain)
    else:
        users.refuse(plain, why)
    assert users.stream.get(plain, 1, np.uint8) == 1
    with refused("INVALID_ARGUMENT: `buffer` is not from satom_buffer_alloc on cuda:0"):
        driver.library.call("buffer_free", users.stream.device, second.buffers[0])

    driver.enter(1)
    users.accept(driver.make("MemAllocManaged", 64, 1))


@with_drivers(fake(), fake(PAGEABLE=1), REAL)
def test_pageable_memory_serves_only_a_gpu_that_reads_it(driver):
    users, array, reads_it = Users(driver), np.zeros(8, np.int64), c.c_int()
    pageable_memory_access = 88
    driver.call("DeviceGetAttribute", c.byref(reads_it), pageable_memory_access, 0)
    if reads_it:
        users.accept(array.ctypes.data)
    else:
        users.refuse(array.ctypes.data, "is not in memory that cuda:0 can reach")


@with_drivers(fake(), REAL)
def test_memory_from_each_allocator(driver):
    users = Users(driver)
    native = users.stream.native
    for pointer in driver.make("MemAllocManaged", 64, 1), driver.make("MemAllocAsync", 64, native):
        users.stream.call("fill", pointer, 0, 64)
        users.accept(pointer)
        assert driver.is_fake or users.stream.get(pointer, 2, np.int64)[1] == 7

    result = driver.pinned(1, np.uint8)
    with driver.capture(users.stream) as graph:
        graphs_own = driver.make("MemAllocAsync", 64, native)
        users.stream.call("fill", graphs_own, 9, 64)
        users.stream.call("copy", result.ctypes.data, graphs_own, 1)
        with refused("is not in memory that cuda:0 can reach"):
            users.stream.call("fill", 4096, 9, 64)
        driver.call("MemFreeAsync", graphs_own, native)
    graph.launch(users.stream)
    users.stream.call("stream_wait")
    assert result == 9

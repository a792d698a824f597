"""A target that is copied and copied back loses no write, of its own call or another thread's."""

import threading

import numpy as np
import pytest
from bindings.python.kinds import in_threads, mutable_kinds, only

SOURCE = """
#include <satom/atomic.h>
#include <stdint.h>

SATOM_KERNEL void bump(SATOM_GLOBAL_PTR(int32_t) a, SATOM_GLOBAL_PTR(int32_t) b) {
    satom_store_add(&a[satom_global_index(0)], 1, SATOM_RELAXED, SATOM_DEVICE);
    if (b)
        satom_store_add(&b[satom_global_index(0)], 10, SATOM_RELAXED, SATOM_DEVICE);
}"""
# A scatter repeats each cell, so that it is long enough for another thread to start.
CELLS, ROUNDS, REPEATS = 2**14, 10, 64


def race(kind, work):
    start = threading.Barrier(4, timeout=60)
    in_threads(kind, lambda number: [(start.wait(), work(number)) for _ in range(ROUNDS)])


def every_cell(cells):
    return np.tile(np.arange(cells, dtype="int32"), REPEATS)


def settle(kind, array):
    """Other threads' streams may now use it."""
    kind.get(array)
    return array


@only("numpy", "torch-cpu", "torch-stream", "cupy-stream")
@pytest.mark.parametrize("call", ["scatter", "kernel"])
def test_threads_write_overlapping_views(satom, kind, kernel_from, call):
    whole, expected = settle(kind, kind.put(np.zeros(CELLS), "int32")), np.zeros(CELLS, "int32")
    views = [np.s_[:], np.s_[::2], np.s_[::2], np.s_[::4]]
    bump = kernel_from(SOURCE, "bump", kind.device) if call == "kernel" else None

    def work(number):
        view = whole[views[number]]
        # On a GPU a launch in place does not wait, so its caller orders it with other streams.
        if bump and (number or kind.device == "cpu"):
            bump((len(view) // 64, REPEATS), 64, (view, None))
        else:
            satom.scatter(view, kind.put(every_cell(len(view))), 1)

    race(kind, work)
    for view in views:
        expected[view] += ROUNDS * REPEATS
    assert np.array_equal(kind.get(whole), expected)


@only("numpy")
@pytest.mark.parametrize("dtype, offset", [(">i8", 0), ("<i8", 1)], ids=["swapped", "unaligned"])
def test_threads_write_a_contiguous_target_that_needs_a_copy(satom, kind, dtype, offset):
    out, index = np.zeros(8 * CELLS + offset, np.uint8)[offset:].view(dtype), every_cell(CELLS)
    race(kind, lambda _: satom.scatter(out, index, 1))
    assert (out == 4 * ROUNDS * REPEATS).all()


@only("torch-cpu")
def test_threads_write_one_memory_through_two_libraries(satom, kind):
    pairs, index = kind.put(np.zeros(CELLS), "complex128"), every_cell(CELLS)
    views = [pairs.imag, pairs.conj().imag, pairs.numpy().imag, pairs.numpy().real]
    signs = [1, -1, 1, 1]
    race(kind, lambda number: satom.scatter(views[number], index, signs[number]))
    assert (pairs == ROUNDS * REPEATS * (1 + 3j)).all()


@only("numpy")
@pytest.mark.parametrize("step", [1, 2])
def test_threads_write_their_own_mappings_of_one_file(satom, kind, tmp_path, step):
    path, index = tmp_path / "cells", np.arange(60_000) % 8
    np.zeros(16, "int64").tofile(path)

    def work(_):
        cells = np.memmap(path, "int64", "r+")[::step]
        for _ in range(20):
            satom.scatter(cells, index, 1)

    race(kind, work)
    assert np.fromfile(path, "int64").sum() == 4 * ROUNDS * 20 * index.size


@only("numpy", "torch-cpu")
def test_a_call_waits_for_another_mapping_of_its_file_alone(satom, kind, tmp_path):
    """A call that would wait for the one that it is nested in is refused, which shows each case."""

    def forms(name, mode):
        cells = np.memmap(tmp_path / name, "int64", mode, shape=4)
        if hasattr(kind, "torch"):
            return kind.torch.from_numpy(cells), kind.torch.from_numpy(cells)[1:].numpy()
        views = cells, np.asarray(cells)[1:], np.frombuffer(cells.base, "int64")
        return *views, np.lib.stride_tricks.as_strided(cells), np.from_dlpack(cells)

    class Held(np.memmap):
        def __setitem__(self, where, values):
            for apart in *forms("other", "w+"), *forms("cells", "c"):
                satom.scatter(apart, [0], 1)
            for same in forms("cells", "r+"):
                with pytest.raises(RuntimeError, match="another call is writing"):
                    satom.scatter(same, [0], 1)
            super().__setitem__(where, values)

    satom.scatter(Held(tmp_path / "cells", "int64", "w+", shape=4)[::2], [1], 5)
    assert np.fromfile(tmp_path / "cells", "int64").tolist() == [0, 0, 5, 0]


@mutable_kinds
def test_a_kernels_targets_may_interleave_but_not_overlap(kind, kernel_from):
    bump, cells = kernel_from(SOURCE, "bump", kind.device), kind.put([0] * 6, "int32")
    bump(1, 3, (cells[::2], cells[::2]))
    bump(1, 3, (cells[::2], cells[1::2]))
    bump(1, 3, (cells[:3], cells[1:4]))
    for other in (cells, cells[2::3]):
        with pytest.raises(ValueError, match=r"`args\[0\]` and `args\[1\]` overlap"):
            bump(1, 2, (cells[::2], other))
    assert kind.get(cells).tolist() == [13, 21, 23, 20, 12, 10]


def test_a_fork_and_a_signal_do_not_wait_for_a_write_back(run_python):
    program = """if True:
        import os, signal, threading, numpy, satom
        class Held(numpy.ndarray):
            def __setitem__(self, where, values):
                during()
                super().__setitem__(where, values)
        out, inside, go = numpy.zeros(4, int), threading.Event(), threading.Event()
        def add(array):
            satom.scatter(array[::2], [0], [1])
        during = lambda: (inside.set(), go.wait())
        other = threading.Thread(target=add, args=[out.view(Held)])
        other.start()
        inside.wait()
        if not (child := os.fork()):
            signal.alarm(60)
            add(out)
            os._exit(0)
        print(os.waitpid(child, 0)[1])
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            add(out)
        except KeyboardInterrupt:
            print("interrupted")
        go.set()
        other.join()
        add(out)
        signal.signal(signal.SIGALRM, lambda *_: add(out))
        during = lambda: signal.raise_signal(signal.SIGALRM)
        try:
            add(out.view(Held))
        except RuntimeError as error:
            print("signal handler" in str(error), out[0])
    """
    assert run_python("-Wignore::DeprecationWarning", "-c", program) == "0\ninterrupted\nTrue 2\n"

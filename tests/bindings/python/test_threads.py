"""Calls release the GIL, and threads may share every object."""

import pickle
import sys
import threading

import numpy as np
import pytest
from bindings.python.kinds import in_threads, only


@pytest.mark.parametrize("name", ["histogram", "scatter", "add", "apply", "find"])
def test_another_thread_runs_during_a_call(satom, name):
    """With no timed switches, the other thread can run only if the call lets go of the GIL."""
    keys, sketch, table = np.arange(10**6) % 999, satom.HyperLogLog(), satom.Map(int, int)
    out = np.zeros(999, int)
    call = {
        "histogram": lambda: satom.histogram(keys, 10, (0, 999)),
        "scatter": lambda: satom.scatter(out, keys, keys),
        "add": lambda: sketch.add(keys),
        "apply": lambda: table.apply(keys, keys),
        "find": lambda: table.find(keys),
    }[name]
    call()
    go, ran, interval = threading.Event(), [], sys.getswitchinterval()
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    other.start()
    sys.setswitchinterval(1000)
    try:
        go.set()
        for _ in range(1000):
            if not ran:
                call()
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


@only("numpy", "torch-stream", "cupy-stream")
def test_threads_share_a_growing_map(satom, kind):
    table = satom.Map("int64", "int64", device=kind.device)

    def work(number):
        for start in range(0, 60_000, 3000):
            keys = kind.put(np.arange(start, start + 3000))
            table.apply(keys, 1)
            table.insert([-1 - number], 0)
            table.erase(-1 - number)
            assert kind.get(table.find(keys)[0]).min() >= 1
            keys, values = table.items()
            assert len(keys) == len(values) >= start + 3000
        assert len(pickle.loads(pickle.dumps(table))) >= 60_000

    in_threads(kind, work)
    assert kind.get(table.items()[1]).tolist() == [4] * 60_000


@only("numpy", "torch-stream", "cupy-stream")
def test_threads_add_to_sketches_and_merge_them_both_ways(satom, kind):
    pair, whole = [satom.HyperLogLog(10, device=kind.device) for _ in "ab"], satom.HyperLogLog(10)

    def work(number):
        for step in range(50):
            pair[number % 2].add(kind.put(np.arange(100) + 100 * (4 * step + number)))
            pair[1 - number % 2].merge(pair[number % 2])

    in_threads(kind, work)
    whole.add(range(20_000))
    assert pair[0].to_bytes() == pair[1].to_bytes() == whole.to_bytes()


@only("numpy", "torch-cuda")
def test_threads_on_one_stream_keep_their_own_errors_and_bins(satom, kind):
    def work(number):
        out, index, errors = kind.put([0, 0, 0]), kind.put(np.full(50_000, number)), 0
        for _ in range(30):
            assert kind.get(satom.histogram(index, number + 1, (0, number + 1)))[number] == 50_000
            try:
                satom.scatter(out, index, index)
            except IndexError:
                errors += 1
        return errors

    assert in_threads(kind, work) == [0, 0, 0, 30]


def test_a_forked_child_and_an_exit_among_daemon_threads_go_quietly(run_python):
    program = """if True:
        import multiprocessing, os, sys, threading, numpy, satom
        os.dup2(1, 2)
        kept = [satom.HyperLogLog(), satom.Map(int, int)]
        kept.append(kept)
        def count(n):
            return int(satom.histogram(numpy.arange(n), 2)[0])
        count(10**6)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply(count, [10**6]), {"torch", "cupy", "jax"} & set(sys.modules))
        def forever(keys=numpy.arange(1000)):
            while True:
                kept[1].find(keys)
        for _ in range(4):
            threading.Thread(target=forever, daemon=True).start()
        count(10**6)
    """
    assert run_python("-Wignore::DeprecationWarning", "-c", program) == "500000 set()\n"

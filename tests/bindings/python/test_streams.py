"""On a GPU, calls keep their place among the caller's work, which a long kernel holds back."""

import gc

import numpy as np
import pytest
from bindings.python.kinds import CuPy, PyTorch, gpu_kinds, only

pytestmark = pytest.mark.gpu

DELAY_CYCLES = 4 * 10**8
side_streams = only("torch-stream", "cupy-stream")


def delay(kind):
    """Holds back the current stream, and gives a function that says whether it is still busy."""
    if isinstance(kind, PyTorch):
        kind.torch.cuda._sleep(DELAY_CYCLES)
        return lambda stream=kind.torch.cuda.current_stream(): not stream.query()  # noqa: B008
    source = f"""extern "C" __global__ void spin() {{
        for (const long long start = clock64(); clock64() - start < {DELAY_CYCLES};);
    }}"""
    kind.cupy.RawKernel(source, "spin")((1,), (1,), ())
    return lambda stream=kind.cupy.cuda.get_current_stream(): not stream.done  # noqa: B008


def twice(kind, work):
    """The first round loads kernels and allocates, which may wait. The second one is held back."""
    work(3, lambda: None)
    work(7, lambda: delay(kind))


@side_streams
def test_calls_queue_behind_the_callers_work_without_waiting(satom, kind):
    keys = kind.put(np.zeros(10**5), "int64")
    sketch, table = satom.HyperLogLog(device="cuda"), satom.Map(int, int, 10**6, "cuda")

    def work(key, hold_back):
        is_busy = hold_back()
        keys[...] = key
        counts = satom.histogram(keys, 10, (0, 10))
        sketch.add(keys[::2])
        table.apply(keys, keys)
        values, found = table.find(keys[:1])
        keys[...] = 0
        assert is_busy is None or is_busy()
        assert kind.get(counts)[key] == 10**5
        assert (kind.get(values).item(), kind.get(found).item()) == (key * 10**5, True)

    twice(kind, work)
    assert (round(sketch.estimate()), len(table)) == (2, 2)


@side_streams
def test_calls_that_wait_see_the_callers_work(satom, kind):
    keys, out = kind.put(np.zeros(1000), "int64"), kind.put(np.zeros(10), "int8")

    def work(key, hold_back):
        hold_back()
        keys[...] = key
        satom.scatter(out, keys, keys, "max")
        hold_back()
        keys[:400] = key + 1
        assert kind.get(satom.histogram(keys, 2)).tolist() == [600, 400]
        assert kind.get(out)[key] == key

    twice(kind, work)


@side_streams
def test_arrays_may_be_dropped_while_their_work_is_queued(satom, kind):
    source = kind.put(np.arange(10**6) % 2, "int32")

    def work(key, hold_back):
        table = satom.Map("int64", "int64", 10**7, "cuda")
        table.erase(source[:1])
        hold_back()
        counts = satom.histogram((source + key)[::2], 10, (0, 10))
        table.apply(source + key, source)
        values, _ = table.find(source[:2] + key)
        del table
        reused = [source * 0 + 9 for _ in range(8)]
        assert kind.get(counts)[key] == 500_000 and kind.get(reused[0])[0] == 9
        assert kind.get(values).tolist() == [0, 500_000]

    twice(kind, work)


@side_streams
def test_an_object_follows_its_callers_from_stream_to_stream(satom, kind):
    keys = kind.put(np.zeros(1000), "int64")
    sketch, table = satom.HyperLogLog(device="cuda"), satom.Map(int, int, 10**6, "cuda")
    wanted = kind.put([3, 7])
    kind.get(wanted)

    def work(key, hold_back):
        with kind.setting():
            hold_back()
            keys[...] = key
            table.apply(keys, keys)
        gc.collect()  # CuPy's stream is now ours alone to keep
        with kind.setting():
            assert kind.get(table.find(wanted)[0])[key // 4] == 1000 * key
            hold_back()
            sketch.add(keys)
        total = satom.HyperLogLog(device="cuda")
        total.merge(sketch)
        assert round(total.estimate()) == 1 + key // 4

    twice(kind, work)


@only("torch-stream")
def test_two_libraries_on_their_own_streams_in_one_call(satom, kind):
    guest = CuPy(side_stream=True)
    with guest.setting():
        values, keys = guest.put([0, 0]), kind.put([0, 1])
        table = satom.Map(int, int, 100, "cuda")

        def work(value, hold_back):
            hold_back()
            values[...] = value
            table.assign(keys, values)
            assert kind.get(table.find(keys)[0]).tolist() == [value] * 2
            delay(kind)
            table.apply(keys, values)
            values[...] = 0
            assert kind.get(table.find(keys)[0]).tolist() == [2 * value] * 2

        twice(guest, work)


@only("cupy-cuda")
def test_cupys_per_thread_stream(satom, kind):
    with kind.cupy.cuda.Stream.ptds:
        keys = kind.put([0])

        def work(key, hold_back):
            hold_back()
            keys[...] = key
            assert kind.get(satom.histogram(keys, 10, (0, 10)))[key] == 1

        twice(kind, work)


@gpu_kinds
def test_mixed_devices_are_refused(satom, kind):
    here, there = np.array([0]), kind.put([0])
    on_gpu = satom.Map(int, int, device="cuda:0")
    for message, call in [
        ("`index` is on cuda:0, but `out` is on cpu", lambda: satom.scatter(here, there, [1])),
        ("`values` is on cpu, but the map is on cuda:0", lambda: on_gpu.insert(there, here)),
        ("`keys` is on cuda:0, but the set is on cpu", lambda: satom.Set(int).contains(there)),
        ("`items` is on cuda:0, but the sketch is on cpu", lambda: satom.HyperLogLog().add(there)),
        (
            "`other` is on cuda:0, but the sketch is on cpu",
            lambda: satom.HyperLogLog().merge(satom.HyperLogLog(device="cuda")),
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            call()

"""Memory, streams and contexts that come from PyTorch, CuPy and the driver."""

import ctypes as c

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import arrays, toolchain
from support.libsatom import SatomError, code_of

pytestmark = pytest.mark.gpu


def test_calls_queue_on_pytorchs_stream_without_waiting(library):
    torch = pytest.importorskip("torch")
    side = torch.cuda.Stream()
    gpu = arrays.Device(library, "cuda:0", side.cuda_stream)
    bins, sketch = gpu.even_bins("i64", 100, 0, 100), gpu.sketch("spark", 14)
    with torch.cuda.stream(side):
        keys, counts = (torch.zeros(n, dtype=torch.int64, device="cuda") for n in (10**6, 100))
        ones, sums = (torch.ones(n, device="cuda") for n in (10**6, 100))
        addresses = {"out": sums.data_ptr(), "index": keys.data_ptr(), "values": ones.data_ptr()}
        # The first round loads the kernels. In the second, the keys change after a long delay.
        for key, delay in [(3, 0), (7, 2 * 10**9)]:
            side.synchronize()
            torch.cuda._sleep(delay)
            keys.fill_(key)
            gpu.call("histogram", bins, keys.data_ptr(), 10**6, counts.data_ptr(), 1)
            gpu.scatter("add", "f32", "i64", flags=1, cells=100, count=10**6, **addresses)
            gpu.call("hll_add", sketch, code_of("i64"), keys.data_ptr(), 10**6)
        assert not side.query()
        assert counts[[3, 7]].tolist() == [10**6] * 2
        assert sums[[3, 7]].tolist() == [10**6 + 1] * 2
    assert round(gpu.estimate(sketch)) == 2
    gpu.call("bins_destroy", bins)
    gpu.release()
    gpu.close()


@pytest.mark.parametrize("profile", ["spark", "datasketches"])
def test_accuracy_on_a_billion_real_items(library, profile):
    torch = pytest.importorskip("torch")
    gpu = arrays.Device(library, "cuda:0", torch.cuda.current_stream().cuda_stream)
    items, errors = torch.arange(10**8, device="cuda"), []
    for _ in range(150):
        sketch = gpu.sketch(profile, 12)
        for _ in range(10):
            gpu.call("hll_add", sketch, code_of("i64"), items.data_ptr(), len(items))
            items += len(items)
        errors.append(gpu.estimate(sketch) / 10**9 - 1)
    gpu.release()
    gpu.close()
    assert np.sqrt(np.mean(np.square(errors))) < 1.2 * 1.04 / 64


@pytest.mark.parametrize("profile", ["spark", "datasketches"])
def test_cupy_arrays_and_a_kernel_of_the_callers_own(library, cpu, profile):
    cupy = pytest.importorskip("cupy")
    source = """
        #include <satom/hll.h>
        extern "C" __global__ void add(satom_u32 *registers, int profile, const float *items) {
            const satom_hll_view view = {registers, 10, profile};
            satom_hll_add_item(view, SATOM_F32, &items[threadIdx.x]);
            satom_hll_add_string(view, &items[threadIdx.x], 3);
        }"""
    kernel = cupy.RawKernel(source, "add", ("-std=c++17", f"-I{toolchain.INCLUDE}"))
    items = np.arange(2000, dtype=np.float32) * np.float32(1e-40)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        gpu = arrays.Device(library, "cuda:0", stream.ptr)
        on_gpu, sketch = cupy.asarray(items), gpu.sketch(profile, 10)
        view = gpu.view(sketch)
        kernel((1,), (1000,), (np.uint64(view.registers), np.int32(view.profile), on_gpu))
        gpu.call("hll_add", sketch, code_of("f32"), on_gpu[1000:].data.ptr, 1000)
        found = gpu.registers(sketch)
        gpu.release()
        gpu.close()
    expected = cpu.sketch(profile, 10, items)
    cpu.add(expected, [item.tobytes()[:3] for item in items[:1000]])
    assert_array_equal(found, cpu.registers(expected))


def test_the_callers_context_is_kept_and_its_streams_refused(library, gpu):
    driver = c.CDLL("libcuda.so.1")
    own, current, stream = c.c_void_p(), c.c_void_p(), c.c_void_p()
    assert driver.cuCtxCreate_v2(c.byref(own), 0, 0) == 0
    assert driver.cuStreamCreate(c.byref(stream), 0) == 0
    try:
        assert list(gpu.histogram(np.arange(10), 2, (0, 10))) == [5, 5]
        with pytest.raises(SatomError, match="does not belong to the primary context of cuda:0"):
            arrays.Device(library, "cuda:0", stream.value)
        assert driver.cuCtxGetCurrent(c.byref(current)) == 0 and current.value == own.value
    finally:
        driver.cuCtxDestroy_v2(own)


def test_host_memory_is_refused_or_read(gpu):
    """Some systems let a GPU read pageable memory. On the others, a kernel must not try."""
    samples = np.arange(10)
    sketch = gpu.sketch("spark", 12)
    try:
        gpu.call("hll_add", sketch, code_of("i64"), samples.ctypes.data, 10)
    except SatomError as error:
        assert "`items` is not in memory that cuda:0 can reach" in str(error)
        gpu.add(sketch, samples)
    assert round(gpu.estimate(sketch)) == 10


def test_objects_stay_on_their_device(gpu, cpu):
    with pytest.raises(SatomError, match="`other` is on cpu, but the stream is on cuda:0"):
        gpu.call("hll_merge", gpu.sketch("spark", 9), cpu.sketch("spark", 9))


def test_an_allocation_beyond_the_gpu_fails_and_harms_nothing(library, gpu):
    with pytest.raises(SatomError, match=f"OUT_OF_MEMORY: cuda:0 cannot spare {2**44} bytes"):
        library.make("buffer_alloc", gpu.device, 2**44)
    assert list(gpu.histogram(np.arange(10), 2, (0, 10))) == [5, 5]


def test_satom_devices_lists_the_gpu():
    listing = toolchain.run(toolchain.built("bin/satom"), "devices")
    assert "\ncuda:0   " in listing and "multiprocessors" in listing
    assert "unavailable" not in listing

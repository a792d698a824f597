"""What is particular to PyTorch, CuPy and JAX, and arrays from elsewhere."""

import numpy as np
import pytest
from bindings.python.kinds import only


@only("torch-cpu", "torch-cuda")
def test_gradients_are_not_lost_in_silence(satom, kind):
    torch = kind.torch
    plain, learned = kind.put([1.0, 2.0]), kind.put([3.0, 4.0]).requires_grad_()
    assert kind.get(satom.histogram(learned, 2)).tolist() == [1, 1]
    for name, out, values in [("out", learned, plain), ("values", plain, learned)]:
        with pytest.raises(ValueError, match=f"`{name}` requires a gradient"):
            satom.scatter(out, [0, 1], values)
    loss = (learned * plain).sum()
    with torch.no_grad():
        satom.scatter(plain, [0, 1], learned)
    assert plain.tolist() == [4, 6]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        out = kind.put([0])
        satom.scatter(out, 0, 5)
    assert out.item() == 5


@only("torch-cpu", "torch-cuda")
def test_tensors_that_are_not_plain_memory(satom, kind):
    torch = kind.torch
    negated = kind.put([1 + 2j]).conj().imag
    assert kind.get(satom.histogram(negated, [-3, 0, 3])).tolist() == [1, 0]
    expanded = kind.put([1]).expand(3)
    assert kind.get(satom.histogram(expanded, 1)).tolist() == [3]
    with pytest.raises(ValueError, match="`out` is broadcast"):
        satom.scatter(expanded, [0], [1])
    dense = kind.put([1.0, 2.0])
    for samples in (dense.to_sparse(), dense.to("meta"), dense.to(torch.float8_e5m2), dense * 1j):
        with pytest.raises(TypeError, match="`samples` "):
            satom.histogram(samples, 2)
    assert satom.Map(torch.int32, torch.bfloat16, device=dense.device).value_dtype == "bfloat16"


@only("torch-cuda")
def test_pinned_tensors_are_on_the_cpu(satom, kind):
    counts = satom.histogram(kind.torch.arange(4).pin_memory(), 2)
    assert (counts.device.type, counts.tolist()) == ("cpu", [2, 2])


@only("torch-cuda")
def test_a_clean_tensor_is_not_copied(satom, kind):
    cuda, keys = kind.torch.cuda, kind.put(np.zeros(10**6), "int64")
    cuda.reset_peak_memory_stats()
    satom.histogram(keys, 10)
    satom.scatter(kind.put([0]), keys, keys)
    satom.Map(int, int, device="cuda").apply(keys, keys)
    assert cuda.max_memory_allocated() - cuda.memory_allocated() < 10**5


@only("cupy-cuda")
def test_cupys_reversed_and_managed_arrays(satom, kind):
    cupy = kind.cupy
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        out = cupy.zeros(3, "int64")
    satom.scatter(out[::-1], cupy.arange(3), cupy.arange(4, 7))
    satom.scatter(out, cupy.arange(3)[::-1], cupy.arange(10, 40, 10))
    assert out.tolist() == [36, 25, 14]


@only("jax")
def test_jax_arrays_are_read_and_never_written(satom, kind):
    array = kind.put([0, 1])
    with pytest.raises(TypeError, match="`out` is a JAX array, which cannot be changed in place"):
        satom.scatter(array, [0], [1])
    with pytest.raises(TypeError, match="`samples` is being traced"):
        kind.jax.jit(lambda x: satom.histogram(x, 2))(array)
    results = [satom.histogram(kind.put([0] * n), 1) for n in (1, 2)]
    assert [kind.get(counts).tolist() for counts in results] == [[1], [2]]
    assert kind.jax.numpy.zeros(1, "int64").tolist() == [0]
    assert kind.get(satom.histogram(kind.put([1, 2, 2], "bfloat16"), 2)).tolist() == [1, 2]


@only("jax")
def test_jax_without_64_bits_gets_32_or_an_error(satom, kind):
    with kind.jax.enable_x64(False):
        keys = kind.put([1, 2], "int32")
        counts = kind.get(satom.histogram(keys, 2))
        assert (counts.dtype, counts.tolist()) == (np.int32, [1, 1])
        table = satom.Map("int64", kind.jax.numpy.int64, device=kind.home)
        table.insert(keys, [5, 2**40])
        assert kind.get(table.find(keys[:1])[0]).tolist() == [5]
        with pytest.raises(ValueError, match="int64 result does not fit .* set jax_enable_x64"):
            table.find(keys)


def test_an_array_that_offers_only_dlpack(satom):
    class Foreign:
        array = np.array([1, 2, 2])
        __dlpack__, __dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    assert satom.histogram(Foreign(), 2).tolist() == [1, 2]

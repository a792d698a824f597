"""The kinds of array that callers have, each with its way in from NumPy and back out."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest


class NumPy:
    device = "cpu"
    is_mutable = True

    def setting(self):
        return contextlib.nullcontext()

    def put(self, values, dtype=None):
        return np.array(values, dtype)

    def get(self, array):
        assert type(array) is np.ndarray
        return array


class PyTorch(NumPy):
    def __init__(self, device, side_stream=False):
        self.torch = pytest.importorskip("torch")
        self.device, self.side_stream = device, side_stream

    def setting(self):
        if self.side_stream:
            return self.torch.cuda.stream(self.torch.cuda.Stream())
        return super().setting()

    def put(self, values, dtype=None):
        if dtype == "bfloat16":
            return self.put(values, "float32").bfloat16()
        return self.torch.from_numpy(np.array(values, dtype)).to(self.device)

    def get(self, array):
        assert type(array) is self.torch.Tensor and str(array.device) == self.device
        return (array.float() if array.dtype == self.torch.bfloat16 else array).cpu().numpy()


class CuPy(NumPy):
    device = "cuda:0"

    def __init__(self, side_stream=False):
        self.cupy = pytest.importorskip("cupy")
        self.side_stream = side_stream

    def setting(self):
        return self.cupy.cuda.Stream(non_blocking=True) if self.side_stream else super().setting()

    def put(self, values, dtype=None):
        return self.cupy.array(np.array(values, dtype))

    def get(self, array):
        assert type(array) is self.cupy.ndarray
        return array.get()


class Jax(NumPy):
    is_mutable = False

    def __init__(self, device):
        self.jax = pytest.importorskip("jax")
        self.device = device
        self.home = self.jax.devices(device.split(":")[0])[0]

    def setting(self):
        return self.jax.enable_x64(True)

    def put(self, values, dtype=None):
        return self.jax.device_put(np.array(values, dtype), self.home)

    def get(self, array):
        assert isinstance(array, self.jax.Array) and array.devices() == {self.home}
        return np.asarray(array)


KINDS = {
    "numpy": NumPy,
    "torch-cpu": lambda: PyTorch("cpu"),
    "torch-cuda": lambda: PyTorch("cuda:0"),
    "torch-stream": lambda: PyTorch("cuda:0", side_stream=True),
    "cupy-cuda": CuPy,
    "cupy-stream": lambda: CuPy(side_stream=True),
    "jax-cpu": lambda: Jax("cpu"),
    "jax-cuda": lambda: Jax("cuda:0"),
}


def parameters(*names):
    marks = {"numpy": (), "torch-cpu": pytest.mark.frameworks, "jax-cpu": pytest.mark.frameworks}
    return [pytest.param(name, marks=marks.get(name, pytest.mark.gpu)) for name in names]


def only(*prefixes):
    """Runs a test on the kinds whose names start so."""
    names = [name for name in KINDS if name.startswith(prefixes)]
    return pytest.mark.parametrize("kind", parameters(*names), indirect=True)


every_kind = only("")
mutable_kinds = only("numpy", "torch", "cupy")
gpu_kinds = only("torch-cuda", "torch-stream", "cupy", "jax-cuda")


def untidy_forms(array):
    """The same values, as callers have them on the host."""
    read_only = array.copy()
    read_only.flags.writeable = False
    unaligned = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    unaligned[...] = array
    record = np.empty(array.shape, [("pad", "u1"), ("field", array.dtype)])
    record["field"] = array
    return {
        "list": array.tolist(),
        "tuple": tuple(array.tolist()),
        "generator": (item for item in array.tolist()),
        "objects": array.astype(object),
        "strided": np.repeat(array, 2, axis=0)[::2],
        "reversed": array[::-1].copy()[::-1],
        "fortran": np.asfortranarray(array),
        "read-only": read_only,
        "byte-swapped": array.astype(array.dtype.newbyteorder()),
        "unaligned": unaligned,
        "field": record["field"],
        "unmasked": np.ma.array(array),
        "memoryview": memoryview(array),
    }


UNTIDY = list(untidy_forms(np.arange(2)))


def in_threads(kind, work, count=4):
    """Each thread has its own current stream, where the kind has side streams."""

    def run(number):
        with kind.setting():
            return work(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))

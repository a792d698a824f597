"""CuPy."""

from contextlib import AbstractContextManager
from typing import Any

import cupy
from cupy.cuda import get_current_stream
from cupy.cuda.runtime import getDevice

from .._dtypes import DType
from .._native import Operand, describe
from .library import Array, Library, Shape, footprint_at

# CuPy compiles its kernels with -ftz=true, so its own casts would flush float32's subnormals.
_EXACT_CASTS = {
    (old, new): cupy.ElementwiseKernel(f"{old} x", f"{new} y", code, f"satom_to_{new}")
    for old, new, code in [
        ("float64", "float32", 'asm("cvt.rn.f32.f64 %0, %1;" : "=f"(y) : "d"(x))'),
        ("float32", "float64", 'asm("cvt.f64.f32 %0, %1;" : "=d"(y) : "f"(x))'),
    ]
}


class CuPy(Library):
    empty_is_result = True

    def operand(self, name: str, given: Any) -> Operand | None:
        # -1 asks for no synchronization: the call goes on CuPy's own stream.
        return describe(name, self, given, given.__dlpack__(stream=-1), 0)

    def stream(self, device: int) -> tuple[int, object]:
        current = get_current_stream(device)
        return current.ptr, current

    def wait(self, device: int) -> None:
        with self.on(device):
            get_current_stream(device).synchronize()

    def on(self, device: int) -> AbstractContextManager[object]:
        setting: AbstractContextManager[object] = cupy.cuda.Device(device)
        return setting

    def cast(self, array: Array, dtype: DType) -> Array:
        # CUDA's casts assume that a bool's byte is 0 or 1.
        array = array.view("uint8") != 0 if array.dtype == bool else array
        if exact := _EXACT_CASTS.get((array.dtype.name, dtype.name)):
            return exact(array, cupy.empty(array.shape, dtype.name))
        return array.astype(dtype.name, order="C")

    def empty(self, shape: Shape, dtype: DType, device: int) -> tuple[Any, int]:
        if device != getDevice():
            with self.on(device):
                return self.empty(shape, dtype, device)
        array = cupy.ndarray(shape, dtype.name)
        return array, array.data.ptr

    def footprint(self, array: Array) -> Array:
        return footprint_at(array.data.ptr, array.shape, array.strides, array.itemsize)

    def write_back(self, target: Array, written: Array) -> None:
        if written is not target:
            with target.device:
                target[...] = written


LIBRARY = CuPy()

"""CuPy."""

import functools
from contextlib import AbstractContextManager
from typing import Any

import cupy

from .._dtypes import DType
from .._native import Operand, describe
from .library import Array, Library, Shape


@functools.cache
def _dtype(dtype: DType) -> Any:
    return cupy.dtype(dtype.name)


class CuPy(Library):
    def operand(self, name: str, given: Any, wanted: DType | None = None) -> Operand | None:
        # -1 asks for no synchronization: the call goes on CuPy's own stream.
        return describe(name, self, given, given.__dlpack__(stream=-1), 0)

    def stream(self, device: int) -> tuple[int, object]:
        current = cupy.cuda.get_current_stream(device)
        # The per-thread stream's handle means another stream in each thread. The default stream is
        # ordered with them all.
        if current.ptr <= cupy.cuda.runtime.streamPerThread:
            return 0, None
        return current.ptr, current

    def on(self, device: int) -> AbstractContextManager[object]:
        setting: AbstractContextManager[object] = cupy.cuda.Device(device)
        return setting

    def cast(self, array: Array, dtype: DType) -> Array:
        return array.astype(dtype.name, order="C")

    def empty(self, shape: Shape, dtype: DType, device: int) -> tuple[Any, int]:
        if device != cupy.cuda.runtime.getDevice():
            with self.on(device):
                return self.empty(shape, dtype, device)
        array = cupy.ndarray(shape, _dtype(dtype))
        return array, array.data.ptr

    def write_back(self, target: Array, written: Array) -> None:
        if written is not target:
            with target.device:
                target[...] = written


LIBRARY = CuPy()

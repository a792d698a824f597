"""CuPy."""

from contextlib import AbstractContextManager
from typing import Any

import cupy

from .._dtypes import DType
from .._native import Stream, describe
from .library import Array, Description, Library, Shape


class CuPy(Library):
    def describe(self, array: Array) -> Description | None:
        # -1 asks for no synchronization: the call goes on CuPy's own stream.
        return describe(array.__dlpack__(stream=-1))

    def stream(self, device: int) -> Stream:
        current = cupy.cuda.get_current_stream(device)
        # The per-thread stream's handle means another stream in each thread. The default stream is
        # ordered with them all.
        if current.ptr <= cupy.cuda.runtime.streamPerThread:
            return Stream(device, 0, None)
        return Stream(device, current.ptr, current)

    def on(self, device: int) -> AbstractContextManager[object]:
        setting: AbstractContextManager[object] = cupy.cuda.Device(device)
        return setting

    def cast(self, array: Array, dtype: DType) -> Array:
        return array.astype(dtype.name, order="C")

    def empty(self, shape: Shape, dtype: DType, device: int) -> tuple[Any, int]:
        if device != cupy.cuda.runtime.getDevice():
            with self.on(device):
                return self.empty(shape, dtype, device)
        array = cupy.ndarray(shape, dtype.name)
        return array, array.data.ptr

    def write_back(self, target: Array, written: Array) -> None:
        if written is not target:
            with target.device:
                target[...] = written


LIBRARY = CuPy()

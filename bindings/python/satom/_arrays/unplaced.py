"""Lists, numbers and columns, once NumPy holds them. They go to the device on which the call runs.

A call that is given nothing else returns NumPy arrays.
"""

import math
from typing import Any, NamedTuple

from .._dtypes import DType
from .._native import CPU, Buffer, Operand, download
from .library import Array, Shape, refuse
from .numpy_arrays import NumPy


class _OnGpu(NamedTuple):
    buffer: Buffer
    device: int
    shape: Shape
    dtype: DType


class Unplaced(NumPy):
    has_device = False

    def operand(self, name: str, given: Any) -> Operand:
        return super().operand(name, given) or refuse(name, given)

    def empty(self, shape: Shape, dtype: DType, device: int) -> tuple[Any, int]:
        if device == CPU:
            return super().empty(shape, dtype, device)
        buffer = Buffer(device, math.prod(shape) * dtype.itemsize)
        return _OnGpu(buffer, device, shape, dtype), buffer.address

    def result(self, memory: Any) -> Array:
        if isinstance(memory, _OnGpu):
            buffer, device, shape, dtype = memory
            memory, address = super().empty(shape, dtype, CPU)
            download(device, address, buffer.address, memory.nbytes)
        return super().result(memory)


UNPLACED = Unplaced()

"""What satom needs from an array library, beyond DLPack."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

from .._dtypes import DType
from .._native import CPU, Stream

# An array of NumPy, PyTorch, CuPy or JAX. As an argument it may also be a list or a number.
Array: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
# The type's code, the device, the address, the shape, the size, whether the array is contiguous and
# aligned, and whether it repeats elements with a stride of 0.
Description: TypeAlias = tuple[int, int, int, Shape, int, bool, bool]

CPU_STREAM = Stream(CPU, 0, None)


class Library(ABC):
    # Whether its own work is queued on `stream`, so that a call need not wait for its end.
    shares_stream = True

    def adopt(self, name: str, given: Any, wanted: DType | None) -> Array:
        """`given`, or a copy if DLPack would misstate its values."""
        return given

    @abstractmethod
    def describe(self, array: Array) -> Description | None:
        """None if the type or the device is not one of satom's."""

    def stream(self, device: int) -> Stream:
        """The caller's current stream."""
        return CPU_STREAM if device == CPU else Stream(device, 0, None)

    def on(self, device: int) -> AbstractContextManager[object]:
        """The setting in which `cast` and comparisons serve that device's arrays."""
        return nullcontext()

    @abstractmethod
    def cast(self, array: Array, dtype: DType) -> Array:
        """A contiguous copy. What `dtype` cannot hold may become anything."""

    @abstractmethod
    def empty(self, shape: Shape, dtype: DType, device: int) -> tuple[Any, int]:
        """Memory for use on the current stream, and its address."""

    def result(self, memory: Any) -> Array:
        """What the caller gets for memory from `empty` that a call has filled."""
        return memory

    def check_target(self, name: str, array: Array) -> None:  # noqa: B027
        """Raises unless the array may be changed in place."""

    def check_no_gradient(self, name: str, array: Array) -> None:  # noqa: B027
        """Raises if the caller expects a gradient to flow through the array."""

    def write_back(self, target: Array, written: Array) -> None:
        """Follows a write to `written`, which is the target or a contiguous copy of it."""
        if written is not target:
            target[...] = written

"""NumPy."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._dtypes import BFLOAT16, BY_NAME, DType
from .._native import Operand, address_of, describe, round_to_bfloat16
from .library import Array, Library, Shape
from .pieces import converted, pieces

# NumPy has bfloat16 only once ml_dtypes is imported. Until then this holds its bits.
_BFLOAT16_BITS = np.dtype([("bfloat16", np.uint16)])
_DTYPES = {dtype: np.dtype(name) for name, dtype in BY_NAME.items() if dtype is not BFLOAT16}


def numpy_dtype(dtype: DType) -> "np.dtype[Any]":
    if dtype is not BFLOAT16:
        return _DTYPES[dtype]
    return np.dtype("bfloat16") if "bfloat16" in np.sctypeDict else _BFLOAT16_BITS


def _widened(array: Array) -> Array:
    if array.dtype is not _BFLOAT16_BITS:
        return array
    bits = converted(array.view(np.uint16), np.uint32)
    for piece in pieces(bits.shape):
        bits[piece] <<= 16
    return bits.view(np.float32)


class NumPy(Library):
    def operand(self, name: str, given: Any) -> Operand | None:
        return describe(name, self, given, given, 0) or self._unusual_operand(name, given)

    def _unusual_operand(self, name: str, array: Array) -> Operand | None:
        """NumPy exports no bfloat16, no swapped bytes, and no stride that splits an element."""
        if array.dtype == numpy_dtype(BFLOAT16):
            array = array if array.flags.aligned else converted(array, array.dtype)
            return describe(name, self, array, array.view(np.uint16), BFLOAT16.code)
        if array.dtype.kind not in "iuf":
            return None
        array = converted(array, array.dtype.newbyteorder("="))
        return describe(name, self, array, array, 0)

    def pieces(self, array: Array) -> Iterable[tuple[Any, ...]]:
        return pieces(array.shape)

    def cast(self, array: Array, dtype: DType) -> Array:
        if dtype is BFLOAT16 and array.dtype == numpy_dtype(BFLOAT16):
            # A way through float64 would lose a NaN's bits.
            return converted(array.view(np.uint16), np.uint16).view(array.dtype)
        array = _widened(array)
        with np.errstate(all="ignore"):
            if dtype is not BFLOAT16:
                return converted(array, numpy_dtype(dtype))
            narrow = np.empty(array.shape, numpy_dtype(BFLOAT16))
            for piece in pieces(array.shape):
                wide = converted(array[piece], np.float64)
                round_to_bfloat16(narrow[piece].ctypes.data, wide.ctypes.data, wide.size)
        return narrow

    def empty(self, shape: Shape, dtype: DType, device: int) -> tuple[Any, int]:
        if dtype is BFLOAT16:
            array = np.empty(shape, numpy_dtype(dtype))
            return array, array.ctypes.data
        array = np.empty(shape, _DTYPES[dtype])
        return array, address_of(array)

    def result(self, memory: Any) -> Array:
        return _widened(memory)

    def check_target(self, name: str, array: Array) -> None:
        if not array.flags.writeable:
            raise ValueError(f"`{name}` is read-only, and the call writes to it")
        if type(array) is not np.ndarray and not array.dtype.names and np.ma.is_masked(array):
            raise ValueError(
                f"`{name}` has masked values, and the call writes to it: pass its data"
            )


NUMPY = NumPy()

"""NumPy."""

from typing import Any

import numpy as np

from .._dtypes import BFLOAT16, BY_NAME, DType
from .._native import Operand, address_of, describe, round_to_bfloat16
from .library import Array, Library, Shape

# NumPy has bfloat16 only once ml_dtypes is imported. Until then this holds its bits.
_BFLOAT16_BITS = np.dtype([("bfloat16", np.uint16)])
_DTYPES = {dtype: np.dtype(name) for name, dtype in BY_NAME.items() if dtype is not BFLOAT16}


def _dtype(dtype: DType) -> "np.dtype[Any]":
    if dtype is not BFLOAT16:
        return _DTYPES[dtype]
    return np.dtype("bfloat16") if "bfloat16" in np.sctypeDict else _BFLOAT16_BITS


def _widened(array: Array) -> Array:
    if array.dtype is not _BFLOAT16_BITS:
        return array
    bits = array.view(np.uint16).astype(np.uint32)
    bits <<= 16
    return bits.view(np.float32)


class NumPy(Library):
    def operand(self, name: str, given: Any, wanted: DType | None = None) -> Operand | None:
        if type(given) is not np.ndarray and np.ma.is_masked(given):
            raise ValueError(f"`{name}` has masked values: pass its compressed() or filled()")
        return describe(name, self, given, given, 0) or self._unusual_operand(name, given)

    def _unusual_operand(self, name: str, array: Array) -> Operand | None:
        """NumPy exports no bfloat16, no swapped bytes, and no stride that splits an element."""
        if array.dtype == _dtype(BFLOAT16):
            array = array if array.flags.aligned else array.copy()
            return describe(name, self, array, array.view(np.uint16), BFLOAT16.code)
        if array.dtype.kind not in "iuf":
            return None
        array = array.astype(array.dtype.newbyteorder("="), order="C")
        return describe(name, self, array, array, 0)

    def cast(self, array: Array, dtype: DType) -> Array:
        with np.errstate(all="ignore"):
            if dtype is not BFLOAT16:
                return np.array(_widened(array), _dtype(dtype), order="C")
            wide = np.array(_widened(array), np.float64, order="C")
        narrow = np.empty(array.shape, _dtype(BFLOAT16))
        round_to_bfloat16(narrow.ctypes.data, wide.ctypes.data, wide.size)
        return narrow

    def empty(self, shape: Shape, dtype: DType, device: int) -> tuple[Any, int]:
        if dtype is BFLOAT16:
            array = np.empty(shape, _dtype(dtype))
            return array, array.ctypes.data
        array = np.empty(shape, _DTYPES[dtype])
        return array, address_of(array)

    def result(self, memory: Any) -> Array:
        return _widened(memory)

    def check_target(self, name: str, array: Array) -> None:
        if not array.flags.writeable:
            raise ValueError(f"`{name}` is read-only, and the call writes to it")


NUMPY = NumPy()

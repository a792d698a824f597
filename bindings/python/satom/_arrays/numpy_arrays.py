"""NumPy."""

from typing import Any

import numpy as np

from .. import _native
from .._dtypes import BFLOAT16, BY_NAME, DType
from .library import Array, Description, Library, Shape

# NumPy has bfloat16 only once ml_dtypes is imported. Until then this holds its bits.
_BFLOAT16_BITS = np.dtype([("bfloat16", np.uint16)])
_DTYPES = {dtype: np.dtype(name) for name, dtype in BY_NAME.items() if dtype is not BFLOAT16}


def _dtype(dtype: DType) -> "np.dtype[Any]":
    if dtype is not BFLOAT16:
        return _DTYPES[dtype]
    return np.dtype("bfloat16") if "bfloat16" in np.sctypeDict else _BFLOAT16_BITS


def _widened(array: Array) -> Array:
    if array.dtype != _BFLOAT16_BITS:
        return array
    bits = array.view(np.uint16).astype(np.uint32)
    bits <<= 16
    return bits.view(np.float32)


class NumPy(Library):
    def adopt(self, name: str, given: Any, wanted: DType | None) -> Array:
        if type(given) is not np.ndarray and np.ma.is_masked(given):
            raise ValueError(f"`{name}` has masked values: pass its compressed() or filled()")
        dtype = given.dtype
        if dtype.isnative and given.flags.aligned:
            return given
        return given.astype(dtype.newbyteorder("="), order="C")

    def describe(self, array: Array) -> Description | None:
        found = _native.describe(array)
        if found is None and array.dtype == _dtype(BFLOAT16):
            bits = _native.describe(array.view(np.uint16))
            return bits and (BFLOAT16.code, *bits[1:])
        return found

    def cast(self, array: Array, dtype: DType) -> Array:
        with np.errstate(all="ignore"):
            if dtype is not BFLOAT16 or array.dtype == _dtype(BFLOAT16):
                return np.array(_widened(array), _dtype(dtype), order="C")
            wide = np.array(array, np.float64, order="C")
        narrow = np.empty(array.shape, _dtype(BFLOAT16))
        _native.round_to_bfloat16(narrow.ctypes.data, wide.ctypes.data, wide.size)
        return narrow

    def empty(self, shape: Shape, dtype: DType, device: int) -> tuple[Any, int]:
        array = np.empty(shape, _dtype(dtype))
        found = self.describe(array)
        assert found is not None
        return array, found[2]

    def result(self, memory: Any) -> Array:
        return _widened(memory)

    def check_target(self, name: str, array: Array) -> None:
        if not array.flags.writeable:
            raise ValueError(f"`{name}` is read-only, and the call writes to it")


NUMPY = NumPy()

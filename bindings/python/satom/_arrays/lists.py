"""Lists, numbers and whatever else NumPy can read. They have no device, and go where the call runs.

A call that is given nothing else returns NumPy arrays.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from .._dtypes import FLOAT64, DType
from .._native import CPU, Buffer, Operand, unusual_items
from .library import Array, Shape, refuse
from .numpy_arrays import NUMPY, NumPy
from .pieces import flat_list, listed, nested_list, pieces, stacked
from .recognition import array_library_of

# NumPy's classes that it reads without loss.
_PLAIN = {np.ndarray, *np.sctypeDict.values()}


class OutOfRangeError(ValueError):
    """Python numbers that fit no array."""


def _has_own_type(given: object) -> bool:
    if hasattr(given, "__array__") or hasattr(given, "__dlpack__"):
        return True
    with suppress(TypeError), memoryview(given):  # type: ignore[arg-type]
        return True
    return False


def _as_numpy(name: str, given: Any) -> Array:
    try:
        only_dlpack = hasattr(given, "__dlpack__") and not hasattr(given, "__array__")
        return np.from_dlpack(given) if only_dlpack else stacked(given)
    except (TypeError, ValueError, BufferError, RuntimeError) as error:
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(f"`{name}` cannot be read as an array: {error}") from error


def _has_gaps(column: Any) -> bool:
    """pandas, Arrow and Polars give NumPy a NaN for a gap, and turn integers into floats."""
    if hasattr(getattr(column, "dtype", None), "na_value") and hasattr(column, "isna"):
        return bool(np.asarray(column.isna()).any())
    nulls = getattr(column, "null_count", 0)
    nulls = nulls() if callable(nulls) else nulls
    return isinstance(nulls, int) and nulls > 0


def plain_form(name: str, given: Any) -> Any:
    """A NumPy array if the argument has an element type, and else a list or a single object."""
    if isinstance(given, list | str):
        return given
    if isinstance(given, bytes):
        return np.frombuffer(given, np.uint8)
    if not _has_own_type(given):
        return listed(given) if isinstance(given, Iterable) else given
    if _has_gaps(given):
        raise ValueError(f"`{name}` has missing values: drop or fill them first")
    array = _as_numpy(name, given)
    return nested_list(array) if array.dtype == object else array


def _check_nested_arrays(name: str, items: list[Any]) -> None:
    """NumPy would read their bare values, past the checks of their own libraries."""
    for item in unusual_items(items):
        if type(item) in _PLAIN:
            continue
        if library := array_library_of(item):
            library.check_nested(name, item)
        elif isinstance(item, Sequence) and not _has_own_type(item):
            _check_nested_arrays(name, listed(item))


def _unrounded(name: str, given: Any, wanted: DType | None) -> Array:
    """For lists that NumPy reads as objects or text, or as floats that may have been integers."""
    objects = stacked(given, object)
    numbers = [item.item() if isinstance(item, np.generic) else item for item in objects.flat]
    for number in numbers:
        if not isinstance(number, int | float):
            raise TypeError(f"`{name}` must hold numbers, and holds a {type(number).__name__}")
    dtypes = ["int64", "uint64"]
    if (wanted and wanted.is_float) or any(isinstance(number, float) for number in numbers):
        dtypes.insert(0, "float64")
    for dtype in dtypes:
        with suppress(OverflowError, ValueError):
            array = stacked(numbers, dtype)
            if all(a == b or b != b for a, b in zip(flat_list(array), numbers, strict=True)):
                return array.reshape(objects.shape)
    raise OutOfRangeError(f"`{name}` holds numbers that fit no 64-bit type without loss")


def _rounded(given: Any, array: Array, dtype: DType) -> Array:
    """Integers, and what would overflow, stay as they are, so that the conversion checks them."""
    result, objects = np.empty_like(array), None
    for piece in pieces(array.shape):
        exact = array[piece]
        rounded = NUMPY.cast(NUMPY.cast(exact, dtype), FLOAT64)
        kept = np.isinf(rounded)
        if ((abs(exact) > dtype.greatest) & (rounded != exact)).any():
            objects = stacked(given, object) if objects is None else objects
            is_integer = [isinstance(item, int | np.integer) for item in objects[piece].flat]
            kept = kept | np.reshape(is_integer, exact.shape)
        result[piece] = np.where(kept, exact, rounded)
    return result


def _may_have_rounded(array: Array) -> bool:
    return array.dtype == np.float64 and any(
        (abs(array[piece]) >= 2**53).any() for piece in pieces(array.shape)
    )


def _array(name: str, given: Any, wanted: DType | None) -> Array:
    if wanted and wanted.plainly_takes(given):
        return np.array(given, wanted.name)
    given = plain_form(name, given)
    if isinstance(given, np.ndarray):
        return given
    if isinstance(given, list):
        try:
            _check_nested_arrays(name, given)
        except RecursionError:
            raise ValueError(f"`{name}` is nested too deeply to be an array") from None
    array = _as_numpy(name, given)
    if array.dtype.kind in "OSU" or _may_have_rounded(array):
        array = _unrounded(name, given, wanted)
    # As in NumPy, a Python float has no width of its own, and takes that of its destination.
    if wanted and wanted.is_float and array.dtype == np.float64:
        return _rounded(given, array, wanted)
    return array


class _OnGpu(NamedTuple):
    buffer: Buffer
    shape: Shape
    dtype: DType


class Lists(NumPy):
    has_device = False

    def operand(self, name: str, given: Any, wanted: DType | None = None) -> Operand | None:
        array = _array(name, given, wanted)
        return super().operand(name, array) or refuse(name, array)

    def empty(self, shape: Shape, dtype: DType, device: int) -> tuple[Any, int]:
        if device == CPU:
            return super().empty(shape, dtype, device)
        buffer = Buffer(device, math.prod(shape) * dtype.itemsize)
        return _OnGpu(buffer, shape, dtype), buffer.address

    def result(self, memory: Any) -> Array:
        if isinstance(memory, _OnGpu):
            buffer, shape, dtype = memory
            memory, address = super().empty(shape, dtype, CPU)
            buffer.download(address)
        return super().result(memory)

    def check_target(self, name: str, array: Array) -> None:
        raise TypeError(
            f"`{name}` is of type {type(array).__name__}, and must be a NumPy, PyTorch or CuPy "
            "array, as the call writes to it"
        )


LISTS = Lists()

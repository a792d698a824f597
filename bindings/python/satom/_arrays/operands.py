"""Reads an argument as a contiguous array of the type that a call needs, without losing a value."""

from typing import Any

from .._dtypes import DType
from .._native import Operand
from .capture import refuse_capture
from .library import Library, refuse
from .lists import LISTS
from .numpy_arrays import NUMPY
from .pieces import nested_list
from .recognition import array_library_of

_LIBRARY_OF_CLASS: dict[type, Library] = {}


def library_of(given: object) -> Library:
    if known := _LIBRARY_OF_CLASS.get(type(given)):
        return known
    library = _LIBRARY_OF_CLASS[type(given)] = array_library_of(given) or LISTS
    return library


def copy_of(operand: Operand, dtype: DType) -> Operand:
    # A graph would go on using the copy's memory after it had been freed.
    refuse_capture(f"the copy that `{operand.name}` needs", operand.device)
    library: Library = operand.library
    with library.on(operand.device):
        copy = library.cast(operand.array, dtype)
    return library.operand(operand.name, copy) or refuse(operand.name, copy)


def _same_values(before: Operand, after: Operand) -> bool:
    if not (before.dtype.is_float and after.dtype.is_float):
        # A cast that wraps or saturates can come back unchanged, but it moves an extreme.
        if before.extremes() != after.extremes():
            return False
        if not before.dtype.is_float and not after.dtype.is_float:
            return True
    old, new = before.array, copy_of(after, before.dtype).array
    with before.library.on(before.device):
        pairs = ((old[piece], new[piece]) for piece in before.library.pieces(old))
        return all(((a == b) | ((a != a) & (b != b))).all() for a, b in pairs)


def _converted(operand: Operand, dtype: DType) -> Operand:
    if dtype.holds(operand.dtype) or operand.size == 0:
        return copy_of(operand, dtype)
    before = operand if operand.is_dense else copy_of(operand, operand.dtype)
    after = copy_of(before, dtype)
    if not _same_values(before, after):
        low, high = before.extremes()
        raise ValueError(
            f"`{operand.name}` holds {operand.dtype.name} values, from {low} to {high}, that "
            f"{dtype.name} cannot all hold exactly: convert them first if that is what you want"
        )
    return after


def operand_of(name: str, library: Library, given: Any, wanted: DType | None) -> Operand | None:
    try:
        return library.operand(name, given, wanted)
    except (BufferError, RuntimeError) as error:
        raise TypeError(f"`{name}` cannot be read through DLPack: {error}") from error


def read(name: str, given: Any, dtype: DType | None = None) -> Operand:
    """A dense operand, of `dtype` or else of the argument's own type."""
    library = _LIBRARY_OF_CLASS.get(type(given)) or library_of(given)
    operand = operand_of(name, library, given, dtype)
    if operand is None:
        is_list = library is NUMPY and given.dtype == object
        return read(name, nested_list(given), dtype) if is_list else refuse(name, given)
    if operand.is_dense and (dtype is None or operand.dtype is dtype):
        return operand
    return _converted(operand, dtype or operand.dtype)

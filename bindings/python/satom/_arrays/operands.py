"""Reads an argument as a contiguous array of the type that a call needs, without losing a value."""

import sys
from importlib import import_module
from typing import Any

import numpy as np

from .. import _native
from .._dtypes import BY_CODE, DType
from .library import Array, Library
from .lists import LISTS, download
from .numpy_arrays import NUMPY

# A library's module, its array class, and our module for it. None is imported unless it is in use.
_OPTIONAL_LIBRARIES = [
    ("torch", "Tensor", "torch_tensors"),
    ("cupy", "ndarray", "cupy_arrays"),
    ("jax", "Array", "jax_arrays"),
]
_LIBRARY_OF_CLASS: dict[type, Library] = {}


def library_of(given: object) -> Library:
    if known := _LIBRARY_OF_CLASS.get(type(given)):
        return known
    library: Library = NUMPY if isinstance(given, np.ndarray) else LISTS
    for module, array_class, ours in _OPTIONAL_LIBRARIES:
        if isinstance(given, getattr(sys.modules.get(module), array_class, ())):
            library = import_module(f".{ours}", __package__).LIBRARY
    _LIBRARY_OF_CLASS[type(given)] = library
    return library


class Operand:
    """An argument's array, and what DLPack says of it."""

    __slots__ = (
        "address",
        "array",
        "device",
        "dtype",
        "is_broadcast",
        "is_dense",
        "library",
        "name",
        "shape",
        "size",
    )

    def __init__(self, name: str, library: Library, array: Array) -> None:
        try:
            found = library.describe(array)
        except (BufferError, RuntimeError) as error:
            raise TypeError(f"`{name}` cannot be read through DLPack: {error}") from error
        if found is None or found[0] not in BY_CODE:
            raise TypeError(
                f"`{name}` holds {array.dtype} on {getattr(array, 'device', 'cpu')}, and must hold "
                "integers or floats of up to 64 bits, on the CPU or a CUDA device"
            )
        code, self.device, self.address, self.shape, self.size, self.is_dense, repeats = found
        self.dtype, self.is_broadcast = BY_CODE[code], repeats
        self.name, self.library, self.array = name, library, array


def copy_of(operand: Operand, dtype: DType) -> Operand:
    with operand.library.on(operand.device):
        return Operand(operand.name, operand.library, operand.library.cast(operand.array, dtype))


def on_host(operand: Operand) -> Operand:
    """A NumPy copy of a dense operand."""
    stream = operand.library.stream(operand.device)
    array = download(stream, operand.address, operand.shape, operand.dtype)
    return Operand(operand.name, LISTS, array)


def extremes(operand: Operand) -> tuple[float, float]:
    """The least and greatest value of a dense operand, less NaN. Integers stay integers."""
    stream = operand.library.stream(operand.device)
    return _native.extremes(stream, operand.dtype.code, operand.address, operand.size)


def _same_values(before: Operand, after: Operand) -> bool:
    if not (before.dtype.is_float and after.dtype.is_float):
        # A cast that wraps or saturates can come back unchanged, but it moves an extreme.
        if extremes(before) != extremes(after):
            return False
        if not before.dtype.is_float and not after.dtype.is_float:
            return True
    old, new = before.array, copy_of(after, before.dtype).array
    with before.library.on(before.device):
        return bool(((old == new) | ((old != old) & (new != new))).all())


def _converted(operand: Operand, dtype: DType) -> Operand:
    if dtype.holds(operand.dtype) or operand.size == 0:
        return copy_of(operand, dtype)
    before = operand if operand.is_dense else copy_of(operand, operand.dtype)
    after = copy_of(before, dtype)
    if not _same_values(before, after):
        low, high = extremes(before)
        raise ValueError(
            f"`{operand.name}` holds {operand.dtype.name} values, from {low} to {high}, that "
            f"{dtype.name} cannot all hold exactly: convert them first if that is what you want"
        )
    return after


def read(name: str, given: Any, dtype: DType | None = None) -> Operand:
    """A dense operand, of `dtype` or else of the argument's own type."""
    library = library_of(given)
    if library is NUMPY and given.dtype.hasobject:
        library = LISTS
    operand = Operand(name, library, library.adopt(name, given, dtype))
    if operand.is_dense and (dtype is None or operand.dtype is dtype):
        return operand
    return _converted(operand, dtype or operand.dtype)


def read_target(name: str, given: Any) -> Operand:
    """A dense operand that the call may write, and must then pass to its library's write_back."""
    library = library_of(given)
    library.check_target(name, given)
    operand = Operand(name, library, library.adopt(name, given, None))
    if operand.is_broadcast:
        raise ValueError(f"`{name}` is broadcast, so its elements share memory: pass a copy")
    return operand if operand.is_dense else copy_of(operand, operand.dtype)

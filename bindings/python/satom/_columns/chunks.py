"""The forms in which every container's values are held: plain, dictionary and run-end encoded.

An argument is a sequence of chunks, which follow each other along its first axis.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, NoReturn, Self, TypeAlias

import numpy as np

from .._arrays.library import Array, Shape
from .._arrays.operands import to_numpy
from .._arrays.pieces import PIECE, mapped
from .._arrays.unplaced import UNPLACED
from .._dtypes import DType
from .._native import Operand, pack_strings, strings
from .._units import Unit

# Booleans that are true where there is a value, or None if that is everywhere.
Validity: TypeAlias = Array | None
# A slice with both ends, or an array of row numbers.
Rows: TypeAlias = slice | Array


class Request(NamedTuple):
    """What a call asks of an argument."""

    name: str
    # The type that Python's floats take, as they have no width of their own.
    dtype: DType | None = None
    # Whether a row's fields make an axis. Otherwise each row must be one value.
    takes_rows: bool = False

    def refuse_rows(self, what: str) -> NoReturn:
        raise TypeError(
            f"`{self.name}` is {what}, and must have one value in each row: pass one column, "
            "or combine each row's fields into one value, such as a hash"
        )

    def refuse_lists(self) -> NoReturn:
        raise TypeError(f"`{self.name}` has a list in each row: flatten or explode it first")


def ragged(name: str) -> ValueError:
    return ValueError(f"`{name}` cannot be read as an array: its rows differ in shape")


def both(a: Validity, b: Validity) -> Validity:
    return b if a is None else a if b is None else a & b


@dataclass(frozen=True, slots=True, kw_only=True)
class _Nullable:
    valid: Validity = None

    def only(self, valid: Validity) -> Self:
        """With nulls wherever `valid` is false, too."""
        return self if valid is None else replace(self, valid=both(self.valid, valid))

    def _valid_at(self, rows: Rows) -> Validity:
        return None if self.valid is None else self.valid[rows]


@dataclass(frozen=True, slots=True)
class Plain(_Nullable):
    """`values` is a NumPy array, or an Operand of strings or of numbers that have a device.

    Numbers that fit no 64-bit type are Python's, in an array of objects. What lies under a null may
    be anything.
    """

    values: Array
    unit: Unit | None = None

    @property
    def shape(self) -> Shape:
        shape: Shape = self.values.shape
        return shape

    @property
    def is_strings(self) -> bool:
        return self.values.dtype is None

    @property
    def is_wide(self) -> bool:
        return isinstance(self.values, np.ndarray) and self.values.dtype == object

    @property
    def has_floats(self) -> bool:
        """Of numbers. Wide ones may be floats and integers mixed."""
        if self.is_wide:
            return not self.unit and any(isinstance(n, float) for n in self.present().flat)
        dtype = self.values.dtype
        return bool(dtype.is_float if isinstance(self.values, Operand) else dtype.kind in "fV")

    @property
    def count(self) -> int:
        """Of the values that are not null."""
        return int(self.values.size if self.valid is None else np.count_nonzero(self.valid))

    def on_host(self) -> "Plain":
        """Of numbers, as a NumPy array."""
        is_operand = isinstance(self.values, Operand)
        return replace(self, values=to_numpy(self.values)) if is_operand else self

    def zeroed(self) -> Array:
        """The numbers on the host, with 0 for each null."""
        values = self.on_host().values
        if self.valid is None:
            return values
        zero = np.zeros((), values.dtype)
        return mapped(lambda some, valid: np.where(valid, some, zero), values, self.valid)

    def present(self) -> Array:
        """The numbers on the host, less the nulls."""
        values = self.on_host().values
        return values if self.valid is None else values[self.valid]

    def reshaped(self, shape: Shape) -> "Plain":
        if shape == self.shape:
            return self
        valid = None if self.valid is None else self.valid.reshape(shape)
        return Plain(self.on_host().values.reshape(shape), self.unit, valid=valid)

    def take(self, rows: Rows) -> "Plain":
        """Of numbers on the host."""
        return Plain(self.values[rows], self.unit, valid=self._valid_at(rows))

    def occurring(self) -> "Plain":
        """Each value that some row has, at least once. Nothing is expanded."""
        return self


def nulls(shape: Shape) -> Plain:
    """Of no type: bool gives way to any other."""
    false = np.broadcast_to(False, shape)
    return Plain(false, valid=false)


def strings_of(name: str, offsets: Array, data: Array) -> Plain:
    """From Arrow's 64-bit offsets and bytes."""
    return Plain(strings(UNPLACED.operand(name, offsets), UNPLACED.operand(name, data)))


def packed_strings(name: str, items: list[str | bytes]) -> Plain:
    offsets, data = pack_strings(name, items)
    return strings_of(name, np.frombuffer(offsets, "u8"), np.frombuffer(data, "u1"))


def rows_as_strings(name: str, table: Array) -> Plain:
    """Each row of a contiguous array of bytes."""
    return strings_of(name, np.arange(len(table) + 1) * table.shape[1], table.reshape(-1))


@dataclass(frozen=True, slots=True)
class _Encoded(_Nullable):
    """Each row names one of `values`."""

    values: "Chunk"
    length: int

    @property
    def shape(self) -> Shape:
        return self.length, *self.values.shape[1:]

    @property
    def is_strings(self) -> bool:
        return self.values.is_strings

    def on_host(self) -> Self:
        return replace(self, values=self.values.on_host())

    def take(self, rows: Rows) -> Plain:
        return picked(self.values, self._indices(rows), self._valid_at(rows))

    def occurring(self) -> Plain:
        return self.values.only(self._used()).occurring()

    def _indices(self, rows: Rows) -> Array:
        raise NotImplementedError

    def _used(self) -> Array:
        used = np.zeros(self.values.shape[0], bool)
        for rows in slices(self.length):
            indices = self._indices(rows)
            used[indices if self.valid is None else indices[self.valid[rows]]] = True
        return used


@dataclass(frozen=True, slots=True)
class Dictionary(_Encoded):
    indices: Array

    def _indices(self, rows: Rows) -> Array:
        return self.indices[rows]


@dataclass(frozen=True, slots=True)
class Runs(_Encoded):
    ends: Array  # rising from above 0, to `length` or beyond

    def _indices(self, rows: Rows) -> Array:
        if not isinstance(rows, slice):
            return np.searchsorted(self.ends, rows, "right")
        first, last = np.searchsorted(self.ends, [rows.start, rows.stop - 1], "right")
        ends = np.minimum(self.ends[first : last + 1], rows.stop)
        return np.repeat(np.arange(first, first + len(ends)), np.diff(ends, prepend=rows.start))

    def _used(self) -> Array:
        return None if self.valid is None else _Encoded._used(self)


Chunk: TypeAlias = Plain | Dictionary | Runs


def picked(source: Chunk, rows: Array, valid: Validity) -> Plain:
    """Those rows of a chunk on the host. `valid` says which of `rows` name one."""
    if valid is None:
        return source.take(rows)
    shape = (*rows.shape, *source.shape[1:])
    if not source.shape[0]:
        return nulls(shape)
    return source.take(np.where(valid, rows, 0)).only(spread(valid, shape))


def spread(valid: Validity, shape: Shape) -> Validity:
    """The validity of rows, for each of their elements."""
    if valid is None:
        return None
    return np.broadcast_to(valid.reshape(valid.shape + (1,) * (len(shape) - valid.ndim)), shape)


def slices(length: int, step: int = PIECE) -> Iterator[slice]:
    """At least one, so that no rows still have a type."""
    return (slice(start, min(start + step, length)) for start in range(0, length or 1, step))


def decoded(chunk: Chunk, size: int = PIECE) -> Iterator[Plain]:
    """A plain chunk itself, and an encoded one's numbers in parts of about that size."""
    if isinstance(chunk, Plain):
        return iter([chunk])
    step = max(1, size // max(1, math.prod(chunk.shape[1:])))
    return map(chunk.on_host().take, slices(chunk.length, step))

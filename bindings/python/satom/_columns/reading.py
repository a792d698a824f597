"""Gives a call each argument as one dense operand. A library's array skips the chunks."""

from typing import Any

import numpy as np

from .._arrays.library import Shape
from .._arrays.operands import LossError, array_operand, broadcast, converted
from .._arrays.unplaced import UNPLACED
from .._dtypes import DType
from .._native import Operand
from .casts import common_type, exactly, in_type, without_unit
from .chunks import Plain, Request, Validity
from .joining import joined
from .sources import chunks_of


def gathered(request: Request, given: Any) -> Plain:
    """All of an argument's numbers, in one chunk."""
    if request.dtype and request.dtype.plainly_takes(given):
        return Plain(np.array(given, request.dtype.name))
    if given is None:
        raise TypeError(f"`{request.name}` must hold numbers, and is None")
    return joined(request.name, chunks_of(request, given))


def refuse_nulls(name: str, chunk: Plain) -> Plain:
    if chunk.valid is None:
        return chunk
    if not chunk.valid.all():
        raise ValueError(
            f"`{name}` is null at position {chunk.valid.argmin()}: drop or fill the nulls first"
        )
    return Plain(chunk.values, chunk.unit)


def _with_nulls(operand: Operand, valid: Validity) -> Operand:
    if valid is None or valid.all():
        return operand
    bits = np.packbits(valid, axis=None, bitorder="little")
    return operand.with_validity(UNPLACED.operand(operand.name, bits))


def _from_wide(name: str, chunk: Plain, dtype: DType | None) -> Plain:
    if dtype:
        return exactly(name, chunk, in_type(chunk, dtype), dtype.name)
    (held,) = common_type([chunk], False)
    if held.is_wide:
        raise LossError(f"`{name}` holds numbers that fit no 64-bit type without loss")
    return held


def _dense(name: str, chunk: Plain, dtype: DType | None, rounds: bool) -> Operand:
    chunk = _from_wide(name, chunk, dtype) if chunk.is_wide else chunk
    values = chunk.values
    operand = values if isinstance(values, Operand) else UNPLACED.operand(name, values)
    if chunk.valid is not None and dtype and operand.dtype is not dtype:
        operand = UNPLACED.operand(name, chunk.zeroed())
    return converted(operand, dtype, rounds)


def operand_of(name: str, chunk: Plain, dtype: DType | None = None) -> Operand:
    """With the chunk's nulls, and whatever its unit."""
    return _with_nulls(_dense(name, chunk, dtype, False), chunk.valid)


def numbers_of(name: str, chunk: Plain, dtype: DType | None, rounds: bool = False) -> Plain:
    """With no unit."""
    if chunk.unit is None:
        return chunk
    what = dtype.name if dtype else "a 64-bit type"
    return exactly(name, chunk, without_unit(name, chunk, dtype, rounds), what)


def representable(name: str, chunk: Plain, dtype: DType) -> Plain:
    """In `dtype`, on the host, with nulls for the numbers that it cannot hold."""
    return in_type(without_unit(name, chunk, dtype, False), dtype)


def read(name: str, given: Any, dtype: DType | None = None, takes_rows: bool = False) -> Operand:
    """Numbers without nulls, of `dtype` or else of the argument's own type."""
    if operand := array_operand(name, given):
        return converted(operand, dtype)
    whole = refuse_nulls(name, gathered(Request(name, dtype, takes_rows), given))
    return _dense(name, numbers_of(name, whole, dtype), dtype, False)


def read_values(given: Any, dtype: DType, shape: Shape, skips_nulls: bool) -> Operand:
    """Of that shape, to which they are broadcast, or else one number. Floats are rounded."""
    name, valid = "values", None
    if operand := array_operand(name, given):
        operand = converted(operand, dtype, True)
    else:
        whole = gathered(Request(name, dtype, len(shape) > 1), given)
        whole = whole if skips_nulls else refuse_nulls(name, whole)
        operand = _dense(name, numbers_of(name, whole, dtype, True), dtype, True)
        valid = whole.valid
    own = operand.shape
    if own != shape and (operand.size or 0 not in shape):
        pairs = zip(reversed(own), reversed(shape), strict=False)
        if len(own) > len(shape) or any(length not in (1, wanted) for length, wanted in pairs):
            raise ValueError(f"`values` has shape {own}, which does not broadcast to {shape}")
        if operand.size != 1 or valid is not None:
            operand = broadcast(operand, shape)
            valid = None if valid is None else np.broadcast_to(valid, shape)
    return operand if valid is None else _with_nulls(operand, valid)

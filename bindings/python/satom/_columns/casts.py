"""Conversions on the host. As in SQL's TRY_CAST, a value that would change becomes null."""

import functools
import math
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from .._arrays.library import Array
from .._arrays.numpy_arrays import NUMPY
from .._arrays.operands import LossError
from .._arrays.pieces import mapped
from .._dtypes import BY_NAME, FLOAT64, INT64, DType
from .._units import DECIMAL, ONES, Unit
from .chunks import Plain, both

# No two decimals of so many digits have the same nearest float64.
FLOAT64_DIGITS = 15
# The last power of ten that a float64 holds.
LAST_EXACT_POWER = 10**22


def exactly(name: str, before: Plain, after: Plain, what: str) -> Plain:
    """`after`, unless the conversion to `what` lost a value."""
    if after.valid is None or after.count == before.count:
        return after
    position = np.argmax(~after.valid if before.valid is None else before.valid & ~after.valid)
    raise LossError(
        f"`{name}` holds a value at position {position} that {what} cannot hold exactly: "
        "convert it first if that is what you want"
    )


def _each(function: Any, objects: Array, dtype: Any) -> Array:
    return np.fromiter(map(function, objects.flat), dtype, objects.size).reshape(objects.shape)


def _from_objects(chunk: Plain, dtype: DType) -> Plain:
    """To float64, or to an integer type."""

    def fits(number: Any) -> bool:
        if not dtype.is_float:
            return bool(dtype.least <= number <= dtype.greatest and number == int(number))
        with suppress(OverflowError):
            return bool(float(number) == number or number != number)
        return False

    valid = both(chunk.valid, mapped(lambda some: _each(fits, some, bool), chunk.values))
    values = mapped(lambda some: some.astype(dtype.name), Plain(chunk.values, valid=valid).zeroed())
    return Plain(values, chunk.unit, valid=valid)


def _are_equal(old: Array, new: Array) -> Array:
    # On Linux this type holds every value of the others.
    a, b = (
        (NUMPY.cast(side, FLOAT64) if side.dtype.kind == "V" else side).astype(np.longdouble)
        for side in (old, new)
    )
    return (a == b) | ((a != a) & (b != b))


def in_type(chunk: Plain, dtype: DType) -> Plain:
    if chunk.is_wide:
        chunk = _from_objects(chunk, FLOAT64 if dtype.is_float else dtype)
    old = chunk.on_host().values
    new = NUMPY.cast(old, dtype)
    return Plain(new, chunk.unit, valid=both(chunk.valid, mapped(_are_equal, old, new)))


def narrowed(objects: Array) -> Array:
    """Python's integers, as int64 if they all fit."""
    with suppress(OverflowError):
        return mapped(lambda some: some.astype(np.int64), objects)
    return objects


def _times(values: Array, factor: int) -> Array:
    limit = INT64.greatest // factor
    if limit and values.dtype != object and -limit <= values.min() and values.max() <= limit:
        return values.astype(np.int64) * factor
    return values.astype(object) * factor


def in_unit(name: str, chunk: Plain, unit: Unit) -> Plain:
    """Plain integers count as decimals."""
    chunk, own = chunk.on_host(), chunk.unit or ONES
    if not chunk.count:
        return Plain(np.zeros(chunk.shape, np.int64), unit, valid=chunk.valid)
    if own.kind != unit.kind or chunk.has_floats:
        dtype = "float64" if chunk.is_wide and chunk.has_floats else chunk.values.dtype
        held = chunk.unit.name if chunk.unit else dtype
        raise TypeError(f"`{name}` holds {held}, which cannot be taken as {unit.name}")
    factor, divisor = (own.tick / unit.tick).as_integer_ratio()
    if factor == divisor:
        return Plain(chunk.values, unit, valid=chunk.valid)
    values, valid = chunk.zeroed(), chunk.valid
    if factor != 1:
        values = mapped(lambda some: _times(some, factor), values)
    else:
        held = object if chunk.is_wide or divisor > INT64.greatest else np.int64
        held = object if values.dtype == np.uint64 else held
        valid = both(valid, mapped(lambda some: some.astype(held) % divisor == 0, values))
        values = mapped(lambda some: some.astype(held) // divisor, values)
    return Plain(narrowed(values) if values.dtype == object else values, unit, valid=valid)


def nearest_floats(values: Array, tick: Fraction) -> Array:
    # One division of exact operands rounds once.
    is_exact = (
        values.dtype != object and tick.numerator == 1 and tick.denominator <= LAST_EXACT_POWER
    )
    if is_exact and (abs(values.astype(float)) < FLOAT64.greatest).all():
        return values / float(tick.denominator)
    return _each(lambda value: float(int(value) * tick), values, float)


def _have_own_floats(values: Array, floats: Array, tick: Fraction) -> Array:
    """Whether each decimal is what its float prints as, so that no other decimal shares that."""
    is_own = abs(values.astype(float)) < 10**FLOAT64_DIGITS
    pairs = zip(values[~is_own].tolist(), floats[~is_own].tolist(), strict=True)
    is_own[~is_own] = [math.isfinite(f) and Fraction(repr(f)) == v * tick for v, f in pairs]
    return is_own


def without_unit(name: str, chunk: Plain, dtype: DType | None, rounds: bool) -> Plain:
    """Decimals become integers, or the nearest floats if `dtype` is a float type."""
    unit = chunk.unit
    if unit is None or not chunk.count:
        return Plain(chunk.values, valid=chunk.valid)
    if unit.kind != DECIMAL:
        raise TypeError(f"`{name}` holds {unit.name}, and must hold numbers: pass its integers")
    if not (dtype.is_float if dtype else unit.tick < 1):
        whole = in_unit(name, chunk, ONES)
        return Plain(whole.values, valid=whole.valid)
    values = chunk.zeroed()
    floats = mapped(lambda some: nearest_floats(some, unit.tick), values)
    if rounds:
        return Plain(floats, valid=chunk.valid)
    is_own = mapped(functools.partial(_have_own_floats, tick=unit.tick), values, floats)
    return Plain(floats, valid=both(chunk.valid, is_own))


def common_type(chunks: list[Plain], prefers_float: bool) -> list[Plain]:
    """In a 64-bit type that holds every value, or else as objects."""
    for name in ["float64"] * prefers_float + ["int64", "uint64"]:
        tried = [in_type(chunk, BY_NAME[name]) for chunk in chunks]
        if all(new.count == old.count for old, new in zip(chunks, tried, strict=True)):
            pairs = zip(chunks, tried, strict=True)
            return [Plain(new.values, old.unit, valid=old.valid) for old, new in pairs]
    return [Plain(old.values.astype(object), old.unit, valid=old.valid) for old in chunks]

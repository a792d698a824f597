"""Matches decimals with floats, by one rule for a join and for the filter before it.

A decimal matches the float that it equals. It also matches a float with a fraction that prints as
it, so that the two 0.1s match, while a whole decimal matches just what that integer does.
"""

import math
from fractions import Fraction

import numpy as np

from .._arrays.library import Array
from .._arrays.pieces import flat_list, mapped
from .._dtypes import FLOAT64
from .._units import ONES, Unit
from .casts import FLOAT64_DIGITS, LAST_EXACT_POWER, in_type, in_unit, narrowed, nearest_floats
from .chunks import Plain, both


def _matched_by(number: float) -> tuple[Fraction, Fraction]:
    exact = Fraction(number)
    return exact, exact if exact.denominator == 1 else Fraction(repr(number))


def as_floats(decimals: Plain, unit: Unit) -> Plain:
    """With a null for each that matches no float."""

    def matches(ticks: Array, floats: Array) -> Array:
        found = (abs(ticks.astype(float)) < 10**FLOAT64_DIGITS) & (abs(floats) < FLOAT64.greatest)
        pairs = zip(ticks[~found].tolist(), floats[~found].tolist(), strict=True)
        found[~found] = [count * unit.tick in _matched_by(number) for count, number in pairs]
        return found

    ticks = decimals.zeroed()
    floats = mapped(lambda some: nearest_floats(some, unit.tick), ticks)
    return Plain(floats, valid=both(decimals.valid, mapped(matches, ticks, floats)))


def as_objects(name: str, decimals: Plain, unit: Unit) -> Plain:
    """As Python's integers where they are whole, and else as floats."""
    whole, floats = in_unit(name, decimals, ONES), as_floats(decimals, unit)
    if whole.valid is None:
        return Plain(whole.values)
    values = np.where(whole.valid, whole.values.astype(object), floats.values.astype(object))
    return Plain(values, valid=whole.valid | floats.valid)


def _short_decimals(floats: Plain, unit: Unit) -> tuple[Plain, Plain]:
    """The decimals of so few digits that NumPy can find them, and the floats that are left."""
    scale, values = float(1 / unit.tick), floats.zeroed()
    is_short = mapped(lambda some: abs(some) < 10**FLOAT64_DIGITS / scale, values)
    ticks = mapped(lambda some, short: np.rint(np.where(short, some, 0) * scale), values, is_short)
    valid = both(floats.valid, mapped(lambda a, b: a / scale == b, ticks, values))
    return Plain(ticks.astype(np.int64), unit, valid=valid), floats.only(~is_short)


def as_decimals(numbers: Plain, unit: Unit) -> list[Plain]:
    """Every decimal of that unit that a number matches is at the number's place in some part."""
    parts = []
    if not numbers.is_wide:
        numbers = in_type(numbers, FLOAT64)
        if unit.tick.numerator == 1 and unit.tick.denominator <= LAST_EXACT_POWER:
            short, numbers = _short_decimals(numbers, unit)
            parts.append(short)
    if not numbers.count:
        return parts
    ticks = np.zeros((2, numbers.values.size), object)
    valid = np.zeros(ticks.shape, bool)
    rows = range(ticks.shape[1]) if numbers.valid is None else np.flatnonzero(numbers.valid)
    for row, number in zip(rows, flat_list(numbers.present()), strict=True):
        if isinstance(number, int) or math.isfinite(number):
            for part, value in enumerate(_matched_by(number)):
                count = value / unit.tick
                ticks[part, row], valid[part, row] = int(count), count.denominator == 1
    pairs = zip(ticks, valid, strict=True)
    return parts + [Plain(narrowed(t), unit, valid=v).reshaped(numbers.shape) for t, v in pairs]

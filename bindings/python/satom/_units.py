"""Dates, times and decimals are held as integers that count a unit."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

INSTANT, DURATION, DECIMAL = "datetime64", "timedelta64", "decimal"

# Spark hashes a decimal of more digits as bytes, and not as an int64.
NARROW_DIGITS = 18

_SECONDS = {"D": Fraction(86400)} | {
    code: Fraction(1, 1000**power) for power, code in enumerate(["s", "ms", "us", "ns"])
}


class Unit(NamedTuple):
    name: str
    kind: str
    tick: Fraction  # in seconds, or for a decimal in ones
    is_wide: bool = False

    def __hash__(self) -> int:
        """A fraction is slow to hash."""
        return hash(self.name)


def time_unit(kind: str, code: str) -> Unit:
    """A time of day is the duration since midnight, and an instant is in UTC if it has a zone."""
    return Unit(f"{kind}[{code}]", kind, _SECONDS[code])


def decimal_unit(digits: int, scale: int) -> Unit:
    is_wide = digits > NARROW_DIGITS
    name = f"decimal({38 if is_wide else NARROW_DIGITS}, {scale})"
    return Unit(name, DECIMAL, Fraction(10) ** -scale, is_wide)


DAYS, ONES = time_unit(INSTANT, "D"), decimal_unit(NARROW_DIGITS, 0)


def numpy_unit(dtype: "np.dtype[Any]") -> Unit | None:
    """The coarsest unit that serves one of NumPy's times. A span of months or years has none."""
    kind, code = INSTANT if dtype.kind == "M" else DURATION, np.datetime_data(dtype)[0]
    coarse = {"W": "D", "h": "s", "m": "s"} | ({"Y": "D", "M": "D"} if kind == INSTANT else {})
    code = coarse.get(code, code)
    return time_unit(kind, code) if code in _SECONDS else None


def unit_named(name: str) -> Unit | None:
    if name.startswith(DECIMAL):
        return decimal_unit(*map(int, name.removeprefix(DECIMAL).strip("()").split(",")))
    return numpy_unit(np.dtype(name)) if name.startswith((INSTANT, DURATION)) else None

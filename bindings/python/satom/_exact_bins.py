"""Bins for dates, times and decimals, whose edges may fall between two values of their unit."""

import functools
import itertools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from . import _native
from ._arrays import UNPLACED, Array
from ._arrays.pieces import mapped
from ._columns import Plain, Request, gathered, operand_of, refuse_nulls
from ._dtypes import INT64
from ._units import DAYS, DECIMAL, Unit

# Beyond any decimal.
_INFINITY = Fraction(10**200)


def _as_printed(name: str, number: Any) -> Fraction:
    """Beside decimals, the float 0.1 means a tenth."""
    if number != number or (name == "range" and abs(number) == math.inf):
        raise ValueError(f"`{name}` holds {number}, which is not finite")
    if abs(number) == math.inf:
        return _INFINITY if number > 0 else -_INFINITY
    return Fraction(str(number + 0))


def ticks(name: str, given: Any, unit: Unit) -> Array:
    """Edges as fractions of the samples' unit. Beside dates, a number counts days."""
    edges = refuse_nulls(name, gathered(Request(name), given)).on_host()
    own = edges.unit
    if own.kind != unit.kind if own else unit.kind != DECIMAL and unit != DAYS:
        held = own.name if own else "numbers with no unit"
        raise TypeError(f"`{name}` holds {held}, but `samples` holds {unit.name}")
    factor = own.tick / unit.tick if own else 1 if unit == DAYS else 1 / unit.tick
    exact = [_as_printed(name, edge) * factor for edge in edges.values.flat]
    return np.array(exact, object).reshape(edges.shape)


def between(edges: list[Fraction]) -> Callable[[Plain], Array]:
    """What counts a batch of samples."""
    for at, (before, edge) in enumerate(itertools.pairwise(edges), 1):
        if edge < before:
            raise ValueError(f"`bins`: edge {at} is below the one before it")
    # Each bin's least integer, and the first that is beyond them all.
    bins, starts = len(edges) - 1, [*map(math.ceil, edges[:-1]), math.floor(edges[-1]) + 1]
    # libsatom's last bin holds its upper edge, so one more follows ours.
    kept = [max(start, INT64.least) for start in starts if start <= INT64.greatest]
    closed = UNPLACED.operand("bins", np.array([*kept, INT64.greatest]))

    def count(part: Plain) -> Array:
        if part.is_wide:
            wide = np.array(starts, object)
            ranks = mapped(lambda some: np.searchsorted(wide, some, "right"), part.values)
            return even(bins + 1, 1, bins + 2)(Plain(ranks, valid=part.valid))[:bins]
        counts = np.zeros(bins + 1, np.int64)
        if kept:
            counts[: len(kept)] = _native.edge_histogram(operand_of("samples", part), closed)
        return counts[:bins]

    return count


def even(bins: int, low: Fraction | int, high: Fraction | int) -> Callable[[Plain], Array]:
    """The same, for bins of equal width."""
    low, high = Fraction(low), Fraction(high)
    if low > high:
        raise ValueError("`range` must not fall")
    if low == high:
        low, high = low - Fraction(1, 2), high + Fraction(1, 2)
    are_int64 = low.denominator == high.denominator == 1 and max(-low, high) <= INT64.greatest

    @functools.cache
    def by_edges() -> Callable[[Plain], Array]:
        step = Fraction(high - low, bins)
        return between([low + step * at for at in range(bins + 1)])

    def count(part: Plain) -> Array:
        if part.is_wide or not are_int64:
            return by_edges()(part)
        samples = operand_of("samples", part)
        return _native.even_histogram(samples, bins, int(low), int(high), 0, "`bins`")

    return count

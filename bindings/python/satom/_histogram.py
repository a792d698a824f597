"""satom.histogram."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from . import _native
from ._arguments import integer
from ._arrays import Array, array_operand, converted
from ._arrays.operands import to_numpy
from ._columns import Plain, Request, batches, chunks_of, gathered, operand_of, read
from ._dtypes import BOOL, FLOAT64, UINT8, DType
from ._entry import entry_point
from ._exact_bins import between, even, ticks
from ._native import Operand
from ._units import Unit

# The fewest samples of a column that are worth a pass over the counts.
_BATCH = 2**20
_SAMPLES = Request("samples")


def _item(number: Operand) -> Any:
    return to_numpy(number).item()


def _bound(given: Any) -> tuple[float, DType | None]:
    """The number, and its type unless it is one of Python's."""
    if type(given) is float or (type(given) is int and -(2**63) <= given < 2**64):
        return given, None
    bound = read("range", given, FLOAT64 if type(given) is int else None)
    if bound.size != 1:
        raise TypeError("`range` must be a pair of numbers")
    return _item(bound), bound.dtype


def _pair(given: Any) -> tuple[Any, Any]:
    try:
        first, last = given
    except (TypeError, ValueError):
        raise TypeError(f"`range` is {given!r}, and must be a pair of numbers") from None
    return first, last


def _bounds(given: Any) -> tuple[float, float, DType]:
    """The ends of the range, and the type in which NumPy would compute float edges from them."""
    (low, low_type), (high, high_type) = map(_bound, _pair(given))
    if not low <= high:
        raise ValueError(f"`range` is ({low}, {high}), and must not fall")
    dtype = low_type or high_type
    if dtype and dtype.is_float and dtype is not FLOAT64 and dtype is (high_type or dtype):
        return float(low), float(high), dtype
    return low, high, FLOAT64


def _count(bins: Any, bounds: Any) -> int | None:
    """None if `bins` gives the edges."""
    if type(bins) is not int:
        if (
            hasattr(bins, "__iter__")
            and getattr(bins, "ndim", 1) != 0
            and not isinstance(bins, str)
        ):
            if bounds is not None:
                raise ValueError("`range` must be None, as `bins` gives the edges")
            return None
        bins = _item(read("bins", bins)) if hasattr(bins, "item") else bins
    return integer("bins", bins, 1, _native.MAX_BINS)


def _check_edges(shape: tuple[int, ...]) -> None:
    if len(shape) != 1 or shape[0] < 2:
        raise ValueError(f"`bins` has shape {shape}, and must be a row of 2 or more edges")


def _counter(bins: Any, count: int | None, bounds: Any) -> Callable[[Operand], Array]:
    """For plain numbers, with a range or edges."""
    if count:
        low, high, dtype = _bounds(bounds)
        origin = "`bins` over `range`"
        return lambda part: _native.even_histogram(part, count, low, high, dtype.code, origin)
    edges = read("bins", bins)
    _check_edges(edges.shape)
    edges = converted(edges, UINT8) if edges.dtype is BOOL else edges
    return lambda part: _native.edge_histogram(part, edges)


def _spanning(part: Operand, count: int, low: float, high: float) -> Array:
    origin = "`bins` over the range of `samples`"
    return _native.even_histogram(part, count, low, high, part.dtype.code, origin)


def _extremes(parts: Iterable[Plain]) -> tuple[Any, Any]:
    found: list[Any] = []
    for part in parts:
        if part.is_wide and part.unit:
            present = part.present()
            found += (present.min(), present.max()) if present.size else ()
            continue
        ends = operand_of("samples", part).extremes()
        # Those are also the extremes of nothing but nulls and NaNs.
        if ends != (0, 1) or (part.zeroed() == 1).any():
            found += ends
    return (min(found), max(found)) if found else (0, 1)


def _exact_counter(
    unit: Unit, bins: Any, count: int | None, bounds: Any
) -> Callable[[Plain], Array]:
    if not count:
        edges = ticks("bins", bins, unit)
        _check_edges(edges.shape)
        return between(edges.tolist())
    low, high = (ticks("range", end, unit) for end in _pair(bounds))
    if low.size != 1 or high.size != 1:
        raise TypeError("`range` must be a pair of numbers")
    return even(count, low.item(), high.item())


def _of_column(samples: Any, bins: Any, count: int | None, bounds: Any) -> Array:
    """Decodes one batch at a time. Without a range it keeps the chunks, for a second pass."""
    if samples is None:
        raise TypeError("`samples` must hold numbers, and is None")
    chunks, size, span = chunks_of(_SAMPLES, samples), max(_BATCH, count or 0), None
    if count and bounds is None:
        chunks = list(chunks)
        span = count, *_extremes(batches("samples", chunks, size))
    rest = batches("samples", chunks, size)
    first = next(rest, Plain(np.zeros(0)))
    parts = itertools.chain([first], rest)
    unit = first.unit
    if not (unit or span or first.count or first.values.size >= size):
        # A column without values may have no type, and then any bins suit it.
        bins, bounds = (list(x) if isinstance(x, Iterator) else x for x in (bins, bounds))
        name, given = ("range", _pair(bounds)[0]) if count else ("bins", bins)
        unit = gathered(Request(name), given).unit
    if unit:
        exact = even(*span) if span else _exact_counter(unit, bins, count, bounds)
        counts = (exact(part) for part in parts)
    else:
        counter = (lambda part: _spanning(part, *span)) if span else _counter(bins, count, bounds)
        counts = (counter(operand_of("samples", part)) for part in parts)
    return functools.reduce(operator.iadd, counts)


@entry_point
def histogram(samples: Array, bins: int | Array, range: tuple[float, float] | None = None) -> Array:
    """Counts the samples in each bin, and returns the counts as int64.

    As in numpy.histogram, a bin holds its lower edge and not its upper one, but the last bin holds
    both. Nulls, NaN and samples outside the edges are left out.

    Args:
        samples: numbers of any shape, or dates, times or decimals, which are binned exactly.
        bins: how many bins of equal width, or their edges, which never decrease.
        range: the first and last edge, for a count of bins. By default these are the least and the
            greatest sample, and a GPU's stream is waited for to find them.
    """
    source, count = array_operand("samples", samples), _count(bins, range)
    if source is None:
        return _of_column(samples, bins, count, range)
    source = converted(source)
    if count and range is None:
        return _spanning(source, count, *source.extremes())
    return _counter(bins, count, range)(source)

"""satom.histogram."""

from typing import Any

from . import _native
from ._arguments import integer
from ._arrays import Array, read, refuse_capture
from ._dtypes import FLOAT64, DType
from ._untraced import untraced


def _item(number: _native.Operand) -> Any:
    refuse_capture(f"reading `{number.name}` from a GPU", number.device)
    return number.array.item()


def _bound(given: Any) -> tuple[float, DType | None]:
    """The number, and its type unless it is one of Python's."""
    if type(given) is float or (type(given) is int and -(2**63) <= given < 2**64):
        return given, None
    bound = read("range", given, FLOAT64 if type(given) is int else None)
    if bound.size != 1:
        raise TypeError("`range` must be a pair of numbers")
    return _item(bound), bound.dtype


def _bounds(given: Any) -> tuple[float, float, DType]:
    """The ends of the range, and the type in which NumPy would compute float edges from them."""
    try:
        first, last = given
    except (TypeError, ValueError):
        raise TypeError(f"`range` is {given!r}, and must be a pair of numbers") from None
    (low, low_type), (high, high_type) = _bound(first), _bound(last)
    if not low <= high:
        raise ValueError(f"`range` is ({low}, {high}), and must not fall")
    dtype = low_type or high_type
    if dtype and dtype.is_float and dtype is not FLOAT64 and dtype is (high_type or dtype):
        return float(low), float(high), dtype
    return low, high, FLOAT64


def _is_count(bins: Any) -> bool:
    return not hasattr(bins, "__iter__") or getattr(bins, "ndim", 1) == 0 or isinstance(bins, str)


@untraced
def histogram(samples: Array, bins: int | Array, range: tuple[float, float] | None = None) -> Array:
    """Counts the samples in each bin, and returns the counts as int64.

    As in numpy.histogram, a bin holds its lower edge and not its upper one, but the last bin holds
    both. NaN and samples outside the edges are left out.

    Args:
        samples: integers or floats, of any shape.
        bins: how many bins of equal width, or their edges, which never decrease.
        range: the first and last edge, for a count of bins. By default these are the least and the
            greatest sample, and a GPU's stream is waited for to find them.
    """
    source = read("samples", samples)
    if type(bins) is int or _is_count(bins):
        count = _item(read("bins", bins)) if hasattr(bins, "item") else bins
        count = integer("bins", count, 1, _native.MAX_BINS)
        if range is None:
            low, high = source.extremes()
            dtype, origin = source.dtype, "`bins` over the range of `samples`"
        else:
            low, high, dtype = _bounds(range)
            origin = "`bins` over `range`"
        return _native.even_histogram(source, count, low, high, dtype.code, origin)

    if range is not None:
        raise ValueError("`range` must be None, as `bins` gives the edges")
    edges = read("bins", bins)
    if len(edges.shape) != 1 or edges.size < 2:
        raise ValueError(f"`bins` has shape {edges.shape}, and must be a row of 2 or more edges")
    return _native.edge_histogram(source, edges)

"""Splits long steps on the CPU, as Python answers a signal only between NumPy's calls."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from .library import Array, Shape

# Well under a second's work, even if each element is an object or on a page of its own.
PIECE = 2**18


def pieces(shape: Shape) -> Iterator[tuple[Any, ...]]:
    """Indices that cover an array in C's order, each with at most PIECE elements."""
    if math.prod(shape) <= PIECE:
        yield (...,)
    elif rows := PIECE // math.prod(shape[1:]):
        for start in range(0, shape[0], rows):
            yield (slice(start, start + rows),)
    else:
        for row in range(shape[0]):
            for rest in pieces(shape[1:]):
                yield row, *rest


def converted(array: Array, dtype: Any) -> Array:
    """A plain, contiguous NumPy copy."""
    if array.size <= PIECE:
        return np.array(array, dtype, order="C")
    source, copy = np.asarray(array), np.empty(array.shape, dtype)
    for piece in pieces(array.shape):
        copy[piece] = source[piece]
    return copy


def mapped(function: Callable[..., Array], *arrays: Array) -> Array:
    """An elementwise function of NumPy arrays of one shape. If a piece gives objects, all do."""
    shape = arrays[0].shape
    if arrays[0].size <= PIECE:
        # NumPy would turn a result with no axes into a scalar.
        return function(*map(np.atleast_1d, arrays)).reshape(shape)
    whole = None
    for piece in pieces(shape):
        part = function(*(array[piece] for array in arrays))
        if whole is None:
            whole = np.empty(shape, part.dtype)
        elif part.dtype == object != whole.dtype:
            whole = converted(whole, object)
        whole[piece] = part
    return whole


def listed(items: Iterable[Any]) -> list[Any]:
    if type(items) is list and len(items) <= PIECE:
        return items.copy()
    rest, whole = iter(items), []
    while piece := list(itertools.islice(rest, PIECE)):
        whole += piece
    return whole


def flat_list(array: Array) -> list[Any]:
    """A NumPy array's elements, as Python's objects."""
    whole = []
    for piece in pieces(array.shape):
        whole += array[piece].ravel().tolist()
    return whole

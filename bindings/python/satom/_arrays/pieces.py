"""Splits long steps on the CPU, as Python answers a signal only between NumPy's calls."""

import itertools
import math
from collections.abc import Iterable, Iterator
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


def listed(items: Iterable[Any]) -> list[Any]:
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


def nested_list(array: Array) -> Any:
    """The array's `tolist()`."""
    if array.size <= PIECE:
        return array.tolist()
    return flat_list(array) if array.ndim == 1 else [nested_list(row) for row in np.asarray(array)]


def _leaves(nest: Any) -> int:
    """How many elements nested lists have, if they are not ragged."""
    count = 1
    # NumPy takes no more axes, and a list may hold itself.
    for _ in range(64):
        if not (isinstance(nest, list | tuple) and nest):
            break
        count, nest = count * len(nest), nest[0]
    return count * (nest.size if isinstance(nest, np.ndarray) else 1)


def stacked(nest: Any, dtype: Any = None) -> Array:
    """numpy.asarray, for what may be long or nested lists."""
    leaves = _leaves(nest) if isinstance(nest, list | tuple) else 0
    if leaves <= PIECE:
        return np.asarray(nest, dtype)
    if rows := PIECE * len(nest) // leaves:
        parts = [np.asarray(nest[at : at + rows], dtype) for at in range(0, len(nest), rows)]
    else:
        parts = [stacked(row, dtype)[np.newaxis] for row in nest]
    if len({part.shape[1:] for part in parts}) > 1:
        raise ValueError("its rows differ in shape")
    common = np.result_type(*{part.dtype for part in parts})
    whole, start = np.empty((len(nest), *parts[0].shape[1:]), common), 0
    for part in parts:
        for piece in pieces(part.shape):
            whole[start : start + len(part)][piece] = part[piece]
        start += len(part)
    return whole

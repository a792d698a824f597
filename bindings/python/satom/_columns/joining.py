"""Puts chunks of numbers together, so that where they were cut changes no result."""

from collections.abc import Iterable, Iterator

import numpy as np

from .._arrays.pieces import pieces
from .._native import Operand
from .casts import common_type, in_unit
from .chunks import Chunk, Plain, decoded, nulls, ragged


def _alike(name: str, parts: list[Plain]) -> list[Plain]:
    """In one unit, and in types that NumPy combines without loss."""
    if units := {part.unit for part in parts if part.unit}:
        finest = min(units, key=lambda unit: (unit.tick, not unit.is_wide))
        parts = [part if part.unit == finest else in_unit(name, part, finest) for part in parts]
    dtypes = {part.values.dtype for part in parts}
    has_long = any(dtype.kind in "iu" and dtype.itemsize == 8 for dtype in dtypes)
    if has_long and np.result_type(*dtypes).kind == "f":
        return common_type(parts, any(dtype.kind == "f" for dtype in dtypes))
    return parts


def _has_width(part: Plain) -> bool:
    """What has no rows, or only nulls, may have come without one."""
    return bool(part.shape[0] and (part.valid is None or part.valid.any()))


def _concatenated(name: str, parts: list[Plain]) -> Plain:
    if len(parts) == 1:
        return parts[0]
    widths = {part.shape[1:] for part in parts if _has_width(part)}
    if len(widths) > 1:
        raise ragged(name)
    width = widths.pop() if widths else max(part.shape[1:] for part in parts)
    parts = [p if p.shape[1:] == width else nulls((p.shape[0], *width)) for p in parts]
    parts = _alike(name, [part.on_host() for part in parts if part.shape[0]] or parts[:1])
    shape = sum(part.shape[0] for part in parts), *parts[0].shape[1:]
    values = np.empty(shape, np.result_type(*{part.values.dtype for part in parts}))
    valid = np.ones(shape, bool) if any(part.valid is not None for part in parts) else None
    start = 0
    for part in parts:
        rows = slice(start, start := start + part.shape[0])
        for piece in pieces(part.shape):
            values[rows][piece] = part.values[piece]
            if valid is not None and part.valid is not None:
                valid[rows][piece] = part.valid[piece]
    return Plain(values, parts[0].unit, valid=valid)


def _numbers(name: str, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    for chunk in chunks:
        if chunk.is_strings:
            raise TypeError(f"`{name}` must hold numbers, and holds a str or bytes")
        yield chunk


def joined(name: str, chunks: Iterable[Chunk]) -> Plain:
    """One plain chunk is not copied."""
    parts = [part for chunk in _numbers(name, chunks) for part in decoded(chunk)]
    return _concatenated(name, parts or [Plain(np.zeros(0))])


def stacked(name: str, parts: list[Plain]) -> Plain:
    """Along a new first axis."""
    return _concatenated(name, [part.reshaped((1, *part.shape)) for part in parts])


def batches(name: str, chunks: Iterable[Chunk], size: int) -> Iterator[Plain]:
    """The numbers, in no set order. Short chunks are joined, and encoded ones cut, to that size."""
    short: list[Plain] = []
    held = 0
    for chunk in _numbers(name, chunks):
        for part in decoded(chunk, size):
            if part.values.size >= size or isinstance(part.values, Operand):
                yield part
                continue
            short.append(part)
            held += part.values.size
            if held >= size:
                yield _concatenated(name, short)
                short, held = [], 0
    if short:
        yield _concatenated(name, short)


def table(name: str, columns: list[Iterable[Chunk]], row_axes: int = 1) -> Plain:
    """With the columns along the axis that follows those of the rows."""
    parts = [joined(name, column) for column in columns]
    # One column of lists has that axis already.
    if len(parts) == 1 and len(parts[0].shape) > row_axes:
        return parts[0]
    whole = stacked(name, parts)
    valid = None if whole.valid is None else np.moveaxis(whole.valid, 0, row_axes)
    return Plain(np.moveaxis(whole.values, 0, row_axes), whole.unit, valid=valid)

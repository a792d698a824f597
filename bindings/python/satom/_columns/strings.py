"""Puts chunks of strings together. An encoded chunk's strings are copied once, not for each row."""

import numpy as np

from .._arrays.library import Array
from .._native import concatenate_strings
from .chunks import Chunk, Dictionary, Plain, Runs, strings_of
from .joining import joined


def _plain(chunk: Chunk) -> Plain:
    return chunk if isinstance(chunk, Plain) else _plain(chunk.values)


def _with_numbers(chunk: Chunk, numbers: Array) -> Chunk:
    """The chunk, with these in place of the strings that it holds."""
    if isinstance(chunk, Plain):
        return Plain(numbers, valid=chunk.valid)
    inner = _with_numbers(chunk.values, numbers)
    if isinstance(chunk, Runs):
        return Runs(inner, chunk.length, chunk.ends, valid=chunk.valid)
    return Dictionary(inner, chunk.length, chunk.indices, valid=chunk.valid)


def _copied(name: str, parts: list[Plain]) -> Plain:
    offsets, data = concatenate_strings([(part.values, part.valid) for part in parts])
    return strings_of(name, np.frombuffer(offsets, "u8"), np.frombuffer(data, "u1"))


def pooled(name: str, chunks: list[Chunk]) -> tuple[Plain, Plain]:
    """All the strings that the chunks hold, on the host, and each row's number among those."""
    parts: list[Plain] = []
    rows: list[Chunk] = []
    start = 0
    for chunk in chunks:
        part = _plain(chunk)
        if part.is_strings:
            parts.append(part)
            chunk = _with_numbers(chunk, np.arange(start, start := start + part.shape[0]))
        elif chunk.occurring().count:
            raise TypeError(f"`{name}` holds both strings and numbers")
        else:
            absent = np.zeros(chunk.shape, bool)
            chunk = Plain(absent.astype(np.int64), valid=absent)
        rows.append(chunk)
    return _copied(name, parts), joined(name, rows)


def joined_strings(name: str, chunks: list[Chunk]) -> Chunk:
    """One chunk is not copied."""
    if len(chunks) == 1:
        return chunks[0]
    pool, rows = pooled(name, chunks)
    return Dictionary(pool, rows.shape[0], rows.values, valid=rows.valid)


def texts_at(name: str, chunks: list[Chunk], rows: Array) -> Array:
    """Those rows' strings as objects, with None for a null."""
    pool, numbers = pooled(name, chunks)
    offsets, data = pool.values.array
    is_text = any(_plain(chunk).values.is_text for chunk in chunks if chunk.is_strings)
    numbers, texts = numbers.take(rows), np.full(len(rows), None)
    present = slice(None) if numbers.valid is None else numbers.valid
    found = (data[offsets[at] : offsets[at + 1]].tobytes() for at in numbers.present())
    texts[present] = np.fromiter((raw.decode() if is_text else raw for raw in found), object)
    return texts

"""Reads any argument as chunks of values, with their nulls, and makes operands of those.

sources.py picks the reader for a container. Each reader gives the chunks of chunks.py, and loses
nothing. reading.py then joins and converts them as a call needs.
"""

from .casts import exactly, in_unit
from .chunks import Chunk, Plain, Request
from .joining import batches
from .reading import (
    gathered,
    numbers_of,
    operand_of,
    read,
    read_values,
    refuse_nulls,
    representable,
)
from .sources import chunks_of

__all__ = [
    "Chunk",
    "Plain",
    "Request",
    "batches",
    "chunks_of",
    "exactly",
    "gathered",
    "in_unit",
    "numbers_of",
    "operand_of",
    "read",
    "read_values",
    "refuse_nulls",
    "representable",
]

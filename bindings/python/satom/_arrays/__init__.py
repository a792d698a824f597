"""Turns what callers pass into memory that libsatom can use, and its results into their arrays."""

from .call import Call
from .library import Array, Library
from .lists import LISTS, OutOfRangeError
from .operands import Operand, copy_of, extremes, on_host, read, read_target
from .strings import Strings, read_items

__all__ = [
    "LISTS",
    "Array",
    "Call",
    "Library",
    "Operand",
    "OutOfRangeError",
    "Strings",
    "copy_of",
    "extremes",
    "on_host",
    "read",
    "read_items",
    "read_target",
]

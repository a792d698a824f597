"""Turns what callers pass into operands that the native module can use."""

from .capture import refuse_capture
from .library import Array
from .lists import LISTS, OutOfRangeError
from .operands import copy_of, read
from .strings import read_items
from .targets import read_target, write

__all__ = [
    "LISTS",
    "Array",
    "OutOfRangeError",
    "copy_of",
    "read",
    "read_items",
    "read_target",
    "refuse_capture",
    "write",
]

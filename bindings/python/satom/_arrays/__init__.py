"""Turns what callers pass into operands that the native module can use."""

from .library import Array
from .lists import LISTS, OutOfRangeError
from .operands import copy_of, read
from .strings import read_items

__all__ = ["LISTS", "Array", "OutOfRangeError", "copy_of", "read", "read_items"]

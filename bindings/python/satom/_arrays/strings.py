"""Reads an argument that may hold numbers or strings."""

from typing import Any

import numpy as np

from .._native import Operand, pack_strings
from .lists import LISTS, plain_form
from .operands import library_of, read
from .pieces import flat_list, listed, stacked

_STRING = (str, bytes, bytearray)
_STRING_KINDS = "OSTU"


def _flat_strings(items: Any) -> list[Any] | None:
    """The items, if the first one is a string. NumPy would drop a Python string's last NULs."""
    if isinstance(items, np.ndarray):
        if items.dtype.kind not in _STRING_KINDS:
            return None
        items = flat_list(items)
        if not items:
            return []
    first = items
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if not isinstance(first, _STRING):
        return None
    if first is items:
        return [items]
    is_flat = isinstance(items, list) and first is items[0]
    return listed(items) if is_flat else flat_list(stacked(items, object))


def read_items(name: str, given: Any) -> Operand | tuple[Operand, Operand]:
    """Numbers, or the offsets and bytes of strings, as in Arrow."""
    plain = given
    if isinstance(given, np.ndarray):
        if given.dtype.kind not in _STRING_KINDS:
            return read(name, given)
    elif library_of(given) is not LISTS:
        return read(name, given)
    elif not isinstance(given, _STRING):
        plain = plain_form(name, given)
    strings = _flat_strings(plain)
    if strings is None:
        # An iterator can be read only once.
        return read(name, plain if isinstance(plain, list) else given)
    offsets, characters = pack_strings(name, strings)
    return read(name, memoryview(offsets).cast("Q")), read(name, characters)

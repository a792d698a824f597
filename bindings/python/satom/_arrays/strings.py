"""Reads an argument that may hold numbers or strings."""

from typing import Any, NamedTuple

import numpy as np

from .._native import pack_strings
from .lists import LISTS, plain_form
from .operands import Operand, library_of, read

_STRING = (str, bytes, bytearray)


class Strings(NamedTuple):
    """In Arrow's layout, with 64-bit offsets."""

    offsets: Operand
    characters: Operand
    size: int


def _flat_strings(items: Any) -> list[Any] | None:
    """The items, if the first one is a string. NumPy would drop a Python string's last NULs."""
    if isinstance(items, np.ndarray):
        if items.dtype.kind not in "OSTU":
            return None
        items = items.ravel().tolist()
        if not items:
            return []
    first = items
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if not isinstance(first, _STRING):
        return None
    if first is items:
        return [items]
    return items if first is items[0] else np.array(items, dtype=object).ravel().tolist()  # type: ignore[no-any-return]


def read_items(name: str, given: Any) -> Operand | Strings:
    plain = given
    if library_of(given) is LISTS and not isinstance(given, _STRING):
        plain = plain_form(name, given)
    strings = _flat_strings(plain)
    if strings is None:
        # An iterator can be read only once.
        return read(name, plain if isinstance(plain, list) else given)
    offsets, characters = pack_strings(name, strings)
    return Strings(read(name, offsets), read(name, characters), len(strings))

"""Finds targets that are one memory at two addresses, as two numpy.memmaps of a file are."""

import mmap
import weakref
from contextlib import suppress

import numpy as np

from .library import Array
from .recognition import array_library_of

# A file's device and inode.
_File = tuple[bytes, bytes]

# Asking the system takes about a millisecond, so the answer is kept for as long as the mapping.
# The key is its id, as an array has no hash.
_FILES: dict[int, _File | None] = {}


def _mapping_of(array: Array) -> object:
    """The object that holds the array's memory, unless that memory cannot be a file's."""
    view = array
    while isinstance(array, np.ndarray | memoryview):
        view, array = array, array.base if isinstance(array, np.ndarray) else array.obj
    if array is None or isinstance(array, mmap.mmap):
        return array
    library = array_library_of(array)
    # An unknown owner, such as a capsule, may stand for any memory.
    return library.borrowed_storage(array) if library else view


def _shared_file_at(address: int) -> _File | None:
    with suppress(OSError), open("/proc/self/maps", "rb") as mappings:
        for line in mappings:
            span, permissions, _, device, inode = line.split()[:5]
            start, end = span.split(b"-")
            if int(start, 16) <= address < int(end, 16):
                return (device, inode) if permissions.endswith(b"s") else None
    return None


def _file_of(mapping: object, array: Array) -> _File | None:
    library = array_library_of(array)
    if id(mapping) not in _FILES and library and (cells := library.footprint(array)).size:
        weakref.finalize(mapping, _FILES.pop, id(mapping), None)
        _FILES[id(mapping)] = _shared_file_at(cells.ctypes.data)
    return _FILES.get(id(mapping))


def map_one_file(a: Array, b: Array) -> bool:
    """Whether two arrays lie in different mappings of the same file."""
    first, second = _mapping_of(a), _mapping_of(b)
    if first is None or second is None or first is second:
        return False
    file = _file_of(first, a)
    return file is not None and file == _file_of(second, b)

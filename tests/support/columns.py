"""Lays values out in a device's memory as satom_column, by Arrow's columnar format."""

import ctypes as c
import struct

import numpy as np

from support.libsatom import code_of, word_of

BITS, STRINGS, LARGE_STRINGS, STRING_VIEWS, BOOL = 1, 2, 3, 4, 0x10101


class Column(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("type", c.c_int),
        ("length", c.c_uint64),
        ("offset", c.c_uint64),
        ("validity", c.c_void_p),
        ("data", c.c_void_p),
        ("offsets", c.c_void_p),
        ("buffers", c.POINTER(c.c_void_p)),
        ("buffer_count", c.c_uint64),
    ]


def new_column(**members):
    return c.pointer(Column(c.sizeof(Column), **members))


def put_bits(device, flags, offset, padding):
    return device.put(np.packbits(np.append([padding] * offset, flags) != 0, bitorder="little"))


def column_of(device, type_, length, valid, offset, **arrays):
    """What lies before the offset is null, so that a call which reads it goes wrong."""
    validity = None if valid is None else put_bits(device, np.ravel(valid), offset, False)
    return new_column(type=type_, length=length, offset=offset, validity=validity, **arrays)


def numbers(device, values, valid=None, offset=0, type_=None):
    values = np.ravel(values)
    if type_ == BITS:
        data = put_bits(device, values, offset, True)
    else:
        data = device.put(np.append(np.ones(offset, values.dtype), values))
    type_ = type_ or code_of(word_of(values))
    return column_of(device, type_, len(values), valid, offset, data=data)


def strings(device, items, layout, valid=None, offset=0):
    padded = [b"before the offset"] * offset + items
    if layout == STRING_VIEWS:
        return column_of(device, layout, len(items), valid, offset, **views(device, padded))
    offsets = np.cumsum([0, *map(len, padded)]).astype("i4" if layout == STRINGS else "i8")
    data = device.put(np.frombuffer(b"".join(padded), "u1"))
    return column_of(
        device, layout, len(items), valid, offset, data=data, offsets=device.put(offsets)
    )


def views(device, items):
    buffers, packed = [bytearray(), bytearray(), bytearray()], bytearray()
    for i, item in enumerate(items):
        if len(item) <= 12:
            packed += struct.pack("i12s", len(item), item)
        else:
            packed += struct.pack("i4sii", len(item), item[:4], i % 3, len(buffers[i % 3]))
            buffers[i % 3] += item
    addresses = [device.put(np.frombuffer(buffer, "u1")) if buffer else None for buffer in buffers]
    data = device.put(np.frombuffer(packed, "i4"))
    return {"data": data, "buffers": (c.c_void_p * 3)(*addresses), "buffer_count": 3}

"""Arrow arrays on a GPU, as cuDF's are, made from the specification's structs."""

import ctypes
from types import SimpleNamespace

import numpy as np
from support.cuda import Driver


def _struct(fields):
    """Each field takes 8 bytes."""
    layout = [(field, ctypes.c_int64) for field in fields.split()]
    return type("Struct", (ctypes.Structure,), {"_fields_": layout})


_Schema = _struct("format name metadata flags n_children children dictionary release private")
_DeviceArray = _struct(
    "length null_count offset n_buffers n_children buffers children dictionary release private "
    "device_id device_type sync_event reserved0 reserved1 reserved2"
)
_CUDA = 2
_RELEASE = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
_NAMES = [ctypes.create_string_buffer(name) for name in (b"arrow_schema", b"arrow_device_array")]
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class Column:
    """Its first row is sliced off. `gpu` gives the address of a copy, and a recorded event."""

    def __init__(self, gpu, form, rows, *buffers, valid=None, dictionary=None):
        bits = None if valid is None else np.packbits(valid, bitorder="little")
        addresses = [0 if part is None else gpu.put(part) for part in (bits, *buffers)]
        self.buffers = (ctypes.c_int64 * len(addresses))(*addresses)
        self.form, self.dictionary = ctypes.create_string_buffer(form.encode()), dictionary
        self.event = ctypes.c_void_p(gpu.event())
        release, address = ctypes.cast(_RELEASE, ctypes.c_void_p).value, ctypes.addressof
        self.schema = _Schema(format=address(self.form), release=release)
        self.array = _DeviceArray(rows - 1, -1, 1, len(addresses), 0, address(self.buffers))
        self.array.release, self.array.device_type = release, _CUDA
        self.array.sync_event = address(self.event)
        if dictionary:
            self.schema.dictionary = address(dictionary.schema)
            self.array.dictionary = address(dictionary.array)

    def __arrow_c_device_array__(self):
        parts = zip((self.schema, self.array), _NAMES, strict=True)
        return tuple(_new_capsule(ctypes.addressof(part), name, None) for part, name in parts)


class RawGpu(Driver):
    """For a process that has no array library."""

    def put(self, array):
        address = self.make("MemAlloc_v2", array.nbytes)
        self.call("MemcpyAsync", address, array.ctypes.data, array.nbytes, 0)
        self.call("StreamSynchronize", 0)
        return address

    def event(self):
        event = self.make("EventCreate", 0)
        self.call("EventRecord", event, 0)
        return event

    def array(self, whole, view=np.s_[:]):
        interface = whole[view].__array_interface__
        address = self.put(whole) + interface["data"][0] - whole.ctypes.data
        fields = interface | {"data": (address, False), "stream": 1}
        return SimpleNamespace(__cuda_array_interface__=fields)

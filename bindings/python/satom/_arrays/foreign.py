"""Memory that satom knows only by its layout: Arrow's buffers, and other libraries' GPU arrays.

On a GPU there is no library to copy or convert it, so any such work is done on the host. Nor is
there a current stream: a call waits for the array first, and for its own work last.
"""

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._dtypes import BFLOAT16
from .._native import CPU, Operand, describe, download, strides_of, wait_for_stream
from .capture import refuse_capture
from .library import Array, footprint_at
from .numpy_arrays import NUMPY, numpy_dtype
from .unplaced import Unplaced

_DLPACK_GPUS = (2, 13)  # CUDA's device memory and managed memory
_DEFAULT_STREAM = 1
_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9


class Memory:
    """`layout` is a NumPy array with its addresses, which on a GPU is never read."""

    def __init__(self, owner: object, device: int, layout: Array) -> None:
        self.owner, self.device, self.layout = owner, device if layout.size else CPU, layout

    def in_place(self, name: str) -> Operand | None:
        """For a GPU's numbers, if they are dense."""
        if self.device == CPU:
            return None
        refuse_capture(f"waiting for `{name}`", self.device)
        layout, code = self.layout, 0
        if layout.dtype == numpy_dtype(BFLOAT16):
            layout, code = layout.view(np.uint16), BFLOAT16.code
        operand = describe(name, FOREIGN, self.owner, layout, code)
        if not (operand and operand.is_dense):
            return None
        operand.device = self.device
        return operand

    def on_host(self) -> Array:
        layout = self.layout
        if self.device == CPU:
            return layout
        refuse_capture("copying an array to the host", self.device)
        start, end = np.lib.array_utils.byte_bounds(layout)
        span = np.empty(end - start, np.uint8)
        download(self.device, span.ctypes.data, start, span.size)
        offset = layout.ctypes.data - start
        return NUMPY.result(np.ndarray(layout.shape, layout.dtype, span, offset, layout.strides))


def layout_of(owner: object, interface: dict[str, Any]) -> Array:
    """From the fields of NumPy's array interface. It keeps `owner` alive."""
    # NumPy refuses null, which is the address of an array with no elements.
    fields = interface | {"version": 3, "data": (interface["data"][0] or 1, True), "mask": None}
    return np.asarray(SimpleNamespace(__array_interface__=fields, owner=owner))


def _device_at(name: str, address: int) -> int:
    ordinal, driver = ctypes.c_int(), ctypes.CDLL("libcuda.so.1")
    attribute, pointer = _CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, ctypes.c_uint64(address)
    if driver.cuPointerGetAttribute(ctypes.byref(ordinal), attribute, pointer):
        raise ValueError(f"`{name}` has a __cuda_array_interface__, but is not in a GPU's memory")
    return ordinal.value


def record_at(owner: object, address: int, size: int) -> Array:
    """A struct of 64-bit words in host memory, as a kernel takes one by value."""
    whole = layout_of(owner, {"shape": (), "typestr": f"|V{size}", "data": (address, True)})
    return whole.view([("words", np.uint64, size // 8)])


def cuda_array(name: str, given: Any) -> Memory:
    """Of what has __cuda_array_interface__, less any mask."""
    interface = given.__cuda_array_interface__
    layout = layout_of(given, interface)
    device = _device_at(name, layout.ctypes.data) if layout.size else CPU
    refuse_capture(f"waiting for `{name}`", device)
    if layout.size and interface.get("stream"):
        wait_for_stream(device, interface["stream"])
    return Memory(given, device, layout)


def dlpack_array(name: str, given: Any) -> Memory | None:
    """Of what has __dlpack__, if that is on a GPU."""
    place, device = given.__dlpack_device__()
    if place not in _DLPACK_GPUS:
        return None
    refuse_capture(f"waiting for `{name}`", device)
    operand = describe(name, FOREIGN, given, given.__dlpack__(stream=_DEFAULT_STREAM), 0)
    if operand is None:
        raise TypeError("it must hold integers or floats of up to 64 bits")
    strides = tuple(strides_of(given.__dlpack__(stream=_DEFAULT_STREAM)))
    wait_for_stream(device, _DEFAULT_STREAM)
    layout = footprint_at(operand.address, operand.shape, strides, operand.dtype.itemsize)
    return Memory(given, device, layout.view(numpy_dtype(operand.dtype)))


class Foreign(Unplaced):
    """Its `operand` is for targets. Results are NumPy's arrays."""

    has_device = True
    shares_stream = False

    def operand(self, name: str, given: Any) -> Operand:
        if operand := cuda_array(name, given).in_place(name):
            return operand
        raise ValueError(
            f"`{name}` is written in place, and must be contiguous, hold numbers and not be empty"
        )

    def check_target(self, name: str, array: Array) -> None:
        interface = array.__cuda_array_interface__
        if interface["data"][1] or interface.get("mask") is not None:
            raise ValueError(f"`{name}` is read-only or masked, and the call writes to it")

    def footprint(self, array: Array) -> Array:
        return layout_of(array, array.__cuda_array_interface__)

    def write_back(self, target: Array, written: Array) -> None:
        """Nothing is ever copied."""


FOREIGN = Foreign()

"""satom.Kernel."""

import ctypes
import struct
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._arguments import device_name, device_named, integer, text
from ._arrays import UNPLACED, Array, read_target, refuse_capture, write
from ._arrays.numpy_arrays import NUMPY
from ._columns import read
from ._dtypes import BFLOAT16, BOOL
from ._entry import entry_point
from ._native import Operand

Extent: TypeAlias = int | Sequence[int]

_MAX_SIZE = 2**64 - 1


def _extent(name: str, given: Any) -> tuple[int, ...]:
    if not isinstance(given, (tuple, list)):
        return integer(name, given, 1, _MAX_SIZE), 1, 1
    if not 1 <= len(given) <= 3:
        raise ValueError(f"`{name}` has {len(given)} sizes, and must have one, two or three")
    return (*[integer(name, size, 1, _MAX_SIZE) for size in given], 1, 1)[:3]


def _as_c_bools(flags: Operand, in_place: bool) -> Operand:
    """In an array any other byte than 0 is true, but compiled code counts on 1.

    A GPU's array is left alone, as looking at it would make every launch wait.
    """
    if flags.device != _native.CPU or not flags.size:
        return flags
    raw = np.asarray((ctypes.c_uint8 * flags.size).from_address(flags.address))
    if raw.max() <= 1:
        return flags
    if in_place:
        raw[raw > 1] = 1
        return flags
    library = NUMPY if flags.library.has_device else UNPLACED
    return library.operand(flags.name, raw != 0) or flags


class _Parameter:
    """`dtype` is None for a struct, a vector or void, and then any type will do."""

    def __init__(self, place: int, is_pointer: bool, code: int, is_const: bool, size: int) -> None:
        self.name = f"args[{place}]"
        self.is_written, self.size = is_pointer and not is_const, size
        self.dtype = _native.DTYPES.get(code)
        if self.dtype and self.dtype is not BFLOAT16:
            self._pack = struct.Struct(np.dtype(self.dtype.name).char).pack
        self.read: Callable[[Any], Any] = self._value
        if is_pointer:
            self.read = self._source if is_const else self._target

    def _source(self, given: Array) -> Operand | None:
        if given is None:
            return None
        if self.dtype is None and isinstance(given, np.ndarray) and given.dtype.names:
            raise TypeError(
                f"`{self.name}` holds records, and the kernel takes bytes or numbers: lay them out "
                'as its struct is, and pass their view("uint8")'
            )
        source = read(self.name, given, self.dtype, takes_rows=True)
        source.library.check_no_tangent(self.name, given)
        if not source.shape and source.library is UNPLACED:
            raise TypeError(f"`{self.name}` is a number, and the kernel takes an array")
        return source

    def _target(self, given: Array) -> Operand | None:
        if given is None:
            return None
        target = read_target(self.name, given)
        if self.dtype and target.dtype is not self.dtype:
            raise TypeError(
                f"`{self.name}` holds {target.dtype.name}, and the kernel writes {self.dtype.name}"
            )
        return target

    def _value(self, given: Any) -> bytes:
        if self.dtype is None:
            return self._raw_value(given)
        if self.dtype.plainly_takes(given):
            return self._pack(given)
        number = read(self.name, given, self.dtype)
        number.library.check_no_tangent(self.name, given)
        if number.shape:
            raise TypeError(
                f"`{self.name}` is an array, and the kernel takes one {self.dtype.name}"
            )
        return (_as_c_bools(number, False) if self.dtype is BOOL else number).to_bytes()

    def _raw_value(self, given: Any) -> bytes:
        try:
            data = bytes(memoryview(given))
        except TypeError:
            raise TypeError(
                f"`{self.name}` is of type {type(given).__name__}, and the kernel takes a struct: "
                "pass bytes, a NumPy record or a ctypes structure"
            ) from None
        if len(data) != self.size:
            raise ValueError(
                f"`{self.name}` has {len(data)} bytes, and the kernel takes {self.size}"
            )
        return data


class Kernel:
    """A kernel that is compiled now: by NVRTC for a GPU, and by an OpenCL runtime for the CPU.

    Args:
        source: a whole file, which may include <satom/atomic.h> and <stdint.h>. Written in the
            words of <satom/portable.h>, it serves both devices. For a GPU it may be plain CUDA C++.
        name: of the kernel in it.
        device: "cpu" or "cuda:N".
        flags: for the compiler, one option each, such as "-DBINS=256".

    Raises:
        ValueError: the source does not compile. The message is the compiler's.
        RuntimeError: the device or its compiler is missing.
    """

    __module__ = "satom"

    def __init__(
        self, source: str, name: str, device: str = "cpu", *, flags: Sequence[str] = ()
    ) -> None:
        if isinstance(flags, str):
            raise TypeError("`flags` is a str, and must be a list with a str for each option")
        self._name, self._device = text("name", name), device_named(device)
        options = tuple(text("flags", flag) for flag in flags)
        self._program = _native.Program(self._device, name, text("source", source), options)
        self._parameters = [_Parameter(i, *row) for i, row in enumerate(self._program.signature())]
        self._written = [i for i, parameter in enumerate(self._parameters) if parameter.is_written]
        # Targets come first, so that a source in the same memory needs no copy.
        self._bools = sorted(
            (i for i, parameter in enumerate(self._parameters) if parameter.dtype is BOOL),
            key=lambda place: place not in self._written,
        )
        if self._program.warnings:
            warnings.warn(self._program.warnings, stacklevel=2)

    @property
    def device(self) -> str:
        """Where the kernel runs: "cpu" or "cuda:N"."""
        return device_name(self._device)

    @entry_point
    def __call__(
        self, grid: Extent, block: Extent, args: Sequence[Any] = (), *, shared_bytes: int = 0
    ) -> None:
        """Launches the kernel, in the form that CuPy's RawKernel takes.

        Args:
            grid: how many blocks, along one to three axes.
            block: how many threads a block has, along one to three axes.
            args: an array or None for each pointer, and a number for each value. A pointer that is
                not const takes only a writable array of its own type.
            shared_bytes: the size of a CUDA kernel's `extern __shared__` array.
        """
        if not isinstance(args, (tuple, list)):
            raise TypeError(f"`args` is of type {type(args).__name__}, and must be a tuple")
        if len(args) != len(self._parameters):
            raise TypeError(
                f"`args` has {len(args)} items, and {self._name} takes {len(self._parameters)}"
            )
        blocks, threads = _extent("grid", grid), _extent("block", block)
        shared_bytes = integer("shared_bytes", shared_bytes, 0, _MAX_SIZE)
        given = [
            parameter.read(arg) for parameter, arg in zip(self._parameters, args, strict=False)
        ]
        if not any(type(item) is Operand and item.library.has_device for item in given):
            refuse_capture("a launch with no array to give it a stream", self._device)
        places = [place for place in self._written if given[place]]

        def launch(*targets: Operand) -> None:
            for place, target in zip(places, targets, strict=True):
                given[place] = target
            for place in self._bools:
                if type(given[place]) is Operand:
                    given[place] = _as_c_bools(given[place], place in places)
            self._program.launch(blocks, threads, shared_bytes, given)

        write([(args[place], given[place]) for place in places], launch)

    def __repr__(self) -> str:
        return f"<satom.Kernel {self._name} on {self.device}>"

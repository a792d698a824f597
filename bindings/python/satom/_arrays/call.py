"""Brings one call's operands onto one stream."""

from typing import Any

from .._arguments import device_name
from .._dtypes import UINT8
from .._native import CPU, repeat
from .library import Library
from .lists import LISTS
from .operands import Operand


class Call:
    """The first operand that is an array gives the stream, and the kind of the results.

    The call holds its temporary memory. Like the caller's arrays, that may be freed while the work
    is still queued, as the libraries reuse memory only in the order of its stream.
    """

    __slots__ = ("_device", "_held", "_must_wait", "library", "stream")

    def __init__(self, device: int, home: str, *operands: Operand) -> None:
        """`home` says what is on `device`, for the error if an operand is not."""
        library: Library = LISTS
        guests = []
        for operand in operands:
            if operand.library is LISTS:
                continue
            if operand.device != device:
                raise ValueError(
                    f"`{operand.name}` is on {device_name(operand.device)}, "
                    f"but {home} is on {device_name(device)}"
                )
            if library is LISTS:
                library = operand.library
            elif operand.library is not library:
                guests.append(operand.library)
        # Another library has its own stream, so it is waited for, and then waits for the call.
        for guest in guests:
            guest.stream(device).wait()
        self._must_wait = device != CPU and (bool(guests) or not library.shares_stream)
        self._device = device
        self._held: list[Any] = []
        self.library = library
        self.stream = library.stream(device)

    def address(self, operand: Operand, copies: int = 1) -> int:
        """Where the call's device has the operand, repeated that many times."""
        if copies == 1 and operand.device == self._device:
            return operand.address
        length = operand.size * operand.dtype.itemsize
        memory, address = self.library.empty((length * copies,), UINT8, self._device)
        self._held.append(memory)
        repeat(self.stream, address, operand.address, length, copies)
        return address

    def finish(self) -> None:
        if self._must_wait:
            self.stream.wait()

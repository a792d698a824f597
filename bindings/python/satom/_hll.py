"""satom.HyperLogLog."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from . import _native
from ._arguments import choice, device_name, device_named, integer
from ._arrays import Array, read_items, refuse_capture
from ._stored import check_format, device_or_cpu
from ._untraced import untraced

Profile = Literal["spark", "datasketches"]

_PICKLE_FORMAT = 1


class HyperLogLog:
    """Estimates how many distinct items it has been given, in a few kilobytes.

    Its registers are bit for bit those of Spark or of Apache DataSketches. It can be pickled, and
    threads may share it.

    Args:
        precision: from 4 to 21. The estimate's relative error is about 1.04 / sqrt(2**precision).
        profile: "spark" matches approx_count_distinct, and "datasketches" that library's HLL.
        device: "cpu" or "cuda:N".
    """

    __module__ = "satom"

    def __init__(
        self, precision: int = 14, profile: Profile = "spark", device: str = "cpu"
    ) -> None:
        precision = integer("precision", precision, _native.MIN_PRECISION, _native.MAX_PRECISION)
        self._start(precision, profile, device)

    @untraced
    def _start(self, precision_or_data: int | bytes, profile: Profile, device: str) -> None:
        code = choice("profile", profile, _native.PROFILES)
        self._profile = profile
        self._device = device_named(device)
        refuse_capture("making a sketch", self._device)
        self._handle = _native.Sketch(self._device, code, precision_or_data)

    @property
    def _sketch(self) -> _native.Sketch:
        # We could not order a graph's replays with the sketch's other calls.
        refuse_capture("a sketch's call", self._device)
        return self._handle

    @classmethod
    def from_bytes(cls, data: bytes, profile: Profile = "spark", device: str = "cpu") -> Self:
        """Loads what to_bytes, Spark or DataSketches saved. The bytes give the precision."""
        try:
            data = bytes(memoryview(data))
        except TypeError:
            raise TypeError(f"`data` is of type {type(data).__name__}, and must be bytes") from None
        sketch = cls.__new__(cls)
        sketch._start(data, profile, device)
        return sketch

    @property
    def precision(self) -> int:
        """The sketch has 2**precision registers."""
        return self._handle.precision

    @property
    def profile(self) -> Profile:
        """Whose hash and saved format the sketch has."""
        return self._profile

    @property
    def device(self) -> str:
        """Where the sketch is: "cpu" or "cuda:N"."""
        return device_name(self._device)

    @untraced
    def add(self, items: Array | Iterable[str | bytes] | str | bytes) -> None:
        """Adds numbers of any shape, or strings: a str counts as its UTF-8 bytes.

        An item's type is part of it: 1 and 1.0 differ, and in Spark's profile so do the int32 and
        the int64 of one value. Python's numbers are int64 and float64.
        """
        given = read_items("items", items)
        if isinstance(given, tuple):
            self._sketch.add_strings(*given)
        else:
            self._sketch.add(given)

    @untraced
    def merge(self, other: "HyperLogLog") -> None:
        """Adds every item that `other` has seen.

        It must have the same profile and device, and the same or a higher precision.
        """
        if not isinstance(other, HyperLogLog):
            raise TypeError(f"`other` is of type {type(other).__name__}, and must be a HyperLogLog")
        if other._device != self._device:
            raise ValueError(
                f"`other` is on {other.device}, but the sketch is on {self.device}: "
                "move it with to_bytes and from_bytes"
            )
        self._sketch.merge(other._sketch)

    @untraced
    def estimate(self) -> float:
        """The number of distinct items so far. On a GPU it waits for the sketch's work."""
        return self._sketch.estimate()

    @untraced
    def to_bytes(self) -> bytes:
        """Spark's 64-bit words of registers, or a DataSketches HLL_8 sketch."""
        return self._sketch.save()

    def __getstate__(self) -> dict[str, Any]:
        return {
            "format": _PICKLE_FORMAT,
            "profile": str(self._profile),
            "device": self.device,
            "data": self.to_bytes(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, "HyperLogLog", _PICKLE_FORMAT)
        self._start(state["data"], state["profile"], device_or_cpu(state["device"]))

    def __repr__(self) -> str:
        return f"satom.HyperLogLog({self.precision}, {self.profile!r}, {self.device!r})"

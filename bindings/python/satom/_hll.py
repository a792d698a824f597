"""satom.HyperLogLog."""

import itertools
from collections.abc import Iterable
from typing import Any, Literal, Self

from . import _native
from ._arguments import as_bytes, check_device, choice, device_name, device_named, integer
from ._arrays import Array, array_operand, refuse_capture
from ._columns import Plain, Request, chunks_of
from ._entry import entry_point
from ._item_types import NUMBER_TYPES, hash_alike, hashed_as, type_of
from ._stored import check_format, device_or_cpu
from ._units import unit_named

Profile = Literal["spark", "datasketches"]

_PICKLE_FORMAT = 2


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

    @entry_point
    def _start(self, precision_or_data: int | bytes, profile: Profile, device: str) -> None:
        code = choice("profile", profile, _native.PROFILES)
        self._profile = profile
        # It has one item once the type is known. Of threads that race to set that, one wins.
        self._known: dict[str, str] = {}
        self._device = device_named(device)
        refuse_capture("making a sketch", self._device)
        self._handle = _native.Sketch(self._device, code, precision_or_data)

    @property
    def _sketch(self) -> _native.Sketch:
        # We could not order a graph's replays with the sketch's other calls.
        refuse_capture("a sketch's call", self._device)
        return self._handle

    @classmethod
    def from_bytes(
        cls,
        data: bytes,
        profile: Profile = "spark",
        device: str = "cpu",
        *,
        precision: int | None = None,
    ) -> Self:
        """Loads what to_bytes, Spark or DataSketches saved.

        Spark's bytes have no header, so their length gives the precision, and a cut to another
        precision's length is seen only if `precision` is stated. The bytes hold no item type: the
        sketch takes that of its next add or merge.
        """
        if precision is not None:
            integer("precision", precision, _native.MIN_PRECISION, _native.MAX_PRECISION)
        data = as_bytes("data", data)
        sketch = cls.__new__(cls)
        sketch._start(data, profile, device)
        if precision is not None and precision != sketch.precision:
            raise ValueError(
                f"`data` has {len(data)} bytes, for a precision of {sketch.precision}, but "
                f"`precision` is {precision}: it is cut short, or is another sketch's"
            )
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

    @property
    def item_type(self) -> str | None:
        """The type as which items are hashed, such as "int64" or "string". At first it is None."""
        return self._known.get("type")

    def _take_type(self, name: str, item_type: str | None) -> None:
        if item_type and not hash_alike(self._known.setdefault("type", item_type), item_type):
            raise TypeError(
                f"`{name}` has {item_type}, but the sketch has counted {self.item_type}, so equal "
                "values would count twice: give both sketches' items one type"
            )

    @entry_point
    def add(self, items: Array | Iterable[str | bytes] | str | bytes) -> None:
        """Adds numbers of any shape, strings, dates, times or decimals, and skips nulls.

        The first items set `item_type`. Later ones are converted to it, or refused if a value would
        change. A str counts as its UTF-8 bytes, and Python's numbers are int64 and float64.
        """
        array = array_operand("items", items)
        types = NUMBER_TYPES[self._profile]
        if array and array.is_dense and types[array.dtype] == self._known.get("type"):
            return self._sketch.add(array)
        refuse_capture("a sketch's call", self._device)
        items = [items] if isinstance(items, bytes | bytearray) else items
        chunks = (chunk.occurring() for chunk in chunks_of(Request("items"), items))
        chunks = (chunk for chunk in chunks if chunk.count)
        first = list(itertools.islice(chunks, 2))
        if len(first) == 1 and self._is_near(first[0]):
            self._add_chunk(first[0])
        elif first:
            self._add_apart(itertools.chain(first, chunks))

    def _is_near(self, chunk: Plain) -> bool:
        """Whether it is hashed on the sketch's device. Times and decimals never are on a GPU."""
        values = chunk.values
        if isinstance(values, _native.Operand) and values.library.has_device:
            check_device("items", values.device, "the sketch", self._device)
            if not unit_named(self.item_type or ""):
                return True
        return self._device == _native.CPU

    def _add_chunk(self, chunk: Plain) -> None:
        item_type = self.item_type or type_of(chunk, self._profile)
        operands = hashed_as(item_type, chunk, self._profile)
        self._take_type("items", item_type)
        for operand in operands:
            self._sketch.add(operand)

    def _add_apart(self, chunks: Iterable[Plain]) -> None:
        """Through a sketch beside the chunks, so that a late refusal has changed nothing."""
        part = None
        for chunk in chunks:
            if part is None:
                device = self.device if self._is_near(chunk) else "cpu"
                part = HyperLogLog(self.precision, self._profile, device)
                part._take_type("items", self.item_type)
            part._add_chunk(chunk)
        if part:
            self._take_type("items", part.item_type)
            is_here = part._device == self._device
            self.merge(
                part if is_here else part.from_bytes(part.to_bytes(), part.profile, self.device)
            )

    @entry_point
    def merge(self, other: "HyperLogLog") -> None:
        """Adds every item that `other` has seen.

        It must have the same profile, device and item type, and at least the same precision.
        """
        if not isinstance(other, HyperLogLog):
            raise TypeError(f"`other` is of type {type(other).__name__}, and must be a HyperLogLog")
        remedy = ": move it with to_bytes and from_bytes"
        check_device("other", other._device, "the sketch", self._device, remedy)
        own, theirs = self._sketch, other._sketch
        # The merge refuses the rest.
        if other._profile == self._profile and other.precision >= self.precision:
            self._take_type("other", other.item_type)
        own.merge(theirs)

    @entry_point
    def estimate(self) -> float:
        """The number of distinct items so far. On a GPU it waits for the sketch's work."""
        return self._sketch.estimate()

    @entry_point
    def to_bytes(self) -> bytes:
        """Spark's 64-bit words of registers, or a DataSketches HLL_8 sketch."""
        return self._sketch.save()

    def __getstate__(self) -> dict[str, Any]:
        return {
            "format": _PICKLE_FORMAT,
            "profile": str(self._profile),
            "device": self.device,
            "data": self.to_bytes(),
            "item_type": self.item_type,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, "HyperLogLog", _PICKLE_FORMAT)
        self._start(state["data"], state["profile"], device_or_cpu(state["device"]))
        self._take_type("item_type", state.get("item_type"))

    def __repr__(self) -> str:
        return f"satom.HyperLogLog({self.precision}, {self.profile!r}, {self.device!r})"

"""satom.BloomFilter."""

import functools
import operator
import uuid
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np

from . import _native
from ._arguments import as_bytes, check_device, device_name, device_named, integer
from ._arrays import Array, array_operand, converted, refuse_capture
from ._arrays.foreign import record_at
from ._columns import Chunk, Plain, Request, chunks_of, operand_of
from ._columns.chunks import nulls
from ._columns.joining import joined
from ._columns.lists import STRINGS, is_single
from ._columns.strings import pooled
from ._entry import entry_point
from ._native import Operand
from ._parquet_types import UNKNOWN, KeyType, encoded, key_type_named, key_type_of, sought
from ._stored import check_format, device_or_cpu

_PICKLE_FORMAT = 1


def _chunks(keys: Any) -> Iterable[Chunk]:
    return chunks_of(Request("keys"), [keys] if isinstance(keys, STRINGS) else keys)


def _shape_of_strings(keys: Any) -> tuple[int, ...]:
    """Their chunks are flat."""
    if is_single(keys) or isinstance(keys, uuid.UUID):
        return ()
    if isinstance(keys, list | tuple) and keys and isinstance(keys[0], list | np.ndarray):
        return np.array(keys, object).shape
    return keys.shape if isinstance(keys, np.ndarray) else (-1,)


class BloomFilter:
    """Finds every key that it has been given, and few others, in some bits for each key.

    Its bits are those of Parquet's split-block filter. Keys are equal by value, whatever their
    types. It can be pickled, and threads may share it.

    Args:
        capacity: how many distinct keys it will be given.
        false_positive_rate: the share of other keys that it may then find, from 1e-9 to below 1.
        device: "cpu" or "cuda:N".
        key_dtype: as which type keys are hashed: an integer or float type, one of NumPy's times,
            "string" or such as "decimal(12, 2)". By default it is that of the first keys.
        stored_as: how Parquet holds those times or decimals: "int32", "int64" or a number of bytes.
    """

    __module__ = "satom"

    def __init__(
        self,
        capacity: int,
        false_positive_rate: float = 0.01,
        device: str = "cpu",
        *,
        key_dtype: object = None,
        stored_as: str | int | None = None,
    ) -> None:
        capacity, rate = integer("capacity", capacity, 0, 2**64 - 1), false_positive_rate
        if not isinstance(rate, Real):
            raise TypeError(f"`false_positive_rate` is {rate!r}, and must be a number")
        size = _native.bloom_bytes_for(capacity, float(rate))
        self._start(size, device, key_type_named(key_dtype, stored_as))

    @entry_point
    def _start(self, size_or_bitset: int | bytes, device: str, key_type: KeyType | None) -> None:
        # It has one item once the type is settled. Of threads that race to set that, one wins.
        self._known = {"type": key_type} if key_type else {}
        self._device = device_named(device)
        refuse_capture("making a filter", self._device)
        self._handle = _native.Filter(self._device, size_or_bitset)

    @property
    def _filter(self) -> _native.Filter:
        # We could not order a graph's replays with the filter's other calls.
        refuse_capture("a filter's call", self._device)
        return self._handle

    @classmethod
    def from_bytes(
        cls,
        bitset: bytes,
        device: str = "cpu",
        *,
        key_dtype: object = None,
        stored_as: str | int | None = None,
    ) -> Self:
        """Loads what to_bytes gave, or a Parquet column's filter without its header.

        A bitset holds no type, so give the column's as `key_dtype`. Without it, a number is looked
        up as every type, which finds up to five times the false positives, and times and decimals
        are refused.
        """
        bitset, key_type = as_bytes("bitset", bitset), key_type_named(key_dtype, stored_as)
        if key_type is None and np.frombuffer(bitset, np.uint8).any():
            key_type = UNKNOWN
        loaded = cls.__new__(cls)
        loaded._start(bitset, device, key_type)
        return loaded

    @property
    def nbytes(self) -> int:
        """The length of the bitset."""
        return self._handle.nbytes

    @property
    def device(self) -> str:
        """Where the bits are: "cpu" or "cuda:N"."""
        return device_name(self._device)

    @property
    def key_dtype(self) -> str | None:
        """The type as which keys are hashed, such as "int64" or "string", or None if not known."""
        return self._known.get("type", UNKNOWN).name

    @property
    def stored_as(self) -> str | int | None:
        """How Parquet holds those keys, unless they are strings."""
        return self._known.get("type", UNKNOWN).stored_as

    def _plain_type(self) -> KeyType | None:
        """The type, if it is settled as one of numbers, which libsatom converts."""
        known = self._known.get("type")
        return known if known and known.code and not known.unit else None

    def _check_place(self, chunk: Plain) -> Operand | None:
        """Gives the caller's array, if the chunk is one."""
        values = chunk.values
        if not (isinstance(values, Operand) and values.library.has_device):
            return None
        check_device("keys", values.device, "the filter", self._device)
        return values

    def _operand(self, part: Plain) -> Operand:
        if part.is_strings and part.values.device != self._device:
            # Packed, they can be copied to the GPU.
            part = pooled("keys", [part])[0].only(part.valid)
        return operand_of("keys", part)

    def _to_add(self, key_type: KeyType, chunks: list[Plain]) -> list[Operand]:
        operands = []
        for chunk in chunks:
            self._check_place(chunk)
            parts = encoded(key_type, chunk)
            if sum(part.count for part in parts) != chunk.count:
                raise ValueError(
                    f"`keys` holds a value that a filter of {key_type} cannot take exactly: make "
                    "the filter with a `key_dtype` that holds them all"
                )
            operands += [self._operand(part) for part in parts]
        return operands

    @entry_point
    def add(self, keys: Array | Iterable[str | bytes] | str | bytes) -> None:
        """Adds numbers of any shape, strings, dates, times or decimals, and skips nulls.

        The first keys set `key_dtype`. A str counts as its UTF-8 bytes, and Python's numbers are
        int64 and float64.
        """
        handle = self._filter
        if (key_type := self._plain_type()) and (array := array_operand("keys", keys)):
            return handle.add(key_type.code, converted(array))
        chunks = [part for chunk in _chunks(keys) if (part := chunk.occurring()).count]
        if not chunks:
            return None
        key_type = self._known.get("type") or key_type_of(chunks[0])
        operands = self._to_add(key_type, chunks)
        if self._known.setdefault("type", key_type) != key_type:
            key_type = self._known["type"]
            operands = self._to_add(key_type, chunks)
        for operand in operands:
            handle.add(key_type.code, operand)

    def _found_in(self, chunk: Plain) -> Array:
        like, key_type = self._check_place(chunk), self._known.get("type")
        parts = sought(key_type or key_type_of(chunk), chunk) if chunk.count else []
        code = key_type.code if key_type else 0
        operands = [self._operand(part) for part in parts or [nulls(chunk.shape)]]
        answers = (self._filter.contains(code, keys, like or keys) for keys in operands)
        return functools.reduce(operator.or_, answers).reshape(chunk.shape)

    def _answered(self, chunk: Chunk) -> Chunk:
        """The same encoding, with each value's answer in its place."""
        if isinstance(chunk, Plain):
            return Plain(self._found_in(chunk))
        return replace(chunk, values=self._answered(chunk.values))

    @entry_point
    def contains(self, keys: Array | Iterable[str | bytes] | str | bytes) -> Array:
        """An array of bool, in the shape of `keys`: whether each may have been added.

        A null is never found, and a NaN always is.
        """
        handle = self._filter
        if (key_type := self._plain_type()) and (array := array_operand("keys", keys)):
            return handle.contains(key_type.code, converted(array), array)
        chunks = list(_chunks(keys))
        if len(chunks) == 1 and isinstance(chunks[0], Plain):
            found = self._found_in(chunks[0])
        else:
            found = joined("keys", map(self._answered, chunks)).zeroed().astype(bool, copy=False)
        is_flat = any(chunk.is_strings for chunk in chunks)
        return found.reshape(_shape_of_strings(keys)) if is_flat else found

    def __contains__(self, key: object) -> bool:
        found = self.contains(key)
        if found.shape:
            raise TypeError(
                f"`key` has shape {tuple(found.shape)}, and `in` takes one: use contains()"
            )
        return bool(found)

    @entry_point
    def merge(self, other: "BloomFilter") -> None:
        """Adds every key that `other` has been given.

        It must have the same device and key type, and the same size or a multiple of it. If its key
        type is not known, this filter's no longer is.
        """
        if not isinstance(other, BloomFilter):
            raise TypeError(f"`other` is of type {type(other).__name__}, and must be a BloomFilter")
        remedy = ": move it with to_bytes and from_bytes"
        check_device("other", other._device, "the filter", self._device, remedy)
        if other.nbytes % self.nbytes:
            raise ValueError(
                f"`other` has {other.nbytes} bytes, and the filter {self.nbytes}: give both the "
                "same capacity and rate"
            )
        handle, theirs = self._filter, other._known.get("type")
        if theirs is None:
            return
        own = self._known.setdefault("type", theirs)
        if own != theirs:
            if UNKNOWN not in (own, theirs) or own.unit or theirs.unit:
                raise TypeError(
                    f"`other` has {theirs}, but the filter has {own}, so equal keys have "
                    "different bits: give both one `key_dtype`"
                )
            self._known["type"] = UNKNOWN
        handle.merge(other._handle)

    @entry_point
    def view(self) -> Array:
        """A satom_bloom_view, to pass by value to a satom.Kernel or a CuPy RawKernel.

        It is a NumPy array of one record, which keeps the filter alive. On a GPU this waits for
        earlier calls.
        """
        if not self._known:
            raise ValueError("a kernel must know the filter's key type: give it a `key_dtype`")
        address = self._filter.view_address(self._known["type"].code)
        return record_at(self._handle, address, _native.BLOOM_VIEW_BYTES)

    @entry_point
    def to_bytes(self) -> bytes:
        """The bitset, as a Parquet file holds it after the filter's header."""
        return self._filter.save()

    def __getstate__(self) -> dict[str, Any]:
        return {
            "format": _PICKLE_FORMAT,
            "device": self.device,
            "bitset": self.to_bytes(),
            "key_dtype": self.key_dtype,
            "stored_as": self.stored_as,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, "BloomFilter", _PICKLE_FORMAT)
        types = {name: state[name] for name in ("key_dtype", "stored_as")}
        loaded = self.from_bytes(state["bitset"], device_or_cpu(state["device"]), **types)
        vars(self).update(vars(loaded))

    def __repr__(self) -> str:
        return f"<satom.BloomFilter of {self.nbytes} bytes on {self.device}>"

"""A Bloom filter hashes each key as a value of one Parquet column.

libsatom converts numbers by value. Here times and decimals become the column's integers or bytes.
"""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ._arrays.pieces import flat_list
from ._columns import Plain, in_unit, representable
from ._columns.chunks import both, rows_as_strings
from ._columns.decimals import as_decimals, as_floats
from ._dtypes import BY_NAME, DType, dtype_named
from ._item_types import NUMBER_TYPES, STRING, dtype_in
from ._units import DAYS, DECIMAL, INSTANT, Unit, decimal_unit, numpy_unit, time_unit

_NAME = "keys"
_INT32_DIGITS, _WIDE_DIGITS, _MOST_BYTES = 9, 38, 32


class KeyType(NamedTuple):
    name: str | None
    # The name of a number type, or for a decimal perhaps its number of bytes.
    stored_as: str | int | None = None
    unit: Unit | None = None

    @property
    def code(self) -> int:
        """libsatom's key type."""
        return BY_NAME[self.stored_as].code if isinstance(self.stored_as, str) else 0

    def __str__(self) -> str:
        if self.unit is None:
            return self.name or "keys of unknown type"
        return f"{self.name} stored as {self.stored_as}{'' if self.code else ' bytes'}"


# That of a bitset which came without one.
UNKNOWN = KeyType(None)


def _of_numbers(dtype: DType) -> KeyType:
    # Spark's types are Parquet's, but for the halves.
    name = dtype.name if dtype.name == "float16" else NUMBER_TYPES["spark"][dtype]
    return KeyType(name, name)


def _of_times(unit: Unit) -> KeyType:
    return KeyType(unit.name, "int32" if unit == DAYS else "int64", unit)


def _of_decimals(digits: int, scale: int) -> KeyType:
    unit = decimal_unit(digits, scale)
    width = 16 if digits <= _WIDE_DIGITS else _MOST_BYTES
    stored_as = width if unit.is_wide else "int32" if digits <= _INT32_DIGITS else "int64"
    return KeyType(unit.name, stored_as, unit)


def _decimal_named(name: str) -> KeyType | None:
    found = re.fullmatch(r"decimal\d*\((\d+), ?(-?\d\d?)\)", name.lower())
    return _of_decimals(*map(int, found.groups())) if found else None


def _named(given: Any) -> KeyType:
    if given in (str, bytes) or str(given) == STRING:
        return KeyType(STRING)
    if decimal := _decimal_named(str(given)):
        return decimal
    with suppress(TypeError):
        dtype = np.dtype(given)
        if dtype.kind in "STU":
            return KeyType(STRING)
        if dtype.kind in "mM" and (unit := numpy_unit(dtype)):
            return _of_times(unit)
    return _of_numbers(dtype_named("key_dtype", given))


def key_type_named(given: Any, stored_as: str | int | None) -> KeyType | None:
    key_type = None if given is None else _named(given)
    if stored_as is None or (key_type and stored_as == key_type.stored_as):
        return key_type
    if not (key_type and key_type.unit):
        raise ValueError("`stored_as` is only for a `key_dtype` of times or decimals")
    is_width = type(stored_as) is int and 1 <= stored_as <= _MOST_BYTES
    if stored_as in ("int32", "int64") or (is_width and key_type.unit.kind == DECIMAL):
        return key_type._replace(stored_as=stored_as)
    raise ValueError(
        f'`stored_as` is {stored_as!r}, and must be "int32", "int64" or, for decimals, a number of '
        f"bytes up to {_MOST_BYTES}"
    )


def key_type_of(chunk: Plain) -> KeyType:
    """What a filter takes from its first keys."""
    if chunk.is_strings:
        return KeyType(STRING)
    if unit := chunk.unit:
        # Parquet has no timestamps in seconds.
        unit = time_unit(INSTANT, "ms") if unit == time_unit(INSTANT, "s") else unit
        return _decimal_named(unit.name) or _of_times(unit)
    return _of_numbers(BY_NAME["int64"] if chunk.is_wide else dtype_in(_NAME, chunk))


def _as_numbers(chunk: Plain) -> list[Plain]:
    if not (chunk.unit or chunk.is_wide):
        return [chunk]
    parts = []
    for name in ("int64", "uint64", "float64"):
        if chunk.count:
            if chunk.unit and name == "float64":
                parts.append(as_floats(chunk, chunk.unit))
            else:
                parts.append(representable(_NAME, chunk, BY_NAME[name]))
            held = parts[-1].valid
            chunk = chunk.only(np.zeros(chunk.shape, bool) if held is None else ~held)
    return parts


def _as_big_endian(ticks: Plain, width: int) -> Plain:
    """Two's complement, as a FIXED_LEN_BYTE_ARRAY holds a decimal."""
    values = ticks.zeroed().reshape(-1)
    if values.dtype == np.uint64 or ticks.is_wide:
        size = _MOST_BYTES + 1
        numbers = [
            n if n.bit_length() < 8 * size else 1 << 8 * _MOST_BYTES for n in flat_list(values)
        ]
        whole = b"".join(n.to_bytes(size, signed=True) for n in numbers)
        table = np.frombuffer(whole, np.uint8).reshape(-1, size)
    else:
        values = values.astype(np.int64)
        words = np.column_stack([values >> 63] * (width // 8) + [values])
        table = words.astype(">i8").view(np.uint8)
    kept = np.ascontiguousarray(table[:, -width:])
    fits = (table[:, :-width] == (kept[:, :1] >> 7) * 255).all(axis=1)
    valid = None if ticks.valid is None else ticks.valid.reshape(-1)
    return rows_as_strings(_NAME, kept).only(both(valid, fits))


def encoded(key_type: KeyType, chunk: Plain) -> list[Plain]:
    """What libsatom must hash. Each key is in one part, or in none if the type cannot hold it."""
    unit, own = key_type.unit, chunk.unit
    if key_type == UNKNOWN:
        if own:
            raise TypeError(
                f"`{_NAME}` holds {own.name}, and the filter's bitset does not say in which unit "
                "it counts them: give `key_dtype` to from_bytes"
            )
    elif chunk.is_strings != (key_type.name == STRING) or (
        (own.kind if own else DECIMAL) != (unit.kind if unit else DECIMAL)
    ):
        raise TypeError(
            f"`{_NAME}` holds {key_type_of(chunk).name}, but the filter has {key_type.name}"
        )
    if unit is None:
        return _as_numbers(chunk)
    whole = in_unit(_NAME, chunk, unit)
    ticks = Plain(whole.values, valid=whole.valid)
    if isinstance(key_type.stored_as, int):
        return [_as_big_endian(ticks, key_type.stored_as)]
    return _as_numbers(ticks)


def sought(key_type: KeyType, chunk: Plain) -> list[Plain]:
    """What a look-up must hash. A float may match two decimals, and so be in two parts."""
    unit = key_type.unit
    if unit and unit.kind == DECIMAL and not chunk.is_strings and chunk.has_floats:
        return [part for some in as_decimals(chunk, unit) for part in encoded(key_type, some)]
    return encoded(key_type, chunk)

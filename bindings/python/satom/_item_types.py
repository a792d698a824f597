"""A sketch hashes each item as one type, so that equal values in two types count once.

The types are those that Spark tells apart: "int32", "int64", their unsigned twins, "float32",
"float64", "string", and the names of units. DataSketches hashes every number as 64 bits.
"""

from collections.abc import Iterator

import numpy as np

from ._arrays import Array, LossError
from ._arrays.pieces import flat_list
from ._columns import Plain, exactly, in_unit, numbers_of, operand_of
from ._columns.chunks import packed_strings, rows_as_strings
from ._dtypes import BY_NAME, INT32, INT64, DType
from ._native import PROFILES, Operand
from ._units import DAYS, DECIMAL, Unit, time_unit, unit_named

STRING = "string"
_NAME = "items"


def _number_type(dtype: DType, profile: str) -> str:
    size = 4 if profile == "spark" and dtype.itemsize <= 4 else 8
    is_unsigned = dtype.least == 0 and dtype.itemsize == size
    return f"{'float' if dtype.is_float else 'uint' if is_unsigned else 'int'}{8 * size}"


NUMBER_TYPES = {
    profile: {dtype: _number_type(dtype, profile) for dtype in BY_NAME.values()}
    for profile in PROFILES
}


def hash_alike(a: str, b: str) -> bool:
    """A signed and an unsigned type do, for every value that both hold."""
    return a.removeprefix("u") == b.removeprefix("u")


def dtype_in(name: str, chunk: Plain) -> DType:
    values = chunk.values
    if not isinstance(values, Operand):
        values = operand_of(name, chunk if chunk.is_wide else Plain(values.flat[:1]))
    dtype: DType = values.dtype
    return dtype


def type_of(chunk: Plain, profile: str) -> str:
    if chunk.is_strings:
        return STRING
    if unit := chunk.unit:
        return (unit if unit.kind == DECIMAL or unit == DAYS else time_unit(unit.kind, "us")).name
    return NUMBER_TYPES[profile][dtype_in(_NAME, chunk)]


def _as_java_bytes(integers: Array) -> Plain:
    """The fewest bytes of two's complement, highest first, as BigInteger.toByteArray gives."""
    items = [n.to_bytes(max(n, ~n).bit_length() // 8 + 1, signed=True) for n in flat_list(integers)]
    return packed_strings(_NAME, items)


def _in_unit(chunk: Plain, unit: Unit) -> Iterator[Operand]:
    chunk = chunk.on_host()
    whole = in_unit(_NAME, chunk, unit)
    if unit.kind == DECIMAL or unit == DAYS:
        whole = exactly(_NAME, chunk, whole, unit.name)
    elif whole.valid is not None and whole.count != chunk.count:
        # Spark has nothing between microseconds. A ninth byte sets those times apart from its own.
        between = chunk.only(~whole.valid).present()
        rows = np.zeros((between.size, 9), np.uint8)
        rows[:, :8] = operand_of(_NAME, Plain(between), INT64).array.reshape(-1, 1).view(np.uint8)
        yield operand_of(_NAME, rows_as_strings(_NAME, rows))
    if unit.is_wide:
        yield operand_of(_NAME, _as_java_bytes(whole.present()))
    else:
        yield operand_of(_NAME, whole, INT32 if unit == DAYS else INT64)


def hashed_as(item_type: str, chunk: Plain, profile: str) -> list[Operand]:
    """What the sketch must be given, for items that may have come in another type."""
    own = type_of(chunk, profile)
    if not chunk.unit and hash_alike(own, item_type):
        return [operand_of(_NAME, chunk)]
    unit = unit_named(item_type)
    if (own == STRING) != (item_type == STRING) or (
        chunk.unit and chunk.unit.kind != (unit.kind if unit else DECIMAL)
    ):
        raise TypeError(f"`{_NAME}` holds {own}, but the sketch has counted {item_type}")
    try:
        if unit:
            return list(_in_unit(chunk, unit))
        dtype = BY_NAME[item_type]
        return [operand_of(_NAME, numbers_of(_NAME, chunk, dtype), dtype)]
    except LossError as error:
        if own == item_type:
            raise
        raise ValueError(
            f"`{_NAME}` holds {own} that would change as {item_type}, which the sketch has "
            "counted so far: give its first items a type that holds them all"
        ) from error

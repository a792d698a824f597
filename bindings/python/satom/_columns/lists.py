"""Python's own values, alone or in nested lists, among which there may be arrays and columns."""

import datetime
import itertools
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NoReturn, TypeAlias

import numpy as np

from .._arrays.library import Array, Shape
from .._arrays.numpy_arrays import NUMPY
from .._arrays.operands import library_of
from .._arrays.pieces import PIECE, listed
from .._dtypes import FLOAT64, DType
from .._native import classes_in
from .._units import DAYS, DURATION, INSTANT, Unit, decimal_unit, numpy_unit, time_unit
from .arrow import is_arrow
from .casts import common_type, narrowed
from .chunks import Chunk, Plain, Request, Validity, nulls, packed_strings, ragged, slices
from .joining import joined, stacked

Reader: TypeAlias = Callable[[Request, Any], Iterable[Chunk]]

STRINGS = (str, bytes, bytearray)
_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
_NUMBERS = (int, float, complex, np.generic)
_LEAVES = (*STRINGS, *_TIMES, *_NUMBERS, Decimal)
_ARRAY_MARKS = ("__array__", "__dlpack__", "__cuda_array_interface__")
_MAX_AXES = 64  # NumPy's
_MAX_DIGITS = 76  # of Arrow's widest decimal
_EPOCH = datetime.datetime(1970, 1, 1)
_INSTANTS, _DURATIONS = time_unit(INSTANT, "us"), time_unit(DURATION, "us")


def _null_classes() -> set[type]:
    names = [("pandas", "NA"), ("pandas", "NaT"), ("numpy.ma", "masked")]
    return {type(None)} | {type(getattr(sys.modules.get(module), n, None)) for module, n in names}


def is_single(given: object) -> bool:
    """Whether it is one value, or a null."""
    # Of the class, as pandas would search its labels for the name.
    kind = type(given)
    return issubclass(kind, _LEAVES) or kind in _null_classes() or hasattr(kind, "as_py")


def _is_array(item: object) -> bool:
    has_mark = any(hasattr(item, mark) for mark in _ARRAY_MARKS) or is_arrow(item)
    return (has_mark or library_of(item) is not None) and not is_single(item)


def _any(classes: set[type], bases: Any) -> bool:
    return any(issubclass(kind, bases) for kind in classes)


def _each(function: Callable[[Any], Any], items: list[Any], dtype: Any) -> Array:
    return np.fromiter((function(item) for item in items), dtype, len(items))


def _refuse_mixture(name: str, items: list[Any], valid: Validity) -> NoReturn:
    present = ((at, item) for at, item in enumerate(items) if valid is None or valid[at])
    _, first = next(present)
    is_string = isinstance(first, STRINGS)
    at, other = next(row for row in present if isinstance(row[1], STRINGS) != is_string)
    if is_string:
        raise TypeError(f"`{name}` holds strings, but item {at} is of type {type(other).__name__}")
    raise TypeError(f"`{name}` starts with {first!r}, and holds a str at item {at}")


def _strings(name: str, items: list[Any], valid: Validity, classes: set[type]) -> Plain:
    if not all(issubclass(kind, STRINGS) for kind in classes):
        _refuse_mixture(name, items, valid)
    if valid is not None:
        items = [item if isinstance(item, STRINGS) else b"" for item in items]
    return packed_strings(name, items).only(valid)


def _time(name: str, item: Any) -> tuple[Unit | None, int]:
    """Its unit and how many of that, or no unit for NaT."""
    item = getattr(item, "asm8", item)  # pandas' classes have more digits than their bases
    if isinstance(item, np.datetime64 | np.timedelta64):
        if np.isnat(item):
            return None, 0
        if unit := numpy_unit(item.dtype):
            return unit, int(item.astype(unit.name).astype(np.int64))
    elif isinstance(item, datetime.datetime):
        since = item.replace(tzinfo=None) - _EPOCH - (item.utcoffset() or datetime.timedelta())
        return _INSTANTS, since // since.resolution
    elif isinstance(item, datetime.date):
        return DAYS, (item - _EPOCH.date()).days
    elif isinstance(item, datetime.time):
        return _DURATIONS, _time(name, _EPOCH.combine(_EPOCH, item))[1]
    elif isinstance(item, datetime.timedelta):
        return _DURATIONS, item // item.resolution
    raise TypeError(f"`{name}` holds dates or times, and also {item!r}")


def _times(name: str, items: list[Any]) -> Plain:
    parsed = [_time(name, item) for item in items]
    units = {unit for unit, _ in parsed if unit}
    if not units:
        return nulls((len(items),))
    if len({unit.kind for unit in units}) > 1:
        raise TypeError(f"`{name}` holds both instants and durations")
    finest = min(units, key=lambda unit: unit.tick)
    factors = {None: 0} | {unit: int(unit.tick / finest.tick) for unit in units}
    values = narrowed(_each(lambda row: row[1] * factors[row[0]], parsed, object))
    return Plain(values, finest, valid=_each(lambda row: row[0] is not None, parsed, bool))


def _decimals(name: str, items: list[Any]) -> Plain:
    scale = 0
    for item in items:
        if not isinstance(item, int | np.integer):
            if not isinstance(item, Decimal):
                raise TypeError(f"`{name}` holds decimals, and also {item!r}")
            exponent = item.as_tuple().exponent
            if not isinstance(exponent, int) or abs(exponent) > _MAX_DIGITS:
                raise ValueError(
                    f"`{name}` holds {item!r}, which no {_MAX_DIGITS} digits can state"
                )
            scale = max(scale, -exponent)
    exact = (Fraction(item) if isinstance(item, Decimal) else int(item) for item in items)
    values = [int(number * 10**scale) for number in exact]
    digits = len(str(max(map(abs, values))))
    return Plain(narrowed(_each(int, values, object)), decimal_unit(digits, scale))


def _rounded(items: list[Any], exact: Array, dtype: DType) -> Array:
    """What would overflow stays as it is, and so does an integer, for the conversion to refuse."""
    rounded = NUMPY.cast(NUMPY.cast(exact, dtype), FLOAT64)
    rounded = np.where(np.isinf(rounded), exact, rounded)
    if ((abs(exact) > dtype.greatest) & (rounded != exact)).any():
        kept = _each(lambda item: isinstance(item, int | np.integer), items, bool)
        if (kept & (rounded != exact)).any():
            return np.where(kept, exact, rounded).astype(object)
    return rounded


def _numbers(request: Request, items: list[Any], classes: set[type]) -> Plain:
    if len(items) > PIECE:
        parts = (_numbers(request, items[rows], classes) for rows in slices(len(items)))
        return joined(request.name, parts)
    array, wanted = np.asarray(items, float if classes == {float} else None), request.dtype
    has_floats = _any(classes, float | np.floating)
    to_float = wanted if wanted and wanted.is_float else None
    # NumPy makes floats of integers that are beside floats, and of signed beside unsigned ones.
    is_suspect = array.dtype == np.float64 and _any(classes, int | np.integer)
    if array.dtype == object or (is_suspect and (not has_floats or (abs(array) >= 2**53).any())):
        own = _each(lambda x: x.item() if isinstance(x, np.generic) else x, items, object)
        array = common_type([Plain(own)], has_floats or bool(to_float))[0].values
    if to_float and to_float is not FLOAT64 and array.dtype == np.float64:
        array = _rounded(items, array, to_float)
    return Plain(array)


def _is_nan(item: object) -> bool:
    if isinstance(item, Decimal):
        return item.is_nan()
    return isinstance(item, float | np.floating) and bool(item != item)


def _leaves(request: Request, items: list[Any], classes: set[type]) -> Plain:
    name = request.name
    if any(hasattr(kind, "as_py") for kind in classes):  # pyarrow's scalars
        items = [item.as_py() if hasattr(item, "as_py") else item for item in items]
        classes = classes_in(items)
    if _any(classes, uuid.UUID):  # as Arrow holds them
        items = [item.bytes if isinstance(item, uuid.UUID) else item for item in items]
        classes = classes_in(items)
    if _any(classes, (float, np.floating, Decimal)) and _any(classes, (*STRINGS, *_TIMES, Decimal)):
        # Among these a NaN can be no value, and it is how pandas marks a gap.
        items = [None if _is_nan(item) else item for item in items]
        classes = classes_in(items)
    gaps, valid = classes & _null_classes(), None
    if not classes - gaps:
        return nulls((len(items),))
    if gaps:
        valid, classes = _each(lambda item: type(item) not in gaps, items, bool), classes - gaps
    if _any(classes, STRINGS):
        return _strings(name, items, valid, classes)
    for kind in classes:
        if not issubclass(kind, _LEAVES) or issubclass(kind, np.void):
            remedy = "collect it" if hasattr(kind, "collect") else "convert it"
            raise TypeError(
                f"`{name}` holds an object of type {kind.__name__}, which is no number, string, "
                f"date, time or decimal: {remedy} first"
            )
    if valid is not None:
        # A copy of some value changes no type or unit.
        filler = items[valid.argmax()]
        items = [filler if type(item) in gaps else item for item in items]
    if _any(classes, _TIMES):
        return _times(name, items).only(valid)
    if _any(classes, Decimal):
        return _decimals(name, items).only(valid)
    return _numbers(request, items, classes).only(valid)


def _nested(request: Request, items: list[Any], shape: Shape, read: Reader) -> Iterator[Chunk]:
    """Some items are arrays or columns, so each is read as an argument would be."""
    parts: list[Plain] = []
    has_strings = False
    for item in items:
        if not is_single(item) and (library := library_of(item)):
            library.check_nested(request.name, item)
        chunks = list(read(request, [item] if is_single(item) else item))
        if any(chunk.is_strings for chunk in chunks):
            # Strings are flat, and any nulls before them keep their place.
            yield from (part.reshaped((part.values.size,)) for part in parts)
            yield from chunks
            parts, has_strings = [], True
        else:
            part = joined(request.name, chunks)
            parts.append(part.reshaped(()) if is_single(item) else part)
    if has_strings:
        yield from (part.reshaped((part.values.size,)) for part in parts)
    elif parts:
        whole = stacked(request.name, parts)
        yield whole.reshaped(shape + whole.shape[1:])


def _check_depth(name: str, nest: Any) -> None:
    """A list may hold itself."""
    for _ in range(_MAX_AXES):
        if not (isinstance(nest, list | tuple) and nest):
            return
        nest = nest[0]
    raise ValueError(f"`{name}` is nested too deeply to be an array")


def list_chunks(request: Request, items: list[Any], shape: Shape, read: Reader) -> Iterable[Chunk]:
    """`items` is flat, and stands for an array of that shape. `read` takes what is nested in it."""
    _check_depth(request.name, items)
    while True:
        classes = classes_in(items)
        if classes and classes <= {int, float}:
            return [_numbers(request, items, classes).reshaped(shape)]
        if classes == {str}:
            return [_strings(request.name, items, None, classes)]
        unusual = {kind for kind in classes if not issubclass(kind, _LEAVES)}
        unusual = unusual and unusual - _null_classes()
        examples = [next(item for item in items if type(item) is kind) for kind in unusual]
        has_tuples = not request.takes_rows and any(isinstance(x, tuple) for x in examples)
        if has_tuples and any(isinstance(item, tuple) and len(item) > 1 for item in items):
            request.refuse_rows("a list of tuples")
        if any(map(_is_array, examples)):
            return _nested(request, items, shape, read)
        if not any(isinstance(example, Sequence) for example in examples):
            leaves = _leaves(request, items, classes)
            return [leaves if leaves.is_strings else leaves.reshaped(shape)]

        # The next axis. A null stands for a row of nulls.
        gaps = classes & _null_classes()
        are_rows = all(issubclass(kind, Sequence) and kind in unusual for kind in classes - gaps)
        lengths = {len(row) for row in items if type(row) in unusual} if are_rows else ()
        if len(lengths) != 1:
            raise ragged(request.name)
        (length,) = lengths
        rows = ([None] * length if type(row) in gaps else row for row in items) if gaps else items
        items = listed(itertools.chain.from_iterable(rows))
        if not (has_tuples and length == 1):
            shape = (*shape, length)


def object_chunks(
    request: Request, items: list[Any], shape: Shape, read: Reader
) -> Iterable[Chunk]:
    """The same for a column of objects. Its lists are rows, as Arrow's are, and not an axis."""
    if not request.takes_rows:
        others = (kind for kind in classes_in(items) if not issubclass(kind, (*_LEAVES, tuple)))
        nests = {
            kind for kind in others if issubclass(kind, Sequence) or hasattr(kind, "__array__")
        }
        if nests and any(type(item) in nests and getattr(item, "ndim", 1) for item in items):
            request.refuse_lists()
    return list_chunks(request, items, shape, read)

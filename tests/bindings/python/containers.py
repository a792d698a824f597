"""Every way in which users hold a column. Each function takes a list with None for its nulls."""

import datetime
import itertools
from decimal import Decimal

import numpy as np


def _cuts(random, length):
    """Spans that cover it, one of them empty."""
    ends = sorted([0, 0, length, *random.integers(0, length + 1, 3).tolist()])
    return list(itertools.pairwise(ends))


def in_numpy(values, dtype):
    """`dtype` is NumPy's type for the values, or None."""
    gaps = [value is None for value in values]
    filler = next(value for value in values if value is not None)
    filled = [filler if gap else value for gap, value in zip(gaps, values, strict=True)]
    forms = {"masked objects": np.ma.array(np.array(filled, object), mask=gaps)}
    if dtype is None or dtype in ("bool", "int64", "float64", "M8[D]", "M8[us]", "m8[us]", "str"):
        forms |= {
            "list": values,
            "iterator": iter(values),
            "objects": np.array(values, object),
            "rows of one": [(value,) for value in values],
            "masked constants": [np.ma.masked if value is None else value for value in values],
        }
    else:
        del forms["masked objects"]
    if dtype:
        masked = np.ma.array(np.array(filled, dtype), mask=gaps)
        record = np.ma.zeros(len(values), [("only", masked.dtype)])
        record["only"] = masked
        forms |= {
            "masked": masked,
            "masked and strided": masked.repeat(2)[::2],
            "masked and swapped": masked.astype(masked.dtype.newbyteorder()),
            "record": record,
            "scalars": list(masked),
            "0-d arrays": [masked[at, ...] for at in range(len(values))],
        }
        if dtype[0] in "Mm":
            forms["NaT"] = np.array(values, dtype)
        if dtype.endswith("[us]"):
            forms["nanoseconds"] = np.array(values, dtype).astype(dtype.replace("us", "ns"))
    if dtype == "str":
        forms["StringDType"] = np.array(values, np.dtypes.StringDType(na_object=None))
    return forms


def _only(method, array):
    return type("Only", (), {method: lambda self, *_: getattr(array, method)()})()


def _arrow_types(pa, first):
    """Others that hold the same values."""
    if pa.types.is_string(first):
        views = [pa.string_view(), pa.binary_view()]
        return [pa.large_string(), pa.binary(), pa.large_binary(), *views]
    if pa.types.is_timestamp(first):
        return [pa.timestamp("ms"), pa.timestamp("ns"), pa.timestamp("s", "UTC")]
    if pa.types.is_duration(first):
        return [pa.duration("s"), pa.duration("ns")]
    if pa.types.is_decimal(first):
        narrow = [pa.decimal32(9, first.scale), pa.decimal64(18, first.scale)]
        return [pa.decimal256(first.precision, first.scale), *narrow * (first.precision <= 9)]
    return [pa.date64()] if first == pa.date32() else []


def in_arrow(values, arrow_type, random):
    import pyarrow as pa

    gaps = pa.array([value is None for value in values])
    distinct = list(dict.fromkeys(value for value in values if value is not None))
    filled = [distinct[0] if value is None else value for value in values]
    stranger = distinct[0] * 3 if isinstance(distinct[0], str) else distinct[0]

    def plain(items, of=arrow_type):
        """With an offset that splits a byte of bits."""
        return pa.array([stranger] * 3 + items + [stranger], of)[3:-1]

    def dictionary(items, known, of=arrow_type):
        """Its nulls are among its values if `known` has one, and else among its indices."""
        indices = [known.index(item) + 1 if item in known else None for item in items]
        indices = pa.array([0, *indices], "int16")[1:]
        return pa.DictionaryArray.from_arrays(indices, plain([stranger, *known], of))

    def runs(items, encode=plain):
        groups = [(key, len(list(run))) for key, run in itertools.groupby(items)]
        ends = np.cumsum([2, *(length for _, length in groups), 2], dtype="int32")
        keys = [distinct[0], *(key for key, _ in groups), distinct[0]]
        return pa.RunEndEncodedArray.from_arrays(ends, encode(keys)).slice(2, len(items))

    encodings = {
        "plain": plain(values),
        "null indices": dictionary(values, distinct),
        "null in the dictionary": dictionary(values, [None, *distinct]),
        "runs": runs(values),
        "runs of a dictionary": runs(values, lambda keys: dictionary(keys, [*distinct, None])),
        "null structs": pa.StructArray.from_arrays([plain(filled)], ["a"], mask=gaps),
        "null structs of runs": pa.StructArray.from_arrays([runs(filled)], ["a"], mask=gaps),
    }
    for other in _arrow_types(pa, arrow_type):
        encodings[f"{other}"] = plain(values, other)
        encodings[f"dictionary of {other}"] = dictionary(values, [None, *distinct], other)
    forms = {}
    for name, array in encodings.items():
        chunked = pa.chunked_array([array[a:b] for a, b in _cuts(random, len(array))])
        forms[name] = array
        forms[f"{name}, host protocol"] = _only("__arrow_c_array__", array)
        forms[f"{name}, chunked"] = chunked
        forms[f"{name}, reader"] = pa.table({"a": chunked}).to_reader()
    return forms


def in_pandas(values, arrow_type, dtype):
    import pandas as pd
    import pyarrow as pa

    column = pa.array(values, arrow_type)
    series = {"Arrow": pd.Series(pd.arrays.ArrowExtensionArray(column))}
    if dtype == "str":
        for storage, gap in itertools.product(["python", "pyarrow"], [pd.NA, np.nan]):
            series[f"{storage} {gap}"] = pd.Series(values, dtype=pd.StringDtype(storage, gap))
    elif dtype and dtype.endswith("[us]"):
        series["NaT"] = pd.Series(np.array(values, dtype))
        series["own scalars"] = series["NaT"].astype(object)
        if dtype[0] == "M":
            series["zoned"] = series["NaT"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    elif dtype and dtype[0] != "M":
        name = "boolean" if dtype == "bool" else dtype.title().replace("Uint", "UInt")
        series["nullable"] = pd.Series(pd.array(values, name))
    if dtype in (None, "int64", "str", "M8[D]"):
        series["NA"] = pd.Series([pd.NA if v is None else v for v in values], dtype=object)
    if dtype in (None, "str", "M8[D]"):
        series["NaN"] = pd.Series([np.nan if v is None else v for v in values], dtype=object)
    forms = {}
    for name, one in series.items():
        codes, categories = pd.factorize(one)
        forms[f"pandas {name}"] = one
        forms[f"pandas {name} array"] = one.array
        forms[f"pandas {name} frame"] = one.to_frame()
        forms[f"pandas {name} categorical"] = pd.Categorical.from_codes(codes, categories)
        forms[f"pandas {name} levels"] = pd.MultiIndex([categories], [codes])
    return forms


def in_polars(values, arrow_type, dtype):
    import polars as pl
    import pyarrow as pa

    series = pl.Series(pa.array(values, arrow_type))
    forms = {
        "polars": series,
        "polars chunks": pl.concat([series[:5], series[5:]], rechunk=False),
        "polars frame": series.to_frame("a"),
    }
    if dtype == "str":
        forms["polars categorical"] = series.cast(pl.Categorical)
        forms["polars enum"] = series.cast(pl.Enum(["unused", *set(values) - {None}]))
    if dtype in ("str", "int64"):
        forms["polars objects"] = pl.Series(values, dtype=pl.Object)
    if dtype == "int64":
        forms["polars int128"] = series.cast(pl.Int128)
    return forms


_EPOCH = datetime.datetime(1970, 1, 1)

# For each kind of value: NumPy's type, Arrow's, and the value for a small integer. They rise.
KINDS = {
    "bool": ("bool", ("bool_",), lambda n: n > 0),
    "int8": ("int8", ("int8",), lambda n: n),
    "int64": ("int64", ("int64",), lambda n: 2**60 + n),
    "uint64": ("uint64", ("uint64",), lambda n: 2**63 + n),
    "float32": ("float32", ("float32",), lambda n: n / 8),
    "float64": ("float64", ("float64",), lambda n: n / 8),
    "string": ("str", ("string",), lambda n: "ß" * (n % 9) + str(n) * (n % 7)),
    "date": ("M8[D]", ("date32",), lambda n: _EPOCH.date() + datetime.timedelta(37 * n)),
    "timestamp": ("M8[us]", ("timestamp", "us"), lambda n: _EPOCH + datetime.timedelta(n, n)),
    "duration": ("m8[us]", ("duration", "us"), lambda n: datetime.timedelta(seconds=n)),
    "decimal": (None, ("decimal128", 9, 2), lambda n: Decimal(7 * n).scaleb(-2)),
    "wide decimal": (None, ("decimal128", 38, 2), lambda n: Decimal(10**24 * n + 1).scaleb(-2)),
}


def everywhere(kind, values, random, with_libraries):
    dtype, (maker, *arguments), _ = KINDS[kind]
    forms = in_numpy(values, dtype)
    if with_libraries:
        import pyarrow as pa

        arrow_type = getattr(pa, maker)(*arguments)
        forms |= in_arrow(values, arrow_type, random)
        forms |= in_pandas(values, arrow_type, dtype) | in_polars(values, arrow_type, dtype)
    return forms

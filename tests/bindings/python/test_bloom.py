"""satom.BloomFilter against Parquet's specification, and the files of pyarrow and DuckDB."""

import copy
import datetime
import pickle
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from bindings.python.kinds import every_kind, in_threads, only
from numpy.testing import assert_array_equal
from support.bloom import model_bitset, model_check, plain
from support.devices import ON_GPU

WORDS = ["", "a", "naïve", "日本語", "nul\0inside", *(f"a longer word {i}" for i in range(300))]
both_devices = pytest.mark.parametrize("where", ["cpu", ON_GPU])


def filled(satom, *batches, device="cpu", **types):
    made = satom.BloomFilter(2000, 1e-6, device, **types)
    for batch in batches:
        made.add(batch)
    return made


@every_kind
def test_every_kind_of_array_sets_and_reads_parquets_bits(satom, kind):
    keys, probes = (
        np.arange(6000, dtype=np.int32).reshape(3, -1),
        np.arange(-9000, 9000).reshape(2, -1),
    )
    made = satom.BloomFilter(3000, 0.05, kind.device)
    assert not kind.get(made.contains(kind.put(probes))).any()
    made.add(kind.put(keys)[:, ::2])
    made.add([-7, None])
    bitset = model_bitset(plain([*keys[:, ::2].flat, np.int32(-7)]), made.nbytes)
    assert (made.to_bytes(), made.key_dtype, made.device) == (bitset, "int32", kind.device)
    expected = model_check(bitset, plain(probes.astype(np.int32).flat)).reshape(probes.shape)
    for dtype in ("int64", "int16", "float32"):
        assert_array_equal(kind.get(made.contains(kind.put(probes, dtype))), expected, strict=True)
    assert made.contains([None, -7]).tolist() == [False, True]
    assert made.contains([]).shape == (0,)


@only("numpy", "torch-cuda", "cupy-stream")
def test_integers_find_decimals_in_the_callers_kind_of_array(satom, kind):
    made = filled(satom, [Decimal("5.00"), Decimal("0.06")], device=kind.device)
    assert kind.get(made.contains(kind.put([5, 6, 500]))).tolist() == [True, False, False]


@both_devices
def test_strings(satom, where):
    made = filled(satom, WORDS[1:], b"", [None], device=where)
    assert made.to_bytes() == model_bitset([word.encode() for word in WORDS], made.nbytes)
    assert made.contains([*WORDS, None, "b"]).tolist() == [True] * len(WORDS) + [False] * 2
    table = [["a", "b"], ["c", "naïve"]]
    for given in (table, np.array(table), np.array(table, object)):
        assert made.contains(given).tolist() == [[True, False], [False, True]]
    assert ("a" in made, b"a" in made, "b" in made, None in made) == (True, True, False, False)


EQUAL_KEYS = [
    (np.int8([5, -3]), [5, -3, 2**40 + 5, 2**70, 253, 5.5], 2),
    (np.uint32([2**32 - 3]), [2**32 - 3, -3], 1),
    ([-1, 2**63, 2**70], [2**63, -1, 2**70, 2**70 + 1, -2], 3),
    ([-0.0, 2.5, float("nan")], [0, Decimal("2.50"), 3, Decimal("2.51")], 2),
    ([0.0], np.float16([-0.0, -np.nan, 1]), 2),
    ([7, 8], [Decimal("7.0"), Decimal("7.5")], 1),
    ([Decimal("1.5"), Decimal(-2)], [Decimal("1.500"), -2, Decimal("1.55"), 15, 10**30], 2),
    ([Decimal(10**30), Decimal(-1)], [10**30, -1, 10**30 + 2**128, 10**99], 2),
    (np.array([3], "M8[s]"), np.array([3 * 10**9, 3 * 10**9 + 1, "NaT"], "M8[ns]"), 1),
    ([datetime.date(2024, 1, 2)], [datetime.datetime(2024, 1, 2, hour) for hour in (0, 1)], 1),
]


@only("numpy", "cupy-cuda")
@pytest.mark.parametrize(("keys", "probes", "equal"), EQUAL_KEYS)
def test_keys_are_equal_by_value(satom, kind, keys, probes, equal):
    keys, probes = (
        kind.put(given) if isinstance(given, np.ndarray) and given.dtype.kind != "M" else given
        for given in (keys, probes)
    )
    made = filled(satom, keys, device=kind.device)
    for twin in (made, pickle.loads(pickle.dumps(made))):
        assert twin.contains(probes).tolist() == [at < equal for at in range(len(probes))]


def test_later_keys_may_be_wider_than_the_first(satom):
    made = filled(satom, np.int32([1]), [2**40, 2**63], [0.5])
    assert made.key_dtype == "int32"
    assert made.contains([1, 2**40, 2**63, 0.5, 0]).tolist() == [True] * 4 + [False]


@pytest.mark.parametrize("dtype", ["int16", "uint32", "int64", "float16", "float32", "float64"])
def test_a_bitset_without_its_type_drops_no_key(satom, dtype):
    loaded = satom.BloomFilter.from_bytes(filled(satom, np.arange(100).astype(dtype)).to_bytes())
    loaded.add(np.arange(100, 200, dtype=np.int32))
    merged = filled(satom, np.arange(200, 300))
    merged.merge(loaded)
    for made, count in [(loaded, 200), (pickle.loads(pickle.dumps(merged)), 300)]:
        assert made.key_dtype is None
        for probes in (list(range(400)), np.arange(400, dtype="f2"), np.arange(400, dtype="u2")):
            assert_array_equal(made.contains(probes), np.arange(400) < count)


@only("numpy", "torch-stream", "cupy-stream")
def test_merges_and_threads(satom, kind):
    parts, whole = np.arange(2000).reshape(4, -1), filled(satom, device=kind.device)

    def work(number):
        whole.add(kind.put(parts[number][:250]))
        whole.merge(filled(satom, kind.put(parts[number][250:]), device=kind.device))

    in_threads(kind, work)
    whole.merge(whole)
    whole.merge(filled(satom, device=kind.device))
    assert whole.to_bytes() == filled(satom, parts).to_bytes()


def test_refusals_change_nothing(satom):
    Bloom, day = satom.BloomFilter, datetime.date(2024, 1, 2)
    numbers, days = filled(satom, [1]), filled(satom, [day])
    untyped = Bloom.from_bytes(days.to_bytes())
    before = [pickle.dumps(made) for made in (numbers, days, untyped)]
    for error, why, call in [
        (ValueError, "`capacity` is -1", lambda: Bloom(-1)),
        (ValueError, "`false_positive_rate` is 1,", lambda: Bloom(9, 1)),
        (TypeError, "must be a number", lambda: Bloom(9, "0.1")),
        (TypeError, "`key_dtype`", lambda: Bloom(9, key_dtype="text")),
        (ValueError, "only for", lambda: Bloom(9, key_dtype="int8", stored_as=3)),
        (ValueError, "`stored_as` is 3", lambda: Bloom(9, key_dtype="M8[ms]", stored_as=3)),
        (ValueError, "47 bytes", lambda: Bloom.from_bytes(bytes(47))),
        (TypeError, "must be bytes", lambda: Bloom.from_bytes("bits")),
        (TypeError, "holds string, but the filter has int64", lambda: numbers.add(["a"])),
        (TypeError, "holds string, but the filter has int64", lambda: numbers.contains(["a"])),
        (TypeError, "holds int64, but the filter has datetime64", lambda: days.contains([1])),
        (ValueError, "cannot take exactly", lambda: numbers.add([2, 2**70 + 1])),
        (ValueError, "cannot take exactly", lambda: days.add(np.array([0, 1], "M8[s]"))),
        (TypeError, "give `key_dtype`", lambda: untyped.contains([day])),
        (TypeError, "one `key_dtype`", lambda: numbers.merge(filled(satom, np.int32([2])))),
        (TypeError, "one `key_dtype`", lambda: days.merge(untyped)),
        (ValueError, "same capacity", lambda: numbers.merge(Bloom(1))),
        (TypeError, "must be a BloomFilter", lambda: numbers.merge({1})),
        (TypeError, "takes one", lambda: [1] in numbers),
        (ValueError, "key type", Bloom(1).view),
    ]:
        with pytest.raises(error, match=why):
            call()
    assert [pickle.dumps(made) for made in (numbers, days, untyped)] == before


def test_pickles(satom):
    stored = pickle.loads((Path(__file__).with_name("pickles") / "bloom-1.pickle").read_bytes())
    assert (stored.key_dtype, stored.stored_as) == ("decimal(18, 2)", 6)
    assert stored.to_bytes() == model_bitset([(-150).to_bytes(6, signed=True)], 32)
    twin = copy.copy(stored)
    twin.add(7)
    assert (Decimal("-1.5") in twin, 7 in twin, 7 in stored) == (True, True, False)
    with pytest.raises(ValueError, match="format 2"):
        twin.__setstate__(stored.__getstate__() | {"format": 2})


@only("cupy-cuda")
def test_a_kernel_adds_and_finds_through_the_view(satom, kind, kernel_from):
    source = """#include <satom/bloom.h>
    __global__ void k(satom_bloom_view to, satom_bloom_view from, const long *keys, int *found) {
        const long *key = &keys[satom_global_index(0)];
        satom_bloom_add_item(to, SATOM_I64, key);
        satom_bloom_add_string(to, key, 3);
        found[key - keys] = satom_bloom_contains_item(from, SATOM_I64, key) +
                            2 * satom_bloom_contains_string(to, key, 3);
    }"""
    keys, found = np.arange(1024), kind.put(np.zeros(1024, np.int32))
    to = filled(satom, device=kind.device, key_dtype="int32")
    source_filter = filled(satom, [-0.0], range(1, 500), device=kind.device)
    kernel = kernel_from(source, "k", kind.device)
    kernel(4, 256, (to.view(), source_filter.view(), kind.put(keys), found))
    assert_array_equal(kind.get(found), 2 + (keys < 500))
    encodings = plain(keys.astype(np.int32)) + [data[:3] for data in plain(keys)]
    assert to.to_bytes() == model_bitset(encodings, to.nbytes)


@pytest.mark.frameworks
@both_devices
def test_chunked_and_encoded_columns_keep_their_order(satom, where):
    pa = pytest.importorskip("pyarrow")
    pandas = pytest.importorskip("pandas")
    for present, absent in [("a present string", "absent"), (5, 6)]:
        made, rows = filled(satom, [present], device=where), [absent, present, None, present]
        array = pa.array(rows)
        forms = [pa.chunked_array([array[:1], array[1:1], array[1:]]), array.dictionary_encode()]
        forms += [pa.chunked_array([array[:3].dictionary_encode(), array[3:].dictionary_encode()])]
        categories = pa.chunked_array([[absent], [present]]).to_pandas(
            types_mapper=pandas.ArrowDtype
        )
        forms += [pandas.Categorical.from_codes([0, 1, -1, 1], pandas.Index(categories))]
        forms += [array.cast(pa.string_view())] if isinstance(present, str) else []
        for form in forms:
            assert made.contains(form).tolist() == [False, True, False, True], form
            assert filled(satom, form, device=where).to_bytes() == filled(satom, rows).to_bytes()


def parquet_columns(pa):
    """Under each name: the values, their `key_dtype`, and any `stored_as` that pyarrow needs."""
    counts = np.arange(-60, 60)
    floats = np.append(counts[:-3] / 4, [-0.0, -np.nan, np.inf])
    table = {
        name: (counts.astype(name), name)
        for name in ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8")
    }
    table |= {name: (floats.astype(name), name) for name in ("f2", "f4", "f8")}
    table |= {
        f"instant_{u}": (counts.astype(f"M8[{u}]"), f"M8[{u}]") for u in ("D", "ms", "us", "ns")
    }
    table["seconds"] = counts.astype("M8[s]"), "M8[ms]"
    table["time_ms"] = pa.array(abs(counts).astype("i4"), pa.time32("ms")), "m8[ms]", "int32"
    table["time_us"] = pa.array(abs(counts), pa.time64("us")), "m8[us]"
    table["string"] = WORDS[:120], "string"
    table["uuid"] = pa.array([bytes([n]) * 16 for n in range(120)], pa.binary(16)), "string"
    for digits, width in [(4, 2), (9, 4), (12, 6), (18, 8), (20, 9), (38, 16)]:
        values = [Decimal(f"{int(n) * 10 ** (digits - 2) + 1}e-2") for n in counts]
        column = pa.array(values, pa.decimal128(digits, 2))
        table[f"decimal_{digits}"] = column, f"decimal({digits}, 2)", width
    return table


@pytest.mark.frameworks
@pytest.mark.parametrize("writer", ["pyarrow", "duckdb"])
def test_the_bits_are_those_in_a_parquet_file(satom, tmp_path, writer):
    pa, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    duckdb = pytest.importorskip("duckdb").connect()
    columns, path = parquet_columns(pa), str(tmp_path / "keys.parquet")
    if writer == "duckdb":
        # It has no halves, widens this time, and writes no filter for the widest decimals.
        for name in ("f2", "time_ms", "decimal_20", "decimal_38"):
            del columns[name]
        columns = {name: column[:2] for name, column in columns.items()}
        columns["seconds"] = columns["seconds"][0], "M8[us]"
    arrays = {name: pa.array(column[0]) for name, column in columns.items()}
    # DuckDB writes a filter only for a column that repeats enough for a dictionary.
    table = pa.table({n: pa.chunked_array([a] * 30 + [[None]], a.type) for n, a in arrays.items()})
    if writer == "duckdb":
        duckdb.from_arrow(table).write_parquet(path)
    else:
        options = {name: {"ndv": 120, "fpp": 0.01} for name in columns}
        parquet.write_table(table, path, bloom_filter_options=options)

    query = "select bloom_filter_offset, bloom_filter_length from parquet_metadata(?)"
    places, data = duckdb.execute(query, [path]).fetchall(), Path(path).read_bytes()
    for (name, (_, key_dtype, *stored_as)), (start, length) in zip(
        columns.items(), places, strict=True
    ):
        bitset = data[start + length % 32 : start + length]
        types = {"key_dtype": key_dtype, "stored_as": stored_as[0] if stored_as else None}
        ours = satom.BloomFilter.from_bytes(bytes(len(bitset)), **types)
        ours.add(table[name])
        assert ours.to_bytes() == bitset, name
        found = satom.BloomFilter.from_bytes(bitset, **types).contains(table[name])
        assert found[:-1].all(), name
        assert not found[-1], name

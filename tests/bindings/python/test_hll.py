"""satom.HyperLogLog against Spark's registers and the DataSketches package."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pytest
from bindings.python.kinds import UNTIDY, every_kind, only, untidy_forms

WORDS = ["", "a", "naïve", "日本語", "🙂", "nul\0inside", *(f"word {i}" for i in range(300))]


def saved(satom, *batches, precision=10, profile="spark", device="cpu"):
    sketch = satom.HyperLogLog(precision, profile, device)
    for batch in batches:
        sketch.add(batch)
    return sketch.to_bytes()


@pytest.mark.parametrize("items", [list(range(-500, 5000)), [i / 8 for i in range(999)], WORDS])
def test_a_sketch_of_the_datasketches_package_is_the_same(satom, items):
    datasketches = pytest.importorskip("datasketches")
    theirs = datasketches.hll_sketch(10)
    for item in items:
        theirs.update(item)
    loaded = satom.HyperLogLog.from_bytes(theirs.serialize_compact(), "datasketches")
    assert loaded.to_bytes() == saved(satom, items, profile="datasketches")


def test_spark_registers_follow_xxhash(satom):
    xxhash = pytest.importorskip("xxhash")
    for item, data in [
        ("naïve", "naïve".encode()),
        (7, b"\7" + bytes(7)),
        (np.int32(7), b"\7\0\0\0"),
    ]:
        hashed = xxhash.xxh64_intdigest(data, 42)
        index, rank = hashed >> 60, 61 - (hashed % 2**60).bit_length()
        words = np.frombuffer(saved(satom, item, precision=4), "<u8").tolist()
        assert words[index // 10] == rank << 6 * (index % 10) == sum(words)


@every_kind
@pytest.mark.parametrize("profile", ["spark", "datasketches"])
def test_every_kind_of_array_fills_the_same_registers(satom, kind, profile):
    numbers = np.arange(60_000).reshape(3, -1)
    batches = [numbers, numbers.astype("int32"), numbers.astype("float32"), np.array(-5)]
    given = [kind.put(batch) for batch in batches] + [kind.put(-numbers)[:, ::2], kind.put([])]
    extra = [[-7, None, -8], 5e5, [], None]
    found = saved(satom, *given, *extra, profile=profile, device=kind.device)
    assert found == saved(satom, *batches, -numbers[:, ::2], *extra, profile=profile)
    words = [WORDS, "one", [None, "two"]]
    found = saved(satom, *words, profile=profile, device=kind.device)
    assert found == saved(satom, [*WORDS, "one", "two"], profile=profile)


@only("numpy", "torch-stream", "cupy-stream")
def test_a_merge_is_the_sketch_of_both(satom, kind):
    left, right = (satom.HyperLogLog(precision, device=kind.device) for precision in (12, 14))
    left.add(kind.put(np.arange(60_000)))
    right.add(kind.put(np.arange(40_000, 100_000)))
    left.merge(right)
    left.merge(left)
    assert left.to_bytes() == saved(satom, range(100_000), precision=12)
    assert left.estimate() == pytest.approx(100_000, rel=0.05)
    assert right.estimate() == pytest.approx(60_000, rel=0.03)
    loaded = satom.HyperLogLog.from_bytes(bytearray(left.to_bytes()), "spark", kind.device)
    assert repr(loaded) == f"satom.HyperLogLog(12, 'spark', '{kind.device}')"
    assert loaded.estimate() == left.estimate()


@pytest.mark.parametrize("form", UNTIDY)
def test_untidy_numbers(satom, form):
    items = np.arange(-300, 300).reshape(20, 30)
    assert saved(satom, untidy_forms(items)[form]) == saved(satom, items)


def test_python_integers_above_int64_keep_their_bits(satom):
    items = [1, 2**63 + 1, 2**64 - 1]
    assert saved(satom, items) == saved(satom, np.array(items, "uint64")) == saved(satom, *items)


def test_every_form_of_strings(satom):
    encoded = [word.encode() for word in WORDS]
    forms = [
        tuple(WORDS),
        set(WORDS),
        dict.fromkeys(WORDS),
        iter(WORDS),
        encoded,
        [bytearray(word) for word in encoded],
        WORDS[:3] + encoded[3:],
        [WORDS[:153], WORDS[153:]],
        np.array(WORDS),
        np.array(WORDS, ">U12").reshape(2, -1).T,
        np.array(encoded),
        np.array(WORDS, object),
        np.array(WORDS, np.dtypes.StringDType()),
    ]
    expected = saved(satom, WORDS)
    assert [saved(satom, form) == expected for form in forms] == [True] * len(forms)
    for singles in (WORDS, encoded, np.array(WORDS), map(np.array, WORDS)):
        assert saved(satom, *singles) == expected
    assert saved(satom, np.array([], str)) == saved(satom)
    assert saved(satom, ["a\0"]) == saved(satom, [["a\0"]]) != saved(satom, ["a"])


@pytest.mark.parametrize(
    ("items", "error", "message"),
    [
        (["a", 1], TypeError, "`items` holds strings, but item 1 is of type int"),
        ([1, "a"], TypeError, "`items` .* holds a str"),
        ([{}], TypeError, "`items` holds an object of type dict, which is no number"),
        (["a", "\udc80"], ValueError, "item 1 of `items` has no UTF-8 form"),
        ([2**64], ValueError, "`items` holds numbers that fit no 64-bit type"),
        ([-1, 2**63], ValueError, "`items` holds numbers that fit no 64-bit type"),
    ],
)
def test_bad_items_add_nothing(satom, items, error, message):
    sketch = satom.HyperLogLog()
    with pytest.raises(error, match=message):
        sketch.add(items)
    assert (sketch.estimate(), sketch.item_type) == (0, None)


def test_other_refusals(satom):
    sketch = satom.HyperLogLog
    for error, message, call in [
        (ValueError, "`precision` is 3, and must be from 4 to 21", lambda: sketch(3)),
        (TypeError, "`precision` is 14.0", lambda: sketch(14.0)),
        (ValueError, "`profile` is 'redis', and must be one of", lambda: sketch(profile="redis")),
        (ValueError, '`device`: "gpu" is not a device', lambda: sketch(device="gpu")),
        (RuntimeError, "driver|GPU", lambda: sketch(device="cuda:63")),
        (TypeError, "`other` is of type int", lambda: sketch().merge(1)),
        (ValueError, "`other`: .* precision 10", lambda: sketch().merge(sketch(10))),
        (ValueError, "`other`: .* spark", lambda: sketch().merge(sketch(14, "datasketches"))),
        (TypeError, "`data` is of type int", lambda: sketch.from_bytes(14, "spark")),
        (ValueError, "`data`: ", lambda: sketch.from_bytes(sketch().to_bytes()[:-1], "spark")),
        (ValueError, "`data`: ", lambda: sketch.from_bytes(b"", "datasketches")),
    ]:
        with pytest.raises(error, match=message):
            call()


NUMBER_TYPES = ["int16", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64"]


@only("numpy", "torch-cuda")
@pytest.mark.parametrize("profile", ["spark", "datasketches"])
def test_one_value_counts_once_whatever_its_type(satom, kind, profile):
    ids = np.arange(1000)
    for first in NUMBER_TYPES:
        later = [kind.put(ids, dtype) for dtype in NUMBER_TYPES]
        later += [ids.tolist(), [Decimal(n) for n in range(1000)]]
        found = saved(satom, kind.put(ids, first), *later, profile=profile, device=kind.device)
        assert found == saved(satom, ids.astype(first), profile=profile)


@pytest.mark.parametrize(
    ("first", "item_type", "then", "error"),
    [
        (np.int8(1), "int32", [2, 2**31], ValueError),
        (np.uint32(1), "uint32", [2, -1], ValueError),
        (1, "int64", [2, 0.5], ValueError),
        (1, "int64", [2, np.nan], ValueError),
        (1.0, "float64", [2, 2**53 + 1], ValueError),
        (np.float32(1), "float32", [2, 0.1], ValueError),
        (1, "int64", "1", TypeError),
        ("1", "string", 1, TypeError),
        (1, "int64", np.datetime64(1, "us"), TypeError),
        (np.datetime64(1, "s"), "datetime64[us]", 1, TypeError),
        (np.datetime64(1, "s"), "datetime64[us]", np.timedelta64(1, "s"), TypeError),
        (np.datetime64(1, "D"), "datetime64[D]", np.datetime64(1, "s"), ValueError),
        (Decimal("1.5"), "decimal(18, 1)", Decimal("1.25"), ValueError),
        (Decimal("1.5"), "decimal(18, 1)", 1.5, TypeError),
    ],
)
def test_items_that_would_change_are_refused(satom, first, item_type, then, error):
    sketch = satom.HyperLogLog(10)
    sketch.add(first)
    for twin in (sketch, pickle.loads(pickle.dumps(sketch))):
        with pytest.raises(error, match="`items` holds"):
            twin.add(then)
        assert (twin.item_type, twin.to_bytes()) == (item_type, saved(satom, first))


def test_a_merge_needs_one_type_and_bytes_have_none(satom):
    narrow, wide, fresh = (satom.HyperLogLog(10) for _ in range(3))
    narrow.add(np.int32([1, 2]))
    wide.add([1, 2])
    with pytest.raises(TypeError, match="`other` has int32, but the sketch has counted int64"):
        wide.merge(narrow)
    assert wide.to_bytes() == saved(satom, [1, 2])
    for first_use in (lambda to: to.add(np.int16(2)), lambda to: to.merge(narrow)):
        loaded = satom.HyperLogLog.from_bytes(narrow.to_bytes())
        loaded.add(np.zeros(0))
        loaded.merge(fresh)
        assert loaded.item_type is None
        first_use(loaded)
        loaded.add([1, 2])
        assert (loaded.item_type, loaded.to_bytes()) == ("int32", narrow.to_bytes())
    finer = satom.HyperLogLog(12)
    with pytest.raises(ValueError, match="precision"):
        finer.merge(narrow)
    assert finer.item_type is None


def test_times_and_decimals_are_hashed_as_spark_holds_them(satom):
    day = datetime.date(2024, 2, 29)
    micros = 19782 * 86400 * 10**6
    east = datetime.timezone(datetime.timedelta(hours=2))
    instants = [np.datetime64(day, unit) for unit in ("h", "s", "10ms", "us", "ns")]
    instants += [datetime.datetime(2024, 2, 29), datetime.datetime(2024, 2, 29, 2, tzinfo=east)]
    assert saved(satom, day, *instants) == saved(satom, np.int32(19782))
    assert saved(satom, *instants, *map(np.array, instants[:5]), day) == saved(satom, micros)
    assert saved(satom, Decimal("-1.50"), Decimal("-1.5"), 2) == saved(satom, [-150, 200])
    wide = [Decimal(n) for n in (10**20, 0, 127, 128, -128, -129)]
    as_java = [(10**20).to_bytes(9), b"\0", b"\x7f", b"\0\x80", b"\x80", b"\xff\x7f"]
    assert saved(satom, wide) == saved(satom, as_java)


def test_times_between_microseconds_stay_distinct(satom):
    sketch = satom.HyperLogLog()
    for unit in ("ns", "us"):
        sketch.add(np.arange(5000).astype(f"m8[{unit}]"))
    assert sketch.estimate() == pytest.approx(9995, rel=0.03)


def test_a_stated_precision_shows_a_cut_that_looks_like_a_smaller_sketch(satom):
    whole, shorter = saved(satom, range(5), precision=12), len(saved(satom, precision=11))
    assert satom.HyperLogLog.from_bytes(whole, precision=12).to_bytes() == whole
    with pytest.raises(ValueError, match="for a precision of 11, but `precision` is 12"):
        satom.HyperLogLog.from_bytes(saved(satom, precision=12)[:shorter], precision=12)

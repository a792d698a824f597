"""satom.HyperLogLog against Spark's registers and the DataSketches package."""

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
    extra = [WORDS, "one", [-7, -8], 0.5, []]
    found = saved(satom, *given, *extra, profile=profile, device=kind.device)
    assert found == saved(satom, *batches, -numbers[:, ::2], *extra, profile=profile)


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
        (["a", None], TypeError, "`items` holds strings, but item 1 is of type NoneType"),
        (["a", 1], TypeError, "`items` holds strings, but item 1 is of type int"),
        ([1, "a"], TypeError, "`items` .* holds a str"),
        ([None, "a"], TypeError, "`items` must hold numbers, and holds a NoneType"),
        (["a", "\udc80"], ValueError, "item 1 of `items` has no UTF-8 form"),
        ([2**64], ValueError, "`items` holds numbers that fit no 64-bit type"),
        ([-1, 2**63], ValueError, "`items` holds numbers that fit no 64-bit type"),
    ],
)
def test_bad_items_add_nothing(satom, items, error, message):
    sketch = satom.HyperLogLog()
    with pytest.raises(error, match=message):
        sketch.add(items)
    assert sketch.estimate() == 0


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

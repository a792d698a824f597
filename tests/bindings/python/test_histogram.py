"""satom.histogram against numpy.histogram."""

import numpy as np
import pytest
from bindings.python.kinds import UNTIDY, every_kind, only, untidy_forms
from numpy.testing import assert_array_equal

NUMBERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
NUMBERS += ["float16", "float32", "float64"]
SAMPLES = np.random.default_rng(1).uniform(0, 120, 100_000)


@every_kind
def test_every_type_gives_numpys_counts_in_the_callers_kind_of_array(satom, kind):
    edges = [0, 0.5, 3, 3, 64, 100]
    for dtype in NUMBERS:
        samples = SAMPLES.astype(dtype)
        given = kind.put(samples)
        for bins, bounds in [(16, (0, 64)), (8, (-0.5, 127.5)), (7, None), (edges, None)]:
            counts = kind.get(satom.histogram(given, bins, bounds))
            assert counts.dtype == np.int64
            assert_array_equal(counts, np.histogram(samples, bins, bounds)[0], f"{dtype} {bins}")


@every_kind
def test_any_shape_of_samples(satom, kind):
    cube = np.arange(24).reshape(2, 3, 4)
    for pick in [np.s_[...], np.s_[:, ::2, 1:], np.s_[1, 2, 3, ...], np.s_[:0], np.s_[:, :0]]:
        counts = satom.histogram(kind.put(cube)[pick], 4, (0, 24))
        assert_array_equal(kind.get(counts), np.histogram(cube[pick], 4, (0, 24))[0])
    assert kind.get(satom.histogram(kind.put([]), 3)).tolist() == [0, 0, 0]
    assert kind.get(satom.histogram(kind.put([True, False, True]), 2)).tolist() == [1, 2]


@every_kind
def test_bins_and_range_may_be_arrays_on_either_device(satom, kind):
    samples = kind.put([1, 2, 2, 9], "float32")
    for edges in (kind.put([0, 2, 10]), np.array([0, 2, 10]), range(0, 11, 2)[:2]):
        expected = [1, 3] if len(edges) == 3 else [3]
        assert kind.get(satom.histogram(samples, edges)).tolist() == expected
    for bins, bounds in [(np.int8(2), (samples[0], samples[3])), (kind.put(2), kind.put([1, 9]))]:
        assert kind.get(satom.histogram(samples, bins, bounds)).tolist() == [3, 1]


@pytest.mark.parametrize("form", UNTIDY)
def test_untidy_samples_and_edges(satom, form):
    samples, edges = SAMPLES[:600].reshape(20, 30), np.array([0, 10, 55.5, 99])
    counts = satom.histogram(untidy_forms(samples)[form], untidy_forms(edges)[form])
    assert type(counts) is np.ndarray
    assert_array_equal(counts, np.histogram(samples, edges)[0])


def test_other_things_that_hold_numbers(satom):
    for samples in (
        b"\0\1\1",
        bytearray(b"\0\1\1"),
        [False, True, True],
        {0: 0, 1: 1, 2: 1}.values(),
    ):
        assert satom.histogram(samples, 2, (0, 2)).tolist() == [1, 2]
    assert satom.histogram(7, 2, (0, 8)).tolist() == [0, 1]
    assert satom.histogram([], 2).tolist() == [0, 0]
    assert satom.histogram([1, np.nan, 2, np.nan], 2).tolist() == [1, 1]


def test_large_integers_are_not_rounded(satom):
    samples = [0, 2**63 - 1, 2**63, 2**64 - 1]
    assert satom.histogram(samples, 2, (0, 2**64)).tolist() == [2, 2]
    assert satom.histogram(samples, [0, 2**63, 2**64 - 2]).tolist() == [2, 1]


def test_float_edges_are_computed_in_the_type_of_the_range_as_in_numpy(satom):
    low, high = np.float32(0.1), np.float32(0.9)
    found = set()
    for bounds in [(low, high), (low, float(high)), (float(low), float(high)), (0, high)]:
        edges = np.histogram_bin_edges(np.float32([]), 1000, bounds)
        samples = np.concatenate([edges, np.nextafter(edges, np.float32(0))])
        assert_array_equal(satom.histogram(samples, 1000, bounds), np.histogram(samples, edges)[0])
        found.add(edges.tobytes())
    assert len(found) == 3


@only("numpy", "torch-cuda")
def test_a_call_never_gets_the_bins_of_the_one_before(satom, kind):
    edges = np.array([0, 2, 4], "int64")
    calls = [
        ("int32", 2, (0, 4)),
        ("float32", 2, (0, 4)),
        ("float32", 4, (0, 4)),
        ("float32", 4, (1, 4)),
        ("float32", 4, (1, 9)),
        ("float32", edges, None),
        ("float32", edges.view("float64"), None),
        ("float32", np.array([0, 2, 3]), None),
        ("float64", 2**15, (0, 4)),
        ("float64", 2**15, (0, 8)),
        ("int64", 2, (-1, 2**63 - 1)),
        ("int64", 2, (-1, 4)),
    ]
    for dtype, bins, bounds in calls + calls[::-1]:
        samples = np.array([0, 1, 2, 2, 3, 4], dtype)
        counts = kind.get(satom.histogram(kind.put(samples), bins, bounds))
        assert_array_equal(counts, np.histogram(samples, bins, bounds)[0])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([1], 0), ValueError, "`bins` is 0, and must be from 1 to"),
        (([1], 2**70), ValueError, "`bins` is 1180591620717411303424"),
        (([1], 2.0), TypeError, "`bins` is 2.0, and must be an integer"),
        (([1], "auto"), TypeError, "`bins` is 'auto'"),
        (([1], None), TypeError, "`bins` is None"),
        (([1], [1]), ValueError, r"`bins` has shape \(1,\)"),
        (([1], [[0, 1], [2, 3]]), ValueError, r"`bins` has shape \(2, 2\)"),
        (([1], [0, 2, 1]), ValueError, "`bins`: edge 2 is below"),
        (([1], [0, 1], (0, 1)), ValueError, "`range` must be None"),
        (([1], 2, (3, 1)), ValueError, r"`range` is \(3, 1\)"),
        (([1], 2, (0, np.nan)), ValueError, r"`range` is \(0, nan\)"),
        (([1], 2, (0, np.inf)), ValueError, "`range`: .* not finite"),
        (([1], 2, (0, 2**64 + 1)), ValueError, "`range` holds a value .* float64 cannot"),
        (([1], 2, 5), TypeError, "`range` is 5, and must be a pair"),
        (([1], 2, ("a", "b")), TypeError, "`range` .* holds a str"),
        (([1, np.inf], 2), ValueError, "`samples`: .* not finite"),
        (([1j], 2), TypeError, "`samples` holds complex128"),
        ((["1"], 2), TypeError, "`samples` .* holds a str"),
        ((None, 2), TypeError, "`samples` must hold numbers, and is None"),
        (([[1], [1, 2]], 2), ValueError, "`samples` cannot be read as an array"),
        (([-1, 2**63], 2), ValueError, "`samples` holds numbers that fit no 64-bit type"),
        (([0.5, 2**53 + 1], 2), ValueError, "`samples` holds numbers that fit no 64-bit type"),
        ((np.zeros(2, "m8[Y]"), 2), TypeError, r"`samples` holds timedelta64\[Y\]"),
        ((np.zeros(2, "M8[s]"), 2, (0, 1)), TypeError, "`range` holds numbers with no unit"),
        ((np.zeros(2, np.longdouble), 2), TypeError, "`samples` holds float128"),
        (([1], [0, None, 2]), ValueError, "`bins` is null at position 1"),
    ],
)
def test_refusals_name_the_argument(satom, arguments, error, message):
    with pytest.raises(error, match=message):
        satom.histogram(*arguments)

"""satom.scatter against NumPy's ufunc.at."""

import itertools

import numpy as np
import pytest
from bindings.python.kinds import UNTIDY, mutable_kinds, only, untidy_forms
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

RANDOM = np.random.default_rng(2)
UFUNCS = {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum}


def expected(out, index, values, op="add"):
    out = np.array(out)
    if op == "assign":
        for cell, value in zip(index, values, strict=True):
            out[cell] = value
    else:
        UFUNCS[op].at(out, index, values)
    return out


@mutable_kinds
@pytest.mark.parametrize("op", [*UFUNCS, "assign"])
def test_every_operation_on_cells_and_rows(satom, kind, op):
    index = RANDOM.integers(0, 50, 200)
    for dtype in ["int8", "uint16", "int32", "uint64", "float16", "float32", "float64"]:
        for row in [(), (3,), (2, 2)]:
            start = RANDOM.integers(1, 3, (50, *row)).astype(dtype)
            values = RANDOM.integers(1, 3, (200, *row)).astype(dtype)
            out = kind.put(start)
            assert satom.scatter(out, kind.put(index), kind.put(values), op) is None
            assert_array_equal(kind.get(out), expected(start, index, values, op))


@mutable_kinds
def test_a_reproducible_sum_keeps_what_a_plain_one_loses(satom, kind):
    out = kind.put([0], "float32")
    satom.scatter(out, [0, 0, 0], kind.put([1e8, 1, -1e8], "float32"), reproducible=True)
    assert kind.get(out).tolist() == [1]


@mutable_kinds
def test_any_integer_index_of_any_shape(satom, kind):
    for dtype in ["int8", "uint8", "int16", "int32", "uint32", "uint64"]:
        out = kind.put([0, 0, 0])
        satom.scatter(out, kind.put([[0, 2], [2, 2]], dtype), [[1, 2], [3, 4]])
        assert kind.get(out).tolist() == [1, 0, 9]


@mutable_kinds
def test_one_number_serves_every_index(satom, kind):
    out, index = kind.put(np.zeros((3, 2)), "float32"), kind.put([2] * 1000 + [0])
    for value in (1, 1.0, True, np.float64(1), kind.put(1, "int32")):
        satom.scatter(out, index, value)
    satom.scatter(out, 1, [7, 8])
    satom.scatter(out, kind.put(1), 1)
    assert kind.get(out).tolist() == [[5, 5], [8, 9], [5000, 5000]]


@mutable_kinds
def test_empty_arrays_change_nothing(satom, kind):
    for shape in [(3,), (3, 2), (0,), (3, 0)]:
        out = kind.put(np.ones(shape), "int32")
        for index, values in [([], []), ([], 1), (kind.put([], "int64"), kind.put([], "float64"))]:
            satom.scatter(out, index, values)
        assert_array_equal(kind.get(out), np.ones(shape))


@mutable_kinds
def test_a_strided_target_is_changed_in_place(satom, kind):
    whole = kind.put(np.zeros((3, 4)), "int32")
    satom.scatter(whole[:, 1], [0, 2, 2], [1, 2, 3])
    satom.scatter(whole.T, [3], [[7, 8, 9]])
    assert kind.get(whole).tolist() == [[0, 1, 0, 7], [0, 0, 0, 8], [0, 5, 0, 9]]


@mutable_kinds
def test_the_target_may_also_be_the_index_and_the_values(satom, kind):
    order = kind.put([1, 2, 0, 3])
    satom.scatter(order, order, order, "assign")
    assert kind.get(order).tolist() == [0, 1, 2, 3]


@mutable_kinds
@pytest.mark.parametrize("step", [1, 2])
def test_a_bad_index_is_raised_by_its_own_call_and_the_rest_are_applied(satom, kind, step):
    out = kind.put(np.zeros(3 * step), "int64")[::step]
    for bad in (3, -1, 2**40):
        with pytest.raises(IndexError, match=f"index {bad} at position 1 is out of range for 3"):
            satom.scatter(out, kind.put([0, bad, 2]), 1)
    satom.scatter(out, [1], 1)
    assert kind.get(out).tolist() == [3, 1, 3]


@mutable_kinds
def test_a_bool_target_stays_bool(satom, kind):
    seen = kind.put([False] * 3)
    satom.scatter(seen, [0, 0, 2], [True, False, False], "max")
    with pytest.raises(ValueError, match="`values` holds int64 values, from 2 to 2, that bool"):
        satom.scatter(seen, [1], 2, "assign")
    assert kind.get(seen).tolist() == [True, False, False]


@pytest.mark.parametrize("form", UNTIDY)
def test_untidy_index_and_values(satom, form):
    index, values = RANDOM.integers(0, 9, 50), RANDOM.integers(0, 99, (50, 3)).astype("float32")
    out = np.zeros((9, 3), "float32")
    satom.scatter(out, untidy_forms(index)[form], untidy_forms(values)[form])
    assert_array_equal(out, expected(np.zeros((9, 3)), index, values))


@pytest.mark.parametrize("form", ["reversed", "byte-swapped", "unaligned", "field", "unmasked"])
def test_untidy_target(satom, form):
    out = untidy_forms(np.array([1.0, 2.0, 3.0]))[form]
    satom.scatter(out, [2, 2], [10, 20])
    assert out.tolist() == [1, 2, 33]


def cells(dtype="float32"):
    return np.zeros(3, dtype)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([0, 0], [0], [1]), TypeError, "`out` is of type list"),
        ((untidy_forms(cells())["read-only"], [0], [1]), ValueError, "`out` is read-only"),
        ((np.zeros(()), [0], [1]), ValueError, "`out` has no axes"),
        ((np.ndarray(3, buffer=np.zeros(1), strides=0), [0], 1), ValueError, "`out` is broadcast"),
        ((cells(complex), [0], [1]), TypeError, "`out` holds complex128"),
        ((cells(object), [0], [1]), TypeError, "`out` holds object"),
        ((cells(bool), [0], [1]), TypeError, "`out` holds bool, which has no sums"),
        ((cells(), [0.0], [1]), TypeError, "`index` holds float64, and must hold integers"),
        ((cells(), [True], [1]), TypeError, "`index` holds bool"),
        ((cells(), [2**70], [1]), IndexError, "`index` holds numbers that fit no"),
        ((cells(), [2**64 - 1], [1]), IndexError, "index 18446744073709551615 at position 0"),
        ((cells()[:0], [0], [1]), IndexError, "out of range for 0 cells"),
        ((np.zeros((3, 0)), [3], 1), IndexError, "out of range for 3 cells"),
        ((cells(), [0, 1], [1, 2, 3]), ValueError, r"\(3,\), which does not broadcast to \(2,\)"),
        ((cells(), [0, None], 1), ValueError, "`index` is null at position 1"),
        ((cells(), [0], None), TypeError, "`values` must hold numbers, and is None"),
        ((cells(), [0], np.zeros(1, "M8[s]")), TypeError, r"`values` holds datetime64\[s\]"),
        ((np.ma.array(cells(), mask=[0, 1, 0]), [0], 1), ValueError, "`out` has masked values"),
        ((cells(), [0], []), ValueError, r"`values` has shape \(0,\)"),
        ((cells(), [], [1, 2]), ValueError, r"`values` has shape \(2,\)"),
        ((np.zeros((3, 2)), [0, 1, 2], [1, 2, 3]), ValueError, r"broadcast to \(3, 2\)"),
        ((cells(), [0], np.array([1e39])), ValueError, "`values` holds float64 .* float32 cannot"),
        ((cells("int32"), [0], [1.5]), ValueError, "`values` holds float64 .* int32 cannot"),
        ((cells(), [0], [1], "sum"), ValueError, "`op` is 'sum', and must be one of 'add'"),
        ((cells(), [0], [1], "mul", True), ValueError, "`reproducible`"),
    ],
)
def test_refusals_name_the_argument_and_change_nothing(satom, arguments, error, message):
    with pytest.raises(error, match=message):
        satom.scatter(*arguments)
    assert not np.any(arguments[0])


def test_an_index_for_each_axis_is_not_taken_for_rows(satom):
    grid = np.zeros((2, 2))
    for index in (np.nonzero(np.eye(2)), (0, 1)):
        with pytest.raises(TypeError, match="`index` is a tuple"):
            satom.scatter(grid, index, 1)
    satom.scatter(grid.reshape(-1), (0, 3), 1)
    assert grid.tolist() == [[1, 0], [0, 1]]


@mutable_kinds
def test_values_broadcast_and_round_as_in_numpy(satom, kind):
    index = np.array([[0, 2], [2, 1]])
    for shape in [(), (1,), (3,), (2, 1), (1, 2, 3), (2, 1, 1)]:
        values = RANDOM.random(shape)
        out = kind.put(np.zeros((3, 3)), "float32")
        satom.scatter(out, kind.put(index), kind.put(values), "max")
        assert_array_equal(kind.get(out), expected(np.zeros((3, 3), "f4"), index, values, "max"))
    satom.scatter(out, [0, 1], kind.put([[np.inf], [0.1]]), "assign")
    assert kind.get(out)[:2, 0].tolist() == [np.inf, np.float32(0.1)]


@mutable_kinds
def test_null_values_are_skipped_and_keep_their_positions(satom, kind):
    out = kind.put([[9, 9]] * 3)
    satom.scatter(out, kind.put([0, 0, 1, 2]), [[1, 2], [3, None], None, [None, 4]])
    satom.scatter(out, [1, 2], np.ma.array([np.nan, 5], mask=[1, 0]))
    satom.scatter(out, [0, 1], np.ma.masked)
    assert kind.get(out).tolist() == [[13, 11], [9, 14], [9, 18]]
    with pytest.raises(IndexError, match="index 7 at position 2"):
        satom.scatter(out, [0, 1, 7], [None, None, [1, 1]])


@mutable_kinds
@pytest.mark.parametrize("op", ["argmin", "argmax"])
@pytest.mark.parametrize("row", [(), (3,), (0,)])
def test_argmin_and_argmax(satom, kind, op, row):
    index, values = RANDOM.integers(0, 5, 60), RANDOM.integers(0, 9, (60, *row)).astype("float32")
    out = kind.put(np.full((12, *row), -7), "float32")[::2]
    positions = kind.get(satom.scatter(out, kind.put(index), kind.put(values), op))
    assert positions.dtype == np.int64 and np.all(positions[5] == -1)
    assert np.all(kind.get(out)[5] == -7)
    for cell in range(5):
        (rows,) = np.nonzero(index == cell)
        assert_array_equal(positions[cell], rows[getattr(values[rows], op)(axis=0)])
        assert_array_equal(kind.get(out)[cell], getattr(values[rows], op[3:])(axis=0))


@only("numpy")
def test_a_target_that_overlaps_itself_is_refused(satom, kind):
    for strides in itertools.product(range(-4, 5), repeat=2):
        memory = np.zeros(33, "int64")
        view = as_strided(memory[16:], (3, 3), [8 * step for step in strides])
        if len({strides[0] * i + strides[1] * j for i in range(3) for j in range(3)}) == 9:
            satom.scatter(view, [0, 1, 2], 1)
            assert (view == 1).all() and memory.sum() == 9
        else:
            with pytest.raises(ValueError, match="`out` is broadcast or overlaps itself"):
                satom.scatter(view, [0, 1, 2], 1)


@only("torch-cpu", "torch-cuda")
def test_a_tensor_that_overlaps_itself_is_refused(satom, kind):
    with pytest.raises(ValueError, match="`out` is broadcast or overlaps itself"):
        satom.scatter(kind.put([0] * 5).unfold(0, 3, 1), [0, 1, 2], 1)


@only("numpy", "torch-cpu", "torch-cuda", "cupy-cuda")
@pytest.mark.parametrize("step", [1, 2])
def test_any_bool_but_zero_is_true(satom, kind, step):
    raw = kind.put(np.repeat([0, 1, 255, 2], step), "uint8")
    flags = raw.view(kind.put([True]).dtype)[::step]
    for bins in [(2,), (2, (0, 1)), ([0, 0.5, 1],)]:
        assert kind.get(satom.histogram(flags, *bins)).tolist() == [1, 3]
    assert satom.histogram([0, 1, 2], flags[::2]).tolist() == [2]
    for dtype in ("uint8", "int8", "int64", "float32"):
        out = kind.put([0], dtype)
        satom.scatter(out, [0] * 4, flags)
        assert kind.get(out).tolist() == [3]
    out = kind.put([False] * 4)
    satom.scatter(out, [0, 1, 2, 3], flags, "max")
    assert kind.get(out).view("uint8").tolist() == [0, 1, 1, 1]
    sketch, seen = satom.HyperLogLog(device=kind.device), satom.Set("uint8", device=kind.device)
    for _ in range(2):
        sketch.add(flags)
        seen.insert(flags)
    assert round(sketch.estimate()) == len(seen) == 2

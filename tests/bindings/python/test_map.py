"""satom.Map and satom.Set against Python's dict and set."""

import datetime
import gc
from decimal import Decimal

import numpy as np
import pytest
from bindings.python.kinds import UNTIDY, every_kind, only, untidy_forms
from numpy.testing import assert_array_equal

RANDOM = np.random.default_rng(3)


def as_dict(items, get=np.asarray):
    keys, values = (get(column).tolist() for column in items)
    assert len(set(keys)) == len(keys)
    return dict(zip(keys, values, strict=True))


@every_kind
@pytest.mark.parametrize(
    ("key", "value"), [("int64", "float64"), ("int32", "int32"), ("float32", "uint8")]
)
def test_a_map_follows_a_dict(satom, kind, key, value):
    table, model = satom.Map(key, value, device=kind.device), {}
    steps = {
        "insert": lambda old, new: old,
        "assign": lambda old, new: new,
        "add": lambda old, new: old + new,
        "min": min,
        "max": max,
    }
    for step, fold in steps.items():
        folds = step not in ("insert", "assign")
        keys = RANDOM.choice(9000, 5000, replace=step != "insert") - 100
        values = RANDOM.integers(0, 20, 5000)
        given = kind.put(keys, key), kind.put(values, value)
        assert (table.apply(*given, op=step) if folds else getattr(table, step)(*given)) is None
        for k, v in zip(keys.tolist(), values.tolist(), strict=True):
            model[k] = fold(model[k], v) if k in model else v
        unwanted = RANDOM.integers(0, 9000, 500)
        table.erase(kind.put(unwanted, key))
        for k in unwanted.tolist():
            model.pop(k, None)
        assert len(table) == len(model)
        assert as_dict(table.items(), kind.get) == model

    wanted = np.arange(-200, 9000).reshape(2, -1)
    values, found = map(kind.get, table.find(kind.put(wanted, key)))
    assert (values.dtype, found.dtype) == (value, bool)
    assert values.tolist() == [[model.get(k, 0) for k in row] for row in wanted.tolist()]
    assert_array_equal(found, np.isin(wanted, list(model)))
    assert_array_equal(kind.get(table.contains(kind.put(wanted, key))), found)


@every_kind
def test_a_set_follows_a_set(satom, kind):
    keys = RANDOM.integers(-3000, 3000, 10_000)
    like = kind.put([], "int16")
    table = satom.Set(like.dtype, 10, like.device)
    table.insert(kind.put(keys))
    table.erase(kind.put(keys[:100], "int16")[::2])
    model = set(keys.tolist()) - set(keys[:100:2].tolist())
    assert len(table) == len(model)
    assert sorted(kind.get(table.items()).tolist()) == sorted(model)
    assert_array_equal(kind.get(table.contains(kind.put(keys))), np.isin(keys, list(model)))


@every_kind
def test_empty_and_0d_arrays_and_one_value_for_all_keys(satom, kind):
    table = satom.Map("int64", "int32", device=kind.device)
    for call in (table.insert, table.assign, table.apply):
        call(kind.put([]), kind.put([]))
        call([], 1)
    table.erase(kind.put([]))
    assert not table and as_dict(table.items(), kind.get) == {}
    assert [kind.get(column).shape for column in table.find(kind.put([]))] == [(0,), (0,)]
    table.apply(kind.put([5, 5, 6]), 1)
    table.apply([6], kind.put(10))
    table.insert(kind.put(7), 8)
    assert as_dict(table.items(), kind.get) == {5: 2, 6: 11, 7: 8}
    assert [kind.get(column).tolist() for column in table.find(kind.put(6))] == [11, True]


@only("numpy", "cupy-cuda")
def test_python_integers_reach_both_ends_of_64_bits(satom, kind):
    for dtype, keys in [("int64", [-(2**63), -1, 0, 2**63 - 1]), ("uint64", [0, 2**63, 2**64 - 1])]:
        table = satom.Map(dtype, dtype, device=kind.device)
        table.insert(keys, keys[::-1])
        items = table.items()
        assert {type(column) for column in items} == {np.ndarray}
        assert as_dict(items) == dict(zip(keys, keys[::-1], strict=True))
        assert table.find(keys[-1]) == (keys[0], True)
        assert keys[-1] in table and keys[-1] - 1 not in table


@pytest.mark.parametrize("form", UNTIDY)
def test_untidy_keys_and_values(satom, form):
    keys = np.arange(12).reshape(3, 4)
    table = satom.Map(np.int32, np.float32)
    table.insert(untidy_forms(keys)[form], untidy_forms(keys / 4)[form])
    table.erase(untidy_forms(keys[:1])[form])
    values, found = table.find(untidy_forms(keys)[form])
    assert_array_equal(found, keys >= 4)
    assert_array_equal(values, keys / 4 * found)


def test_types_as_python_and_numpy_spell_them(satom):
    for given, name in [
        (int, "int64"),
        (float, "float64"),
        (">u2", "uint16"),
        (np.half, "float16"),
    ]:
        table = satom.Map(given, np.dtype(given))
        assert (table.key_dtype, table.value_dtype, table.device) == (name, name, "cpu")
    assert repr(satom.Set("i1")) == "<satom.Set of int8 on cpu>"


def test_bfloat16_serves_without_a_library_that_has_it(satom):
    table = satom.Map("bfloat16", "bfloat16")
    table.insert([1, 0.5], np.float32([384, -0.25]))
    table.apply(1, 2)
    table.apply([0.5], [0.1], "max")
    assert as_dict(column.astype(float) for column in table.items()) == {1: 386, 0.5: 0.10009765625}
    assert table.find(1)[0] == 386


def test_refusals_name_the_argument_and_change_nothing(satom):
    table = satom.Map("int32", "uint8")
    for error, message, call in [
        (ValueError, "`keys` holds int64 .* int32 cannot", lambda: table.insert([1, 2**32 + 2], 1)),
        (ValueError, "`keys` holds float64", lambda: table.insert([1.5], 1)),
        (ValueError, "`keys` is null at position 1", lambda: table.apply([1, None], 1)),
        (ValueError, "`keys` is null at position 0", lambda: table.find([None])),
        (ValueError, "`values` is null at position 1", lambda: table.assign([1, 2], [1, None])),
        (ValueError, "`seed` is -1", lambda: satom.Set(int, seed=-1)),
        (ValueError, "`values` holds int64 .* uint8 cannot", lambda: table.assign([1], [-1])),
        (ValueError, r"`values` has shape \(3,\)", lambda: table.apply([1, 2], [1, 2, 3])),
        (TypeError, "`keys` .* holds a str", lambda: table.insert(["a"], [1])),
        (ValueError, "`op` is 'mul'", lambda: table.apply([1], [1], "mul")),
        (TypeError, "`key_dtype` is str", lambda: satom.Map(str, int)),
        (TypeError, "`value_dtype` is bool", lambda: satom.Map(int, bool)),
        (TypeError, "`value_dtype` is None", lambda: satom.Map(int, None)),
        (TypeError, "`key_dtype` is 'integer!'", lambda: satom.Set("integer!")),
        (ValueError, "`capacity` is -1", lambda: satom.Set(int, -1)),
        (MemoryError, str(2**62), lambda: satom.Set(int, 2**62)),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert len(table) == 0


def test_in_takes_one_key(satom):
    seen = satom.Set("int64")
    seen.insert([1, 2])
    for keys in ([], [1], [1, 2]):
        with pytest.raises(TypeError, match="`in` takes one: use contains"):
            assert keys in seen


@every_kind
def test_a_key_outside_the_key_type_is_absent(satom, kind):
    table = satom.Map("uint8", "int32", device=kind.device)
    table.insert([0, 44, 255], [1, 2, 3])
    for dtype, keys in [("int64", [300, 44, -1, 256]), ("float32", [np.nan, 44, 0.5, 1e30])]:
        given = kind.put(keys, dtype).reshape(2, 2)
        values, found = map(kind.get, table.find(given))
        assert (values.dtype, values.tolist()) == ("int32", [[0, 2], [0, 0]])
        assert found.tolist() == kind.get(table.contains(given)).tolist() == (values != 0).tolist()
    assert table.contains([-1, 2**63, 2**70, 255, 0.5]).tolist() == [0, 0, 0, 1, 0]
    assert [key in table for key in (300, 2**64, Decimal("0.5"), Decimal("44.0"))] == [0, 0, 0, 1]
    table.erase(kind.put([256, 44, -1]))
    table.erase(512)
    assert as_dict(table.items()) == {0: 1, 255: 3}


def test_a_float_key_is_not_found_by_its_neighbours(satom):
    for dtype in ("float32", "bfloat16"):
        table = satom.Map(dtype, dtype)
        table.insert([0.1, 2**24, np.inf], 2)
        assert table.find([0.1, 2**24 + 1, 2**24, 1e300])[0].tolist() == [2, 0, 2, 0]
        assert table.contains(np.float64([0.1, 2**24 + 1, 2**24])).tolist() == [0, 0, 1]


@only("numpy", "torch", "cupy-stream", "jax")
def test_values_broadcast_and_round(satom, kind):
    table = satom.Map("int64", "float32", device=kind.device)
    keys = kind.put([[1, 2], [3, 1]])
    table.apply(keys, kind.put([0.5, 0.25]))
    table.apply(keys, kind.put([[10], [20]]))
    table.apply(keys, [None, 100])
    table.assign(kind.put([4, 5]), kind.put([0.1]))
    tenth = np.float32(0.1)
    assert as_dict(table.items(), kind.get) == {1: 130.75, 2: 110.25, 3: 20.5, 4: tenth, 5: tenth}


def test_float_keys_are_equal_by_value_or_by_bits(satom):
    keys = np.array([0, 2**63, 0x7FF8 << 48, (0xFFF8 << 48) + 1], "uint64").view("float64")
    for by_bits, counts in [(False, [2] * 4), (True, [1] * 4)]:
        table = satom.Map(float, int, keys_by_bits=by_bits)
        table.apply(keys, 1)
        assert (table.keys_by_bits, table.find(keys)[0].tolist()) == (by_bits, counts)


def test_times_are_one_key_in_any_unit(satom):
    seconds = np.array([0, 86400, 86401], "M8[s]")
    for table in (satom.Map("int64", int), satom.Map("datetime64[ns]", int)):
        for unit in ("s", "ms", "ns"):
            table.apply(seconds.astype(f"M8[{unit}]"), 1)
        table.apply([datetime.date(1970, 1, 2)], 1)
        table.apply(*table.items())
        assert table.find(seconds)[0].tolist() == [6, 8, 6]
        assert table.contains(np.array([0, 1], "M8[ms]")).tolist() == [True, False]
        assert np.datetime64("9999-12-31") not in table
        assert_array_equal(np.sort(table.items()[0]), seconds)
        with pytest.raises(TypeError, match=r"holds timedelta64\[s\], which cannot be taken as"):
            table.contains(np.timedelta64(0, "s"))
    coarse, numbers = satom.Set("M8[s]"), satom.Set(int)
    with pytest.raises(ValueError, match=r"position 1 that datetime64\[s\] cannot hold"):
        coarse.insert(np.array([0, 1], "M8[ms]"))
    numbers.insert([1])
    assert datetime.date(1970, 1, 2) in numbers
    with pytest.raises(TypeError, match="int64 numbers, which have no unit"):
        numbers.insert(seconds)


@only("numpy", "cupy-stream")
def test_clear(satom, kind):
    table = satom.Set("int64", device=kind.device)
    table.insert(kind.put(np.arange(1000)))
    table.clear()
    assert len(table) == 0
    table.insert(kind.put([5]))
    assert kind.get(table.items()).tolist() == [5]


def test_a_seed_fixes_the_hash(satom):
    def order(seed):
        table = satom.Set(int, 4000, seed=seed)
        for key in range(0, 10**9, 10**7):
            table.insert(key)
        return table.items().tolist()

    assert order(0) == order(0) != order(1) == order(1)
    assert order(None) != order(None)


def test_a_view_follows_its_map_and_keeps_it(satom):
    table = satom.Map(int, int)
    view = table.view()
    small = view.tobytes()
    table.insert(np.arange(10_000), 1)
    grown = table.view().tobytes()
    del table
    gc.collect()
    assert small != grown == view.tobytes()


COUNT = """
#include <satom/map.h>

extern "C" __global__ void count(satom_map_view view, const long long *keys) {
    const int one = 1;
    satom_map_apply_item(view, SATOM_OP_ADD, &keys[threadIdx.x], &one);
}"""


@only("cupy-cuda")
@pytest.mark.parametrize("launcher", ["satom", "cupy"])
def test_a_kernel_takes_a_view(satom, kind, kernel_from, launcher):
    if launcher == "satom":
        count = kernel_from(COUNT, "count", kind.device)
    else:
        count = kind.cupy.RawKernel(COUNT, "count", ("-std=c++17", f"-I{satom.get_include()}"))
    table = satom.Map("int64", "int32", device=kind.device)
    view = table.view()
    table.insert(kind.put(np.arange(10_000)), 0)
    count((1,), (4,), (view, kind.put([7, -1, 7, 7])))
    assert len(table) == 10_001
    assert table.find([7, -1, 8])[0].tolist() == [3, 1, 0]

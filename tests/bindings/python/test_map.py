"""satom.Map and satom.Set against Python's dict and set."""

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
        repeats = step not in ("insert", "assign")
        keys = RANDOM.choice(9000, 5000, replace=repeats) - 100
        values = RANDOM.integers(0, 20, 5000)
        given = kind.put(keys, key), kind.put(values, value)
        assert (table.apply(*given, op=step) if repeats else getattr(table, step)(*given)) is None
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
        (ValueError, "`keys` holds int64", lambda: table.find(2**32)),
        (ValueError, "`keys` holds float64", lambda: table.erase([1.5])),
        (ValueError, "`values` holds int64 .* uint8 cannot", lambda: table.assign([1], [-1])),
        (
            ValueError,
            r"`values` has shape \(1,\), but `keys` has",
            lambda: table.apply([1, 2], [1]),
        ),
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

"""The same seeded values, in every container and encoding, get the answer of a serial model."""

import bisect
from collections import Counter

import numpy as np
import pytest
from bindings.python.containers import KINDS, everywhere

LENGTH = 70
NUMBERS = ["bool", "int8", "int64", "uint64", "float32", "float64", "decimal"]


@pytest.fixture(
    params=[
        pytest.param((0, False, "cpu"), id="numpy"),
        pytest.param((1, True, "cpu"), id="libraries", marks=pytest.mark.frameworks),
        pytest.param((2, False, "cuda:0"), id="gpu", marks=pytest.mark.gpu),
        *(pytest.param((n, True, "cpu"), id=f"{n}", marks=pytest.mark.full) for n in range(3, 12)),
    ]
)
def sample(request):
    seed, with_libraries, device = request.param
    if with_libraries:
        for library in ("pandas", "pyarrow", "polars"):
            pytest.importorskip(library)

    class Sample:
        def __init__(self, kind, has_nulls=True, value_of=None):
            self.random, self.kind, self.device = np.random.default_rng(seed), kind, device
            small = self.random.integers(-20, 20, LENGTH).repeat(self.random.integers(1, 4, LENGTH))
            self.values = list(map(value_of or KINDS[kind][2], small[:LENGTH].tolist()))
            for at in self.random.integers(1, LENGTH, 12 * has_nulls):
                self.values[at] = None
            self.present = [value for value in self.values if value is not None]

        def check(self, call, expected):
            forms = everywhere(self.kind, self.values, self.random, with_libraries)
            for name, form in forms.items():
                # A NumPy array without nulls has a device, which is not the GPU.
                is_elsewhere = isinstance(form, np.ndarray) and None not in self.values
                if device == "cpu" or not is_elsewhere:
                    assert call(form) == expected, name

    return Sample


@pytest.mark.parametrize("kind", KINDS)
def test_a_sketch(satom, sample, kind):
    column = sample(kind)

    def registers(items, device=column.device):
        sketch = satom.HyperLogLog(12, device=device)
        sketch.add(items)
        assert round(sketch.estimate()) == pytest.approx(len(set(column.present)), abs=1)
        return sketch.to_bytes()

    dtype = KINDS[kind][0]
    column.check(registers, registers(np.array(column.present, dtype or object), "cpu"))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "string"])
def test_a_histogram(satom, sample, kind):
    column = sample(kind)
    present, low, high = column.present, min(column.present), max(column.present)
    width = high - low
    bins = Counter(min(3, int(4 * (value - low) // width)) for value in present)
    even = [bins[at] for at in range(4)]
    column.check(lambda form: satom.histogram(form, 4).tolist(), even)
    column.check(lambda form: satom.histogram(form, 4, (low, high)).tolist(), even)
    edges = [KINDS[kind][2](n) for n in (-9, 0, 3, 11)]
    inside = [value for value in present if edges[0] <= value <= edges[-1]]
    bins = Counter(min(2, bisect.bisect(edges, value) - 1) for value in inside)
    column.check(lambda form: satom.histogram(form, edges).tolist(), [bins[at] for at in range(3)])


@pytest.mark.parametrize("kind", NUMBERS)
def test_values(satom, sample, kind):
    column, keys = sample(kind), np.arange(LENGTH) * 7 % 11
    dtype = KINDS[kind][0] if "64" in kind else "float64"
    pairs = zip(keys.tolist(), column.values, strict=True)
    pairs = [(key, np.array(value, dtype).item()) for key, value in pairs if value is not None]

    def assigned(form):
        out = np.zeros(11, dtype)
        satom.scatter(out, keys, form, "assign")
        return out.tolist()

    def greatest(form):
        table = satom.Map("int8", dtype, device=column.device)
        table.apply(keys.tolist(), form, "max")
        return dict(zip(*(side.tolist() for side in table.items()), strict=True))

    column.check(assigned, [dict(pairs).get(key, 0) for key in range(11)])
    column.check(greatest, dict(sorted(pairs)))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("string", "wide decimal")])
def test_keys(satom, sample, kind):
    column, dtype = sample(kind, has_nulls=False), KINDS[kind][0] or "float64"
    table = satom.Map("uint8" if kind == "bool" else dtype, "int32", device=column.device)
    counts = Counter(column.values)

    def counted(form):
        table.clear()
        table.apply(form, 1)
        return len(table), table.find(column.values)[0].tolist()

    column.check(counted, (len(counts), [counts[key] for key in column.values]))
    column.check(lambda form: table.find(form)[0].tolist(), [counts[key] for key in column.values])


@pytest.mark.parametrize("kind", ["int8", "int64", "uint64"])
def test_an_index(satom, sample, kind):
    def counted(form):
        out = np.zeros(21, "int32")
        satom.scatter(out, form, 1)
        return out.tolist()

    column = sample(kind, has_nulls=False, value_of=abs)
    column.check(counted, np.bincount(column.values, minlength=21).tolist())


@pytest.mark.parametrize("kind", ["int8", "int64", "timestamp", "decimal"])
def test_a_null_index_or_key_is_refused_by_position_and_nothing_changes(satom, sample, kind):
    column, out = sample(kind), np.zeros(3)
    table = satom.Set("int64", device=column.device)
    for name, call in [("keys", table.insert), ("index", lambda form: satom.scatter(out, form, 1))]:

        def refusal(form):
            with pytest.raises(ValueError) as error:
                call(form)  # noqa: B023
            return str(error.value).split(":")[0]

        column.check(refusal, f"`{name}` is null at position {column.values.index(None)}")
    assert not (len(table) or out.any())

"""Float keys are equal by value, or on request by bits, on every path that a key can take."""

import numpy as np
import pytest
from algorithms.map.inputs import any_values
from algorithms.map.reference import CheckedMap, bits_of, numbers
from support.libsatom import FLOATS, code_of
from support.maps import FIXED, KEYS_BY_BITS, SLICE_BYTES, bits_type, slot_bytes


class ByValue(CheckedMap):
    """The reference knows one zero and one NaN. The library gets any of them, afresh each time."""

    def disguised(self, keys):
        sign, infinity = bits_of([-0.0, np.inf], self.key_word)
        noise = any_values(self.rng, self.key_word, len(keys))
        values = numbers(keys, self.key_word)
        any_nan = np.where(noise & ~(sign | infinity), noise | infinity, keys | sign)
        return np.select([values == 0, np.isnan(values)], [noise & sign, any_nan], keys)

    def write(self, how, keys, *rest):
        return super().write(how, self.disguised(keys), *rest)

    def find(self, keys):
        return super().find(self.disguised(keys))

    def contains(self, keys):
        return super().contains(self.disguised(keys))

    def erase(self, keys):
        self.call("erase", self.device.put(self.disguised(keys)), len(keys))
        self.forget(np.sort(keys))


@pytest.fixture
def by_value(device, rng):
    made = []

    def make(*words, **options):
        made.append(ByValue(device, *words, **options))
        made[-1].rng = rng
        return made[-1]

    yield make
    for table in made:
        table.destroy()


def keys_of(rng, word, count, rows):
    """Half are zeros and NaNs. The least subnormals and the infinities are there too."""
    special = bits_of([0.0, np.nan], word)
    sign, infinity = bits_of([-0.0, np.inf], word)
    others = any_values(rng, word, count)
    others = others[np.abs(numbers(others, word)) > 0]
    pool = np.append(others, np.array([1, sign | 1, infinity, sign | infinity], bits_type(word)))
    keys = np.where(rng.random(rows) < 0.5, rng.choice(special, rows), rng.choice(pool, rows))
    return np.concatenate([special, special, pool[-4:], keys])


def every_call(rng, table, keys):
    for how in ["insert", "assign", "add", "min"] if table.value_word else ["insert"]:
        table.run(how, keys, any_values(rng, table.value_word, len(keys)))
        table.check()
        table.look_up(keys)
        table.erase(keys[:2])
        table.look_up(keys)
    table.insert(keys)
    table.check()


@pytest.mark.parametrize("word", FLOATS)
@pytest.mark.parametrize("value_word", [None, "u8", "u32", "u64"])
def test_one_zero_and_one_nan(by_value, rng, word, value_word):
    for count, rows in [(10, 50), (10, 70_000), (40_000, 70_000)]:
        every_call(rng, by_value(word, value_word), keys_of(rng, word, count, rows))


@pytest.mark.parametrize(
    "device",
    [pytest.param("cpu", marks=pytest.mark.full), pytest.param("cuda:0", marks=pytest.mark.gpu)],
    indirect=True,
)
@pytest.mark.parametrize("words", [("f32", None), ("f64", "u64"), ("f16", "u32")], ids=str)
def test_batches_that_a_gpu_sorts(by_value, rng, words):
    slots = 1024 * SLICE_BYTES // slot_bytes(*words)
    table = by_value(*words, capacity=int(slots * 0.8) - 100, flags=FIXED)
    every_call(rng, table, keys_of(rng, words[0], 300_000, 2**20))


@pytest.mark.parametrize("word", FLOATS)
def test_by_bits(new_map, rng, word):
    table = new_map(word, "u32", flags=KEYS_BY_BITS)
    signed = bits_of([0.0, -0.0, np.nan, -np.nan], word)
    every_call(rng, table, np.concatenate([signed, any_values(rng, word, 20_000)]))
    assert (table.info.flags, table.info.key_type) == (KEYS_BY_BITS, code_of(word))


def test_nans_do_not_make_a_map_grow(by_value):
    keys = bits_of(np.append(np.arange(2000), np.full(200_000, np.nan)), "f64")
    table = by_value("f64")
    table.insert(keys)
    assert table.size() == 2001 and table.info.capacity < 10_000

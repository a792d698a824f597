"""Seeded sequences of calls, against the reference."""

import numpy as np
import pytest
from algorithms.map.inputs import ALL_WIDTHS, any_values, distinct_keys, drawn, edge_bits, highest
from support.maps import FOLDS, KEYS_BY_BITS

# The largest is shared among CPU threads.
BATCHES = [0, 1, 2, 31, 33, 300, 1025, 5000, 20_000, 100_001]
PATTERNS = ["uniform", "uniform", "uniform", "zipf", "sorted", "equal"]


def take_a_step(rng, table, pool):
    keys = drawn(
        rng, pool[: rng.integers(len(pool)) + 1], rng.choice(BATCHES), rng.choice(PATTERNS)
    )
    values = any_values(rng, table.value_word, len(keys))
    writes = ["assign", *FOLDS] if table.value_word else ["insert"]
    match rng.choice(["insert", "write", "write", "erase", "erase", "rare"]):
        case "insert":
            table.insert(keys, values)
        case "write":
            table.run(rng.choice(writes), keys, values)
        case "erase":
            table.erase(keys)
        case "rare" if rng.random() < 0.3:
            table.clear()
        case "rare" if rng.random() < 0.5:
            table.call("reserve", int(rng.integers(len(pool))))
        case "rare":
            table.view()
    if rng.random() < 0.3:
        table.look_up(rng.permutation(np.append(keys, pool)))
        table.check()


@pytest.mark.parametrize(("key_word", "value_word"), ALL_WIDTHS)
@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 12))]
)
def test_sequence(new_map, key_word, value_word, seed):
    rng = np.random.default_rng([seed, ALL_WIDTHS.index((key_word, value_word))])
    table = new_map(key_word, value_word, seed=seed, max_load=rng.choice([0, 0.5, 0.9, 0.95]))
    pool = distinct_keys(rng, key_word, 40_000)
    for _ in range(40):
        take_a_step(rng, table, pool)
    table.look_up(pool)
    table.check()


@pytest.mark.parametrize(("key_word", "value_word"), ALL_WIDTHS)
def test_keys_and_values_that_look_like_sentinels(new_map, key_word, value_word):
    table, keys = new_map(key_word, value_word), edge_bits(key_word)
    values = edge_bits(value_word or "u8")
    table.look_up(keys)
    table.insert(keys[4:], values[:4])
    table.look_up(keys)
    table.insert(keys, values)
    table.call("reserve", 5000)
    table.check()
    table.erase(keys[1::2])
    table.look_up(keys)
    table.run("assign" if value_word else "insert", keys, np.full(8, values[0]))
    table.check()
    assert table.size() == 8


@pytest.mark.parametrize(("key_word", "value_word"), [("u8", None), ("i16", "i8"), ("f16", "f64")])
def test_every_key_of_a_type(new_map, key_word, value_word):
    table = new_map(key_word, value_word, flags=KEYS_BY_BITS)
    table.insert(np.arange(highest(key_word) + 1))
    table.check()
    assert table.size() == highest(key_word) + 1


@pytest.mark.parametrize("how", ["insert", "assign"])
@pytest.mark.parametrize("word", ["u16", "u32", "u64"])
def test_a_repeated_key_keeps_one_value_whole(new_map, rng, how, word):
    """All of a value's bytes are equal, so parts of two make a value that the batch lacks."""
    table = new_map(word, word, capacity=100)
    keys = drawn(rng, distinct_keys(rng, word, 20), 200_000)
    table.run(how, keys, rng.integers(256, size=len(keys), dtype=np.uint64) * (2**64 // 255))
    table.check()

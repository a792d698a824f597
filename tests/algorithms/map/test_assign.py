"""An assign keeps a repeated key's last value. CheckedMap holds every assign to that, and these
batches aim at each way in which rows could lose their order."""

import numpy as np
import pytest
from algorithms.map.inputs import (
    ALL_WIDTHS,
    MAIN_WIDTHS,
    any_values,
    distinct_keys,
    drawn,
    edge_bits,
    map_of,
)

NO_LIMIT = 2**64 - 1
# More than one round on any device: an H100 takes 1.6 M rows at a time.
MANY = 3_500_001

at_length = pytest.mark.parametrize(
    "device",
    [pytest.param("cpu", marks=pytest.mark.full), pytest.param("cuda:0", marks=pytest.mark.gpu)],
    indirect=True,
)


def assign(rng, table, keys):
    table.run("assign", keys, any_values(rng, table.value_word, len(keys)))


@pytest.mark.parametrize("widths", [pair for pair in ALL_WIDTHS if pair[1]], ids=str)
def test_every_width(new_map, rng, widths):
    """The rows are enough for two threads, and their numbers overflow a narrow value."""
    table, pool = new_map(*widths), distinct_keys(rng, widths[0], 3000)
    assign(rng, table, drawn(rng, pool, 70_001))
    assign(rng, table, drawn(rng, pool, 300))
    table.check()


@pytest.mark.parametrize("device", ["cpu"], indirect=True)
@pytest.mark.parametrize(
    ("threads", "limit"), [(1, 0), (1, NO_LIMIT), (3, 0), (3, 80_000), (3, NO_LIMIT), (7, NO_LIMIT)]
)
def test_any_team_and_scratch(device, new_map, rng, threads, limit):
    device.call("stream_set_threads", threads)
    device.call("stream_set_scratch_limit", limit)
    table = new_map("u32", "u32")
    for keys in 500, 40_000:
        assign(rng, table, drawn(rng, distinct_keys(rng, "u32", keys), threads * 2**15 + 40_000))
    table.check()


@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_keys_that_all_go_to_one_thread(device, new_map, rng):
    """Its bins fill, and cut the rounds short. Keys are listed by slice, and so by owner."""
    device.call("stream_set_threads", 3)
    table = new_map("u32", "u32", capacity=120_000)
    table.insert(distinct_keys(rng, "u32", 120_000))
    device.call("stream_set_threads", 1)
    listed = table.entries()[0]
    device.call("stream_set_threads", 3)
    spread, crowded = drawn(rng, listed, 20_000), drawn(rng, listed[:35_000], 90_000)
    assign(rng, table, np.concatenate([spread, crowded, spread]))
    table.check()


@at_length
@pytest.mark.parametrize("widths", MAIN_WIDTHS, ids=str)
@pytest.mark.parametrize("limit", [0, 3 * MANY * 4, NO_LIMIT], ids=["direct", "parts", "whole"])
def test_a_few_repeats_among_distinct_keys(device, new_map, rng, widths, limit):
    """Near and far apart, first as new keys and then as ones that exist."""
    device.call("stream_set_scratch_limit", limit)
    table, pool = map_of(new_map, widths, 1100), distinct_keys(rng, widths[0], MANY)
    for _ in range(2):
        keys = rng.permutation(pool)
        for distance in 2 ** np.arange(22):
            first = rng.integers(MANY - distance, size=5)
            keys[first + distance] = keys[first]
        keys[rng.integers(MANY, size=24)] = np.resize(edge_bits(widths[0]), 24)
        assign(rng, table, keys)


@at_length
@pytest.mark.parametrize("limit", [0, NO_LIMIT], ids=["direct", "sliced"])
def test_one_repeat_alone(device, new_map, rng, limit):
    """Nothing else in the batch calls for order. A value may also be the one that the entry has."""
    device.call("stream_set_scratch_limit", limit)
    table, keys = map_of(new_map, MAIN_WIDTHS[0], 200), np.arange(600_000)
    for row in 1, 33, 5000, 300_000, 599_999:
        for values in [1, 2], [2, 1], [1, 2]:
            batch, given = keys.copy(), keys + 10
            batch[row], given[[0, row]] = 0, values
            table.run("assign", batch, given)
        table.clear()


@at_length
@pytest.mark.parametrize("widths", [*MAIN_WIDTHS, ("u8", "u8"), ("u16", "u8")], ids=str)
@pytest.mark.parametrize("pattern", ["equal", "zipf", "sorted", "uniform"])
def test_many_repeats_while_the_map_grows(new_map, rng, widths, pattern):
    table, pool = new_map(*widths), distinct_keys(rng, widths[0], 500_000)
    assign(rng, table, drawn(rng, pool, MANY, pattern))
    table.check()


@at_length
@pytest.mark.parametrize("widths", MAIN_WIDTHS, ids=str)
@pytest.mark.parametrize("limit", [0, NO_LIMIT], ids=["direct", "sliced"])
def test_repeats_that_overfill_a_fixed_map(device, new_map, rng, widths, limit):
    """Many keys lie outside their first slice, and some get no entry."""
    device.call("stream_set_scratch_limit", limit)
    table = map_of(new_map, widths, 130)
    keys = rng.permutation(np.tile(distinct_keys(rng, widths[0], table.info.slots + 300), 2))
    table.run("assign", keys, any_values(rng, widths[1], len(keys)), fails="FULL")


@at_length
@pytest.mark.parametrize("widths", MAIN_WIDTHS, ids=str)
@pytest.mark.parametrize("new_share", [0, 0.05, 0.9])
def test_a_full_map_is_updated_or_grows(new_map, rng, widths, new_share):
    """The batch is sorted in the hope that its keys exist, and done again if too many do not."""
    table = map_of(new_map, widths, 300, flags=0)
    held = table.info.capacity
    pool = distinct_keys(rng, widths[0], 2 * held)
    assign(rng, table, pool[:held])
    keys = rng.permutation(pool[int(held * new_share) :][:held])
    keys[-1000:] = keys[:1000]
    assign(rng, table, keys)
    table.check()
    assert (table.info.capacity > held) == (new_share > 0)


@at_length
def test_growth_without_scratch(device, new_map, rng):
    device.call("stream_set_scratch_limit", 0)
    table = new_map("u32", "u64")
    assign(rng, table, drawn(rng, distinct_keys(rng, "u32", 50_000), 300_000))
    table.check()

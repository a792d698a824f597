"""Growth, fixed and full maps, scratch limits, wear, and the memory that a table takes."""

import numpy as np
import pytest
from algorithms.map.inputs import ALL_WIDTHS, any_values, distinct_keys, drawn
from support.libsatom import SatomError, size_of
from support.maps import EXISTS, FIXED, FULL, slot_bytes

SOME_WIDTHS = [("u32", "u32"), ("u64", "u64"), ("u64", None), ("u32", "u8")]


@pytest.mark.parametrize(("key_word", "value_word"), SOME_WIDTHS)
@pytest.mark.parametrize("load", [0, 0.1, 0.95])
def test_growth_by_many_batches(new_map, rng, key_word, value_word, load):
    table, sizes = new_map(key_word, value_word, max_load=load), set()
    keys = distinct_keys(rng, key_word, 30_000)
    for batch in np.split(keys, np.geomspace(1, len(keys), 40).astype(int)):
        table.insert(batch)
        assert len(table.keys) <= table.info.slots * (load or 0.8)
        sizes.add(table.info.slots)
    table.look_up(keys)
    table.check()
    assert table.info.max_load == (load or 0.8)
    assert len(sizes) <= 15


@pytest.mark.parametrize("how", ["insert", "assign", "add"])
@pytest.mark.parametrize("limit", [0, 3000, 200_000, 2**64 - 1])
def test_growth_within_a_batch_takes_each_row_once(device, new_map, rng, how, limit):
    device.call("stream_set_scratch_limit", limit)
    table, pool = new_map("u32", "u32"), distinct_keys(rng, "u32", 200_000)
    for keys in drawn(rng, pool[:30_000], 100_000), drawn(rng, pool, 150_000):
        table.run(how, keys, any_values(rng, "u32", len(keys)), reports=how == "insert")
    table.look_up(pool)
    table.check()
    assert table.info.capacity < 3 * len(table.keys)


def test_a_batch_of_few_keys_does_not_grow_the_map_to_its_length(new_map, rng):
    table = new_map("u64", "u64")
    table.run("add", drawn(rng, distinct_keys(rng, "u64", 1000), 300_000))
    assert table.info.capacity < 4000


def test_a_map_does_not_grow_within_its_capacity(new_map, rng):
    table = new_map("u32", "u32", capacity=20_000, max_load=0.95)
    before, keys = table.info, distinct_keys(rng, "u32", table.info.capacity)
    for _ in range(3):
        table.run("add", keys)
    assert (table.info.slots, table.size()) == (before.slots, before.capacity)


@pytest.mark.parametrize("flags", [0, FIXED])
def test_reserve_and_clear(new_map, rng, flags):
    table = new_map("u64", "u16", capacity=1000, flags=flags)
    keys = distinct_keys(rng, "u64", 50_000)
    table.insert(keys[:1000])
    table.call("reserve", len(keys))
    slots = table.info.slots
    assert table.info.capacity >= len(keys)
    table.insert(keys)
    table.call("reserve", 1)
    table.check()
    table.clear()
    table.look_up(keys)
    table.insert(keys[::2])
    table.check()
    assert (table.info.slots, table.info.flags) == (slots, flags)


@pytest.mark.parametrize(
    ("key_word", "value_word"), [("u8", "u8"), ("u16", None), ("u16", "u16"), *SOME_WIDTHS]
)
def test_a_fixed_map_filled_to_the_brim(new_map, rng, key_word, value_word):
    table = new_map(key_word, value_word, capacity=60, flags=FIXED)
    slots = table.info.slots
    keys = np.arange(slots + 20, dtype=table.key_bits)
    table.insert(keys[:slots])
    absent, old = keys[-1], keys[0]
    assert list(table.contains(keys[[-1, 0]])) == [0, 1]
    assert list(table.insert([absent, old], fails="FULL")) == [FULL, EXISTS]
    for how in ["assign", "add", "max"] if value_word else []:
        table.run(how, np.tile(keys, 2), any_values(rng, value_word, 2 * len(keys)), fails="FULL")
    table.check()

    # With no empty slot left, erased ones are all that there is.
    for turn in range(3):
        table.erase(table.keys[turn::40])
        table.insert(rng.permutation(np.tile(keys, 2)), fails="FULL")
        table.check()
        assert table.size() == slots
    table.call("reserve", len(keys))
    table.insert(keys)
    table.check()


@pytest.mark.parametrize(("key_word", "value_word"), SOME_WIDTHS[:2])
def test_a_fixed_map_of_several_slices_overfilled(new_map, rng, key_word, value_word):
    table = new_map(key_word, value_word, capacity=60_000, flags=FIXED)
    slots = table.info.slots
    keys = distinct_keys(rng, key_word, slots + 500)
    table.insert(keys[: slots * 95 // 100])
    table.insert(keys, fails="FULL")
    table.check()
    assert table.info.slots == slots and table.size() > 0.99 * slots
    table.erase(keys[::2])
    table.insert(keys[1::2])
    table.look_up(keys)
    table.check()


@pytest.mark.parametrize(("word", "load", "parts"), [("u32", 0.8, 1), ("u64", 0.9, 3)])
@pytest.mark.parametrize("flags", [0, FIXED])
def test_a_hundred_turnovers(new_map, rng, word, load, parts, flags):
    fresh, worn = (new_map(word, word, capacity=3000, max_load=load, flags=flags) for _ in range(2))
    count = fresh.info.capacity // parts
    batches = distinct_keys(rng, word, 101 * parts * count).reshape(-1, count)
    for table in fresh, worn:
        table.insert(batches[:parts].ravel())
    for old, new in zip(batches, batches[parts:], strict=False):
        worn.erase(old)
        assert worn.write("insert", new, new) == (None, None)
        worn.remember(np.sort(new), np.sort(new))
    worn.look_up(batches.ravel())
    worn.check()
    assert worn.info.slots == fresh.info.slots
    assert worn.buckets_for_a_miss() < 2 * fresh.buckets_for_a_miss()


@pytest.mark.parametrize(("key_word", "value_word"), ALL_WIDTHS)
def test_a_rehash_needs_no_scratch_and_keeps_a_view_good(
    device, new_map, rng, key_word, value_word
):
    device.call("stream_set_scratch_limit", 0)
    entries = 100 if size_of(key_word) == 1 else 3000
    table = new_map(key_word, value_word, capacity=entries, max_load=0.9)
    count = min(table.info.capacity, 2 ** (8 * size_of(key_word)) // 2) // 4
    batches = distinct_keys(rng, key_word, 8 * count).reshape(-1, count)
    table.insert(batches[:4].ravel())
    view, fresh = bytes(table.view()), table.buckets_for_a_miss()
    for step in range(24):
        table.erase(batches[step % 8])
        table.insert(batches[(step + 4) % 8])
        assert table.buckets_for_a_miss() < 2 * fresh
    table.look_up(batches.ravel())
    table.check()
    assert bytes(table.view()) == view


@pytest.mark.parametrize("word", ["u32", "u64"])
def test_many_threads_rehash_a_large_table(new_map, rng, word):
    table = new_map(word, word, capacity=300_000, max_load=0.9)
    batches = distinct_keys(rng, word, 600_000).reshape(6, -1)
    table.insert(batches[:3].ravel())
    for old, new in zip(batches, batches[3:], strict=False):
        before = table.buckets_for_a_miss()
        table.erase(old)
        assert table.buckets_for_a_miss() < before
        table.insert(new)
    table.look_up(batches.ravel())
    table.check()


def test_a_fixed_map_recovers_from_being_overfilled(new_map, rng):
    table = new_map("u64", "u64", capacity=8000, flags=FIXED)
    slots = table.info.slots
    keys = distinct_keys(rng, "u64", slots + 200)
    table.insert(keys, fails="FULL")
    table.erase(keys[: slots // 12])
    assert table.buckets_for_a_miss() < 2
    table.call("reserve", table.info.capacity + 1)
    assert table.info.capacity >= table.size()
    table.look_up(keys)
    table.check()


@pytest.mark.parametrize("word", ["u8", "u16"])
def test_narrow_rows_of_few_keys_do_not_grow_a_map(new_map, rng, word):
    table = new_map(word, None, capacity=200)
    view = bytes(table.view())
    table.insert(rng.choice(distinct_keys(rng, word, 100), 5000))
    assert bytes(table.view()) == view
    table.check()


@pytest.mark.parametrize(("key_word", "value_word"), ALL_WIDTHS)
def test_memory(new_map, key_word, value_word):
    slot = slot_bytes(key_word, value_word)
    assert slot <= 2 * max(size_of(key_word), size_of(value_word or key_word))
    for capacity in 0, 1, 100, 5000, 123_457:
        info = new_map(key_word, value_word, capacity=capacity).info
        assert info.slots * slot <= info.bytes <= 1.05 * info.slots * slot + 4096
        assert capacity <= info.capacity <= 0.8 * info.slots
        assert info.slots * slot <= capacity / 0.8 * slot + 65_536


@pytest.mark.parametrize("capacity", [2**62, 2**64 - 1, 2**40])
def test_a_capacity_beyond_all_memory(new_map, capacity):
    with pytest.raises(SatomError, match="OUT_OF_MEMORY"):
        new_map("u32", "u32", capacity=capacity)
    table = new_map("u32", "u32")
    table.insert([1, 2, 3])
    with pytest.raises(SatomError, match="OUT_OF_MEMORY"):
        table.call("reserve", capacity)
    table.check()

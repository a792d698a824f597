"""Ordinary patterns of keys must spread over the table as random ones do."""

import numpy as np
import pytest
from algorithms.map.reference import same
from support.maps import FIXED, KEYS_BY_BITS

COUNT = 50_000
IDS = np.arange(COUNT, dtype=np.uint64)
PATTERNS = {
    "sequential": ("u32", IDS),
    "sequential, downwards": ("u64", ~IDS),
    "multiples of 2^8": ("u32", IDS << 8),
    "multiples of 2^32": ("u64", IDS << 32),
    "high bits of 32": ("u32", IDS << 16),
    "high bits of 64": ("u64", IDS << 48),
    "equal halves": ("u64", IDS << 32 | IDS),
    "whole floats": ("f64", IDS.astype(np.float64).view(np.uint64)),
}


def cost_of(new_map, word, keys, **options):
    table = new_map(
        word, "u32", capacity=COUNT, max_load=0.9, flags=FIXED | KEYS_BY_BITS, **options
    )
    assert table.write("insert", keys.astype(table.key_bits), IDS.astype(np.uint32)) == (None, None)
    assert table.size() == len(np.unique(keys.astype(table.key_bits)))
    return table.buckets_for_a_miss() - 1


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("seed", [1, 2**63])
def test_pattern(new_map, rng, pattern, seed):
    word, keys = PATTERNS[pattern]
    random = rng.integers(2**64, size=COUNT, dtype=np.uint64)
    assert cost_of(new_map, word, keys, seed=seed) < 1.2 * cost_of(new_map, word, random, seed=seed)


@pytest.mark.parametrize("seed", [6, 7])
def test_entries_of_one_map_into_another_in_their_order(new_map, rng, seed):
    """With one hash for every size, the first entries would all cluster in the first slice."""
    source = new_map("u64", "u32", seed=6)
    source.insert(rng.integers(2**64, size=4 * COUNT, dtype=np.uint64))
    keys, values = source.entries()
    shuffled = cost_of(new_map, "u64", rng.permutation(keys)[:COUNT], seed=seed)
    assert cost_of(new_map, "u64", keys[:COUNT], seed=seed) < 1.2 * shuffled

    copy = new_map("u64", "u32", seed=seed)
    copy.insert(keys, values)
    same(copy.keys, source.keys)


def test_the_seed_decides_the_order(new_map):
    def buckets_of(seed):
        table = new_map("u64", "u64", capacity=10_000, seed=seed)
        table.insert(range(100))
        view = table.view()
        cells = table.device.get(view.buckets, (table.info.slots // 4, 4, 2), np.uint64)
        return table.info.seed, list(np.flatnonzero((cells[..., 0] < 100).any(axis=1)))

    assert buckets_of(1) == buckets_of(1)
    assert buckets_of(1)[1] != buckets_of(2)[1]
    picked = buckets_of(0)
    assert picked != buckets_of(0)
    assert picked == buckets_of(picked[0])

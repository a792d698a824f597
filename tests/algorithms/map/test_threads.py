"""The sizes at which the CPU changes its ways: a group of rows, a team, and its caches."""

import numpy as np
import pytest
from algorithms.map.inputs import any_values, distinct_keys, drawn

pytestmark = pytest.mark.parametrize("device", ["cpu"], indirect=True)

ROWS_PER_THREAD = 2**15


def test_every_length_up_to_three_groups(new_map, rng):
    """At this load, many searches go past their first bucket."""
    table = new_map("u32", "u32", capacity=900, max_load=0.95)
    pool = distinct_keys(rng, "u32", table.info.capacity + 100)
    table.insert(pool[100:])
    for rows in range(100):
        table.look_up(pool[100 - rows // 2 :][:rows])
        table.erase(pool[100:][:rows])
        table.run("add", pool[100:][:rows])
    table.check()


@pytest.mark.parametrize(
    ("threads", "rows"),
    [(2, 2 * ROWS_PER_THREAD - 1), (2, 2 * ROWS_PER_THREAD), (8, 8 * ROWS_PER_THREAD + 5)],
)
@pytest.mark.parametrize("word", ["u32", "u64"])
def test_a_team_grows_a_map(device, new_map, rng, word, threads, rows):
    device.call("stream_set_threads", threads)
    table, pool = new_map(word, word), distinct_keys(rng, word, 50_000)
    table.run("add", drawn(rng, pool, rows, "zipf"), any_values(rng, word, rows))
    table.erase(drawn(rng, pool[::2], rows))
    table.look_up(drawn(rng, pool, rows))
    table.check()


@pytest.mark.parametrize("limit", [0, 800, 20_000, 2**64 - 1])
@pytest.mark.parametrize("how", ["assign", "add", "min"])
def test_caches_of_any_size(device, new_map, rng, limit, how):
    """A key of zero must not pass for a place in the cache that nothing has taken."""
    device.call("stream_set_scratch_limit", limit)
    table, pool = new_map("u16", "i32"), np.arange(2000, dtype=np.uint16)
    keys = drawn(rng, pool, 2 * ROWS_PER_THREAD, "zipf")
    table.run(how, keys, any_values(rng, "i32", len(keys)))
    table.check()

#include "primitives/kernel.cuh"
#include "table.h"

__device__ void count_hits(const heavy_keys &t, uint64_t key, uint32_t hits) {
    uint64_t entry;
    satom_u64 holder;
    do {
        entry = entry_for(&t, key);
        holder = 0;
        satom_compare_exchange(&t.complements[entry], &holder, ~key, SATOM_RELAXED, SATOM_RELAXED,
                               IN_GRID);
    } while (holder != 0 && holder != ~key);
    if (satom_load(&t.hits[entry], SATOM_RELAXED, IN_GRID) >= HEAVY_HITS)
        return;
    const uint32_t before = satom_fetch_add(&t.hits[entry], hits, SATOM_RELAXED, IN_GRID);
    if (before < HEAVY_HITS && before + hits >= HEAVY_HITS)
        mark_heavy(&t, key, entry);
}

/* Lanes that meet one key count it together, as they would otherwise queue on its entry. */
KERNEL sample_keys(const __grid_constant__ key_sample s) {
    const uint32_t lane = threadIdx.x % warp_lanes;
    for (uint64_t sample = grid_thread(); sample - lane < s.samples; sample += grid_threads()) {
        const satom_u64 key = sampled_key(&s, sample);
        const uint32_t peers =
            __match_any_sync(all_lanes, key) & __ballot_sync(all_lanes, sample < s.samples);
        if (peers >> lane == 1)
            count_hits(s.table, key, __popc(peers));
    }
}

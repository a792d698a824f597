#include "primitives/kernel.cuh"
#include "sample.h"

/* Lanes that meet one key count it together, as they would otherwise queue on its entry. */
KERNEL sample_keys(const __grid_constant__ key_sample s) {
    const uint32_t lane = threadIdx.x % warp_lanes;
    for (uint64_t sample = grid_thread(); sample - lane < s.samples; sample += grid_threads()) {
        const satom_u64 key = sampled_key(&s, sample);
        const uint32_t peers =
            __match_any_sync(all_lanes, key) & __ballot_sync(all_lanes, sample < s.samples);
        if (peers >> lane != 1)
            continue;
        if (satom_u32 *total = hits_of(&s, key);
            satom_load(total, SATOM_RELAXED, IN_GRID) < HEAVY_HITS)
            count_hits(&s, key, total, __popc(peers));
    }
}

/* A warp's reads and writes of blocks. Requests to the L2 cache bound their rate, so neighbouring
 * lanes share each key's block, and reach all of it in one request. */
#pragma once

#include "batch.h"
#include "policy.h"
#include "primitives/warp.cuh"

/* A lane's hash, if it has one. */
struct lane_key {
    uint64_t hash;
    bool exists;
};

/* Calls `visit(step, pairs, low, pair)` for each key of the warp, in `Lanes` lanes. Each gets its
 * own part of the block, from `pair` on, or null for a key that does not exist. */
template <uint32_t Lanes, class Visit>
__device__ __forceinline__ void share_blocks(satom_bloom_view filter, lane_key key, Visit visit) {
    const uint32_t lane = threadIdx.x % warp_lanes, none = UINT32_MAX;
    const uint32_t pair = lane % Lanes * (SATOM_BLOOM_PAIRS / Lanes);
    const uint32_t mine = key.exists ? satom_bloom_block_of(key.hash, filter.blocks) : none;
#pragma unroll
    for (uint32_t step = 0; step < Lanes; ++step) {
        const uint32_t owner = (step * warp_lanes + lane) / Lanes;
        const uint32_t block = __shfl_sync(all_lanes, mine, owner);
        const uint32_t low = __shfl_sync(all_lanes, uint32_t(key.hash), owner);
        satom_u64 *pairs = filter.bits + uint64_t(block) * SATOM_BLOOM_PAIRS + pair;
        visit(step, block == none ? nullptr : pairs, low, pair);
    }
}

/* The L1 cache may answer. It can only lack bits that were set since the kernel began. */
__device__ __forceinline__ satom_u128 cached_pairs(const satom_u64 *pairs) {
    const ulonglong2 read = __ldca(reinterpret_cast<const ulonglong2 *>(pairs));
    return {read.x, read.y};
}

__device__ __forceinline__ bool warp_find(satom_bloom_view filter, lane_key key) {
    satom_u128 halves[2];
    uint32_t lows[2];
    share_blocks<2>(filter, key, [&](uint32_t step, satom_u64 *pairs, uint32_t low, uint32_t) {
        halves[step] = pairs ? cached_pairs(pairs) : satom_u128{};
        lows[step] = low;
    });
    const uint32_t lane = threadIdx.x % warp_lanes, pair = lane % 2 * 2;
    const uint32_t front =
        __ballot_sync(all_lanes, satom_bloom_lacks(halves[0], lows[0], pair) != 0);
    const uint32_t back =
        __ballot_sync(all_lanes, satom_bloom_lacks(halves[1], lows[1], pair) != 0);
    return ((lane < warp_lanes / 2 ? front : back) >> 2 * lane % warp_lanes & 3) == 0;
}

/* Atomics on one block queue up, so repeated keys are worth looking up first. For distinct ones
 * that would be time lost, so a warp does it only while it finds some. */
class warp_adder {
  public:
    __device__ __forceinline__ void add(satom_bloom_view filter, lane_key key) {
        const uint32_t lane = threadIdx.x % warp_lanes;
        const uint32_t existing = __ballot_sync(all_lanes, key.exists);
        key.exists &=
            __shfl_up_sync(all_lanes, key.hash, 1) != key.hash || !(existing << 1 >> lane & 1);
        if (rounds_to_trial-- == 0) {
            key.exists &= !warp_find(filter, key);
            const uint32_t hits = __popc(existing ^ __ballot_sync(all_lanes, key.exists));
            rounds_to_trial = hits >= WORTHWHILE_HITS ? 0 : ROUNDS_PER_TRIAL;
            if (!any_lane(key.exists))
                return;
        }
        share_blocks<SATOM_BLOOM_PAIRS>(
            filter, key, [](uint32_t, satom_u64 *bits, uint32_t low, uint32_t pair) {
                if (bits)
                    satom_store_or(bits, satom_bloom_mask(low, pair), SATOM_RELAXED, IN_GRID);
            });
    }

  private:
    uint32_t rounds_to_trial = 1;
};

/* For a lane that is alone, and whose key is likely to be a hot one. */
__device__ __forceinline__ bool lane_find(satom_bloom_view filter, uint64_t hash) {
    const satom_u64 *block = satom_bloom_block(filter, hash);
    return (satom_bloom_lacks(cached_pairs(block), uint32_t(hash), 0) |
            satom_bloom_lacks(cached_pairs(block + 2), uint32_t(hash), 2)) == 0;
}

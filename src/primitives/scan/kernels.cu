/* Each block has one share of the cells. */
#include "cells.h"
#include "primitives/warp.cuh"

namespace {

struct block_sums {
    uint64_t before_me, total;
};

__device__ __forceinline__ block_sums scan_block(uint64_t mine) {
    static_assert(BLOCK_THREADS == warp_lanes * warp_lanes, "a lane stands for each warp");
    uint64_t *const warp_sums = reinterpret_cast<uint64_t *>(shared_memory());
    const uint32_t warp = threadIdx.x / warp_lanes;
    const uint64_t in_warp = inclusive_scan(mine);
    if (is_last_lane())
        warp_sums[warp] = in_warp;
    __syncthreads();
    const uint64_t of_warp = warp_sums[threadIdx.x % warp_lanes], so_far = inclusive_scan(of_warp);
    __syncthreads();
    return {__shfl_sync(all_lanes, so_far - of_warp, int(warp)) + in_warp - mine,
            __shfl_sync(all_lanes, so_far, warp_lanes - 1)};
}

__device__ __forceinline__ uint64_t share_start(uint64_t count, uint32_t block) {
    return count * block / gridDim.x;
}

} // namespace

KERNEL sum_share(const __grid_constant__ scan_params p) {
    const uint64_t end = share_start(p.count, blockIdx.x + 1);
    uint64_t mine = 0;
    for (uint64_t i = share_start(p.count, blockIdx.x) + threadIdx.x; i < end; i += BLOCK_THREADS)
        mine += term_of(p.kind, p.cells[i]);
    const uint64_t sum = scan_block(mine).total;
    if (threadIdx.x == 0)
        p.share_sums[blockIdx.x] = sum;
}

KERNEL scan_share(const __grid_constant__ scan_params p) {
    uint64_t before = 0;
    across_block(blockIdx.x, [&](uint32_t earlier) { before += p.share_sums[earlier]; });
    before = scan_block(before).total;
    const uint64_t end = share_start(p.count, blockIdx.x + 1);
    for (uint64_t first = share_start(p.count, blockIdx.x); first < end; first += BLOCK_THREADS) {
        const uint64_t i = first + threadIdx.x, cell = i < end ? p.cells[i] : 0;
        const block_sums sums = scan_block(term_of(p.kind, cell));
        if (i < end)
            p.cells[i] = scanned(p.kind, cell, before + sums.before_me);
        before += sums.total;
    }
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
        p.cells[p.count] = before;
}

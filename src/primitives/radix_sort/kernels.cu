/* A block has one tile at a time. It writes a digit's words together, so L2 gets whole sectors. */
#include "pass.h"
#include "primitives/warp.cuh"

constexpr uint32_t block_warps = BLOCK_THREADS / warp_lanes;
constexpr uint32_t thread_words = GPU_TILE_WORDS / BLOCK_THREADS;

/* Each warp has one stretch of the tile. */
__device__ __forceinline__ uint64_t position_of(uint64_t tile, uint32_t turn) {
    const uint32_t warp = threadIdx.x / warp_lanes, lane = threadIdx.x % warp_lanes;
    return tile * GPU_TILE_WORDS + (warp * thread_words + turn) * warp_lanes + lane;
}

/* The lanes that have this lane's digit, by a vote on each bit. */
__device__ __forceinline__ uint32_t lanes_with(uint32_t digit) {
    uint32_t peers = all_lanes;
#pragma unroll
    for (uint32_t bit = 0; bit < DIGIT_BITS; ++bit) {
        const bool is_one = digit >> bit & 1;
        const uint32_t ones = __ballot_sync(all_lanes, is_one);
        peers &= is_one ? ones : ~ones;
    }
    return peers;
}

KERNEL count_digits(const __grid_constant__ radix_pass pass) {
    uint32_t *const counts = shared_memory();
    for (uint64_t tile = blockIdx.x; tile < pass.tiles; tile += gridDim.x) {
        across_block(DIGITS, [&](uint32_t digit) { counts[digit] = 0; });
        __syncthreads();
#pragma unroll
        for (uint32_t turn = 0; turn < thread_words; ++turn)
            if (const uint64_t at = position_of(tile, turn); at < pass.count)
                satom_store_add(&counts[digit_of(&pass, pass.from[at])], 1U, SATOM_RELAXED,
                                IN_BLOCK);
        __syncthreads();
        across_block(DIGITS,
                     [&](uint32_t digit) { *place_of(&pass, digit, tile) = counts[digit]; });
    }
}

/* Each warp ranks its own words. Its counts then become the places where those begin. */
KERNEL move_words(const __grid_constant__ radix_pass pass) {
    uint32_t *const counts = shared_memory();
    uint32_t *const my_counts = counts + threadIdx.x / warp_lanes * DIGITS;
    const uint32_t lanes_below = (1U << threadIdx.x % warp_lanes) - 1;
    for (uint64_t tile = blockIdx.x; tile < pass.tiles; tile += gridDim.x) {
        uint64_t words[thread_words];
        uint32_t ranks[thread_words];
        /* The padding follows every word, and so changes no word's rank. */
#pragma unroll
        for (uint32_t turn = 0; turn < thread_words; ++turn)
            words[turn] =
                position_of(tile, turn) < pass.count ? pass.from[position_of(tile, turn)] : 0;
        across_block(block_warps * DIGITS, [&](uint32_t i) { counts[i] = 0; });
        __syncthreads();
#pragma unroll
        for (uint32_t turn = 0; turn < thread_words; ++turn) {
            const uint32_t digit = digit_of(&pass, words[turn]), peers = lanes_with(digit);
            ranks[turn] = my_counts[digit] + __popc(peers & lanes_below);
            __syncwarp();
            if ((peers & lanes_below) == 0)
                my_counts[digit] += __popc(peers);
            __syncwarp();
        }
        __syncthreads();
        across_block(DIGITS, [&](uint32_t digit) {
            uint32_t place = uint32_t(*place_of(&pass, digit, tile));
            for (uint32_t i = digit; i < block_warps * DIGITS; i += DIGITS) {
                const uint32_t count = counts[i];
                counts[i] = place;
                place += count;
            }
        });
        __syncthreads();
#pragma unroll
        for (uint32_t turn = 0; turn < thread_words; ++turn)
            if (position_of(tile, turn) < pass.count)
                pass.to[my_counts[digit_of(&pass, words[turn])] + ranks[turn]] = words[turn];
        __syncthreads();
    }
}

/* What every bulk kernel is built from. */
#pragma once

#include "elements.h"
#include "runtime/cuda/shapes.h"

#include <satom/atomic.h>

#include <type_traits>

#define KERNEL extern "C" __global__ __launch_bounds__(BLOCK_THREADS, 1) void

#define IN_BLOCK (SATOM_BLOCK | SATOM_SHARED)
#define IN_GRID (SATOM_DEVICE | SATOM_GLOBAL)

constexpr uint32_t warp_lanes = 32, all_lanes = 0xffffffff;

/* The launch's shared memory. The address goes through a shuffle because ptxas 13.0 would otherwise
 * work it out afresh, in three instructions, at every access. */
__device__ __forceinline__ uint32_t *shared_memory() {
    extern __shared__ __align__(16) uint32_t words[];
    const uint32_t address = __shfl_sync(all_lanes, uint32_t(__cvta_generic_to_shared(words)), 0);
    return static_cast<uint32_t *>(__cvta_shared_to_generic(address));
}

/* The unsigned integer that holds an element. */
template <int Type>
using bits_of =
    std::conditional_t<SATOM_BYTES(Type) <= 2,
                       std::conditional_t<SATOM_BYTES(Type) == 1, uint8_t, uint16_t>,
                       std::conditional_t<SATOM_BYTES(Type) == 4, uint32_t, unsigned long long>>;

/* Shares 0..count among the block's threads. */
template <class Visit>
__device__ __forceinline__ void across_block(uint32_t count, Visit visit) {
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < count; i += BLOCK_THREADS)
        visit(i);
}

/* Shares 0..count among the grid's threads. */
template <class Visit>
__device__ __forceinline__ void across_grid(uint64_t count, Visit visit) {
#pragma unroll 1
    for (uint64_t i = uint64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x; i < count;
         i += uint64_t(gridDim.x) * BLOCK_THREADS)
        visit(i);
}

/* Visits the bits of each element once, somewhere in the grid. All the threads of a block call
 * `before_tile` together, with the numbers of tiles that the block has done and has left.
 *
 * The next tile's loads are in flight while a thread works on this one. They are marked as
 * streaming, which keeps the kernel's own tables in the caches. */
template <int Type, class Visit, class BeforeTile>
__device__ __forceinline__ void read_span(span array, Visit visit, BeforeTile before_tile) {
    using element = bits_of<Type>;
    constexpr uint32_t per_vector = sizeof(uint4) / sizeof(element);
    constexpr uint32_t per_tile = TILE_BYTES / sizeof(element);

    const auto *elements = static_cast<const element *>(array.data);
    const uint32_t to_line = -reinterpret_cast<uintptr_t>(elements) % CACHE_LINE / sizeof(element);
    const uint32_t head = min(to_line, array.count);
    const uint32_t tiles = (array.count - head) / per_tile;

    const uint4 *vectors = reinterpret_cast<const uint4 *>(elements + head) + threadIdx.x;
    uint4 ahead[TILE_VECTORS] = {};
    const auto load = [&](uint32_t tile) {
        if (tile < tiles)
#pragma unroll
            for (int v = 0; v < TILE_VECTORS; ++v)
                ahead[v] = __ldcs(vectors + (size_t(tile) * TILE_VECTORS + v) * BLOCK_THREADS);
    };
    load(blockIdx.x);
    const uint32_t my_tiles = (tiles + gridDim.x - 1 - blockIdx.x) / gridDim.x;

#pragma unroll 1
    for (uint32_t done = 0; done < my_tiles; ++done) {
        before_tile(done, my_tiles - done);
        uint4 now[TILE_VECTORS];
#pragma unroll
        for (int v = 0; v < TILE_VECTORS; ++v)
            now[v] = ahead[v];
        load(blockIdx.x + (done + 1) * gridDim.x);
#pragma unroll
        for (const uint4 &vector : now) {
            const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
            for (size_t e = 0; e < per_vector; ++e) {
                constexpr uint32_t per_word = GREATER(per_vector / 4, 1U);
                if constexpr (sizeof(element) == 8)
                    visit(uint64_t(words[2 * e + 1]) << 32 | words[2 * e]);
                else
                    visit(element(words[e / per_word] >> e % per_word * (32 / per_word)));
            }
        }
    }

    const uint32_t body = tiles * per_tile;
    across_grid(array.count - body, [&](uint32_t i) { visit(elements[i < head ? i : i + body]); });
}

template <int Type, class Visit>
__device__ __forceinline__ void read_span(span array, Visit visit) {
    read_span<Type>(array, visit, [](uint32_t, uint32_t) {});
}

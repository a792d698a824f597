/* How kernels read their input arrays. */
#pragma once

#include "kernel.cuh"

/* Data that passes once is marked as streaming, which keeps the table in the caches. */
template <class T>
__device__ __forceinline__ T stream_in(const T *from) {
    using bits =
        std::conditional_t<sizeof(T) == 16, uint4, bits_of<SATOM_UNSIGNED_TYPE(sizeof(T))>>;
    const bits loaded = __ldcs(reinterpret_cast<const bits *>(from));
    T value;
    memcpy(&value, &loaded, sizeof value);
    return value;
}

constexpr uint32_t sector_bytes = 32;

__device__ __forceinline__ void prefetch_sector(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* An element of any type, zero-extended to a `Field`. */
template <class Field>
__device__ __forceinline__ Field read_field(int type, const void *array, uint64_t row) {
    if (SATOM_BYTES(type) == sizeof(Field))
        return stream_in(static_cast<const Field *>(array) + row);
    return Field(read_element(type, array, row));
}

/* Reads the rows `stride` apart from `first`. Past the end, it reads the last row again. */
template <class Field, int Rows>
__device__ __forceinline__ void read_fields(Field (&rows)[Rows], int type, const void *array,
                                            uint64_t first, uint32_t stride, uint64_t count) {
    const auto read_all = [&](auto element, bool all_exist) {
        const uint64_t start = all_exist ? first : min(first, count - 1);
        const uint32_t last = uint32_t(min(count - 1 - start, uint64_t(UINT32_MAX)));
        const auto *from = static_cast<const decltype(element) *>(array) + start;
#pragma unroll
        for (uint32_t r = 0; r < Rows; ++r)
            rows[r] = Field(stream_in(from + (all_exist ? r * stride : min(r * stride, last))));
    };
    if (SATOM_BYTES(type) == sizeof(Field) && first + (Rows - 1) * stride < count)
        read_all(Field(), true);
    else if (SATOM_BYTES(type) == sizeof(Field))
        read_all(Field(), false);
    else if (SATOM_BYTES(type) == 4)
        read_all(uint32_t(), false);
    else if (SATOM_BYTES(type) == 2)
        read_all(uint16_t(), false);
    else
        read_all(uint8_t(), false);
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

/* What all the map's kernels share: slot shapes as types, reading rows, and counting outcomes. */
#pragma once

#include "gpu_params.h"
#include "primitives/kernel.cuh"

#define MAP_KERNEL(...) extern "C" __global__ __launch_bounds__(__VA_ARGS__) void

template <class Field, int Fields>
struct alignas(sizeof(Field) * Fields) fields {
    Field at[Fields];
};

/* With no FieldBytes, it stands for every shape of 1 or 2. */
template <int FieldBytes, bool HasValue>
struct layout {
    using field = std::conditional_t<FieldBytes == 8, satom_u64, satom_u32>;
    /* A row on its way to the table: a key, and its value if there is one. */
    using record = fields<field, HasValue ? 2 : 1>;
    static constexpr bool has_value = HasValue;

    /* Every member is given, as nvcc 13.0 leaves an omitted one undefined here. */
    static __device__ satom_map_shape shape(satom_map_view view) {
        const satom_map_shape seen = satom_map_shape_in(view);
        return FieldBytes ? satom_map_shape{FieldBytes, HasValue, 0}
                          : satom_map_shape{seen.field_bytes == 1 ? 1 : 2, seen.has_value, 0};
    }

    static __device__ satom_map_probe probe(satom_map_view view, field key) {
        return satom_map_first_probe(view, shape(view), key);
    }

    /* An insert or an assign. */
    static __device__ __forceinline__ satom_map_outcome put(satom_map_view view, int op, field key,
                                                            field value) {
        return satom_map_put(view, shape(view), probe(view, key),
                             op == SATOM_MAP_KEEP ? SATOM_MAP_KEEP : SATOM_OP_STORE, 0, value);
    }

    static __device__ __forceinline__ satom_map_outcome put(satom_map_view view, int op,
                                                            record row) {
        return put(view, op, row.at[0], HasValue ? row.at[HasValue] : 0);
    }
};

__device__ __forceinline__ uint64_t grid_threads() {
    return uint64_t(gridDim.x) * blockDim.x;
}

__device__ __forceinline__ uint64_t grid_thread() {
    return uint64_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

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

/* As a loop's condition, this also brings together the lanes that probing has parted. */
__device__ __forceinline__ bool any_lane(bool condition) {
    return __any_sync(all_lanes, condition);
}

/* The sum over this lane and those below it. The whole warp calls. */
template <class Number>
__device__ __forceinline__ Number sum_so_far(Number mine) {
#pragma unroll
    for (uint32_t distance = 1; distance < warp_lanes; distance *= 2) {
        const Number below = __shfl_up_sync(all_lanes, mine, distance);
        mine += threadIdx.x % warp_lanes >= distance ? below : 0;
    }
    return mine;
}

__device__ __forceinline__ bool is_last_lane() {
    return threadIdx.x % warp_lanes == warp_lanes - 1;
}

/* Adds each lane's number to a count, in one access. The whole warp calls. */
__device__ __forceinline__ void add_to_count(satom_u64 *count, int64_t mine) {
    if (!any_lane(mine != 0))
        return;
    const int64_t sum = sum_so_far(mine);
    if (is_last_lane())
        satom_store_add(count, satom_u64(sum), SATOM_RELAXED, IN_GRID);
}

/* One thread's outcomes. */
struct tally {
    uint32_t inserted = 0, refused = 0;

    __device__ satom_map_outcome note(satom_map_outcome outcome) {
        inserted += outcome == SATOM_MAP_INSERTED;
        refused += outcome == SATOM_MAP_FULL;
        return outcome;
    }

    /* The whole warp calls. */
    __device__ void report(map_counts *counts) const {
        add_to_count(&counts->entries, inserted);
        add_to_count(&counts->refused, refused);
    }
};

__device__ __forceinline__ uint32_t rows_in(const map_bins &bins, uint32_t bin) {
    return min(bins.counts[bin], bins.room);
}

template <class Record>
__device__ __forceinline__ Record *records_of(const map_bins &bins, uint32_t bin) {
    return static_cast<Record *>(bins.records) + size_t(bin) * bins.room;
}

/* What all the map's kernels share: slot shapes as types, and counting outcomes. */
#pragma once

#include "gpu_params.h"
#include "primitives/gpu_partition.cuh"
#include "primitives/loads.cuh"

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

    static __device__ __forceinline__ satom_map_outcome put(satom_map_view view, int op, field key,
                                                            field value) {
        return satom_map_put(view, shape(view), probe(view, key), op, 0, value);
    }

    static __device__ __forceinline__ satom_map_outcome put(satom_map_view view, int op,
                                                            record row) {
        return put(view, op, row.at[0], HasValue ? row.at[HasValue] : 0);
    }
};

/* Follows each read of the caller's keys. It waits for the read, so other loads go first. */
template <class Field>
__device__ __forceinline__ Field canonical(satom_map_view view, Field key) {
    return Field(satom_map_canonical(view.key_type, key));
}

/* Integers meet one test for all the rows. */
template <class Field, int Rows>
__device__ __forceinline__ void make_canonical(satom_map_view view, Field (&keys)[Rows]) {
    if (SATOM_IS_FLOAT(view.key_type))
#pragma unroll
        for (Field &key : keys)
            key = canonical(view, key);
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

/* The bin for a key, among those from `first_bin` on. Sentinel keys go by their hash too. */
template <class Layout>
__device__ __forceinline__ uint32_t bin_of(satom_map_view view, typename Layout::field key,
                                           const partition &bins, uint32_t first_bin) {
    const uint32_t slice = satom_map_slice_for(view, Layout::probe(view, key).slice_hash);
    return (slice >> bins.slice_bits) - first_bin;
}

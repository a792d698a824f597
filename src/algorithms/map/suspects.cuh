/* The keys that an assign by slices leaves to assign.cu: those that repeat, and those that it could
 * not place. A key's bit is that of its first bucket, so a few others are suspected with it. */
#pragma once

#include "layout.cuh"

__device__ __forceinline__ bool is_suspect(suspect_set set, satom_map_probe first) {
    /* It may be out of date while bits are being set, which only has one set again. */
    const uint32_t word =
        satom_load(&set.bits[first.bucket / 32], SATOM_RELAXED, SATOM_BLOCK | SATOM_GLOBAL);
    return word >> first.bucket % 32 & 1;
}

__device__ __forceinline__ void suspect(suspect_set set, satom_map_probe first) {
    if (!is_suspect(set, first))
        satom_store_or(&set.bits[first.bucket / 32], 1U << first.bucket % 32, SATOM_RELAXED,
                       IN_GRID);
}

/* The whole block calls, once it has set its bits. */
__device__ __forceinline__ void report_suspects(suspect_set set, bool has_any) {
    if (__syncthreads_or(has_any) && threadIdx.x == 0)
        satom_store(set.has_any, 1U, SATOM_RELAXED, IN_GRID);
}

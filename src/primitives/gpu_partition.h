/* A batch sorted into bins on a GPU, as the launch and the kernel both see it. A row's hash picks
 * one of a table's slices, and each bin takes the rows of some neighbouring slices. */
#ifndef SATOM_PRIMITIVES_GPU_PARTITION_H
#define SATOM_PRIMITIVES_GPU_PARTITION_H

#include "elements.h"

/* A split is one pass of the sort. It has at most one bin for each thread of a block, and each
 * thread brings this many bytes of records. */
enum { SPLIT_THREADS = 512, SPLIT_THREAD_BYTES = 64 };

typedef struct partition {
    void *records;
    uint32_t *counts; /* these go on past `room`, where a bin has had to turn rows away */
    uint32_t bins;
    uint32_t room;       /* for records, in each bin */
    uint32_t slice_bits; /* a bin takes 2^slice_bits slices */
} partition;

/* Each bin has an eighth more room than rows spread evenly would take. */
SATOM_INLINE partition plan_partition(uint32_t slices, uint64_t rows, uint32_t slice_bits) {
    const uint64_t share = LESSER(rows, DIVIDE_UP(rows << slice_bits, slices));
    const partition plan = {0, 0, DIVIDE_UP(slices, 1U << slice_bits),
                            (uint32_t)(DIVIDE_UP(share + share / 8, 32) * 32), slice_bits};
    return plan;
}

SATOM_INLINE uint64_t record_bytes_of(partition bins, uint32_t record_bytes) {
    return (uint64_t)bins.bins * bins.room * record_bytes;
}

SATOM_INLINE uint32_t split_tile_rows(uint32_t record_bytes) {
    return SPLIT_THREADS * (SPLIT_THREAD_BYTES / GREATER(record_bytes, 4U));
}

SATOM_INLINE uint64_t split_tiles(uint64_t rows, uint32_t record_bytes) {
    return DIVIDE_UP(rows, split_tile_rows(record_bytes));
}

/* A tile's records and their bins' numbers, two words for each bin, and their total. */
SATOM_INLINE uint32_t split_shared_bytes(uint32_t record_bytes) {
    return split_tile_rows(record_bytes) * (record_bytes + 2) + (2 * SPLIT_THREADS + 1) * 4;
}

#endif

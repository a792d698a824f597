/* The map's tuning constants. They change its speed and its use of memory. */
#ifndef SATOM_MAP_POLICY_H
#define SATOM_MAP_POLICY_H

enum {
    /* A slice and its overflow bits fit three times into a multiprocessor's shared memory. */
    SLICE_BYTES = 64 * 1024,
    /* A table of fewer than 2^this buckets would save no memory, and fill unevenly. */
    MIN_SLICE_BITS = 3,
    /* In a rehash, an entry that moves leaves a free slot, which others take in the next round. */
    SETTLING_ROUNDS = 2,

    /* Growth */
    /* The sketch that counts a batch's keys is then within 5%, at three standard errors. */
    SKETCH_PRECISION = 12,
    /* Making room for this many rows costs less than asking how many keys they hold. */
    FEW_ROWS = 1 << 12,
    /* Each part of a batch waits for the device. */
    MOST_PARTS = 1 << 10,

    /* On the CPU */
    /* The rows between prefetching a bucket and reading it. */
    AHEAD = 32,
    /* A table of up to this many slices stays in a core's own caches. */
    SMALL_TABLE_SLICES = 4,
    /* A thread's hot keys stay within its core's second-level cache. */
    MOST_HOT_KEYS = 1 << 14,
    FEWEST_HOT_KEYS = 1 << 4,
    /* So do the bins for a thread's share of a round of an assign. Places in them have 16 bits. */
    MOST_SHARE_ROWS = 1 << 14,
    FEWEST_SHARE_ROWS = 1 << 10,

    /* On a GPU */
    /* A block's threads, in kernels that keep no table in shared memory and in those that do. */
    PLAIN_THREADS = 256,
    SLICE_THREADS = 512,
    /* The blocks of a direct insert on each multiprocessor. */
    WRITE_BLOCKS = 6,
    /* In a direct assign: a block's threads, and the rows that each takes in a round. */
    ASSIGN_THREADS = 512,
    ASSIGN_STEPS = 8,
    /* In a fold, each thread takes this many bytes of keys at a time. */
    FOLD_BYTES = 32,
    /* A fold's hot keys. The rest of a multiprocessor's memory serves as L1 cache. */
    CACHE_WAYS = 4,
    MAX_CACHE_BYTES = 192 << 10,
    /* A batch is sorted only if it has a row for every so many bytes of the table. */
    TABLE_BYTES_A_ROW = 64,
    /* Below these, an insert's extra launches cost more than they save. */
    MIN_SLICED_ROWS = 1 << 19,
    MIN_SLICES = 128,
    /* A find is sorted from a table of this size. Smaller ones stay in the L2 cache. */
    MIN_SORTED_SLICES = (64 << 20) / SLICE_BYTES,
    /* A sorted find searches regions of 8 MiB. */
    REGION_SLICE_BITS = 7,
    /* More rows for each thread would spread the running blocks over too many regions. */
    ANSWER_ROWS = 4
};

#endif

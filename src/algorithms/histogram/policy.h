/* The histogram's tuning constants. They change its speed and its use of memory. */
#ifndef SATOM_HISTOGRAM_POLICY_H
#define SATOM_HISTOGRAM_POLICY_H

enum {
    /* Up to this many uneven bins get a finer directory. */
    SMALL_DIRECTORY_BINS = 4096,

    /* CPU threads' counters may take the larger of these bytes and this multiple of the output. */
    FREE_SCRATCH = 4 << 20,
    SCRATCH_PER_OUTPUT = 4,

    /* On a GPU, hot entries get a quarter of the shared memory. With more bins than this for each
     * byte of it, the dense range would hold few of them, and hot entries get three quarters. */
    DENSE_BINS_PER_BYTE = 3,
    /* The tiles after which a block empties its hot entries. */
    TILES_PER_ROUND = 32
};

#endif

/* The counting itself. CPU threads and GPU threads both run these two functions. */
#ifndef COUNT_H
#define COUNT_H

#include <satom/atomic.h>
#include <stddef.h>

#ifdef __CUDACC__
#define COUNTING static inline __host__ __device__
#else
#define COUNTING static inline
#endif

enum { BYTE_VALUES = 256 };

/* Counts every stride-th byte into the bins of this thread's group: a block, or one CPU thread. */
COUNTING void count_into(unsigned *bins, const unsigned char *bytes, size_t size, size_t first,
                         size_t stride) {
    for (size_t i = first; i < size; i += stride)
        satom_store_add(&bins[bytes[i]], 1, SATOM_RELAXED, SATOM_BLOCK);
}

/* Adds every stride-th bin of a group that has finished to the totals, which all groups share. */
COUNTING void add_to_totals(satom_u64 *totals, const unsigned *bins, size_t first, size_t stride) {
    for (size_t value = first; value < BYTE_VALUES; value += stride)
        satom_store_add(&totals[value], bins[value], SATOM_RELAXED, SATOM_DEVICE);
}

#endif

/* The memory of grid_barrier.cuh. It starts as zeros, and then serves one launch after another. */
#ifndef SATOM_PRIMITIVES_GRID_BARRIER_H
#define SATOM_PRIMITIVES_GRID_BARRIER_H

#include <satom/atomic.h>

/* While blocks arrive at one word, some may still be reading the last, so a third is cleared. */
enum { BARRIER_WORDS = 3 };

typedef struct barrier_state {
    satom_u64 words[BARRIER_WORDS];
    satom_u32 turn; /* the word that is used next */
} barrier_state;

#endif

/* A workload: cells, and the steps that each thread takes on them, on the CPU or the GPU alike. */
#ifndef HARNESS_WORKLOAD_H
#define HARNESS_WORKLOAD_H

#include <satom/types.h>

enum { ARENA_BYTES = 16384, BLOCK_THREADS = 256 };

enum step_kind {
    STEP_IDLE,     /* leaves a hole in the warp */
    STEP_SUBJECT,  /* one call of the operation under test */
    STEP_RIVAL,    /* in a divergent workload, the operation that undoes this one's progress */
    STEP_NEIGHBOUR /* an ordinary read, then write, of a byte that only this thread uses */
};

/* Values stand in the low bytes of their fields. */
struct step {
    satom_u128 operand;
    satom_u128 expected;
    satom_u128 old; /* out, if the operation has a result */
    unsigned offset;
    unsigned kind;
    unsigned swapped; /* out, from a compare-exchange */
    unsigned taken;   /* out, in a divergent workload, whose threads may stop early */
};

/* All threads run at once. Thread t takes steps[t], steps[t + threads] and so on. */
struct workload {
    unsigned char *arena;
    struct step *steps;
    unsigned threads, rounds;
    unsigned in_shared; /* the one block works on a copy of the arena in shared memory */
};

enum { DIVERGENT_BYTES = 64, DIVERGENT_THREADS = 64, DIVERGENT_ROUNDS = 12 };

/* For one block of up to DIVERGENT_THREADS, with its steps laid out as above. */
struct divergent_workload {
    satom_u128 cells[DIVERGENT_BYTES / sizeof(satom_u128)];
    struct step steps[DIVERGENT_THREADS * DIVERGENT_ROUNDS];
    unsigned shared_from; /* the cells from this offset on are worked on in shared memory */
    unsigned seed;
};

#if defined(__CUDACC__) || defined(__CUDA__) || defined(__HIP__)
#define HARNESS_FUNCTION static __device__ __forceinline__
#else
#define HARNESS_FUNCTION static inline
#endif

HARNESS_FUNCTION void touch_neighbour(volatile unsigned char *byte, struct step *step) {
    step->old.lo = *byte;
    *byte = (unsigned char)step->operand.lo;
}

#endif

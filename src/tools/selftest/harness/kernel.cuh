/* Wraps a function as a kernel that gpu.c can run. */
#ifndef HARNESS_KERNEL_CUH
#define HARNESS_KERNEL_CUH

#include "job.h"

HARNESS_FUNCTION void copy_arena(void *to, const void *from) {
    __syncthreads();
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < ARENA_BYTES / sizeof(satom_u128); i += BLOCK_THREADS)
        ((satom_u128 *)to)[i] = ((const satom_u128 *)from)[i];
    __syncthreads();
}

/* The compiler cannot tell which space `cell` is in. */
template <void Subject(void *cell, struct step *)>
HARNESS_FUNCTION void run_job(struct job job) {
    extern __shared__ satom_u128 shared_arena[];
    unsigned char *arena = job.in_shared ? (unsigned char *)shared_arena : job.arena;
    if (job.in_shared)
        copy_arena(arena, job.arena);
    struct step *step = job.steps + blockIdx.x * BLOCK_THREADS + threadIdx.x;
#pragma unroll 1
    for (unsigned round = 0; round < job.rounds; ++round, step += job.threads) {
        if (step->kind == STEP_SUBJECT)
            Subject(arena + step->offset, step);
        else if (step->kind == STEP_NEIGHBOUR)
            touch_neighbour(arena + step->offset, step);
    }
    if (job.in_shared)
        copy_arena(job.arena, arena);
}

/* `name` is one that case.h can read. */
#define HARNESS_KERNEL(name, subject)                                                              \
    extern "C" __global__ void name(struct job job) {                                              \
        run_job<subject>(job);                                                                     \
    }

#endif

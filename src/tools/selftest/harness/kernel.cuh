/* Wraps a function as a kernel that gpu.c, or the HIP self-test, can run. */
#ifndef HARNESS_KERNEL_CUH
#define HARNESS_KERNEL_CUH

#include "workload.h"

HARNESS_FUNCTION void copy_arena(void *to, const void *from) {
    __syncthreads();
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < ARENA_BYTES / sizeof(satom_u128); i += BLOCK_THREADS)
        ((satom_u128 *)to)[i] = ((const satom_u128 *)from)[i];
    __syncthreads();
}

/* The compiler cannot tell which space `cell` is in. */
template <void Subject(void *cell, struct step *)>
HARNESS_FUNCTION void run_workload(struct workload workload) {
    extern __shared__ satom_u128 shared_arena[];
    unsigned char *arena = workload.in_shared ? (unsigned char *)shared_arena : workload.arena;
    if (workload.in_shared)
        copy_arena(arena, workload.arena);
    struct step *step = workload.steps + blockIdx.x * BLOCK_THREADS + threadIdx.x;
#pragma unroll 1
    for (unsigned round = 0; round < workload.rounds; ++round, step += workload.threads) {
        if (step->kind == STEP_SUBJECT)
            Subject(arena + step->offset, step);
        else if (step->kind == STEP_NEIGHBOUR)
            touch_neighbour(arena + step->offset, step);
    }
    if (workload.in_shared)
        copy_arena(workload.arena, arena);
}

/* `name` is one that case.h can read. */
#define HARNESS_KERNEL(name, subject)                                                              \
    extern "C" __global__ void name(struct workload workload) {                                    \
        run_workload<subject>(workload);                                                           \
    }

#endif

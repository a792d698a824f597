/* Wraps a subject as a kernel whose lanes part and meet again by a seed, for divergence.c to run.
 * Each block has a workload of its own. */
#ifndef HARNESS_DIVERGENCE_CUH
#define HARNESS_DIVERGENCE_CUH

#include "subjects.h"

namespace divergence {

constexpr unsigned warp_lanes = 32, locks_per_warp = 4;

/* What the lanes of one warp wait for each other on. */
struct signals {
    unsigned locks[locks_per_warp];
    unsigned turn;
};

/* One thread's place in its steps. */
struct walker {
    struct step *next, *end;
    unsigned char *in_global, *in_shared;
    signals *warp;
    unsigned shared_from, seed;

    __device__ bool busy() const { return next < end; }

    __device__ bool one_in(unsigned odds) {
        seed = seed * 747796405 + 2891336453;
        return (seed >> 16) % odds == 0;
    }
};

using action = void(walker &);

/* What the step found feeds the seed, so later branches depend on the race. */
template <void Subject(void *, struct step *), void Rival(void *, struct step *)>
HARNESS_FUNCTION void take_step(walker &me) {
    if (!me.busy())
        return;
    struct step *step = me.next;
    void *cell = (step->offset < me.shared_from ? me.in_global : me.in_shared) + step->offset;
    me.next += blockDim.x;
    if (step->kind == STEP_RIVAL)
        Rival(cell, step);
    else
        Subject(cell, step);
    step->taken = 1;
    me.seed += unsigned(step->old.lo);
}

/* The paths. Each calls `Step` from control flow of one kind. */

template <action Step>
HARNESS_FUNCTION void branches(walker &me) {
    while (me.busy()) {
        if (me.one_in(2)) {
            Step(me);
        } else {
            if (me.one_in(8))
                __nanosleep(me.seed % 256);
            Step(me);
            Step(me);
        }
    }
}

/* Uneven loops, which some lanes leave early. */
template <action Step>
HARNESS_FUNCTION void loops(walker &me) {
    while (me.busy()) {
        do {
            if (me.one_in(48))
                return;
            Step(me);
        } while (me.one_in(2));
        if (me.one_in(3))
            Step(me);
    }
}

/* Lanes take steps while others of their warp spin on the lock that they hold. */
template <action Step>
HARNESS_FUNCTION void locks(walker &me) {
    unsigned *lock = &me.warp->locks[threadIdx.x % locks_per_warp];
    while (me.busy()) {
        Step(me);
        while (atomicCAS_block(lock, 0, 1) != 0) {
        }
        Step(me);
        atomicExch_block(lock, 0);
    }
}

/* Each quarter of a warp takes steps while it waits for the one before to finish. */
template <action Step>
HARNESS_FUNCTION void turns(walker &me) {
    const unsigned lanes_before = threadIdx.x % warp_lanes / 8 * 8;
    while (atomicOr_block(&me.warp->turn, 0) < lanes_before)
        if (me.one_in(2))
            Step(me);
    Step(me);
    atomicAdd_block(&me.warp->turn, 1);
    while (me.busy())
        Step(me);
}

/* Some lanes wait at the caller's own warp instructions while the others take a step. */
template <action Step>
HARNESS_FUNCTION void warp_calls(walker &me) {
    const unsigned rest = blockDim.x - threadIdx.x / warp_lanes * warp_lanes;
    const unsigned warp = rest < warp_lanes ? (1U << rest) - 1 : ~0U;
    while (__any_sync(warp, me.busy())) {
        if (me.one_in(2)) {
            Step(me);
            __syncwarp(warp);
        } else {
            __syncwarp(warp);
            Step(me);
        }
    }
}

template <action Step>
static __device__ __noinline__ void outlined(walker &me) {
    Step(me);
}

template <action Step>
static __device__ __noinline__ void recursive(walker &me) {
    Step(me);
    if (me.busy() && me.one_in(3)) {
        recursive<Step>(me);
        Step(me);
    }
}

template <action Step>
HARNESS_FUNCTION void indirect(walker &me) {
    action *const volatile callees[] = {Step, recursive<Step>};
    callees[me.one_in(2)](me);
}

/* Every other path, by the block, so that lanes come to one copy of the step from many callers. */
template <action Step>
HARNESS_FUNCTION void calls(walker &me) {
    constexpr action *called = outlined<Step>;
    switch (blockIdx.x % 8) {
    case 0:
        return loops<called>(me);
    case 1:
        return locks<called>(me);
    case 2:
        return turns<called>(me);
    case 3:
        return warp_calls<called>(me);
    case 4:
        return loops<indirect<called>>(me);
    case 5:
        return branches<indirect<called>>(me);
    default:
        return branches<called>(me);
    }
}

template <action Path>
HARNESS_FUNCTION void run(struct divergent_workload *workloads) {
    constexpr unsigned chunks = DIVERGENT_BYTES / sizeof(satom_u128);
    __shared__ satom_u128 shared_cells[chunks];
    __shared__ signals warps[DIVERGENT_THREADS / warp_lanes];
    struct divergent_workload &workload = workloads[blockIdx.x];
    satom_u128 *const cells = workload.cells;
    if (threadIdx.x % warp_lanes == 0)
        warps[threadIdx.x / warp_lanes] = {};
    if (threadIdx.x == 0)
        for (unsigned i = 0; i < chunks; ++i)
            shared_cells[i] = cells[i];
    __syncthreads();

    walker me = {workload.steps + threadIdx.x,
                 workload.steps + DIVERGENT_ROUNDS * blockDim.x,
                 (unsigned char *)cells,
                 (unsigned char *)shared_cells,
                 &warps[threadIdx.x / warp_lanes],
                 workload.shared_from,
                 workload.seed + threadIdx.x * 0x9e3779b9};
    Path(me);
    /* A lane that left its path early also leaves the kernel, unless it has the copy to make. */
    if (me.busy() && threadIdx.x != 0)
        return;

    __syncthreads();
    if (threadIdx.x == 0)
        for (unsigned i = workload.shared_from / sizeof(satom_u128); i < chunks; ++i)
            cells[i] = shared_cells[i];
}

} // namespace divergence

/* As SUBJECT, with the statement for a rival's step and one of the paths above. */
#define DIVERGENT_SUBJECT(name, Type, statement, rival, path)                                      \
    SUBJECT_FUNCTION(name, Type, statement)                                                        \
    SUBJECT_FUNCTION(rival_##name, Type, rival)                                                    \
    extern "C" __global__ void name(struct divergent_workload *workloads) {                        \
        using namespace divergence;                                                                \
        run<path<take_step<call_##name, call_rival_##name>>>(workloads);                           \
    }

#endif

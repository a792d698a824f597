/* The kernels of opencl-values. Whoever includes this defines GLOBAL_SUBJECTS and LOCAL_SUBJECTS as
 * lists of SUBJECT(). One kernel holds many, because PoCL takes long over each kernel. */
#include <harness/workload.h>
#include <satom/atomic.h>

#define SUBJECT(index, Space, Type, statement)                                                     \
    case index: {                                                                                  \
        union {                                                                                    \
            satom_u128 bits;                                                                       \
            Type value;                                                                            \
        } operand = {step->operand}, old = {step->expected};                                       \
        Space Type *cell = (Space Type *)(arena + step->offset);                                   \
        statement;                                                                                 \
        step->old = old.bits;                                                                      \
    } break;

/* Left out of line, this would get the wrong copy of the local array from PoCL 3.1. */
#define TAKE_STEPS(name, Space, subjects)                                                          \
    __attribute__((always_inline)) static void name(                                               \
        Space uchar *arena, __global struct step *step, uint rounds, int subject) {                \
        for (step += get_global_id(0); rounds; --rounds, step += get_global_size(0)) {             \
            if (step->kind == STEP_NEIGHBOUR) {                                                    \
                volatile Space uchar *byte = arena + step->offset;                                 \
                step->old.lo = *byte;                                                              \
                *byte = (uchar)step->operand.lo;                                                   \
            } else if (step->kind == STEP_SUBJECT) {                                               \
                switch (subject) { subjects }                                                      \
            }                                                                                      \
        }                                                                                          \
    }
TAKE_STEPS(take_global_steps, __global, GLOBAL_SUBJECTS)
TAKE_STEPS(take_local_steps, __local, LOCAL_SUBJECTS)

__kernel void in_global(__global uchar *arena, __global struct step *steps,
                        volatile __global uint *arrivals, uint rounds, int subject) {
    /* A CPU runs a group's items in turn, and ends a group before a second core has woken. So the
     * first group waits a little for another to contend with. */
    if (get_local_id(0) == 0 && get_num_groups(0) > 1 && atomic_inc(arrivals) == 0)
        for (int tries = 1 << 14; tries && atomic_or(arrivals, 0) < 2; --tries) {
        }
    take_global_steps(arena, steps, rounds, subject);
}

__kernel void in_local(__global ulong2 *arena, __global struct step *steps,
                       volatile __global uint *arrivals, uint rounds, int subject) {
    __local ulong2 copy[ARENA_BYTES / sizeof *arena];
    for (size_t i = get_local_id(0); i < ARENA_BYTES / sizeof *arena; i += BLOCK_THREADS)
        copy[i] = arena[i];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    take_local_steps((__local uchar *)copy, steps, rounds, subject);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_local_id(0); i < ARENA_BYTES / sizeof *arena; i += BLOCK_THREADS)
        arena[i] = copy[i];
}

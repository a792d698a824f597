/* The kernels that gpu.c launches by name. */
#include "idioms.cuh"
#include "shapes.cuh"
#include "signals.cuh"

namespace litmus {

#define KERNELS(id, program)                                                                       \
    extern "C" __global__ void id##_ordered(round_setup setup) {                                   \
        program(round{setup}, orders<true>{});                                                     \
    }                                                                                              \
    extern "C" __global__ void id##_twin(round_setup setup) {                                      \
        program(round{setup}, orders<false>{});                                                    \
    }

KERNELS(shape, play_shape)

extern "C" __global__ void shape_judge(round_setup setup) {
    judge_shape(round{setup});
}

#define PROGRAM_KERNELS(id, title, host, roles, program) KERNELS(id, program)
LITMUS_PROGRAMS(PROGRAM_KERNELS)

} // namespace litmus

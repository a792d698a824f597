/* Turns calls of the public header into subjects for the harness. The same text is C for the CPU,
 * C++ for the CPU, and CUDA or HIP for the GPU. */
#ifndef HARNESS_SUBJECTS_H
#define HARNESS_SUBJECTS_H

#include "workload.h"

#include <satom/atomic.h>

#if defined(__CUDACC__) || defined(__CUDA__) || defined(__HIP__)
#include "kernel.cuh"
#define EXPORT(name) HARNESS_KERNEL(name, call_##name)
#else
#include "cpu.h"
#define EXPORT(name)
#endif

#define SUBJECT_FUNCTION(name, Type, statement)                                                    \
    HARNESS_FUNCTION void call_##name(void *pointer, struct step *step) {                          \
        union {                                                                                    \
            satom_u128 bits;                                                                       \
            Type value;                                                                            \
        } operand = {step->operand}, old = {step->expected};                                       \
        Type *cell = (Type *)pointer;                                                              \
        (void)&operand, (void)&cell;                                                               \
        statement;                                                                                 \
        step->old = old.bits;                                                                      \
    }

#define SUBJECT(name, Type, statement) SUBJECT_FUNCTION(name, Type, statement) EXPORT(name)

#endif

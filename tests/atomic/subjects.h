/* Turns calls of the public header into subjects for the harness. The same text is C for the CPU,
 * C++ for the CPU, and CUDA for the GPU. sources.py writes the list of calls. */
#ifndef SUBJECTS_H
#define SUBJECTS_H

#include "harness/job.h"

#include <satom/atomic.h>

#if defined(__CUDACC__) || defined(__CUDA__)
#include "harness/kernel.cuh"
#define EXPORT(name) HARNESS_KERNEL(name, call_##name)
#else
#include "harness/cpu.h"
#define EXPORT(name)
#endif

#define SUBJECT(name, Type, statement)                                                             \
    HARNESS_FUNCTION void call_##name(void *pointer, struct step *step) {                          \
        union {                                                                                    \
            satom_u128 bits;                                                                       \
            Type value;                                                                            \
        } operand = {step->operand}, old = {step->expected};                                       \
        Type *cell = (Type *)pointer;                                                              \
        (void)&operand;                                                                            \
        statement;                                                                                 \
        step->old = old.bits;                                                                      \
    }                                                                                              \
    EXPORT(name)

#endif

/* Turns the calls that subjects.py writes into kernels for gpu-values. */
#ifndef LOWER_SUBJECTS_CUH
#define LOWER_SUBJECTS_CUH

#include "../../../src/tools/selftest/harness/subjects.h"

/* A lowered cas gives only the old value, which has overwritten just the cell's bytes of `old`. */
#define NOTE_SWAP                                                                                  \
    step->swapped = old.bits.lo == step->expected.lo && old.bits.hi == step->expected.hi

/* A value that no compiler can see through. */
HARNESS_FUNCTION int at_run_time(int value) {
    asm volatile("" : "+r"(value));
    return value;
}

#define IR_SUBJECT(name)                                                                           \
    extern "C" __device__ int ir_##name(void *cell, satom_u128 *value, satom_u128 *old);           \
    SUBJECT(name, satom_u128, step->swapped = ir_##name(cell, &operand.bits, &old.bits))

#endif

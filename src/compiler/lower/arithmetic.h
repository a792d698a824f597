/* What each operation does to a value in registers, for loops and for private memory. */
#ifndef SATOM_LOWER_ARITHMETIC_H
#define SATOM_LOWER_ARITHMETIC_H

#include "instruction.h"

/* A value is worked on in 32 bits, zero-extended if need be, or in one or two 64-bit registers. */
static inline int working_bits(int type) {
    return SATOM_BYTES(type) <= 4 ? 32 : 64;
}

/* Constants of a float type, for its value in the top of a working register. */
typedef struct float_masks {
    const char *magnitude;
    const char *infinity;
    const char *negative_infinity;
} float_masks;

float_masks masks_of(int type);

/* Sets ^new from ^old and ^value, and ^new_hi likewise for 16 bytes. The caller declares those, and
 * the predicate ^p, which is overwritten. Bits of ^new above a narrow cell are undefined. */
void emit_arithmetic(emitter *ptx, const access_spec *access);

#endif

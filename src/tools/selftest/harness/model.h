/* A serial model of every operation. It shares no arithmetic with the header: it computes on
 * values, where the header computes on bits. */
#ifndef HARNESS_MODEL_H
#define HARNESS_MODEL_H

#include <satom/types.h> /* first, or its variables named bits would shadow the type */
#include <stdbool.h>

typedef __uint128_t bits;

/* Each takes a scalar type. */
bits all_ones(int type);
double model_decode(int type, bits value);
bits model_encode(int type, double value);

/* The cell's next value after an arithmetic operation. `flushes` is for the GPU's f32 add. */
bits model_apply(int op, int type, bits cell, bits operand, bool flushes);

#endif

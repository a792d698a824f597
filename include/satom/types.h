/* The cell types that C lacks, and conversions for the 16-bit floats. Each is aligned to its size.
 */
#ifndef SATOM_TYPES_H
#define SATOM_TYPES_H

#include <satom/detail/core/compiler.h>
#include <satom/detail/core/floats.h>

/* IEEE binary16. */
typedef struct satom_f16 {
    satom_u16 bits;
} satom_f16;

/* bfloat16: the upper half of a float. */
typedef struct satom_bf16 {
    satom_u16 bits;
} satom_bf16;

typedef struct satom_u128 {
    SATOM_ALIGNED(16) satom_u64 lo;
    satom_u64 hi;
} satom_u128;

/* Vectors. A pair also holds a complex number, with the real part in x. */
typedef struct satom_f16x2 {
    SATOM_ALIGNED(4) satom_f16 x;
    satom_f16 y;
} satom_f16x2;

typedef struct satom_bf16x2 {
    SATOM_ALIGNED(4) satom_bf16 x;
    satom_bf16 y;
} satom_bf16x2;

typedef struct satom_f32x2 {
    SATOM_ALIGNED(8) float x;
    float y;
} satom_f32x2;

typedef struct satom_f32x4 {
    SATOM_ALIGNED(16) float x;
    float y, z, w;
} satom_f32x4;

#ifdef SATOM_HAS_DOUBLE
typedef struct satom_f64x2 {
    SATOM_ALIGNED(16) double x;
    double y;
} satom_f64x2;
#endif

/* These round once, to nearest even. */
SATOM_INLINE satom_f16 satom_to_f16(satom_widest_float value) {
    const satom_f16 narrow = {satom_round_to_f16(satom_round_to_odd(value))};
    return narrow;
}

SATOM_INLINE satom_bf16 satom_to_bf16(satom_widest_float value) {
    const satom_bf16 narrow = {satom_round_to_bf16(satom_round_to_odd(value))};
    return narrow;
}

/* These are exact. */
SATOM_INLINE float satom_from_f16(satom_f16 narrow) {
    return satom_widen_f16(narrow.bits);
}

SATOM_INLINE float satom_from_bf16(satom_bf16 narrow) {
    return satom_widen_bf16(narrow.bits);
}

#endif

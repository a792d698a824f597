/* Floating-point values as bits: conversions, and arithmetic that keeps subnormals. */
#ifndef SATOM_DETAIL_CORE_FLOATS_H
#define SATOM_DETAIL_CORE_FLOATS_H

#include <satom/detail/core/compiler.h>
#if defined(__CUDA_ARCH__) && defined(__cplusplus)
#include <satom/detail/ptx/target.h>
#endif

#define SATOM_BIT_CAST(name, To, From)                                                             \
    SATOM_INLINE To name(From from) {                                                              \
        To to;                                                                                     \
        SATOM_MEMCPY(&to, &from, sizeof to);                                                       \
        return to;                                                                                 \
    }
SATOM_BIT_CAST(satom_f32_bits, satom_u32, float)
SATOM_BIT_CAST(satom_f32_value, float, satom_u32)
#ifdef SATOM_HAS_DOUBLE
SATOM_BIT_CAST(satom_f64_bits, satom_u64, double)
SATOM_BIT_CAST(satom_f64_value, double, satom_u64)
typedef double satom_widest_float;
#else
typedef float satom_widest_float;
#endif
#undef SATOM_BIT_CAST

#define SATOM_F32_MAGNITUDE 0x7fffffffU
#define SATOM_F32_INFINITY 0x7f800000U
#define SATOM_HALF_NAN 0x7fffU
/* The difference between the exponent biases, in a float's exponent field. */
#define SATOM_F16_REBIAS ((127U - 15U) << 23)

/* Drops the low bits, rounding to nearest even. */
SATOM_INLINE satom_u32 satom_round_off(satom_u32 bits, satom_u32 dropped) {
    return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

/* A float from which a second rounding, to 16 bits, gives what a single rounding would. */
SATOM_INLINE float satom_round_to_odd(satom_widest_float value) {
    const float nearest = (float)value;
    const int above = (satom_widest_float)nearest > value;
    if (!above && !((satom_widest_float)nearest < value))
        return nearest;
    const satom_u32 grew = above == (value > 0);
    return satom_f32_value((satom_f32_bits(nearest) - grew) | 1);
}

SATOM_INLINE satom_u16 satom_round_to_f16(float value) {
#ifdef SATOM_INLINE_PTX
    satom_u16 narrow;
    SATOM_INLINE_PTX("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(value));
    return narrow;
#else
    const satom_u32 magnitude = satom_f32_bits(value) & SATOM_F32_MAGNITUDE;
    const satom_u32 sign = satom_f32_bits(value) >> 31 << 15;
    const satom_u32 exponent = magnitude >> 23;
    if (magnitude > SATOM_F32_INFINITY)
        return SATOM_HALF_NAN;
    if (exponent > 127 + 15)
        return (satom_u16)(sign | 0x7c00);
    if (exponent > 127 - 15)
        return (satom_u16)(sign | satom_round_off(magnitude - SATOM_F16_REBIAS, 13));
    if (exponent < 127 - 25)
        return (satom_u16)sign;
    return (satom_u16)(sign | satom_round_off((magnitude & 0x7fffff) | 0x800000, 126 - exponent));
#endif
}

SATOM_INLINE float satom_widen_f16(satom_u16 narrow) {
#ifdef SATOM_INLINE_PTX
    float value;
    SATOM_INLINE_PTX("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(narrow));
    return value;
#else
    const satom_u32 magnitude = narrow & 0x7fffU;
    const satom_u32 widened = magnitude >= 0x7c00  ? magnitude << 13 | SATOM_F32_INFINITY
                              : magnitude >= 0x400 ? (magnitude << 13) + SATOM_F16_REBIAS
                                                   : satom_f32_bits((float)magnitude * 0x1p-24F);
    return satom_f32_value((satom_u32)narrow >> 15 << 31 | widened);
#endif
}

SATOM_INLINE satom_u16 satom_round_to_bf16(float value) {
#if defined(__CUDA_ARCH__) && defined(__cplusplus)
    if constexpr (satom::ptx::has<SATOM_FEATURE_BF16_CONVERT>) {
        satom_u16 narrow;
        SATOM_INLINE_PTX("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow) : "f"(value));
        return narrow;
    }
#endif
    const satom_u32 bits = satom_f32_bits(value);
    const int nan = (bits & SATOM_F32_MAGNITUDE) > SATOM_F32_INFINITY;
    return (satom_u16)(nan ? SATOM_HALF_NAN : satom_round_off(bits, 16));
}

SATOM_INLINE float satom_widen_bf16(satom_u16 narrow) {
    return satom_f32_value((satom_u32)narrow << 16);
}

/* On the GPU these are spelt out: the compiler would fuse them with the caller's arithmetic, and
 * under -ftz=true flush their subnormals. */
#ifdef SATOM_INLINE_PTX
#define SATOM_ARITHMETIC(name, Float, symbol, instruction, c)                                      \
    SATOM_INLINE Float name(Float a, Float b) {                                                    \
        SATOM_INLINE_PTX(instruction " %0, %0, %1;" : "+" c(a) : c(b));                            \
        return a;                                                                                  \
    }
#else
#define SATOM_ARITHMETIC(name, Float, symbol, instruction, c)                                      \
    SATOM_INLINE Float name(Float a, Float b) {                                                    \
        return a symbol b;                                                                         \
    }
#endif
SATOM_ARITHMETIC(satom_f32_add, float, +, "add.rn.f32", "f")
SATOM_ARITHMETIC(satom_f32_mul, float, *, "mul.rn.f32", "f")
#ifdef SATOM_HAS_DOUBLE
SATOM_ARITHMETIC(satom_f64_add, double, +, "add.rn.f64", "d")
SATOM_ARITHMETIC(satom_f64_mul, double, *, "mul.rn.f64", "d")
#endif
#undef SATOM_ARITHMETIC

#endif

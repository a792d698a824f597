/* The reproducible sum. Integer addition gives the same result in any order, so a first pass finds
 * each cell's scale, the greatest exponent among its terms, and a second adds the terms as integers
 * on that scale. No floating-point instruction takes part, so no device or rounding mode matters.
 *
 * A term is split into a high and a low limb, each summed in 64 bits of its own with room for every
 * carry. Only an f64 always needs the low one. A narrower type needs it if very many terms are
 * small beside their cell's largest, since their errors may all have one sign. */
#ifndef SATOM_SCATTER_FIXED_SUM_H
#define SATOM_SCATTER_FIXED_SUM_H

#include "primitives/elements.h"

/* Between these lie the biased exponents. Since the greatest scale wins, a sum is -0 only if every
 * term is. Under SCALE_MINUS_INFINITY, the high limb counts the terms that are +infinity. */
enum { SCALE_MINUS_ZERO = 0, SCALE_INFINITY = 0x1000, SCALE_MINUS_INFINITY, SCALE_NAN };

/* With more terms, two limbs would be too short for an f64. */
#define MAX_FIXED_TERMS (UINT64_C(1) << 35)

enum { HIGH_LIMB, LOW_LIMB };

/* A high limb of over this many bits is within 2^-18 of its term, and others are small. */
enum { PRECISE_BITS = 18 };

/* The bits that a term keeps, from the top of its cell's largest. */
typedef struct fixed_format {
    int high_bits, low_bits;
    uint64_t harmless; /* the number of small terms that cannot cost a sum 2^-18 */
} fixed_format;

SATOM_INLINE fixed_format fixed_format_for(int type, uint64_t terms) {
    int bits = type == SATOM_F64 ? 31 : 42;
    while (terms > UINT64_C(1) << (62 - bits))
        --bits;
    const uint64_t harmless = type == SATOM_F64 ? 0 : UINT64_C(1) << (bits - PRECISE_BITS - 1);
    const fixed_format format = {bits, terms > harmless ? LESSER(bits, 62 - bits) : 0, harmless};
    return format;
}

SATOM_INLINE int limbs_of(fixed_format format) {
    return format.low_bits ? 2 : 1;
}

/* A zero is not small. */
SATOM_INLINE int is_small(int type, uint64_t bits, uint64_t high_limb) {
    return high_limb + (1U << PRECISE_BITS) < 2U << PRECISE_BITS &&
           (bits & (satom_sign_bit(type) - 1));
}

SATOM_INLINE uint32_t scale_of(int type, uint64_t bits) {
    const uint64_t magnitude = bits & (satom_sign_bit(type) - 1);
    if (magnitude >= infinity_of(type))
        return magnitude > infinity_of(type) ? SCALE_NAN
               : bits == magnitude           ? SCALE_INFINITY
                                             : SCALE_MINUS_INFINITY;
    const uint32_t exponent = (uint32_t)(magnitude >> fraction_bits_of(type));
    return exponent ? exponent : bits != satom_sign_bit(type);
}

/* One limb of a term, in two's complement. `scale` is at least the term's own. */
SATOM_INLINE uint64_t limb_of(int type, uint64_t bits, uint32_t scale, fixed_format format,
                              int limb) {
    if (scale >= SCALE_INFINITY)
        return limb == HIGH_LIMB && bits == infinity_of(type);
    const int fraction_bits = fraction_bits_of(type);
    const uint64_t magnitude = bits & (satom_sign_bit(type) - 1);
    const int exponent = GREATER((int)(magnitude >> fraction_bits), 1);
    const uint64_t significand = magnitude - ((uint64_t)(exponent - 1) << fraction_bits);

    /* One bit longer than the term, for rounding. */
    const uint64_t longer = significand << (format.high_bits + format.low_bits - fraction_bits);
    const int below = GREATER((int)scale - exponent, 0);
    const uint64_t term = ((longer >> LESSER(below, 63)) + 1) >> 1;

    const uint64_t high = term >> format.low_bits;
    const uint64_t piece = limb == HIGH_LIMB ? high : term - (high << format.low_bits);
    return bits == magnitude ? piece : -piece;
}

/* The value is not 0. */
SATOM_INLINE int length_in_bits(wide_uint value) {
    const uint64_t high = (uint64_t)(value >> 64), top = high ? high : (uint64_t)value;
#ifdef __CUDA_ARCH__
    return (high ? 128 : 64) - __clzll((long long)top);
#else
    return (high ? 128 : 64) - __builtin_clzll(top);
#endif
}

/* The float nearest to a sum, with ties to even. */
SATOM_INLINE uint64_t round_sum(int type, uint32_t scale, fixed_format format, int64_t high_limb,
                                int64_t low_limb) {
    const int fraction_bits = fraction_bits_of(type);
    const uint64_t sign = satom_sign_bit(type), infinity = infinity_of(type);
    if (scale == SCALE_NAN || (scale == SCALE_MINUS_INFINITY && high_limb != 0))
        return infinity | UINT64_C(1) << (fraction_bits - 1);
    if (scale >= SCALE_INFINITY)
        return scale == SCALE_INFINITY ? infinity : infinity | sign;
    const wide_int sum = high_limb * ((wide_int)1 << format.low_bits) + low_limb;
    if (sum == 0)
        return scale == SCALE_MINUS_ZERO ? sign : 0;

    const wide_uint magnitude = (wide_uint)(sum < 0 ? -sum : sum);
    const int term_bits = format.high_bits + format.low_bits;
    const int exponent = GREATER((int)scale + length_in_bits(magnitude) - term_bits, 1);
    const int dropped = exponent - (int)scale + term_bits - fraction_bits - 1;
    uint64_t significand;
    if (dropped <= 0) {
        significand = (uint64_t)magnitude << -dropped;
    } else {
        const wide_uint under_half = ((wide_uint)1 << (dropped - 1)) - 1;
        significand = (uint64_t)((magnitude + under_half + (magnitude >> dropped & 1)) >> dropped);
    }
    const uint64_t bits = ((uint64_t)(exponent - 1) << fraction_bits) + significand;
    return LESSER(bits, infinity) | (sum < 0 ? sign : 0);
}

#endif
